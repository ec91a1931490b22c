"""Which regions are tied to which. Rows and columns follow the data's units, matched by name."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.spatial.distance import cdist

from ecofrontier.data.columns import matching, numbers
from ecofrontier.data.errors import DataError, counted, listing, typed_listing
from ecofrontier.data.extras import require_extra
from ecofrontier.data.reading import read_table
from ecofrontier.data.wording import say
from ecofrontier.lp.problem import Flags, Floats, Integers
from ecofrontier.preparation.joining import as_text, require_settled
from ecofrontier.regions.boundaries import Boundaries, RegionSource, read_boundaries
from ecofrontier.regions.files import ENDINGS

MOST_FOR_DISTANCES = 10_000  # regions: every pair's distance is held
_LONGITUDE, _LATITUDE = ("lon", "longitude", "lng", "经度"), ("lat", "latitude", "纬度")


class Ties(NamedTuple):
    """Directed ties, by unit and then from the strongest."""

    unit: Integers
    other: Integers
    place: Integers  # 0 for a unit's strongest
    distance: Floats
    pull: Floats


@dataclass(frozen=True, eq=False)
class Regions:
    """What is known of where the units lie: their shapes, their centres, or ties between them."""

    names: list[str]
    boundaries: Boundaries | None = None
    lonlat: Floats | None = None
    ties: tuple[Integers, Integers, Floats | None] | None = None  # from, to, and their length
    notes: tuple[str, ...] = ()

    @property
    def centres(self) -> Floats:
        """Each unit's longitude and latitude."""
        if self.lonlat is None:
            raise DataError("This needs the regions' boundaries, or a table with lon and lat.")
        return self.lonlat

    def among(self, units: Integers) -> "Regions":
        """Some of the units, in the given order."""
        ties = self.ties
        if ties is not None:
            start, end = (pd.Index(units).get_indexer(side) for side in ties[:2])
            both = (start >= 0) & (end >= 0)
            ties = start[both], end[both], None if ties[2] is None else ties[2][both]
        lonlat = None if self.lonlat is None else self.lonlat[units]
        return Regions([self.names[u] for u in units], self.boundaries, lonlat, ties, self.notes)

    def distances(self) -> Floats:
        """From each row's unit to each column's: as given, or else geodesic, in km."""
        lengths = self._given()
        if lengths is None:
            start, end = np.triu_indices(len(self.names), 1)
            lengths = np.zeros((len(self.names),) * 2)
            lengths[start, end] = lengths[end, start] = self._geodesic(start, end)
        return lengths

    def strongest(self, count: int, masses: Floats | None = None) -> Ties:
        """For each unit, the `count` others that pull on it hardest, or without masses the nearest.

        Equal pulls go by name, so that the order of the rows plays no part.
        """
        masses = np.ones(len(self.names)) if masses is None else masses
        given, count = self._given(), min(count, len(self.names))
        rough = given if given is not None else self._on_a_sphere()
        pulls = gravity(masses[:, None], masses, rough)
        # A sphere is within 1% of the ellipsoid, so only those near the top need the slow measure.
        least = 0.95 * np.partition(pulls, -count, axis=1)[:, [-count]]
        start, end = np.nonzero((pulls >= least) & (pulls > 0))
        lengths = self._geodesic(start, end) if given is None else given[start, end]
        pull = gravity(masses[start], masses[end], lengths)
        order = np.lexsort((np.argsort(np.argsort(self.names))[end], -pull, start))
        place = np.arange(len(start)) - np.searchsorted(start, start)
        kept = order[place < count]
        return Ties(start[kept], end[kept], place[place < count], lengths[kept], pull[kept])

    def _given(self) -> Floats | None:
        """The user's own distances, with infinity where there is no way."""
        count = len(self.names)
        if count > MOST_FOR_DISTANCES:
            raise DataError(
                f"Distances are limited to {MOST_FOR_DISTANCES:,} regions, not {count:,}."
            )
        if self.ties is None or self.ties[2] is None:
            return None
        start, end, given = self.ties[0], self.ties[1], self.ties[2]
        self._require_apart(start, end, (start != end) & ~(given > 0))
        lengths = np.full((count, count), np.inf)
        lengths[end, start] = given  # unless the way back is given too
        lengths[start, end] = given
        np.fill_diagonal(lengths, 0.0)
        return lengths

    def _on_a_sphere(self) -> Floats:
        lon, lat = np.radians(self.centres.T)
        points = np.column_stack(
            [np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)]
        )
        lengths = 2 * 6371 * np.arcsin(np.minimum(cdist(points, points) / 2, 1)) + 1e-9
        np.fill_diagonal(lengths, 0.0)
        return lengths

    def _geodesic(self, start: Integers, end: Integers) -> Floats:
        require_extra("geo", "Measuring distances")
        from pyproj import Geod

        lengths = Geod(ellps="WGS84").inv(*self.centres[start].T, *self.centres[end].T)[2] / 1000
        self._require_apart(start, end, ~(lengths > 0))
        return lengths

    def _require_apart(self, start: Integers, end: Integers, together: Flags) -> None:
        if together.any():
            pair = listing(self.names[side[together.argmax()]] for side in (start, end))
            raise DataError(f"The distance between {pair} must be above 0. Correct it.")

    def contiguity(self, rule: Literal["queen", "rook"] = "queen") -> Any:
        """A symmetric sparse matrix with 1 for regions that share a point, or for "rook" an edge.

        Shapes that overlap count as touching. An edge list gives its own pairs.
        """
        if self.boundaries is not None:
            import shapely

            shapes = self.boundaries.shapes[self.names].to_numpy()
            start, end = shapely.STRtree(shapes).query(shapes, predicate="intersects")
            start, end = start[start < end], end[start < end]
            if rule == "rook":
                along = shapely.length(shapely.intersection(shapes[start], shapes[end])) > 0
                start, end = start[along], end[along]
        elif self.ties is not None and self.ties[2] is None:
            start, end = (side[self.ties[0] != self.ties[1]] for side in self.ties[:2])
        else:
            raise DataError(
                "Contiguity needs the regions' boundaries, or a list of adjacent pairs. With "
                'positions or distances, use weights = "nearest" or "distance".'
            )
        half = sparse.csr_array((np.ones(len(start)), (start, end)), shape=(len(self.names),) * 2)
        return ((half + half.T) > 0).astype(float)


