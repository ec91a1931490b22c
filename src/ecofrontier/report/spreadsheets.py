"""Result tables as a workbook and as CSV files, in which text stays text."""

import io
import math
from collections.abc import Mapping
from typing import Any

import pandas as pd
import xlsxwriter

from ecofrontier.data.result import Result
from ecofrontier.data.wording import spoken
from ecofrontier.report.methods import setting_text

_SHEET_ROWS = 1_048_575  # Excel's limit, less the header
_SHEET_NAME = 31
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def csv_bytes(frame: pd.DataFrame) -> bytes:
    """UTF-8 with the mark that Excel needs. An apostrophe precedes text that would be a formula."""

    def guarded(value: Any) -> Any:
        return (
            f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_STARTS) else value
        )

    safe = frame.rename(columns=guarded)
    for name, column in safe.items():
        if column.dtype.kind == "O" and any(guarded(v) is not v for v in column.unique()):
            safe[name] = column.map(guarded)
    return safe.to_csv(index=False, lineterminator="\r\n").encode("utf-8-sig")


def workbook_bytes(results: Mapping[str, Result], simulated: bool = False) -> bytes:
    """A sheet for each table, named STEP_TABLE, then "about". An empty step name is left out."""
    file = io.BytesIO()
    about = [("", "note", spoken("The data are simulated."))] if simulated else []
    with xlsxwriter.Workbook(file, {"constant_memory": True}) as book:
        for step, result in results.items():
            about.append((step, "method", spoken(result.name)))
            about += [
                (step, key, setting_text(value)) for key, value in result.specification.items()
            ]
            about += [(step, "note", spoken(note)) for note in result.notes]
            for table, frame in result.tables.items():
                sheets = _write_sheets(book, f"{step}_{table}" if step else table, frame)
                about.append((step, f"table {table}", f"on the sheet {', '.join(sheets)}"))
        notes = pd.DataFrame(about, columns=["step", "item", "value"])
        _write_sheets(book, "about", notes)
    return file.getvalue()


def table_workbook_bytes(frame: pd.DataFrame) -> bytes:
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"constant_memory": True}) as book:
        _write_sheets(book, "table", frame)
    return file.getvalue()


def _write_sheets(book: Any, wanted: str, frame: pd.DataFrame) -> list[str]:
    """Write a table on as many sheets as it needs, and return their names."""
    names = []
    for start in range(0, max(len(frame), 1), _SHEET_ROWS):
        names.append(_free_name(book, wanted))
        _write_sheet(book, names[-1], frame.iloc[start : start + _SHEET_ROWS])
    return names


def _free_name(book: Any, wanted: str) -> str:
    taken = {sheet.name.casefold() for sheet in book.worksheets()}
    name, number = wanted[:_SHEET_NAME], 1
    while name.casefold() in taken:
        number += 1
        name = f"{wanted[: _SHEET_NAME - 4]}_{number}"
    return name


def _write_sheet(book: Any, name: str, frame: pd.DataFrame) -> None:
    sheet = book.add_worksheet(name)
    bold, plain = book.add_format({"bold": True, "bottom": 1}), book.add_format()
    sheet.freeze_panes(1, 0)

    def text(row: int, column: int, value: str, style: Any = None) -> None:
        if value.startswith("<r>"):  # XlsxWriter would take this for its own markup
            sheet.write_rich_string(row, column, value[:1], plain, value[1:])
        elif value:
            sheet.write_string(row, column, value, style)

    def number(row: int, column: int, value: float) -> None:
        if math.isfinite(value):
            sheet.write_number(row, column, value)
        elif not math.isnan(value):
            text(row, column, str(value))

    def anything(row: int, column: int, value: Any) -> None:
        if isinstance(value, str):
            text(row, column, value)
        elif isinstance(value, bool):
            sheet.write_boolean(row, column, value)
        elif isinstance(value, int | float):
            number(row, column, value)
        elif not pd.isna(value):
            text(row, column, str(value))

    writers, columns = [], []
    for position, (heading, values) in enumerate(frame.items()):
        sheet.set_column(position, position, max(12, min(40, len(str(heading)) + 3)))
        text(0, position, str(heading), bold)
        writers.append(number if values.dtype == float else anything)
        columns.append((values.astype(str) if values.dtype.kind == "M" else values).tolist())
    for row, cells in enumerate(zip(*columns, strict=True), start=1):
        for position, value in enumerate(cells):
            writers[position](row, position, value)
