"""The two ways of drawing another sample that the frontier could have been estimated from."""

from typing import NamedTuple, Protocol

import numpy as np

from ecofrontier.data.keys import Keys
from ecofrontier.dea.model import Model
from ecofrontier.lp.problem import Flags, Floats, Integers


class Samples(NamedTuple):
    """Several samples, each with a version of some of the panel's rows."""

    values: Floats  # every row that any of them has
    rows: Integers  # (samples, panel's rows): where each sample's version is in `values`
    present: Flags  # (samples, panel's rows)


class Resampler(Protocol):
    def draw(self, rng: np.random.Generator, count: int) -> Samples: ...

    def scale(self, model: Model) -> float:
        """The panel's own error, for each unit of difference between a sample and the panel."""


def convergence_rate(model: Model) -> float:
    """The error of a score shrinks as (number of units) ** -rate.

    Kneip, Park and Simar (1998) for variable returns; Park, Jeong and Simar (2010) for constant.
    """
    return 2 / (sum(model.counts) + (model.rts != "crs"))


class Subsamples:
    """`size` of the units, drawn without replacement, each with all its rows."""

    def __init__(self, values: Floats, keys: Keys, size: int) -> None:
        self._values, self._units = values, keys.unit_codes
        self._chosen = np.arange(len(keys.units)) < size
        self.share = size / len(keys.units)

    def draw(self, rng: np.random.Generator, count: int) -> Samples:
        present = rng.permuted(np.tile(self._chosen, (count, 1)), axis=1)[:, self._units]
        rows = np.broadcast_to(np.arange(len(self._units)), present.shape)
        return Samples(self._values, rows, present)

    def scale(self, model: Model) -> float:
        # A subsample errs by 1 / ratio times the panel's error, of which only the excess is seen.
        ratio = self.share ** convergence_rate(model)
        return ratio / (1 - ratio)


class SmoothedSamples:
    """Simar and Wilson (1998): each row moves to the frontier, and back by a drawn distance.

    Distances (1 / score) come from a kernel density that is reflected at 1. In a panel a unit
    takes another unit's whole history, and the kernel's noise persists as distances do.
    """

    def __init__(self, values: Floats, keys: Keys, model: Model, scores: Floats) -> None:
        self._values, self._keys = values, keys
        self._powers = -model.better * model.oriented
        self._movable = scores > 0
        self._excess = 1 / np.where(self._movable, scores, 1.0) - 1
        known = np.flatnonzero(self._movable)
        self._pool = self._excess[known]
        self._history = np.full((len(keys.units), len(keys.periods)), np.nan)
        self._history[keys.unit_codes[known], keys.period_codes[known]] = self._pool
        self._bandwidth = _bandwidth(self._pool)
        self._persistence = _persistence(self._history)

    def draw(self, rng: np.random.Generator, count: int) -> Samples:
        units, periods = self._keys.unit_codes, self._keys.period_codes
        by_unit, by_row = (count, len(self._history)), (count, len(units))
        drawn = self._history[rng.integers(by_unit[1], size=by_unit)[:, units], periods]
        gaps = np.isnan(drawn)
        drawn[gaps] = rng.choice(self._pool, int(gaps.sum()))
        noise = rng.standard_normal(by_row)
        if self._persistence:
            lasting = rng.standard_normal(by_unit)[:, units]
            noise = self._persistence**0.5 * lasting + (1 - self._persistence) ** 0.5 * noise
        # Shrinking gives back the variance that smoothing added to the reflected distances.
        variance = np.mean(self._pool**2)
        shrink = (variance / (variance + self._bandwidth**2)) ** 0.5 if variance else 1.0
        excess = shrink * np.abs(drawn + self._bandwidth * noise)
        factor = np.where(self._movable, (1 + excess) / (1 + self._excess), 1.0).ravel()
        values = np.tile(self._values, (count, 1))
        values[:, self._powers > 0] *= factor[:, None]
        values[:, self._powers < 0] /= factor[:, None]
        return Samples(values, np.arange(len(values)).reshape(by_row), np.ones(by_row, bool))

    def scale(self, model: Model) -> float:
        return 1.0


def _bandwidth(excess: Floats) -> float:
    """Silverman's rule on the reflected distances, less the spurious ones at the frontier,
    brought back to the spread and number of the original ones.
    """
    inside = excess[excess > 0]
    if not len(inside):
        return 0.0
    reflected = np.append(inside, -inside)
    spread = min(reflected.std(), 2 * np.quantile(reflected, 0.75) / 1.349)
    return float(0.9 * spread * len(excess) ** -0.2 * excess.std() / reflected.std())


def _persistence(history: Floats) -> float:
    """The correlation of a unit's distances in consecutive periods, or 0."""
    before, after = history[:, :-1].ravel(), history[:, 1:].ravel()
    both = ~np.isnan(before + after)
    if both.sum() < 2 or before[both].std() == 0 or after[both].std() == 0:
        return 0.0
    return float(np.clip(np.corrcoef(before[both], after[both])[0, 1], 0, 1))
