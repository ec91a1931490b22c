"""Training: climb to the most probable network, then draw networks from the posterior."""

from typing import NamedTuple

import numpy as np

from ecofrontier.lp.problem import Floats, Integers
from ecofrontier.neural.frontier import network
from ecofrontier.neural.frontier.network import Sample, headroom, walk

DRAWS, ROUNDS = 200, 40
# The two halves of the draws must give frontiers this close, in residual standard deviations.
SETTLED = 0.3
ENOUGH_MOVES = 200  # a chain that stands still also has equal halves


class Posterior(NamedTuple):
    weights: Floats  # (draws, size)
    settled: bool


def default_steps(rows: int) -> int:
    """Large samples need fewer steps, because their posterior lies close around its peak."""
    return int(np.clip(6e6 / rows, 2400, 40_000))


def sample_of(x: Floats, y: Floats, units: Integers, hidden: int) -> Sample:
    design = np.column_stack([np.ones(len(x)), x])
    size = np.log(np.linalg.norm(np.exp(y), axis=1))
    residuals = size - design @ np.linalg.lstsq(design, size)[0]
    low, high = np.quantile(x.mean(axis=1), [0.01, 0.99])
    step = max(high - low, x.std(axis=0).mean()) / (network.KNOTS - 1)
    spread = max(residuals.std(), 0.02)
    x, y = np.array(x, order="C"), np.array(y, order="C")
    return Sample(x, y, hidden, float(low), float(step), float(spread), _worth(residuals, units))


def _worth(residuals: Floats, units: Integers) -> float:
    """One over the design effect: a unit's years repeat each other, and count for less."""
    together = float((np.bincount(units, residuals) ** 2).sum())
    alone = float(residuals @ residuals)
    return alone / together if together > alone * (1 + 1e-9) else 1.0


def _rows(sample: Sample, parameters: Floats) -> Floats:
    return walk(sample, parameters, np.empty((0, sample.size)), np.empty(0)).rows


def _climb(sample: Sample, at: Floats, iterations: int) -> tuple[Floats, Floats]:
    """Damped BHHH steps towards the posterior's peak. Also gives the covariance there."""
    identity, damping, rows = np.eye(len(at)), 1.0, _rows(sample, at)
    for _ in range(iterations):
        slopes = np.array([_rows(sample, at + 1e-6 * e) - rows for e in identity]) / 1e-6
        curvatures, axes = np.linalg.eigh(sample.worth * slopes @ slopes.T)
        curvatures = 1 + np.maximum(curvatures, 0)
        gradient = sample.worth * slopes.sum(axis=1) - at
        for _ in range(12):
            trial = at + axes @ (gradient @ axes / (curvatures + damping))
            trial = at + (trial - at) / max(1.0, np.abs(trial - at).max(), damping**0.25 / 3)
            found = _rows(sample, trial)
            gain = sample.worth * (found.sum() - rows.sum()) - (trial @ trial - at @ at) / 2
            if gain > 0:
                at, rows, damping = trial, found, damping / 5
                break
            damping = max(damping * 5, 1.0)
        if not gain > 0.02:
            break
    # The cap keeps the matrix positive definite when the data lie exactly on a frontier.
    return at, axes / np.minimum(curvatures, 1e10) @ axes.T


def draw(sample: Sample, steps: int, rng: np.random.Generator) -> Posterior:
    """Adaptive Metropolis from the peak. The first quarter of the chain is discarded."""
    size = sample.size
    at = 0.1 * rng.standard_normal(size)
    # Every departure from Cobb-Douglas starts switched on, or its gradient would be zero.
    at[[network.BEND, network.ENTRY, network.VARIETY, network.TAIL]] = -0.5, 0.7, 0.5, 0.5
    at[[network.NOISINESS, network.SATURATION]] = 0.5
    at, guess = _climb(sample, at, int(np.clip(steps // 60, 2, 40)))
    length = max(steps // ROUNDS, 1)
    covariance, stride = guess, 1.5 / np.sqrt(size)
    visited, kept = [], []
    for done in range(1, ROUNDS + 1):
        moves = rng.standard_normal((length, size)) @ np.linalg.cholesky(covariance).T
        moves *= stride * np.exp(0.5 * rng.standard_normal((length, 1)))
        # Moves of one parameter alone cross the flat stretches where a departure is switched off.
        alone = np.flatnonzero(rng.random(length) < 0.2)
        moves[alone] = 0
        moves[alone, rng.integers(size, size=len(alone))] = rng.normal(0, 0.7, len(alone))
        chain = walk(sample, at, moves, -rng.standard_exponential(length))
        at, stride = chain.parameters[-1], stride * np.exp(2 * (chain.accepted - 0.27))
        visited.append(chain.parameters[::5])
        kept.append(chain.weights[1:])
        recent = np.vstack(visited[done // 4 :])
        trust = len(recent) / (len(recent) + 20 * size)
        covariance = trust * np.cov(recent.T, bias=True) + (1 - trust) * guess
    weights = np.vstack(kept[ROUNDS // 4 :])
    moved = np.diff(weights, axis=0).any(axis=1).sum()
    weights = weights[np.linspace(0, len(weights) - 1, DRAWS).astype(int)]
    some = slice(None, None, 1 + len(sample.x) // 500)
    gaps = headroom(weights, sample.hidden, sample.x[some], sample.y[some])
    apart = gaps[: DRAWS // 2].mean(axis=0) - gaps[DRAWS // 2 :].mean(axis=0)
    drift = np.sqrt(np.mean(apart**2)) / max(gaps.std(), 0.01)
    return Posterior(weights, bool(drift < SETTLED and moved >= ENOUGH_MOVES))
