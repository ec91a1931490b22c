"""The study's table as the page shows it, and the cells that a problem speaks of."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook

from ecofrontier.data.errors import DataError, Problems
from ecofrontier.data.keys import Keys
from ecofrontier.data.wording import in_both
from ecofrontier.preparation.joining import as_text
from ecofrontier.regions.files import ENDINGS, read_shapes
from ecofrontier.study.plan import read_plan
from ecofrontier.study.source import DataKeys, Folder, assemble
from ecofrontier.study.study import Study
from ecofrontier.study.template import proposed_keys

MOST_ROWS = 100


def proposal(path: Path) -> dict[str, Any]:
    frame = Folder(path).read(_data(path))
    return {"keys": proposed_keys(frame), "columns": [str(name) for name in frame]}


def preview(path: Path) -> dict[str, Any]:
    data, table, folder = _prepared(path)
    return {
        "count": len(table),
        "columns": [_about(str(name), column) for name, column in table.items()],
        "rows": _shown(table.head(MOST_ROWS)),
        "notes": [in_both(note) for note in folder.notes],
        "mapColumns": _map_columns(data, table, folder),
    }


def sheets(path: Path) -> list[str]:
    with suppress(CalamineError, OSError), CalamineWorkbook.from_path(path) as workbook:
        return workbook.sheet_names
    return []


def located(problems: tuple[str, ...], path: Path) -> list[dict[str, Any]]:
    """Each problem's text, with the rows of the table that it is about if it names a cell."""
    found: list[dict[str, Any]] = [{"text": in_both(problem)} for problem in problems]
    with suppress(DataError):
        data, table, _ = _prepared(path)
        keys = Keys(table, unit=data.unit or "", period=data.period)
        for problem, entry in zip(problems, found, strict=True):
            entry.update(_cells(problem, table, keys))
    return found


def _data(path: Path) -> DataKeys:
    problems = Problems()
    data = read_plan(path, problems).data
    if data is None:
        raise DataError(*problems.found)
    return data


def _prepared(path: Path) -> tuple[DataKeys, pd.DataFrame, Folder]:
    """The table after its preparations or, while those cannot run, before them."""
    plan, data, folder = read_plan(path, Problems()), _data(path), Folder(path)
    with suppress(DataError):
        return data, Study(plan, data.model_copy(update={"regions": None}), folder).table, folder
    return data, assemble(data, folder)[0], folder


def _about(name: str, column: pd.Series) -> dict[str, Any]:
    plain = column.dtype.kind in "ifO"
    numbers = pd.to_numeric(column, errors="coerce").dropna() if plain else column[:0]
    numeric = len(numbers) > column.count() / 2
    return {
        "name": name,
        "empty": int(column.isna().sum()),
        "distinct": column.nunique(),
        "range": [_text(numbers.min()), _text(numbers.max())] if numeric else None,
        "texts": int(column.count()) - len(numbers) if numeric else 0,
        "example": "".join(_text(value) for value in column.dropna().head(1)),
    }


def _text(value: Any) -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, float):
        return f"{value:.6g}" if abs(value) < 1e5 else f"{value:.0f}"
    return str(value)[:200]


def _shown(table: pd.DataFrame) -> list[list[str]]:
    return [[_text(value) for value in row] for row in table.itertuples(index=False)]


def _map_columns(data: DataKeys, table: pd.DataFrame, folder: Folder) -> list[tuple[str, int]]:
    """The map's columns, with how many of the units each names: the likeliest first."""
    file = str(getattr(data.regions, "file", data.regions))
    if not file.lower().endswith(ENDINGS) or data.unit not in table:
        return []
    with suppress(DataError):  # the study's check tells of it
        shapes = read_shapes(folder.find(file), getattr(data.regions, "layer", None))
        units = as_text(table[data.unit].dropna().drop_duplicates())
        names = shapes.columns.drop(shapes.geometry.name)
        shared = [(name, int(units.isin(as_text(shapes[name])).sum())) for name in names]
        return sorted(shared, key=lambda pair: -pair[1])
    return []


def _cells(problem: str, table: pd.DataFrame, keys: Keys) -> dict[str, Any]:
    """A message names its first cell and counts the rest, which are those of the same kind."""
    named = [name for name in table if re.search(rf"(^| ){re.escape(str(name))} is ", problem)]
    if not named or " for " not in problem:
        return {}
    name, place = (
        max(named, key=lambda name: len(str(name))),
        f" for {problem.split(' for ', 1)[1]}",
    )
    rows = (r for r in range(len(table)) if _begins(place, f" for {keys.describe(r)}"))
    if (first := next(rows, None)) is None:
        return {}
    values = pd.to_numeric(table[name], errors="coerce").to_numpy(float, na_value=np.nan)
    tests = [table[name].isna().to_numpy(), ~np.isfinite(values), values < 0, values == 0]
    kinds = np.select(tests, ["empty", "text", "negative", "zero"], "other")
    more = re.search(r"and in ([\d,]+) more row", problem)
    count = 1 + (int(more[1].replace(",", "")) if more else 0)
    alike = np.flatnonzero(kinds == kinds[first])
    marked = alike[:MOST_ROWS] if len(alike) == count else [first]
    columns = list(dict.fromkeys([*keys.names, name]))
    shown = _shown(table[columns].iloc[marked])
    return {"kind": str(kinds[first]), "count": count, "columns": columns, "rows": shown}


def _begins(text: str, start: str) -> bool:
    return text.startswith(start) and text[len(start) :].startswith((".", ",", " ("))
