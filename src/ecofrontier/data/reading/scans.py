"""Searches of a long text's bytes, several times faster than `bytes` and `re` manage."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

_BLOCK = 2**17  # stays in the processor's cache


def count_lines(data: bytes) -> int:
    return sum(int(np.count_nonzero(part == ord("\n"))) for part in _blocks(data, 0))


def has_lone_return(data: bytes) -> bool:
    """Whether a line ends as on old Macs."""
    return b"\r" in data and (
        data.endswith(b"\r")
        or any(((p[:-1] == ord("\r")) & (p[1:] != ord("\n"))).any() for p in _blocks(data, 1))
    )


def has_leading_zero(data: bytes, mark: str) -> bool:
    """Whether any cell may start like 007, in a text whose decimal mark is `mark`.

    >>> has_leading_zero(b"A,100.05,0\\n", "."), has_leading_zero(b"A,07\\n", ".")
    (False, True)
    """
    for part in _blocks(data, 2):
        digit = part - ord("0") < 10
        found = (part[1:-1] == ord("0")) & digit[2:] & ~digit[:-2] & (part[:-2] != ord(mark))
        if found.any():
            before = part[:-2][found]
            starts = (before < ord("A")) & (before != ord("-")) & (before != ord("+"))
            if (starts | (before == ord("|"))).any():
                return True
    return False


def _blocks(data: bytes, overlap: int) -> Iterator[NDArray[np.uint8]]:
    codes = np.frombuffer(data, np.uint8)
    return (codes[start : start + _BLOCK + overlap] for start in range(0, len(codes), _BLOCK))
