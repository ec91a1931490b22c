"""`read_table`: a file, as people save it, as a DataFrame."""

import re
from os import PathLike
from pathlib import Path
from typing import Literal

import pandas as pd

from ecofrontier.data.errors import DataError, listing, require_choice
from ecofrontier.data.files import as_utf8, read_bytes
from ecofrontier.data.reading.delimited import read_delimited
from ecofrontier.data.reading.request import Request
from ecofrontier.data.reading.typed import read_parquet, read_stata
from ecofrontier.data.reading.webpages import read_webpage
from ecofrontier.data.reading.workbooks import read_workbook
from ecofrontier.data.wording import say, typed

_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_STATA_START = re.compile(rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01")
_MARKUP_START = re.compile(r"\s*(<(!|\?xml|html|head|body|meta|table|style|div)|MIME-V)", re.I)
_CONTROL = re.compile(r"[\x01-\x08\x0e-\x19]")


def read_table(
    path: str | PathLike[str],
    *,
    sheet: str | None = None,
    encoding: str | None = None,
    decimal: Literal[".", ","] | None = None,
    header_row: int | None = None,
    separator: str | None = None,
) -> pd.DataFrame:
    """Read a CSV, TSV, xlsx, xls, ods, Stata or Parquet file, whatever its name ends in.

    The table is laid out as in the file, with its header found and its numbers parsed.
    `frame.attrs["notes"]` says what was set aside, such as titles and footnotes.

    The keywords settle what the file leaves open: the workbook's `sheet`, the text's `encoding`,
    the `decimal` mark, the `separator` of columns, and the `header_row`, which counts from 1 as
    a spreadsheet does and is 0 for a table with no header.

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     file = Path(folder, "gdp.csv")
    ...     _ = file.write_text("GDP\\ncity;2023年\\n北 京;1.234,5\\n", "utf-8")
    ...     read_table(file).to_dict("list")
    {'city': ['北京'], '2023': [1234.5]}
    """
    path = Path(path)
    require_choice("decimal", "." if decimal is None else decimal, (".", ","))
    if header_row is not None and header_row < 0:
        raise DataError(f"header_row cannot be {header_row}. Rows count from 1; 0 is no header.")
    if separator is not None and (len(separator.encode()) != 1 or separator in '"\r\n'):
        raise DataError(f'separator cannot be "{separator}". Give one character, such as ";".')
    if path.name.startswith(("~$", ".~lock.")):
        raise DataError(
            say(
                "{file} is the lock file that a spreadsheet program keeps beside an open workbook, "
                "and holds no data. Name the workbook itself.",
                file=path.name,
            )
        )
    request = Request(path.name, sheet, encoding, decimal, header_row, separator)
    frame = _read(path, request)
    if request.aside:
        lines = [say('"{text}"', text=typed(text)) for text in dict.fromkeys(request.aside)]
        note = say("Set aside as titles or remarks: {lines}.", lines=listing(lines, most=30))
        request.notes.insert(0, note)
    frame.attrs = {"notes": tuple(request.notes)}
    return frame


def _read(path: Path, request: Request) -> pd.DataFrame:
    raw = read_bytes(path)
    if raw.startswith(_WORKBOOK_STARTS):
        return read_workbook(raw, request)
    if request.sheet is not None:
        request.notes.append(
            say(
                '{file} has no sheets, so "{sheet}" is not used.',
                file=request.name,
                sheet=typed(request.sheet),
            )
        )
    if raw.startswith(b"PAR1") and b"\x00" in raw[:1000]:
        return read_parquet(raw, request)
    if _STATA_START.match(raw):
        return read_stata(raw, request)
    unreadable = DataError(
        say(
            "{file} is damaged, protected or not a table: it is neither text nor a workbook, "
            "Stata or Parquet file. Download it again, or open it and save it as xlsx or CSV.",
            file=request.name,
        )
    )
    try:
        data = as_utf8(raw, request.name, request.encoding)
    except DataError:
        if b"\x00" in raw[:4096] and request.encoding is None:
            raise unreadable from None
        raise
    start = data[:4096].decode(errors="ignore")
    if _CONTROL.search(start) or start.startswith("%PDF") or b"\x00" in data[-2:]:
        raise unreadable
    if _MARKUP_START.match(start):
        return read_webpage(data.decode(), request)
    if b"\x00" in data:
        data = data.replace(b"\x00", b"")
    stored = path if data is raw and path.is_file() else None
    del raw
    return read_delimited(data, request, stored)
