"""The geodetector's tests (Wang et al. 2010, 2016), on one cross-section with strata given."""

from itertools import combinations
from typing import Any

import numpy as np
from scipy import sparse, stats

from ecofrontier.lp.problem import Floats, Integers
from ecofrontier.spatial.strata import q_statistic

Row = dict[str, Any]
_CELLS = 2**21  # permutations x rows at a time


def wang_p_value(y: Floats, strata: Integers) -> float:
    """The non-central F test of q, as Wang's R package computes it."""
    sizes, q = np.bincount(strata), q_statistic(y, strata)
    rows, count = len(y), len(sizes)
    if not 1 < count < rows:
        return np.nan
    means = np.bincount(strata, y) / sizes
    shift = (means @ means - (np.sqrt(sizes) @ means) ** 2 / rows) / y.var(ddof=1)
    f = (rows - count) / (count - 1) * q / max(1 - q, 1e-300)
    return float(stats.ncf.sf(f, count - 1, rows - count, max(shift, 1e-12)))


def permutation_p_value(y: Floats, candidates: list[Integers], count: int, seed: int) -> float:
    """How often shuffled values reach the best q, when each shuffle picks its own best strata."""
    centred, sizes = y - y.mean(), [np.bincount(strata) for strata in candidates]
    starts = np.cumsum([0, *map(len, sizes)])[:-1]
    cells = (
        np.concatenate(np.array(candidates) + starts[:, None]),
        np.tile(np.arange(len(y)), len(sizes)),
    )
    members = sparse.csr_array((np.ones(len(cells[0])), cells))

    def best(columns: Floats) -> Floats:
        between = (members @ columns) ** 2 / np.concatenate(sizes)[:, None]
        return np.add.reduceat(between, starts).max(axis=0)

    observed, random = best(centred[:, None])[0], np.random.default_rng(seed)
    step, reached = max(1, _CELLS // len(y)), 0
    for start in range(0, count, step):
        shuffled = random.permuted(np.tile(centred[:, None], min(step, count - start)), axis=0)
        reached += int((best(shuffled) >= observed * (1 - 1e-12)).sum())
    return (reached + 1) / (count + 1)


def interaction(y: Floats, first: Integers, second: Integers) -> Row:
    """q of the overlay of two factors. A stratum of one unit counts, with no variance within."""
    overlay = np.unique(first * (second.max() + 1) + second, return_inverse=True)[1]
    q, (low, high) = q_statistic(y, overlay), sorted(q_statistic(y, s) for s in (first, second))
    # An overlay only splits strata, so q never falls: the textbook's "weakening" cannot occur.
    kind = "bivariate enhancement" if q < low + high else "nonlinear enhancement"
    kind = "independent" if abs(q - low - high) < 1e-9 else kind
    kind = "no gain" if q - high < 1e-9 else kind
    return {
        "q": q,
        "kind": kind,
        "strata": overlay.max() + 1,
        "q_by_chance": overlay.max() / (len(y) - 1),
    }


def ecological(y: Floats, first: Integers, second: Integers) -> Row:
    """Whether one factor leaves more variance within its strata than the other: a two-sided F."""
    low, high = sorted(max(1 - q_statistic(y, strata), 1e-12) for strata in (first, second))
    p_value = min(1.0, 2 * stats.f.sf(high / low, len(y) - 1, len(y) - 1))
    return {"f": high / low, "p_value": p_value, "significant": p_value < 0.05}


def risk(y: Floats, strata: Integers, labels: list[str]) -> dict[str, Any]:
    """Welch's t test between the means of every two strata. A stratum of one unit has none."""
    sizes = np.bincount(strata)
    means = np.bincount(strata, y) / sizes
    freedoms = np.where(sizes > 1, sizes - 1, np.nan)
    errors = np.bincount(strata, (y - means[strata]) ** 2) / freedoms / sizes
    a, b = np.array(list(combinations(range(len(sizes)), 2)), int).reshape(-1, 2).T
    joint = np.where(errors[a] + errors[b] > 0, errors[a] + errors[b], np.nan)
    t = (means[a] - means[b]) / np.sqrt(joint)
    freedom = joint**2 / (errors[a] ** 2 / freedoms[a] + errors[b] ** 2 / freedoms[b]).clip(1e-300)
    p_value, names = 2 * stats.t.sf(np.abs(t), freedom), np.array(labels, object)
    pairs = {"stratum": names[a], "other": names[b], "mean": means[a], "other_mean": means[b]}
    return pairs | {"t": t, "p_value": p_value, "significant": p_value < 0.05}
