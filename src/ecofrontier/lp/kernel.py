"""The compiled loop over a chunk of programmes: load, solve, certify, write back."""

from collections.abc import Callable

from ecofrontier.lp.basis import rebuild
from ecofrontier.lp.certificate import (
    dual_feasible,
    gap_closed,
    primal_feasible,
    proves_infeasible,
)
from ecofrontier.lp.compiling import Kernel, inner
from ecofrontier.lp.lanes import LANES
from ecofrontier.lp.problem import (
    EQUAL,
    FAILED,
    INFEASIBLE,
    OPTIMAL,
    Floats,
    Integers,
    Programmes,
    Solutions,
)
from ecofrontier.lp.simplex import optimise, reach_feasibility
from ecofrontier.lp.state import MAX_RECENT, UNOWNED, Reference, State


@inner
def _pack(
    reference: Reference, matrix: Floats, owners: Integers, members: Integers, row_scales: Floats
) -> int:
    """Copy a reference set, each column scaled to length 1, and return its padded width."""
    depth, count = matrix.shape[1], len(members)
    width = (count + LANES - 1) // LANES * LANES
    for j in range(count):
        squares = 0.0
        for i in range(depth):
            entry = matrix[members[j], i] * row_scales[i]
            squares += entry * entry
        scale = 1.0 / squares**0.5 if squares > 0.0 else 1.0
        for i in range(depth):
            reference.columns[i, j] = matrix[members[j], i] * row_scales[i] * scale
        reference.scales[j] = scale
        reference.owners[j] = owners[members[j]]
    for j in range(count, width):
        for i in range(depth):
            reference.columns[i, j] = 0.0
    return width


@inner
def _empty_pool(s: State, m: int, own: int) -> None:
    s.m = m
    s.first_shared = s.width = s.hand = m + own
    s.capacity = (m + own + min(8 * m, MAX_RECENT)) // LANES * LANES
    for j in range(s.capacity):
        for i in range(m + 2):
            s.pool[i, j] = 1.0 if i == j < m else 0.0
        s.owners[j] = UNOWNED
        s.jitter[j] = 1e-7 * (1.0 + j * 37 % 101 / 101)


@inner
def _load(s: State, programmes: Programmes, k: int, senses: Integers, row_scales: Floats) -> None:
    m, own = s.m, programmes.own.shape[1]
    s.excluded = programmes.excluded[k]
    smallest = 1.0
    for i in range(m):
        s.rhs[i] = programmes.rhs[k, i] * row_scales[i]
        magnitude = abs(s.rhs[i])
        for j in range(own):
            s.pool[i, m + j] = programmes.own[k, j, i] * row_scales[i]
            magnitude = max(magnitude, abs(s.pool[i, m + j]))
        s.magnitude[i] = magnitude
        smallest = min(smallest, magnitude) if magnitude > 0.0 else smallest
        s.owners[i] = s.excluded if senses[i] == EQUAL else UNOWNED
    for i in range(m):
        s.magnitude[i] = s.magnitude[i] if s.magnitude[i] > 0.0 else smallest
        s.per_magnitude[i] = 1.0 / s.magnitude[i]
    for j in range(own):
        s.pool[m, m + j] = programmes.cost[k, j]
    for i in range(programmes.slack_weights.shape[1]):
        s.pool[m + 1, i] = -programmes.slack_weights[k, i] / abs(row_scales[i])


@inner
def _attempt(s: State, reference: Reference, width: int, goals: int) -> int:
    """A certified status, or FAILED. The first goal's prices are left in `face`."""
    status = reach_feasibility(s, reference, width)
    if status != OPTIMAL:
        return INFEASIBLE if status == INFEASIBLE and proves_infeasible(s) else FAILED
    for goal in range(goals):
        if not (optimise(s, reference, width, goal) and dual_feasible(s, goal)):
            return FAILED
        if goal == 0:
            for i in range(s.m + 1):
                s.face[i] = s.prices[i]
            s.face[s.m + 1] = 0.0
    if not (primal_feasible(s) and gap_closed(s, s.prices, goals - 1)):
        return FAILED
    return OPTIMAL if goals == 1 or gap_closed(s, s.face, goals - 2) else FAILED


@inner
def _write(
    s: State, out: Solutions, k: int, reference: Reference, members: Integers, row_scales: Floats
) -> None:
    m, count = s.m, 0
    for j in range(out.own.shape[1]):
        out.own[k, j] = 0.0
    for p in range(m):
        column, value = s.basis[p], s.inverse[m, p]
        out.duals[k, p] = s.face[p] * row_scales[p]
        s.recent[column] = 1
        if column >= s.first_shared:
            if value > 0.0:
                out.used[k, count] = members[s.source[column]]
                out.weights[k, count] = value * reference.scales[s.source[column]]
                count += 1
        elif column >= m:
            out.own[k, column - m] = value


def _build(stamp: int) -> Callable[..., int]:
    def solve_chunk(
        chunk: Integers,
        states: State,
        reference: Reference,
        shared: tuple[Floats, Integers, Integers, Integers, Integers, Floats],
        programmes: Programmes,
        out: Solutions,
    ) -> int:
        matrix, owners, all_members, offsets, senses, row_scales = shared
        s = states[0]
        goals = 2 if programmes.slack_weights.shape[1] else 1
        current, width, warm = -1, 0, False
        members = all_members
        for k in chunk:
            if programmes.reference[k] != current:
                current, warm = programmes.reference[k], False
                members = all_members[offsets[current] : offsets[current + 1]]
                width = _pack(reference, matrix, owners, members, row_scales)
                _empty_pool(s, len(senses), programmes.own.shape[1])
            _load(s, programmes, k, senses, row_scales)
            # From the neighbour's basis; then from where that ended, inverted afresh; then cold.
            for attempt in range(3):
                rebuild(s, (warm or attempt == 1) and attempt < 2)
                out.status[k] = _attempt(s, reference, width, goals)
                if out.status[k] != FAILED:
                    break
            warm = out.status[k] != FAILED
            if out.status[k] == OPTIMAL:
                _write(s, out, k, reference, members, row_scales)
        return stamp

    return solve_chunk


KERNEL = Kernel("the linear-programming kernel", _build)
