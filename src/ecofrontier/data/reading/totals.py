"""Rows that sum up the others, which would otherwise pass for units."""

import re

import numpy as np

from ecofrontier.data.reading.request import Request
from ecofrontier.data.reading.values import Cells, without_rows
from ecofrontier.data.wording import say

_TOTAL = re.compile(
    r"(grand |national )?totals?|sum|(全[国省市])?(合计|总计|总和)|全[国省市]", re.I
)
_SUMMARY = re.compile(r"sub-?total|mean|average|小计|(全[国省市])?(平均值?|均值)", re.I)
_ROWS_SEARCHED = 1000  # at each end


def without_totals(columns: list[Cells], request: Request) -> list[Cells]:
    """Without the rows that are called a total and are one, of the table or of each year."""
    for k in [k for k, column in enumerate(columns) if column.dtype.kind == "O"][:2]:
        ends = [*columns[k][:_ROWS_SEARCHED].tolist(), *columns[k][-_ROWS_SEARCHED:].tolist()]
        for label in (cell for cell in dict.fromkeys(ends) if isinstance(cell, str)):
            if not (_TOTAL.fullmatch(label) or _SUMMARY.fullmatch(label)):
                continue
            rows = np.asarray(columns[k] == label)
            if 3 * rows.sum() > len(rows):
                continue
            if _TOTAL.fullmatch(label) and _sum_the_others(rows, columns):
                request.notes.append(
                    say('"{name}" is the sum of the other rows, and was set aside.', name=label)
                )
                columns = [_retyped(column) for column in without_rows(columns, rows)]
            else:
                request.notes.append(
                    say(
                        '"{name}" sounds like a summary of other rows, but is kept. If it is not '
                        "a unit, leave it out with filter_rows.",
                        name=label,
                    )
                )
    return columns


def _sum_the_others(rows: Cells, columns: list[Cells]) -> bool:
    sums = [(np.nansum(c[rows]), np.nansum(c[~rows])) for c in columns if c.dtype.kind in "fi"]
    return any(total and np.isclose(total, parts, rtol=2e-3, atol=0) for total, parts in sums)


def _retyped(column: Cells) -> Cells:
    """Numbers again, where the total's label was the only text among them."""
    if column.dtype != object or any(isinstance(cell, str) for cell in column):
        return column
    return column.astype(float)
