"""Result tables as a workbook and as CSV files, in which text stays text."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from ecofrontier.data.result import Result
from ecofrontier.data.wording import spoken
from ecofrontier.report.methods import setting_text
from ecofrontier.report.workbook import Workbook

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
    book = Workbook()
    about = [("", "note", spoken("The data are simulated."))] if simulated else []
    for step, result in results.items():
        about.append((step, "method", spoken(result.name)))
        about += [(step, key, setting_text(value)) for key, value in result.specification.items()]
        about += [(step, "note", spoken(note)) for note in result.notes]
        for table, frame in result.tables.items():
            sheets = book.add(f"{step}_{table}" if step else table, frame)
            about.append((step, f"table {table}", f"on the sheet {', '.join(sheets)}"))
    book.add("about", pd.DataFrame(about, columns=["step", "item", "value"]))
    return book.content()


def table_workbook_bytes(frame: pd.DataFrame) -> bytes:
    book = Workbook()
    book.add("table", frame)
    return book.content()
