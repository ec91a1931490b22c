"""Web pages and XML spreadsheets, which many sites offer under the name .xls."""

from html.parser import HTMLParser

import pandas as pd

from ecofrontier.data.errors import DataError
from ecofrontier.data.reading.archives import Merged
from ecofrontier.data.reading.cells import number, tidy
from ecofrontier.data.reading.request import Request
from ecofrontier.data.reading.tables import table_of_rows
from ecofrontier.data.reading.workbooks import fill_down
from ecofrontier.data.wording import say


class _Table:
    def __init__(self) -> None:
        self.rows: list[list[str]] = []
        self.merged: list[Merged] = []
        self.covered_until: dict[int, int] = {}  # column -> last row under a merged cell
        self.open_cell: int | None = None
        self.width = 0


class _Page(HTMLParser):
    def __init__(self, request: Request) -> None:
        super().__init__()
        self.request = request
        self.tables: list[_Table] = []
        self._open: list[_Table] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "table":
            self._open.append(_Table())
            self.tables.append(self._open[-1])
        elif self._open and tag in ("tr", "row"):
            self._open[-1].rows.append([])
            self._open[-1].open_cell = None
        elif self._open and self._open[-1].rows and tag in ("td", "th", "cell"):
            self._start_cell(self._open[-1], {k: int(v) for k, v in attrs if v and v.isdecimal()})
        elif tag == "br":
            self.handle_data(" ")
        elif tag == "sup":  # a footnote's number must not join the figure's digits
            self.handle_data("[")

    def _start_cell(self, table: _Table, given: dict[str, int]) -> None:
        row, line = table.rows[-1], len(table.rows) - 1
        column = max(len(row), given.get("ss:index", 1) - 1)
        while "ss:index" not in given and table.covered_until.get(column, -1) >= line:
            column += 1
        end = column + (given.get("colspan") or given.get("ss:mergeacross", 0) + 1)
        table.width = max(table.width, end)
        self.request.require_size(line + 1, table.width)
        row.extend([""] * (end - len(row)))
        table.open_cell = column
        if down := (given.get("rowspan") or 1) - 1 or given.get("ss:mergedown", 0):
            table.merged.append(((line, column), (line + down, column)))
            table.covered_until.update(dict.fromkeys(range(column, end), line + down))

    def handle_endtag(self, tag: str) -> None:
        if self._open and tag == "table":
            self._open.pop()
        elif self._open and tag in ("td", "th", "cell"):
            self._open[-1].open_cell = None
        elif tag == "sup":
            self.handle_data("]")

    def handle_data(self, data: str) -> None:
        if self._open and (column := self._open[-1].open_cell) is not None:
            self._open[-1].rows[-1][column] += data


def read_webpage(text: str, request: Request) -> pd.DataFrame:
    page = _Page(request)
    page.feed(text)
    tables = [table for table in page.tables if table.width > 1 and len(table.rows) > 1]
    tables = [t for t in tables if any(number(tidy(c)) for r in t.rows for c in r)] or tables
    if len(tables) != 1 or text.startswith("MIME"):
        raise DataError(
            say(
                "{file} is a web page that does not hold exactly one readable table. "
                "Open it in Excel or WPS, and save the data as xlsx.",
                file=request.name,
            )
        )
    fill_down(tables[0].rows, tables[0].merged)
    return table_of_rows(tables[0].rows, request)
