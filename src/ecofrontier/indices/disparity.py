"""`disparity`: how far apart regions are, where the gaps lie, and whether they are closing."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ecofrontier.data.checking import checks_passed
from ecofrontier.data.columns import Names, as_names, cells, find_column, numbers
from ecofrontier.data.errors import DataError
from ecofrontier.data.keys import Keys, labelled
from ecofrontier.data.result import Result
from ecofrontier.data.wording import say
from ecofrontier.indices import distribution, dynamics, markov
from ecofrontier.lp.problem import Floats, Integers
from ecofrontier.regions.boundaries import RegionSource
from ecofrontier.regions.graph import locate

EVERYONE, NO_GROUP = "All units", "(no group)"
MOST_GROUPS = 100  # for the tables that take a pass over the data for each group
MOST_CLASSES = 10


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Disparity(Result):
    """The result of `disparity`. Its tables are described in docs/disparity.md."""

    gini: pd.DataFrame
    theil: pd.DataFrame
    groups: pd.DataFrame | None = None
    pairs: pd.DataFrame | None = None
    sigma: pd.DataFrame
    convergence: pd.DataFrame | None = None
    transitions: pd.DataFrame | None = None
    spatial_transitions: pd.DataFrame | None = None
    homogeneity: pd.DataFrame | None = None
    classes: pd.DataFrame | None = None
    densities: pd.DataFrame
    keys: Keys


def disparity(
    frame: pd.DataFrame,
    *,
    unit: str,
    period: str | None = None,
    value: str,
    group: str | None = None,
    regions: RegionSource = None,
    controls: Names = (),
    classes: int = 4,
    relative: bool = True,
    span: float | None = None,
    neighbours: int | None = None,
    log_density: bool | None = None,
) -> Disparity:
    """Dagum's Gini and Theil's T by period and group, convergence, densities and Markov chains.

    Args:
        value: a column of numbers of 0 or more. Every unit counts equally.
        regions: boundaries, positions or adjacent pairs, for the spatial Markov chain.
        controls: columns to hold fixed in a test of conditional beta convergence.
        classes: how many quantile classes the Markov chain has.
        relative: class each value over its period's mean, so that common growth is no move.
        span: the time that one transition takes. By default the commonest between two periods.
        neighbours: use so many nearest units, in place of those that touch.
        log_density: estimate the density of ln(value). By default, where values are very skewed.

    >>> rows = pd.DataFrame({"city": list("ABCD"), "side": list("WWEE"), "gdp": [1, 3, 2, 4]})
    >>> found = disparity(rows, unit="city", value="gdp", group="side")
    >>> found.gini[["total", "within", "between", "overlap"]].round(9).iloc[0].tolist()
    [0.25, 0.1, 0.1, 0.05]
    """
    keys = Keys(frame, unit=unit, period=period, group=group)
    label, values = _values(frame, keys, value, log_density)
    known = ~np.isnan(values)
    held = _controls(frame, keys, controls)
    if classes not in range(2, MOST_CLASSES + 1):
        raise DataError(f"classes must be a whole number from 2 to {MOST_CLASSES}.")
    if neighbours is not None and (regions is None or not 0 < neighbours < len(keys.units)):
        raise DataError(f"neighbours needs regions, and must be from 1 to {len(keys.units) - 1}.")
    if moving := np.ptp(keys.period_codes[known]) > 0:
        keys.require_time_order("Following disparity over time")
        span = dynamics.usual_span(keys, known, span)
    graph, notes = None, list[str]()
    if moving and regions is not None:
        graph, notes = markov.neighbourhood(locate(regions, keys.unit, keys.units), neighbours)
    codes, names = _groups(keys)
    checks_passed()

    order = np.flatnonzero(known)
    order = order[np.lexsort((values[order], keys.period_codes[order]))]
    present, starts = np.unique(keys.period_codes[order], return_index=True)
    rows = dict(zip(present, np.split(order, starts[1:]), strict=True))
    if log_density is None:
        log_density = bool(values[known].min() > 0 and pd.Series(values).skew() > 2)
    tables = _inequality_tables(keys, values, rows, codes, names)
    tables["densities"] = _density_table(keys, values, rows, log_density)
    listed = names if keys.group is not None and len(names) <= MOST_GROUPS else []
    sets = {EVERYONE: known} | {name: known & (codes == k) for k, name in enumerate(listed)}
    tables["sigma"] = _sigma_table(keys, values, sets)
    if moving and span is not None:
        tables["convergence"] = dynamics.convergence_table(keys, values, held, sets, span)
        means = np.ones(len(keys.periods))
        if relative:
            means[present] = [values[each].mean() or 1 for each in rows.values()]
        classed = values / means[keys.period_codes]
        chain, more = dynamics.transition_tables(keys, classed, classes, span, graph)
        tables, notes = tables | chain, notes + more
    return Disparity(
        name=say("Regional disparity in {name}", name=label),
        settings={"value": label, "controls": as_names(controls), "classes": classes}
        | {"relative": relative, "span": span, "neighbours": neighbours}
        | {"log_density": log_density},
        notes=(*_notes(keys, label, values, held, codes, names, bool(moving)), *notes),
        keys=keys,
        **tables,
    )


def _values(frame: pd.DataFrame, keys: Keys, name: str, logs: bool | None) -> tuple[str, Floats]:
    label = find_column(frame, name, "value")
    values = numbers(frame, label, keys.describe, gaps=True)
    if (values < 0).any():
        raise DataError(
            f"{label} is negative {cells(values < 0, keys.describe, values.item)}. The Gini and "
            "Theil indices compare shares of a total, so they need values of 0 or more. Correct "
            "those cells, or scale the column from 0 to 1 with composite_index."
        )
    if not (values > 0).any():
        raise DataError(f"{label} has no value above 0, so there is nothing to compare.")
    if logs and (values == 0).any():
        where = cells(values == 0, keys.describe)
        raise DataError(f"{label} is 0 {where}, which has no logarithm. Remove log_density.")
    return label, values


def _controls(frame: pd.DataFrame, keys: Keys, controls: Names) -> Floats:
    labels = dict.fromkeys(find_column(frame, name, "controls") for name in as_names(controls))
    columns = [numbers(frame, label, keys.describe, gaps=True) for label in labels]
    return np.array(columns).reshape(len(labels), len(keys)).T


def _groups(keys: Keys) -> tuple[Integers, list[Any]]:
    """Each row's place among the sorted groups. Rows without one form a last group."""
    if keys.group is None:
        return np.zeros(len(keys), np.int64), [EVERYONE]
    codes, found = pd.factorize(pd.Series(keys.column(keys.group, np.arange(len(keys)))), sort=True)
    if EVERYONE in (names := list(found)) or NO_GROUP in names:
        raise DataError(f'"{EVERYONE}" and "{NO_GROUP}" cannot name a {keys.group}. Rename it.')
    return np.where(codes < 0, len(names), codes), names + [NO_GROUP] * bool(codes.min() < 0)


