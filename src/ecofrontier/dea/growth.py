"""Chaining and averaging indices of change, from their logarithms."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ecofrontier.data.keys import Keys, labelled
from ecofrontier.lp.problem import Floats, Integers


def ratios(logs: Mapping[str, Floats]) -> dict[str, Floats]:
    # A Luenberger indicator grows with its weights, and can pass the largest exponent.
    with np.errstate(over="ignore"):
        return {name: np.exp(values) for name, values in logs.items()}


def cumulative_table(
    keys: Keys, earlier: Integers, later: Integers, logs: Mapping[str, Floats]
) -> pd.DataFrame:
    """Each row's level relative to `base_period`, where its unbroken chain of changes begins."""
    changes = np.array(list(logs.values()))
    levels = np.zeros((len(logs), len(keys)))
    base = np.arange(len(keys))
    # A change without a value breaks the chain; those with one are applied in order of time.
    known = np.flatnonzero(~np.isnan(logs["tfp"]))
    periods = keys.period_codes[later[known]]
    by_period = known[np.argsort(periods, kind="stable")]
    for links in np.split(by_period, np.cumsum(np.bincount(periods))[:-1]):
        levels[:, later[links]] = levels[:, earlier[links]] + changes[:, links]
        base[later[links]] = base[earlier[links]]
    columns = ratios(dict(zip(logs, levels, strict=True)))
    return keys.table(columns | {"base_period": keys.column(str(keys.period), base)})


def geometric_means(
    name: Any, labels: Any, codes: Integers, logs: Mapping[str, Floats]
) -> pd.DataFrame:
    """The mean of each index for each label, with how many `changes` have a value and lack one."""
    total = np.bincount(codes, minlength=len(labels))
    present = np.flatnonzero(total)
    columns = {}
    for index, values in logs.items():
        known = ~np.isnan(values)
        count = np.bincount(codes[known], minlength=len(labels))[present]
        sums = np.bincount(codes[known], values[known], len(labels))[present]
        columns[index] = sums / np.where(count > 0, count, np.nan)
        if index == "tfp":
            counts = {"changes": count, "missing": total[present] - count}
    return labelled({name: labels.take(present)}, ratios(columns) | counts)
