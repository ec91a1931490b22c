"""The section on `efficiency`."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ecofrontier.data.errors import counted, listing
from ecofrontier.dea.efficiency import EXTREME, Efficiency
from ecofrontier.report import charts, scores
from ecofrontier.report.section import Figure, Section, Table, label_text

# The columns that only some choices give, and their headings.
_FURTHER = {
    "technical_efficiency": "Technical efficiency",
    "allocative_efficiency": "Allocative efficiency",
    "meta_score": "Score against all groups",
    "technology_gap_ratio": "Technology gap ratio",
    "cross_efficiency": "Cross-efficiency",
    "window_mean": "Mean of its windows",
}


def section(result: Efficiency) -> Section:
    keys, table = result.panel.keys, result.scores
    rows = scores.observations(
        keys,
        value=result.summary_scores,
        efficient=table["efficient"],
        rank=table["rank"],
        score=table["score"].fillna(result.summary_scores),
        returns=table["returns_to_scale"],
        **table.filter(list(_FURTHER)),
    )
    room, caveat, marked = _room(result), "", rows
    if result.settings["super_efficiency"]:
        capped = np.where(table["extreme"], " (" + table["score"].map("{:.1f}".format) + ")", "")
        rows["mark"] = np.where(table["score"].isna() & rows["value"].notna().to_numpy(), " *", "")
        marked = rows.assign(label=rows["label"] + capped + rows["mark"])
        if table["extreme"].any():
            caveat += f" Scores above {EXTREME:g} count as {EXTREME:g}."
        if (rows["mark"] != "").any():
            caveat += " Where super-efficiency has no solution (*), the plain score stands in."
    reading = "Higher is better, and 1 is on the frontier of best practice."
    if result.settings["super_efficiency"]:
        reading += " Above 1, a unit could do worse and still be on the frontier."
    if "meta_score" in rows:
        reading += " Each unit is scored against its own group's frontier."
    return Section(
        title="Efficiency",
        findings=[
            *_level(result, rows),
            *scores.leaders_and_laggards(rows.assign(value=rows["score"]), keys),
            *(_gaps if "meta_score" in rows else _groups)(result, rows),
            *_allocation(result, rows),
            *_appraisal(result, rows),
            *_largest_room(result, room),
        ],
        blocks=[
            *scores.trend_figure(rows, keys, "score", caveat.replace(" (*)", "")),
            scores.ranking_figure(marked, keys, "Score", reading + caveat),
            scores.map_of(
                rows,
                keys,
                "Scores by region",
                "Darker is more efficient. Each class holds a fifth of all rows.",
            ),
            *_further_figures(result, rows),
            _ranking_table(result, rows, caveat),
            *_room_blocks(result, room),
            *_assumptions(result),
        ],
    )


def _level(result: Efficiency, rows: pd.DataFrame) -> list[str]:
    keys = result.panel.keys
    last = scores.latest(rows, keys)
    if not last["value"].count():
        return [f"No unit has a score{scores.in_latest(keys)}."]
    efficient = int(last["efficient"].sum())
    sentence = (
        f"The mean score{scores.in_latest(keys)} is {last['value'].mean():.3f}, where 1 is best "
        f"practice, and {efficient:,} of {counted(len(last), 'unit')} "
        f"{'is' if efficient == 1 else 'are'} efficient."
    )
    change = scores.since_the_start(rows, keys, "score")
    if change and result.settings["frontier"] != "global":
        change += " The frontier moves between periods, so this does not measure progress."
    return [sentence + change]


def _groups(result: Efficiency, rows: pd.DataFrame) -> list[str]:
    keys = result.panel.keys
    if "group" not in rows:
        return []
    means = scores.latest(rows, keys).groupby("group")["value"].mean().dropna()
    if means.round(3).nunique() < 2:
        return []
    return [
        f"By {keys.group}, the mean{scores.in_latest(keys)} is highest for {means.idxmax()} "
        f"({means.max():.3f}) and lowest for {means.idxmin()} ({means.min():.3f})."
    ]


def _gap_means(result: Efficiency, rows: pd.DataFrame) -> pd.Series:
    last = scores.latest(rows, result.panel.keys)
    return last.groupby("group")["technology_gap_ratio"].mean().dropna()


def _gaps(result: Efficiency, rows: pd.DataFrame) -> list[str]:
    means = _gap_means(result, rows)
    finding = "Scores are against each group's own frontier, so they do not compare groups."
    if means.round(3).nunique() > 1:
        finding += (
            f" The mean technology gap ratio{scores.in_latest(result.panel.keys)} is highest for "
            f"{means.idxmax()} ({means.max():.3f}) and lowest for {means.idxmin()} "
            f"({means.min():.3f}), where 1 is the best technology of all groups."
        )
    return [finding]


def _allocation(result: Efficiency, rows: pd.DataFrame) -> list[str]:
    if "allocative_efficiency" not in rows:
        return []
    last = scores.latest(rows, result.panel.keys)
    return [
        f"Mean technical efficiency{scores.in_latest(result.panel.keys)} is "
        f"{last['technical_efficiency'].mean():.3f}, and mean allocative efficiency, which is how "
        f"well the mix of inputs suits their prices, is {last['allocative_efficiency'].mean():.3f}."
    ]


def _appraisal(result: Efficiency, rows: pd.DataFrame) -> list[str]:
    last = scores.latest(rows, result.panel.keys).set_index("label")
    if "cross_efficiency" not in last or not last["cross_efficiency"].count():
        return []
    cross = last["cross_efficiency"]
    return [
        f"Judged by every unit's weights, cross-efficiency{scores.in_latest(result.panel.keys)} "
        f"runs from {cross.min():.3f} ({cross.idxmin()}) to {cross.max():.3f} ({cross.idxmax()})."
    ]


def _further_figures(result: Efficiency, rows: pd.DataFrame) -> list[Figure]:
    keys, figures = result.panel.keys, []
    if "meta_score" in rows:
        means = _gap_means(result, rows).rename_axis("label").reset_index(name="value")
        figures.append(
            Figure(
                "technology_gap",
                f"Technology gap ratio by {keys.group}{scores.in_latest(keys)}",
                charts.bars(means, "Mean technology gap ratio"),
                "A unit's score against all groups, over its score within its own. At 1, its "
                "group's frontier is the best of all.",
            )
        )
    for column, reading in (
        ("allocative_efficiency", "At 1, no other mix of inputs would be cheaper."),
        ("cross_efficiency", "A unit's mean score at the weights that suit each unit best."),
    ):
        if column in rows:
            ranked = rows.assign(value=rows[column])
            figure = scores.ranking_figure(ranked, keys, _FURTHER[column], reading)
            title = _FURTHER[column] + scores.in_latest(keys)
            figures.append(replace(figure, name=column, title=title))
    return figures


def _assumptions(result: Efficiency) -> list[Table]:
    tables = (
        ("Weights of the variables", result.weights, "What each slack counts for in the score."),
        (
            "Weight restrictions",
            result.restrictions,
            "Bounds on the ratio of two shadow prices, in the data's own units.",
        ),
    )
    return [
        Table(title, table.rename(columns=lambda c: c.replace("_", " ").capitalize()), reading)
        for title, table, reading in tables
        if table is not None
    ]


def _ranking_table(result: Efficiency, rows: pd.DataFrame, caveat: str) -> Table:
    keys = result.panel.keys
    last = scores.latest(rows, keys).set_index("label")
    by_unit = rows.groupby("label", sort=False)
    units = by_unit["value"].mean()
    when = scores.in_latest(keys)
    columns = {"Rank": last["rank"], "Unit": units.index.to_series()}
    if "mark" in last:
        columns["Unit"] += last["mark"].reindex(units.index, fill_value="")
    if "group" in rows:
        columns["Group"] = by_unit["group"].last()
    columns[f"Score{when}"] = last["score"]
    if len(keys.periods) > 1:
        columns["Mean of all periods"] = units
    further = {heading: last[name] for name, heading in _FURTHER.items() if name in last}
    columns |= further
    columns["Returns to scale"] = last["returns"].replace("unknown", None)
    columns["Learns most from"] = _main_peers(result).reindex(last.index[~last["efficient"]])
    frame = pd.DataFrame(columns, index=units.index).sort_values("Rank", kind="stable")
    return Table(
        f"Every unit's rank{when}",
        frame,
        "Click a heading to sort. With increasing returns to scale a unit would gain from being "
        "larger, and with decreasing returns from being smaller. It learns most from the peer "
        "with the greatest weight in its target." + caveat.replace("Scores", "In means, scores"),
        {"Rank": ".0f"} | dict.fromkeys([f"Score{when}", "Mean of all periods", *further], ".3f"),
    )


def _main_peers(result: Efficiency) -> pd.Series:
    keys, peers = result.panel.keys, result.peers
    if keys.period is not None:
        peers = peers[peers[keys.period] == keys.periods[scores.latest_code(keys)]]
    main = peers.sort_values("weight", kind="stable").drop_duplicates(keys.unit, keep="last")
    names = main["peer"].map(label_text)
    if keys.period is not None:
        names = names + " in " + main["peer_period"].map(label_text)
    return names.set_axis(main[keys.unit].map(label_text))


def _room(result: Efficiency) -> pd.DataFrame:
    """The last period's totals of each variable, over the rows that have a target."""
    panel, targets = result.panel, result.targets
    if panel.period is not None:
        targets = targets[
            targets[panel.period] == panel.keys.periods[scores.latest_code(panel.keys)]
        ]
    targets = targets.dropna(subset="target")
    totals = targets.groupby("variable")[["actual", "target"]].sum().reindex(panel.variables)
    counts = [len(panel.inputs), len(panel.outputs), len(panel.bads)]
    totals["role"] = np.repeat(["Input to save", "Output to gain", "Bad output to cut"], counts)
    positive = totals["actual"].where(totals["actual"] > 0)
    totals["change"] = (totals["target"] - totals["actual"]) / positive
    return totals


