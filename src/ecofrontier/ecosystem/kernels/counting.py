"""The area that each zone has in each pair of classes, from two layers of one window."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ecofrontier.lp.compiling import Kernel
from ecofrontier.lp.problem import Floats, Integers

_LANES = 4  # neighbouring cells add to different sums, so that none waits for the one before


def _build(stamp: int) -> Callable[..., int]:
    def count(
        places: Any, weights: Any, before: Any, after: Any, classes: int, keys: Any, areas: Any
    ) -> int:
        sums = np.empty((classes * classes, _LANES))
        sums[:] = 0
        written, size = 0 * stamp, np.uint64(classes)
        for run in range(len(weights)):
            zone, row, weight = places[run, 0], places[run, 1], weights[run]
            first, second = before[row], after[row]
            for column in range(np.uint64(places[run, 2]), np.uint64(places[run, 3])):
                sums[first[column] * size + second[column], column % np.uint64(_LANES)] += weight
            if run + 1 == len(weights) or places[run + 1, 0] != zone:
                for pair in range(len(sums)):
                    total = 0.0
                    for lane in range(_LANES):
                        total += sums[pair, lane]
                        sums[pair, lane] = 0
                    if total > 0:
                        keys[written], areas[written] = zone * len(sums) + pair, total
                        written += 1
        return written

    return count


_KERNEL = Kernel("the count of land-cover classes", _build)


def compiled() -> Callable[..., int]:
    places, cells, row = np.empty((2, 4), np.int32), np.empty((2, 2), np.uint8), np.empty(2)
    return _KERNEL.ready_for(lambda: (places, row, cells, cells, 1, np.empty(2, np.int64), row))


def cross_count(
    places: Any, weights: Floats, before: Any, after: Any, classes: int
) -> tuple[Integers, Floats]:
    """The keys (zone * classes + class before) * classes + class after that occur, and their areas.

    Each cell of a run has the area `weights[run]`.
    """
    zones = 1 + int(np.count_nonzero(np.diff(places[:, 0])))
    room = min(zones * classes**2, int((places[:, 3] - places[:, 2]).sum()))
    keys, areas = np.empty(room, np.int64), np.empty(room)
    written = compiled()(places, weights, before, after, classes, keys, areas)
    return keys[:written].copy(), areas[:written].copy()
