"""One year's raster files, read window by window as a legend's classes."""

import glob
import os
import platform
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, lru_cache
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from ecofrontier.data.errors import DataError, listing
from ecofrontier.ecosystem.grid import Grid, Window, overlap
from ecofrontier.ecosystem.kernels import sampling
from ecofrontier.ecosystem.legends import NO_DATA, Legend

Files = str | Path | Sequence[str | Path]
_ESA_VARIABLE = "lccs_class"


@dataclass(frozen=True, eq=False)
class Tile:
    name: str
    path: str  # absolute
    size: int  # in bytes
    address: str  # as GDAL takes it
    band: int
    grid: Grid
    extent: Window
    block: tuple[int, int]
    nodata: float | None
    masked: bool  # it has a mask band
    legend: Legend

    @cached_property
    def hectares(self) -> float:
        """The size of its middle cell."""
        middle = np.array([[self.extent[3]], [self.extent[2]]]) / 2
        return float(self.grid.ground_hectares(*middle)[0])

    def read(self, window: Window) -> tuple[Any, Any]:
        """The window's values, and their classes."""
        self._require_same_file()
        top, left, height, width = window
        span = (top, top + height), (left, left + width)
        # Each read opens the file: handles cannot be shared by threads, and closing one frees
        # the blocks that GDAL would otherwise keep, up to a twentieth of the machine's memory.
        with _opened(self.address, self.name) as file:
            values = file.read(self.band, window=span)
            classes = self.legend.classify(values, self.nodata)
            if self.masked:
                classes[file.read_masks(self.band, window=span) == 0] = NO_DATA
        return values, classes

    def _require_same_file(self) -> None:
        """The header may have been read on another machine."""
        readable = os.access(self.path, os.R_OK)
        if not readable or Path(self.path).stat().st_size != self.size:
            fault = "is another file, of a different size," if readable else "cannot be opened"
            raise DataError(
                f"{self.path} {fault} on {platform.node()}. Every worker must be able to read the "
                "rasters at the same paths: put them on a shared drive, or copy them there."
            )


class Mosaic:
    """Tiles as seen from one grid. Where they overlap, the first that has data counts."""

    def __init__(self, tiles: Sequence[Tile], grid: Grid) -> None:
        self.tiles, self._grid = tiles, grid
        placed = [grid.place(tile.grid, tile.extent) for tile in tiles]
        self.extents = [extent for extent, _ in placed]
        self.aligned = [aligned for _, aligned in placed]

    def read(self, window: Window) -> Any:
        top, left, height, width = window
        cells = np.zeros((height, width), np.uint8)
        for number, (tile, aligned, target, source) in enumerate(self._parts(window)):
            classes = tile.read(source)[1]
            if not aligned:
                classes = self._resampled(classes, tile.grid, source, target)
            if number == 0 and target == window:
                cells = classes
                continue
            part = cells[target[0] - top :, target[1] - left :][: target[2], : target[3]]
            np.copyto(part, classes, where=part == NO_DATA)
        return cells

    def strangers(self, window: Window) -> tuple[list[str], list[float]]:
        """The files that have values in the window which the legend lacks, and those values."""
        found = {}
        for tile, _, _, source in self._parts(window):
            values, classes = tile.read(source)
            found[tile.name] = np.unique(values[classes == tile.legend.unknown]).tolist()
        return [name for name in found if found[name]], sorted(set().union(*found.values()))

    def _parts(self, window: Window) -> Iterator[tuple[Tile, bool, Window, Window]]:
        """Each tile that meets the window, with where it does so on the grid and in the tile."""
        for tile, extent, aligned in zip(self.tiles, self.extents, self.aligned, strict=True):
            part = overlap(window, extent)
            if part and aligned:
                yield tile, True, part, (part[0] - extent[0], part[1] - extent[1], *part[2:])
            elif part and (source := overlap(tile.grid.place(self._grid, part)[0], tile.extent)):
                yield tile, False, part, source

    def _resampled(self, classes: Any, grid: Grid, source: Window, target: Window) -> Any:
        """The class at the centre of each cell of the target."""
        top, left, height, width = target
        knots = np.arange(0, width + sampling.KNOT_STEP, sampling.KNOT_STEP)
        centres = np.meshgrid(left + 0.5 + knots, top + 0.5 + np.arange(height))
        with np.errstate(invalid="ignore"):  # points off the earth become NaN, and so no data
            columns, rows = grid.cells_of(*self._grid.coordinates_in(grid, *centres))
        cells = np.zeros((height, width), np.uint8)
        sampling.compiled()(classes, columns - source[1], rows - source[0], cells)
        return cells


