"""The description of a batch of programmes, which the kernel and HiGHS both read.

Programme k is

    minimise    cost[k] . z
    subject to  shared' w + own[k]' z  (<=, =, >=)  rhs[k],    w >= 0, z >= 0,

where w may use only the shared columns of set `reference[k]` that `excluded[k]` does not own.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Flags = NDArray[np.bool_]

# A row's sense is the sign of its slack.
AT_MOST, EQUAL, AT_LEAST = 1, 0, -1
FAILED, OPTIMAL, INFEASIBLE, UNBOUNDED = 0, 1, 2, 3
NOBODY = -1


@dataclass(frozen=True)
class Columns:
    """The columns that a batch shares, and the sets of them that a programme can refer to."""

    matrix: Floats  # (columns, depth)
    senses: Integers  # (depth,)
    owners: Integers  # (columns,), never negative
    sets: Sequence[Integers]


class Programmes(NamedTuple):
    """What differs between programmes. Rows beyond the shared columns' depth are equalities."""

    own: Floats  # (programmes, own columns, rows)
    cost: Floats  # (programmes, own columns)
    rhs: Floats  # (programmes, rows)
    reference: Integers  # (programmes,)
    excluded: Integers  # (programmes,), an owner or NOBODY
    # (programmes, depth): among the optima, maximise slack_weights . slacks. Empty: no such goal.
    slack_weights: Floats = np.empty((0, 0))


class Solutions(NamedTuple):
    """One row per programme. Only the rows whose status is OPTIMAL hold numbers."""

    status: Integers  # (programmes,)
    own: Floats  # (programmes, own columns): z
    used: Integers  # (programmes, rows): the shared columns with w > 0, padded with NOBODY
    weights: Floats  # (programmes, rows): their w, padded with 0
    duals: Floats  # (programmes, rows): d optimum / d rhs
    by_highs: Flags  # (programmes,): the kernel could not certify it

    @classmethod
    def blank(cls, programmes: Programmes) -> "Solutions":
        shape = programmes.rhs.shape
        return cls(
            status=np.full(shape[0], FAILED, np.int64),
            own=np.full(programmes.cost.shape, np.nan),
            used=np.full(shape, NOBODY, np.int64),
            weights=np.zeros(shape),
            duals=np.full(shape, np.nan),
            by_highs=np.zeros(shape[0], np.bool_),
        )
