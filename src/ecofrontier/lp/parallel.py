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
from threading import Thread, current_thread, get_ident, main_thread
from typing import TypeVar

import numpy as np
from numba import config

from ecofrontier.lp.blas import one_blas_thread
from ecofrontier.lp.problem import Flags
from ecofrontier.lp.progress import Watcher, watcher

Piece = TypeVar("Piece")
Outcome = TypeVar("Outcome")

# Set within a piece: one flag, which is raised when the piece's outcome is no longer wanted.
_HALT: ContextVar[Flags | None] = ContextVar("halt", default=None)
NO_HALT = np.zeros(1, bool)  # a flag that nothing raises


def spread(work: Callable[[Piece], Outcome], pieces: Sequence[Piece]) -> list[Outcome]:
    """`work(piece)` for each piece, in order, on as many threads as `NUMBA_NUM_THREADS` allows.

    Called from within a piece, it stays on that piece's thread and reports no progress.
    """
    if _HALT.get() is not None:
        return [work(piece) for piece in pieces]
    progress, outcomes = watcher(), []
    progress.expect(len(pieces))
    with one_blas_thread():
        if min(config.NUMBA_NUM_THREADS, len(pieces)) > 1:
            return _on_threads(work, pieces, progress)
        for piece in pieces:
            outcomes.append(_as_a_piece(work, piece, NO_HALT))
            progress.advance(1)
    return outcomes


def stoppable(work: Callable[[Flags], Outcome]) -> Outcome:
    """`work(halt)`, for one long kernel call that returns once Ctrl-C has raised `halt[0]`."""
    if current_thread() is main_thread():  # which must stay free to hear the signal
        with one_blas_thread():
            return _on_threads(lambda _: stoppable(work), [None], Watcher())[0]
    halt = _HALT.get()
    return work(NO_HALT if halt is None else halt)


def _as_a_piece(work: Callable[[Piece], Outcome], piece: Piece, halt: Flags) -> Outcome:
    token = _HALT.set(halt)
    try:
        return work(piece)
    finally:
        _HALT.reset(token)


def _on_threads(
    work: Callable[[Piece], Outcome], pieces: Sequence[Piece], progress: Watcher
) -> list[Outcome]:
    """An interruption or a failure ends it once the pieces under way have finished."""
    outcomes: dict[int, Outcome] = {}
    failures: dict[int, BaseException] = {}
    finished: SimpleQueue[None] = SimpleQueue()
    places, busy, halt = iter(range(len(pieces))), set[int](), np.zeros(1, bool)

    def take_pieces() -> None:
        busy.add(get_ident())
        while not (halt[0] or failures) and (place := next(places, None)) is not None:
            try:
                outcomes[place] = _as_a_piece(work, pieces[place], halt)
            except BaseException as failure:
                failures[place] = failure
            finished.put(None)
        busy.discard(get_ident())

    count = config.NUMBA_NUM_THREADS
    jobs = _threads(count, os.getpid())
    try:
        for _ in range(min(count, len(pieces))):
            jobs.put(take_pieces)
        for _ in pieces:
            finished.get()
            if failures:
                break
            progress.advance(1)
    finally:
        halt[0] = True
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
