"""Solving a batch: the kernel on all cores, then HiGHS for whatever it could not certify."""

import numpy as np

from ecofrontier.lp.kernel import KERNEL
from ecofrontier.lp.parallel import spread
from ecofrontier.lp.problem import (
    AT_LEAST,
    EQUAL,
    FAILED,
    Columns,
    Integers,
    Programmes,
    Solutions,
)
from ecofrontier.lp.state import MAX_OWN, MAX_ROWS, new_reference, new_state

_CHUNK = 512  # programmes: enough to repay a cold start
_CHUNK_WORK = 2**27  # programmes x columns: about a second, so that Ctrl-C is soon heard


def solve(columns: Columns, programmes: Programmes, places: Integers | None = None) -> Solutions:
    """Solve every programme, each from the basis of the one before it in its reference set.

    `places` orders them: it is fastest when programmes with close places are alike.
    """
    solutions = solve_on_kernel(columns, programmes, places)
    uncertified = np.flatnonzero(solutions.status == FAILED).tolist()
    if uncertified:
        from ecofrontier.lp.highs import solve_with_highs  # slow to import, and seldom needed

        for k in uncertified:
            solve_with_highs(columns, programmes, k, solutions)
    return solutions


def solve_on_kernel(
    columns: Columns, programmes: Programmes, places: Integers | None = None
) -> Solutions:
    """Like `solve`, but a programme that the kernel cannot certify is left FAILED."""
    solutions = Solutions.blank(programmes)
    count, own, rows = programmes.own.shape
    if count == 0 or rows > MAX_ROWS or own > MAX_OWN:
        return solutions
    depth = len(columns.senses)
    senses = np.full(rows, EQUAL, np.int64)
    senses[:depth] = columns.senses
    row_scales = np.where(senses == AT_LEAST, -1.0, 1.0)
    typical = np.abs(columns.matrix[:: 1 + len(columns.matrix) // 512]).mean(axis=0)
    row_scales[:depth] /= np.where(typical > 0, typical, 1.0)
    sizes = [len(members) for members in columns.sets]
    shared = (
        np.ascontiguousarray(columns.matrix),
        columns.owners,
        np.concatenate(columns.sets),
        np.cumsum([0, *sizes]),
        senses,
        row_scales,
    )
    programmes = Programmes._make(map(np.ascontiguousarray, programmes))
    places = np.arange(count) if places is None else places
    order = np.argsort((programmes.reference << 32) + places)
    widest = max(*sizes, 1)
    step = -(-count // -(-count // max(1, min(_CHUNK, _CHUNK_WORK // widest))))

    def arguments(chunk: Integers) -> tuple[object, ...]:
        return chunk, new_state(), new_reference(depth, widest), shared, programmes, solutions

    kernel = KERNEL.ready_for(lambda: arguments(order))
    spread(lambda start: kernel(*arguments(order[start : start + step])), range(0, count, step))
    return solutions
