"""The simplex method: dual steps from a neighbour's basis to feasibility, then primal steps.

Neighbouring programmes have nearly the same prices, so the dual steps usually end at the optimum.
"""

from ecofrontier.lp.basis import drop_noise, exchange, express, set_prices
from ecofrontier.lp.compiling import inlined, inner
from ecofrontier.lp.lanes import (
    LANES,
    count_from,
    fma,
    if_equal,
    if_greater,
    load,
    over,
    splat,
    store,
    times,
)
from ecofrontier.lp.pricing import best_in_pool, recruit, weigh, winner
from ecofrontier.lp.problem import FAILED, INFEASIBLE, OPTIMAL
from ecofrontier.lp.state import NOISE, TOLERANCE, Reference, State


@inlined
def _step_limit(s: State) -> int:
    return 100 + 40 * s.m


@inlined
def _most_violated(s: State) -> int:
    """The basic variable farthest out of bounds by the dual steepest-edge rule, or -1."""
    m = s.m
    for p in range(0, m, LANES):
        norm = splat(0.0)
        for i in range(m):
            entry = times(load(s.inverse, (i, p)), splat(s.magnitude[i]))
            norm = fma(entry, entry, norm)
        value = load(s.inverse, (m, p))
        store(s.scratch, p, over(times(value, value), norm))
    position, worst = -1, 0.0
    for p in range(m):
        value = s.inverse[m, p] * s.sizes[p]
        violation = abs(value) if s.owners[s.basis[p]] == s.excluded else -value
        merit = s.scratch[p] if violation > 10 * NOISE else 0.0
        if merit > worst:
            position, worst = p, merit
    return position


@inlined
def _shift_costs(s: State) -> None:
    """Make every reduced cost positive, and no two equal, so that dual steps cannot cycle."""
    set_prices(s, 0)
    for j in range(0, s.width, LANES):
        gain, _ = weigh(s.pool, j, s.prices, s.m + 1)
        reduced, floor = times(gain, splat(-1.0)), load(s.jitter, j)
        store(s.reduced, j, if_greater(reduced, floor, reduced, floor))


@inlined
def _dual_ratio_test(s: State) -> int:
    """The pool column that repairs the row held in `prices` at the least cost, or -1."""
    zero, excluded = splat(0.0), splat(s.excluded)
    best = where = zero
    for j in range(0, s.width, LANES):
        along, size = weigh(s.pool, j, s.prices, s.m)
        store(s.along, j, along)
        rate = over(along, load(s.reduced, j))
        rate = if_greater(along, times(size, splat(TOLERANCE)), rate, zero)
        rate = if_equal(load(s.tags, j), excluded, zero, rate)
        where = if_greater(rate, best, count_from(splat(float(j))), where)
        best = if_greater(rate, best, rate, best)
    return winner(best, where)


@inner
def reach_feasibility(s: State, reference: Reference, width: int) -> int:
    """OPTIMAL once the basis is feasible; INFEASIBLE with the would-be proof left in `prices`."""
    m = s.m
    shifted = False
    for _ in range(_step_limit(s)):
        position = _most_violated(s)
        if position < 0:
            return OPTIMAL
        if not shifted:
            _shift_costs(s)
            shifted = True
        sign = 1.0 if s.inverse[m, position] > 0.0 else -1.0
        for i in range(m):
            s.prices[i] = sign * s.inverse[i, position]
        drop_noise(s)
        s.prices[m] = 0.0
        column = _dual_ratio_test(s)
        if column >= 0:
            step = s.reduced[column] / s.along[column]
            for j in range(0, s.width, LANES):
                reduced = fma(splat(-step), load(s.along, j), load(s.reduced, j))
                floor = times(load(s.jitter, j), splat(1e-3))
                store(s.reduced, j, if_greater(reduced, floor, reduced, floor))
            s.reduced[s.basis[position]] = step
            exchange(s, position, column, express(s, column))
        elif recruit(s, reference, width, 0):
            shifted = False
        elif abs(s.inverse[m, position]) * s.sizes[position] < 10 * TOLERANCE:
            s.inverse[m, position] = 0.0  # too small to prove anything; the certificate decides
        else:
            return INFEASIBLE
    return FAILED


@inlined
def _primal_ratio_test(s: State) -> int:
    """The position that blocks the entering column, or -1: Harris's two passes."""
    m = s.m
    top = 0.0
    for p in range(m):
        rate = s.entering[p] * s.sizes[p]
        s.scratch[p] = abs(rate) if s.owners[s.basis[p]] == s.excluded else rate
        top = max(top, abs(rate))
    bound = 1e300
    for p in range(m):
        if s.scratch[p] > NOISE * top:
            bound = min(bound, (max(s.inverse[m, p], 0.0) * s.sizes[p] + NOISE) / s.scratch[p])
    position, best = -1, 0.0
    for p in range(m):
        merit = s.scratch[p]
        if merit > NOISE * top and s.inverse[m, p] * s.sizes[p] <= bound * merit:
            if s.pivots > 4 * m:  # perhaps a cycle, which breaking ties at random ends
                draw = (s.pivots * 7919 + p * 104729) ** 2 % 1009 + 1
                merit *= draw * draw
            if merit > best:
                position, best = p, merit
    return position


@inner
def optimise(s: State, reference: Reference, width: int, goal: int) -> bool:
    """Primal steps until no column of the pool or of the reference set gains at `prices`."""
    for _ in range(_step_limit(s)):
        set_prices(s, goal)
        column = best_in_pool(s, s.tags, s.width, goal)
        if column < 0:
            if not recruit(s, reference, width, goal):
                return True
            column = best_in_pool(s, s.tags, s.width, goal)
            if column < 0:
                return False
        size = express(s, column)
        position = _primal_ratio_test(s)
        if position < 0:
            return False  # unbounded, it seems, which is for HiGHS to confirm
        if s.inverse[s.m, position] * s.entering[position] < 0.0:
            s.inverse[s.m, position] = 0.0
        exchange(s, position, column, size)
    return False
