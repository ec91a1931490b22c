"""The DEA programmes as textbooks print them, one SciPy call each, and data to try them on.

The programmes share no code with the package. A row is its inputs, then outputs, then bads.
"""

from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import linprog

from ecofrontier import Panel

RETURNS = ("crs", "vrs", "nirs", "ndrs")
ORIENTATIONS = ("input", "output", "none")
FRONTIERS = ("global", "period", "sequential")
KINDS = ("smooth", "ties", "zeros", "sizes")
SUM_OF_WEIGHTS = {"vrs": "=", "nirs": "<=", "ndrs": ">="}


class Choice(NamedTuple):
    model: str
    disposability: str
    rts: str
    orientation: str

    def __str__(self):
        return "-".join(self)


MEASURES = [("radial", "strong"), ("sbm", "strong")]
MEASURES += [("ddf", kind) for kind in ("weak", "weak-convex", "strong")]
CHOICES = [Choice(*m, rts, side) for m, rts, side in product(MEASURES, RETURNS, ORIENTATIONS)]


def lettered(frame):
    """The panel of a table with columns dmu, perhaps year, and x1.., y1.., b1..."""
    x, y, b = (list(frame.filter(regex=rf"^{letter}\d+$")) for letter in "xyb")
    period = "year" if "year" in frame else None
    return Panel(frame, unit="dmu", period=period, inputs=x, outputs=y, bads=b)


def simulated(kind, seed, units=6, years=3, counts=(2, 2, 1)):
    """A shuffled panel that lacks one row."""
    rng = np.random.default_rng(seed)
    shape = (units * years, sum(counts))
    values = rng.lognormal(0, 0.4, shape)
    if kind == "ties":
        values = rng.integers(1, 4, shape).astype(float)
        values[1] = values[0]
    if kind == "zeros":
        values *= rng.random(shape) > 0.2
        values[~values[:, : counts[0]].any(axis=1), 0] = 1.0
    if kind == "sizes":
        values *= np.tile(np.logspace(0, 8, units), years)[:, None]
    names = [f"{c}{i + 1}" for c, count in zip("xyb", counts, strict=True) for i in range(count)]
    frame = pd.DataFrame(values, columns=names)
    frame["dmu"] = np.tile(np.arange(units), years)
    frame["year"] = np.repeat(2001 + np.arange(years), units)
    return lettered(frame.iloc[rng.permutation(len(frame))[1:]].reset_index(drop=True))


def roles(panel):
    return np.repeat(list("xyb"), [len(panel.inputs), len(panel.outputs), len(panel.bads)])


def members(panel, frontier, year):
    """Which rows make the frontier of a year."""
    years = panel.frame["year"].to_numpy()
    return {"global": years > 0, "period": years == year, "sequential": years <= year}[frontier]


