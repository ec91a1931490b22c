"""Whether units draw together (sigma), and whether those behind grow faster (beta).

Standard errors leave out one unit at a time, which holds up in small groups, under unequal
variances and under any dependence within a unit.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtr

from ecofrontier.lp.problem import Floats, Integers

FEWEST = 5  # units, for a test


class Estimate(NamedTuple):
    estimate: float = np.nan
    std_error: float = np.nan
    p_value: float = np.nan
    units: int = 0
    observations: int = 0

    @property
    def verdict(self) -> str:
        if np.isnan(self.p_value):
            return "too few units" if self.units < FEWEST else "too little variation"
        if self.p_value >= 0.05:
            return "no clear change"
        return "converging" if self.estimate < 0 else "diverging"


def sigma(before: Floats, after: Floats) -> Estimate:
    """The change in the same units' coefficient of variation."""
    count = len(before)
    if count < FEWEST or min(np.count_nonzero(before), np.count_nonzero(after)) < 2:
        return Estimate(units=count, observations=count)
    (first, firsts), (last, lasts) = _variation(before), _variation(after)
    error = np.sqrt((count - 1) * np.var(lasts - firsts))
    return _tested(last - first, error, count, count)


def _variation(values: Floats) -> tuple[float, Floats]:
    """The coefficient of variation, of all the values and of all but each."""
    others, gaps = len(values) - 1, values / values.mean() - 1
    variances = (gaps @ gaps - gaps**2) / others - (gaps / others) ** 2
    return float(gaps.std()), np.sqrt(variances.clip(0)) / (1 - gaps / others)


def beta(growth: Floats, regressors: Floats, periods: Integers, units: Integers) -> Estimate:
    """The first regressor's slope, with period effects. In one period the error is HC3."""
    units = (np.cumsum(np.bincount(units) > 0) - 1)[units]
    count = int(units.max(initial=-1)) + 1
    untested = Estimate(units=count, observations=len(growth))
    if count < FEWEST + regressors.shape[1] - 1:
        return untested

    def centred(column: Floats) -> Floats:
        return column - (np.bincount(periods, column) / np.bincount(periods).clip(1))[periods]

    x, y = np.column_stack([centred(column) for column in regressors.T]), centred(growth)
    scale = x.std(axis=0)
    varies = scale > 1e-10 * np.abs(regressors).max(axis=0)
    if not varies[0]:
        return untested
    # Period effects absorb a control that is the same for every unit.
    x = np.column_stack([x[:, varies] / scale[varies], np.ones(len(y))])
    whole = x.T @ x
    own = np.array([[np.bincount(units, a * b) for a in x.T] for b in x.T]).T
    if (
        np.linalg.cond(whole) > 1e10
        or np.linalg.det((whole - own) @ np.linalg.inv(whole)).min() < 1e-9
    ):
        return untested
    slopes = np.linalg.solve(whole, x.T @ y)
    residuals = y - x @ slopes
    pulls = np.column_stack([np.bincount(units, column * residuals) for column in x.T])
    shifts = np.linalg.solve(whole - own, pulls[..., None])[:, 0, 0]
    return _tested(slopes[0] / scale[0], np.sqrt(shifts @ shifts) / scale[0], count, len(y))


def speed(slope: float, span: float) -> float:
    """The rate at which gaps close, from the slope of growth per unit of time over `span`."""
    return -np.log1p(slope * span) / span if slope * span > -1 else np.nan


def _tested(estimate: float, error: float, units: int, observations: int) -> Estimate:
    # Where every unit grows alike, both figures are rounding error and their ratio means nothing.
    ratio = abs(estimate) / max(error, 1e-10)
    return Estimate(estimate, error, 2 * stdtr(units - 2, -ratio), units, observations)
