"""The tables that say where a row could be: targets, peers and shadow prices."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from ecofrontier.data.panel import Panel
from ecofrontier.dea.evaluation import ON_FRONTIER, Projection
from ecofrontier.dea.model import Model
from ecofrontier.lp.problem import Floats, Integers


@lru_cache(maxsize=64)
def _labels(words: tuple[Any, ...]) -> Any:
    return pd.Index(words).array


def words_for(codes: Integers, words: Sequence[Any]) -> Any:
    """The column of words that `codes` number, in the type that pandas gives to text."""
    return _labels(tuple(words)).take(codes)


def movements(
    values: Floats, model: Model, projection: Projection, columns: Floats
) -> tuple[Floats, Floats]:
    """The radial and the slack part of the way from each row to its target, with their signs."""
    radial = values * projection.step[:, None] * (model.better * model.oriented) + 0.0
    target = np.zeros(values.shape)
    for used, weights in zip(projection.used.T, projection.weights.T, strict=True):
        if used.max() >= 0:
            target += columns[used, : values.shape[1]] * weights[:, None]
    slack = target - values - radial
    slack[np.abs(slack) <= ON_FRONTIER * np.abs(target)] = 0.0
    slack[:, ~model.discretionary] *= 0.0
    return radial, slack + 0.0


def _by_variable(panel: Panel, columns: dict[str, Floats]) -> pd.DataFrame:
    rows, variables = np.divmod(np.arange(panel.values.size), len(panel.variables))
    flat = {name: values.ravel() for name, values in columns.items()}
    return panel.keys.table({"variable": words_for(variables, panel.variables), **flat}, rows)


def targets_table(panel: Panel, radial: Floats, slack: Floats) -> pd.DataFrame:
    actual = panel.values.copy()
    parts = {"actual": actual, "target": actual + radial + slack, "radial": radial, "slack": slack}
    return _by_variable(panel, parts)


def peers_table(
    panel: Panel, model: Model, projection: Projection, activities: int
) -> pd.DataFrame:
    keys = panel.keys
    rows, positions = np.nonzero((projection.used >= 0) & (projection.used < activities))
    activity, peers = np.divmod(projection.used[rows, positions], len(panel))
    columns = {"peer": keys.column(keys.unit, peers)}
    if keys.period is not None:
        columns["peer_period"] = keys.column(keys.period, peers)
    columns["weight"] = projection.weights[rows, positions]
    if model.disposability == "weak" and model.rts in ("vrs", "ndrs"):
        columns["inputs_only"] = activity == 1
    return keys.table(columns, rows)


def prices_table(panel: Panel, model: Model, projection: Projection) -> pd.DataFrame:
    count = len(panel.variables)
    price = projection.duals[:, :count] * model.better + 0.0
    numeraire = price[:, [len(panel.inputs)]]
    columns = {"price": price, "relative_price": price / np.where(numeraire > 0, numeraire, np.nan)}
    if model.rts != "crs":
        columns["intercept"] = np.repeat(projection.duals[:, count] + 0.0, count)
    return _by_variable(panel, columns)
