"""Methods that extend each series from its own past. Each returns `steps` further levels."""

from collections.abc import Callable, Sequence
from itertools import product
from typing import Any

import numpy as np

from ecofrontier.forecasting.history import History, mean_of
from ecofrontier.lp.problem import Floats

# With too few periods to tell them apart, the first of each is taken.
_CONSTANTS = (0.4, 0.1, 0.2, 0.3, 0.5, 0.6, 0.7, 0.8)
_DAMPINGS = tuple(product((1.0, 0.7), (0.3, 0.1, 0.6, 0.9), (0.9, 0.8, 0.98)))


def naive(history: History, steps: int) -> Floats:
    return np.repeat(history.levels[-1:], steps, axis=0)


def drift(history: History, steps: int) -> Floats:
    return history.levels[-1] + _ahead(steps) * mean_of(history.growth, history.known)


def damped(history: History, steps: int) -> Floats:
    return _best(history, steps, damped_trend, _DAMPINGS)


def brown(history: History, steps: int) -> Floats:
    return _best(history, steps, triple_smoothing, [(a,) for a in _CONSTANTS])


METHODS = {"naive": naive, "drift": drift, "damped": damped, "brown": brown}


def damped_trend(
    history: History, steps: int, alpha: float, beta: float, phi: float
) -> tuple[Floats, Floats]:
    """Gardner and McKenzie's damped trend: the one-step fits from period 2 on, and the path."""
    levels, fits = history.levels, np.empty_like(history.growth)
    start = mean_of(history.growth, history.known & (history.known.cumsum(axis=0) <= 3))
    level, trend = levels[0], start
    for t, known in enumerate(history.known):
        fits[t] = level + phi * trend
        error = levels[t + 1] - fits[t]
        level = np.where(known, fits[t] + alpha * error, level)
        trend = np.where(known, phi * trend + alpha * beta * error, trend)
    return fits, level + np.cumsum(phi ** _ahead(steps), axis=0) * trend


def triple_smoothing(history: History, steps: int, a: float) -> tuple[Floats, Floats]:
    """Brown's quadratic smoothing: the one-step fits from period 2 on, and the path."""
    levels, fits = history.levels, np.empty_like(history.levels)
    s1 = s2 = s3 = mean_of(levels, history.begun & (history.begun.cumsum(axis=0) <= 3))
    for t, begun in enumerate(history.begun):
        s1 = s1 + a * begun * (levels[t] - s1)
        s2 = s2 + a * (s1 - s2)
        s3 = s3 + a * (s2 - s3)
        level = 3 * s1 - 3 * s2 + s3
        slope = a / (2 * (1 - a) ** 2) * ((6 - 5 * a) * (s1 - s2) - (4 - 3 * a) * (s2 - s3))
        curve = a**2 / (2 * (1 - a) ** 2) * (s1 - 2 * s2 + s3)
        fits[t] = level + slope + curve
    return fits[:-1], level + slope * _ahead(steps) + curve * _ahead(steps) ** 2


def _best(
    history: History,
    steps: int,
    smoother: Callable[..., tuple[Floats, Floats]],
    choices: Sequence[Sequence[Any]],
) -> Floats:
    """For each variable, the path of the constants with the least one-step error so far."""
    # The first values set the starting state, so their errors are not those of forecasts.
    weights = (history.known & (history.known.cumsum(axis=0) > 3)) / history.noise
    errors, paths = [], []
    for constants in choices:
        fits, path = smoother(history, steps, *constants)
        errors.append((np.abs(history.levels[1:] - fits) * weights).sum(axis=(0, 1)))
        paths.append(path)
    chosen = np.argmin(np.round(errors, 6), axis=0)
    return np.stack([paths[best][..., v] for v, best in enumerate(chosen)], axis=-1)


def _ahead(steps: int) -> Floats:
    return np.arange(1.0, steps + 1)[:, None, None]
