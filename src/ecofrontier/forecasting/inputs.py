"""The table and the regions of a forecast, checked and turned into arrays."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ecofrontier.data.columns import Names, as_names, cells, find_column, numbers
from ecofrontier.data.errors import DataError, Problems
from ecofrontier.data.keys import Keys
from ecofrontier.graph.fusion import grid_adjacency, undirected
from ecofrontier.lp.problem import Floats, Integers
from ecofrontier.regions.graph import Regions

_NEAREST = 5  # neighbours, where regions have centres or distances but no borders


def read_series(
    frame: pd.DataFrame,
    keys: Keys,
    places: Integers,
    variables: Names,
    ceilings: Mapping[str, float],
) -> tuple[list[str], Floats, Floats]:
    """The variables' names, their values by period and unit, and their ceilings or NaN."""
    problems, columns, limits = Problems(), {}, dict[str, float]()
    for name in as_names(variables):
        with problems.collect():
            label = find_column(frame, name, "variables")
            if label in keys.names:
                raise DataError(f"variables: {label} names the rows, so it cannot be forecast.")
            columns[label] = numbers(frame, label, keys.describe, gaps=True)
            if np.isnan(columns[label]).all():
                raise DataError(f"variables: {label} has no values. Leave it out.")
    problems.raise_any()
    if not columns:
        raise DataError("variables must name at least one column.")
    for name, limit in ceilings.items():
        with problems.collect():
            label = find_column(frame, name, "ceilings")
            if label not in columns:
                raise DataError(f"ceilings: {label} is not among the variables.")
            if not isinstance(limit, int | float | np.number) or np.isnan(limit):
                raise DataError(f"ceilings: that of {label} must be a number, not {limit!r}.")
            limits[label], above = limit, columns[label] > limit
            if above.any():
                where = cells(above, keys.describe, columns[label].item)
                raise DataError(f"{label} is above its ceiling of {limit} {where}. Raise it.")
    problems.raise_any()
    values = np.full((places[-1] + 1, len(keys.units), len(columns)), np.nan)
    values[places[keys.period_codes], keys.unit_codes] = np.column_stack(list(columns.values()))
    return list(columns), values, np.array([limits.get(name, np.nan) for name in columns], float)


def neighbours(
    frame: pd.DataFrame, keys: Keys, regions: Regions | None, grid: Sequence[str]
) -> Any:
    """The adjacency of the units, or None if nothing says where they lie."""
    if grid:
        return grid_adjacency(_cells(frame, keys, grid))
    if regions is None or len(keys.units) == 1:
        return None
    if regions.boundaries is not None or (regions.ties is not None and regions.ties[2] is None):
        return regions.contiguity()
    ties = regions.strongest(min(_NEAREST, len(keys.units) - 1))
    return undirected(ties.unit, ties.other, len(keys.units))


def _cells(frame: pd.DataFrame, keys: Keys, grid: Sequence[str]) -> Floats:
    if len(grid) != 2:
        raise DataError("grid must name two columns: each unit's row and its column in the grid.")
    given = np.column_stack(
        [numbers(frame, find_column(frame, name, "grid"), keys.describe) for name in grid]
    )
    places = np.empty((len(keys.units), 2))
    places[keys.unit_codes] = given
    wrong = ((places[keys.unit_codes] != given) | (given % 1 != 0)).any(axis=1)
    if wrong.any():
        raise DataError(
            f"grid must give each unit one row and one column, as whole numbers, but does not "
            f"{cells(wrong, keys.describe)}. Correct those cells."
        )
    return places
