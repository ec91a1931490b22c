"""One regression of growth on past growth for each variable, pooled over the units."""

from typing import Any

import numpy as np

from ecofrontier.forecasting.history import History, mean_of
from ecofrontier.lp.problem import Flags, Floats

TERMS = ("last", "before last", "recent mean", "long mean", "all units", "neighbours")
_WINDOW, _MEMORY = 20, 0.85  # periods fitted, and the weight of each against the next
_RECENT = 0.7
_PRIOR = np.array([0.3, 0.0, 0.3, 0.2, 0.0, 0.0])
_STRENGTH = 1.0
_LIMIT = 4.0


def autoregression(history: History, steps: int, adjacency: Any = None) -> Floats:
    """Least absolute deviations, with more weight on recent periods and on steady series."""
    growth, known = history.growth, history.known
    periods = range(max(1, len(growth) - _WINDOW), len(growth))
    slopes = np.tile(_PRIOR, (growth.shape[2], 1))
    if periods:
        terms = np.stack([_terms(growth[:t], known[:t], adjacency) for t in periods])
        age = np.arange(len(periods))[::-1, None, None]
        weights = (known[periods[0] - 1 : -1] & ~history.still) * _MEMORY**age
        for v in range(len(slopes)):
            noise = history.noise[:, v]
            x = (terms[:, :, v] / noise[:, None]).reshape(-1, len(TERMS))
            y = (growth[periods[0] :, :, v] / noise).ravel()
            slopes[v] = _robust_fit(x, y, weights[..., v].ravel())
    # Growth that feeds on itself would explode over a long horizon.
    slopes /= np.maximum(slopes[:, :4].sum(axis=1, keepdims=True), 1)
    for _ in range(steps):
        coming = (_terms(growth, known, adjacency) * slopes).sum(axis=-1)
        growth = np.concatenate([growth, coming[None]])
        known = np.concatenate([known, history.begun[-1:]])
    return history.levels[-1] + growth[-steps:].cumsum(axis=0)


def _terms(growth: Floats, known: Flags, adjacency: Any) -> Floats:
    """The `TERMS` of each series, given the growth so far."""
    age = np.arange(len(growth))[::-1, None, None]
    last, long = growth[-1], mean_of(growth, known)
    recent = mean_of(growth, known * _RECENT**age)
    second = np.where(known[-2], growth[-2], last) if len(growth) > 1 else last
    usual = np.array(
        [np.median(g[k]) if k.any() else 0.0 for g, k in zip(last.T, known[-1].T, strict=True)]
    )
    near = np.zeros_like(last)
    if adjacency is not None:
        count = adjacency @ known[-1].astype(float)
        near = np.where(count > 0, adjacency @ last / np.maximum(count, 1) - usual, 0)
    return np.stack([last, second, recent, long, np.broadcast_to(usual, last.shape), near], -1)


def _robust_fit(x: Floats, y: Floats, weights: Floats) -> Floats:
    """Reweighted least squares for Huber's loss, drawn towards the prior. Leverage is capped."""
    weights = weights / np.maximum(np.abs(x[:, 0] - x[:, 3]) / _LIMIT, 1)
    slopes, ridge = _PRIOR, _STRENGTH * np.eye(len(_PRIOR))
    for _ in range(12):
        weighted = x.T * (weights / np.maximum(np.abs(y - x @ slopes), 0.1))
        slopes = np.linalg.lstsq(weighted @ x + ridge, weighted @ y + ridge @ _PRIOR)[0]
    return slopes
