"""The exact share of each cell that a polygon covers, as runs of cells with one share.

An edge that descends by dy within a row adds dy to the cover of every cell to its right, and to
its own cell the part of that which lies to its right. So only cells that an edge touches need
arithmetic: between them the cover is constant. Coordinates are in cells, with x along a row.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ecofrontier.lp.compiling import Kernel, inlined, inner
from ecofrontier.lp.problem import Floats, Integers

_NOISE = 1e-11  # what rounding leaves of a cover of zero
_LONGEST = 256  # a run is short enough for its cells to have one size on the ground


class Runs(NamedTuple):
    """Sorted by zone. A run is the cells start <= column < stop of one row of a window."""

    places: Any  # (runs, 4): zone, row, start, stop
    covers: Floats


@inlined
def _mark(heads: Any, links: Any, steps: Any, used: int, row: int, x: float, dy: float) -> int:
    """Add to the row's list a piece of an edge that lies within one cell, with its middle at x."""
    if used < len(links):
        column = int(x)
        links[used, 0], links[used, 1] = column, heads[row]
        steps[used, 1] = dy * (x - column)
        steps[used, 0] = dy - steps[used, 1]
        heads[row] = used
    return used + 1


@inner
def _trace(points: Any, signs: Any, window: Any, heads: Any, links: Any, steps: Any) -> int:
    top, left, height, width = window
    used = 0
    for k in range(len(points) - 1):
        y0, y1, sign = points[k, 1] - top, points[k + 1, 1] - top, float(signs[k])
        if sign == 0 or y0 == y1 or max(y0, y1) <= 0 or min(y0, y1) >= height:
            continue
        x0, x1 = points[k, 0] - left, points[k + 1, 0] - left
        if y0 > y1:
            x0, y0, x1, y1, sign = x1, y1, x0, y0, -sign
        slope = (x1 - x0) / (y1 - y0)
        for row in range(max(int(y0), 0), min(int(np.ceil(y1)), height)):
            upper, lower = max(y0, row), min(y1, row + 1)
            a, b = x0 + slope * (upper - y0), x0 + slope * (lower - y0)
            x, end, dy = min(a, b), max(a, b), sign * (lower - upper)
            span = end - x
            while True:
                # All that lies left of the window is one piece, and so is all to its right.
                stop = end if x >= width else min(end, max(np.floor(x) + 1, 0.0))
                part = dy * (stop - x) / span if span > 0 else dy
                middle = min(max((x + stop) / 2, 0.0), float(width))
                used = _mark(heads, links, steps, used, row, middle, part)
                x = stop
                if x >= end:
                    break
    return used


def _build(stamp: int) -> Callable[..., int]:
    def cover(
        points: Any, signs: Any, starts: Any, zones: Any, window: Any, places: Any, covers: Any
    ) -> int:
        """The number of runs written, or a negative number if there was no room for them."""
        _, _, height, width = window
        room, count = len(covers), 0
        links, steps = np.empty((room, 2), np.int32), np.empty((room, 2))
        heads, changes = np.empty(height, np.int32), np.empty(width + 2)
        changes[:] = 0
        for zone in zones:
            heads[:] = -1
            own = slice(starts[zone], starts[zone + 1])
            if _trace(points[own], signs[own], window, heads, links, steps) > room:
                return -stamp
            for row in range(height):
                link, column, last = heads[row], width + 1, 0
                while link >= 0:
                    at = links[link, 0]
                    changes[at] += steps[link, 0]
                    changes[at + 1] += steps[link, 1]
                    column, last, link = min(column, at), max(last, at + 1), links[link, 1]
                share, last = 0.0, min(last, width)
                while column < last:
                    share += changes[column]
                    changes[column] = 0
                    stop, limit = column + 1, min(last, column + _LONGEST)
                    while stop < limit and changes[np.uint64(stop)] == 0:
                        stop += 1
                    if share > _NOISE:
                        if count == room:
                            return -stamp
                        places[count, 0], places[count, 1] = zone, row
                        places[count, 2], places[count, 3] = column, stop
                        covers[count] = 1.0 if share > 1 - _NOISE else share
                        count += 1
                    column = stop
                changes[last] = changes[width] = changes[width + 1] = 0
        return count

    return cover


_KERNEL = Kernel("the overlay of regions and cells", _build)


def _room(size: int) -> tuple[Any, Floats]:
    return np.empty((size, 4), np.int32), np.empty(size)


def compiled() -> Callable[..., int]:
    numbers = np.empty(2, np.int64)
    return _KERNEL.ready_for(
        lambda: (np.empty((2, 2)), np.empty(2, np.int8), numbers, numbers, (0, 0, 1, 1), *_room(2))
    )


def runs_in(
    points: Floats, signs: Any, starts: Integers, zones: Integers, window: tuple[int, ...]
) -> Runs:
    """What `zones` cover of the window (top, left, height, width).

    Zone z has the points starts[z]:starts[z + 1]. signs[k] is that of the edge from point k to the
    next: +1 if the zone lies to its right when it descends, -1 if to its left, and 0 between rings.
    """
    size = 2**18
    while True:
        places, covers = _room(size)
        count = compiled()(points, signs, starts, zones, window, places, covers)
        if count >= 0:
            return Runs(places[:count], covers[:count])
        size *= 4
