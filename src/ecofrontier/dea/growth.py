"""Chaining and averaging indices of change, which is always done geometrically."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ecofrontier.data.keys import Keys, labelled
from ecofrontier.lp.problem import Floats, Integers


def cumulative_table(
    keys: Keys, earlier: Integers, later: Integers, indices: Mapping[str, Floats]
) -> pd.DataFrame:
    """Each row's level relative to `base_period`, where its unbroken chain of changes begins."""
    changes = np.array(list(indices.values()))
    levels = np.ones((len(indices), len(keys)))
    base = np.arange(len(keys))
    # A change without a value breaks the chain; those with one are applied in order of time.
    known = np.flatnonzero(~np.isnan(indices["tfp"]))
    periods = keys.period_codes[later[known]]
    by_period = known[np.argsort(periods, kind="stable")]
    for links in np.split(by_period, np.cumsum(np.bincount(periods))[:-1]):
        levels[:, later[links]] = levels[:, earlier[links]] * changes[:, links]
        base[later[links]] = base[earlier[links]]
    columns = dict(zip(indices, levels, strict=True))
    return keys.table(columns | {"base_period": keys.column(str(keys.period), base)})


def geometric_means(
    name: Any, labels: Any, codes: Integers, indices: Mapping[str, Floats]
) -> pd.DataFrame:
    """The mean of each index for each label, with how many `changes` have a value and lack one."""
    total = np.bincount(codes, minlength=len(labels))
    present = np.flatnonzero(total)
    columns = {}
    for index, values in indices.items():
        known = ~np.isnan(values)
        count = np.bincount(codes[known], minlength=len(labels))[present]
        logs = np.bincount(codes[known], np.log(values[known]), len(labels))[present]
        columns[index] = np.exp(logs / np.where(count > 0, count, np.nan))
        if index == "tfp":
            counts = {"changes": count, "missing": total[present] - count}
    return labelled({name: labels.take(present)}, columns | counts)
