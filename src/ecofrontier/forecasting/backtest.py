"""Forecasts made at past origins: their errors, the weights that they earn, and intervals.

An origin is a number of periods known. The last origin is the whole panel.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import stats

from ecofrontier.forecasting.history import History, mean_of
from ecofrontier.lp.problem import Floats

LEVEL = 0.9
_MEMORY = 0.85  # the weight of an origin's errors, against the next origin's
_SHARPNESS = 8.0
_ENOUGH = 20  # errors, for a quantile


@dataclass(frozen=True, eq=False)
class Backtest:
    """Paths have the shape (origins, horizon, units, variables), each on its origin's scale."""

    values: Floats
    origins: Sequence[int]
    histories: Sequence[History]
    horizon: int

    @cached_property
    def outcomes(self) -> Floats:
        """What followed each origin, in the user's units. NaN where it is not known."""
        blank = np.full((self.horizon, *self.values.shape[1:]), np.nan)
        padded = np.concatenate([self.values, blank])
        return np.stack([padded[origin : origin + self.horizon] for origin in self.origins])

    def misses(self, paths: Floats) -> Floats:
        """Absolute errors, in units of the noise that each series had shown at the origin."""
        return np.stack(
            [
                np.abs(past.scale(outcome) - past.scale(past.restore(path))) / self._spread(past)
                for past, outcome, path in zip(self.histories, self.outcomes, paths, strict=True)
            ]
        )

    def scaled_errors(self, paths: Floats) -> Floats:
        """Absolute errors in the user's units, over the series' mean change up to the origin."""
        errors = []
        for past, outcome, path in zip(self.histories, self.outcomes, paths, strict=True):
            change = mean_of(np.abs(np.diff(past.restore(past.levels), axis=0)), past.known)
            moved = past.growth.any(axis=0) & (change > 0)
            errors.append(np.abs(outcome - past.restore(path)) / np.where(moved, change, np.nan))
        return np.stack(errors)

    def weights(self, paths: Mapping[str, Floats]) -> Floats:
        """Shape (methods, origins, horizon, variables), from the errors known at each origin."""
        misses = np.stack([self.misses(path) for path in paths.values()])
        # One wild outcome, which every method missed, must not make them all look alike.
        misses /= np.maximum(misses.min(axis=0) / 3, 1)
        losses = mean_of(misses, ~np.isnan(misses), axis=3)
        weights = np.ones_like(losses)
        for place, origin in enumerate(self.origins):
            for step in range(self.horizon):
                age = origin - step - 1 - np.array(self.origins)
                loss = np.einsum("mov,o->mv", losses[:, :, step], (age >= 0) * _MEMORY**age)
                earned = ((loss.min(axis=0) + 1e-9) / (loss + 1e-9)) ** _SHARPNESS
                shorter = weights[:, place, max(step - 1, 0)]
                weights[:, place, step] = np.where(loss.any(axis=0), earned, shorter)
        return weights / weights.sum(axis=0)

    def margins(self, paths: Floats) -> Floats:
        """Half the width of the last origin's intervals, on its scale."""
        misses = self.misses(paths)[:-1]
        widths = np.zeros((self.horizon, misses.shape[-1]))
        for step, v in np.ndindex(widths.shape):
            # A constant series is never missed, and would narrow the others' intervals.
            moving = np.array([~past.still[:, v] for past in self.histories[:-1]])
            errors = misses[:, step, :, v][moving]
            errors = errors[~np.isnan(errors)]
            origins = (~np.isnan(misses[:, step, :, v])).any(axis=1).sum()
            if step == 0:
                widths[step, v] = _quantile(errors)
            elif origins >= 3 and len(errors) >= _ENOUGH:
                widths[step, v] = max(_quantile(errors), widths[step - 1, v])
            else:
                widths[step, v] = widths[step - 1, v] * (step + 1) / step
        return widths[:, None] * self._spread(self.histories[-1])

    def _spread(self, past: History) -> Floats:
        """The noise, and more for a series that ended before the origin."""
        return past.noise * (1 + past.lag / np.arange(1, self.horizon + 1)[:, None, None])


def _quantile(errors: Floats) -> float:
    """The conformal quantile of absolute errors; of a few, that of Student's distribution."""
    count = len(errors)
    if count >= _ENOUGH:
        return float(np.sort(errors)[int(np.ceil((count + 1) * LEVEL)) - 1])
    size = np.sqrt(np.mean(errors**2)) if count else 1.0
    return float(size * stats.t.ppf((1 + LEVEL) / 2, max(count, 1)))