def _by_period(keys: Keys, parts: dict[int, dict[str, Any]], names: Any = ()) -> pd.DataFrame:
    """Each period's columns, one under another, with any `group` codes turned into `names`."""
    sizes = [np.size(next(iter(part.values()))) for part in parts.values()]
    labels = {keys.period: keys.periods.take(np.repeat(list(parts), sizes))} if keys.period else {}
    first = next(iter(parts.values()))
    columns = {name: np.hstack([part[name] for part in parts.values()]) for name in first}
    for name in {"group", "first", "second"} & columns.keys():
        columns[name] = pd.Index(names).take(columns[name])
    if "group" in columns:
        labels[keys.group or "group"] = columns.pop("group")
    return labelled(labels, columns)


def _inequality_tables(
    keys: Keys, values: Floats, rows: dict[int, Integers], codes: Integers, names: list[Any]
) -> dict[str, pd.DataFrame]:
    gini, theil, groups, pairs = {}, {}, {}, {}
    for period, each in rows.items():
        sample = values[each], codes[each], len(names)
        own = distribution.by_group(*sample)
        dagum, theil[period] = distribution.decompositions(sample[0], own)
        gini[period] = dagum | {"units": len(each)}
        there = np.flatnonzero(own["units"])
        groups[period] = {"group": there} | {name: column[there] for name, column in own.items()}
        if 1 < len(names) <= MOST_GROUPS:
            pairs[period] = distribution.between_pairs(*sample)
    parts: dict[str, Any] = {"gini": gini, "theil": theil, "pairs": pairs}
    parts["groups"] = groups if keys.group is not None else {}
    return {name: _by_period(keys, part, names) for name, part in parts.items() if part}


