"""How kernels are compiled: cached on disk, free of the GIL, and with a word to the user."""

import hashlib
import inspect
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from numba import njit, typeof
from numba.core import event

from ecofrontier.lp.progress import watcher

Function = TypeVar("Function", bound=Callable[..., Any])


def inner(function: Function) -> Function:
    """Compile a function that allocates nothing and that only compiled code calls.

    Leaving out reference counting and the Python wrappers makes it faster to run and to compile.
    """
    options = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return njit(error_model="numpy", **options)(function)


def inlined(function: Function) -> Function:
    """Like `inner`, for the body of a hot loop."""
    options = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return njit(error_model="numpy", forceinline=True, **options)(function)


class _Announcer(event.Listener):
    def __init__(self, what: str) -> None:
        self.message = f"Compiling {what}. This happens once after installing and takes a moment."

    def on_start(self, _event: Any) -> None:
        if self.message:
            watcher().announce(self.message)
        self.message = ""

    def on_end(self, _event: Any) -> None:
        pass


class Kernel:
    """A compiled entry point. Numba checks only the entry's own file before it trusts its cache,
    so the entry is made by `build(stamp)` and must close over `stamp`, a digest of every source
    file in its folder, which Numba then includes in the cache's key.
    """

    def __init__(self, what: str, build: Callable[[int], Callable[..., Any]]) -> None:
        self._what = what
        self._build = build
        self._ready: Callable[..., Any] | None = None

    def ready_for(self, example: Callable[[], tuple[Any, ...]]) -> Callable[..., Any]:
        """The entry, compiled or loaded for arguments like `example()`, on the calling thread."""
        if self._ready is None:
            stamp = _digest(Path(inspect.getfile(self._build)).parent)
            entry = njit(error_model="numpy", nogil=True, no_cfunc_wrapper=True)(self._build(stamp))
            with suppress(RuntimeError):  # there is no folder that Numba may write to
                entry.enable_caching()
            # Numba keeps the code before it saves it, so a full disk only costs time later.
            with event.install_listener("numba:compile", _Announcer(self._what)), suppress(OSError):
                entry.compile(tuple(typeof(argument) for argument in example()))
            self._ready = entry
        return self._ready


@cache
def _digest(folder: Path) -> int:
    sources = b"".join(path.read_bytes() for path in sorted(folder.glob("*.py")))
    return int.from_bytes(hashlib.sha256(sources).digest()[:4]) + 1
