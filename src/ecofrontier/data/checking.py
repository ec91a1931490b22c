"""Running a method only as far as its own checks, so that `check` repeats none of them."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar

_ONLY_CHECKING = ContextVar("only_checking", default=False)


class _Passed(BaseException):
    pass


def checks_passed() -> None:
    """Every method calls this between checking its arguments and starting to compute."""
    if _ONLY_CHECKING.get():
        raise _Passed


@contextmanager
def only_checking() -> Iterator[None]:
    """Leave the block as soon as a method called in it has passed its checks."""
    token = _ONLY_CHECKING.set(True)
    try:
        with suppress(_Passed):
            yield
    finally:
        _ONLY_CHECKING.reset(token)
