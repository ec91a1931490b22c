"""Keeping BLAS to one thread.

On our narrow matrices its threads only wait for one another, and take the cores from our own.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import lru_cache

from threadpoolctl import ThreadpoolController


@lru_cache(maxsize=1)
def _libraries(_modules: int) -> ThreadpoolController:
    # Finding them takes milliseconds, and only an import can bring another.
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def one_blas_thread() -> Iterator[None]:
    libraries = _libraries(len(sys.modules))
    # The limit is the whole process's. Where another thread has set it, that one lifts it too.
    single = all(library.num_threads == 1 for library in libraries.lib_controllers)
    with nullcontext() if single else libraries.limit(limits=1):
        yield
