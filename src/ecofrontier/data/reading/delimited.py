"""Text with a separator between the columns."""

import csv
import io
import re
import tempfile
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ecofrontier.data.errors import DataError, counted
from ecofrontier.data.reading.cells import MISSING, number, tidy
from ecofrontier.data.reading.layout import Header, find_header, is_remark
from ecofrontier.data.reading.request import Request
from ecofrontier.data.reading.scans import count_lines, has_leading_zero, has_lone_return
from ecofrontier.data.reading.tables import as_columns, table_of_columns
from ecofrontier.data.reading.values import LONG_CODE, Cells, prevailing, proofs
from ecofrontier.data.wording import say

# Longer files are parsed by pandas, with what these first rows show.
_FIRST_ROWS = 1000
_SEPARATORS = "\t;|,"
# Before 3.1, pandas' ordinary parser can be wrong in the last digit.
_EXACT = (
    {"float_precision": "round_trip"}
    if tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1)
    else {}
)


def read_delimited(data: bytes, request: Request, stored: Path | None) -> pd.DataFrame:
    """The table in UTF-8 text. `stored` is a file that holds these very bytes, if there is one."""
    if has_lone_return(data):
        stored = None
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    separator = request.separator
    if declared := re.match(rb'"?sep=([\t -~])"?[,;]*(?=\r?\n)', data):
        data, separator = data[declared.end() :], separator or declared[1].decode()
        stored = None
    try:
        separator = separator or _separator(data[:100_000].decode(errors="ignore"))
        source = io.BytesIO(data)
        records = _records(map(bytes.decode, source), separator)
        rows = list(islice(records, _FIRST_ROWS + (request.header_row or 0)))
    except csv.Error:
        raise _unclosed(request) from None
    request.require_size(count_lines(data), max(map(len, rows), default=0))
    _require_closed(chain.from_iterable(rows), max(map(len, rows), default=0), separator, request)
    header = find_header(rows, request)
    body = rows[header.rows.stop :]
    _require_aligned(rows, header, separator, request)
    columns, mark = as_columns(body, len(header.names), request), None
    if source.tell() < len(data):
        source.seek(0)
        for _ in islice(_records(map(bytes.decode, source), separator), header.rows.stop):
            pass
        with _on_disk(data, source.tell(), stored) as file:
            columns, mark = _read_long(file, data, columns, separator, header, request)
    return table_of_columns(columns, header, rows, request, mark, plain_point=separator != ";")


@contextmanager
def _on_disk(data: bytes, start: int, stored: Path | None) -> Iterator[tuple[Path, int]]:
    """A file with the rows from `start`, and the lines to skip. pandas threads only files."""
    if stored and data.count(b"\n", 0, start) == 1:
        yield stored.absolute(), 1
        return
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "rows.csv")
        file.write_bytes(memoryview(data)[start:])
        yield file, 0


def _records(lines: Any, separator: str) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _separator(start: str) -> str:
    """The separator that cuts the most rows into the same number of cells."""

    def regularity(separator: str) -> int:
        rows = islice(_records(io.StringIO(start), separator), 200)
        widths = Counter(len(row) for row in rows if len(row) > 1)
        return max(widths.values(), default=0)

    best = max(_SEPARATORS, key=regularity)
    lines = [line.split() for line in start.split("\n")[:200] if line.strip()]
    if regularity(best):
        return best
    spaced = len(set(map(len, lines))) == 1 and len(lines[0]) > 1 and number(lines[-1][-1])
    return " " if spaced else ","


def _unclosed(request: Request) -> DataError:
    return DataError(
        say(
            '{file} has a quotation mark (") that is never closed, so rows run together. '
            "Close or delete it.",
            file=request.name,
        )
    )


def _require_closed(cells: Iterable[Any], width: int, separator: str, request: Request) -> None:
    """Two stray quotation marks make one cell of all the rows between them."""
    for cell in cells:
        if isinstance(cell, str) and "\n" in cell and cell.count(separator) >= max(width - 1, 1):
            raise _unclosed(request)


def _overfull(row: int, separator: str, request: Request) -> DataError:
    return DataError(
        say(
            "Row {row:,} of {file} has more cells than the header. Put quotation marks around "
            "any name or number with {mark} in it, or name the extra column, or set separator or "
            "header_row. If another table starts there, give it a file of its own.",
            row=row,
            file=request.name,
            mark=repr(separator),
        )
    )


