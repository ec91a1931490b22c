"""Serial `nogil` work spread over the cores.

Callers cut their work into pieces that do not depend on the number of cores, so neither do the
results. Numba's own `parallel=True` is avoided: two threads that enter such a function abort the
process under its fallback threading layer, and it allows neither progress nor Ctrl-C. So is
`ThreadPoolExecutor`: Ctrl-C can strike while it holds one of its locks, which hangs it for good.
"""

import os
import time
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from functools import cache
from queue import SimpleQueue
from threading import Thread, get_ident
from typing import TypeVar

from numba import config

from ecofrontier.lp.blas import one_blas_thread
from ecofrontier.lp.progress import watcher

Piece = TypeVar("Piece")
Outcome = TypeVar("Outcome")

_IN_A_PIECE: ContextVar[bool] = ContextVar("in_a_piece", default=False)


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

    progress, outcomes = watcher(), []
    progress.expect(len(pieces))
    with one_blas_thread():
        if min(config.NUMBA_NUM_THREADS, len(pieces)) > 1:
            return _on_threads(marked, pieces, config.NUMBA_NUM_THREADS)
        for piece in pieces:
            outcomes.append(marked(piece))
            progress.advance(1)
    return outcomes


def _on_threads(
    work: Callable[[Piece], Outcome], pieces: Sequence[Piece], count: int
) -> list[Outcome]:
    """An interruption or a failure ends it once the pieces under way have finished."""
    outcomes: dict[int, Outcome] = {}
    failures: dict[int, BaseException] = {}
    finished: SimpleQueue[None] = SimpleQueue()
    places, busy, stopped = iter(range(len(pieces))), set[int](), False

    def take_pieces() -> None:
        busy.add(get_ident())
        while not stopped and (place := next(places, None)) is not None:
            try:
                outcomes[place] = work(pieces[place])
            except BaseException as failure:
                failures[place] = failure
            finished.put(None)
        busy.discard(get_ident())

    progress, jobs = watcher(), _threads(count, os.getpid())
    try:
        for _ in range(min(count, len(pieces))):
            jobs.put(take_pieces)
        for _ in pieces:
            finished.get()
            if failures:
                break
            progress.advance(1)
    finally:
        stopped = True
        while busy and len(outcomes) < len(pieces):
            time.sleep(0.002)
    if failures:
        raise failures[min(failures)]  # the one that a single thread would have met
    return [outcomes[place] for place in range(len(pieces))]


@cache
def _threads(count: int, _process: int) -> SimpleQueue[Callable[[], None]]:
    """Where so many threads wait for jobs. Keyed by process, since none survives a fork."""
    jobs: SimpleQueue[Callable[[], None]] = SimpleQueue()

    def serve() -> None:
        while True:
            jobs.get()()

    for _ in range(count):
        Thread(target=serve, name="ecofrontier", daemon=True).start()
    return jobs
