"""The factors as a matrix to regress on, and what every regression gives back."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from ecofrontier.data.columns import Names, as_names, cells, find_column, numbers
from ecofrontier.data.errors import DataError, Problems, counted, listing
from ecofrontier.data.panel import Panel
from ecofrontier.data.wording import say
from ecofrontier.lp.problem import Flags, Floats, Integers

MOST_CATEGORIES = 40


class NoEstimate(Exception):
    """One of the regressions cannot be fitted. The message says why, and the others go on."""


@dataclass(frozen=True)
class Design:
    """`matrix` is a constant, the standardised factors, and any dummies for later periods."""

    terms: list[str]
    matrix: Floats
    spreads: Floats  # each factor's standard deviation
    units: Integers
    periods: Integers

    @property
    def factors(self) -> slice:
        return slice(1, 1 + len(self.terms))

    @property
    def clusters(self) -> int:
        return len(np.unique(self.units))

    def take(self, rows: Flags) -> "Design":
        """Some of the rows, without the dummies that these leave no use for."""
        matrix, first = self.matrix[rows], self.factors.stop
        present = np.flatnonzero(matrix[:, first:].any(axis=0)) + first
        if len(present) and matrix[:, present].any(axis=1).all():
            present = present[1:]
        matrix = matrix[:, [*range(first), *present]]
        if len(matrix) < matrix.shape[1] + 5 or np.linalg.matrix_rank(matrix) < matrix.shape[1]:
            raise NoEstimate(
                say(
                    "its {rows} cannot tell the factors apart",
                    rows=counted(len(matrix), "usable row"),
                )
            )
        return Design(self.terms, matrix, self.spreads, self.units[rows], self.periods[rows])


@dataclass(frozen=True)
class Fit:
    columns: dict[str, Floats]  # by factor, per standard deviation of it
    rows: int
    errors: str  # how the standard errors were found
    notes: tuple[str, ...] = ()


def with_t_intervals(estimate: Floats, error: Floats, freedom: int) -> dict[str, Floats]:
    margin = stats.t.ppf(0.975, freedom) * error
    p_value = 2 * stats.t.sf(np.abs(estimate) / np.where(error > 0, error, np.nan), freedom)
    bounds = {"lower": estimate - margin, "upper": estimate + margin}
    return {"estimate": estimate, "std_error": error, **bounds, "p_value": p_value}


def resting_on_one_unit(design: Design, rows: Any = slice(None), within: bool = False) -> Flags:
    """The factors that would have no estimate from these rows if some one unit were left out.

    That unit's residuals along such a factor sum to 0, so a clustered or resampled error misses
    all of its noise. `within` is for a regression with an effect for each unit.
    """
    x, units = design.matrix[rows], design.units[rows]
    if within:
        x = x - pd.DataFrame(x).groupby(units).transform("mean").to_numpy()
    basis, sizes, axes = np.linalg.svd(x, full_matrices=False)
    real = sizes > 1e-8 * np.sqrt(len(x))
    basis, to_coefficients = basis[:, real], axes[real].T / sizes[real]
    lone = np.zeros(x.shape[1], bool)
    for unit in np.flatnonzero(np.bincount(units, (basis**2).sum(axis=1)) > 1 - 1e-8):
        _, shares, directions = np.linalg.svd(basis[units == unit], full_matrices=False)
        moves = np.abs(to_coefficients @ directions[shares > 1 - 1e-9].T)
        lone |= (moves > 1e-6 * moves.max(axis=0)).any(axis=1)
    return lone[design.factors]


def design_for(panel: Panel, factors: Names, period_effects: bool) -> Design:
    keys, problems = panel.keys, Problems()
    columns: dict[str, Floats] = {}
    for name in as_names(factors):
        with problems.collect():
            columns |= _columns_of(panel, find_column(panel.frame, name, "factors"))
    if not as_names(factors):
        problems.add("factors is empty. Name at least one column.")
    problems.raise_any()
    values = np.column_stack(list(columns.values()))
    spreads = values.std(axis=0)
    dummies = keys.period_codes[:, None] == np.arange(1, len(keys.periods) if period_effects else 0)
    matrix = np.column_stack(
        [np.ones(len(keys)), (values - values.mean(axis=0)) / spreads, dummies]
    )
    if len(keys) < matrix.shape[1] + 5:
        raise DataError(
            f"Too few rows: {matrix.shape[1]} coefficients need at least {matrix.shape[1] + 5}, "
            f"and there are {len(keys)}. Use fewer factors."
        )
    design = Design(list(columns), matrix, spreads, keys.unit_codes, keys.period_codes)
    repeated = [t for t, vif in zip(columns, inflation(design), strict=True) if vif > 1e8]
    if repeated:
        periods = " or the period (see period_effects)" if dummies.size else ""
        raise DataError(
            f"{listing(repeated)} can be computed exactly from the other factors{periods}, so the "
            "effects cannot be told apart. Leave one out."
        )
    return design


def inflation(design: Design) -> Floats:
    """Each factor's variance inflation factor, given the other factors and the periods."""
    matrix, found = design.matrix, []
    for j in range(1, design.factors.stop):
        others = np.delete(matrix, j, axis=1)
        rest = matrix[:, j] - others @ np.linalg.lstsq(others, matrix[:, j])[0]
        found.append(matrix[:, j].var() / max(rest.var(), 1e-12))
    return np.array(found)


def _columns_of(panel: Panel, label: str) -> dict[str, Floats]:
    """A numeric factor, or a dummy for each category of a textual one but its first."""
    column = panel.frame[label]
    if column.nunique() == 1:
        raise DataError(
            f"{label} is the same in every row, so it can explain nothing. Leave it out."
        )
    if column.isna().all() or pd.to_numeric(column.astype(object), errors="coerce").notna().any():
        return {label: numbers(panel.frame, label, panel.keys.describe)}
    if column.isna().any():
        raise DataError(
            f"{label} is missing {cells(column.isna().to_numpy(), panel.keys.describe)}."
        )
    column = column.astype(str)
    first, *others = sorted(column.unique())
    if len(others) >= MOST_CATEGORIES:
        raise DataError(
            f"{label} has {len(others) + 1} categories. The limit is {MOST_CATEGORIES}."
        )
    return {
        say("{factor}: {name} (against {first})", factor=label, name=name, first=first): (
            column == name
        ).to_numpy(float)
        for name in others
    }
