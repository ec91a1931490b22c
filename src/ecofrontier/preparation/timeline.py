"""A panel's series as a grid of units by periods."""

import numpy as np

from ecofrontier.data.keys import Keys
from ecofrontier.lp.problem import Flags, Floats


def to_grid(keys: Keys, values: Floats) -> Floats:
    grid = np.full((len(keys.units), len(keys.periods)), np.nan)
    grid[keys.unit_codes, keys.period_codes] = values
    return grid


def to_rows(keys: Keys, grid: np.ndarray) -> np.ndarray:
    return grid[keys.unit_codes, keys.period_codes]


def enclosed(known: Flags) -> Flags:
    """The unknown cells of a grid that have a known one before and after them in their row."""
    after_first = np.maximum.accumulate(known, axis=1)
    before_last = np.maximum.accumulate(known[:, ::-1], axis=1)[:, ::-1]
    return after_first & before_last & ~known


def describe_cell(keys: Keys, position: int) -> str:
    """A cell of the flattened grid: "Datong in 2014"."""
    unit, period = divmod(position, len(keys.periods))
    return f"{keys.units[unit]} in {keys.periods[period]}"
