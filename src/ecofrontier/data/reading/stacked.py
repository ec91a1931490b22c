"""Headers below the first: copies left by page breaks, or the start of another table."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ecofrontier.data.errors import DataError, counted
from ecofrontier.data.reading.cells import tidy, year
from ecofrontier.data.reading.layout import Header, Rows, is_remark
from ecofrontier.data.reading.request import Request
from ecofrontier.data.reading.values import Cells, sample, without_rows
from ecofrontier.data.wording import say, typed

_CONTINUED = re.compile(r"续表|续上|接上|[(（]续|\bcont(inued|'?d|\.)|^page \d|^第 ?\d+ ?页", re.I)


def without_copies(
    columns: list[Cells], header: Header, top: Rows, request: Request
) -> list[Cells]:
    """Without the copies of the header, and the lines above them that say it is one table."""
    titles = {text for row in top[: header.rows.start] if (text := " ".join(_texts(row)))}
    for k in header.rows:
        copies = _copies(top[k], columns)
        if not copies:
            continue
        request.notes.append(
            say("The header is repeated in {rows}, set aside.", rows=counted(len(copies), "row"))
        )
        if k == header.rows.start:
            copies += [row for c in copies for row in _page_lines(columns, c, titles, request)]
        columns = without_rows(columns, copies)
    return columns


def require_one_table(names: list[str], columns: list[Cells], request: Request) -> None:
    """Refuse parsed columns with a different header among their rows."""
    amounts = [k for k, column in enumerate(columns) if _holds_amounts(column)]
    for row in [*_rows_of_names(names, columns, amounts), *_rows_of_years(names, columns, amounts)]:
        raise _another(", ".join(_texts([column[row] for column in columns])[:4]), request)


def _another(start: str, request: Request) -> DataError:
    return DataError(
        say(
            '{file} holds more than one table: another starts at "{start}". Give each a sheet or '
            "file of its own, and join them with [[data.join]]. If they are one table, delete that "
            "row.",
            file=request.name,
            start=typed(start),
        )
    )


def _texts(row: Sequence[Any]) -> list[str]:
    return list(filter(None, map(tidy, row)))


def _copies(row: Sequence[Any], columns: list[Cells]) -> list[int]:
    named = [k for k, cell in enumerate(row[: len(columns)]) if tidy(cell)]
    if len(named) < 2 or any(
        columns[k].dtype.kind != "O" and tidy(row[k]).isalpha() for k in named
    ):
        return []
    alike: list[int] = np.flatnonzero(columns[named[0]] == row[named[0]]).tolist()
    return [c for c in alike if all(tidy(columns[k][c]) == tidy(row[k]) for k in named[1:])]


def _page_lines(
    columns: list[Cells], copy: int, titles: set[str], request: Request
) -> Iterator[int]:
    """The titles and remarks above a copy of the header. A new title means other data."""
    for row in reversed(range(copy)):
        texts = _texts([column[row] for column in columns])
        if not (text := " ".join(texts)):
            continue
        if text in titles or is_remark(text) or (len(texts) == 1 and _CONTINUED.search(text)):
            if text not in titles:
                request.aside.append(text)
            yield row
        elif len(texts) == 1 and (titles or not _texts([c[row - 1] for c in columns])):
            raise _another(text, request)
        else:
            return


def _holds_amounts(column: Cells) -> bool:
    if column.dtype != object:
        return column.dtype.kind in "fi"
    return any(not isinstance(cell, str) for cell in sample(column))


def _rows_of_names(names: list[str], columns: list[Cells], amounts: list[int]) -> Iterator[int]:
    """Rows with words in place of all their numbers: the header's, or others after a break."""
    headed = {name.casefold() for name in names}
    mixed = [columns[k] for k in amounts if columns[k].dtype == object]
    for row in sorted({r for c in mixed for r, cell in enumerate(c) if isinstance(cell, str)}):
        texts = _texts([columns[k][row] for k in amounts])
        if not all(text[0].isalpha() for text in texts):
            continue
        apart = row > 0 and not _texts([columns[k][row - 1] for k in amounts])
        if (apart and len(set(texts)) > 1) or any(
            tidy(column[row]).casefold() in headed for column in columns
        ):
            yield row


def _rows_of_years(names: list[str], columns: list[Cells], amounts: list[int]) -> Iterator[int]:
    """Rows of years under columns that are headed by years."""
    dated = [k for k in amounts if year(names[k])]
    if len(dated) < 2:
        return
    first, second = (pd.to_numeric(columns[k], errors="coerce") for k in dated[:2])
    for row in np.flatnonzero((first >= 1800) & (first < 2200) & (second % 1 == 0)).tolist():
        texts = _texts([columns[k][row] for k in dated])
        if len(texts) < 2 or not all(map(year, texts)):
            continue
        steps = set(np.diff([int(text[:4]) for text in texts]).tolist())
        unnamed = tidy(columns[0][row]) in ("", names[0])
        # A few true figures can run like years by chance.
        if texts == [names[k] for k in dated] or (
            steps in ({1}, {-1}) and (unnamed or len(texts) > 3)
        ):
            yield row
