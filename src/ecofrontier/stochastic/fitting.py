"""Fitting a stochastic frontier to arrays, and saying what kind of maximum was found."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import chdtrc, chdtri

from ecofrontier.lp.blas import one_blas_thread
from ecofrontier.lp.problem import Floats, Integers
from ecofrontier.stochastic.likelihood import LOG_TWO_PI, Likelihood
from ecofrontier.stochastic.search import Summit, climb, edge, polish

Status = Literal[
    "converged",
    "wrong skew",
    "no inefficiency",
    "no noise",
    "exponential limit",
    "fixed inefficiency",
    "no truncation",
    "not converged",
]
MEANINGS: dict[Status, str] = {
    "converged": "The likelihood has a regular maximum.",
    "wrong skew": (
        "The residuals have the wrong skew for this kind of frontier, so the maximum is least "
        "squares (gamma = 0): inefficiency cannot be told from noise."
    ),
    "no inefficiency": (
        "The maximum is least squares, on the boundary gamma = 0: inefficiency cannot be told "
        "from noise."
    ),
    "no noise": (
        "The maximum is on the boundary gamma = 1: there is no noise, and the frontier rests on "
        "a few rows. Standard errors are not valid there and are left empty."
    ),
    "exponential limit": (
        "The maximum is on a boundary, where the truncated normal becomes exponential. Its mean "
        "and variance are not identified, and standard errors are left empty."
    ),
    "fixed inefficiency": (
        "The maximum is on the boundary gamma = 0, where inefficiency equals its mean and has no "
        "random part. Standard errors are not valid there and are left empty."
    ),
    "no truncation": (
        "The mean of inefficiency is so far above zero in every row that it cannot be told from "
        "the frontier's intercept, nor its spread from noise. The level of the scores is "
        "arbitrary. Any determinants act as ordinary regressors: try them in x."
    ),
    "not converged": (
        "The search did not converge to a single maximum. The figures are those of the best "
        "point found, without standard errors: try a simpler model before you quote them."
    ),
}
_TIE = 1e-6  # in log-likelihood; the simpler model wins a tie
_VANISHED = 4.0  # a standard deviation whose logarithm is this far from the residuals' is a limit
_UNTRUNCATED = 3.0  # a mean this many deviations above zero leaves a normal all but whole


@dataclass(frozen=True)
class Fit:
    status: Status
    estimates: Floats  # the frontier's terms, sigma squared, gamma, the terms of mu, and eta
    errors: Floats  # NaN where none is valid
    loglik: float
    least_squares_loglik: float
    restrictions: int  # the parameters that least squares lacks
    skewness: float  # of the least-squares residuals, positive on the side of inefficiency
    residuals: Floats  # y less the frontier
    inefficiency: Floats  # E[u | residuals]
    efficiency: Floats  # E[exp(-u) | residuals]

    @property
    def lr(self) -> float:
        """The likelihood-ratio statistic against no inefficiency."""
        return max(0.0, 2 * (self.loglik - self.least_squares_loglik))

    @property
    def lr_p_value(self) -> float:
        """From Kodde and Palm's (1986) mixture, whose 5% cut-off for one restriction is 2.706."""
        if self.lr == 0:
            return 1.0
        fewer = chdtrc(self.restrictions - 1, self.lr) if self.restrictions > 1 else 0.0
        return float(fewer + chdtrc(self.restrictions, self.lr)) / 2


def orthogonal(columns: Floats) -> tuple[Floats, Floats]:
    """A basis with mean square 1, and the matrix that takes its coefficients to the columns'."""
    q, r = np.linalg.qr(columns)
    factor = np.sqrt(len(columns)) * np.sign(np.diag(r))
    return q * factor, np.linalg.inv(r) * factor


