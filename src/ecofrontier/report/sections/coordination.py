"""The section on `coordination`."""

import altair as alt
import pandas as pd

from ecofrontier.data.errors import counted
from ecofrontier.data.wording import ours, say, spoken
from ecofrontier.indices.coupling import GRADES, Coordination
from ecofrontier.report import charts, scores
from ecofrontier.report.section import Figure, Section, Table

_SHADES = [
    "#7f3b08",
    "#b35806",
    "#e08214",
    "#fdb863",
    "#fee0b6",
    "#d1e5f0",
    "#92c5de",
    "#4393c3",
    "#2166ac",
    "#053061",
]
_COLUMNS = {
    "rank": "Rank",
    "label": "Unit",
    "value": "Coordination",
    "coupling": "Coupling",
    "development": "Development",
    "grade_name": "Grade",
    "lagging": "Lagging system",
}


def section(result: Coordination) -> Section:
    keys, table = result.keys, result.scores
    rows = scores.observations(
        keys, value=table["coordination"], **table[[n for n in _COLUMNS if n in table]]
    )
    rows["lagging"] = rows["lagging"].map(_short_names(result)).fillna("")
    last, when = scores.latest(rows, keys), scores.in_latest(keys)
    colours = {
        grade: shade
        for grade, shade in zip(GRADES, _SHADES, strict=True)
        if grade in set(rows["grade_name"])
    }
    findings = [
        say(
            "Mean coordination{when} is {mean:.3f}, and the commonest grade is {grade}.",
            when=when,
            mean=last["value"].mean(),
            grade=last["grade_name"].mode()[0],
        )
        + scores.since_the_start(rows, keys, ours("coordination"))
    ]
    lagging = last.loc[last["lagging"] != "", "lagging"].value_counts()
    if len(lagging):
        findings.append(
            say(
                "The system that most often lags{when} is {name}, in {count:,} of {units}.",
                when=when,
                name=lagging.index[0],
                count=lagging.iloc[0],
                units=counted(len(last), "unit"),
            )
        )
    counts = rows.groupby(["period", "grade_name"]).size().reset_index(name="units")
    counts["order"] = counts["grade_name"].map(GRADES.index)
    scale = alt.Scale(domain=list(colours), range=list(colours.values()))
    grades = (
        charts.base(counts)
        .mark_bar()
        .encode(
            x=charts.period_axis(scores.period_labels(keys)),
            y=alt.Y("units:Q", title="Units"),
            color=alt.Color("grade_name:N", title=None, scale=scale, legend=alt.Legend(columns=4)),
            order="order:Q",
            tooltip=["period:O", "grade_name:N", "units:Q"],
        )
    )
    reading = (
        "Coordination is high when the systems are both strong (development) and level (coupling)."
    )
    formats = dict.fromkeys(["Coordination", "Coupling", "Development"], ".3f")
    shown: pd.DataFrame = last[list(_COLUMNS)].sort_values("rank").rename(columns=_COLUMNS)
    return Section(
        "Coordination",
        [*findings, *scores.leaders_and_laggards(rows, keys)],
        [
            *scores.trend_figure(rows, keys, ours("coordination")),
            Figure(
                "grades",
                "Units in each grade",
                grades,
                "The ten grades are steps of 0.1. Blue is 0.5 or more.",
            ),
            scores.map_of(
                rows.assign(value=rows["grade_name"]),
                keys,
                "Grades by region",
                "Blue is coordinated.",
                colours=colours,
            ),
            Table(say("Every unit's coordination{when}", when=when), shown, reading, formats),
        ],
    )


def _short_names(result: Coordination) -> dict[str, str]:
    """Systems that all come from one step lose its prefix, unless they have display names."""
    keys = [*result.keys.names, result.keys.group]
    names = [name for name in result.systems if name not in keys]
    steps = {str(name).rpartition(".")[0] for name in names}
    return {
        name: str(name).rpartition(".")[2] if len(steps) == 1 and spoken(name) == name else name
        for name in names
    }
