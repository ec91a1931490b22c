"""Cutting a factor into classes, and the share of a variable's variance that they explain."""

from typing import Literal

import numpy as np

from ecofrontier.lp.problem import Floats, Integers

Cut = Literal["quantile", "equal", "natural", "geometric"]
_CANDIDATES = 400  # natural breaks are exact up to this many different values


def breaks_of(values: Floats, method: Cut, count: int) -> Floats:
    """The upper limits of all classes but the last."""
    shares, low, high = np.arange(1, count) / count, values.min(), values.max()
    if method == "natural":
        return _natural_breaks(np.sort(values), count)
    if method == "geometric":
        return low * (high / low) ** shares if low > 0 else np.empty(0)
    return np.quantile(values, shares) if method == "quantile" else low + (high - low) * shares


def classes_of(values: Floats, breaks: Floats) -> Integers:
    """The classes that are not empty, numbered from 0 upwards."""
    return np.unique(np.searchsorted(breaks, values), return_inverse=True)[1]


def quantile_classes(values: Floats, count: int) -> Integers:
    return classes_of(values, breaks_of(values, "quantile", count))


def q_statistic(y: Floats, strata: Integers) -> float:
    """Wang's q = 1 - (variance within strata) / (total variance), from 0 to 1.

    >>> q_statistic(np.array([1.0, 1.0, 3.0, 3.0]), np.array([0, 0, 1, 1]))
    1.0
    """
    centred = y - y.mean()
    between = np.bincount(strata, centred) ** 2 / np.bincount(strata).clip(1)
    return float(between.sum() / (centred @ centred))


def _natural_breaks(ordered: Floats, count: int) -> Floats:
    """Fisher and Jenks's breaks, which leave the least variance within classes.

    >>> _natural_breaks(np.array([1.0, 2, 10, 11, 30]), 3).tolist()
    [2.0, 11.0]
    """
    ends = np.flatnonzero(np.diff(ordered)) + 1
    ends = np.array([0, *ends[:: 1 + len(ends) // _CANDIDATES], len(ordered)])
    sums = np.append(0, np.cumsum(ordered - ordered.mean()))[ends]
    sizes = ends[None, :] - ends[:, None]
    gain = np.where(sizes > 0, (sums[None, :] - sums[:, None]) ** 2 / sizes.clip(1), -np.inf)
    best, previous = gain[0], []
    for _ in range(min(count, len(ends) - 1) - 1):
        totals = best[:, None] + gain
        best = totals.max(axis=0)
        previous.append(totals.argmax(axis=0))
    cuts = [len(ends) - 1]
    for choice in reversed(previous):
        cuts.append(choice[cuts[-1]])
    return ordered[ends[cuts[:0:-1]] - 1]
