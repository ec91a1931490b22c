"""Keeping BLAS to one thread.

On our narrow matrices its threads only wait for one another, and take the cores from our own.
"""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from threading import Lock

from threadpoolctl import ThreadpoolController

# The limit is the whole process's, so the first thread in sets it and the last one out lifts it.
_LOCK, _LIMIT = Lock(), ExitStack()
_INSIDE: list[None] = []


@lru_cache(maxsize=1)
def _libraries(_modules: int) -> ThreadpoolController:
    # Finding them takes milliseconds, and only an import can bring another.
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def one_blas_thread() -> Iterator[None]:
    with _LOCK:
        if not _INSIDE:
            _LIMIT.enter_context(_libraries(len(sys.modules)).limit(limits=1))
        _INSIDE.append(None)
    try:
        yield
    finally:
        with _LOCK:
            _INSIDE.pop()
            if not _INSIDE:
                _LIMIT.close()
