"""Text with a separator between the columns."""

import csv
import io
import re
import tempfile
import warnings
from collections import Counter
from collections.abc import Iterable
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ecofrontier.data.errors import DataError, counted
from ecofrontier.data.reading.cells import MISSING, number, tidy
from ecofrontier.data.reading.layout import Header, find_header, is_remark
from ecofrontier.data.reading.request import Request
from ecofrontier.data.reading.tables import as_columns, table_of_columns
from ecofrontier.data.reading.values import LONG_CODE, Cells, prevailing, proofs

# Longer files are parsed by pandas, with what these first rows show.
_FIRST_ROWS = 1000
_SEPARATORS = "\t;|,"
# Before 3.1, pandas' ordinary parser can be wrong in the last digit.
_EXACT = (
    {"float_precision": "round_trip"}
    if tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1)
    else {}
)


def read_delimited(data: bytes, request: Request) -> pd.DataFrame:
    """The table in UTF-8 text."""
    if b"\r" in data and re.search(rb"\r(?!\n)", data):
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    separator = request.separator
    if declared := re.match(rb'"?sep=([\t -~])"?[,;]*(?=\r?\n)', data):
        data, separator = data[declared.end() :], separator or declared[1].decode()
    try:
        separator = separator or _separator(data[:100_000].decode(errors="ignore"))
        source = io.BytesIO(data)
        records = _records(map(bytes.decode, source), separator)
        rows = list(islice(records, _FIRST_ROWS + (request.header_row or 0)))
    except csv.Error:
        raise _unclosed(request) from None
    request.require_size(data.count(b"\n"), max(map(len, rows), default=0))
    _require_closed(chain.from_iterable(rows), max(map(len, rows), default=0), separator, request)
    header = find_header(rows, request)
    body = rows[header.rows.stop :]
    _require_aligned(rows, header, separator, request)
    columns, mark = as_columns(body, len(header.names), request), None
    if source.tell() < len(data):
        source.seek(0)
        for _ in islice(_records(map(bytes.decode, source), separator), header.rows.stop):
            pass
        # pandas uses several cores only on a named file that holds nothing but the rows.
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "rows.csv")
            file.write_bytes(memoryview(data)[source.tell() :])
            columns, mark = _read_long(file, data, columns, separator, header, request)
    return table_of_columns(columns, header, rows, request, mark, plain_point=separator != ";")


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
        f'{request.name} has a quotation mark (") that is never closed, so rows run together. '
        "Close or delete it."
    )


def _require_closed(cells: Iterable[Any], width: int, separator: str, request: Request) -> None:
    """Two stray quotation marks make one cell of all the rows between them."""
    for cell in cells:
        if isinstance(cell, str) and "\n" in cell and cell.count(separator) >= max(width - 1, 1):
            raise _unclosed(request)


def _overfull(row: int, separator: str, request: Request) -> DataError:
    return DataError(
        f"Row {row:,} of {request.name} has more cells than the header. Put quotation marks "
        f"around any name or number with {separator!r} in it, or name the extra column, or set "
        "separator or header_row."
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
            f"There are fewer cells than column names in {counted(len(short), 'row')}, from row "
            f"{short[0]}. The last columns are taken as missing there."
        )


def _read_long(
    file: Path, data: bytes, first: list[Cells], separator: str, header: Header, request: Request
) -> tuple[list[Cells], str | None]:
    """The columns, as numbers where pandas cannot misread them, and their decimal mark."""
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
        raise _overfull(int(line[1]) + header.rows.stop, separator, request) from None
    if b'"' in data and data.count(b"\n") > header.rows.stop + len(columns[0]):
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
        known = numbers[~np.isnan(numbers)]
        if mark is None and known.dtype.kind == "f" and b"." in data:
            doubtful.append(k)
        elif (known == np.trunc(known)).all():
            if np.abs(known).max(initial=0) >= 10 ** (LONG_CODE - 1):
                doubtful.append(k)
            else:
                whole.append(k)
    return doubtful + (whole if whole and _has_leading_zero(data, mark or ".") else [])


def _has_leading_zero(data: bytes, mark: str) -> bool:
    codes = np.frombuffer(data, np.uint8)
    inside = np.zeros(256, dtype=bool)
    inside[list(b"0123456789-+" + mark.encode())] = True
    for start in range(0, len(codes), 2**17):
        part = codes[start : start + 2**17 + 2]
        found = (part[1:-1] == ord("0")) & (part[2:] - ord("0") < 10) & (part[:-2] - ord("0") > 9)
        before = part[:-2][found]
        if (~inside[before] & (before < ord("A"))).any() or (before == ord("|")).any():
            return True
    return False
