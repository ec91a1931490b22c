"""One likelihood for every stochastic frontier, with its gradient.

    y = x.beta + v + h u,   v ~ N(0, sv^2),   u >= 0 with density ~ exp(a u - b u^2 / 2)

A production frontier is this with y negated. Each row has its own u, or each unit has one, which
h = exp(eta * age) scales. The parameters are beta, ln sv, ln su, alpha and eta, in that order:

    half-normal        b = 1 / su^2   a = 0
    truncated normal   b = 1 / su^2   a = z.alpha (1 + b), so that mu = z.alpha (1 + su^2)
    exponential        b = 0          a = -1 / su

With that scaling, alpha stays finite both as su vanishes and as u turns exponential.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ecofrontier.lp.problem import Floats, Integers
from ecofrontier.stochastic.truncated import moments

LOG_TWO_PI = float(np.log(2 * np.pi))


class Parts(NamedTuple):
    beta: Floats
    log_sv: Any
    log_su: Any
    alpha: Floats
    eta: Floats  # empty, or one number


@dataclass(frozen=True)
class Likelihood:
    y: Floats
    x: Floats
    exponential: bool
    z: Floats  # (draws of u, terms of mu); without a column unless u is truncated normal
    owner: Integers | None = None  # each row's draw of u, if rows share them
    age: Floats | None = None  # the time from each row to the last period, if u decays

    def parts(self, theta: Floats) -> Parts:
        k = self.x.shape[1]
        end = k + 2 + self.z.shape[1]
        return Parts(theta[:k], theta[k], theta[k + 1], theta[k + 2 : end], theta[end:])

    def value_and_gradient(self, theta: Floats) -> tuple[float, Floats]:
        value, (beta, sv, su, alpha, eta) = self._derivatives(theta)
        rest = [] if eta is None else [eta.sum()]
        return value, np.concatenate([beta @ self.x, [sv.sum(), su.sum()], alpha @ self.z, rest])

    def row_gradients(self, theta: Floats) -> Floats:
        """Each row's share of the gradient, where each has its own u."""
        _, (beta, sv, su, alpha, _) = self._derivatives(theta)
        return np.column_stack([beta[:, None] * self.x, sv, su, alpha[:, None] * self.z])

    def without_noise(self, theta: Floats) -> tuple[float, Floats]:
        """The value and gradient in the limit sv = 0, where no residual may be negative."""
        p = self.parts(theta)
        u = self.y - self.x @ p.beta
        a, b = self._prior(p)
        prior = moments(a, b)
        su, alpha = self._prior_derivatives(p, u - prior.mean, u * u - prior.square)
        value = np.sum(a * u - b * u * u / 2 - prior.log_mass)
        return value, np.concatenate([(b * u - a) @ self.x, [0, su.sum()], alpha @ self.z])

    def expectations(self, theta: Floats, scale: float) -> tuple[Floats, Floats]:
        """E[w | residuals] and E[exp(-w) | residuals] for each row, where w = scale h u."""
        p = self.parts(theta)
        e, h = self.y - self.x @ p.beta, self._decay(p)
        a, b = self._posterior(p, e, h)
        a, b = self._by_row(a), self._by_row(b)
        given = moments(a, b)
        shifted = moments(a - scale * h, b)
        return scale * h * given.mean, np.exp(np.minimum(shifted.log_mass - given.log_mass, 0))

    def _derivatives(self, theta: Floats) -> tuple[float, tuple[Any, ...]]:
        """By Fisher's identity, the gradient is that with u known, averaged over u's posterior."""
        p = self.parts(theta)
        e, h, precision = self.y - self.x @ p.beta, self._decay(p), np.exp(-2 * p.log_sv)
        prior = moments(*self._prior(p))
        given = moments(*self._posterior(p, e, h))
        value = np.sum(given.log_mass - prior.log_mass) - precision * (e @ e) / 2
        value -= len(e) * (p.log_sv + LOG_TWO_PI / 2)
        u, square = h * self._by_row(given.mean), h * h * self._by_row(given.square)
        return value, (
            precision * (e - u),
            precision * (e * (e - 2 * u) + square) - 1,
            *self._prior_derivatives(p, given.mean - prior.mean, given.square - prior.square),
            None if self.age is None else precision * self.age * (e * u - square),
        )

    def _prior(self, p: Parts) -> tuple[Any, float]:
        if self.exponential:
            return -np.exp(-p.log_su), 0.0
        b = np.exp(-2 * p.log_su)
        return (self.z @ p.alpha * (1 + b) if len(p.alpha) else 0.0), b

    def _prior_derivatives(self, p: Parts, first: Floats, second: Floats) -> tuple[Floats, Floats]:
        """By ln su and by z.alpha, from how far u and u^2 exceed their prior means."""
        a, b = self._prior(p)
        if self.exponential:
            return -a * first, first
        return b * (second - 2 * a / (1 + b) * first), (1 + b) * first

    def _posterior(self, p: Parts, e: Floats, h: Any) -> tuple[Floats, Any]:
        a, b = self._prior(p)
        precision = np.exp(-2 * p.log_sv)
        if self.owner is None:
            return a + precision * e, b + precision
        sums = np.bincount(self.owner, h * e), np.bincount(self.owner, h * h)
        return a + precision * sums[0], b + precision * sums[1]

    def _decay(self, p: Parts) -> Any:
        if self.owner is None:
            return 1.0
        return np.ones(len(self.y)) if self.age is None else np.exp(p.eta[0] * self.age)

    def _by_row(self, values: Any) -> Any:
        return values if self.owner is None else values[self.owner]
