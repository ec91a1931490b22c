"""Scoring points against a technology: the one place where DEA calls the LP kernel."""

from collections import Counter
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from ecofrontier.dea.free_disposal import best_single_rows
from ecofrontier.dea.measures import state
from ecofrontier.dea.model import Model
from ecofrontier.dea.technology import Technology
from ecofrontier.lp.batch import solve
from ecofrontier.lp.problem import (
    NOBODY,
    OPTIMAL,
    Flags,
    Floats,
    Integers,
    Programmes,
)

SlackWeights = Literal["relative", "raw"]

# Scores are certified to about 1e-9, so one that is this close to 1 is 1.
ON_FRONTIER = 1e-8
# A score this small is the rounding error of a zero, and a ratio of it would be meaningless.
_ZERO = 1e-14
# An outcome is one of the kernel's statuses, or this: an optimum that gives no score.
NO_SCORE = 4
STATUSES = ("failed", "optimal", "infeasible", "infeasible", "infeasible")
REASONS = (
    "neither solver reached a certified solution",
    "",
    "no mix of the reference units is comparable with it",
    "its programme is unbounded: what the model would scale is zero",
    "its optimum gives no score: it would have to give up all output, or has no input to cut",
)


class Points(NamedTuple):
    """Rows to score, each against one reference set of a technology."""

    values: Floats
    reference: Integers
    places: Integers  # from `places_of`
    rows: Integers  # the technology's row that each point is, or NOBODY if not in its set

    def take(self, chosen: Integers) -> "Points":
        return Points._make(field[chosen] for field in self)


class Scores(NamedTuple):
    score: Floats
    objective: Floats
    outcome: Integers

    def replaced(self, chosen: Integers, other: "Scores") -> "Scores":
        merged = Scores._make(field.copy() for field in self)
        for field, new in zip(merged, other, strict=True):
            field[chosen] = new
        return merged


@dataclass(frozen=True)
class Projection:
    """Each point's score, and the mix of reference rows that it is compared with."""

    scores: Scores
    step: Floats  # the common proportion by which the oriented variables improve
    used: Integers  # (points, at most): columns of the technology, padded with NOBODY
    weights: Floats  # (points, at most)
    duals: Floats  # (points, rows of the programme)


class Evaluator:
    """Scores points, and keeps count of the programmes solved."""

    def __init__(self, technology: Technology) -> None:
        self.technology = technology
        self.solver: Counter[str] = Counter(programmes=0, by_highs=0)

    def score(self, points: Points, model: Model) -> Scores:
        """The model's scores, for points inside or outside their reference sets."""
        return self.extend(points, model, self.project(points, model))

    def project(
        self, points: Points, model: Model, slack_weights: Floats | None = None
    ) -> Projection:
        """The plain model. `slack_weights` add a second phase, for efficient targets."""
        return self._solve(points, model, False, slack_weights)

    def extend(self, points: Points, model: Model, plain: Projection) -> Scores:
        """Plain scores, with scores above 1 for points that are outside or are to be left out."""
        member = points.rows != NOBODY
        again: Flags = np.zeros(len(member), bool)
        if model.stops_at_frontier:  # the other measures pass through 1 by themselves
            again |= ~member & (plain.scores.outcome != OPTIMAL)
        if model.super_efficiency:
            own_peer = (plain.used % self.technology.rows == points.rows[:, None]) & (
                plain.used >= 0
            )
            own_peer &= model.measure == "sbm" or not model.stops_at_frontier
            again |= member & ((plain.scores.score == 1) | own_peer.any(axis=1))
        if not again.any():
            return plain.scores
        chosen = np.flatnonzero(again)
        beyond = self._solve(points.take(chosen), model, True, None)
        return plain.scores.replaced(chosen, beyond.scores)

    def _solve(
        self, points: Points, model: Model, outside: bool, slack_weights: Floats | None
    ) -> Projection:
        count = len(points.rows)
        leave_out = outside and model.super_efficiency
        columns = self.technology.columns(model.rts, whole=leave_out)
        values = points.values
        if model.rts != "crs":
            values = np.column_stack([values, np.ones(count)])
            if slack_weights is not None:
                slack_weights = np.column_stack([slack_weights, np.zeros(count)])
        statement = state(values, model, outside, points.rows)
        programmes = Programmes(
            own=statement.own,
            cost=statement.cost,
            rhs=statement.rhs,
            reference=points.reference,
            excluded=points.rows if leave_out else np.full(count, NOBODY),
            slack_weights=np.empty((0, 0)) if slack_weights is None else slack_weights,
        )
        if model.measure == "fdh":
            solutions = best_single_rows(columns, programmes, points.values, model)
        else:
            solutions = solve(columns, programmes, points.places)
        self.solver.update(programmes=count, by_highs=int(solutions.by_highs.sum()))

        objective, score, step, multiple = statement.read(solutions.own)
        unscored = np.isnan(score)
        outcome = np.where(unscored & (solutions.status == OPTIMAL), NO_SCORE, solutions.status)
        on_frontier = np.abs(score - 1) <= ON_FRONTIER
        scores = Scores(
            score=np.where(on_frontier, 1.0, np.where(np.abs(score) < _ZERO, 0.0, score)),
            objective=np.where(
                unscored, np.nan, np.where(on_frontier, objective.round(), objective)
            ),
            outcome=outcome,
        )
        solutions.used[unscored], solutions.duals[unscored] = NOBODY, np.nan
        weights = solutions.weights / np.where(unscored, np.nan, multiple)[:, None]
        step = np.where(on_frontier, 0.0, np.where(unscored, np.nan, step))
        return Projection(scores, step, solutions.used, weights, solutions.duals)


def slack_weights_for(values: Floats, kind: SlackWeights) -> Floats:
    """What a unit of each slack is worth in the second phase."""
    if kind == "raw":
        return np.ones(values.shape)
    sizes = np.abs(values)
    if sizes.min() > 0:
        return 1 / sizes
    # In place of a zero: what a row of this size has on average.
    means = sizes.mean(axis=0)
    means[means == 0] = 1.0
    expected = (sizes / means).mean(axis=1, keepdims=True) * means
    return 1 / np.where(sizes > 0, sizes, np.where(expected > 0, expected, means))
