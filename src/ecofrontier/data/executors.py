"""Pieces of work on other processes or machines, through the `concurrent.futures` interface.

Callers cut their work into pieces, each with its own seed, that do not depend on the number of
workers. So neither do the results, and a piece that is lost with its worker can be run again.
"""

import logging
import pickle
import platform
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Protocol, TypeAlias
from uuid import uuid4

import ecofrontier
from ecofrontier.data.errors import DataError
from ecofrontier.data.extras import require_extra
from ecofrontier.lp.parallel import Piece, spread
from ecofrontier.lp.progress import watcher

# Each task carries the data that all pieces share, so the larger those are, the fewer the tasks.
_MOST_TASKS, _FEWEST_TASKS = 64, 8
_TRAFFIC = 2**27  # bytes
_PATIENCE = 5  # seconds, for a scheduler to answer


class DaskClient(Protocol):
    def get_executor(self) -> Executor: ...


AnyExecutor: TypeAlias = Executor | DaskClient | None


def as_executor(given: AnyExecutor) -> Executor | None:
    if given is None or isinstance(given, Executor):
        return given
    if not hasattr(given, "get_executor"):
        raise DataError(
            f"executor cannot be {given!r}. Give a concurrent.futures.Executor, or a Dask client "
            'such as distributed.Client("tcp://host:8786").'
        )
    return given.get_executor()


def share_out(
    work: Callable[[Piece], Any],
    pieces: Sequence[Piece],
    executor: Executor | None,
    keep: Callable[[Piece, Any], Any] = lambda _piece, outcome: outcome,
) -> list[Any]:
    """`work(piece)` for each piece, in order: on the executor, or else on this machine's cores.

    `work`, the pieces and the outcomes must be picklable. `keep` is called in this process as each
    outcome arrives, and what it returns is listed in the outcome's place.
    """
    if executor is None:
        return spread(lambda piece: keep(piece, work(piece)), pieces)
    shared, progress, kept = pickle.dumps(work), watcher(), list[Any]()
    count = min(len(pieces), _MOST_TASKS, max(_FEWEST_TASKS, _TRAFFIC // len(shared)))
    ends = [len(pieces) * task // max(count, 1) for task in range(count + 1)]
    pending: deque[tuple[Sequence[Piece], Future[Any]]] = deque()
    progress.expect(len(pieces))
    try:
        for start, end in pairwise(ends):
            group = pieces[start:end]
            task = pickle.dumps(_Task(shared, pickle.dumps(group)))
            with _explaining_failures():
                pending.append((group, executor.submit(pickle.loads, task)))
        while pending:
            group, future = pending[0]
            with _explaining_failures():
                answer = future.result()
            if isinstance(outcomes := pickle.loads(answer), DataError):
                raise outcomes
            kept += [keep(*each) for each in zip(group, outcomes, strict=True)]
            progress.advance(len(group))
            pending.popleft()
    finally:
        for _, future in reversed(pending):
            future.cancel()
    return kept


@dataclass(frozen=True)
class _Task:
    """Unpickling it does the work. The executor thus sees only `pickle.loads` and bytes: a
    scheduler needs no ecofrontier, and a worker that lacks it fails the task and stays alive.
    """

    work: bytes
    pieces: bytes

    def __reduce__(self) -> tuple[Any, ...]:
        return _perform, (ecofrontier.__version__, self.work, self.pieces, uuid4().hex)


def _perform(version: str, work: bytes, pieces: bytes, _unique: str) -> bytes:
    """Run on a worker, which may be of another version: so keep this name and these arguments.

    `_unique` stops Dask from answering with an earlier task's outcome, though files have changed.
    """
    if version != ecofrontier.__version__:
        return pickle.dumps(
            DataError(
                f"A worker on {platform.node()} has ecofrontier {ecofrontier.__version__}, and "
                f"this program has {version}. Install {version} there, and restart the worker."
            )
        )
    try:
        return pickle.dumps(spread(pickle.loads(work), pickle.loads(pieces)))
    except DataError as error:  # returned, since Dask cuts a long exception short
        return pickle.dumps(error)


@contextmanager
def _explaining_failures() -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise DataError(
            f"A worker lacks a library ({error}). Install ecofrontier {ecofrontier.__version__} "
            "there, with the same extras as here, and restart the worker."
        ) from error
    except Exception as error:
        from_dask = type(error).__module__.startswith("distributed.")
        if not (from_dask or isinstance(error, BrokenExecutor | CancelledError)):
            raise
        cause = str(error) or type(error).__name__
        raise DataError(
            f"The workers stopped before they had finished ({cause}). Check that they and their "
            "scheduler are running and have enough memory, and run again."
        ) from error


@contextmanager
def dask_executor(address: str) -> Iterator[Executor]:
    """The workers of the Dask scheduler at this address."""
    require_extra("cluster", "A scheduler")
    from distributed import Client

    # It logs a traceback on losing its scheduler, which `share_out` explains in a sentence.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    try:
        client = Client(address, timeout=_PATIENCE, set_as_default=False)
    except (OSError, ValueError) as error:
        raise DataError(
            f'No Dask scheduler answers at "{address}" ({error}). Start one with "dask scheduler", '
            "and give the address that it prints, such as tcp://host:8786."
        ) from None
    with client:
        if not client.nthreads():
            watcher().announce(
                f'The scheduler has no workers yet. Start some with "dask worker {address}".'
            )
        yield client.get_executor()
