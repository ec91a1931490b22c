"""Cross-efficiency: each row's mean score at the prices that suit each row best.

A row has many best prices, so a secondary goal picks among them (Doyle and Green 1994): to make
the other rows, taken together, look as bad or as good as possible.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from ecofrontier.dea.evaluation import Evaluator, Points
from ecofrontier.dea.model import Model
from ecofrontier.dea.technology import Technology, places_of
from ecofrontier.lp.batch import solve
from ecofrontier.lp.problem import NOBODY, Floats, Integers, Programmes

SecondaryGoal = Literal[
    "aggressive", "benevolent", "aggressive-difference", "benevolent-difference"
]
_PAIRS = 2**17  # appraisals held at a time
_ROUNDING = 1e-12  # of a score, which its own prices must still be able to reach


def cross_scores(
    values: Floats,
    model: Model,
    sets: Sequence[Integers],
    reference: Integers,
    goal: SecondaryGoal,
    solver: Counter[str],
) -> Floats:
    """Each row's mean appraisal by the rows of its reference set, itself among them."""
    outputs, means = model.roles[1], np.full(len(values), np.nan)
    for number in np.unique(reference):
        # In an order of their own, so that even a tie in the goal cannot depend on the table's.
        appraisers = values[sets[number]]
        prices = _prices(appraisers[np.lexsort(appraisers.T)], model, goal, solver)
        rows = np.flatnonzero(reference == number)
        for part in np.array_split(rows, 1 + len(rows) * len(prices) // _PAIRS):
            worth = values[part][:, outputs] @ prices[:, outputs].T
            spent = values[part][:, ~outputs] @ prices[:, ~outputs].T
            # Prices at which a row uses nothing, and so makes nothing, say nothing of it.
            counts = spent > 0
            np.divide(worth, spent, out=worth, where=counts)
            with np.errstate(invalid="ignore"):
                means[part] = worth.sum(axis=1, where=counts) / counts.sum(axis=1)
    return np.minimum(means, 1.0)


def _prices(values: Floats, model: Model, goal: SecondaryGoal, solver: Counter[str]) -> Floats:
    """The duals (-v, u) of a programme whose dual is the secondary goal, with bads among the x:

    ratio:       min or max u.Y:        v.X = 1,  u.y >= theta v.x,  u.y_j <= v.x_j for all j
    difference:  min or max u.Y - v.X:  v.x = 1,  and the same

    X and Y are the other rows' means.
    """
    count, outputs = len(values), model.roles[1]
    points = Points(values, np.zeros(count, np.int64), places_of(values), np.arange(count))
    evaluator = Evaluator(Technology(values, model, [points.rows], points.places))
    theta = evaluator.project(points, replace(model, orientation="input")).scores.score
    known = np.flatnonzero(~np.isnan(theta))
    others = (values.sum(axis=0) - values) / (count - 1) if count > 1 else values
    difference = goal.endswith("difference")
    unit = (values if difference else others) * ~outputs
    keeps_score = values * np.where(outputs, 1.0, theta[:, None] * (1 - _ROUNDING))
    aim = others * (outputs | difference) * (-1.0 if goal.startswith("aggressive") else 1.0)
    programmes = Programmes(
        own=np.stack([-unit, unit, -keeps_score], axis=1)[known],
        cost=np.tile([1.0, -1.0, 0.0], (len(known), 1)),
        rhs=aim[known],
        reference=points.reference[known],
        excluded=np.full(len(known), NOBODY),
    )
    solutions = solve(evaluator.technology.columns("crs"), programmes, points.places[known])
    solver.update(evaluator.solver)
    solver.update(programmes=len(known), by_highs=int(solutions.by_highs.sum()))
    prices = solutions.duals * model.better
    if np.isnan(prices).any():  # a mean without some appraisers would be another mean
        return prices[:0]
    shares = prices * values.mean(axis=0)
    return np.where(shares > 1e-11 * shares.max(axis=1, keepdims=True), prices, 0.0)
