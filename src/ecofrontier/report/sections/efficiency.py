"""The section on `efficiency`."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ecofrontier.data.errors import clauses, counted
from ecofrontier.data.wording import ours, say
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
_ASSUMED = {
    "variable": "Variable",
    "weight": "Weight",
    "epsilon": "Epsilon",
    "relative_to": "Relative to",
    "low": "Least ratio",
    "high": "Greatest ratio",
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
            caveat += say(
                " In means and charts, scores above {extreme:g} count as {extreme:g}.",
                extreme=EXTREME,
            )
        if (rows["mark"] != "").any():
            caveat += say(" Where super-efficiency has no solution (*), the plain score stands in.")
    reading = "Higher is better, and 1 is on the frontier of best practice."
    if result.settings["super_efficiency"]:
        reading += say(" Above 1, a unit could do worse and still be on the frontier.")
    if "meta_score" in rows:
        reading += say(" Each unit is scored against its own group's frontier.")
    return Section(
        title="Efficiency",
        findings=[
            *_level(result, rows),
            *_leaders(result, rows),
            *(_gaps if "meta_score" in rows else _groups)(result, rows),
            *_allocation(result, rows),
            *_appraisal(result, rows),
            *_largest_room(result, room),
        ],
        blocks=[
            *scores.trend_figure(rows, keys, ours("score"), caveat),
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
        return [say("No unit has a score{when}.", when=scores.in_latest(keys))]
    efficient = int(last["efficient"].sum())
    sentence = say(
        "The mean score{when} is {mean:.3f}, where 1 is best practice, and "
        "{efficient:,} of {units} {word} efficient.",
        when=scores.in_latest(keys),
        mean=last["value"].mean(),
        efficient=efficient,
        units=counted(len(last), "unit"),
        word="is" if efficient == 1 else "are",
    )
    change = scores.since_the_start(rows, keys, ours("score"))
    if change and result.settings["frontier"] != "global":
        change += say(" The frontier moves between periods, so this does not measure progress.")
    return [sentence + change]


def _leaders(result: Efficiency, rows: pd.DataFrame) -> list[str]:
    keys = result.panel.keys
    if "meta_score" not in rows:
        return scores.leaders_and_laggards(rows.assign(value=rows["score"]), keys)
    found = scores.leaders_and_laggards(rows.assign(value=rows["meta_score"]), keys)
    return [finding + say(" These are the scores against all groups.") for finding in found]


def _groups(result: Efficiency, rows: pd.DataFrame) -> list[str]:
    keys = result.panel.keys
    if "group" not in rows:
        return []
    means = scores.latest(rows, keys).groupby("group")["value"].mean().dropna()
    if means.round(3).nunique() < 2:
        return []
    return [
        say(
            "By {group}, the mean{when} is highest for {idxmax} ({max:.3f}) and lowest "
            "for {idxmin} ({min:.3f}).",
            group=keys.group,
            when=scores.in_latest(keys),
            idxmax=means.idxmax(),
            max=means.max(),
            idxmin=means.idxmin(),
            min=means.min(),
        )
    ]


def _gap_means(result: Efficiency, rows: pd.DataFrame) -> pd.Series:
    last = scores.latest(rows, result.panel.keys)
    return last.groupby("group")["technology_gap_ratio"].mean().dropna()


def _gaps(result: Efficiency, rows: pd.DataFrame) -> list[str]:
    means = _gap_means(result, rows)
    finding = "Scores are against each group's own frontier, so they do not compare groups."
    if means.round(3).nunique() > 1:
        finding += say(
            " The mean technology gap ratio{when} is highest for {idxmax} ({max:.3f}) "
            "and lowest for {idxmin} ({min:.3f}), where 1 is the best technology of all"
            " groups.",
            when=scores.in_latest(result.panel.keys),
            idxmax=means.idxmax(),
            max=means.max(),
            idxmin=means.idxmin(),
            min=means.min(),
        )
    return [finding]


def _allocation(result: Efficiency, rows: pd.DataFrame) -> list[str]:
    if "allocative_efficiency" not in rows:
        return []
    last = scores.latest(rows, result.panel.keys)
    return [
        say(
            "Mean technical efficiency{when} is {mean:.3f}, and mean allocative "
            "efficiency, which is how well the mix of inputs suits their prices, is "
            "{mean2:.3f}.",
            when=scores.in_latest(result.panel.keys),
            mean=last["technical_efficiency"].mean(),
            mean2=last["allocative_efficiency"].mean(),
        )
    ]


def _appraisal(result: Efficiency, rows: pd.DataFrame) -> list[str]:
    last = scores.latest(rows, result.panel.keys).set_index("label")
    if "cross_efficiency" not in last or not last["cross_efficiency"].count():
        return []
    cross = last["cross_efficiency"]
    return [
        say(
            "Judged by every unit's weights, cross-efficiency{when} runs from {min:.3f}"
            " ({idxmin}) to {max:.3f} ({idxmax}).",
            when=scores.in_latest(result.panel.keys),
            min=cross.min(),
            idxmin=cross.idxmin(),
            max=cross.max(),
            idxmax=cross.idxmax(),
        )
    ]


def _further_figures(result: Efficiency, rows: pd.DataFrame) -> list[Figure]:
    keys, figures = result.panel.keys, []
    if "meta_score" in rows:
        means = _gap_means(result, rows).rename_axis("label").reset_index(name="value")
        figures.append(
            Figure(
                "technology_gap",
                say(
                    "Technology gap ratio by {group}{when}",
                    group=keys.group,
                    when=scores.in_latest(keys),
                ),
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
        Table(title, table.rename(columns=_ASSUMED), reading)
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
    columns[say("Score{when}", when=when)] = last["score"]
    if len(keys.periods) > 1:
        columns["Mean of all periods"] = units
    further = {heading: last[name] for name, heading in _FURTHER.items() if name in last}
    columns |= further
    reading = say("A unit learns most from the peer with the greatest weight in its target.")
    if (last["returns"] != "unknown").any():
        columns["Returns to scale"] = last["returns"].replace("unknown", None)
        reading += say(
            " With increasing returns to scale it would gain from being larger, and with "
            "decreasing returns from being smaller."
        )
    if "meta_score" in last:
        reading += say(" Each unit is scored against its own group's frontier.")
    columns["Learns most from"] = _main_peers(result).reindex(last.index[~last["efficient"]])
    frame = pd.DataFrame(columns, index=units.index).sort_values("Rank", kind="stable")
    return Table(
        say("Every unit's rank{when}", when=when),
        frame,
        reading + caveat,
        {"Rank": ".0f"}
        | dict.fromkeys([say("Score{when}", when=when), "Mean of all periods", *further], ".3f"),
    )


def _main_peers(result: Efficiency) -> pd.Series:
    keys, peers = result.panel.keys, result.peers
    if keys.period is not None:
        peers = peers[peers[keys.period] == keys.periods[scores.latest_code(keys)]]
    main = peers.sort_values("weight", kind="stable").drop_duplicates(keys.unit, keep="last")
    names = main["peer"].map(label_text)
    if keys.period is not None:
        names = names.combine(
            main["peer_period"].map(label_text),
            lambda a, b: say("{unit} in {period}", unit=a, period=b),
        )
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
    # Gains and losses cancel in a total, so a share of it would be arbitrary.
    signed = targets.groupby("variable")["actual"].min().reindex(panel.variables) < 0
    positive = totals["actual"].where((totals["actual"] > 0) & ~signed)
    totals["change"] = (totals["target"] - totals["actual"]) / positive
    return totals


def _largest_room(result: Efficiency, room: pd.DataFrame) -> list[str]:
    changes = room["change"][room["change"].abs() >= 0.0005].sort_values(key=abs, ascending=False)
    if changes.empty:
        return []
    moves = [
        say(
            "total {name} would {word} by {change:.1%}",
            name=name,
            word="rise" if change > 0 else "fall",
            change=abs(change),
        )
        for name, change in changes.head(3).items()
    ]
    when = scores.in_latest(result.panel.keys)
    return [
        say("If every unit had reached its target{when}, {names}.", when=when, names=clauses(moves))
    ]


def _room_blocks(result: Efficiency, room: pd.DataFrame) -> list[Figure | Table]:
    when = scores.in_latest(result.panel.keys)
    names = room.index.astype(str)
    sizes = pd.DataFrame({"label": names, "value": room["change"].abs(), "series": room["role"]})
    # Cost, EBM and restricted weights can trade one variable for another.
    worse = (room["change"] * np.where(room["role"] == "Output to gain", 1, -1)) < -1e-9
    sizes.loc[worse, "series"] = "Given up in exchange"
    table = room[["actual", "target", "change"]].set_axis(["Actual", "Target", "Change"], axis=1)
    table.insert(0, "Indicator", names)
    unshared = ""
    if (room["change"].isna() & room["actual"].notna()).any():
        unshared = say(" No share is given for an indicator with negative values or a total of 0.")
    return [
        Figure(
            "room",
            say("Room for improvement by indicator{when}", when=when),
            charts.bars(sizes.dropna(subset="value"), "Share of the actual total", ".1%"),
            "How much each total would change if every unit moved to its target on the frontier. "
            "Large units count for more." + unshared,
        ),
        Table(
            say("Totals and targets{when}", when=when),
            table,
            "In the data's own units. The workbook has each unit's targets." + unshared,
            {"Change": "+.1%"},
        ),
    ]
