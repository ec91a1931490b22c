"""Spatial lag, error and Durbin models with fixed effects, on balanced and unbalanced panels.

The likelihood's score for rho is recentred for the effects that were estimated, which removes
their bias. On a balanced panel that is the estimator of Lee and Yu (2010).
"""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from scipy import linalg, optimize, sparse, stats

from ecofrontier.inference.drivers.design import (
    Design,
    NoEstimate,
    resting_on_one_unit,
    with_t_intervals,
)
from ecofrontier.lp.problem import Flags, Floats
from ecofrontier.regions.weights import Block

Spatial = Literal["lag", "error", "durbin"]
MOST_UNITS = 2000  # each period's matrix is inverted
_BOUND, _STEP = 0.995, 1e-5


@dataclass(frozen=True)
class SpatialFit:
    coefficients: pd.DataFrame
    effects: pd.DataFrame
    tests: pd.DataFrame
    rows: int


class _State(NamedTuple):
    """The model at one rho. `y` and `x` are filtered by it, and free of the effects."""

    y: Floats
    x: Floats
    multipliers: list[Floats]  # G = W (I - rho W)^-1, for each block
    centre: float  # e'G e / e'e is this on average


class _Sample:
    """The rows, block by block and period by period, with their weights and effects."""

    def __init__(self, design: Design, blocks: list[Block], period_effects: bool) -> None:
        self.blocks, self.rows = blocks, np.concatenate([b.rows.ravel() for b in blocks])
        self.w = sparse.block_diag([b.matrix for b in blocks for _ in b.rows], format="csr")
        self.units, periods = design.units[self.rows], design.periods[self.rows]
        ends = np.cumsum([block.rows.size for block in blocks])
        self.places = [
            np.arange(end - block.rows.size, end).reshape(block.rows.shape)
            for block, end in zip(blocks, ends, strict=True)
        ]
        panel = bool(np.ptp(periods))
        self.lone = resting_on_one_unit(design, self.rows, within=panel)
        self.centred = period_effects or not panel
        everyone = np.arange(len(self.rows))
        dummies = sparse.hstack(
            [
                sparse.csr_array((np.ones(len(codes)), (everyone, codes)))
                for codes in [self.units] * panel + [periods] * self.centred
            ],
            format="csr",
        )
        _, r, order = linalg.qr((dummies.T @ dummies).toarray(), pivoting=True)
        self.dummies = dummies[:, order[np.abs(r.diagonal()) > 1e-8]]
        self.freedom = len(self.rows) - self.dummies.shape[1]
        self.plain = _Effects(self.dummies, self.places)

    def times(self, multipliers: list[Floats], e: Floats) -> Floats:
        pairs = zip(self.places, multipliers, strict=True)
        return np.concatenate([(e[places] @ g.T).ravel() for places, g in pairs])


class _Effects:
    """The projection Q that removes some dummies, and the sum of its diagonal blocks."""

    def __init__(self, dummies: Any, places: list[np.ndarray]) -> None:
        self._dummies, self._inverse = dummies, linalg.inv((dummies.T @ dummies).toarray())
        self.blocks = [
            sum(np.eye(len(rows)) - dummies[rows] @ (dummies[rows] @ self._inverse).T for rows in p)
            for p in places
        ]

    def removed(self, values: Floats) -> Floats:
        return values - self._dummies @ (self._inverse @ (self._dummies.T @ values))


