"""Dropping the shared columns that no programme needs."""

from dataclasses import replace

import numpy as np

from ecofrontier.lp.batch import solve_on_kernel
from ecofrontier.lp.problem import OPTIMAL, Columns, Flags, Integers, Programmes

_WORTHWHILE = 1200  # in smaller sets, scanning every column is cheaper than testing each
_BLOCK = 4096
_SAMPLE = 64
# Far above the certificate's tolerance, so that two equal columns cannot each excuse the other.
_MARGIN = 1e-6


def essential_sets(columns: Columns) -> list[Integers]:
    """The `essential` members of each set."""
    sets = []
    previous = beaten = np.empty(0, np.int64)
    for whole in columns.sets:
        members = whole
        # What is beaten in a set is beaten in every set that contains it.
        if len(beaten) and np.isin(previous, whole).all():
            members = whole[~np.isin(whole, beaten)]
        members = essential(columns, members)
        sets.append(members)
        previous = whole
        beaten = whole[~np.isin(whole, members)] if len(members) < len(whole) else whole[:0]
    return sets


def essential(columns: Columns, members: Integers) -> Integers:
    """The members left when those are dropped that a mix of the others strictly beats.

    Such a column is a certified non-negative combination of columns that stay and of slacks.
    Prices that are feasible for those are feasible for it, so no optimum changes, unless a
    programme excludes an owner. Members that follow each other should be alike.
    """
    # Test within blocks while that halves the set, then across it if a sample says that pays.
    while len(members) > _WORTHWHILE:
        blocks = -(-len(members) // _BLOCK)
        tested, members = members, members[~_beaten(columns, members, blocks)]
        if blocks == 1:
            break
        if 2 * len(members) > len(tested):
            sample = _beaten(columns, members, 1, every=1 + len(members) // _SAMPLE)
            return members[~_beaten(columns, members, 1)] if sample.mean() > 0.4 else members
    return members


def _beaten(columns: Columns, members: Integers, blocks: int, every: int = 1) -> Flags:
    """Deal the members into blocks, and test `every` so many of them against their own block."""
    tested = members[::every]
    entries = columns.matrix[tested]
    tightening = _MARGIN * columns.senses * np.abs(entries)
    programmes = Programmes(
        own=np.empty((len(tested), 0, entries.shape[1])),
        cost=np.empty((len(tested), 0)),
        rhs=entries - tightening,
        reference=np.arange(0, len(members), every) % blocks,
        excluded=columns.owners[tested],
    )
    dealt = replace(columns, sets=[members[block::blocks] for block in range(blocks)])
    return (solve_on_kernel(dealt, programmes).status == OPTIMAL) & tightening.any(axis=1)