def _largest_room(result: Efficiency, room: pd.DataFrame) -> list[str]:
    changes = room["change"][room["change"].abs() >= 0.0005].sort_values(key=abs, ascending=False)
    if changes.empty:
        return []
    moves = [
        f"total {name} would {'rise' if change > 0 else 'fall'} by {abs(change):.1%}"
        for name, change in changes.head(3).items()
    ]
    when = scores.in_latest(result.panel.keys)
    return [f"If every unit had reached its target{when}, {listing(moves)}."]


def _room_blocks(result: Efficiency, room: pd.DataFrame) -> list[Figure | Table]:
    when = scores.in_latest(result.panel.keys)
    names = room.index.astype(str)
    sizes = pd.DataFrame({"label": names, "value": room["change"].abs(), "series": room["role"]})
    # Cost, EBM and restricted weights can trade one variable for another.
    worse = (room["change"] * np.where(room["role"] == "Output to gain", 1, -1)) < -1e-9
    sizes.loc[worse, "series"] = "Given up in exchange"
    table = room[["actual", "target", "change"]].set_axis(["Actual", "Target", "Change"], axis=1)
    table.insert(0, "Indicator", names)
    return [
        Figure(
            "room",
            f"Room for improvement by indicator{when}",
            charts.bars(sizes, "Share of the actual total", ".1%"),
            "How much each total would change if every unit moved to its target on the frontier. "
            "Large units count for more.",
        ),
        Table(
            f"Totals and targets{when}",
            table,
            "In the data's own units. The workbook has each unit's targets.",
            {"Change": "+.1%"},
        ),
    ]
