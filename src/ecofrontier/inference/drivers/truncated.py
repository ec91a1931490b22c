"""Simar and Wilson's (2007) bootstrapped regression, with scores truncated to (0, 1)."""

import numpy as np
from scipy.special import ndtr, ndtri

from ecofrontier.data.errors import listing
from ecofrontier.data.wording import say
from ecofrontier.dea.model import Model
from ecofrontier.dea.outside import score_against
from ecofrontier.inference.drivers.design import (
    Design,
    Fit,
    NoEstimate,
    resting_on_one_unit,
    with_t_intervals,
)
from ecofrontier.lp.parallel import spread
from ecofrontier.lp.problem import Floats, Integers

_CELLS = 2**16  # replications x rows in one piece of work
_FRONTIERS = 100  # simulated, to correct the scores' bias


def maximise(x: Floats, y: Floats, weights: Floats, start: Floats | None = None) -> Floats:
    """The coefficients, then sigma, for each row of `y` and `weights`; NaN where none is found.

    In the natural parameters (beta / sigma^2, -1 / (2 sigma^2)) the likelihood is concave, and
    its Hessian is the covariance of (x y, y^2). So Newton's method needs only the moments.
    """
    y, weights = np.broadcast_arrays(y, weights)
    if start is None:
        beta = np.linalg.lstsq(x, y[0])[0]
        start = np.append(beta, (y[0] - x @ beta).std())
    natural = np.tile(np.append(start[:-1], -0.5) / start[-1] ** 2, (len(y), 1))
    found, active = np.full(natural.shape, np.nan), np.arange(len(y))
    for _ in range(60):
        with np.errstate(all="ignore"):  # a fit that runs away is dropped below
            step, gain = _newton_step(x, y[active], weights[active], natural[active])
        # Short steps while far away, and sigma^2 at most doubles.
        length = np.minimum(
            1 / (1 + gain / len(x)), -0.5 * natural[active, -1] / step[:, -1].clip(1e-200)
        )
        natural[active] += length[:, None] * step
        done = active[gain < 1e-5]  # with that last step, the error is about the square of this
        variance = -0.5 / natural[done, -1:]
        found[done] = np.hstack([natural[done, :-1] * variance, np.sqrt(variance)])
        active = active[(gain >= 1e-5) & (natural[active, -1] < -0.05)]
        if not len(active):
            break
    return found


def _newton_step(x: Floats, y: Floats, weights: Floats, natural: Floats) -> tuple[Floats, Floats]:
    sigma = np.sqrt(-0.5 / natural[:, -1:])
    mu = natural[:, :-1] @ x.T * sigma**2
    a, b = -mu / sigma, (1 - mu) / sigma
    side = np.where(a > 0, -1.0, 1.0)  # take the mass from the tail that does not round to 1
    mass = np.abs(ndtr(side * b) - ndtr(side * a)) * np.sqrt(2 * np.pi)
    at_a, at_b = np.exp(-0.5 * a * a) / mass, np.exp(-0.5 * b * b) / mass
    moments = [1.0, at_a - at_b]
    for order in (1, 2, 3):
        at_a, at_b = at_a * a, at_b * b
        moments.append(order * moments[-2] + at_a - at_b)
    _, m1, m2, m3, m4 = moments
    mean, variance, skew = mu + sigma * m1, sigma**2 * (m2 - m1 * m1), sigma**3 * (m3 - m1 * m2)
    cross = 2 * mu * variance + skew
    square = 2 * mu * (cross + skew) + sigma**4 * (m4 - m2 * m2)
    gradient = np.column_stack(
        [(weights * (y - mean)) @ x, (weights * (y * y - mean * mean - variance)).sum(axis=1)]
    )
    hessian = np.empty((len(y), x.shape[1] + 1, x.shape[1] + 1))
    hessian[:, :-1, :-1] = (x.T * (weights * variance)[:, None, :]) @ x
    hessian[:, -1, :-1] = hessian[:, :-1, -1] = (weights * cross) @ x
    hessian[:, -1, -1] = (weights * square).sum(axis=1)
    # A resample can lack a category or a period, whose coefficient then stays where it was.
    hessian = np.nan_to_num(hessian, posinf=0, neginf=0) + 1e-10 * np.eye(hessian.shape[1])
    step = np.linalg.solve(hessian, gradient[:, :, None])[:, :, 0]
    return step, np.abs((step * gradient).sum(axis=1))


