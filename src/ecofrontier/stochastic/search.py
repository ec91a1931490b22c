"""Finding a likelihood's highest point, inside the parameter space or on its edge.

The data are standardised: x is orthogonal, and y is the least-squares residual, with variance 1.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from ecofrontier.lp.problem import Floats
from ecofrontier.stochastic.likelihood import Likelihood

MOST_ITERATIONS = 500
LOG_LIMIT = 7.0  # on ln sv and ln su; beyond it, the limiting models take over
_SHARES = (0.5, 0.9, 0.1)  # of the residual variance that each start gives to u
_STEP = 1e-5
_SETTLED = 1e-9  # the gain in log-likelihood that one more Newton step may promise


class Summit(NamedTuple):
    value: float
    theta: Floats
    converged: bool
    information: Floats | None = None  # the negative Hessian, at a regular maximum


def climb(likelihood: Likelihood) -> list[Summit]:
    """Where quasi-Newton searches from several starts end, the highest first."""
    rows, k = likelihood.x.shape

    def loss(theta: Floats) -> tuple[float, Floats]:
        value, gradient = likelihood.value_and_gradient(theta)
        return -value / rows, -gradient / rows

    starts = [_start(likelihood, share) for share in _SHARES]
    if likelihood.z.shape[1]:
        starts += [_start(likelihood, 0.7, alpha) for alpha in (-0.7, 1.0)]
    bounds = [(-50.0, 50.0)] * len(starts[0])
    bounds[k : k + 2] = [(-LOG_LIMIT, LOG_LIMIT)] * 2
    options = {"maxiter": MOST_ITERATIONS, "ftol": 1e-12, "gtol": 1e-6, "maxcor": 20}
    runs = [
        minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
        for start in starts
    ]
    runs.sort(key=lambda run: run.fun)
    return [Summit(-run.fun * rows, run.x, run.status != 1) for run in runs]


def polish(likelihood: Likelihood, summit: Summit) -> Summit:
    """Newton steps from near a maximum. Without `information`, it is not a regular one."""
    theta = summit.theta
    value, gradient = likelihood.value_and_gradient(theta)
    for _ in range(6):
        information = _information(likelihood, theta)
        curvatures = np.linalg.eigvalsh(information)
        if curvatures[0] <= 1e-10 * curvatures[-1]:
            break
        step = np.linalg.solve(information, gradient)
        if np.abs(step).max() > 1:
            break
        higher, slope = likelihood.value_and_gradient(theta + step)
        if gradient @ step < _SETTLED:
            return Summit(higher, theta + step, True, information)
        if higher < value:
            break
        theta, value, gradient = theta + step, higher, slope
    return Summit(value, theta, False)


def edge(likelihood: Likelihood) -> Summit:
    """The maximum without noise (gamma = 1): a frontier that no row crosses.

    Few rows can touch it, so those that cross it are added as constraints until none does.
    """
    x, y = likelihood.x, likelihood.y
    rows, k = x.shape
    theta = _start(likelihood, 1.0)
    theta[0] = y.min() * x[0, 0]
    theta[k + 1] = np.log(-y.min()) if likelihood.exponential else np.log1p(y.min() ** 2) / 2
    bounds = [(-1e3, 1e3)] * len(theta)
    bounds[k : k + 2] = [(-LOG_LIMIT, LOG_LIMIT)] * 2

    def loss(theta: Floats) -> tuple[float, Floats]:
        value, gradient = likelihood.without_noise(theta)
        return -value / rows, -gradient / rows

    held = np.argsort(y)[:500]
    while True:
        normals = np.pad(-x[held], ((0, 0), (0, len(theta) - k)))
        above = {
            "type": "ineq",
            "fun": lambda theta, level, normals: level + normals @ theta,
            "jac": lambda theta, level, normals: normals,
            "args": (y[held], normals),
        }
        options = {"maxiter": MOST_ITERATIONS, "ftol": 1e-14}
        run = minimize(
            loss, theta, jac=True, method="SLSQP", bounds=bounds, constraints=above, options=options
        )
        residuals = y - x @ run.x[:k]
        crossing = np.setdiff1d(np.flatnonzero(residuals < -1e-9), held)
        if not len(crossing):
            break
        held = np.append(held, crossing[np.argsort(residuals[crossing])[:500]])
    theta = run.x
    theta[0] += residuals.min() * x[0, 0]
    return Summit(likelihood.without_noise(theta)[0], theta, run.status != 9)


def _start(likelihood: Likelihood, share: float, alpha: float = 0.0) -> Floats:
    """Least squares, with its intercept moved by the mean of a u that has that share."""
    su = np.sqrt(share if likelihood.exponential else share / (1 - 2 / np.pi))
    beta = np.zeros(likelihood.x.shape[1])
    mean = su if likelihood.exponential else su * np.sqrt(2 / np.pi)
    beta[0] = -mean * np.exp(alpha) * likelihood.x[0, 0]
    return np.concatenate(
        [
            beta,
            [np.log(max(1 - share, 0.01)) / 2, np.log(su)],
            alpha * likelihood.z.mean(axis=0),
            [] if likelihood.age is None else [0.0],
        ]
    )


def _information(likelihood: Likelihood, theta: Floats) -> Floats:
    def slope(at: Floats) -> Floats:
        return likelihood.value_and_gradient(at)[1]

    steps = _STEP * np.eye(len(theta))
    change = np.array([slope(theta - step) - slope(theta + step) for step in steps])
    return (change + change.T) / (4 * _STEP)
