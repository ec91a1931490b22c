"""Keeping BLAS to one thread.

On our narrow matrices its threads only wait for one another, and take the cores from our own.
The limit is the whole process's, so one thread keeps it for all callers. That is not the main
thread, where Ctrl-C could strike while threadpoolctl holds its lock.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, lru_cache
from queue import SimpleQueue
from threading import Thread

from threadpoolctl import ThreadpoolController

Caller = SimpleQueue[None]  # on which it hears that its request was met
Requests = SimpleQueue[tuple[Caller, bool]]  # and whether it wants the limit


@contextmanager
def one_blas_thread() -> Iterator[None]:
    requests, caller = _keeper(os.getpid()), Caller()
    try:
        requests.put((caller, True))
        caller.get()
        yield
    finally:
        requests.put((caller, False))
        caller.get()


@cache
def _keeper(_process: int) -> Requests:
    requests = Requests()
    Thread(target=_keep, args=[requests], name="ecofrontier", daemon=True).start()
    return requests


def _keep(requests: Requests) -> None:
    wanting, limit = set[Caller](), ExitStack()
    while True:
        caller, wants = requests.get()
        if wants and not wanting:
            with suppress(Exception):  # an unknown BLAS may cost speed, but must not hang callers
                limit.enter_context(_libraries(len(sys.modules)).limit(limits=1))
        wanting = wanting | {caller} if wants else wanting - {caller}
        if not wanting:
            limit.close()
        caller.put(None)


@lru_cache(maxsize=1)
def _libraries(_modules: int) -> ThreadpoolController:
    # Finding them takes milliseconds, and only an import can bring another.
    return ThreadpoolController().select(user_api="blas")