def draw(x: Floats, fit: Floats, count: int, random: np.random.Generator) -> Floats:
    """`count` sets of scores from the fitted model."""
    mu, sigma = x @ fit[:-1], fit[-1]
    side = np.where(mu < 0, -1.0, 1.0)
    low, high = ndtr(side * -mu / sigma), ndtr(side * (1 - mu) / sigma)
    scores = mu + side * sigma * ndtri(low + (high - low) * random.random((count, len(x))))
    return scores.clip(1e-6, 1.0)


def _fitted(x: Floats, scores: Floats) -> Floats:
    fit = maximise(x, scores[None], np.ones(1))[0] if np.ptp(scores) > 0 else np.array([np.nan])
    if np.isnan(fit).any():
        raise NoEstimate("its likelihood has no maximum, since the scores are far from bell-shaped")
    return fit


def corrected(
    scores: Floats,
    design: Design,
    values: Floats,
    model: Model,
    frontiers: tuple[list[Integers], Integers],
    random: np.random.Generator,
) -> Floats:
    """Radial scores less their bias, from frontiers simulated with the fitted model (algorithm 2).

    The bias is taken in logarithms, which keeps scores positive.
    """
    inside = scores < 1
    usable = design.take(inside)
    fit = _fitted(usable.matrix, scores[inside])
    if usable.matrix.shape[1] < design.matrix.shape[1]:
        raise NoEstimate("in some period every unit is efficient")
    logs = []
    for simulated in draw(design.matrix, fit, _FRONTIERS, random):
        moved = values * (simulated / scores)[:, None] ** (model.better * model.oriented)
        logs.append(np.log(score_against(moved, model, values, *frontiers).score))
    return np.minimum(scores**2 / np.exp(np.nanmean(logs, axis=0)), scores)


def truncated_regression(scores: Floats, design: Design, replications: int, seed: int) -> Fit:
    """A cross-section's errors come from simulated scores. A panel's come from resampled units,
    since one unit's rows are far from independent.
    """
    inside = (scores > 0) & (scores < 1)
    scores, design = scores[inside], design.take(inside)
    x, units = design.matrix, np.unique(design.units, return_inverse=True)[1]
    fit, clusters = _fitted(x, scores), design.clusters
    repeated, size = clusters < len(x), max(1, _CELLS // len(x))
    lone = resting_on_one_unit(design)
    if repeated and lone.any():  # over a third of the samples would lack that unit
        names = listing(term for term, alone in zip(design.terms, lone, strict=True) if alone)
        raise NoEstimate(
            say(
                "a single unit decides the effect of {names}, so units cannot be resampled",
                names=names,
            )
        )

    def piece(start: int) -> Floats:
        random, count = np.random.default_rng([seed, start]), min(size, replications - start)
        if not repeated:
            return maximise(x, draw(x, fit, count, random), np.ones(1), fit)
        times = random.multinomial(clusters, np.full(clusters, 1 / clusters), count)
        return maximise(x, scores[None], times[:, units].astype(float), fit)

    draws = np.vstack(spread(piece, range(0, replications, size)))[:, design.factors]
    draws, estimate = draws[~np.isnan(draws).any(axis=1)], fit[design.factors]
    lost = replications - len(draws)
    if lost > replications / 10:
        raise NoEstimate(
            say("{lost:,} of its {all:,} replications have no maximum", lost=lost, all=replications)
        )
    notes = (
        (
            say(
                "The truncated regression leaves out {lost:,} replications with no maximum.",
                lost=lost,
            ),
        )
        if lost
        else ()
    )
    columns = with_t_intervals(estimate, draws.std(axis=0, ddof=1), clusters - 1)
    if repeated:
        return Fit(columns, len(x), "bootstrap of units", notes)
    mirrored = 2 * estimate - draws
    columns["lower"], columns["upper"] = np.quantile(mirrored, [0.025, 0.975], axis=0)
    beyond = np.minimum((mirrored <= 0).sum(axis=0), (mirrored >= 0).sum(axis=0))
    columns["p_value"] = np.minimum(1, 2 * (beyond + 1) / (len(draws) + 1))
    for name in ("std_error", "lower", "upper", "p_value"):
        columns[name][lone] = np.nan
    return Fit(columns, len(x), "parametric bootstrap", notes)