def _require_aligned(
    rows: list[list[str]], header: Header, separator: str, request: Request
) -> None:
    """A separator inside a cell would move every later number into the wrong column."""
    width = max((len(rows[k]) for k in header.rows), default=len(header.names))
    named = max((k for k, name in enumerate(header.names, start=1) if name), default=width)
    short = []
    for k, row in enumerate(rows[header.rows.stop :], start=header.rows.stop + 1):
        if len(row) > width and any(map(tidy, row[named:])) and not is_remark(row[0]):
            raise _overfull(k, separator, request)
        if 1 < len(row) < width and any(header.names[len(row) :]) and any(map(number, row)):
            short.append(k)
    if short:
        request.notes.append(
            say(
                "There are fewer cells than column names in {rows}, from row {first}. The last "
                "columns are taken as missing there.",
                rows=counted(len(short), "row"),
                first=short[0],
            )
        )


def _read_long(
    source: tuple[Path, int],
    data: bytes,
    first: list[Cells],
    separator: str,
    header: Header,
    request: Request,
) -> tuple[list[Cells], str | None]:
    """The columns, as numbers where pandas cannot misread them, and their decimal mark."""
    file, skipped = source
    proved = [proofs(column[:100]) for column in first]
    mark = request.decimal or prevailing(sum(proved, Counter[str]()))
    plain = re.compile(r"-?(0|[1-9]\d{0,14})" + (rf"([{mark}]\d+)?([eE][-+]?\d+)?" if mark else ""))
    typed, named = set(), set()
    for k, column in enumerate(first):
        present = [cell.strip() for cell in column if cell not in MISSING]
        if present and sum(bool(plain.fullmatch(cell)) for cell in present) >= 0.999 * len(present):
            typed.add(k)
        elif 2 * len(present) > len(column) and not any(
            number(tidy(cell)) or cell.lower() in ("true", "false") for cell in set(present)
        ):
            named.add(k)

    def parse(typed: set[int], only: list[int] | None = None) -> dict[int, Cells]:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)
            frame = pd.read_csv(
                file,
                sep=separator,
                header=None,
                skiprows=skipped,
                compression=None,
                names=range(len(first)),
                usecols=only,
                dtype={
                    k: str if k in named else object for k in range(len(first)) if k not in typed
                },
                keep_default_na=False,
                na_values={k: list(MISSING) for k in typed},
                decimal=mark or ".",
                skipinitialspace=True,
                skip_blank_lines=False,
                **_EXACT,
            )
        # Names stay in pandas' own text arrays, which need no Python object per cell.
        return {
            k: c.array if k in named and c.dtype != object else c.to_numpy()
            for k, c in frame.items()
        }

    try:
        columns = parse(typed)
        doubtful = _doubtful({k: columns[k] for k in typed}, data, mark)
        if doubtful:
            columns |= parse(set(), doubtful)
    except pd.errors.ParserError as error:
        line = re.search(r"fields in line (\d+)", str(error))
        if not line:
            raise _unclosed(request) from None
        raise _overfull(int(line[1]) - skipped + header.rows.stop, separator, request) from None
    if b'"' in data and count_lines(data) > header.rows.stop + len(columns[0]):
        texts = (column for column in columns.values() if column.dtype.kind == "O")
        _require_closed(chain.from_iterable(texts), len(columns), separator, request)
    return list(columns.values()), mark


def _doubtful(typed: dict[int, Cells], data: bytes, mark: str | None) -> list[int]:
    """The columns to read again as text: they may hold codes, or 1.234 meaning 1234."""
    doubtful, whole = [], []
    for k, cells in typed.items():
        numbers = cells
        if cells.dtype == object:
            numbers = np.array([c for c in cells.tolist() if not isinstance(c, str)], dtype=float)
        if mark and (np.modf(numbers[:50])[0] > 0).any():
            continue
        integers = numbers.dtype.kind in "iu"
        known = numbers if integers else numbers[~np.isnan(numbers)]
        if mark is None and known.dtype.kind == "f" and b"." in data:
            doubtful.append(k)
        elif integers or (known == np.trunc(known)).all():
            if np.abs(known).max(initial=0) >= 10 ** (LONG_CODE - 1):
                doubtful.append(k)
            else:
                whole.append(k)
    return doubtful + (whole if whole and has_leading_zero(data, mark or ".") else [])