def _density_table(
    keys: Keys, values: Floats, rows: dict[int, Integers], logs: bool
) -> pd.DataFrame:
    samples = [np.log(values[each]) if logs else values[each] for each in rows.values()]
    grid, curves = distribution.densities(samples, -np.inf if logs else 0.0)
    points = np.exp(grid) if logs else grid
    parts = {p: {"value": points, "density": c} for p, c in zip(rows, curves, strict=True)}
    return _by_period(keys, parts)


def _sigma_table(keys: Keys, values: Floats, sets: dict[Any, Any]) -> pd.DataFrame:
    rows = [np.flatnonzero(among) for among in sets.values()]
    every, sizes = np.concatenate(rows), [len(each) for each in rows]
    cell = keys.period_codes[every] * len(sets) + np.repeat(range(len(sets)), sizes)
    cell, found = pd.factorize(cell, sort=True)
    units = np.bincount(cell)

    def moments(column: Floats) -> tuple[Floats, Floats]:
        mean = np.bincount(cell, column) / units
        return mean, np.sqrt(np.bincount(cell, (column - mean[cell]) ** 2) / units)

    mean, deviation = moments(values[every])
    logs = moments(np.log(np.where(values > 0, values, np.nan))[every])[1]
    labels = {keys.period: keys.periods.take(found // len(sets))} if keys.period else {}
    labels[keys.group or "group"] = pd.Index(list(sets)).take(found % len(sets))
    spread = {"variation": deviation / np.where(mean > 0, mean, 1), "log_deviation": logs}
    return labelled(labels, {"units": units, "mean": mean} | spread)


def _notes(
    keys: Keys,
    label: str,
    values: Floats,
    controls: Floats,
    codes: Integers,
    names: list[Any],
    moving: bool,
) -> list[str]:
    ungrouped = (codes == len(names) - 1) & (names[-1] is NO_GROUP)
    cases = {
        say("Rows without {name} are left out", name=label): np.isnan(values),
        say(
            "Rows without a {group} form the group {name}", group=keys.group, name=NO_GROUP
        ): ungrouped,
        "Growth to or from 0 has no logarithm, so beta convergence leaves out": (values == 0)
        & moving,
        "Conditional beta convergence leaves out rows that lack a control": np.isnan(controls).any(
            axis=1
        ),
    }
    notes: list[str] = [
        say("{case}: {rows}.", case=case, rows=keys.describe_all(rows))
        for case, rows in cases.items()
        if rows.any()
    ]
    sizes = np.bincount(keys.unit_codes[~np.isnan(values)])
    if (sizes[sizes > 0] < len(np.unique(keys.period_codes[~np.isnan(values)]))).any():
        notes.append("Some units lack some periods, so an index can move because its units change.")
    if len(names) > MOST_GROUPS:
        notes.append(
            say(
                "With over {count} groups, pairs and groups' convergence are left out.",
                count=MOST_GROUPS,
            )
        )
    return notes
