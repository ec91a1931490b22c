"""How unequal one period's values are, and their density. Values are sorted and not negative."""

import numpy as np
from scipy.fft import dct, idct
from scipy.special import xlogy

from ecofrontier.lp.problem import Floats, Integers

POINTS, _FINER = 128, 16  # a density's points, and the bins behind each


def gini(values: Floats, weights: Floats | None = None) -> float:
    """The mean gap between two values over twice their mean, or 0 if all are 0.

    >>> gini(np.array([0.0, 0.0, 0.0, 8.0]))
    0.75
    """
    weights = np.ones(len(values)) if weights is None else weights
    below, count = weights.cumsum()[:-1], weights.sum()
    # Each step between sorted values is crossed by every pair with one end on either side of it.
    return float(np.diff(values) @ (below * (count - below)) / (count * (weights @ values) or 1))


def theil(values: Floats, weights: Floats | None = None) -> float:
    """Theil's T, the mean of r ln r, where r is a value over the mean and 0 ln 0 is 0."""
    relative = values / (np.average(values, weights=weights) or 1)
    return max(0.0, float(np.average(xlogy(relative, relative), weights=weights)))


def by_group(values: Floats, groups: Integers, count: int) -> dict[str, Floats]:
    """Each group's own inequality, and what that adds to the within-group parts."""
    order = np.argsort(groups, kind="stable")
    values, groups = values[order], groups[order]
    sizes, sums = np.bincount(groups, minlength=count), np.bincount(groups, values, count)
    means = sums / sizes.clip(1)
    below = (np.arange(len(groups)) - (sizes.cumsum() - sizes)[groups]).astype(float)
    gaps = np.bincount(groups, np.diff(values, prepend=0) * below * (sizes[groups] - below), count)
    relative = values / np.where(means > 0, means, 1)[groups]
    ginis = gaps / np.where(sums > 0, sizes * sums, 1)
    theils = (np.bincount(groups, xlogy(relative, relative), count) / sizes.clip(1)).clip(0)
    share = sums / (sums.sum() or 1)
    own = {"units": sizes, "mean": means, "gini": ginis, "theil": theils}
    return own | {"gini_part": ginis * share * sizes / len(values), "theil_part": theils * share}


def decompositions(
    values: Floats, groups: dict[str, Floats]
) -> tuple[dict[str, float], dict[str, float]]:
    """The parts of Dagum's (1997) Gini and of Theil's T, given `by_group`.

    Dagum's net between-group part equals the Gini of the groups' means, so no pair is visited.
    """
    order = np.argsort(groups["mean"])
    means, sizes = groups["mean"][order], groups["units"][order].astype(float)
    total, within, between = gini(values), groups["gini_part"].sum(), gini(means, sizes)
    overlap = total - within - between
    dagum = {"within": within, "between": between, "overlap": overlap * (overlap > 1e-13)}
    entropy = {"within": groups["theil_part"].sum(), "between": theil(means, sizes)}
    return _with_shares(total, dagum), _with_shares(theil(values), entropy)


def _with_shares(total: float, parts: dict[str, float]) -> dict[str, float]:
    shares = {f"{name}_share": v / total if total > 1e-14 else np.nan for name, v in parts.items()}
    return {"total": total} | parts | shares


def between_pairs(values: Floats, groups: Integers, count: int) -> dict[str, np.ndarray]:
    """Dagum's Gini between each two groups that are present, and their relative affluence."""
    steps, excess = np.diff(values), np.zeros((count, count))
    for other in range(count):
        # How far each value lies above the other group's lower values, in sum.
        above = (steps * (groups[:-1] == other).cumsum()).cumsum()
        excess[:, other] = np.bincount(groups[1:], above, count)
    sizes, sums = np.bincount(groups, minlength=count), np.bincount(groups, values, count)
    j, h = np.nonzero(np.triu(np.outer(sizes, sizes), 1))
    gaps, scale = excess[j, h] + excess[h, j], sums[j] * sizes[h] + sums[h] * sizes[j]
    affluence = np.abs(excess[j, h] - excess[h, j]) / np.where(gaps > 0, gaps, 1)
    ginis = gaps / np.where(scale > 0, scale, 1)
    return {"first": j, "second": h, "gini": ginis, "affluence": affluence}


def densities(samples: list[Floats], floor: float) -> tuple[Floats, Floats]:
    """One grid, and on it each sample's Gaussian kernel density, by Silverman's rule of thumb.

    What would fall below `floor` is reflected, so each density's area is 1.
    """
    widths = [_bandwidth(sample) for sample in samples]
    low, high = min(s[0] for s in samples), max(s[-1] for s in samples)
    margin = 3 * max(widths) or 0.05 * (high - low or abs(high) or 1)
    edges = np.linspace(max(low - margin, floor), high + margin, POINTS * _FINER + 1)
    binned = np.array(
        [np.diff(s.searchsorted(edges[1:-1]), prepend=0, append=len(s)) for s in samples]
    )
    # On a cosine transform, smoothing with reflection at the ends is one multiplication.
    step = edges[1] - edges[0]
    frequencies = np.pi * np.arange(POINTS * _FINER) / (POINTS * _FINER)
    damping = np.exp(-0.5 * np.outer(np.maximum(np.array(widths) / step, 2), frequencies) ** 2)
    smooth = idct(dct(binned / binned.sum(axis=1, keepdims=True) / step) * damping)
    return edges[_FINER // 2 :: _FINER], smooth.reshape(-1, POINTS, _FINER).mean(axis=2).clip(0)


def _bandwidth(sample: Floats) -> float:
    last = len(sample) - 1
    lower, upper = np.interp([last / 4, 3 * last / 4], np.arange(len(sample)), sample)
    quartiles = (upper - lower) / 1.34
    spread = sample.std(ddof=1) if sample[-1] > sample[0] else 0.0
    return float(0.9 * min(spread, quartiles or spread) * len(sample) ** -0.2)
