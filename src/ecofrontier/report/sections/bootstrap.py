"""The section on `bootstrap`."""

import altair as alt
import numpy as np
import pandas as pd

from ecofrontier.data.errors import counted, listing
from ecofrontier.data.wording import say
from ecofrontier.inference.bootstrap import Bootstrap
from ecofrontier.report import charts, scores
from ecofrontier.report.section import Figure, Section, Table

_INDICES = {
    "tfp": "Productivity",
    "efficiency_change": "Efficiency change",
    "technical_change": "Technical change",
}


def section(result: Bootstrap) -> Section:
    keys, table = result.panel.keys, result.scores
    level = f"{100 * float(str(result.settings['level'])):g}%"
    names = ["score", "bias", "lower", "upper", "rank", "best_rank", "worst_rank", "isolated"]
    rows = scores.observations(keys, value=table["corrected"], **table[names])
    last = scores.latest(rows, keys).dropna(subset="value")
    when = scores.in_latest(keys)
    reading = say(
        "Each dot is a score corrected for bias, and its line is the {level} interval. "
        "Units whose lines do not overlap clearly differ.",
        level=level,
    )
    if result.settings["method"] == "subsampling":
        reading += " A line ends at the uncorrected score, which the truth cannot exceed."
    caveat = ""
    if last["isolated"].any():
        caveat = " A unit marked * scores 1 only because too few units are comparable with it."
    marked = rows.assign(label=rows["label"] + np.where(rows["isolated"], " *", ""))
    return Section(
        title="Confidence intervals",
        findings=[
            *_bias(last, when, level),
            *_ranks(last, when),
            *_returns(result),
            *_growth(result, level),
        ],
        blocks=[
            scores.ranking_figure(marked, keys, "Corrected score", reading + caveat),
            scores.map_of(
                rows,
                keys,
                "Corrected scores by region",
                "Darker is more efficient. Different shades need not differ significantly.",
            ),
            _scores_table(marked.loc[last.index], when, level, caveat),
            *_index_blocks(result, level),
        ],
    )


def _bias(last: pd.DataFrame, when: str, level: str) -> list[str]:
    if last.empty:
        return [say("No unit has an interval{when}.", when=when)]
    corrected, width = last["value"].mean(), (last["upper"] - last["lower"]).mean()
    return [
        say(
            "Scores are too high, because the best possible practice is not always "
            "observed. Corrected for that, the mean score{when} is {corrected:.3f}, not "
            "{plain:.3f}. The {level} intervals are {width:.3f} wide on average.",
            when=when,
            corrected=corrected,
            plain=corrected + last["bias"].mean(),
            level=level,
            width=width,
        )
    ]


def _ranks(last: pd.DataFrame, when: str) -> list[str]:
    count = len(last)
    if count < 2:
        return []
    pairs, apart = count * (count - 1) // 2, int((last["best_rank"] - 1).sum())
    if not apart:
        return [say("No two units clearly differ{when}: all their intervals overlap.", when=when)]
    contenders = last[last["best_rank"] == 1].sort_values("rank", kind="stable")["label"]
    top = say("{unit} is clearly first.", unit=contenders.iloc[0])
    if len(contenders) > 1:
        top = say(
            "Any of {count:,} units could be first: {names}.",
            count=len(contenders),
            names=listing(contenders, most=4),
        )
    found: list[str] = [
        say(
            "Of {pairs} of units{when}, {apart:,} ({share:.0%}) clearly differ. {top}",
            pairs=counted(pairs, "pair"),
            when=when,
            apart=apart,
            share=apart / pairs,
            top=top,
        )
    ]
    for half, chosen, ascending in (
        ("the upper half", last["worst_rank"] <= count / 2, True),
        ("the lower half", last["best_rank"] > (count + 1) / 2, False),
    ):
        named = last[chosen].sort_values("rank", ascending=ascending, kind="stable")["label"]
        if len(named):
            found.append(
                say(
                    "Clearly in {half}{when}: {names}.",
                    half=half,
                    when=when,
                    names=listing(named, most=5),
                )
            )
    return found


def _returns(result: Bootstrap) -> list[str]:
    if result.returns_to_scale is None:
        return []
    test = result.returns_to_scale.iloc[0]
    evidence = say(
        "mean scale efficiency is {found:.3f}, against {expected:.3f} if size did not "
        "matter (p = {p:.3f})",
        found=test["scale_efficiency"],
        expected=test["expected"],
        p=test["p_value"],
    )
    if test["rejected"]:
        advice = " These scores assume them, so use variable returns." * (
            result.settings["rts"] == "crs"
        )
        return [
            say("Constant returns to scale are rejected: {evidence}.", evidence=evidence) + advice
        ]
    sides = test[["p_value_by_inputs", "p_value_by_outputs"]].set_axis(
        ["the inputs", "the outputs"]
    )
    side = sides.astype(float).idxmin()
    if sides[side] <= round(1 - float(str(result.settings["level"])), 9):
        return [
            say(
                "The test of returns to scale is inconclusive. Size matters when measured by "
                "{side} (p = {p:.3f}), but inefficiency in {side} alone could cause that, and "
                "the other side does not confirm it (p = {other:.3f}).",
                side=side,
                p=sides[side],
                other=test["p_value"],
            )
        ]
    return [say("Constant returns to scale are not rejected: {evidence}.", evidence=evidence)]


