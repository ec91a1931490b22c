"""Regions laid over the years' rasters: the area of each class, and of each change of class."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from itertools import pairwise, product
from typing import Any, NamedTuple

import numpy as np

from ecofrontier.data.errors import DataError, listing
from ecofrontier.data.executors import share_out
from ecofrontier.data.wording import say
from ecofrontier.ecosystem.grid import TOLERATED_DISTORTION, Window, hull, overlap
from ecofrontier.ecosystem.kernels import counting, coverage, sampling
from ecofrontier.ecosystem.legends import Legend
from ecofrontier.ecosystem.outlines import Outlines
from ecofrontier.ecosystem.rasters import Mosaic, Tile
from ecofrontier.lp.problem import Floats, Integers

WINDOW_SIDE = 1024
Pair = tuple[int, int]  # of years


class Changes(NamedTuple):
    zones: Integers
    before: Integers
    after: Integers
    hectares: Floats


@dataclass(frozen=True)
class Counts:
    hectares: Floats  # (zones, years, the legend's classes)
    whole: Floats  # (zones, years): with the cells that have no data, and land beyond the raster
    changes: dict[Pair, Changes]  # between classes, as positions in the legend


class _Sweep:
    """One pass over one grid: for the years that have that grid, and for some pairs of years."""

    def __init__(self, base: Tile, shapes: Any) -> None:
        self.base, self.grid, self.names = base, base.grid, shapes.index
        self.outlines = Outlines(shapes, base.grid)
        self.distortion = self.grid.distortion(self.outlines.points)
        self.years: list[int] = []
        self.pairs: list[Pair] = []
        self.mosaics: dict[int, Mosaic] = {}

    def run(self, executor: Executor | None) -> tuple[dict[Pair, Changes], Any]:
        """The pairs' areas, with a year that is in no pair as its own, and each zone's area."""
        paired = {year for pair in self.pairs for year in pair}
        pairs = [*self.pairs, *((year, year) for year in self.years if year not in paired)]
        counts = share_out(partial(self._count, pairs=pairs), self._windows(), executor)
        parts = [part for part in counts if part]
        if not parts:
            raise DataError(_outside(self.names, self.years, everyone=True))
        size, changes = self.base.legend.unknown + 1, {}
        for pair in pairs:
            keys, areas = map(np.concatenate, zip(*(p[0][pair] for p in parts), strict=True))
            keys, positions = np.unique(keys, return_inverse=True)
            where = np.unravel_index(keys, (len(self.names), size, size))
            sums: Any = np.bincount(positions, areas)
            changes[pair] = Changes(where[0], where[1], where[2], sums)
        zones, cells = map(np.concatenate, zip(*(p[1:] for p in parts), strict=True))
        cells = np.bincount(zones, cells, len(self.names))
        whole = np.bincount(changes[pairs[0]].zones, changes[pairs[0]].hectares, len(self.names))
        for zone in np.flatnonzero((cells > 0) & (cells < self.outlines.cells * (1 - 1e-7))):
            scaled = whole[zone] * self.outlines.cells[zone] / cells[zone]
            measured = self.outlines.hectares(int(zone)) if self.grid.in_degrees else scaled
            whole[zone] = max(whole[zone], measured)
        return changes, whole

    def _windows(self) -> list[Window]:
        """Whole blocks of the file, so that each is decoded once."""
        tall, wide = self.base.block
        wide *= max(1, round(WINDOW_SIDE / wide))
        tall = max(1, WINDOW_SIDE**2 // wide // tall) * min(tall, 64 * WINDOW_SIDE**2 // wide + 1)
        extent = hull([extent for year in self.years for extent in self.mosaics[year].extents])
        top, left, height, width = extent
        corners = product(
            range(top // tall * tall, top + height, tall),
            range(left // wide * wide, left + width, wide),
        )
        windows = (overlap((*corner, tall, wide), extent) for corner in corners)
        return [window for window in windows if window and self.outlines.near(window)]

    def _count(self, window: Window, pairs: Sequence[Pair]) -> Any:
        places, covers = self.outlines.runs(window)
        if not len(covers):
            return None
        true = self.distortion > TOLERATED_DISTORTION
        sizes = self.grid.run_hectares(window, places) if true else self.grid.nominal_hectares
        top, left = int(places[:, 1].min()), int(places[:, 2].min())
        height, width = int(places[:, 1].max()) + 1 - top, int(places[:, 3].max()) - left
        window = (window[0] + top, window[1] + left, height, width)
        places -= np.array([0, top, left, left], np.int32)

        unknown, weights = self.base.legend.unknown, covers * sizes
        layers: dict[int, Any] = {}
        found = {}
        for position, pair in enumerate(pairs):
            layers |= {y: self.mosaics[y].read(window) for y in set(pair) - layers.keys()}
            before, after = (layers[year] for year in pair)
            keys, _ = found[pair] = counting.cross_count(
                places, weights, before, after, unknown + 1
            )
            zones, *classes = np.unravel_index(keys, (len(self.names), unknown + 1, unknown + 1))
            for year, kinds in zip(pair, classes, strict=True):
                if (kinds == unknown).any():
                    raise self._strangers(year, window, zones[kinds == unknown][0])
            wanted = {year for later in pairs[position + 1 :] for year in later}
            layers = {year: cells for year, cells in layers.items() if year in wanted}
        firsts = np.flatnonzero(np.diff(places[:, 0], prepend=-1))
        cells = np.add.reduceat(covers * (places[:, 3] - places[:, 2]), firsts)
        return found, places[firsts, 0], cells

    def _strangers(self, year: int, window: Window, zone: int) -> DataError:
        files, codes = self.mosaics[year].strangers(window)
        return DataError(
            f"{listing(files, 3)} ({year}) has the class code{'s' * (len(codes) > 1)} "
            f"{listing(f'{code:.10g}' for code in codes)} in or near {self.names[zone]}, which "
            f"the legend {self.base.legend.name} lacks. Choose the raster's own legend, or, if "
            f"such cells are empty, set nodata = [{codes[0]:.10g}]."
        )


class Overlay:
    """Making one reads headers only, and refuses regions that lie outside a year's raster."""

    def __init__(self, tiles: Mapping[int, Sequence[Tile]], shapes: Any, legend: Legend) -> None:
        self._years, self._shapes, self._legend = sorted(tiles), shapes, legend
        self._sweeps: list[_Sweep] = []
        own = {year: self._sweep_for(tiles[year]) for year in self._years}
        for year, sweep in own.items():
            sweep.years.append(year)
            sweep.mosaics[year] = Mosaic(tiles[year], sweep.grid)
        self.pairs = list(pairwise(self._years))
        self.pairs += [(self._years[0], self._years[-1])] * (len(self._years) > 2)
        for pair in self.pairs:
            finer = min((own[year] for year in pair), key=lambda sweep: sweep.base.hectares)
            finer.pairs.append(pair)
            for year in set(pair) - finer.mosaics.keys():
                finer.mosaics[year] = Mosaic(tiles[year], finer.grid)
        outside: dict[tuple[str, ...], list[int]] = {}
        for year, sweep in own.items():
            extents = sweep.mosaics[year].extents
            near = {z for e in extents for zones, _ in sweep.outlines.near(e) for z in zones}
            names = tuple(name for zone, name in enumerate(shapes.index) if zone not in near)
            outside.setdefault(names, []).append(year)
        outside.pop((), None)
        if outside:
            raise DataError(*(_outside(n, y, len(n) == len(shapes)) for n, y in outside.items()))

    def _sweep_for(self, tiles: Sequence[Tile]) -> _Sweep:
        base = tiles[0]
        if not all(Mosaic(tiles, base.grid).aligned):
            base = min(tiles, key=lambda tile: tile.hectares)
        for sweep in self._sweeps:
            if sweep.grid.place(base.grid, base.extent)[1]:
                return sweep
        self._sweeps.append(_Sweep(base, self._shapes))
        return self._sweeps[-1]

    def count(self, executor: Executor | None) -> Counts:
        if executor is None:
            coverage.compiled(), counting.compiled()  # on this thread, which can announce it
            if not all(all(m.aligned) for sweep in self._sweeps for m in sweep.mosaics.values()):
                sampling.compiled()
        zones, size = len(self._shapes), self._legend.unknown
        hectares = np.zeros((zones, len(self._years), size))
        whole, changes = np.zeros((zones, len(self._years))), {}
        for sweep in self._sweeps:
            found, totals = sweep.run(executor)
            for year in sweep.years:
                pair = next(pair for pair in found if year in pair)
                part, column = found[pair], self._years.index(year)
                classes = part.before if year == pair[0] else part.after
                np.add.at(hectares[:, column], (part.zones, classes), part.hectares)
                whole[:, column] = totals
            if (totals == 0).any():
                raise DataError(_outside(self._shapes.index[totals == 0], sweep.years))
            for pair in sweep.pairs:
                part = found[pair]
                seen = (part.before > 0) & (part.after > 0)
                before, after = part.before[seen] - 1, part.after[seen] - 1
                changes[pair] = Changes(part.zones[seen], before, after, part.hectares[seen])
        return Counts(hectares[..., 1:], whole, {pair: changes[pair] for pair in self.pairs})

    def notes(self) -> list[str]:
        notes: list[str] = []
        for sweep in self._sweeps:
            if TOLERATED_DISTORTION < sweep.distortion < np.inf:
                notes.append(
                    say(
                        "The projection of {file} distorts areas by up to {share:.0%}. The areas "
                        "here are true ones, on the ellipsoid.",
                        file=sweep.base.name,
                        share=sweep.distortion,
                    )
                )
            if mixed := [year for year in sweep.years if not all(sweep.mosaics[year].aligned)]:
                notes.append(
                    say(
                        "The tiles of {years} have different grids, and were resampled to that of "
                        "{file} by the nearest cell.",
                        years=listing(mixed),
                        file=sweep.base.name,
                    )
                )
        if len(self._sweeps) > 1:
            notes.append(
                "The years' rasters have different grids. Areas come from each year's own, and "
                "transitions from the finer of two, so some change may be due to the grids."
            )
        return notes


def _outside(names: Sequence[str], years: Sequence[int], everyone: bool = False) -> str:
    fix = "Add the missing tiles, or leave such regions out of the boundaries."
    if everyone:
        fix = "No region meets it, so check the CRS of the raster and of the boundaries."
    verb = "lie" if len(names) > 1 else "lies"
    return f"{listing(names)} {verb} outside the raster of {listing(years)}. {fix}"
