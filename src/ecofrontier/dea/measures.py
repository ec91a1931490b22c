"""Each efficiency measure, stated once as LP data.

A point is a row's variables, followed by a 1 where the technology limits the sum of the weights.
The technology contributes `columns x weights` to the left of each constraint, and the senses.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ecofrontier.dea.model import Model
from ecofrontier.lp.problem import Floats


class Reading(NamedTuple):
    """What the optimal values of a measure's own variables mean."""

    objective: Floats
    score: Floats  # NaN where the optimum has no score
    step: Floats  # the common proportion by which the oriented variables improve
    multiple: Floats  # what the programme has multiplied the weights by


class Statement(NamedTuple):
    """A measure's own columns, costs and right-hand sides, one set for each point."""

    own: Floats
    cost: Floats
    rhs: Floats
    read: Callable[[Floats], Reading]


def state(points: Floats, model: Model, outside: bool) -> Statement:
    """The programmes that score `points`, which may lie `outside` the technology."""
    if model.measure == "sbm":
        return _slacks_based(points, model, outside)
    if model.measure == "radial" and model.orientation != "none":
        return _radial(points, model)
    return _directional(points, model)


def _on_all_rows(values: np.ndarray, points: Floats) -> Floats:
    """One value per variable, and 0 for the sum of the weights."""
    return np.append(values, np.zeros(points.shape[1] - len(values)))


def _quotient(numerator: Floats | float, denominator: Floats) -> Floats:
    return numerator / np.where(denominator > 1e-12, denominator, np.nan)


def _radial(points: Floats, model: Model) -> Statement:
    """Charnes, Cooper and Rhodes (1978); Banker, Charnes and Cooper (1984).

    min theta:  X l <= theta x,  Y l >= y          max phi:  X l <= x,  Y l >= phi y
    """
    scaled = points * _on_all_rows(model.oriented, points)
    shrinks = model.orientation == "input"

    def read(own: Floats) -> Reading:
        factor = own[:, 0]
        if shrinks:
            # With nothing to shrink, any theta would do.
            factor = np.where(scaled.any(axis=1), factor, np.nan)
            return Reading(factor, factor, 1 - factor, np.ones(len(own)))
        return Reading(factor, _quotient(1.0, factor), factor - 1, np.ones(len(own)))

    cost = np.full((len(points), 1), 1.0 if shrinks else -1.0)
    return Statement(-scaled[:, None, :], cost, points - scaled, read)


def _directional(points: Floats, model: Model) -> Statement:
    """Chung, Fare and Grosskopf (1997), along the point's own values.

    max beta:  X l <= (1 - beta) x,  Y l >= (1 + beta) y,  B l = (1 - beta) b

    Only the oriented variables move. beta is free, so it is the difference of two columns.
    The non-oriented radial model is the same programme, scored as the ratio of the two factors.
    """
    direction = points * _on_all_rows(model.better * model.oriented, points)

    def read(own: Floats) -> Reading:
        beta = own[:, 0] - own[:, 1]
        score = _quotient(1 - beta if model.measure == "radial" else 1.0, 1 + beta)
        return Reading(beta, score, beta, np.ones(len(own)))

    cost = np.tile([-1.0, 1.0], (len(points), 1))
    return Statement(np.stack([-direction, direction], axis=1), cost, points, read)


def _slacks_based(points: Floats, model: Model, outside: bool) -> Statement:
    """Tone (2001, 2003), with slacks u relative to the point's values.

    min (1 - mean ux) / (1 + mean of uy and ub):
        X l <= (1 - ux) x,  Y l >= (1 + uy) y,  B l <= (1 - ub) b

    Super-SBM (Tone 2002) is the same with -u for u: how far the point can worsen until it is
    inside. The Charnes-Cooper change multiplies every variable by t = 1 / denominator, which
    turns the sum of the weights into t too, and adds the row "denominator x t = 1".
    A variable that is zero has no relative slack, and so no term.
    """
    count, depth = points.shape
    sign = -1.0 if outside else 1.0
    slacked = np.flatnonzero(model.oriented)
    above = model.roles[0][slacked]  # the inputs' slacks are in the numerator
    values = points[:, slacked]
    terms = sign * (values != 0) / np.where(above, above.sum(), (~above).sum())

    own = np.zeros((count, 1 + len(slacked), depth + 1))
    own[:, 0, :depth], own[:, 0, depth] = -points, 1.0
    own[:, 1 + np.arange(len(slacked)), slacked] = values * (-sign * model.better[slacked])
    own[:, 1:, depth] = terms * ~above
    cost = np.column_stack([np.ones(count), terms * -1.0 * above])
    rhs = np.zeros((count, depth + 1))
    rhs[:, depth] = 1.0

    def read(solved: Floats) -> Reading:
        rho = np.maximum(np.einsum("kj,kj->k", cost, solved), 0.0)
        return Reading(rho, rho, np.zeros(count), solved[:, 0])

    return Statement(own, cost, rhs, read)
