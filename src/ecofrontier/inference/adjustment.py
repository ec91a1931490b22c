"""Stage two of three-stage DEA: regressions of slacks, and the inputs that follow from them."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ecofrontier.data.keys import Keys
from ecofrontier.inference.environment import Slopes, least_squares
from ecofrontier.lp.problem import Floats
from ecofrontier.stochastic.fitting import Fit, fit_frontier
from ecofrontier.stochastic.terms import fits_exactly

Form = Literal["fried", "rescaled", "logs"]


@dataclass(frozen=True)
class Slack:
    """One input or bad output, and where stage one says that it could be."""

    actual: Floats
    target: Floats

    @property
    def amount(self) -> Floats:
        gap = self.actual - self.target
        return np.where(gap > 1e-9 * self.actual, gap, 0.0)

    @property
    def logarithm(self) -> Floats:
        """ln(actual / target). A target of zero counts as the largest finite value, or as 1."""
        gap = self.amount > 0
        finite = gap & (self.target > 1e-9 * self.actual)
        logs = np.zeros(len(gap))
        logs[finite] = np.log(self.actual[finite] / self.target[finite])
        logs[gap & ~finite] = logs.max() or 1.0
        return logs


@dataclass(frozen=True)
class Regression:
    """One slack on the environment, as a cost frontier and by least squares."""

    frontier: Fit | None  # None if the environment leaves no residual
    slopes: Slopes
    environment: Floats

    @property
    def regular(self) -> bool:
        return self.frontier is not None and self.frontier.status == "converged"

    def burden(self, by_frontier: bool) -> tuple[Floats, Floats]:
        """The parts of each row's slack that are due to the environment and to noise."""
        fit, z = self.frontier, self.environment
        if not by_frontier or fit is None:
            return z @ self.slopes.estimates, np.zeros(len(z))
        noise = fit.residuals - fit.inefficiency if self.regular else np.zeros(len(z))
        return z @ fit.estimates[1 : 1 + z.shape[1]], noise


def regress(slack: Slack, form: Form, environment: Floats, keys: Keys) -> Regression:
    y = slack.logarithm if form == "logs" else slack.amount
    x = np.column_stack([np.ones(len(y)), environment])
    fit = None if fits_exactly(y, x) else fit_frontier(y, x, cost=True, clusters=keys.unit_codes)
    return Regression(fit, least_squares(y, environment, keys), environment)


def adjust(actual: Floats, form: Form, environment: Floats, noise: Floats) -> Floats:
    """What each row would have used in the worst environment, and with the worst luck.

    >>> used, burden, calm = np.array([10.0, 20.0, 40.0]), np.array([4.0, 0.0, 0.0]), np.zeros(3)
    >>> adjust(used, "fried", burden, calm).tolist()
    [10.0, 24.0, 44.0]
    >>> adjust(used, "rescaled", burden, calm).round(2).tolist()
    [10.0, 22.35, 40.0]
    """
    extra = (environment.max() - environment) + (noise.max() - noise)
    if form == "logs":
        return actual * np.exp(extra)
    raised = actual + extra
    if form == "fried" or min(np.ptp(actual), np.ptp(raised)) <= 1e-9 * actual.max():
        return raised
    return actual.min() + (raised - raised.min()) * np.ptp(actual) / np.ptp(raised)
