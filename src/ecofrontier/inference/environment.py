"""Whether the environment explains slacks, and whether it multiplies inputs or adds to them."""

from typing import NamedTuple

import numpy as np
from scipy.special import fdtrc, stdtr

from ecofrontier.data.keys import Keys
from ecofrontier.lp.problem import Floats
from ecofrontier.stochastic.fitting import orthogonal


class Slopes(NamedTuple):
    estimates: Floats
    errors: Floats
    p_values: Floats
    joint_p_value: float


def within_periods(values: Floats, keys: Keys) -> Floats:
    """Less each period's mean, so that technical progress is not laid to a trending variable."""
    codes = keys.period_codes
    sums = np.zeros((len(keys.periods), *values.shape[1:]))
    np.add.at(sums, codes, values)
    return values - (sums.T / np.bincount(codes)).T[codes]


def least_squares(slack: Floats, environment: Floats, keys: Keys) -> Slopes:
    """Slopes with period effects, and errors from leaving out each unit in turn.

    That jackknife allows any correlation among a unit's rows, and holds its level with few units
    (MacKinnon, Nielsen and Webb 2023). The joint test is Hotelling's.
    """
    z, to_columns = orthogonal(within_periods(environment, keys))
    y = within_periods(slack, keys)
    units, k = len(keys.units), z.shape[1]
    squares, products = np.zeros((units, k, k)), np.zeros((units, k, 1))
    # A row that leaves also moves its period's mean, and so takes more than its own products.
    peers = np.bincount(keys.period_codes)[keys.period_codes, None]
    leaving = z * peers / np.maximum(peers - 1, 1)
    np.add.at(squares, keys.unit_codes, leaving[:, :, None] * z[:, None, :])
    np.add.at(products, keys.unit_codes, (leaving * y[:, None])[:, :, None])
    slopes = z.T @ y / len(y)
    # The ridge makes a slope zero without the one unit that it rests on.
    others = len(y) * (1 + 1e-9) * np.eye(k) - squares
    moves = np.linalg.solve(others, len(y) * slopes[:, None] - products)[:, :, 0] - slopes
    covariance = moves.T @ moves * (units - 1) / units + np.eye(k) * 1e-24 * np.mean(slack**2)
    wald = slopes @ np.linalg.solve(covariance, slopes)
    estimates = to_columns @ slopes
    errors = np.sqrt(np.diag(to_columns @ covariance @ to_columns.T))
    return Slopes(
        estimates,
        errors,
        2 * stdtr(units - 1, -np.abs(estimates / errors)),
        float(fdtrc(k, units - k, wald * (units - k) / (k * (units - 1)))),
    )


def combined(p_values: list[float]) -> float:
    """Simes's p-value for "none of these effects exists".

    >>> combined([0.04, 0.04]), combined([0.01, 0.9]), combined([])
    (0.04, 0.02, 1.0)
    """
    ordered = enumerate(sorted(p_values), start=1)
    return min((p * len(p_values) / place for place, p in ordered), default=1.0)


def additive_advantage(log_slack: Floats, target: Floats, environment: Floats, keys: Keys) -> float:
    """Positive if an environment that adds to an input fits better than one that multiplies it.

    A multiplier raises ln(actual / target) alike at every size, and an added amount in inverse
    proportion to the target. Both regressions have the same left side and as many terms.
    """
    z = (environment - environment.mean(axis=0)) / environment.std(axis=0)
    inverse = np.divide(target.mean(), target, out=np.zeros(len(target)), where=target > 0)
    y = within_periods(log_slack, keys)

    def misfit(terms: Floats) -> float:
        x = within_periods(np.column_stack([inverse, terms]), keys)
        residuals = y - x @ np.linalg.lstsq(x, y, rcond=None)[0]
        return float(np.log(residuals @ residuals + 1e-24))

    return misfit(z) - misfit(z * inverse[:, None])
