"""From a header and columns of cells to the finished table."""

from collections import Counter

import numpy as np
import pandas as pd

from ecofrontier.data.errors import DataError
from ecofrontier.data.reading.cells import tidy
from ecofrontier.data.reading.layout import Header, Rows, count_footnotes, distinct, find_header
from ecofrontier.data.reading.request import Request
from ecofrontier.data.reading.stacked import require_one_table, without_copies
from ecofrontier.data.reading.totals import without_totals
from ecofrontier.data.reading.values import (
    Cells,
    compact,
    parse_column,
    prevailing,
    proofs,
    sample,
    without_rows,
)
from ecofrontier.data.wording import say

_LAST_ROWS = 200


def table_of_rows(rows: Rows, request: Request) -> pd.DataFrame:
    header = find_header(rows, request)
    columns = as_columns(rows[header.rows.stop :], len(header.names), request)
    return table_of_columns(columns, header, rows, request)


def as_columns(rows: Rows, width: int, request: Request) -> list[Cells]:
    width = max([width, *map(len, rows)])
    request.require_size(len(rows), width)
    grid = np.full((len(rows), width), "", dtype=object)
    for k, row in enumerate(rows):
        grid[k, : len(row)] = row
    return list(grid.T)


def table_of_columns(
    columns: list[Cells],
    header: Header,
    top: Rows,
    request: Request,
    mark: str | None = None,
    plain_point: bool = True,
) -> pd.DataFrame:
    """The table under `header`. `mark` is the decimal mark that some columns were parsed with."""
    names = header.names + [""] * (len(columns) - len(header.names))
    if len(columns) > 1:
        last = list(zip(*(column[-_LAST_ROWS:].tolist() for column in columns), strict=True))
        end = len(columns[0]) - count_footnotes(last, request)
        columns = [column[:end] for column in columns]
    columns = without_copies(columns, header, top, request)
    used = [k for k, column in enumerate(columns) if names[k] or any(map(tidy, column))]
    names, columns = distinct([names[k] for k in used], request), [columns[k] for k in used]

    proved = [proofs(sample(column)) if column.dtype == object else Counter() for column in columns]
    overall = sum(proved, Counter[str]())
    # One slip such as 12,5 must not turn 1.234 in another column into 1234.
    if plain_point and overall[","] < 3 and prevailing(overall) == ",":
        overall, plain_point = Counter(), False
    parsed = []
    for name, column, own in zip(names, columns, proved, strict=True):
        chosen = request.decimal or _mark_of(own, mark or prevailing(overall))
        parsed.append(parse_column(column, name, chosen, plain_point and not overall, request))

    empty = np.arange(len(parsed[0]) if parsed else 0)
    for values in sorted(parsed, key=lambda values: values.dtype.kind == "O"):
        empty = empty[pd.isna(values[empty])]
    if not parsed or len(empty) == len(parsed[0]):
        raise DataError(say("{file} has no rows of data under its header.", file=request.name))
    if header.rows:
        require_one_table(names, parsed, request)
    if len(empty):
        parsed = without_rows(parsed, empty)
    parsed = without_totals(parsed, request)
    return pd.DataFrame(dict(zip(names, map(compact, parsed), strict=True)), copy=False)


def _mark_of(own: Counter[str], overall: str | None) -> str | None:
    if overall and own.total() < 2:
        return overall
    return ("," if own[","] > own["."] else ".") if own else overall
