"""HiGHS, for the programmes that the kernel could not certify. Its answers are checked too."""

import highspy
import numpy as np

from ecofrontier.lp.problem import (
    EQUAL,
    FAILED,
    INFEASIBLE,
    OPTIMAL,
    UNBOUNDED,
    Columns,
    Floats,
    Programmes,
    Solutions,
)

_TOLERANCE = 1e-7
_OPTIONS = {
    "output_flag": False,
    "presolve": "off",  # with it, infeasible and unbounded are not told apart
    "solver": "simplex",
    "small_matrix_value": 1e-12,
    "primal_feasibility_tolerance": 1e-10,
    "dual_feasibility_tolerance": 1e-10,
    "simplex_iteration_limit": 20_000,
}
_STATUSES = {
    highspy.HighsModelStatus.kOptimal: OPTIMAL,
    highspy.HighsModelStatus.kInfeasible: INFEASIBLE,
    highspy.HighsModelStatus.kUnbounded: UNBOUNDED,
}


def solve_with_highs(columns: Columns, programmes: Programmes, k: int, out: Solutions) -> None:
    """Solve programme k and write its row of `out`."""
    own, rhs = programmes.own[k], programmes.rhs[k]
    members = columns.sets[programmes.reference[k]]
    members = members[columns.owners[members] != programmes.excluded[k]]
    rows, depth = len(rhs), len(columns.senses)
    loose = np.flatnonzero(columns.senses != EQUAL)
    shared = np.pad(columns.matrix[members], ((0, 0), (0, rows - depth)))
    matrix = np.vstack([own, shared, np.eye(rows)[loose] * columns.senses[loose, None]]).T
    costs = np.zeros((2, matrix.shape[1]))
    costs[0, : len(own)] = programmes.cost[k]
    if programmes.slack_weights.size:
        costs[1, len(own) + len(shared) :] = -programmes.slack_weights[k, loose]

    # Each row in the programme's own size, then each column to a largest entry of 1.
    magnitude = np.abs(np.vstack([own, rhs])).max(axis=0)
    least = np.where(matrix != 0, np.abs(matrix), np.inf)[:, : len(own) + len(shared)]
    least = least.min(axis=1, initial=np.inf)
    magnitude = np.where(magnitude > 0, magnitude, np.where(np.isfinite(least), least, 1.0))
    matrix, rhs = matrix / magnitude[:, None], rhs / magnitude
    sizes = np.abs(matrix).max(axis=0)
    sizes[sizes == 0] = 1.0
    matrix, costs = matrix / sizes, costs / sizes

    status, values, duals = _minimise(matrix, rhs, costs[0])
    if status == OPTIMAL and costs[1].any():
        # Complementary slackness: the optima are the solutions that use only break-even columns.
        face = (costs[0] - duals @ matrix <= 1e-9) | (values > 0)
        second = costs[1] / np.abs(costs[1]).max()
        status, values[face], _ = _minimise(matrix[:, face], rhs, second[face])
        status = OPTIMAL if status == OPTIMAL else FAILED
    out.status[k], out.by_highs[k] = status, True
    if status == OPTIMAL:
        values = np.where(values > 1e-12, values, 0.0) / sizes
        weights = values[len(own) : len(own) + len(shared)]
        used = np.flatnonzero(weights)
        out.own[k], out.duals[k] = values[: len(own)], duals / magnitude
        out.used[k, : len(used)], out.weights[k, : len(used)] = members[used], weights[used]


def _minimise(matrix: Floats, rhs: Floats, cost: Floats) -> tuple[int, Floats, Floats]:
    """min cost . x with matrix x = rhs and x >= 0: the status, x and the duals."""
    rows, count = matrix.shape
    model = highspy.HighsLp()
    model.num_row_, model.num_col_ = rows, count
    model.col_cost_ = cost
    model.col_lower_, model.col_upper_ = np.zeros(count), np.full(count, np.inf)
    model.row_lower_ = model.row_upper_ = rhs
    model.a_matrix_.format_ = highspy.MatrixFormat.kColwise
    model.a_matrix_.start_ = np.arange(count + 1) * rows
    model.a_matrix_.index_ = np.tile(np.arange(rows), count)
    model.a_matrix_.value_ = matrix.T.ravel()
    # HiGHS's dual method, then its primal method, without and with its own scaling.
    for method, scaling in ((1, 0), (4, 0), (1, 2), (4, 2)):
        solver = highspy.Highs()
        chosen = {"simplex_strategy": method, "simplex_scale_strategy": scaling}
        for name, value in (_OPTIONS | chosen).items():
            solver.setOptionValue(name, value)
        solver.passModel(model)
        solver.run()
        status = _STATUSES.get(solver.getModelStatus(), FAILED)
        if status in (INFEASIBLE, UNBOUNDED):
            break
        if status == OPTIMAL:
            solution = solver.getSolution()
            values, duals = np.maximum(solution.col_value, 0.0), np.array(solution.row_dual)
            if _certified(matrix, rhs, cost, values, duals):
                return OPTIMAL, values, duals
            status = FAILED
    return status, np.zeros(count), np.zeros(rows)


def _certified(matrix: Floats, rhs: Floats, cost: Floats, values: Floats, duals: Floats) -> bool:
    primal = np.abs(matrix @ values - rhs) <= _TOLERANCE * (1 + np.abs(matrix) @ values)
    dual = duals @ matrix - cost <= _TOLERANCE * (1 + np.abs(duals) @ np.abs(matrix))
    gap = abs(cost @ values - duals @ rhs) <= _TOLERANCE * (1 + np.abs(cost) @ values)
    return bool(primal.all() and dual.all() and gap)
