"""From replications to corrected scores and their bounds.

`errors` has a row for each score and a column for each sample: the logarithm of the score against
the sample's frontier, less that against the panel's. It is NaN where a sample gives no score.
"""

from typing import NamedTuple

import numpy as np

from ecofrontier.lp.problem import Flags, Floats, Integers

_BLOCK = 256  # rows summarised at a time, so that no second copy of `errors` is needed


class Intervals(NamedTuple):
    corrected: Floats
    lower: Floats
    upper: Floats


def known_mean(values: Floats) -> Floats:
    """Each row's mean without its NaNs, or NaN if it has nothing else."""
    count = (~np.isnan(values)).sum(axis=1)
    return np.nansum(values, axis=1, dtype=float) / np.where(count > 0, count, np.nan)


def quantiles(errors: Floats, *shares: float) -> Floats:
    """(shares, rows): quantiles of each row without its NaNs.

    >>> quantiles(np.array([[3, np.nan, 1, 2.0]]), 0.0, 0.5, 0.99).tolist()
    [[1.0], [2.0], [3.0]]
    """
    found = np.empty((len(shares), len(errors)))
    for block in _blocks(errors):
        ordered = np.sort(errors[block], axis=1)
        count = (~np.isnan(ordered)).sum(axis=1)
        found[:, block] = ordered[np.arange(len(count)), np.outer(shares, count).astype(int)]
    return found


def usable_share(errors: Floats) -> Floats:
    return np.concatenate([(~np.isnan(errors[block])).mean(axis=1) for block in _blocks(errors)])


def smoothed_intervals(scores: Floats, errors: Floats, level: float) -> Intervals:
    """Simar and Wilson's (2000) basic intervals, formed on the distance 1 / score."""

    def shortfall(error: Floats) -> Floats:  # of a sample's distance, as a share of the panel's
        return -np.expm1(-np.maximum(error, 0))

    bias = np.concatenate([known_mean(shortfall(errors[block])) for block in _blocks(errors)])
    least, most = shortfall(quantiles(errors, (1 - level) / 2, (1 + level) / 2))
    return _ordered(scores, scores / (1 + bias), scores / (1 + most), scores / (1 + least))


def subsampling_intervals(
    scores: Floats, errors: Floats, level: float, scale: float, isolated: Flags
) -> Intervals:
    """A score is never below the truth, so it is the upper bound, and all the risk is below.

    An `isolated` row is on the frontier for lack of anything comparable. Its data say nothing of
    its efficiency, so it is given the distribution of the other rows' corrected scores.
    """
    positive = scores > 0
    logs = np.log(np.where(positive, scores, 1.0))
    # Far beyond a subsample's frontier, a score measures how unusual a row is, not how wasteful.
    ceiling = (-logs[positive].mean() if positive.any() else 0.0) - logs
    bias = np.concatenate(
        [known_mean(np.minimum(errors[block], ceiling[block, None])) for block in _blocks(errors)]
    )
    corrected = scores * np.exp(-scale * bias)
    lower = scores * np.exp(-scale * quantiles(errors, level)[0])
    others = corrected[~isolated & ~np.isnan(corrected)]
    if len(others):
        corrected[isolated] = others.mean()
        lower[isolated] = min(np.quantile(others, 1 - level), np.nanmedian(lower[~isolated]))
    else:
        corrected[isolated], lower[isolated] = np.nan, np.nan
    return _ordered(scores, corrected, lower, scores)


def index_intervals(logs: Floats, errors: Floats, level: float, scale: float) -> Intervals:
    """Intervals for indices, symmetric in their logarithms. Most samples must give a value."""
    logs = np.where(usable_share(errors) >= 0.5, logs, np.nan)
    bias = np.concatenate([known_mean(errors[block]) for block in _blocks(errors)])
    reach = quantiles(np.abs(errors), level)[0]
    corrected, lower, upper = np.exp(logs - scale * np.array([bias, reach, -reach]))
    return Intervals(np.clip(corrected, lower, upper), lower, upper)


def rank_range(bounds: Intervals, periods: Integers) -> tuple[Floats, Floats]:
    """The best and the worst rank within its period that the intervals allow each row.

    >>> lower, upper = np.array([[0.8, 0.6, 0.1], [1.0, 0.9, 0.5]])
    >>> [ranks.tolist() for ranks in rank_range(Intervals(upper, lower, upper), np.zeros(3, int))]
    [[1.0, 1.0, 3.0], [2.0, 2.0, 3.0]]
    """
    best, worst = np.full((2, len(periods)), np.nan)
    for period in np.unique(periods):
        rows = (periods == period) & ~np.isnan(bounds.lower)
        lower, upper = bounds.lower[rows], bounds.upper[rows]
        best[rows] = 1 + len(lower) - np.searchsorted(np.sort(lower), upper, side="right")
        worst[rows] = len(lower) - np.searchsorted(np.sort(upper), lower, side="left")
    return best, worst


def _ordered(scores: Floats, corrected: Floats, lower: Floats, upper: Floats) -> Intervals:
    """Keep 0 <= lower <= corrected <= upper <= score. A score of 0 cannot be any lower."""
    upper = np.minimum(upper, scores)
    lower = np.minimum(lower, upper)
    bounds = np.clip(corrected, lower, upper), lower, upper
    return Intervals._make(np.where(scores == 0, 0.0, bound) for bound in bounds)


def _blocks(errors: Floats) -> list[slice]:
    return [slice(start, start + _BLOCK) for start in range(0, len(errors), _BLOCK)]
