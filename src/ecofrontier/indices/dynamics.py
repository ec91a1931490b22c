"""The tables of `disparity` that follow units from one period to another."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ecofrontier.data.errors import DataError, counted
from ecofrontier.data.keys import Keys, labelled
from ecofrontier.data.wording import say
from ecofrontier.indices import markov
from ecofrontier.indices.convergence import Estimate, beta, sigma, speed
from ecofrontier.lp.problem import Flags, Floats, Integers

Links = tuple[Integers, Integers]  # the earlier and later rows of the same units


def usual_span(keys: Keys, known: Flags, span: float | None) -> float:
    """The time that a transition takes: as given, or the commonest between two periods."""
    times = keys.times[np.bincount(keys.period_codes[known]).nonzero()]
    if span is None:
        steps, counts = np.unique(np.diff(times).round(9), return_counts=True)
        return float(steps[counts.argmax()])
    if not (span > 0 and np.isin((times + span).round(9), times.round(9)).any()):
        raise DataError(f"span must be the time between two of the periods, and {span:g} is not.")
    return span


def links(keys: Keys, known: Flags, span: float) -> Links:
    """Every two rows of a unit that have values and are `span` apart."""
    times, rows = keys.times, np.flatnonzero(known)
    then = pd.Index(times.round(9)).get_indexer((times + span).round(9))[keys.period_codes[rows]]
    first = keys.unit_codes[rows] * len(times)
    found = pd.Index(first + keys.period_codes[rows]).get_indexer(first + then)
    linked = (then >= 0) & (found >= 0)
    return rows[linked], rows[found[linked]]


def convergence_table(
    keys: Keys, values: Floats, controls: Floats, sets: Mapping[Any, Flags], span: float
) -> pd.DataFrame:
    """Each test for each set of rows. A unit counts in the set that it starts a link in."""
    known, times = ~np.isnan(values), keys.times
    logs = np.log(np.where(values > 0, values, np.nan))
    # A thinly covered first or last period would leave few units to compare.
    sizes = np.bincount(keys.period_codes[known])
    full = np.flatnonzero(2 * sizes >= sizes.max())
    start, end = (full if len(full) > 1 else np.flatnonzero(sizes))[[0, -1]]
    whole = times[end] - times[start]
    ends = links(keys, known & np.isin(keys.period_codes, [start, end]), whole)
    steps = links(keys, known, span)

    def fit(pairs: Links, among: Flags, time: float, others: Floats) -> Estimate:
        earlier, later = (side[among[pairs[0]]] for side in pairs)
        growth = (logs[later] - logs[earlier]) / time
        regressors = np.column_stack([logs[earlier], others[earlier]])
        used = ~np.isnan(growth + regressors.sum(axis=1))
        rows = earlier[used]
        return beta(growth[used], regressors[used], keys.period_codes[rows], keys.unit_codes[rows])

    rows, (first, last), none = [], np.flatnonzero(sizes)[[0, -1]], controls[:, :0]
    for name, among in sets.items():
        spread = sigma(*(values[side[among[ends[0]]]] for side in ends))
        tests = [
            ("sigma", spread, np.nan, start, end),
            ("beta", fit(ends, among, whole, none), whole, start, end),
            ("panel beta", fit(steps, among, span, none), span, first, last),
        ]
        if controls.size:
            tests.append(("conditional beta", fit(steps, among, span, controls), span, first, last))
        for test, found, time, since, until in tests:
            rate = speed(found.estimate, time)
            rows.append(
                {"group": name, "test": test}
                | found._asdict()
                | {"speed": rate, "half_life": np.log(2) / rate if rate > 1e-10 else np.nan}
                | {"start": keys.periods[since], "end": keys.periods[until]}
                | {"verdict": found.verdict}
            )
    table = pd.DataFrame(rows)
    return labelled({keys.group or "group": table.pop("group")}, dict(table.items()))


def transition_tables(
    keys: Keys, values: Floats, classes: int, span: float, graph: Any
) -> tuple[dict[str, pd.DataFrame], list[str]]:
    """The Markov chain's tables, the spatial ones only with a `graph`, and notes on them."""
    known, notes = ~np.isnan(values), list[str]()
    earlier, later = links(keys, known, span)
    if not len(earlier):
        return {}, [
            say(
                "No unit has two values {span:g} apart in time, so there are no transitions.",
                span=span,
            )
        ]
    own, bounds = markov.classify(values, classes)
    count = len(bounds) - 1
    if count < classes:
        notes.append(
            say(
                "Equal values leave {classes}, not {asked}.",
                classes=counted(count, "class", "classes"),
                asked=classes,
            )
        )
    tables = {
        "transitions": markov.transition_table(
            markov.tally((count, count), own[earlier], own[later])
        ),
        "classes": _bounds_table("units", bounds),
    }
    lags = markov.spatial_lag(graph, keys, values) if graph is not None else values * np.nan
    placed = ~np.isnan(lags[earlier])
    if graph is not None and not placed.all():
        notes.append(
            say(
                "The spatial matrices lack {transitions} with no neighbour's value at the start.",
                transitions=counted(int((~placed).sum()), "transition"),
            )
        )
    if placed.any():
        around, bounds = markov.classify(lags, classes)
        earlier, later = earlier[placed], later[placed]
        shape = (len(bounds) - 1, count, count)
        counts = markov.tally(shape, around[earlier], own[earlier], own[later])
        both = [tables["classes"], _bounds_table("neighbours", bounds)]
        tables["classes"] = pd.concat(both, ignore_index=True)
        tables["spatial_transitions"] = markov.transition_table(counts)
        tables["homogeneity"] = markov.homogeneity(counts)
    return tables, notes


def _bounds_table(whose: str, bounds: Floats) -> pd.DataFrame:
    numbers = np.arange(1, len(bounds))
    return pd.DataFrame({"of": whose, "class": numbers, "low": bounds[:-1], "high": bounds[1:]})
