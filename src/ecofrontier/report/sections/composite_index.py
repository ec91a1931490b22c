"""The section on `composite_index`."""

import altair as alt
import pandas as pd

from ecofrontier.data.errors import listing
from ecofrontier.data.wording import ours, say
from ecofrontier.indices.composite import CompositeIndex
from ecofrontier.report import charts, scores
from ecofrontier.report.section import Figure, Map, Section, Table, label_text

_MOST_PANELS = 16
_DIRECTIONS = {
    "positive": "more is better",
    "negative": "less is better",
    "target": "the target is best",
}
# SI prefixes are for large numbers only: they would write 0.5 as 500m.
_TICK = "format(datum.value, abs(datum.value) < 1000 ? '.4~r' : '~s')"


def section(result: CompositeIndex) -> Section:
    keys, table = result.keys, result.scores
    parts = list(table.columns[table.columns.get_loc("rank") + 1 :])
    rows = scores.observations(keys, value=table["score"])
    last, when = scores.latest(rows, keys), scores.in_latest(keys)
    obstacles = result.obstacles
    if keys.period is not None:
        obstacles = obstacles[obstacles[keys.period] == keys.periods[scores.latest_code(keys)]]
    barriers = obstacles.groupby("indicator")["obstacle"].mean().nlargest(12)
    real = obstacles[obstacles["obstacle"] > 0].sort_values("obstacle", kind="stable")
    worst = real.groupby(keys.unit, observed=True)["indicator"].last()
    greatest = [say("{name} ({share:.0%})", name=a, share=b) for a, b in barriers.head(3).items()]
    findings = [
        say(
            "The mean index{when} is {mean:.3f}, on a scale from 0 to 1.",
            when=when,
            mean=last["value"].mean(),
        )
        + scores.since_the_start(rows, keys, ours("index")),
        *scores.leaders_and_laggards(rows, keys),
        say("The greatest obstacles{when} are {names}.", when=when, names=listing(greatest)),
    ]
    by_unit = table.iloc[last.index][["rank", "score", *parts]].set_axis(last.index)
    by_unit = by_unit.rename(columns={"rank": "Rank", "score": "Index"})
    by_unit.insert(1, "Unit", last["label"])
    by_unit.insert(3, "Main obstacle", last["label"].map(worst.rename(label_text)))
    weights = result.weights.replace("", None).dropna(axis=1, how="all")
    weights = weights.assign(direction=weights["direction"].map(_DIRECTIONS))
    weights = weights.rename(columns={"low": "lower", "high": "upper"}).rename(
        columns=str.capitalize
    )
    blocks: list[Figure | Map | Table] = [
        *scores.trend_figure(rows, keys, ours("index")),
        *_parts_figure(result, rows, parts),
        scores.ranking_figure(rows, keys, "Index", "1 would be the best value of every indicator."),
        scores.map_of(rows, keys, "The index by region", "Darker is better."),
        Table(
            say("Every unit's index{when}", when=when),
            by_unit.sort_values("Rank"),
            formats=dict.fromkeys(["Index", *parts], ".3f"),
        ),
        Figure(
            "obstacles",
            say("The main obstacles{when}", when=when),
            charts.bars(
                barriers.rename_axis("label").reset_index(name="value"),
                "Mean obstacle degree",
                ".1%",
            ),
            "An indicator's share of the gap between a unit's weighted sum and 1.",
        ),
        Table(
            "Indicators and weights",
            weights,
            "Lower and upper are the bounds of scaling.",
            {"Weight": ".3f"},
        ),
        *_indicators_figure(result),
    ]
    if result.consistency is not None:
        ratios = result.consistency.set_axis(["Compared within", "Consistency ratio"], axis=1)
        ratios = ratios.replace({"Compared within": {"score": "Whole index"}})
        blocks.append(Table("Consistency of the comparisons", ratios, "Below 0.1 is acceptable."))
    return Section("Composite index", findings, blocks)


def _parts_figure(result: CompositeIndex, rows: pd.DataFrame, parts: list[str]) -> list[Figure]:
    keys = result.keys
    if not parts or len(keys.periods) < 2:
        return []
    shown = result.scores[["score", *parts[: len(charts.COLOURS)]]].rename(
        columns={"score": "Whole index"}
    )
    means = shown.groupby(rows["period"].to_numpy()).mean().rename_axis("period").reset_index()
    chart = charts.trends(
        means.melt("period", var_name="series"),
        scores.period_labels(keys),
        "Mean index",
        "Whole index",
    )
    return [
        Figure(
            "subsystems", "The subsystems over time", chart, "Each is on its own scale from 0 to 1."
        )
    ]


def _indicators_figure(result: CompositeIndex) -> list[Figure]:
    keys = result.keys
    if len(keys.periods) < 2:
        return []
    periods = scores.period_labels(keys)
    weights = result.weights
    names = weights["indicator"][
        weights["weight"].rank(ascending=False, method="first") <= _MOST_PANELS
    ]
    long = result.means[names].assign(period=periods).melt("period", var_name="indicator")
    ends = alt.Axis(labelAngle=0, values=[periods[0], periods[-1]])
    chart = (
        charts.base(long, height=70, width=140)
        .mark_line(strokeWidth=2)
        .encode(
            x=alt.X("period:O", title=None, sort=periods, axis=ends),
            y=alt.Y(
                "value:Q",
                title=None,
                scale=alt.Scale(zero=False),
                axis=alt.Axis(tickCount=3, labelExpr=_TICK),
            ),
            tooltip=["indicator:N", "period:O", alt.Tooltip("value:Q", format=",.4~r")],
            facet=alt.Facet(
                "indicator:N",
                columns=4,
                title=None,
                sort=names.tolist(),
                header=alt.Header(labelLimit=170),
            ),
        )
    )
    reading = say("Means over units, as measured.")
    reading += say(" The {count} with most weight are shown.", count=_MOST_PANELS) * (
        len(weights) > _MOST_PANELS
    )
    chart = chart.resolve_scale(x="independent", y="independent")
    return [Figure("indicators", "Each indicator over time", chart, reading)]
