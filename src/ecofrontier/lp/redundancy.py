"""Dropping the shared columns that no programme needs."""

from dataclasses import replace

import numpy as np

from ecofrontier.lp.batch import solve_on_kernel
from ecofrontier.lp.problem import OPTIMAL, Columns, Integers, Programmes

_WORTHWHILE = 1200  # in smaller sets, scanning every column is cheaper than testing each
_BLOCK = 4096
# Far above the certificate's tolerance, so that two equal columns cannot each excuse the other.
_MARGIN = 1e-6


def essential(columns: Columns, members: Integers) -> Integers:
    """The members left when those are dropped that a mix of the others strictly beats.

    Such a column is a certified non-negative combination of columns that stay and of slacks.
    Prices that are feasible for those are feasible for it, so no optimum changes, unless a
    programme excludes an owner. Members that follow each other should be alike.
    """
    while len(members) > _WORTHWHILE:
        blocks = -(-len(members) // _BLOCK)
        kept = _unbeaten(columns, members, blocks)
        stalled = len(kept) > 0.7 * len(members)
        members = kept
        if blocks == 1:
            break
        if stalled:
            return _unbeaten(columns, members, 1)
    return members


def _unbeaten(columns: Columns, members: Integers, blocks: int) -> Integers:
    """Deal the members into blocks, and test each against its own block."""
    entries = columns.matrix[members]
    tightening = _MARGIN * columns.senses * np.abs(entries)
    count = len(members)
    programmes = Programmes(
        own=np.empty((count, 0, entries.shape[1])),
        cost=np.empty((count, 0)),
        rhs=entries - tightening,
        reference=np.arange(count) % blocks,
        excluded=columns.owners[members],
    )
    dealt = replace(columns, sets=[members[block::blocks] for block in range(blocks)])
    beaten = solve_on_kernel(dealt, programmes).status == OPTIMAL
    return members[~(beaten & tightening.any(axis=1))]
