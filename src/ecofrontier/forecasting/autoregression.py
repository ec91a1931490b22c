"""Growth as the panel's shared growth plus a pooled regression on each unit's lead over it.

A panel has many units and few periods. So the slopes are fitted to differences between units,
where the evidence is, and the shared growth follows a fixed rule that fades towards its long mean.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.signal import lfilter

from ecofrontier.forecasting.history import History, median_of_units
from ecofrontier.lp.problem import Flags, Floats

_WINDOW, _MEMORY = 20, 0.85  # periods fitted, and the weight of each against the next
_SHARED = {0.0: 0.3, 0.6: 0.25, 0.95: 0.3}  # the memory of a mean of shared growth: its weight
_PRIOR, _STRENGTH = np.array([0.3, 0.2, 0.2, 0.0]), 3.0
_JUMP = 1.5  # in units of noise: the rest of a larger surprise is taken not to last


@dataclass(frozen=True, eq=False)
class Autoregression:
    """The terms are the last lead, its recent and its long mean, and the neighbours' last lead."""

    history: History
    adjacency: Any
    shared: Floats  # the median growth: (periods, 1, variables)
    leads: Floats
    slopes: Floats  # (variables, terms)

    @classmethod
    def fit(cls, history: History, adjacency: Any = None) -> "Autoregression":
        known = history.known & ~history.still
        shared = median_of_units(history.growth, known)
        leads = np.where(known, history.growth - shared, 0.0)
        x = _terms(leads, known, history.noise, adjacency)[:-1][-_WINDOW:]
        y = leads[1:][-_WINDOW:]
        weights = known[:-1][-_WINDOW:] * _MEMORY ** np.arange(len(y))[::-1, None, None]
        slopes = np.array(
            [
                _robust_fit(
                    (x[:, :, v] / noise[:, None]).reshape(-1, len(_PRIOR)),
                    (y[..., v] / noise).ravel(),
                    weights[..., v].ravel(),
                )
                for v, noise in enumerate(history.noise.T)
            ]
        )
        # A lead that feeds on itself would explode over a long horizon.
        feedback = slopes[:, :3].sum(axis=1) + np.abs(slopes[:, 3])
        return cls(history, adjacency, shared, leads, slopes / np.maximum(feedback, 1)[:, None])

    def path(self, steps: int) -> Floats:
        past = self.history
        shared, leads, known = self.shared, self.leads, past.known & ~past.still
        for _ in range(steps):
            terms = _terms(leads, known, past.noise, self.adjacency)[-1:]
            shared = np.concatenate([shared, _next_shared(shared, known)[None]])
            leads = np.concatenate([leads, (terms * self.slopes).sum(axis=-1)])
            known = np.concatenate([known, past.begun[-1:] & ~past.still])
        return past.levels[-1] + (shared + leads)[-steps:].cumsum(axis=0)

    def contributions(self, unit: int, variable: int) -> Floats:
        """What each unit's lead adds to one series' next growth. The rest of that is shared."""
        known = self.history.known & ~self.history.still
        terms = _terms(self.leads, known, self.history.noise, self.adjacency)[-1, :, variable]
        slopes, parts = self.slopes[variable], np.zeros(len(terms))
        if self.adjacency is not None:
            near = self.adjacency[[unit]].toarray()[0] * known[-1, :, variable]
            parts = slopes[3] * near * terms[:, 0] / max(near.sum(), 1)
        parts[unit] += terms[unit, :3] @ slopes[:3]
        return parts


def _next_shared(shared: Floats, known: Flags) -> Floats:
    seen = known.sum(axis=1, keepdims=True) > 0
    return np.sum([w * _running(shared, seen, memory)[-1] for memory, w in _SHARED.items()], axis=0)


def _running(values: Floats, known: Flags, memory: float) -> Floats:
    """The mean up to each period, in which a period weighs `memory` times the next."""
    total, weight = (lfilter([1], [1, -memory], a, axis=0) for a in (values * known, known * 1.0))
    return total / np.where(weight > 0, weight, 1)


def _terms(leads: Floats, known: Flags, noise: Floats, adjacency: Any) -> Floats:
    """At each period, the terms that predict the next lead."""
    long = _running(leads, known, 1.0)
    last = long + np.clip(leads - long, -_JUMP * noise, _JUMP * noise)
    near = np.zeros_like(last)
    if adjacency is not None:
        near = np.stack(
            [adjacency @ x / np.maximum(adjacency @ k, 1) for x, k in zip(last, known, strict=True)]
        )
    return np.stack([last, _running(last, known, 0.7), long, near], axis=-1)


def _robust_fit(x: Floats, y: Floats, weights: Floats) -> Floats:
    """Nearly least absolute deviations, by reweighted least squares, drawn towards the prior."""
    slopes, ridge = _PRIOR, _STRENGTH * np.eye(len(_PRIOR))
    for _ in range(12):
        weighted = x.T * (weights / np.maximum(np.abs(y - x @ slopes), 0.1))
        slopes = np.linalg.lstsq(weighted @ x + ridge, weighted @ y + ridge @ _PRIOR)[0]
    return slopes
