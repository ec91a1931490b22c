"""[data] regions: the study's boundaries, read once and named as its units are."""

from typing import Any

import pandas as pd

from ecofrontier.data.columns import find_column, matching
from ecofrontier.data.errors import DataError
from ecofrontier.preparation.joining import as_text, respelled
from ecofrontier.regions.boundaries import Boundaries, read_boundaries
from ecofrontier.regions.files import ENDINGS, SHAPEFILE_PARTS, read_shapes
from ecofrontier.study.source import DataKeys, FileKeys, Folder, RegionKeys


def read_regions(
    source: str | RegionKeys, data: DataKeys, folder: Folder, table: pd.DataFrame | None
) -> Boundaries | pd.DataFrame:
    """Boundaries, or a table of positions, pairs or travel times."""
    source = RegionKeys(file=source) if isinstance(source, str) else source
    if data.unit is None:
        raise DataError('Regions are matched by the unit\'s column. Name it: unit = "...".')
    path = folder.find(source.file)
    if path.suffix.lower() not in ENDINGS:
        given = folder.read(FileKeys(file=source.file))
        for name in given.columns[:2]:
            given = respelled(given, name, data.names)
        return given.rename(columns=data.names | {source.unit or data.unit: data.unit})
    if path.suffix.lower() == ".shp":
        for ending in SHAPEFILE_PARTS:
            if path.with_suffix(ending).exists():
                folder.find(source.file[:-4] + ending)
    shapes = read_shapes(path, source.layer)
    if source.crs is not None:
        try:
            shapes = shapes.set_crs(source.crs, allow_override=True)
        except RuntimeError:
            raise DataError(
                f'crs cannot be "{source.crs}". Use a code such as "EPSG:4326".'
            ) from None
    wanted = source.unit or data.unit
    if table is not None and not matching(shapes.columns, wanted):
        _suggest_column(shapes, table[find_column(table, data.unit, "unit")], source.file, wanted)
    label = find_column(shapes, wanted, "regions")
    return read_boundaries(respelled(shapes, label, data.names), label)


def _suggest_column(shapes: Any, units: pd.Series, file: str, wanted: str) -> None:
    names = as_text(units.drop_duplicates())
    columns = shapes.columns.drop(shapes.geometry.name)
    shared = {column: names.isin(as_text(shapes[column])).sum() for column in columns}
    best = max(shared, key=lambda column: shared[column], default="NAME")
    raise DataError(
        f'{file} has no column "{wanted}". Its columns are {", ".join(columns)}. Name the one that '
        f'holds the units, as in regions = {{ file = "{file}", unit = "{best}" }}.'
    )
