"""The section on `improvement_types`."""

import altair as alt

from ecofrontier.data.errors import counted, listing
from ecofrontier.data.wording import ours, say
from ecofrontier.planning.needs import TYPES, ImprovementTypes
from ecofrontier.report import charts, scores
from ecofrontier.report.section import Figure, Map, Section, Table

_COLOURS = ["#cfe8d9", *charts.COLOURS[:6], "#3d3d3d"]


def section(result: ImprovementTypes) -> Section:
    words = {name: str(ours(name)) for name in TYPES}  # "urbanisation" is often a column too
    colours = dict(zip(words.values(), _COLOURS, strict=True))
    keys, moves = result.keys, result.transitions.replace({"from": words, "to": words})
    rows = scores.observations(keys, value=result.types["type"].map(words))
    last, when = scores.latest(rows, keys), scores.in_latest(keys)
    lagging = last.loc[last["value"] != words["balanced"], "value"].value_counts()
    findings = [
        say(
            "Of {units}{when}, {count:,} lag in nothing.",
            units=counted(len(last), "unit"),
            when=when,
            count=len(last) - lagging.sum(),
        )
    ]
    if len(lagging):
        findings[0] += say(
            " The commonest lag is in {lagging} ({lagging2:,}).",
            lagging=lagging.index[0],
            lagging2=lagging.iloc[0],
        )
    counts = rows.groupby(["period", "value"]).size().reset_index(name="units")
    scale = alt.Scale(domain=list(colours), range=_COLOURS)
    chart = (
        charts.base(counts)
        .mark_bar()
        .encode(
            x=charts.period_axis(scores.period_labels(keys)),
            y=alt.Y("units:Q", title="Units"),
            color=alt.Color("value:N", title=None, scale=scale, legend=alt.Legend(columns=3)),
            tooltip=["period:O", "value:N", "units:Q"],
        )
    )
    reading = "A type names the dimensions in which a unit is below that period's mean."
    members = last.groupby("value")["label"].agg(
        Units="size", Which=lambda names: listing(names, 40)
    )
    blocks: list[Figure | Map | Table] = [
        Figure("types", "Units of each type", chart, reading),
        scores.map_of(rows, keys, "Types by region", reading, colours=colours),
        Table(
            say("The units of each type{when}", when=when),
            members.rename_axis("Type").reset_index(),
        ),
    ]
    if len(moves):
        changed = moves[moves["from"] != moves["to"]].sort_values("count", ascending=False)
        share = changed["count"].sum() / moves["count"].sum()
        findings.append(
            say("From one period to the next, {share:.0%} of units change their type.", share=share)
        )
        shown = changed.set_axis(["From", "To", "Moves", "Share"], axis=1)
        blocks.append(
            Table(
                "Moves between types",
                shown,
                "Shares are of all who start in that type.",
                {"Share": ".1%"},
            )
        )
    return Section("Types of improvement", findings, blocks)
