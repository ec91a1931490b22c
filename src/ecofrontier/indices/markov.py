"""How units move between classes, and whether their neighbours' class bears on that (Rey 2001)."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import chdtrc, xlogy

from ecofrontier.data.errors import DataError, listing
from ecofrontier.data.keys import Keys
from ecofrontier.data.wording import say
from ecofrontier.lp.problem import Floats, Integers
from ecofrontier.regions.graph import Regions

NEAREST = 4  # neighbours, where only positions or distances are known
_ROUNDING = 1e-12


def classify(values: Floats, count: int) -> tuple[Integers, Floats]:
    """Each value's quantile class, or -1 for NaN, and the classes' bounds.

    Equal values share a class, so there can be fewer than `count`.

    >>> classify(np.array([0.2, 0.4, 1, 1, 1, 1, np.nan]), 4)[0].tolist()
    [0, 0, 1, 1, 1, 1, -1]
    """
    known = values[~np.isnan(values)]
    lower = known[known * (1 + 2 * _ROUNDING) < known.max()]
    cuts = np.quantile(known, np.arange(1, count) / count)
    cuts = np.minimum(cuts, lower.max()) if len(lower) else cuts[:0]
    # A cut is kept only if some value lies between it and the last, so that no class is empty.
    sizes = np.bincount(np.searchsorted(cuts * (1 + _ROUNDING), known), minlength=len(cuts) + 1)
    cuts = cuts[sizes[:-1] > 0]
    classes = np.searchsorted(cuts * (1 + _ROUNDING), values)
    return np.where(np.isnan(values), -1, classes), np.r_[known.min(), cuts, known.max()]


def tally(shape: tuple[int, ...], *classes: Integers) -> Integers:
    """How often each combination of classes occurs."""
    cells = np.ravel_multi_index(classes, shape)
    return np.bincount(cells, minlength=int(np.prod(shape))).reshape(shape)


def transition_table(counts: Integers) -> pd.DataFrame:
    """A row for each cell of one matrix, or of one for each class of neighbours."""
    names = ["neighbours", "from_class", "to_class"][-counts.ndim :]
    cells = dict(zip(names, np.indices(counts.shape).reshape(counts.ndim, -1) + 1, strict=True))
    totals = counts.sum(axis=-1, keepdims=True)
    shares = counts / np.where(totals > 0, totals, np.nan)
    return pd.DataFrame(cells | {"count": counts.ravel(), "probability": shares.ravel()})


def homogeneity(counts: Integers) -> pd.DataFrame:
    """Bickenbach and Bode's (2003) tests that all the matrices have the same probabilities."""
    pooled, starts = counts.sum(axis=0), counts.sum(axis=2, keepdims=True)
    expected = starts * pooled / pooled.sum(axis=1, keepdims=True).clip(1)
    divisor = np.where(expected > 0, expected, 1)
    statistics = np.array(
        [2 * xlogy(counts, counts / divisor).sum(), ((counts - expected) ** 2 / divisor).sum()]
    )
    matrices, ends = (starts > 0).sum(axis=(0, 2)), (pooled > 0).sum(axis=1)
    freedom = int((matrices - 1).clip(0) @ (ends - 1).clip(0))
    p_values = chdtrc(freedom, statistics.clip(0)) if freedom else np.nan
    tests = {"test": ["likelihood ratio", "Pearson"], "statistic": statistics}
    return pd.DataFrame(tests | {"degrees_of_freedom": freedom, "p_value": p_values})


def neighbourhood(regions: Regions, nearest: int | None) -> tuple[Any, list[str]]:
    """A sparse matrix with 1 for each row's neighbours, and notes on the rules applied."""
    count, notes = len(regions.names), list(regions.notes)

    def closest(number: int, only: np.ndarray) -> Any:
        ties = regions.strongest(min(number, count - 1))
        start, end = ties.unit[only[ties.unit]], ties.other[only[ties.unit]]
        return sparse.csr_array((np.ones(len(start)), (start, end)), shape=(count, count))

    try:
        graph = regions.contiguity() if nearest is None else None
    except DataError:
        graph = None
        notes.append(
            say(
                "No borders are given, so a unit's neighbours are its {count} nearest.",
                count=NEAREST,
            )
        )
    if graph is None:
        return closest(nearest or NEAREST, np.ones(count, bool)), notes
    islands = graph.sum(axis=1) == 0
    if islands.any() and count > 1:
        try:
            graph, rule = graph + closest(1, islands), "take the nearest unit as their neighbour"
        except DataError:
            rule = "are left out of the spatial transitions"
        names = listing(sorted(np.array(regions.names)[islands]), 30)
        notes.append(say("Units that touch no other {rule}: {names}.", rule=rule, names=names))
    return graph, notes


def spatial_lag(graph: Any, keys: Keys, values: Floats) -> Floats:
    """The mean of each row's neighbours that have a value in its period, or NaN if none has."""
    grid = np.full((len(keys.units), len(keys.periods)), np.nan)
    grid[keys.unit_codes, keys.period_codes] = values
    known = graph @ np.isfinite(grid).astype(float)
    lags = graph @ np.nan_to_num(grid) / np.where(known > 0, known, np.nan)
    return np.where(np.isnan(values), np.nan, lags[keys.unit_codes, keys.period_codes])
