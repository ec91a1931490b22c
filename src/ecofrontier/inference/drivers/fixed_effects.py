"""Regression with an effect for each unit, and for each period that the design has a dummy for."""

import numpy as np
import pandas as pd

from ecofrontier.data.errors import listing
from ecofrontier.data.wording import say
from ecofrontier.inference.drivers.design import (
    Design,
    Fit,
    NoEstimate,
    resting_on_one_unit,
    with_t_intervals,
)
from ecofrontier.lp.problem import Floats


def fixed_effects(scores: Floats, design: Design) -> Fit:
    """The within estimator, with standard errors clustered by unit."""
    from statsmodels.regression.linear_model import OLS  # slow to import

    table = pd.DataFrame(np.column_stack([scores, design.matrix[:, 1:]]))
    table = (table - table.groupby(design.units).transform("mean")).to_numpy()
    count = len(design.terms)
    y, factors, dummies = table[:, 0], table[:, 1 : 1 + count], table[:, 1 + count :]
    # A factor that the effects, or they and the factors before it, account for has no estimate.
    x = dummies
    kept: list[int] = []
    for j, factor in enumerate(factors.T):
        if (factor - x @ np.linalg.lstsq(x, factor)[0]).std() > 1e-8:
            x, kept = np.column_stack([x, factor]), [*kept, j]
    if not kept or len(y) - design.clusters - x.shape[1] < 2:
        raise NoEstimate("the factors vary too little within units")
    found = OLS(y, x).fit(cov_type="cluster", cov_kwds={"groups": design.units})
    estimate, error = np.full((2, count), np.nan)
    estimate[kept], error[kept] = found.params[-len(kept) :], found.bse[-len(kept) :]
    error[resting_on_one_unit(design, within=True)] = np.nan
    absorbed = [term for j, term in enumerate(design.terms) if j not in kept]
    note = say(
        "Fixed effects absorb {names}, and give no estimate for that.", names=listing(absorbed)
    )
    columns = with_t_intervals(estimate, error, design.clusters - 1)
    return Fit(columns, len(y), "clustered by unit", (note,) if absorbed else ())