def minimise(cost, constraints, free=()):
    """The optimum under (coefficients, sense, right-hand side) rows, or NaN if there is none."""
    matrix, senses, rhs = map(np.array, zip(*constraints, strict=True))
    sizes = np.abs(matrix).max(axis=0)
    sizes[sizes == 0] = 1.0
    sign = np.where(senses == ">=", -1.0, 1.0)
    matrix, rhs, equal = matrix / sizes * sign[:, None], rhs * sign, senses == "="
    programme = {
        "A_ub": matrix[~equal],
        "b_ub": rhs[~equal],
        "A_eq": matrix[equal],
        "b_eq": rhs[equal],
        "bounds": [(None if j in free else 0, None) for j in range(len(cost))],
        "options": {"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10},
    }
    solved = linprog(cost / sizes, **programme)
    if solved.status == 4:  # the simplex method can give up on sizes 1e8 apart
        solved = linprog(cost / sizes, **programme, method="highs-ipm")
    assert solved.status in (0, 2, 3), solved.message
    return solved.fun if solved.status == 0 else np.nan


def _along(point, direction, rows, role, choice):
    """The largest beta for which point + beta direction is in the technology."""
    if choice.disposability == "weak":  # Kuosmanen's activities (x, 0, 0)
        rows = np.vstack([rows, rows * (role == "x")])
    senses = {"x": "<=", "y": ">=", "b": "<=" if choice.disposability == "strong" else "="}
    constraints = [
        ([-direction[i], *rows[:, i]], senses[role[i]], point[i]) for i in range(len(point))
    ]
    if choice.rts != "crs":
        constraints.append(([0, *np.ones(len(rows))], SUM_OF_WEIGHTS[choice.rts], 1))
    return -minimise(np.append(-1.0, np.zeros(len(rows))), constraints, free=[0])


def radial(point, rows, role, choice):
    shrink = (role != "y") * (choice.orientation != "output")
    grow = (role == "y") * (choice.orientation != "input")
    beta = _along(point, point * grow - point * shrink, rows, role, choice)
    theta = 1 if choice.orientation == "output" else 1 - beta
    phi = 1 if choice.orientation == "input" else 1 + beta
    return theta / phi if phi > 1e-10 else np.nan


def ddf(point, rows, role, choice):
    moves = {"input": role == "x", "output": role != "x", "none": True}[choice.orientation]
    beta = _along(point, np.where(role == "y", point, -point) * moves, rows, role, choice)
    return 1 / (1 + beta) if 1 + beta > 1e-10 else np.nan


def sbm(point, rows, role, choice, outside=False):
    """Tone's SBM, or from `outside` his super-SBM, in the variables (t, t slacks, t weights)."""
    share = np.divide(1, point, out=np.zeros(len(point)), where=point != 0)
    above = share * (role == "x") / (role == "x").sum() * (choice.orientation != "output")
    below = share * (role != "x") / (role != "x").sum() * (choice.orientation != "input")
    sign = -1 if outside else 1
    nothing = np.zeros(len(rows))
    constraints = [([1, *sign * below, *nothing], "=", 1)]
    for i, slack in enumerate(np.diag(np.where(role == "y", -1.0, 1.0))):
        if outside:
            sense = ">=" if role[i] == "y" else "<="
            may_worsen = above[i] + below[i] > 0
            constraints.append(([-point[i], *-slack * may_worsen, *rows[:, i]], sense, 0))
        else:
            constraints.append(([-point[i], *slack, *rows[:, i]], "=", 0))
    if choice.rts != "crs":
        constraints.append(([-1, *0 * point, *nothing + 1], SUM_OF_WEIGHTS[choice.rts], 0))
    return minimise(np.array([1, *-sign * above, *nothing]), constraints)


def score(point, rows, role, choice):
    """The score of any point against the technology of `rows`."""
    unit = np.where(point != 0, np.abs(point), 1.0)  # HiGHS's tolerances are absolute
    point, rows = point / unit, rows / unit
    value = {"radial": radial, "ddf": ddf, "sbm": sbm}[choice.model](point, rows, role, choice)
    if choice.model == "sbm" and np.isnan(value):
        return sbm(point, rows, role, choice, outside=True)
    return value


def row_score(panel, row, choice, frontier, super_efficiency=False, year=None):
    """The score of a panel's row on the frontier of `year`, by default its own."""
    chosen = members(panel, frontier, year or panel.frame["year"].iloc[row])
    chosen[row] &= not super_efficiency
    return score(panel.values[row], panel.values[chosen], roles(panel), choice)


def room(point, rows, role, choice):
    """The additive model: the largest sum of relative slacks. NaN for a point outside."""
    unit = np.where(np.abs(point) > 1e-12 * point.max(), np.abs(point), point.max() or 1.0)
    point, rows = point / unit, rows / unit
    if choice.disposability == "weak":
        rows = np.vstack([rows, rows * (role == "x")])
    loose = (role != "b") | (choice.disposability == "strong")
    slacks = np.diag(np.where(role == "y", -1.0, 1.0) * loose)
    constraints = [([*slacks[i], *rows[:, i]], "=", point[i]) for i in range(len(point))]
    if choice.rts != "crs":
        constraints.append(([*0 * point, *np.ones(len(rows))], SUM_OF_WEIGHTS[choice.rts], 1))
    return -minimise(np.append(-1.0 * loose, np.zeros(len(rows))), constraints)


def _technology(rows, role, rts, weak=False):
    """Each variable's (coefficients, sense), and the row on the sum of the weights, if any."""
    rows = np.vstack([rows, rows * (role == "x")]) if weak else rows
    senses = {"x": "<=", "y": ">=", "b": "=" if weak else "<="}
    total = [] if rts == "crs" else [(np.ones(len(rows)), SUM_OF_WEIGHTS[rts])]
    return [(rows[:, i], senses[role[i]]) for i in range(len(role))], total


def slack_sum(point, rows, role, rts, units, weights, weak=False):
    """The largest weighted sum of slacks, each in its own unit. Weight 0 allows no move."""
    variables, total = _technology(rows, role, rts, weak)
    moves = np.diag(np.where(role == "y", -units, units) * (weights > 0))
    constraints = [([*moves[i], *row], sense, point[i]) for i, (row, sense) in enumerate(variables)]
    constraints += [([*0 * point, *row], sense, 1) for row, sense in total]
    return -minimise(np.append(-weights, 0 * variables[0][0]), constraints)


def ebm(point, rows, role, rts, orientation, weights, epsilon, outside=False):
    """Tone and Tsutsui's EBM in the variables (t, t theta, t phi, t slacks, t weights)."""
    x, n = role == "x", len(role)
    above, below = x * (orientation != "output"), ~x * (orientation != "input")
    worth = epsilon * weights / np.where(x, weights[x].sum(), weights[~x].sum()) / point
    zeros = np.zeros(len(rows))
    constraints = [([0, 0, 1, *worth * below, *zeros], "=", 1)]
    for i, slack in enumerate(np.diag(np.where(role == "y", -1.0, 1.0))):
        # Bads shrink by the share by which outputs grow.
        level = np.array({"x": [0, 1, 0], "y": [0, 0, 1], "b": [2, 0, -1]}[role[i]])
        disposal = ">=" if role[i] == "y" else "<="
        constraints.append(([*-point[i] * level, *slack, *rows[:, i]], disposal, 0))
        if outside:  # no variable ends up better than it was
            sense = "<=" if role[i] == "y" else ">="
            constraints.append(([*point[i] * (level - [1, 0, 0]), *-slack, *zeros], sense, 0))
    inwards = ">=" if outside else "<="
    for step, oriented in (([-1, 1, 0], above.any()), ([1, 0, -1], below.any())):
        if orientation == "none" or not oriented:
            constraints.append(([*step, *np.zeros(n), *zeros], inwards if oriented else "=", 0))
    if rts != "crs":
        constraints.append(([-1, 0, 0, *np.zeros(n), *zeros + 1], SUM_OF_WEIGHTS[rts], 0))
    return minimise(np.array([0, 1, 0, *-worth * above, *zeros]), constraints)


def least_cost(point, rows, role, rts, prices):
    variables, total = _technology(rows, role, rts)
    bought = np.eye(len(role))[:, role == "x"]
    constraints = [
        ([*-bought[i], *row], sense, point[i] * (role[i] != "x"))
        for i, (row, sense) in enumerate(variables)
    ]
    constraints += [([*0 * prices, *row], sense, 1) for row, sense in total]
    return minimise(np.append(prices, np.zeros(len(rows))), constraints)


def multiplier(point, rows, role, rts, bounds):
    """The input-oriented radial score as the best ratio of priced sums, under bounds on prices."""
    y, unit = role == "y", np.eye(len(role))
    constraints = [([*point * ~y, 0], "=", 1)]
    constraints += [([*np.where(y, row, -row), 1], "<=", 0) for row in rows]
    for a, b, low, high in bounds:
        constraints.append(([*unit[a] - low * unit[b], 0], ">=", 0))
        constraints.append(([*unit[a] - high * unit[b], 0], "<=", 0))
    if rts == "crs":
        constraints.append(([*0 * point, 1], "=", 0))
    return -minimise(-np.append(point * y, 1), constraints, free=[len(role)])