def _growth(result: Bootstrap, level: str) -> list[str]:
    if result.overall is None or result.changes is None:
        return []
    mean, lower, upper = result.overall[["tfp", "tfp_lower", "tfp_upper"]].iloc[0] - 1
    if np.isnan(lower):
        return []
    changes = result.changes.dropna(subset="tfp_lower")
    rises, falls = (changes["tfp_lower"] > 1).sum(), (changes["tfp_upper"] < 1).sum()
    verdict = "a clear rise" if lower > 0 else "a clear fall" if upper < 0 else "no clear trend"
    if result.settings["frontier"] != "global" and verdict != "no clear trend":
        verdict = "a likely rise" if lower > 0 else "a likely fall"
        verdict += say(" (this interval runs too narrow)")
    return [
        say(
            "From one period to the next, productivity changed by {mean:+.2%} on average "
            "({level} interval {lower:+.2%} to {upper:+.2%}), which is {verdict}. The "
            "units' {changes} include {rises} and {falls}.",
            mean=mean,
            level=level,
            lower=lower,
            upper=upper,
            verdict=verdict,
            changes=counted(len(changes), "change"),
            rises=counted(rises, "clear rise"),
            falls=counted(falls, "clear fall"),
        )
    ]


def _scores_table(last: pd.DataFrame, when: str, level: str, caveat: str) -> Table:
    ranks = {"rank": "Rank", "best_rank": "Best rank", "worst_rank": "Worst rank"}
    numbers = {"score": "Score", "value": "Corrected", "lower": "Lower", "upper": "Upper"}
    headers = {"rank": "Rank", "label": "Unit"} | numbers | ranks
    return Table(
        say("Every unit's {level} interval{when}", level=level, when=when),
        last.sort_values("rank", kind="stable")[list(headers)].rename(columns=headers),
        say(
            "The rank is by corrected score. The best and worst ranks are those that the "
            "intervals allow."
        )
        + caveat,
        dict.fromkeys(numbers.values(), ".3f") | dict.fromkeys(ranks.values(), ".0f"),
    )


def _index_blocks(result: Bootstrap, level: str) -> list[Figure | Table]:
    if result.by_period is None or result.overall is None:
        return []
    keys, means = result.panel.keys, result.by_period
    positions = pd.Index(keys.periods).get_indexer(means[keys.period])
    periods = np.array(scores.period_labels(keys))[positions].tolist()
    drawn = means[["tfp", "tfp_lower", "tfp_upper"]].set_axis(["value", "lower", "upper"], axis=1)
    chart = charts.base(drawn.assign(period=periods)).encode(x=charts.period_axis(periods))
    dots = chart.mark_circle(size=70, opacity=1).encode(
        y=alt.Y("value:Q", title="Mean productivity index", scale=alt.Scale(zero=False)),
        tooltip=["period:O", *(alt.Tooltip(f"{name}:Q", format=".3f") for name in drawn)],
    )
    spans = chart.mark_rule(color=charts.COLOURS[4], strokeWidth=3).encode(
        y="lower:Q", y2="upper:Q"
    )
    both = pd.concat([means, result.overall], ignore_index=True)
    table = {"Period": [*periods, "All periods"]}
    for name, header in _INDICES.items():
        table[header] = [
            say("{value:.3f} ({lower:.3f} to {upper:.3f})", value=value, lower=lower, upper=upper)
            if lower > 0
            else ""
            for value, lower, upper in both[[name, f"{name}_lower", f"{name}_upper"]].to_numpy()
        ]
    return [
        Figure(
            "productivity",
            say("Productivity change with {level} intervals", level=level),
            alt.LayerChart(layer=[spans, dots, charts.rule_at(1.0)]),
            say(
                "Each dot is the units' geometric mean change from the period before. Growth is "
                "clear where the whole line is above 1. The index assumes constant returns and "
                "uses {frontier}.",
                frontier=f"the {result.settings['frontier']} frontier",
            ),
        ),
        Table(
            say("Mean changes with {level} intervals", level=level),
            pd.DataFrame(table),
            "The intervals allow for uncertainty about the frontier, for these units. The "
            "workbook has each unit's own.",
        ),
    ]
