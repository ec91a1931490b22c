"""The regions' rings in a grid's cells."""

from typing import Any

import numpy as np

from ecofrontier.ecosystem.grid import Grid, Window, projection
from ecofrontier.ecosystem.kernels.coverage import Runs, runs_in
from ecofrontier.lp.problem import Floats, Integers

_STRAIGHT = 1000.0  # metres: an edge this short is straight in any CRS
_UNSEEN_BEND = 0.1  # cells: the raster cannot tell an edge that bends less from a straight one
_BATCH = 2**15
_EARTH_RADIUS = 6.371e6
_SNAP = 1e-7  # cells: a border drawn along a cell's side must not take a sliver of the next


class Outlines:
    def __init__(self, shapes: Any, grid: Grid) -> None:
        points, rings, ring_zones, outer = _rings(shapes.to_numpy())
        if not grid.shares_crs(shapes.crs):
            points, rings = _reprojected(points, rings, shapes.crs, grid)
        # A region that the grid's CRS cannot show is left without points, and so covers nothing.
        lost = ring_zones[rings[~np.isfinite(points).all(axis=1)]]
        if len(lost):
            kept = ~np.isin(ring_zones, lost)[rings]
            points, rings = points[kept], rings[kept]
        for first in range(0, len(points), _BATCH):  # in place, to spare memory
            batch = points[first : first + _BATCH]
            cells = np.column_stack(grid.cells_of(*batch.T))
            batch[:] = np.where(np.abs(cells - np.rint(cells)) < _SNAP, np.rint(cells), cells)

        (x, y), joined = points.T, rings[1:] == rings[:-1]
        sweeps = np.bincount(rings[1:], joined * (y[1:] + y[:-1]) / 2 * np.diff(x), len(outer))
        turns = (np.sign(sweeps) * np.where(outer, 1, -1)).astype(np.int8)
        self.grid, self.points = grid, points
        self._signs = np.zeros(len(points), np.int8)
        self._signs[:-1] = joined * turns[rings[1:]]
        self._starts = np.searchsorted(ring_zones[rings], np.arange(len(shapes) + 1))
        self.cells = np.bincount(ring_zones, sweeps * turns, len(shapes))
        self._low, self._high = np.full((2, len(shapes), 2), np.nan)
        drawn = np.diff(self._starts) > 0
        self._low[drawn] = np.minimum.reduceat(points, self._starts[:-1][drawn])
        self._high[drawn] = np.maximum.reduceat(points, self._starts[:-1][drawn])
        # Longitudes run from -180 in some files and from 0 in others.
        lap = round(2 * np.pi / grid.unit / abs(grid.transform.a)) if grid.in_degrees else 0
        self._shifts = (0, -lap, lap) if lap else (0,)

    def near(self, window: Window) -> list[tuple[Integers, Window]]:
        """The zones whose bounds meet the window, beside the window at their own longitudes."""
        top, left, height, width = window
        found = []
        for shift in self._shifts:
            low, high = (left + shift, top), (left + shift + width, top + height)
            zones = np.flatnonzero(((self._high > low) & (self._low < high)).all(axis=1))
            if len(zones):
                found.append((zones, (top, left + shift, height, width)))
        return found

    def runs(self, window: Window) -> Runs:
        parts = [runs_in(self.points, self._signs, self._starts, *n) for n in self.near(window)]
        return parts[0] if len(parts) == 1 else Runs(*map(np.concatenate, zip(*parts, strict=True)))

    def hectares(self, zone: int) -> float:
        """A zone's whole area on a grid in degrees, by Simpson's rule along each edge."""
        own = slice(self._starts[zone], self._starts[zone + 1])
        (x, y), area = self.points[own].T, self.grid.hectares_from_equator
        heights = (area(y[:-1]) + 4 * area((y[:-1] + y[1:]) / 2) + area(y[1:])) / 6
        return abs(float((self._signs[own][:-1] * heights * np.diff(x)).sum()))


def _rings(shapes: Any) -> tuple[Floats, Integers, Integers, Any]:
    """The points with their rings, and each ring's zone and whether it is no hole."""
    import shapely

    parts, zones = shapely.get_parts(shapes, return_index=True)
    if (shapely.get_type_id(parts) > shapely.GeometryType.POLYGON).any():
        parts, within = shapely.get_parts(parts, return_index=True)
        zones = zones[within]
    rings, polygons = shapely.get_rings(parts, return_index=True)
    points, owners = shapely.get_coordinates(rings, return_index=True)
    return points, owners, zones[polygons], np.diff(polygons, prepend=-1) > 0


def _reprojected(points: Floats, rings: Integers, old: Any, grid: Grid) -> tuple[Floats, Integers]:
    """Points move as in GIS programs, and edges that would bend noticeably get more of them."""
    new = grid.crs
    move = projection(old, new)
    metres = old.axis_info[0].unit_conversion_factor * (_EARTH_RADIUS if old.is_geographic else 1)
    steps = np.diff(points, axis=0, append=points[-1:])
    steps[np.diff(rings, append=-1) != 0] = 0
    pieces = 1 + (np.hypot(*steps.T) * metres / _STRAIGHT).astype(int)
    long = np.flatnonzero(pieces > 1)
    with np.errstate(invalid="ignore"):
        start, *between, end = (
            np.array(grid.cells_of(*move(*(points[long] + along * steps[long]).T)))
            for along in (0, 0.25, 0.5, 0.75, 1)
        )
        dx, dy = end - start
        bend = np.max([np.abs(dx * (y - start[1]) - dy * (x - start[0])) for x, y in between], 0)
        # An edge across 180 degrees is straight too, but runs the wrong way round the earth.
        direct = np.hypot(*(between[1] - (start + end) / 2)) < np.hypot(dx, dy) / 4
        pieces[long[direct & (bend < _UNSEEN_BEND * np.hypot(dx, dy))]] = 1
    edges = np.repeat(np.arange(len(points)), pieces)
    along = (np.arange(len(edges)) - (np.cumsum(pieces) - pieces)[edges]) / pieces[edges]
    x, y = move(*(points[edges] + along[:, None] * steps[edges]).T)
    rings = rings[edges]
    if new.is_geographic:
        # A ring that crosses 180 degrees must carry on beyond it, and not jump across the map.
        lap = 2 * np.pi / new.axis_info[0].unit_conversion_factor
        laps = np.cumsum(np.rint(np.diff(np.nan_to_num(x, posinf=0), prepend=0) / lap))
        x = x - lap * (laps - laps[np.searchsorted(rings, rings)])
    return np.column_stack([x, y]), rings
