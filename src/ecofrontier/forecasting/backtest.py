"""Forecasts made at past origins: their errors, the weights that they earn, and intervals.

An origin is a number of periods known. The last origin is the whole panel.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import stats

from ecofrontier.forecasting.history import History, mean_of
from ecofrontier.lp.problem import Floats

LEVEL = 0.9
_MEMORY = 0.85  # the weight of an origin's errors, against the next origin's
_SHARPNESS = 8.0  # a method with 9% more error gets half the weight
# A few years of shared shocks are weak evidence, so the weights start from how methods do at large.
_TRUST = {"autoregression": 10.0, "brown": 0.3}
_CALM = 3.0  # past noise counts as at most this many times less than the present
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

    def aligned(self, paths: Sequence[Floats]) -> Floats:
        """From each origin's path after its series' last values, the periods after the origin."""
        pairs = zip(self.histories, paths, strict=True)
        return np.stack([past.ahead(path, self.horizon) for past, path in pairs])

    def combine(self, paths: Mapping[str, Floats]) -> tuple[Floats, dict[str, Floats]]:
        """The weighted paths, and each method's weights at the last origin by step and variable.

        An origin's weights come from the errors that were known there.
        """
        misses = np.stack([self.misses(path) for path in paths.values()])
        # One wild outcome, which every method missed, must not make them all look alike.
        misses /= np.maximum(misses.min(axis=0) / 3, 1)
        losses = mean_of(misses, ~np.isnan(misses), axis=3)
        weights = np.ones_like(losses)
        for place, step in np.ndindex(losses.shape[1:3]):
            age = self._age(place, step)
            loss = np.einsum("mov,o->mv", losses[:, :, step], (age >= 0) * _MEMORY**age)
            earned = ((loss.min(axis=0) + 1e-9) / (loss + 1e-9)) ** _SHARPNESS
            shorter = weights[:, place, max(step - 1, 0)]
            weights[:, place, step] = np.where(loss.any(axis=0), earned, shorter)
        weights *= np.array([_TRUST.get(name, 1.0) for name in paths])[:, None, None, None]
        weights /= weights.sum(axis=0)
        combined = np.einsum("mohuv,mohv->ohuv", np.stack(list(paths.values())), weights)
        return combined, dict(zip(paths, weights[:, -1], strict=True))

    def margins(self, paths: Floats) -> Floats:
        """Half the width of the intervals, from the errors that were known at each origin."""
        misses = self._telling(self.misses(paths))
        noise = np.stack([past.noise for past in self.histories])
        brief = np.array(self.origins) < 3
        widths = np.zeros((len(paths), self.horizon, paths.shape[-1]))
        for place, step, v in np.ndindex(widths.shape):
            come = self._age(place, step) >= 0
            # A series that ran straight, as filled gaps do, makes its first bend look boundless.
            # And two periods show no noise at all, so the present's stands in for theirs.
            ratio = noise[come, :, v] / noise[place, :, v]
            calm = np.where(brief[come, None], ratio, np.minimum(_CALM * ratio, 1))
            known = misses[come, step, :, v] * calm
            errors, shorter = known[~np.isnan(known)], widths[place, step - 1, v]
            if step == 0:
                widths[place, step, v] = _quantile(errors)
            elif (~np.isnan(known)).any(axis=1).sum() >= 3 and len(errors) >= _ENOUGH:
                widths[place, step, v] = max(_quantile(errors), shorter)
            else:  # an error in the trend grows in step with the horizon
                widths[place, step, v] = shorter * (step + 1) / step
        return widths[:, :, None] * np.stack([self._spread(past) for past in self.histories])

    def errors(
        self, paths: Mapping[str, Floats], weights: Mapping[str, Floats], variables: Sequence[str]
    ) -> pd.DataFrame:
        tables = []
        for method, path in paths.items():
            scaled = self.scaled_errors(path)
            table = _means(scaled, "mase", variables)
            table.insert(0, "method", method)
            weight = weights[method].ravel() if method in weights else np.nan
            tables.append(table.assign(weight=weight))
        return pd.concat(tables, ignore_index=True)

    def calibration(self, paths: Floats, margins: Floats, variables: Sequence[str]) -> pd.DataFrame:
        """How often the intervals of origins with three or more before them held the outcome."""
        spread = np.stack([self._spread(past) for past in self.histories])
        beyond = self._telling(self.misses(paths)) - margins / spread
        return _means(np.where(np.isnan(beyond), np.nan, beyond <= 0)[3:], "coverage", variables)

    def _age(self, place: int, step: int) -> Floats:
        """At one origin, how long ago each origin's outcome came. Negative if it has not."""
        return self.origins[place] - step - 1.0 - np.array(self.origins)

    def _telling(self, misses: Floats) -> Floats:
        """Without constant series, which are never missed and would narrow others' intervals."""
        return np.where(np.stack([past.still for past in self.histories])[:, None], np.nan, misses)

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


def _means(values: Floats, name: str, variables: Sequence[str]) -> pd.DataFrame:
    """The mean over origins and units, for each step and variable."""
    known = ~np.isnan(values)
    count, means = known.sum(axis=(0, 2)), mean_of(values, known, axis=(0, 2))
    step, v = np.indices(count.shape).reshape(2, -1)
    columns = {"variable": np.array(variables, object)[v], "step": step + 1}
    means = np.where(count > 0, means, np.nan)
    return pd.DataFrame(columns | {name: means.ravel(), "checked": count.ravel()})
