"""The simplex method's working memory: one record of fixed size, reused by every programme.

The method works on a small *pool* of columns, laid out as

    | one slack per row | the programme's own columns | recently useful shared columns |

and goes to the whole reference set only to find a better column or to prove that there is none.
Rows are signed so that each inequality reads <=. The pool's rows `m` and `m + 1` hold the first
and second costs, so that with a price of -1 there, prices . column is the gain from entering it.
"""

from typing import Any, NamedTuple

import numpy as np

from ecofrontier.lp.lanes import LANES
from ecofrontier.lp.problem import Floats

State = Any  # how annotations name the record inside compiled code

# Programmes with more rows or own columns than these go to HiGHS.
MAX_ROWS = 48
MAX_OWN = 64
MAX_RECENT = 128
_POOL = MAX_ROWS + MAX_OWN + MAX_RECENT + LANES
_PRICES = MAX_ROWS + LANES

# Relative to the terms of the sum being tested, so that no choice of units can move it.
TOLERANCE = 1e-9
# Relative to the programme's own size: anything smaller is rounding error.
NOISE = 1e-11
UNOWNED = -2.0

_RECORD = np.dtype(
    [
        ("pool", "f8", (MAX_ROWS + 2, _POOL)),
        ("owners", "f8", _POOL),  # a column whose owner is `excluded` must stay at zero
        ("tags", "f8", _POOL),  # `owners`, but `excluded` for basic columns too
        ("reduced", "f8", _POOL),  # the dual method's reduced costs
        ("along", "f8", _POOL),  # the dual method's pivot row
        ("jitter", "f8", _POOL),
        ("source", "i8", _POOL),  # position in the reference set
        ("recent", "i8", _POOL),  # was basic since the eviction hand last passed
        # Row i is column i of the basis inverse; row m holds the basic variables' values.
        ("inverse", "f8", (MAX_ROWS + 1, MAX_ROWS)),
        ("entering", "f8", MAX_ROWS),  # inverse x entering column
        ("sizes", "f8", MAX_ROWS),  # of the basic columns, relative to `magnitude`
        ("rhs", "f8", MAX_ROWS),
        ("magnitude", "f8", MAX_ROWS),  # of each row in this programme
        ("per_magnitude", "f8", MAX_ROWS),
        ("basis", "i8", MAX_ROWS),
        ("wanted", "i8", MAX_ROWS),
        ("vacant", "i8", MAX_ROWS),
        ("scratch", "f8", _PRICES),
        ("prices", "f8", _PRICES),
        ("face", "f8", _PRICES),  # the first goal's optimal prices
        ("m", "i8"),
        ("first_shared", "i8"),
        ("width", "i8"),  # of the pool's filled part
        ("capacity", "i8"),
        ("hand", "i8"),
        ("pivots", "i8"),
        ("excluded", "f8"),
    ]
)


class Reference(NamedTuple):
    """The current reference set, scaled by row and by column and padded with zero columns."""

    columns: Floats  # (depth, width)
    owners: Floats  # (width,)
    scales: Floats  # (width,)


def aligned(size: int) -> np.ndarray:
    """Zero bytes that start on a cache line, so that no vector load straddles two."""
    raw = np.zeros(size + 64, np.uint8)
    start = -raw.__array_interface__["data"][0] % 64
    return raw[start : start + size]


def new_state() -> np.ndarray:
    return aligned(_RECORD.itemsize).view(_RECORD)


def new_reference(depth: int, count: int) -> Reference:
    width = -(-count // LANES) * LANES
    memory = aligned(8 * (depth + 2) * width).view(np.float64).reshape(depth + 2, width)
    return Reference(memory[:depth], memory[depth], memory[depth + 1])