def spatial_regression(
    scores: Floats, design: Design, blocks: list[Block], model: Spatial, period_effects: bool
) -> SpatialFit:
    """y = rho W y + X beta + W X theta + effects + u, where u = lambda W u + e.

    "lag" has rho alone, "error" lambda alone, and "durbin" rho and theta.
    """
    # An island's lag of 0 would pass for neighbours far below all others, and drag rho to 0.
    blocks = [block.without_islands() for block in blocks if block.matrix.nnz]
    if not blocks:
        raise NoEstimate("no unit has a neighbour in the same period")
    sample = _Sample(design, blocks, period_effects)
    # Without their effects, so that a lag does not jump when a neighbour's row is missing.
    y = sample.plain.removed(scores[sample.rows])
    factors = sample.plain.removed(design.matrix[sample.rows, design.factors])
    kept = _varying(factors)
    x = factors[:, kept]
    x = np.column_stack([x, sample.w @ x]) if model == "durbin" else x
    if not kept or sample.freedom < x.shape[1] + 5 or y.std() < 1e-9:
        raise NoEstimate("the scores or the factors vary too little within units")
    if len(_varying(sample.plain.removed(x))) < x.shape[1]:
        raise NoEstimate("the neighbours' factors cannot be told apart from a unit's own")
    estimate, covariance, around = _estimate(sample, y, x, model)

    terms, spreads = [design.terms[j] for j in kept], design.spreads[kept]
    freedom = len(np.unique(sample.units)) - 1

    lone = sample.lone[kept]

    def table(values: Floats, gradients: Floats, deviations: Floats, blank: Flags) -> pd.DataFrame:
        errors = np.sqrt(np.einsum("ij,jk,ik->i", gradients, covariance, gradients))
        errors[blank] = np.nan
        columns = with_t_intervals(values / deviations, errors / deviations, freedom)
        return pd.DataFrame(columns | {"per_deviation": values, "deviation": deviations})

    lagged = [f"W × {term}" for term in terms] * (model == "durbin")
    deviations = np.append(np.tile(spreads, x.shape[1] // len(kept)), 1.0)
    blank = np.append(np.resize(lone, x.shape[1]), False)
    coefficients = table(estimate, np.eye(len(estimate)), deviations, blank)
    coefficients.insert(0, "term", [*terms, *lagged, "lambda" if model == "error" else "rho"])
    coefficients.loc[len(estimate) - 1, ["per_deviation", "deviation"]] = np.nan
    values, gradients = _impacts(sample, estimate, around, len(kept))
    effects = table(values, gradients, np.tile(spreads, 3), np.tile(lone, 3))
    effects.insert(0, "effect", np.repeat(["direct", "indirect", "total"], len(kept)))
    effects.insert(0, "term", terms * 3)
    tests = _simplifications(estimate, covariance, freedom, model)
    return SpatialFit(
        coefficients,
        effects.iloc[:0] if model == "error" else effects,
        tests.iloc[:0] if lone.any() else tests,
        len(y),
    )


def _varying(x: Floats) -> list[int]:
    """The columns that those before them do not account for."""
    kept: list[int] = []
    for j, column in enumerate(x.T):
        if (column - x[:, kept] @ np.linalg.lstsq(x[:, kept], column)[0]).std() > 1e-8:
            kept.append(j)
    return kept


def _estimate(
    sample: _Sample, y: Floats, x: Floats, model: Spatial
) -> tuple[Floats, Floats, list[_State]]:
    """The coefficients and then rho, their covariance, and the states below, at and above rho."""
    w, wy = sample.w, sample.w @ y
    dense = [block.matrix.toarray() for block in sample.blocks]

    def state(rho: float) -> _State:
        effects, filtered = sample.plain, x
        if model == "error":
            effects = _Effects(sample.dummies - rho * (w @ sample.dummies), sample.places)
            filtered = x - rho * (w @ x)
        multipliers = [np.linalg.solve(np.eye(len(m)) - rho * m, m) for m in dense]
        trace = sum((q * g).sum() for q, g in zip(effects.blocks, multipliers, strict=True))
        free = effects.removed(y - rho * wy), effects.removed(filtered)
        return _State(*free, multipliers, trace / sample.freedom)

    def moments(at: _State, beta: Floats) -> Floats:
        e = at.y - at.x @ beta
        lagged = sample.times(at.multipliers, e) if model == "error" else wy
        return np.append(at.x.T @ e, e @ lagged - at.centre * (e @ e))

    def score(rho: float) -> float:
        at = state(rho)
        return moments(at, linalg.lstsq(at.x, at.y)[0])[-1]

    # Walk uphill from 0, so that the root is a maximum and the nearest one.
    side, inner = (1.0 if score(0.0) > 0 else -1.0), 0.0
    for outer in side * np.array([0.4, 0.7, 0.9, _BOUND]):
        if side * score(outer) < 0:
            break
        inner = outer
    else:
        raise NoEstimate("its spatial coefficient is not between -1 and 1 (try other weights)")
    rho = optimize.brentq(score, inner, outer, xtol=1e-9)
    below, at, above = around = [state(rho + step) for step in (-_STEP, 0, _STEP)]
    beta = linalg.lstsq(at.x, at.y)[0]
    slopes = [moments(at, beta + d) - moments(at, beta - d) for d in _STEP * np.eye(len(beta))]
    slopes.append(moments(above, beta) - moments(below, beta))
    bread = np.linalg.inv(np.column_stack(slopes) / (2 * _STEP))
    e = at.y - at.x @ beta
    linear = (
        0 * e if model == "error" else sample.plain.removed(wy - sample.times(at.multipliers, e))
    )
    return np.append(beta, rho), bread @ _meat(sample, at, e, linear) @ bread.T, around


def _meat(sample: _Sample, at: _State, e: Floats, linear: Floats) -> Floats:
    """The moments' covariance, if units' errors are independent but a unit's periods are not.

    rho's moment is linear'e + e'(G - centre) e: a term for each unit, and one for each pair.
    """
    count = sample.units.max() + 1
    pairs, own = np.zeros((count, count)), np.empty(len(e))
    for block, places, multiplier in zip(sample.blocks, sample.places, at.multipliers, strict=True):
        g = multiplier
        if sample.centred:
            g = g - g.mean(axis=0) - g.mean(axis=1, keepdims=True) + g.mean()
        pairs[np.ix_(block.units, block.units)] += (g + g.T) * (e[places].T @ e[places])
        own[places] = g.diagonal() - g.diagonal().mean()
    by_unit = np.zeros((count, at.x.shape[1] + 1))
    np.add.at(by_unit, sample.units, np.column_stack([at.x, linear + own * e]) * e[:, None])
    meat = by_unit.T @ by_unit
    meat[-1, -1] += (np.triu(pairs, 1) ** 2).sum()
    clusters = len(np.unique(sample.units))
    return meat * clusters / (clusters - 1) * (len(e) - 1) / (len(e) - len(meat))


def _impacts(
    sample: _Sample, estimate: Floats, around: list[_State], count: int
) -> tuple[Floats, Floats]:
    """LeSage and Pace's (2009) direct, indirect and total effects, and their gradients.

    The effects' matrix is (I - rho W)^-1 (beta + theta W) = beta + (rho beta + theta) G.
    """
    periods = np.array([len(block.rows) for block in sample.blocks])

    def effects(p: Floats, at: _State) -> Floats:
        sums = [(np.trace(g), g.sum()) for g in at.multipliers]
        diagonal, whole = periods @ np.array(sums) / len(sample.rows)
        beta = p[:count]
        spread = p[-1] * beta + (p[count:-1] if len(p) > count + 1 else 0)
        direct, total = beta + spread * diagonal, beta + spread * whole
        return np.concatenate([direct, total - direct, total])

    below, at, above = around
    *steps, last = _STEP * np.eye(len(estimate))
    slopes = [effects(estimate + d, at) - effects(estimate - d, at) for d in steps]
    slopes.append(effects(estimate + last, above) - effects(estimate - last, below))
    return effects(estimate, at), np.column_stack(slopes) / (2 * _STEP)


def _simplifications(
    estimate: Floats, covariance: Floats, freedom: int, model: Spatial
) -> pd.DataFrame:
    """Wald tests that Durbin is a lag model (theta = 0) or an error model (theta = -rho beta)."""
    rows = []
    if model == "durbin":
        (beta, theta), rho = np.split(estimate[:-1], 2), estimate[-1]
        one = np.eye(len(beta))
        for name, gap, gradient in (
            ("lag", theta, np.column_stack([0 * one, one, 0 * beta])),
            ("error", theta + rho * beta, np.column_stack([rho * one, one, beta])),
        ):
            wald = gap @ np.linalg.pinv(gradient @ covariance @ gradient.T) @ gap
            rows.append((name, wald, stats.f.sf(wald / len(beta), len(beta), freedom)))
    return pd.DataFrame(rows, columns=["reduces_to", "wald", "p_value"])
