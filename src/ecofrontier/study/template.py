"""`init`: a commented study file for a table."""

import json
import os
import re
from pathlib import Path
from typing import Any

import pandas as pd

from ecofrontier.data.errors import counted
from ecofrontier.data.reading import read_table
from ecofrontier.preparation.reshaping import year_columns
from ecofrontier.study.publishing import write_new

_PERIOD_NAMES = re.compile(r"year|period|time|date|^t$|^年$|年份|年度|时间|时期", re.IGNORECASE)
_UNIT_NAMES = re.compile(r"id$|code|dmu|unit|代码|编码|编号", re.IGNORECASE)
_STEPS = """
# Preparations run in the order written. Remove the # signs from those that you want.
# [filter_rows]
# keep = {example}
# [fill_gaps]          # between two known values of one unit
# [drop_incomplete]
# by = "rows"          # or "units", for a balanced panel

[efficiency]
model = "sbm"          # or "radial" or "ddf"
rts = "vrs"            # or "crs", "nirs" or "ndrs"
super_efficiency = true
"""


def write_template(table: Path, study: Path, **options: Any) -> None:
    """Write a study for `table`, which `read_table` reads with `options`."""
    options = {key: value for key, value in options.items() if value is not None}
    frame = read_table(table, **options)
    keys, years = proposed_keys(frame), _across_the_top(frame)
    wide = bool(years)
    unit, period = keys["unit"], None if wide else keys.get("period")
    try:
        file = Path(os.path.relpath(table, study.parent))
    except ValueError:  # on another drive
        file = table.resolve()
    lines = [
        "# Fill in inputs and outputs, then run:  ecofrontier run THIS_FILE",
        f"# The table has {counted(len(frame), 'row')} and these columns:",
        *(f"#   {_quoted(name)}: {_about(frame[name])}" for name in frame if name not in years),
        *([f"#   and {counted(len(years), 'column')} headed by years"] if wide else []),
        "\n[data]",
        *(f"{k} = {_quoted(v)}" for k, v in {"file": file.as_posix(), **options}.items()),
        f"unit = {_quoted(unit)}  # proposed: the column that names the city or region",
    ]
    if wide:
        lines += _wide_lines(frame, keys)
    elif period is not None:
        lines.append(f"period = {_quoted(period)}  # proposed")
    else:
        lines.append('# period = "year"  # none was found: the table is taken as one cross-section')
    lines += [
        '# group = "region"  # a column by which the report compares units',
        'inputs = []   # what is used up, such as ["capital", "labour", "energy"]',
        'outputs = []  # what is wanted, such as ["gdp"]',
        'bads = []     # what is not, such as ["so2", "co2"]',
        _STEPS.format(example=_quoted(_example_filter(frame, unit, period, wide)))
        + ("\n[productivity]\n" if wide or period else ""),
    ]
    write_new(study.parent, {study.name: "\n".join(lines).encode()})


def proposed_keys(frame: pd.DataFrame) -> dict[str, str]:
    """The likely unit and period for [data], and how to read any years across the top."""
    period, years = _period(frame), _across_the_top(frame)
    others = [name for name in frame if name != period and name not in years]
    unit, indicator = _unit(frame, others, period, bool(years))
    keys = {"unit": unit, "period": "year" if years else period, "indicator": indicator}
    if years and indicator is None and any(not name for name, _ in year_columns(frame).values()):
        keys["value"] = "value"
    return {key: name for key, name in keys.items() if name is not None}


def _across_the_top(frame: pd.DataFrame) -> list[str]:
    """The columns headed by years, if that is how the table holds its periods."""
    found = year_columns(frame)
    wide = _period(frame) is None and len({year for _, year in found.values()}) > 1
    return [frame.columns[position] for position in found] if wide else []


def _example_filter(frame: pd.DataFrame, unit: str, period: str | None, wide: bool) -> str:
    if wide:
        return f"year >= {min(year for _, year in year_columns(frame).values())}"
    if period is not None and frame[period].dtype.kind in "if":
        return f"`{period}` >= {frame[period].min():g}"
    return f"`{unit}` not in {frame[unit].dropna().tolist()[-1:]}"


def _wide_lines(frame: pd.DataFrame, keys: dict[str, str]) -> list[str]:
    lines = ['period = "year"  # the years across the top become this column']
    if indicator := keys.get("indicator"):
        lines.append(f"indicator = {_quoted(indicator)}  # each of these becomes a column:")
        lines += [f"#   {_quoted(str(name))}" for name in frame[indicator].unique()[:100]]
    elif "value" in keys:
        lines.append(
            'value = "value"  # a name for the numbers; add other files with [[data.join]]'
        )
    return lines


def _period(frame: pd.DataFrame) -> str | None:
    def fit(name: str) -> int:
        column = frame[name].dropna()
        yearly = column.dtype.kind in "if" and column.isin(range(1900, 2101)).all()
        dated = (yearly or column.dtype.kind == "M") and column.duplicated().any()
        return 2 * dated + bool(_PERIOD_NAMES.search(name) and column.nunique() <= len(frame) / 2)

    best = max((name for name in frame if frame[name].nunique() > 1), key=fit, default=None)
    return best if best is not None and fit(best) else None


def _unit(
    frame: pd.DataFrame, names: list[str], period: str | None, wide: bool
) -> tuple[str, str | None]:
    """The column that identifies rows, and the one that names stacked indicators if any."""
    names = [name for name in names if frame[name].dtype.kind != "f"] or list(frame.columns)
    names.sort(key=lambda name: (frame[name].dtype.kind != "O", not _UNIT_NAMES.search(name)))
    texts = [name for name in names if frame[name].dtype.kind == "O"]
    labels = texts[::-1] if wide else []
    for name in sorted(names, key=lambda name: name not in texts or frame[name].isna().any()):
        if not frame.duplicated([name, period] if period else name).any():
            return name, None
    for name in sorted(labels, key=lambda name: -frame[name].nunique()):
        for other in labels:
            if not frame.duplicated([name, other]).any():
                return name, other
    return max(texts or names, key=lambda name: frame[name].nunique()), None


def _about(column: pd.Series) -> str:
    missing = f", {column.isna().sum():,} missing" if column.isna().any() else ""
    if column.dtype.kind in "if" and column.notna().any():
        return f"numbers from {column.min():.7g} to {column.max():.7g}{missing}"
    example = "".join(f", such as {_quoted(str(value)[:40])}" for value in column.dropna()[:1])
    return f"{counted(column.nunique(), 'different value')}{example}{missing}"


def _quoted(value: object) -> str:
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
