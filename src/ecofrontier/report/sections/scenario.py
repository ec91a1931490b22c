"""The section on `scenario`."""

from typing import Any

import altair as alt

from ecofrontier.data.errors import counted, listing
from ecofrontier.data.wording import say
from ecofrontier.forecasting.scenario import Scenario
from ecofrontier.report import charts, scores
from ecofrontier.report.section import Figure, Section, Table

_COLUMNS = {
    "today": "Today",
    "score": "In the scenario",
    "change": "Change",
    "score_network": "By the score network",
    "neural_frontier": "On the neural frontier",
}


def section(result: Scenario) -> Section:
    table = result.scores
    rows = scores.observations(result.keys, **table.filter(_COLUMNS))
    known, settings = rows.dropna(subset="change"), dict[str, Any](result.settings)
    parts: list[str] = [
        say("the forecast {periods} ahead", periods=counted(settings["horizon"], "period"))
    ] * bool(settings["horizon"])
    parts += ["the plans"] * settings["plans"]
    parts += [
        say("{name} {change:+.3g}%", name=name, change=change)
        for name, change in ((n, 100 * c) for n, c in settings["changes"].items())
    ]
    findings = ["No unit's new row can be scored against today's frontier."]
    if len(known):
        findings = [
            say(
                "With {names}, the median score against today's frontier goes from "
                "{median:.3f} to {median2:.3f}. It rises for {count:,} of {units}, and "
                "{count2:,} would do better than today's best practice.",
                names=listing(parts or ["no change"]),
                median=known["today"].median(),
                median2=known["score"].median(),
                count=(known["change"] > 1e-06).sum(),
                units=counted(len(known), "unit"),
                count2=(known["score"] > 1).sum(),
            )
        ]
    if "score_network" in known and len(known):
        miss = (known["score_network"] - known["score"]).abs().median()
        findings.append(
            say(
                "The score network's answers miss the exact ones by {miss:.3f} (median).", miss=miss
            )
        )
    moves = (
        charts.base(known[["label", "today", "score"]], 320, 420)
        .mark_circle(size=55)
        .encode(
            x=alt.X("today:Q", title="Score today", scale=alt.Scale(zero=False)),
            y=alt.Y("score:Q", title="Score in the scenario", scale=alt.Scale(zero=False)),
            tooltip=[
                "label:N",
                alt.Tooltip("today:Q", format=".3f"),
                alt.Tooltip("score:Q", format=".3f"),
            ],
        )
    )
    same = moves.mark_line(color=charts.FAINT, strokeDash=[4, 3]).encode(y="today:Q", tooltip=[])
    shown = rows.drop(columns="period").sort_values("score", ascending=False)
    return Section(
        "Scenario",
        findings,
        [
            Figure(
                "scores",
                "Scores today and in the scenario",
                moves + same,
                "Units above the dashed line improve.",
            ),
            scores.map_of(
                rows.assign(value=rows["change"]),
                result.keys,
                "The change in score",
                "Blue is a gain.",
                centre=0.0,
                number="+z.2f",
            ),
            Table(
                "Each unit in the scenario",
                shown.rename(columns=_COLUMNS | {"label": "Unit"}),
                "The frontier stays where it is today. The neural one is another yardstick.",
                dict.fromkeys(_COLUMNS.values(), ".3f") | {"Change": "+z.3f"},
            ),
        ],
    )
