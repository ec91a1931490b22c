"""Serial `nogil` work spread over the cores.

Callers cut their work into pieces that do not depend on the number of cores, so neither do the
results. Numba's own `parallel=True` is avoided: two threads that enter such a function abort the
process under its fallback threading layer, and it allows neither progress nor Ctrl-C.
"""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from functools import cache
from typing import TypeVar

from numba import config

from ecofrontier.lp.blas import one_blas_thread
from ecofrontier.lp.progress import watcher

Piece = TypeVar("Piece")
Outcome = TypeVar("Outcome")

_IN_A_PIECE: ContextVar[bool] = ContextVar("in_a_piece", default=False)


@cache
def _threads(count: int, _process: int) -> ThreadPoolExecutor:
    # Keyed by process too, because threads do not survive a fork.
    return ThreadPoolExecutor(count, thread_name_prefix="ecofrontier")


def spread(work: Callable[[Piece], Outcome], pieces: Sequence[Piece]) -> list[Outcome]:
    """`work(piece)` for each piece, in order, on as many threads as `NUMBA_NUM_THREADS` allows.

    Called from within a piece, it stays on that piece's thread and reports no progress.
    """
    if _IN_A_PIECE.get():
        return [work(piece) for piece in pieces]

    def marked(piece: Piece) -> Outcome:
        token = _IN_A_PIECE.set(True)
        try:
            return work(piece)
        finally:
            _IN_A_PIECE.reset(token)

    progress = watcher()
    progress.expect(len(pieces))
    count = config.NUMBA_NUM_THREADS
    each = _threads(count, os.getpid()).map if min(count, len(pieces)) > 1 else map
    outcomes = []
    # If this loop is interrupted, the executor cancels the pieces that have not started.
    with one_blas_thread():
        for outcome in each(marked, pieces):
            outcomes.append(outcome)
            progress.advance(1)
    return outcomes
