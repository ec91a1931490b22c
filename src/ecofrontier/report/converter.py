"""vl-convert in a process of its own, since it holds Python's lock while it works.

The process runs this file, which imports nothing else of ours. One from `multiprocessing` would
run the user's script again on Windows.
"""

import os
import pickle
import subprocess
import sys
from contextlib import suppress
from typing import Any

import vl_convert


def here(function: str, *arguments: Any, **keywords: Any) -> Any:
    """Call the function of vl-convert in this process."""
    return getattr(vl_convert, function)(*arguments, **keywords)


class Converter:
    """Called like `here`, by one thread at a time."""

    def __init__(self) -> None:
        pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        words = [sys.executable, "-P", __file__]
        self._process: Any = subprocess.Popen(words, stderr=subprocess.DEVNULL, **pipes)

    def __call__(self, function: str, *arguments: Any, **keywords: Any) -> Any:
        try:
            _send((function, arguments, keywords), self._process.stdin)
            answer = pickle.load(self._process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            status = self._process.wait()
            raise RuntimeError(f"The figures' converter ended with status {status}.") from None
        if isinstance(answer, Exception):
            raise answer
        return answer

    def close(self) -> None:
        with suppress(OSError), self._process:
            self._process.kill()


def _send(message: Any, pipe: Any) -> None:
    pickle.dump(message, pipe)
    pipe.flush()


def _serve() -> None:
    """Answer calls until the caller's end of the pipe closes."""
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what the chart engine prints must not get among the answers
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        function, arguments, keywords = pickle.load(sys.stdin.buffer)
        try:
            answer = here(function, *arguments, **keywords)
        except Exception as error:
            answer = error
        _send(answer, answers)


if __name__ == "__main__":
    _serve()