@one_blas_thread()
def fit_frontier(
    y: Floats,
    x: Floats,
    *,
    cost: bool,
    exponential: bool = False,
    z: Floats | None = None,
    owner: Integers | None = None,
    age: Floats | None = None,
    clusters: Integers | None = None,
) -> Fit:
    """Maximum likelihood. `x` has full rank, starts with a column of ones, and leaves residuals.

    `z`, `owner` and `age` are as in `Likelihood`. With `clusters`, the standard errors allow for
    correlation among the rows of each.
    """
    rows, k = x.shape
    sign = 1.0 if cost else -1.0
    basis, to_x = orthogonal(x)
    projection = basis.T @ y / rows
    residuals = y - basis @ projection
    scale = float(np.sqrt(np.mean(residuals**2)))
    z, to_z = orthogonal(z) if z is not None else (np.empty((_draws(rows, owner), 0)), np.eye(0))
    span = 1.0 if age is None else 4 * age.max()  # so that eta's bounds cannot overflow
    likelihood = Likelihood(
        sign * residuals / scale, basis, exponential, z, owner, None if age is None else age / span
    )
    plain = -rows * (LOG_TWO_PI + 1) / 2
    skewness = float(np.mean(likelihood.y**3))
    status, summit = _highest(likelihood, plain, skewness)

    def reported(theta: Floats) -> Floats:
        p = likelihood.parts(theta)
        noise, waste = 0.0 if status == "no noise" else np.exp(2 * p.log_sv), np.exp(2 * p.log_su)
        return np.concatenate(
            [
                to_x @ (projection + sign * scale * p.beta),
                [scale**2 * (noise + waste), waste / (noise + waste)],
                to_z @ p.alpha * scale * (1 + waste),
                p.eta / span,
            ]
        )

    errors = np.full(len(summit.theta), np.nan)
    if status in ("wrong skew", "no inefficiency"):
        estimates = errors.copy()
        estimates[: k + 2] = [*(to_x @ projection), scale**2, 0.0]
        influence = basis * residuals[:, None]
        spread = scale**2 * rows * np.eye(k) if clusters is None else _spread(influence, clusters)
        errors[:k] = np.sqrt(np.diag(to_x @ spread @ to_x.T) / (rows * (rows - k)))
        value, inefficiency, efficiency = plain, np.zeros(rows), np.ones(rows)
    else:
        value, estimates = summit.value, reported(summit.theta)
        residuals = residuals - sign * scale * basis @ summit.theta[:k]
        if status == "no noise":
            inefficiency = np.where(sign * residuals > 1e-9 * scale, sign * residuals, 0.0)
            efficiency = np.exp(-inefficiency)
            # A frontier that rests on zeros is flat, but for rounding error.
            estimates[:k][np.abs(estimates[:k]) * np.abs(x).max(axis=0) < 1e-9 * scale] = 0.0
        else:
            inefficiency, efficiency = likelihood.expectations(summit.theta, scale)
    if status == "converged" and summit.information is not None:
        covariance = np.linalg.inv(summit.information)
        if clusters is not None:
            spread = _spread(likelihood.row_gradients(summit.theta), clusters)
            covariance = covariance @ spread @ covariance
        # The delta method. A complex step gives the derivative to full precision.
        steps = summit.theta + 1e-20j * np.eye(len(errors))
        jacobian = np.array([reported(step).imag for step in steps]).T * 1e20
        errors = np.sqrt(np.einsum("ij,jk,ik->i", jacobian, covariance, jacobian))
    return Fit(
        status=status,
        estimates=estimates,
        errors=errors,
        loglik=float(value - rows * np.log(scale)),
        least_squares_loglik=float(plain - rows * np.log(scale)),
        restrictions=len(errors) - k - 1,
        skewness=skewness,
        residuals=residuals,
        inefficiency=inefficiency,
        efficiency=efficiency,
    )


def _highest(likelihood: Likelihood, plain: float, skewness: float) -> tuple[Status, Summit]:
    """The best of the search's point, the frontier without noise, and least squares."""
    summits = climb(likelihood)
    summit, margin = summits[0], 0.0
    if likelihood.owner is None:
        noisy = [each for each in summits if likelihood.parts(each.theta).log_sv > -_VANISHED]
        if likelihood.z.shape[1] and noisy:
            # Cut off at the outermost row, a normal beats least squares even on pure noise, by
            # about 1 for each term of the frontier. The edge must gain more than chance gives.
            summit, margin = noisy[0], chdtri(2 * (likelihood.x.shape[1] + 1), 0.05) / 2
        limit = edge(likelihood)
        if limit.value - margin > max(summit.value - _TIE, plain + _TIE):
            return "no noise" if limit.converged else "not converged", limit
    if summit.converged and summit.value < plain + _TIE:
        return "wrong skew" if skewness <= 0 else "no inefficiency", summit
    polished = polish(likelihood, summit)
    p = likelihood.parts(polished.theta)
    if summit.converged and len(p.alpha) and abs(p.log_su) > _VANISHED:
        return "exponential limit" if p.log_su > 0 else "fixed inefficiency", polished
    if polished.converged:
        return "converged", polished
    spread = np.exp(p.log_su)
    untruncated = (likelihood.z @ p.alpha * (1 + spread**2) > _UNTRUNCATED * spread).all()
    return "no truncation" if summit.converged and untruncated else "not converged", polished


def _draws(rows: int, owner: Integers | None) -> int:
    return rows if owner is None else int(owner.max()) + 1


def _spread(influence: Floats, clusters: Integers) -> Floats:
    sums = np.column_stack([np.bincount(clusters, column) for column in influence.T])
    return sums.T @ sums * len(sums) / (len(sums) - 1)
