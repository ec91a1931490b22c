"""How long computations tell a front end where they are."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar


class Watcher:
    """Receives progress. This one, the default, shows announcements and nothing else."""

    def begin(self, title: str) -> None:
        """A new stage of a study has begun."""

    def expect(self, amount: int) -> None:
        """The current stage has this much more to do."""

    def advance(self, amount: int) -> None:
        """This much of it has been done."""

    def announce(self, message: str) -> None:
        print(message, file=sys.stderr, flush=True)


_WATCHER: ContextVar[Watcher] = ContextVar("watcher")


def watcher() -> Watcher:
    return _WATCHER.get(Watcher())


@contextmanager
def watching(new: Watcher) -> Iterator[None]:
    token = _WATCHER.set(new)
    try:
        yield
    finally:
        _WATCHER.reset(token)
