"""What was known at one forecast origin, on the scale that the methods work in.

A method sees nothing but a `History`, which is cut from the data before anything is computed.
Arrays have the shape (periods, units, variables).
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ecofrontier.lp.problem import Flags, Floats, Integers

_MEMORY = 0.8  # the weight of a period in `noise`, against the next
_LEAST = 1e-9  # noise below this is rounding error


@dataclass(frozen=True, eq=False)
class History:
    """Positive series are in logs, and others in units of their mean size.

    Gaps inside a series are bridged by a line. A series that ends early is moved up to the origin,
    and `lag` says by how much. Before its start a series holds its first value.
    """

    levels: Floats
    begun: Flags  # whether the series had started
    seen: Flags  # whether the level was observed
    lag: Integers
    logged: Flags
    size: Floats
    floor: Floats  # of each variable
    ceiling: Floats

    @classmethod
    def of(cls, values: Floats, ceilings: Floats) -> "History":
        """`values` has NaN for gaps. See `ceilings_of` for a ceiling of NaN."""
        seen, count = ~np.isnan(values), len(values)
        signed = (values < 0).any(axis=(0, 1))
        logged = ~signed & ~(values == 0).any(axis=0)
        size = mean_of(np.abs(values), seen)
        size = np.where(size > 0, size, np.where(size.any(axis=0), mean_of(size, size > 0), 1.0))
        scaled = np.where(logged, np.log(np.where(values > 0, values, 1.0)), values / size)
        time = np.arange(count)[:, None, None]
        before = np.maximum.accumulate(np.where(seen, time, -1))
        lag = np.where(seen.any(axis=0), count - 1 - before[-1], 0)
        begun = before >= 0
        if not seen.all():
            after = np.minimum.accumulate(np.where(seen, time, count - 1)[::-1])[::-1]
            before = np.where(begun, before, after)
            left, right = (np.take_along_axis(scaled, at, 0) for at in (before, after))
            between = left + (right - left) * (time - before) / np.maximum(after - before, 1)
            source = np.maximum(time - lag, 0)
            scaled = np.nan_to_num(np.take_along_axis(np.where(seen, scaled, between), source, 0))
            begun, seen = (np.take_along_axis(a, source, 0) & (time >= lag) for a in (begun, seen))
        ceiling = ceilings_of(values, ceilings)
        floor = np.where(signed, -np.inf, 0.0)
        return cls(scaled, begun, seen, lag, logged, size, floor, ceiling)

    @cached_property
    def growth(self) -> Floats:
        """The change from each period to the next: 0 where it is not `known`."""
        return np.diff(self.levels, axis=0)

    @property
    def known(self) -> Flags:
        return self.begun[:-1]

    @cached_property
    def still(self) -> Flags:
        """The series that have been seen twice or more, and have never moved."""
        return np.asarray(self.known.any(axis=0) & ~self.growth.any(axis=0))

    @cached_property
    def noise(self) -> Floats:
        """How erratic each series' growth has lately been, drawn towards its variable's usual."""
        # The line that bridges a gap has no turns, but that is no sign of calm.
        turns, known = np.abs(np.diff(self.growth, axis=0)), self.known[:-1] & self.seen[1:-1]
        if not len(turns):
            turns, known = np.abs(self.growth), self.known
        weights = known * _MEMORY ** np.arange(len(turns))[::-1, None, None]
        own = mean_of(np.where(turns > _LEAST, turns, 0.0), weights)
        usual = np.array([np.median(v[v > 0]) if v.any() else 0.0 for v in own.T])
        total = weights.sum(axis=0)
        return np.maximum((own * total + usual) / (total + 1), _LEAST)

    def ahead(self, path: Floats, horizon: int) -> Floats:
        """From a method's path after each series' last value, the periods after the origin."""
        steps = np.arange(horizon)[:, None, None] + self.lag
        path = np.where(self.still, self.levels[-1], np.take_along_axis(path, steps, 0))
        return np.where(self.begun[-1], path, np.nan)

    def restore(self, levels: Floats) -> Floats:
        """Back in the user's units, and within the variable's bounds."""
        values = np.where(self.logged, np.exp(levels.clip(-700, 700)), levels * self.size)
        return values.clip(self.floor, self.ceiling)

    def scale(self, values: Floats) -> Floats:
        """Later values on this history's scale. One that has no logarithm is NaN."""
        logs = np.log(np.where(values > 0, values, np.nan))
        return np.where(self.logged, logs, values / self.size)


def ceilings_of(values: Floats, given: Floats) -> Floats:
    """Where none is `given`, a variable's ceiling is 1 if it lies from 0 to 1, or else infinite."""
    beyond = ((values < 0) | (values > 1)).any(axis=(0, 1))
    return np.where(np.isnan(given), np.where(beyond, np.inf, 1.0), given)


def mean_of(values: Floats, weights: Floats | Flags, axis: int | tuple[int, ...] = 0) -> Floats:
    """A weighted mean that ignores whatever has no weight, and is 0 if nothing has any."""
    total = np.broadcast_to(weights, values.shape).sum(axis=axis)
    return (np.where(weights > 0, values, 0) * weights).sum(axis=axis) / np.where(total, total, 1)


def median_of_units(values: Floats, known: Flags) -> Floats:
    """In each period and variable, or 0 if no unit is known. The units' axis stays."""
    ordered, count = np.sort(np.where(known, values, np.inf), axis=1), known.sum(1, keepdims=True)
    low, high = (np.take_along_axis(ordered, at, 1) for at in ((count - 1) // 2, count // 2))
    return np.where(count > 0, (low + high) / 2, 0.0)
