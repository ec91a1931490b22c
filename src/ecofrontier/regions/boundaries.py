"""One valid shape for each named region."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ecofrontier.data.columns import find_column
from ecofrontier.data.errors import DataError, counted, listing, typed_listing
from ecofrontier.data.wording import say
from ecofrontier.lp.problem import Floats
from ecofrontier.preparation.joining import as_text, require_settled
from ecofrontier.regions.files import read_shapes

# A GeoDataFrame, a path or `Boundaries`. Naming the first would need the geo extra at import.
RegionSource = Any


@dataclass(frozen=True, eq=False)
class Boundaries:
    shapes: Any  # a GeoSeries in the file's own CRS, indexed by the regions' names as text
    units: Any  # the same names as the file has them
    notes: tuple[str, ...] = ()

    def positions(self, units: Sequence[Any]) -> np.ndarray:
        """Each unit's place among the shapes, or -1. Names that nearly match are refused."""
        names = as_text(pd.Series(list(units), dtype=object))
        found = self.shapes.index.get_indexer(names)
        require_settled(names[found < 0].tolist(), self.shapes.index.difference(names).tolist(), {})
        if (found < 0).all():
            raise DataError(
                say(
                    "No unit has a shape: the data have {units}, and the boundaries {shapes}. Use "
                    "the same names or codes in both.",
                    units=typed_listing(names, 3),
                    shapes=typed_listing(self.shapes.index, 3),
                )
            )
        return found

    @cached_property
    def centres(self) -> Floats:
        """The longitude and latitude of each region's centre of area, on the sphere."""
        parts = self.shapes.reset_index(drop=True).to_crs(4326).explode(index_parts=False)
        flat = parts.set_crs(None, allow_override=True)
        lon, lat = np.radians(flat.centroid.x.to_numpy()), np.radians(flat.centroid.y.to_numpy())
        # Averaging the parts as vectors keeps a region that straddles 180 degrees in its place.
        vectors = np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)
        x, y, z = (np.bincount(parts.index, flat.area * np.cos(lat) * v) for v in vectors)
        return np.degrees(np.column_stack([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))]))


def read_boundaries(source: RegionSource, unit: str) -> Boundaries:
    """The shapes by the names in the column `unit`. Rows that share a name are merged."""
    if isinstance(source, Boundaries):
        return source
    table = read_shapes(Path(source)) if isinstance(source, str | PathLike) else source
    if not hasattr(table, "geometry") or not hasattr(table, "crs"):
        raise DataError(f"Boundaries must be a GeoDataFrame or a path, not {type(table).__name__}.")
    import shapely

    if table.crs is None:
        raise DataError(
            "The boundaries have no coordinate system (CRS). Keep a Shapefile's .prj file beside "
            'it, or state it: crs = "EPSG:4326" in a study, or set_crs in Python.'
        )
    if table.crs.is_geographic and (np.abs(table.total_bounds) > [361, 91, 361, 91]).any():
        raise DataError(
            f"The boundaries' CRS ({table.crs.name}) is in degrees, but their coordinates are not. "
            "State the true one: crs in a study, or set_crs in Python."
        )
    if unit == table.index.name and unit not in table:
        table = table.reset_index()
    label = find_column(table.drop(columns=table.geometry.name), unit, "The boundaries")
    table = table.reset_index(drop=True)
    notes: list[str] = []
    unnamed = table[label].isna() | (table[label] == "")
    if unnamed.any():
        notes.append(
            say(
                "Left out, for want of a {column}: {shapes}.",
                shapes=counted(int(unnamed.sum()), "shape"),
                column=label,
            )
        )
    table = table[~unnamed]
    names = as_text(table[label])
    shapes = table.geometry.force_2d().set_axis(pd.Index(names, name=None))
    invalid = ~shapes.is_valid & shapes.notna()
    if invalid.any():
        notes.append(
            say(
                "Invalid polygons were repaired: {names}.",
                names=listing(shapes.index[invalid].unique(), 12),
            )
        )
        shapes[invalid] = shapely.make_valid(
            shapes[invalid].to_numpy(), method="structure", keep_collapsed=False
        )
    merged = shapes[~shapes.index.duplicated()].copy()
    repeated = shapes.index[shapes.index.duplicated()].unique()
    for name in repeated:
        merged[name] = shapely.union_all(shapes[name].to_numpy())
    if len(repeated):
        notes.append(
            say(
                "Shapes that share a {column} were merged: {names}.",
                column=label,
                names=listing(repeated, 12),
            )
        )
    flat = ~(shapely.area(merged.to_numpy()) > 0)
    if flat.all():
        raise DataError("The boundaries hold no polygons. Points and lines have no area.")
    if flat.any():
        notes.append(
            say(
                "These have no area and are left out: {names}.",
                names=listing(merged.index[flat], 12),
            )
        )
    return Boundaries(merged[~flat], table[label][~names.duplicated()].array[~flat], tuple(notes))
