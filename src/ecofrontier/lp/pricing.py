"""Finding columns that are worth entering: in the pool, and in the whole reference set."""

from ecofrontier.lp.compiling import inlined, inner
from ecofrontier.lp.lanes import (
    LANES,
    Lanes,
    absolute,
    count_from,
    fma,
    if_equal,
    if_greater,
    lane,
    largest,
    load,
    splat,
)
from ecofrontier.lp.problem import Floats
from ecofrontier.lp.state import TOLERANCE, Reference, State


@inlined
def weigh(columns: Floats, j: int, prices: Floats, rows: int) -> tuple[Lanes, Lanes]:
    """prices . column and |prices| . |column|, for the eight columns from j on."""
    value = size = splat(0.0)
    for i in range(rows):
        entries, price = load(columns, (i, j)), splat(prices[i])
        value = fma(price, entries, value)
        size = fma(absolute(price), absolute(entries), size)
    return value, size


@inlined
def best_gains(
    s: State, columns: Floats, tags: Floats, width: int, rows: int, on_face: bool
) -> tuple[Lanes, Lanes]:
    """Each lane's largest gain beyond the tolerance, or 0, and the column that offers it.

    With `on_face`, only the columns that keep the first goal at its optimum count.
    """
    zero, excluded = splat(0.0), splat(s.excluded)
    best = where = zero
    for j in range(0, width, LANES):
        allowed = splat(1.0)
        if on_face:
            value, size = weigh(columns, j, s.face, rows)
            allowed = if_greater(zero, fma(splat(TOLERANCE), size, value), zero, allowed)
            if largest(allowed) == 0.0:
                continue
        value, size = weigh(columns, j, s.prices, rows)
        gain = if_equal(load(tags, j), excluded, zero, fma(splat(-TOLERANCE), size, value))
        gain = if_equal(allowed, zero, zero, gain)
        where = if_greater(gain, best, count_from(splat(float(j))), where)
        best = if_greater(gain, best, gain, best)
    return best, where


@inlined
def winner(best: Lanes, where: Lanes) -> int:
    """The entry of `where` in the lane in which `best` is largest, or -1 if none is positive."""
    top = largest(best)
    return int(largest(if_equal(best, splat(top), where, splat(-1.0)))) if top > 0.0 else -1


@inner
def best_in_pool(s: State, tags: Floats, width: int, goal: int) -> int:
    best, where = best_gains(s, s.pool, tags, width, s.m + 1 + goal, goal == 1)
    return winner(best, where)


@inlined
def _free_slot(s: State) -> int:
    """An empty slot while there is one, and then a column that has not been basic lately."""
    if s.width < s.capacity:
        s.width += 1
        return s.width - 1
    for p in range(s.m):
        s.recent[s.basis[p]] = 1
    while True:
        s.hand = s.hand + 1 if s.hand + 1 < s.capacity else s.first_shared
        if s.recent[s.hand] == 0:
            return s.hand
        basic = s.tags[s.hand] != s.owners[s.hand] or s.owners[s.hand] == s.excluded
        s.recent[s.hand] = 1 if basic else 0


@inner
def recruit(s: State, reference: Reference, width: int, goal: int) -> bool:
    """Bring the reference set's best columns into the pool. False proves that none gains."""
    depth = reference.columns.shape[0]
    priced = False
    for i in range(depth):
        priced |= s.prices[i] != 0.0
    if not priced:
        return False
    best, where = best_gains(s, reference.columns, reference.owners, width, depth, goal == 1)
    top = largest(best)
    if top <= 0.0:
        return False
    for k in range(LANES):
        if lane(best, k) >= 0.5 * top:
            slot, j = _free_slot(s), int(lane(where, k))
            for i in range(depth):
                s.pool[i, slot] = reference.columns[i, j]
            s.owners[slot] = s.tags[slot] = reference.owners[j]
            s.source[slot] = j
            s.recent[slot] = 1
    return True