def open_tiles(files: Files, year: int, legend: Legend, crs: str | None) -> list[Tile]:
    """The headers of a file, of a list of files, or of those that match a pattern with *."""
    paths: list[Path] = []
    for name in [files] if isinstance(files, str | PathLike) else files:
        if not isinstance(name, str | PathLike):
            raise DataError(f"A raster must be a file's path, not {type(name).__name__}.")
        pattern = glob.escape(str(name)).replace("[*]", "*")
        found = [path for path in map(Path, sorted(glob.glob(pattern))) if path.is_file()]  # noqa: PTH207
        if not found:
            raise DataError(f"There is no file {name}. Check the path.")
        paths += found
    if not paths:
        raise DataError("The list of files is empty. Name a raster.")
    from rasterio.errors import NotGeoreferencedWarning

    with warnings.catch_warnings(category=NotGeoreferencedWarning, action="ignore"):
        return [_tile(path, year, legend, crs) for path in dict.fromkeys(paths)]


@contextmanager
def _opened(address: str, name: str) -> Iterator[Any]:
    import rasterio

    try:
        with rasterio.open(address) as file:
            yield file
    except rasterio.errors.RasterioIOError as error:
        raise DataError(
            f"{name} cannot be read as a raster ({error.__cause__ or error}). Give a GeoTIFF or "
            "NetCDF file, and download it again if it may be cut short."
        ) from None


def _tile(path: Path, year: int, legend: Legend, crs: str | None) -> Tile:
    name, address = path.name, str(path.resolve())
    identity = name, address, path.stat().st_size
    with _opened(address, name) as file:
        variables = [] if file.count else [a.rpartition(":")[2] for a in file.subdatasets]
    if variables:
        if _ESA_VARIABLE not in variables:
            raise DataError(
                f"{name} holds {listing(variables)}, and not ESA's {_ESA_VARIABLE}. Save the "
                "layer of classes as a GeoTIFF."
            )
        address = f'NETCDF:"{address}":{_ESA_VARIABLE}'
    with _opened(address, name) as file:
        if file.transform.is_identity:
            raise DataError(
                f"{name} does not say where its cells lie, and has no coordinate system (CRS). "
                "Keep its .tfw file beside it, or export it again as a GeoTIFF."
            )
        stated = crs or (file.crs and file.crs.to_wkt())
        if not stated and "degrees_east" in file.tags().values():
            stated = "EPSG:4326"  # NetCDF's convention for plain longitude and latitude
        if not stated:
            raise DataError(
                f'{name} has no coordinate system (CRS). State it: raster_crs = "EPSG:4326".'
            )
        grid = Grid(_crs(stated), file.transform)
        if not (grid.crs.is_geographic or grid.crs.is_projected):
            raise DataError(
                f"The CRS of {name} ({grid.crs.name}) is not tied to the earth. State the true "
                "one with raster_crs."
            )
        if grid.crs.is_geographic and np.abs(file.bounds).max() > 400:
            raise DataError(
                f"The CRS of {name} ({grid.crs.name}) is in degrees, but its coordinates are not. "
                "State the true one with raster_crs."
            )
        band = _band(file, year, name)
        masked = any(flag.name == "per_dataset" for flag in file.mask_flag_enums[band - 1])
        layout = (0, 0, file.height, file.width), file.block_shapes[band - 1]
        nodata = file.nodatavals[band - 1]
        return Tile(*identity, address, band, grid, *layout, nodata, masked, legend)


@lru_cache(maxsize=32)
def _crs(text: str) -> Any:
    import pyproj

    try:
        return pyproj.CRS(text)
    except pyproj.exceptions.CRSError:
        raise DataError(f'"{text}" is not a known CRS. Give a code such as "EPSG:4326".') from None


def _band(file: Any, year: int, name: str) -> int:
    """The only band that is not transparency, or else the one that is named after the year."""
    bands = [b for b in file.indexes if file.colorinterp[b - 1].name != "alpha"]
    if len(bands) > 1:
        bands = [
            b for b in bands if str(year) in re.findall(r"\d+", file.descriptions[b - 1] or "")
        ]
    if len(bands) != 1:
        raise DataError(
            f"{name} has {file.count} bands, and no single one is named after {year}. Give a "
            "raster with one band of class codes, not a coloured picture."
        )
    return bands[0]
