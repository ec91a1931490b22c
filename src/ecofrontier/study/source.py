"""[data]: the files that the study's table is assembled from, and what its columns are."""

import glob
from pathlib import Path
from typing import Any

import pandas as pd

from ecofrontier.data.columns import Names, as_names, find_column, matching
from ecofrontier.data.errors import DataError, Problems, counted
from ecofrontier.data.files import file_digest, read_bytes
from ecofrontier.data.reading import read_table
from ecofrontier.data.wording import say
from ecofrontier.preparation.joining import join, respelled
from ecofrontier.preparation.prepared import Prepared
from ecofrontier.preparation.reshaping import to_long, year_columns
from ecofrontier.study.schema import Schema, schema_of

_Reading: Any = schema_of(read_table)


class FileKeys(_Reading):
    """A file, and `read_table`'s keywords for it."""

    file: str
    rename: dict[str, str] = {}  # noqa: RUF012 (pydantic copies it)


class PanelFileKeys(FileKeys):
    unit: str | None = None
    period: str | None = None
    value: str | None = None
    indicator: str | None = None
    year: int | None = None
    columns: Names | None = None
    zero_is_missing: bool | Names = False


class JoinKeys(PanelFileKeys):
    on: str | None = None


class RegionKeys(Schema):
    file: str
    unit: str | None = None
    layer: str | None = None
    crs: str | None = None


class DataKeys(PanelFileKeys):
    file: str = ""  # a study of land cover alone has only regions
    regions: str | RegionKeys | None = None
    group: str | None = None
    inputs: Names = ()
    outputs: Names = ()
    bads: Names = ()
    simulated: bool = False
    join: tuple[JoinKeys, ...] = ()
    names: dict[str, str | int] = {}  # noqa: RUF012


class Folder:
    """Reads the files that a study names, and remembers their hashes and what was set aside."""

    def __init__(self, study: Path) -> None:
        self._folder = study.parent
        self.hashes: dict[str, str] = {}
        self.notes: list[str] = []

    def find(self, name: str) -> Path:
        # A study written on Windows also runs elsewhere.
        path = self._folder / name.replace("\\", "/")
        if name not in self.hashes:
            if not path.is_file():
                read_bytes(path)  # says why
            self.hashes[name] = file_digest(path)
        return path

    def resolved(self, value: Any) -> Any:
        """`value` with each file name in it, or pattern such as tiles/*.tif, as its paths."""
        if isinstance(value, dict):
            return {key: self.resolved(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            nested = [self.resolved(item) for item in value]
            return [
                path for item in nested for path in (item if isinstance(item, list) else [item])
            ]
        if not isinstance(value, str) or "." not in value:
            return value
        pattern = value.replace("\\", "/")
        names = sorted(glob.glob(pattern, root_dir=self._folder)) if "*" in value else []  # noqa: PTH207
        return [self.find(name) for name in names] or self.find(value)

    def read(self, source: FileKeys) -> pd.DataFrame:
        options = {key: getattr(source, key) for key in _Reading.model_fields}
        frame = read_table(self.find(source.file), **options)
        notes = [
            say("{file}: {note}", file=source.file, note=note)
            for note in frame.attrs.pop("notes", ())
        ]
        self.notes += [note for note in notes if note not in self.notes]
        renamed = {find_column(frame, old, "rename"): new for old, new in source.rename.items()}
        return frame.rename(columns=renamed)


def assemble(data: DataKeys, folder: Folder) -> tuple[pd.DataFrame, list[Prepared]]:
    """The study's table before preparation, and the joins that made it."""
    wanted = [name for name in (data.group, *(other.on for other in data.join)) if name]
    table = _long(data, folder, data.unit, data.period, wanted)
    if data.unit is None:
        if data.join or data.names:
            raise DataError('Joins and names need the unit\'s column. Name it: unit = "...".')
        return table, []
    table = respelled(table, find_column(table, data.unit, "unit"), data.names)
    joins, problems = [], Problems()
    for source in data.join:
        with problems.collect(f"Joining {source.file}: "):
            other = _long(source, folder, source.on or data.unit, data.period, wanted)
            keys = {"unit": data.unit, "period": data.period, "on": source.on}
            joins.append(join(table, other=other, names=data.names, **keys))  # type: ignore[arg-type]
            table = joins[-1].frame
    problems.raise_any()
    return table, joins


def _long(
    source: PanelFileKeys, folder: Folder, unit: str | None, period: str | None, wanted: list[str]
) -> pd.DataFrame:
    """One file with a row per unit and period, whose key columns have the study's names."""
    frame = folder.read(source)
    if source.unit != unit and source.unit is not None:
        frame = _renamed(frame, find_column(frame, source.unit, "unit"), unit)
    if source.period not in (period, None):
        frame = _renamed(frame, find_column(frame, str(source.period), "period"), period)
    chosen = as_names(source.columns or ())
    undated = period is not None and not matching(frame.columns, period)
    if source.year is not None:
        if not undated:
            raise DataError("year is for a file with no period column, in a study with a period.")
        frame = frame.assign(**{str(period): source.year})
    elif source.value or source.indicator or (undated and len(year_columns(frame)) > 1):
        if unit is None or period is None:
            raise DataError("A table with years across the top needs unit and period in [data].")
        keep = [found for name in (*wanted, *chosen) for found in matching(frame.columns, name)]
        keep = [name for name in dict.fromkeys(keep) if not matching([name], unit)]
        stacked: dict[str, Any] = {"value": source.value, "indicator": source.indicator}
        frame = to_long(frame, unit=unit, period=period, keep=keep, **stacked)
    keys = [found for name in (unit, period) if name for found in matching(frame.columns, name)]
    if chosen:
        names = [find_column(frame, name, "columns") for name in chosen]
        frame = frame[list(dict.fromkeys(keys + names))]
    return _without_zeros(frame, source, keys, folder)


def _renamed(frame: pd.DataFrame, old: str, new: str | None) -> pd.DataFrame:
    """The file's own column of the study's name, if it has one, makes way."""
    taken = {name: f"{name}_other" for name in matching(frame.columns, new)}
    return frame.rename(columns=taken | {old: new or old})


def _without_zeros(
    frame: pd.DataFrame, source: PanelFileKeys, keys: list[str], folder: Folder
) -> pd.DataFrame:
    if source.zero_is_missing is False:
        return frame
    if source.zero_is_missing is True:
        names = [name for name in frame.select_dtypes("number") if name not in keys]
    else:
        names = [find_column(frame, n, "zero_is_missing") for n in as_names(source.zero_is_missing)]
    zeros = frame[names] == 0
    folder.notes.append(
        say(
            "{file}: {zeros} read as missing.",
            file=source.file,
            zeros=counted(int(zeros.sum().sum()), "zero"),
        )
    )
    return frame.assign(**{name: frame[name].mask(zeros[name]) for name in names})
