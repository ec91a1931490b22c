"""Moran's I, global and local (Anselin 1995), for cross-sections that share their weights."""

from typing import Any

import numpy as np
from scipy.special import ndtr

from ecofrontier.lp.problem import Floats

_CELLS = 2**17  # units x permutations at a time


def moran(
    values: Floats, matrix: Any, permutations: int, seed: int
) -> tuple[dict[str, Floats], dict[str, Floats]]:
    """The global columns by period, and the local ones by period and unit, as `values` is."""
    count = values.shape[1]
    z = (values - values.mean(axis=1, keepdims=True)) / values.std(axis=1, keepdims=True)
    lag = (matrix @ z.T).T
    statistic, expected = (z * lag).sum(axis=1) / matrix.sum(), -1 / (count - 1)
    variance = _second_moment(z, matrix) - expected**2
    score = (statistic - expected) / np.sqrt(np.where(variance > 1e-14, variance, np.nan))
    overall, each = _p_values(z, lag, matrix, permutations, seed)
    return (
        {"moran": statistic, "p_value": overall, "expected": np.full(len(z), expected)}
        | {"z": score, "normal_p_value": 2 * ndtr(-np.abs(score))},
        {"standardised": z, "lag": lag, "moran": z * lag * (count - 1) / count, "p_value": each},
    )


def _second_moment(z: Floats, matrix: Any) -> Floats:
    """The mean of I squared over all permutations (Cliff and Ord 1981)."""
    n, s0 = z.shape[1], matrix.sum()
    s1 = (matrix + matrix.T).power(2).sum() / 2
    s2 = ((matrix.sum(axis=0) + matrix.sum(axis=1)) ** 2).sum()
    kurtosis = (z**4).mean(axis=1)
    plain = n * ((n * n - 3 * n + 3) * s1 - n * s2 + 3 * s0**2)
    tails = (n * n - n) * s1 - 2 * n * s2 + 6 * s0**2
    return (plain - kurtosis * tails) / ((n - 1) * (n - 2) * (n - 3) * s0**2)


def _p_values(
    z: Floats, lag: Floats, matrix: Any, permutations: int, seed: int
) -> tuple[Floats, Floats]:
    """Two-sided p-values. One shuffle serves the global test and every unit's local one.

    A local test holds the unit's own value in place. Swapping that value back with the one that
    took its place gives such a shuffle, and changes just one term of the unit's lag.
    """
    random, count = np.random.default_rng(seed), z.shape[1]
    weights = matrix.toarray() if matrix.nnz > count**2 / 10 else matrix
    overall, each = np.zeros((2, len(z))), np.zeros((2, *z.shape))
    step, units = max(1, _CELLS // count), np.arange(count)[:, None]
    for start in range(0, permutations, step):
        order = random.permuted(np.tile(units, min(step, permutations - start)), axis=0)
        landed = np.empty_like(order)
        np.put_along_axis(landed, order, units, axis=0)
        swapped = weights[np.repeat(units, order.shape[1]), landed.ravel()].reshape(order.shape)
        for period, (own, seen) in enumerate(zip(z, lag, strict=True)):
            shuffled = own[order]
            lags = weights @ shuffled
            overall[:, period] += _tails(np.einsum("ij,ij->j", shuffled, lags) - own @ seen)
            each[:, period] += _tails(lags + swapped * (shuffled - own[:, None]) - seen[:, None])
    first, second = (2 * (n.min(axis=0) + 1) / (permutations + 1) for n in (overall, each))
    return np.minimum(first, 1), np.minimum(second, 1)


def _tails(gaps: Floats) -> Floats:
    """How many shuffles reach the observed value from each side. A tie counts on both."""
    return np.array([(gaps >= -1e-9).sum(axis=-1), (gaps <= 1e-9).sum(axis=-1)])
