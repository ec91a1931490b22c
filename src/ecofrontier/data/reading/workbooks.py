"""Workbooks: xlsx, xls and ods."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterable
from typing import Any
from xml.etree.ElementTree import ParseError

import pandas as pd
from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    MergedCellsNotSupported,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from ecofrontier.data.columns import matching
from ecofrontier.data.errors import DataError, suggestion, typed_listing
from ecofrontier.data.reading.archives import Merged, Survey, survey
from ecofrontier.data.reading.cells import number, tidy, year
from ecofrontier.data.reading.layout import Rows
from ecofrontier.data.reading.request import Request
from ecofrontier.data.reading.tables import table_of_rows
from ecofrontier.data.wording import say, typed

_ABOUT = re.compile(
    r"notes?|about|read ?me|metadata.*|sources?|(数据|指标)?(说明|来源)|备注|注释", re.I
)
_DAMAGE = (
    CalamineError,
    zipfile.BadZipFile,
    zlib.error,
    ParseError,
    LookupError,
    EOFError,
    OSError,
)


def read_workbook(raw: bytes, request: Request) -> pd.DataFrame:
    try:
        rows = _load(raw, request)
    except (PasswordError, PermissionError, RuntimeError):
        raise _protected(request) from None
    except _DAMAGE:
        if "EncryptedPackage".encode("utf-16-le") in raw:
            raise _protected(request) from None
        raise DataError(
            say(
                "{file} is damaged, or is not a workbook. Download it again, or open it with "
                "Excel's Open and Repair and save it as xlsx.",
                file=request.name,
            )
        ) from None
    return table_of_rows(rows, request)


def _protected(request: Request) -> DataError:
    return DataError(
        say(
            "{file} is protected by a password. Open it in Excel or WPS, remove the protection "
            "or copy the cells to a new workbook, and save that as xlsx.",
            file=request.name,
        )
    )


def _load(raw: bytes, request: Request) -> Rows:
    surveys = survey(raw, request) if raw.startswith(b"PK") else []
    book = CalamineWorkbook.from_filelike(io.BytesIO(raw))
    surveyed = dict(zip(book.sheet_names, surveys, strict=False))

    def rows_of(name: str) -> Rows:
        found = surveyed.get(name, Survey())
        request.require_size(found.rows, found.columns)
        try:
            sheet = book.get_sheet_by_name(name, load_merged_cells=True)
            merged = sheet.merged_cell_ranges
        except MergedCellsNotSupported:
            sheet, merged = book.get_sheet_by_name(name, load_merged_cells=False), found.merged
        rows = sheet.to_python(skip_empty_area=False)
        fill_down(rows, merged)
        return rows

    if request.sheet is not None:
        names = matching(book.sheet_names, request.sheet)
        if len(names) != 1:
            hint = suggestion(request.sheet, book.sheet_names)
            raise DataError(
                say(
                    '{file} has no sheet "{sheet}". {hint}',
                    file=request.name,
                    sheet=typed(request.sheet),
                    hint=hint,
                )
            )
        name, rows = names[0], rows_of(names[0])
    else:
        sheets = [s for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
        hidden = [s.name for s in sheets if s.visible != SheetVisibleEnum.Visible]
        request.notes.extend(
            say('The hidden sheet "{name}" was not read.', name=typed(name)) for name in hidden
        )
        shown = {s.name: rows_of(s.name) for s in sheets if s.name not in hidden}
        name = _data_sheet(shown, request)
        rows = shown[name]
    if place := surveyed.get(name, Survey()).uncalculated:
        raise DataError(
            say(
                '{file} has formulas that were never calculated, from {place} of "{sheet}". '
                "Open it in Excel or WPS and save it, which stores their values.",
                file=request.name,
                place=place,
                sheet=typed(name),
            )
        )
    return rows


def _data_sheet(sheets: dict[str, Rows], request: Request) -> str:
    filled = [name for name, rows in sheets.items() if any(any(map(tidy, row)) for row in rows)]
    if not filled:
        raise DataError(say("{file} is empty.", file=request.name))
    tables = [name for name in filled if _has_figures(sheets[name])] or filled
    tables = [name for name in tables if not _ABOUT.fullmatch(name.strip())] or tables
    if len(tables) > 1:
        raise DataError(
            say(
                '{file} has data on the sheets {sheets}. Choose one, as in sheet="{first}".',
                file=request.name,
                sheets=typed_listing(tables),
                first=typed(tables[0]),
            )
        )
    request.notes.extend(
        say('The sheet "{name}" was taken for notes, and not read.', name=typed(name))
        for name in filled
        if name != tables[0]
    )
    return tables[0]


def _has_figures(rows: Rows) -> bool:
    filled = ([text for cell in row if (text := tidy(cell))] for row in rows)
    return any(len(texts) > 1 and any(map(number, texts)) for texts in filled)


def fill_down(rows: list[list[Any]], merged: Iterable[Merged]) -> None:
    """Repeat a merged name, code or year in each of its rows. A merged amount is not repeated."""
    for (top, left), (bottom, _) in merged:
        if top >= len(rows) or left >= len(rows[top]):
            continue
        text = tidy(rows[top][left])
        is_code = text.isdecimal() and not any(map(tidy, rows[top][:left]))
        if is_code or year(text) or not number(text):
            for row in rows[top + 1 : bottom + 1]:
                if left < len(row) and any(map(tidy, row)):
                    row[left] = rows[top][left]