def gravity(own: Floats, other: Floats, distances: Floats) -> Floats:
    """The pull of j on i, M_j / (M_i + M_j) x M_i M_j / d^2, and 0 at no distance."""
    total = np.where(own + other > 0, own + other, 1.0)
    return other / total * own * other / np.where(distances > 0, distances, np.inf) ** 2


def locate(source: RegionSource, unit: str, units: Sequence[Any]) -> Regions:
    """Match the units with `source`: boundaries, or a table or its path.

    A table holds `unit` with lon and lat; or pairs of adjacent units in two columns, with
    distances or travel times in a third; or a square matrix of those.
    """
    names = as_text(pd.Series(list(units), dtype=object)).tolist()
    if isinstance(source, str | PathLike) and Path(source).suffix.lower() not in ENDINGS:
        source = read_table(source)
    if type(source) is pd.DataFrame:
        return _from_table(source, unit, names)
    boundaries = read_boundaries(source, unit)
    notes = _require_all(names, boundaries.shapes.index)
    centres = boundaries.centres[boundaries.positions(names)]
    return Regions(names, boundaries, centres, notes=(*boundaries.notes, *notes))


def _from_table(table: pd.DataFrame, unit: str, names: list[str]) -> Regions:
    def values(frame: pd.DataFrame, name: str) -> Floats:
        return numbers(frame, name, lambda row: f"{frame.iloc[row, 0]} in the regions' table")

    found = [
        [c for n in words for c in matching(table.columns, n)]
        for words in ([unit], _LONGITUDE, _LATITUDE)
    ]
    if all(found):
        table = table[[labels[0] for labels in found]].drop_duplicates()
        given = pd.Index(as_text(table.iloc[:, 0]))
        if given.has_duplicates:
            raise DataError(f"{listing(given[given.duplicated()].unique())} has several positions.")
        notes = _require_all(names, given)
        table = table.iloc[given.get_indexer(names)]
        lonlat = np.column_stack([values(table, name) for name in table.columns[1:]])
        if (np.abs(lonlat) > [360, 90]).any():
            raise DataError(
                "lon and lat must be degrees, with lat from -90 to 90. Are they swapped?"
            )
        return Regions(names, lonlat=lonlat, notes=notes)
    if table.shape[1] == len(table) and table.columns.equals(table.index):
        table = table.rename_axis("from").reset_index()
    headers = as_text(table.columns.to_series()[1:])
    if len(headers) > 1 and headers.isin(as_text(table.iloc[:, 0])).all():
        table = table.melt(table.columns[0], var_name="_to", value_name="_length").dropna()
        if table["_length"].isin([0, 1]).all():
            table = table[table["_length"] == 1].iloc[:, :2]
    if table.shape[1] not in (2, 3):
        raise DataError(
            f"The regions' table needs the columns {unit}, lon and lat; or two columns of adjacent "
            "units, with a third for distances; or a square matrix headed by the units' names."
        )
    sides = [as_text(table.iloc[:, side]) for side in (0, 1)]
    given = pd.Index(pd.concat(sides).dropna().unique())
    # In a list of adjacent pairs an island appears nowhere.
    notes = _require_all(names, given, islands=table.shape[1] == 2)
    start, end = (pd.Index(names).get_indexer(side) for side in sides)
    both = (start >= 0) & (end >= 0)
    lengths = values(table[both], table.columns[2]) if table.shape[1] == 3 else None
    if lengths is not None:
        pairs = pd.DataFrame({"start": start[both], "end": end[both], "length": lengths})
        repeated = pairs.duplicated(["start", "end"]) & ~pairs.duplicated()
        if repeated.any():
            a, b = pairs.loc[repeated, ["start", "end"]].iloc[0]
            raise DataError(f"{names[a]} to {names[b]} has several distances. Keep one.")
    return Regions(names, ties=(start[both], end[both], lengths), notes=notes)


def _require_all(names: list[str], given: pd.Index, islands: bool = False) -> tuple[str, ...]:
    absent, unused = [name for name in names if name not in given], given.difference(names).tolist()
    require_settled(absent, unused, {})
    if absent and (not islands or len(absent) == len(names)):
        others = (
            say(" Only the regions have {names}.", names=typed_listing(unused)) if unused else ""
        )
        raise DataError(
            say(
                "The regions lack {count}: {names}.{others} Add them, map their names, or filter "
                "those units out.",
                count=counted(len(absent), "unit"),
                names=typed_listing(absent, 12),
                others=others,
            )
        )
    note = say(
        "Left out, for want of data: {regions} ({names}).",
        regions=counted(len(unused), "region"),
        names=listing(unused),
    )
    return (note,) if unused else ()
