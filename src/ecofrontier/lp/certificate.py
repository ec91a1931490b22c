"""Proof that an answer is right, from the programme's data and not from the basis inverse.

Each test compares a sum with the sizes of its own terms. So a certified answer is exact for data
that differ from the given ones by about TOLERANCE in each entry, whatever their units.
The shared columns' part of dual feasibility is the scan on which `recruit` found nothing.
"""

from ecofrontier.lp.compiling import inner
from ecofrontier.lp.pricing import best_in_pool
from ecofrontier.lp.problem import Floats
from ecofrontier.lp.state import NOISE, TOLERANCE, State


@inner
def dual_feasible(s: State, goal: int) -> bool:
    """No slack or own column, basic or not, gains at `prices`."""
    return best_in_pool(s, s.owners, s.first_shared, goal) < 0


@inner
def primal_feasible(s: State) -> bool:
    """Round the basic values into their bounds, and check that every row still holds."""
    m = s.m
    for p in range(m):
        if s.inverse[m, p] * s.sizes[p] < NOISE or s.owners[s.basis[p]] == s.excluded:
            s.inverse[m, p] = 0.0
    holds = True
    for i in range(m):
        residual, size = -s.rhs[i], abs(s.rhs[i])
        for p in range(m):
            term = s.pool[i, s.basis[p]] * s.inverse[m, p]
            residual += term
            size += abs(term)
        holds &= abs(residual) <= TOLERANCE * size
    return holds


@inner
def gap_closed(s: State, prices: Floats, goal: int) -> bool:
    """The primal and dual objectives agree."""
    m = s.m
    gap = size = 0.0
    for p in range(m):
        primal, dual = s.pool[m + goal, s.basis[p]] * s.inverse[m, p], prices[p] * s.rhs[p]
        gap += primal - dual
        # Large prices that cancel must not excuse a large gap.
        size += abs(primal) + min(abs(prices[p]) * s.magnitude[p], 1.0)
    return abs(gap) <= TOLERANCE * size


@inner
def proves_infeasible(s: State) -> bool:
    """Farkas's lemma: at `prices` no column has a positive value, but the right-hand side has."""
    value = size = 0.0
    for i in range(s.m):
        value += s.prices[i] * s.rhs[i]
        size += abs(s.prices[i]) * s.magnitude[i]
    return value > 10 * TOLERANCE * size and dual_feasible(s, 0)
