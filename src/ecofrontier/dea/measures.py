"""Each efficiency measure, stated once as LP data.

A point is a row's variables, followed by a 1 where the technology limits the sum of the weights.
The technology contributes `columns x weights` to the left of each constraint, and the senses.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ecofrontier.dea.model import SLACK_SUMS, Model
from ecofrontier.lp.problem import Floats, Integers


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


def state(points: Floats, model: Model, outside: bool, rows: Integers) -> Statement:
    """The programmes that score `points`, which may lie `outside` the technology."""
    if model.measure == "sbm":
        return _slacks_based(points, model, outside)
    if model.measure == "ebm":
        return _epsilon_based(points, model, outside)
    if model.measure in SLACK_SUMS:
        return _slack_sum(points, model, outside)
    if model.input_prices is not None:
        prices = model.input_prices
        return _least_cost(points, model, prices if len(prices) == 1 else prices[rows])
    if model.measure in ("radial", "fdh") and model.orientation != "none":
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
    The range-directional model (Portela, Thanassoulis and Simpson 2004) moves towards the ideal
    point instead, and scores the share of the way there that is not possible.
    """
    direction = points * _on_all_rows(model.better * model.oriented, points)
    ranged = model.measure == "rdm"
    if ranged:
        direction = _on_all_rows(np.array(model.ideal), points) - points
        direction *= _on_all_rows(model.oriented, points)
        # The ideal point itself has nowhere to go, and any direction shows that.
        onwards = _on_all_rows(model.better * model.oriented * model.spread, points)
        direction[~direction.any(axis=1)] = onwards

    def read(own: Floats) -> Reading:
        beta = own[:, 0] - own[:, 1]
        if ranged:
            return Reading(beta, np.maximum(1 - beta, 0.0), 0 * beta, np.ones(len(own)))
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
    A variable that is zero has no relative slack, and so no term. The means may be weighted.
    """
    count, depth = points.shape
    sign = -1.0 if outside else 1.0
    slacked = np.flatnonzero(model.oriented)
    above = model.roles[0][slacked]  # the inputs' slacks are in the numerator
    values = points[:, slacked]
    terms = sign * (values != 0) * model.shares[slacked]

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


def _epsilon_based(points: Floats, model: Model, outside: bool) -> Statement:
    """Tone and Tsutsui (2010): a radial step on each side, and slacks u beyond it.

    min (1 - a - ex w.ux) / (1 + c + ey (w.uy + w.ub)):
        X l <= (1 - a - ux) x,  Y l >= (1 + c + uy) y,  B l <= (1 - c - ub) b

    With one side oriented, its step is free. With both, free steps would cancel the returns to
    scale, so they are not negative; from outside they are not positive, and no slack may
    outweigh its step. Every variable is multiplied by t = 1 / denominator, as in SBM.
    """
    count, depth = points.shape
    slacked = np.flatnonzero(model.oriented)
    above = model.roles[0][slacked]
    signs = (1.0, -1.0) if not model.stops_at_frontier else (-1.0,) if outside else (1.0,)
    steps = np.array([sign * side for side in (above, ~above) if side.any() for sign in signs])
    # Each own column after t: the proportions by which it improves the variables, and its worth.
    moves = np.vstack([steps, np.eye(len(slacked))])
    worth = np.append(
        np.sign(steps.sum(axis=1)), np.where(above, *model.epsilon) * model.shares[slacked]
    )
    in_numerator = (moves * above).any(axis=1)
    limits = len(slacked) if outside and model.stops_at_frontier else 0

    own = np.zeros((count, 1 + len(moves) + limits, depth + 1 + limits))
    moving = slice(1, 1 + len(moves))
    own[:, 0, :depth], own[:, 0, depth] = -points, 1.0
    own[:, moving, slacked] = moves * (points[:, slacked] * -model.better[slacked])[:, None]
    own[:, moving, depth] = worth * ~in_numerator
    if limits:
        own[:, 1:, depth + 1 :] = np.vstack([moves, np.eye(limits)])
    cost = np.concatenate([[1.0], -worth * in_numerator, np.zeros(limits)])
    rhs = np.zeros((count, own.shape[2]))
    rhs[:, depth] = 1.0

    def read(solved: Floats) -> Reading:
        gamma = np.where(solved[:, 0] > 0, np.maximum(solved @ cost, 0.0), np.nan)
        return Reading(gamma, gamma, np.zeros(count), solved[:, 0])

    return Statement(own, np.tile(cost, (count, 1)), rhs, read)


def _slack_sum(points: Floats, model: Model, outside: bool) -> Statement:
    """max w.beta:  X l <= x - beta gx,  Y l >= y + beta gy,  B l = b - beta gb,  beta >= 0

    g is the point's own values in the non-radial directional distance (Zhou, Ang and Wang 2012),
    the standard deviations in the additive model (Lovell and Pastor 1995), and the ranges in RAM
    (Cooper, Park and Pastor 1999). From outside, the point worsens as little as it can instead.
    """
    count, depth = points.shape
    slacked = np.flatnonzero(model.oriented)
    sign, total = -1.0 if outside else 1.0, model.slack_values.sum()
    units = np.tile(model.spread, (count, 1)) if model.spread else points
    own = np.zeros((count, len(slacked), depth))
    own[:, np.arange(len(slacked)), slacked] = units[:, slacked] * (-sign * model.better[slacked])
    cost = (units[:, slacked] != 0) * (-sign * model.slack_values[slacked] / total)
    if outside and model.disposability != "strong":  # a bad can still fall, as it can inside
        falls = -own[:, model.roles[2][slacked]]
        own, cost = np.hstack([own, falls]), np.hstack([cost, np.zeros(falls.shape[:2])])

    def read(solved: Floats) -> Reading:
        mean = -np.einsum("kj,kj->k", cost, solved)
        score = 1 - mean if outside or model.measure == "ram" else 1 / (1 + mean)
        return Reading(mean * total + 0.0, np.maximum(score, 0.0), np.zeros(count), np.ones(count))

    return Statement(own, cost, points, read)


def _least_cost(points: Floats, model: Model, prices: Floats) -> Statement:
    """Farrell (1957), in the share z of today's cost that is spent on each input.

    min sum z:  p X l <= z (p.x),  Y l >= y,  B l <= b
    """
    count, depth = points.shape
    bought = np.flatnonzero(model.oriented)
    spent = (points[:, bought] * prices[:, bought]).sum(axis=1)
    own = np.zeros((count, len(bought), depth))
    own[:, np.arange(len(bought)), bought] = -spent[:, None] / prices[:, bought]

    def read(solved: Floats) -> Reading:
        share = np.where(spent > 0, solved.sum(axis=1), np.nan)
        return Reading(share, share, np.zeros(count), np.ones(count))

    rhs = points * (1 - _on_all_rows(model.oriented, points))
    return Statement(own, np.ones(own.shape[:2]), rhs, read)
