"""One run of training from one start: gradient descent, or Levenberg-Marquardt with any priors."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ecofrontier.lp.compiling import Kernel, inner
from ecofrontier.lp.parallel import NO_HALT
from ecofrontier.lp.problem import Flags, Floats, Integers
from ecofrontier.neural.training.algebra import factorise, inverse_diagonal, solve
from ecofrontier.neural.training.layers import forward, jacobian

LIMIT, GOAL, VALIDATION, MINIMUM, DIVERGED = range(5)  # why a run stopped
_BLOCK = 256  # rows of the Jacobian at a time, which stay in the cache
_MU, _MOST_MU = 1e-3, 1e10  # as in MATLAB's trainlm
_LEAST_NOISE = 1e-8  # a variance, so that exact data leave the priors finite
_WARM_UP = 8  # epochs under the first priors, lest they shrink a network that has yet to learn


class Schedule(NamedTuple):
    hidden: int
    epochs: int
    goal: float  # a mean squared error
    patience: int  # rises in validation error that end the run
    rate: float  # of gradient descent; 0 for Levenberg-Marquardt
    tolerance: float  # the relative gain in an epoch that counts as none


class Priors(NamedTuple):
    """Independent normal priors on the weights, with one precision for each group."""

    group: Integers  # of each weight; empty for plain least squares
    precision: Floats  # of each group; updated in place
    least: Floats  # the bounds of each precision
    most: Floats
    noise: Floats  # one number, the variance of the errors; updated in place


@inner
def _penalty(w: Floats, ridge: Floats) -> float:
    total = 0.0
    for p in range(len(w)):
        total += ridge[p] * w[p] * w[p]
    return total


@inner
def _reestimate(
    priors: Priors, w: Floats, ridge: Floats, upper: Floats, sse: float, n: int, spare: Floats
) -> float:
    """MacKay's (1992) update of the precisions and the noise. Returns the log evidence before."""
    noise, used = priors.noise[0], 0.0
    evidence = -0.5 * ((sse + _penalty(w, ridge)) / noise + n * np.log(noise))
    for group in range(len(priors.precision)):
        gamma, size = 0.0, 1e-300  # the number of weights that the data determine; their squares
        for p in range(len(w)):
            if priors.group[p] == group:
                gamma += 1 - ridge[p] * inverse_diagonal(upper, p, spare)
                size += w[p] * w[p]
                evidence += 0.5 * np.log(ridge[p]) - np.log(upper[p, p])
        used += gamma
        wanted = max(gamma, 1e-12) / size
        priors.precision[group] = min(max(wanted, priors.least[group]), priors.most[group])
    priors.noise[0] = max(sse / max(n - used, 0.5), _LEAST_NOISE)
    return evidence


def _build(stamp: int) -> Callable[..., Any]:
    def train(
        x: Floats,
        y: Floats,
        x_held: Floats,
        y_held: Floats,
        w: Floats,
        schedule: Schedule,
        priors: Priors,
        history: Floats,
        halt: Flags,
    ) -> tuple[int, int, int, float]:
        """Train w in place, and write each epoch's training and validation MSE into history.

        Returns the last epoch, the epoch whose weights are kept, the reason and the log evidence.
        """
        n, held, size, h = len(y), len(y_held), len(w), schedule.hidden
        blocks = (n + _BLOCK - 1) // _BLOCK
        block = np.empty((size + 1, (n + blocks - 1) // blocks))
        gram, part = np.empty((size + 1, size + 1)), np.empty((size + 1, size + 1))
        upper, slope = np.empty((size, size)), np.empty(size + 1)
        a, e, a_held, e_held = np.empty((h, n)), np.empty(n), np.empty((h, held)), np.empty(held)
        ridge, trial, best = np.zeros(size), np.empty(size), w.copy()
        bayesian = len(priors.group) > 0
        mu, evidence, kept, calm, epoch, reason = _MU, 0.0 * stamp, 0, 0, 0, LIMIT
        sse = forward(x, y, w, a, e)
        while True:
            history[epoch, 0] = sse / n
            history[epoch, 1] = forward(x_held, y_held, w, a_held, e_held) / held
            rose = epoch > 0 and history[epoch, 1] > history[epoch - 1, 1]
            if not sse <= 1e6 * n * (history[0, 0] + 1):
                reason = DIVERGED
                break
            if bayesian or not history[epoch, 1] > history[kept, 1]:
                kept = epoch
                for p in range(size):
                    best[p] = w[p]
            history[epoch, 2] = history[epoch - 1, 2] + 1 if rose else 0
            if sse / n <= schedule.goal:
                reason = GOAL
            elif not bayesian and history[epoch, 2] >= schedule.patience:
                reason = VALIDATION
            elif calm >= 3:
                reason = MINIMUM
            if reason != LIMIT or epoch == schedule.epochs or halt[0]:
                break
            epoch += 1

            # gram becomes J'J, with J'e in its last row. Gradient descent needs only that row.
            gram.fill(0.0)
            for start in range(0, n, block.shape[1]):
                jacobian(x, w, a, e, start, block)
                if schedule.rate > 0:
                    np.dot(block, block[size], slope)
                    for p in range(size):
                        gram[size, p] += slope[p]
                else:
                    np.dot(block, block.T, part)
                    for p in range(size + 1):
                        for q in range(size + 1):
                            gram[p, q] += part[p, q]
            if schedule.rate > 0:
                for p in range(size):
                    w[p] += schedule.rate * 2 / n * gram[size, p]
                sse = forward(x, y, w, a, e)
                continue

            if bayesian:
                if epoch > _WARM_UP and factorise(gram, ridge, 0.0, upper):
                    evidence = _reestimate(priors, w, ridge, upper, sse, n, trial)
                for p in range(size):
                    ridge[p] = priors.precision[priors.group[p]] * priors.noise[0]
            before = after = sse + _penalty(w, ridge)
            while mu <= _MOST_MU:
                if factorise(gram, ridge, mu, upper):
                    for p in range(size):
                        trial[p] = gram[size, p] - ridge[p] * w[p]
                    solve(upper, trial)
                    for p in range(size):
                        trial[p] += w[p]
                    sse = forward(x, y, trial, a, e)
                    after = sse + _penalty(trial, ridge)
                    if after < before:
                        break
                mu *= 10
            if after < before:
                mu = max(mu * 0.1, 1e-20)
                for p in range(size):
                    w[p] = trial[p]
            else:
                mu, after, sse = _MU, before, forward(x, y, w, a, e)
            idle = before - after <= schedule.tolerance * before
            calm = calm + 1 if idle and (epoch > _WARM_UP or not bayesian) else 0
        for p in range(size):
            w[p] = best[p]
        return epoch, kept, reason, evidence

    return train


NO_PRIORS = Priors(np.empty(0, np.int64), np.empty(0), np.empty(0), np.empty(0), np.empty(0))
_KERNEL = Kernel("the network trainer", _build)


def trainer() -> Callable[..., tuple[int, int, int, float]]:
    """The compiled `train`. Its history needs epochs + 1 rows and 3 columns."""
    table, row = np.empty((2, 2)), np.empty(2)
    schedule = Schedule(1, 1, 0.0, 1, 0.0, 0.0)
    return _KERNEL.ready_for(
        lambda: (table, row, table, row, row, schedule, NO_PRIORS, table, NO_HALT)
    )
