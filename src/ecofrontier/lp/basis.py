"""The basis and its explicit inverse."""

from ecofrontier.lp.compiling import inlined, inner
from ecofrontier.lp.lanes import LANES, count_from, fma, if_equal, load, splat, store, times
from ecofrontier.lp.state import NOISE, State


@inlined
def express(s: State, column: int) -> float:
    """Write a pool column in terms of the basis, to `entering`, and return the column's size."""
    size = 0.0
    for p in range(0, s.m, LANES):
        total = splat(0.0)
        for i in range(s.m):
            entry = s.pool[i, column]
            total = fma(splat(entry), load(s.inverse, (i, p)), total)
            size = max(size, abs(entry) * s.per_magnitude[i])
        store(s.entering, p, total)
    return size


@inlined
def exchange(s: State, position: int, column: int, size: float) -> None:
    """Put the column just expressed into the basis, in place of the one at `position`."""
    m = s.m
    reciprocal = 1.0 / s.entering[position]
    here, zero = splat(float(position)), splat(0.0)
    # The pivot entries are copied first, because the loop below overwrites them.
    for i in range(m + 1):
        s.scratch[i] = s.inverse[i, position] * reciprocal
    for p in range(0, m, LANES):
        positions = count_from(splat(float(p)))
        eta = if_equal(positions, here, splat(1.0), times(load(s.entering, p), splat(-1.0)))
        for i in range(m + 1):
            kept = if_equal(positions, here, zero, load(s.inverse, (i, p)))
            store(s.inverse, (i, p), fma(splat(s.scratch[i]), eta, kept))
    leaving = s.basis[position]
    s.tags[leaving] = s.owners[leaving]
    s.tags[column] = s.excluded
    s.basis[position] = column
    s.sizes[position] = size
    s.pivots += 1


@inner
def rebuild(s: State, warm: bool) -> None:
    """Invert afresh: the slack basis, then if `warm` as much of the last basis as is sound."""
    m = s.m
    count = 0
    for p in range(m):
        s.vacant[p] = 1
    if warm:
        for p in range(m):
            column = s.basis[p]
            if column < m:
                s.vacant[column] = 0
            elif s.owners[column] != s.excluded:
                s.wanted[count] = column
                count += 1
    for j in range(0, s.width, LANES):
        store(s.tags, j, load(s.owners, j))
    for p in range(0, m, LANES):
        positions = count_from(splat(float(p)))
        for i in range(m):
            store(s.inverse, (i, p), if_equal(positions, splat(float(i)), splat(1.0), splat(0.0)))
        store(s.inverse, (m, p), load(s.rhs, p))
        store(s.sizes, p, load(s.per_magnitude, p))
    for i in range(m):
        s.basis[i] = i
        s.tags[i] = s.excluded
    for w in range(count):
        size = express(s, s.wanted[w])
        position, best = -1, 1e-6 * size
        for p in range(m):
            pivot = abs(s.entering[p]) * s.sizes[p] * s.vacant[p]
            if pivot > best:
                position, best = p, pivot
        if position >= 0:
            s.vacant[position] = 0
            exchange(s, position, s.wanted[w], size)
    s.pivots = 0


@inlined
def drop_noise(s: State) -> None:
    """Zero the prices that are only rounding error, so that relative tests can be trusted."""
    top = 0.0
    for i in range(s.m):
        top = max(top, abs(s.prices[i]) * s.magnitude[i])
    for i in range(s.m):
        s.prices[i] = s.prices[i] if abs(s.prices[i]) * s.magnitude[i] > NOISE * top else 0.0


@inner
def set_prices(s: State, goal: int) -> None:
    """The prices at which every basic column breaks even, under goal 0 or 1."""
    m = s.m
    for p in range(0, m, LANES):
        store(s.prices, p, splat(0.0))
    for p in range(m):
        cost = s.pool[m + goal, s.basis[p]]
        if cost != 0.0:
            for i in range(m):
                s.prices[i] += cost * s.inverse[i, p]
    drop_noise(s)
    s.prices[m] = 0.0
    s.prices[m + goal] = -1.0
