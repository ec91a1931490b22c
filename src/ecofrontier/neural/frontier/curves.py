"""The frontier's shape, as tables: cuts through it at the median unit, and marginal products."""

import numpy as np
import pandas as pd

from ecofrontier.lp.problem import Floats
from ecofrontier.neural.frontier.model import BAND, FrontierModel, polar

POINTS = 41
_NUDGE = 1e-4


def _draws(model: FrontierModel, x: Floats, mix: Floats) -> Floats:
    """(networks, rows): the logarithm of the first output attainable along the one `mix`."""
    mixes = np.tile(mix, (len(x), 1))
    first = np.log(mix[0] * model.output_scales[0])
    if model.ensemble:
        return first + model.ensemble.log_lengths(x, mixes)
    return first + np.log(model.lengths(x, mixes))[None]


def _summary(name: str, estimate: Floats, draws: Floats) -> dict[str, Floats]:
    band = np.quantile(draws, BAND, axis=0) if len(draws) > 1 else np.full((2, POINTS), np.nan)
    return {name: estimate, "lower": band[0], "upper": band[1]}


def shape_tables(model: FrontierModel, x: Floats, y: Floats) -> dict[str, pd.DataFrame]:
    """`curves`, `marginal_products` and `returns`, in units of the first output."""
    median = np.array([np.median(column[column > 0]) for column in x.T])
    mix = polar(y, model.output_scales)[1].mean(axis=0)
    mix /= np.linalg.norm(mix)
    curves, products = [], []
    for j, name in enumerate(model.inputs + model.bads):
        positive = x[x[:, j] > 0, j]
        low, high = np.quantile(positive, [0.02, 0.98])
        values = np.geomspace(low, high, POINTS)
        moved = np.arange(len(median)) == j
        at = np.where(moved, values[:, None], median)
        logs = _draws(model, at, mix)
        slopes = (_draws(model, at * np.exp(_NUDGE * moved), mix) - logs) / _NUDGE
        best, elasticity = np.exp(logs.mean(axis=0)), slopes.mean(axis=0)
        keys = {"variable": name, "value": values, "median": median[j]}
        curves.append(pd.DataFrame(keys | _summary("attainable", best, np.exp(logs))))
        product = _summary(
            "marginal_product", best * elasticity / values, np.exp(logs) * slopes / values
        )
        products.append(pd.DataFrame(keys | product | {"elasticity": elasticity}))

    sizes = np.log(np.where(x > 0, x / median, np.nan))
    low, high = pd.DataFrame(sizes).mean(axis=1).quantile([0.01, 0.99])
    sizes = np.exp(np.linspace(low, high, POINTS))
    logs = _draws(model, sizes[:, None] * median, mix)
    slopes = (_draws(model, sizes[:, None] * np.exp(_NUDGE) * median, mix) - logs) / _NUDGE
    returns = {"size": sizes, "attainable": np.exp(logs.mean(axis=0))}
    return {
        "curves": pd.concat(curves, ignore_index=True),
        "marginal_products": pd.concat(products, ignore_index=True),
        "returns": pd.DataFrame(returns | _summary("elasticity", slopes.mean(axis=0), slopes)),
    }
