"""Tables as the sheets of an Excel workbook, in which text stays text.

XlsxWriter makes the workbook and its empty sheets. The rows are put in as XML a column at a time,
which is several times quicker than its call for each cell.
"""

import io
import math
import re
from collections.abc import Iterator
from typing import Any
from xml.sax.saxutils import escape
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pandas as pd
import xlsxwriter
from xlsxwriter.utility import xl_col_to_name, xl_range

_SHEET_ROWS = 1_048_575  # Excel's limit, less the header
_SHEET_NAME = 31
_CELL_TEXT = 32_767
_BLOCK = 20_000  # rows
# What XML forbids or would change, and text that looks like Excel's own escape for it.
_ESCAPED = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9a-fA-F]{4}_)")


class Workbook:
    def __init__(self) -> None:
        self._sheets: dict[str, pd.DataFrame] = {}

    def add(self, wanted: str, frame: pd.DataFrame) -> list[str]:
        """Put a table on as many sheets as it needs, and return their names."""
        names = []
        for start in range(0, max(len(frame), 1), _SHEET_ROWS):
            names.append(self._free_name(wanted))
            self._sheets[names[-1]] = frame.iloc[start : start + _SHEET_ROWS]
        return names

    def content(self) -> bytes:
        empty, file = io.BytesIO(), io.BytesIO()
        with xlsxwriter.Workbook(empty, {"in_memory": True}) as book:
            bold = book.add_format({"bold": True, "bottom": 1})
            for name, frame in self._sheets.items():
                sheet = book.add_worksheet(name)
                sheet.freeze_panes(1, 0)
                sheet.set_row(0, None, bold)
                for position, heading in enumerate(frame.columns):
                    sheet.set_column(position, position, max(12, min(40, len(str(heading)) + 3)))
        frames = {f"xl/worksheets/sheet{n}.xml": f for n, f in enumerate(self._sheets.values(), 1)}
        with ZipFile(empty) as source, ZipFile(file, "w", ZIP_DEFLATED, compresslevel=2) as target:
            for name in source.namelist():
                xml = source.read(name).decode()
                with target.open(name, "w") as part:
                    for piece in _filled(xml, frames[name]) if name in frames else [xml]:
                        part.write(piece.encode())
        return file.getvalue()

    def _free_name(self, wanted: str) -> str:
        taken = {name.casefold() for name in self._sheets}
        name, number = wanted[:_SHEET_NAME], 1
        while name.casefold() in taken:
            number += 1
            name = f"{wanted[: _SHEET_NAME - 4]}_{number}"
        return name


def _filled(sheet: str, frame: pd.DataFrame) -> Iterator[str]:
    """An empty sheet's XML, with the table in place of its one bold row."""
    letters = [xl_col_to_name(position) for position in range(frame.shape[1])]
    extent = xl_range(0, 0, len(frame), max(len(letters) - 1, 0))
    sheet = re.sub('<dimension ref="[^"]*"', f'<dimension ref="{extent}"', sheet)
    before, bold, after = re.split(r'<sheetData>.* s="(\d+)".*</sheetData>', sheet)
    headings = (
        f'<c r="{letter}1" s="{bold}"{_cell(str(heading))}'
        for letter, heading in zip(letters, frame.columns, strict=True)
    )
    yield f'{before}<sheetData><row r="1">{"".join(headings)}</row>'
    cells = "".join(f'<c r="{letter}{{0}}"{{{k}}}' for k, letter in enumerate(letters, 1))
    row = f'<row r="{{0}}">{cells}</row>'
    for start in range(0, len(frame), _BLOCK):
        block = frame.iloc[start : start + _BLOCK]
        numbers = map(str, range(start + 2, start + 2 + len(block)))
        yield "".join(map(row.format, numbers, *(_cells(column) for _, column in block.items())))
    yield f"</sheetData>{after}"


def _cells(column: pd.Series) -> list[str]:
    if column.dtype == object:  # in which 1 and True would count as one value
        return [_cell(value) for value in column.tolist()]
    codes, values = pd.factorize(column.astype(str) if column.dtype.kind == "M" else column)
    return np.array([*map(_cell, values.tolist()), _cell(None)], object)[codes].tolist()


def _cell(value: Any) -> str:
    """A cell's XML after its address."""
    if isinstance(value, float) and math.isfinite(value):
        return f"><v>{value}</v></c>"
    if isinstance(value, bool | np.bool_):
        return f' t="b"><v>{int(value)}</v></c>'
    if isinstance(value, int | np.integer):
        return f"><v>{value}</v></c>"
    if pd.isna(value) is True or not str(value):
        return "/>"
    text = _ESCAPED.sub(lambda found: f"_x{ord(found[0]):04X}_", str(value)[:_CELL_TEXT])
    return f' t="inlineStr"><is><t xml:space="preserve">{escape(text)}</t></is></c>'
