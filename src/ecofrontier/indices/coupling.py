"""`coordination`: whether systems such as ecology and economy are both strong and in balance."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Literal, get_args

import numpy as np
import pandas as pd

from ecofrontier.data.checking import checks_passed
from ecofrontier.data.columns import Names, as_names, cells, find_column, numbers
from ecofrontier.data.errors import DataError, Problems, require_choice
from ecofrontier.data.keys import Keys
from ecofrontier.data.ranking import ranks_within
from ecofrontier.data.result import Result
from ecofrontier.data.wording import say
from ecofrontier.lp.problem import Floats

Formula = Literal["classic", "corrected"]
_ROUNDING = 1e-9  # by which a computed score can pass 0 or 1
GRADES = (
    "extreme imbalance",
    "severe imbalance",
    "moderate imbalance",
    "mild imbalance",
    "near imbalance",
    "barely coordinated",
    "primary coordination",
    "intermediate coordination",
    "good coordination",
    "high-quality coordination",
)


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Coordination(Result):
    """The result of `coordination`. Its tables are described in docs/indices.md."""

    scores: pd.DataFrame
    systems: pd.DataFrame
    keys: Keys


def coordination(
    frame: pd.DataFrame,
    *,
    unit: str,
    period: str | None = None,
    group: str | None = None,
    systems: Names,
    formula: Formula = "classic",
    weights: Sequence[float] | None = None,
    rescale: Names = (),
) -> Coordination:
    """The coupling coordination degree D = sqrt(C T) of two or more indices, each from 0 to 1.

    C, the coupling, is 1 when the systems are level. T, the development, is their weighted mean.

    Args:
        formula: "classic" is the geometric over the arithmetic mean. "corrected" is that of Wang
            et al. (2021), which does not crowd near 1.
        weights: of the systems in T, in their order. By default equal.
        rescale: systems to divide by their maximum first, such as super-efficiency scores.

    >>> rows = pd.DataFrame({"city": ["A"], "ecology": [0.2], "economy": [0.8]})
    >>> found = coordination(rows, unit="city", systems=["ecology", "economy"])
    >>> found.scores["coupling"].round(9).item()
    0.8
    """
    require_choice("formula", formula, get_args(Formula))
    keys = Keys(frame, unit=unit, period=period, group=group)
    levels = _levels(frame, keys, systems, rescale)
    values = np.column_stack(list(levels.values()))
    shares = np.ones(len(levels)) if weights is None else np.array(weights, float)
    if shares.shape != (len(levels),) or not (shares.min() >= 0 and 0 < shares.sum() < np.inf):
        raise DataError(f"weights must be {len(levels)} numbers of 0 or more, one for each system.")
    checks_passed()
    coupled, development = coupling(values, formula), values @ shares / shares.sum()
    degree = np.sqrt(coupled * development)
    grade = (degree * 10).round(9).astype(int).clip(0, 9)
    level = np.ptp(values, axis=1) < 1e-12
    columns = {
        "coupling": coupled,
        "development": development,
        "coordination": degree,
        "grade": grade + 1,
        "grade_name": np.array(GRADES, object)[grade],
        "lagging": np.where(level, "", np.array(list(levels), object)[values.argmin(axis=1)]),
        "rank": ranks_within(degree, keys.period_codes),
    }
    return Coordination(
        name=say("Coupling coordination degree ({formula})", formula=f"{formula} formula"),
        settings={"systems": tuple(levels), "formula": formula}
        | {"weights": (shares / shares.sum()).round(6).tolist(), "rescale": as_names(rescale)},
        scores=keys.table(columns),
        systems=keys.table(levels),
        keys=keys,
    )


def coupling(values: Floats, formula: Formula) -> Floats:
    """C for each row of systems. It is 0 wherever a system is."""
    count = values.shape[1]
    relative = values / np.where(values.any(axis=1), values.max(axis=1), np.inf)[:, None]
    if formula == "classic":
        return np.minimum(
            relative.prod(axis=1) ** (1 / count) / relative.mean(axis=1).clip(1e-300), 1
        )
    gaps = [np.abs(values[:, i] - values[:, j]) for i, j in combinations(range(count), 2)]
    return np.sqrt((1 - np.mean(gaps, axis=0)) * relative.prod(axis=1) ** (1 / (count - 1)))


def _levels(frame: pd.DataFrame, keys: Keys, systems: Names, rescale: Names) -> dict[str, Floats]:
    problems, levels = Problems(), {}
    shrunk = {find_column(frame, name, "rescale") for name in as_names(rescale)}
    for name in as_names(systems):
        with problems.collect():
            label = find_column(frame, name, "systems")
            values = numbers(frame, label, keys.describe)
            if label in levels:
                raise DataError(f"{label} is named twice among the systems. Keep one.")
            if label in shrunk and values.min() >= -_ROUNDING and values.max() > 0:
                values = values / values.max()
            levels[label] = values.clip(0, 1)
            outside = np.abs(values - levels[label]) > _ROUNDING
            if outside.any():
                fix = f'To divide it by its maximum, set rescale = ["{label}"].'
                fix = (
                    fix
                    if values.min() >= -_ROUNDING
                    else "Scale it from 0 to 1 with composite_index."
                )
                where = cells(outside, keys.describe, values.item)
                raise DataError(f"{label} lies outside 0 to 1 {where}. {fix}")
    problems.raise_any()
    if len(levels) < 2:
        raise DataError("systems must name at least two different columns.")
    if shrunk - levels.keys():
        raise DataError("rescale can name only columns that are among the systems.")
    return levels
