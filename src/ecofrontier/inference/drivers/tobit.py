"""Tobit regression, with scores censored at 1. statsmodels has none."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_ndtr

from ecofrontier.inference.drivers.design import (
    Design,
    Fit,
    NoEstimate,
    resting_on_one_unit,
    with_t_intervals,
)
from ecofrontier.lp.problem import Floats


def tobit(scores: Floats, design: Design) -> Fit:
    """Maximum likelihood in Olsen's (1978) parameters (beta / sigma, 1 / sigma), which make it
    concave. Standard errors are clustered by unit.
    """
    inside, x = scores < 1, design.matrix
    design.take(inside)  # otherwise some factor's coefficient runs to infinity
    scores = np.minimum(scores, 1.0)
    rows = np.column_stack([x, -scores])  # rows @ p is the index less the score, over sigma

    def parts(p: Floats) -> tuple[float, Floats, Floats]:
        """The log-likelihood, each row's gradient, and the information."""
        index, precision = rows @ p, max(p[-1], 1e-9)
        tail = log_ndtr(index)
        mills = np.exp(-0.5 * index**2 - tail) / np.sqrt(2 * np.pi)
        loglik = np.where(inside, np.log(precision) - 0.5 * index**2, tail).sum()
        gradients = rows * np.where(inside, -index, mills)[:, None]
        gradients[:, -1] += inside / precision
        information = rows.T * np.where(inside, 1.0, mills * (mills + index)) @ rows
        information[-1, -1] += inside.sum() / precision**2
        return loglik, gradients, information

    found = minimize(
        lambda p: -parts(p)[0],
        np.append(np.linalg.lstsq(x, scores)[0], 1.0) / scores.std(),
        jac=lambda p: -parts(p)[1].sum(axis=0),
        hess=lambda p: parts(p)[2],
        method="trust-exact",
        options={"gtol": 1e-8},
    ).x
    _, gradients, information = parts(found)
    bread = np.linalg.pinv(information)
    if not gradients.sum(axis=0) @ bread @ gradients.sum(axis=0) < 1e-6:
        raise NoEstimate("it did not converge")
    by_unit = np.zeros((design.units.max() + 1, len(found)))
    np.add.at(by_unit, design.units, gradients)
    to_beta = np.column_stack([np.eye(x.shape[1]), -found[:-1] / found[-1]]) / found[-1]
    clusters = design.clusters
    correction = clusters / (clusters - 1) * (len(x) - 1) / (len(x) - x.shape[1])
    errors = np.sqrt(correction * ((by_unit @ bread @ to_beta.T) ** 2).sum(axis=0))
    beta = found[:-1] / found[-1]
    errors = np.where(resting_on_one_unit(design, inside), np.nan, errors[design.factors])
    columns = with_t_intervals(beta[design.factors], errors, clusters - 1)
    return Fit(columns, len(x), "clustered by unit" if clusters < len(x) else "robust")
