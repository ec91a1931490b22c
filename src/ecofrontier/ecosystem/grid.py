"""A lattice of cells on the earth, and the size of its cells on the ground."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from ecofrontier.lp.problem import Floats

Window = tuple[int, int, int, int]  # top, left, height, width

# A projection that keeps areas this well is taken at its word, as GIS programs take it.
TOLERATED_DISTORTION = 0.01
_HECTARE = 1e4


@dataclass(frozen=True, eq=False)
class Grid:
    crs: Any  # pyproj's
    transform: Any  # an affine map from (column, row) to the CRS

    def shares_crs(self, crs: Any) -> bool:
        return self.crs is crs or self.crs.equals(crs, ignore_axis_order=True)

    def cells_of(self, x: Any, y: Any) -> tuple[Floats, Floats]:
        t = self.transform
        x, y = x - t.c, y - t.f
        return (t.e * x - t.b * y) / t.determinant, (t.a * y - t.d * x) / t.determinant

    def coordinates_of(self, columns: Any, rows: Any) -> tuple[Floats, Floats]:
        t = self.transform
        return t.a * columns + t.b * rows + t.c, t.d * columns + t.e * rows + t.f

    def coordinates_in(self, other: "Grid", columns: Any, rows: Any) -> tuple[Floats, Floats]:
        """Where cells here lie in the other grid's CRS."""
        x, y = self.coordinates_of(columns, rows)
        return (x, y) if self.shares_crs(other.crs) else projection(self.crs, other.crs)(x, y)

    def place(self, other: "Grid", window: Window) -> tuple[Window, bool]:
        """The window here that holds `other`'s window, and whether their cells are the same."""
        top, left, height, width = window
        same = self.shares_crs(other.crs)
        steps = np.linspace(0, 1, 2 if same else 33)
        across, down = np.meshgrid(width * steps, height * steps)
        x, y = other.coordinates_in(self, left + across, top + down)
        seen = np.isfinite(x) & np.isfinite(y)
        if not seen.any():
            return (0, 0, 0, 0), False
        columns, rows = self.cells_of(x[seen], y[seen])
        if same:
            row, column = round(rows[0]), round(columns[0])
            apart = np.abs([rows - row - down.ravel(), columns - column - across.ravel()])
            if apart.max() < 0.02:
                return (row, column, height, width), True
        row, column = int(np.floor(rows.min())), int(np.floor(columns.min()))
        bottom, right = int(np.ceil(rows.max())), int(np.ceil(columns.max()))
        return (row, column, bottom - row, right - column), False

    @cached_property
    def in_degrees(self) -> bool:
        """Whether rows follow parallels."""
        return self.crs.is_geographic and self.transform.b == self.transform.d == 0

    @cached_property
    def unit(self) -> float:
        """The CRS's unit, in radians or metres."""
        return self.crs.axis_info[0].unit_conversion_factor

    @cached_property
    def _ellipsoid(self) -> tuple[float, float]:
        """The major radius and the eccentricity."""
        major, minor = self.crs.ellipsoid.semi_major_metre, self.crs.ellipsoid.semi_minor_metre
        return major, np.sqrt(1 - (minor / major) ** 2)

    @property
    def nominal_hectares(self) -> float:
        """A projected cell's area on the map."""
        return abs(self.transform.determinant) * self.unit**2 / _HECTARE

    def hectares_from_equator(self, rows: Any) -> Floats:
        """The signed area of one column of cells in degrees, from the equator to these rows."""
        radius, e = self._ellipsoid
        latitude = (self.transform.f + self.transform.e * rows) * self.unit
        sine = np.sin(np.clip(latitude, -np.pi / 2, np.pi / 2))
        # Snyder (1987), Map Projections: A Working Manual, equation 3-12.
        q = (1 - e**2) * (sine / (1 - (e * sine) ** 2) + (np.arctanh(e * sine) / e if e else sine))
        return radius**2 * q / 2 * abs(self.transform.a) * self.unit / _HECTARE

    def ground_hectares(self, columns: Floats, rows: Floats) -> Floats:
        """The area on the ellipsoid of cells centred here, or NaN off the earth."""
        if self.in_degrees:
            above, below = (self.hectares_from_equator(rows + half) for half in (-0.5, 0.5))
            return np.abs(above - below)
        radius, e = self._ellipsoid
        x, y = self.coordinates_of(
            np.stack([columns - 0.5, columns + 0.5, columns, columns]),
            np.stack([rows, rows, rows - 0.5, rows + 0.5]),
        )
        earth = self.crs.geodetic_crs
        angles = np.array(projection(self.crs, earth)(x, y))
        lon, lat = np.where(np.isinf(angles), np.nan, angles)
        lon, lat = (angle * earth.axis_info[0].unit_conversion_factor for angle in (lon, lat))
        normal = radius / np.sqrt(1 - (e * np.sin(lat)) ** 2)
        space = [np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), (1 - e**2) * np.sin(lat)]
        west, east, north, south = np.stack([normal * axis for axis in space], axis=-1)
        return np.linalg.norm(np.cross(east - west, south - north), axis=-1) / _HECTARE

    def distortion(self, points: Floats) -> float:
        """The largest relative error of a cell's area on the map, among a sample of `points`."""
        if self.crs.is_geographic:
            return np.inf
        ground = self.ground_hectares(*points[:: 1 + len(points) // 500].T)
        return float(np.abs(self.nominal_hectares / ground[ground > 0] - 1).max(initial=0))

    def run_hectares(self, window: Window, places: Any) -> Floats:
        """The area on the ground of a cell in each run of the window."""
        top, left, height, width = window
        if self.in_degrees:
            return np.abs(np.diff(self.hectares_from_equator(top + np.arange(height + 1))))[
                places[:, 1]
            ]
        from scipy.ndimage import map_coordinates

        knots = 64
        rows, columns = np.mgrid[: knots + 1, : knots + 1] / knots
        sizes = self.ground_hectares(left + width * columns, top + height * rows)
        sizes[np.isnan(sizes)] = np.nanmean(sizes)
        middles = [(places[:, 1] + 0.5) / height, (places[:, 2] + places[:, 3]) / 2 / width]
        return map_coordinates(sizes, knots * np.array(middles), order=1, mode="nearest")


@lru_cache(maxsize=64)
def projection(old: Any, new: Any) -> Callable[..., Any]:
    """The map from x and y in one CRS to x and y in another."""
    from pyproj import Transformer

    return Transformer.from_crs(old, new, always_xy=True).transform


def overlap(first: Window, second: Window) -> Window | None:
    top, left = max(first[0], second[0]), max(first[1], second[1])
    bottom = min(first[0] + first[2], second[0] + second[2])
    right = min(first[1] + first[3], second[1] + second[3])
    return (top, left, bottom - top, right - left) if bottom > top and right > left else None


def hull(windows: list[Window]) -> Window:
    top, left = min(w[0] for w in windows), min(w[1] for w in windows)
    bottom, right = max(w[0] + w[2] for w in windows), max(w[1] + w[3] for w in windows)
    return top, left, bottom - top, right - left
