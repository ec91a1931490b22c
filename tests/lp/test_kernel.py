"""The kernel and its fallback, on programmes that have nothing to do with DEA."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import linprog

from ecofrontier.lp.batch import solve, solve_on_kernel
from ecofrontier.lp.highs import solve_with_highs
from ecofrontier.lp.problem import (
    AT_LEAST,
    AT_MOST,
    EQUAL,
    FAILED,
    INFEASIBLE,
    NOBODY,
    OPTIMAL,
    UNBOUNDED,
    Columns,
    Programmes,
    Solutions,
)
from ecofrontier.lp.state import MAX_ROWS


def highs_alone(columns, programmes):
    solutions = Solutions.blank(programmes)
    for k in range(len(programmes.rhs)):
        solve_with_highs(columns, programmes, k, solutions)
    return solutions


both_solvers = pytest.mark.parametrize("solver", [solve, highs_alone])


def random_batch(seed, depth=4, count=30):
    """Small whole numbers, which make many ties, and every kind of outcome."""
    rng = np.random.default_rng(seed)
    matrix = rng.integers(0, 5, (40, depth)).astype(float)
    senses = rng.permutation(np.resize([AT_MOST, AT_LEAST, EQUAL, AT_MOST], depth))
    columns = Columns(matrix, senses, np.arange(40) // 2, [np.arange(40), np.arange(3)])
    return columns, Programmes(
        own=rng.integers(-2, 4, (count, 3, depth)).astype(float),
        cost=rng.integers(-2, 4, (count, 3)).astype(float),
        rhs=rng.integers(-1, 8, (count, depth)).astype(float),
        reference=rng.integers(0, 2, count),
        excluded=rng.integers(NOBODY, 3, count),
    )


def single(matrix, senses, rhs, cost):
    """One programme whose only shared column is zero."""
    matrix, zero = np.array(matrix, float), np.zeros(1, np.int64)
    columns = Columns(np.zeros((1, len(rhs))), np.array(senses), zero, [zero])
    cost, rhs = np.array([cost], float), np.array([rhs], float)
    return columns, Programmes(matrix.T[None], cost, rhs, zero, np.full(1, NOBODY))


def allowed(columns, programmes, k):
    members = columns.sets[programmes.reference[k]]
    return members[columns.owners[members] != programmes.excluded[k]]


def standard_form(columns, programmes, k):
    """The matrix and the costs of the own columns, the shared ones and the slacks."""
    shared = columns.matrix[allowed(columns, programmes, k)]
    matrix = np.vstack([programmes.own[k], shared, np.diag(columns.senses)]).T
    return matrix, np.pad(programmes.cost[k], (0, len(shared) + len(columns.senses)))


def slacks(columns, programmes, solutions, k):
    left = solutions.own[k] @ programmes.own[k]
    left += solutions.weights[k] @ columns.matrix[solutions.used[k]]
    return programmes.rhs[k] - left


@both_solvers
def test_outcomes_optima_and_duals_equal_scipy(solver):
    seen = set()
    for seed, depth in enumerate([2, 3, 4, 5, 7, 8, 9, 17]):
        columns, programmes = random_batch(seed, depth)
        solutions = solver(columns, programmes)
        seen.update(solutions.status)
        for k, rhs in enumerate(programmes.rhs):
            matrix, cost = standard_form(columns, programmes, k)
            expected = linprog(cost, A_eq=matrix, b_eq=rhs, options={"presolve": False})
            assert solutions.status[k] == {0: OPTIMAL, 2: INFEASIBLE, 3: UNBOUNDED}[expected.status]
            if expected.status:
                assert np.isnan(solutions.own[k]).all()
                continue
            optima = [programmes.cost[k] @ solutions.own[k], solutions.duals[k] @ rhs]
            assert_allclose(optima, expected.fun, atol=1e-7)
            assert (solutions.duals[k] @ matrix <= cost + 1e-7).all()
            assert min(solutions.own[k].min(), solutions.weights[k].min()) >= 0
            assert set(solutions.used[k]) <= {NOBODY, *allowed(columns, programmes, k)}
            slack = slacks(columns, programmes, solutions, k)
            assert_allclose(np.abs(slack), slack * columns.senses, atol=1e-7)
    assert seen == {OPTIMAL, INFEASIBLE, UNBOUNDED}


def test_the_kernel_itself_settles_nearly_every_bounded_programme():
    solutions = solve(*random_batch(0, count=1000))
    assert solutions.by_highs[solutions.status != UNBOUNDED].mean() < 0.02


@both_solvers
def test_the_second_goal_is_best_among_the_optima_of_the_first(solver):
    rng = np.random.default_rng(1)
    matrix = rng.integers(1, 4, (20, 4)).astype(float)
    everyone = np.arange(20)
    columns = Columns(
        matrix, np.array([AT_MOST, AT_MOST, AT_LEAST, AT_LEAST]), everyone, [everyone]
    )
    inputs = matrix * [1, 1, 0, 0]
    worth = rng.uniform(0.1, 1, matrix.shape)
    programmes = Programmes(
        -inputs[:, None],
        np.ones((20, 1)),
        matrix - inputs,
        0 * everyone,
        np.full(20, NOBODY),
        worth,
    )
    solutions = solver(columns, programmes)
    found = [np.abs(slacks(columns, programmes, solutions, k)) @ worth[k] for k in everyone]
    assert np.count_nonzero(np.round(found, 6)) > 5
    for k in everyone:
        full, cost = standard_form(columns, programmes, k)
        theta = linprog(cost, A_eq=full, b_eq=programmes.rhs[k]).fun
        rhs = programmes.rhs[k] + theta * inputs[k]
        best = -linprog(np.pad(-worth[k], (20, 0)), A_eq=full[:, 1:], b_eq=rhs).fun
        assert_allclose([solutions.own[k, 0], found[k]], [theta, best], atol=1e-7)


BEALE = [[0.25, -8, -1, 9], [0.5, -12, -0.5, 3], [0, 0, 1, 0]], [0, 0, 1], [-0.75, 20, -0.5, 6]
KUHN = [[-2, -9, 1, 9], [1 / 3, 1, -1 / 3, -2], [2, 3, -1, -12]], [0, 0, 2], [-2, -3, 1, 12]


@pytest.mark.parametrize(("example", "optimum"), [(BEALE, -1.25), (KUHN, -2)])
def test_the_classic_cycling_examples_end_on_the_kernel(example, optimum):
    matrix, rhs, cost = example
    solutions = solve_on_kernel(*single(matrix, [AT_MOST] * 3, rhs, cost))
    assert solutions.status[0] == OPTIMAL
    assert solutions.own[0] @ cost == pytest.approx(optimum)


def test_a_repeated_equality_does_no_harm():
    solutions = solve_on_kernel(*single([[1, 1], [2, 2]], [EQUAL, EQUAL], [1, 2], [3, 2]))
    assert_allclose(solutions.own, [[0, 1]])


@pytest.mark.parametrize(("gap", "status"), [(0, OPTIMAL), (1e-6, INFEASIBLE), (1, INFEASIBLE)])
@pytest.mark.parametrize("unit", [1e-9, 1, 1e12])
def test_infeasibility_is_proved_in_any_units(unit, gap, status):
    batch = single([[unit], [1]], [AT_MOST, AT_LEAST], [unit, 1 + gap], [1])
    assert solve_on_kernel(*batch).status[0] == status


def test_an_unbounded_programme_is_left_to_highs():
    batch = single([[1, -1]], [AT_MOST], [1], [-1, 0])
    assert solve_on_kernel(*batch).status[0] == FAILED
    solutions = solve(*batch)
    assert (solutions.status[0], solutions.by_highs[0]) == (UNBOUNDED, True)


@pytest.mark.parametrize("rows", [MAX_ROWS, MAX_ROWS + 1])
def test_only_a_programme_too_large_for_the_kernel_goes_to_highs(rows):
    limits = 1.0 + np.arange(rows)
    solutions = solve(*single(np.eye(rows), [AT_MOST] * rows, limits, -np.ones(rows)))
    assert solutions.by_highs[0] == (rows > MAX_ROWS)
    assert_allclose(solutions.own[0], limits)


def test_an_empty_batch_has_no_solutions():
    assert solve(*random_batch(0, count=0)).own.shape == (0, 3)
