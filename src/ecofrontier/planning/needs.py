"""`improvement_types`: in which of urbanisation, ecology and economy a region lags."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ecofrontier.data.checking import checks_passed
from ecofrontier.data.columns import find_column, numbers
from ecofrontier.data.errors import Problems
from ecofrontier.data.keys import Keys
from ecofrontier.data.result import Result

DIMENSIONS = ("urbanisation", "ecology", "economy")
# By the number whose binary digits say which dimensions lag.
TYPES = tuple(
    " + ".join(name for bit, name in enumerate(DIMENSIONS) if code >> bit & 1) or "balanced"
    for code in range(8)
)


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class ImprovementTypes(Result):
    """The result of `improvement_types`. Its tables are described in docs/planning.md."""

    types: pd.DataFrame
    transitions: pd.DataFrame
    keys: Keys


def improvement_types(
    frame: pd.DataFrame,
    *,
    unit: str,
    period: str | None = None,
    urbanisation: str,
    ecology: str,
    economy: str,
) -> ImprovementTypes:
    """A region lags in a dimension when it is below that period's mean. Higher must be better.

    The seven combinations of lags are the types, and a region with none is "balanced".

    >>> rows = pd.DataFrame({"city": list("AB"), "u": [1, 2], "green": [1, 2], "gdp": [2, 1]})
    >>> found = improvement_types(rows, unit="city", urbanisation="u", ecology="green",
    ...                           economy="gdp")
    >>> found.types["type"].tolist()
    ['urbanisation + ecology', 'economy']
    """
    keys, problems, gaps = Keys(frame, unit=unit, period=period), Problems(), {}
    named = dict(zip(DIMENSIONS, (urbanisation, ecology, economy), strict=True))
    for dimension, name in named.items():
        with problems.collect():
            values = numbers(frame, find_column(frame, name, dimension), keys.describe)
            means = np.bincount(keys.period_codes, values) / np.bincount(keys.period_codes)
            gap = values - means[keys.period_codes]
            gaps[f"{dimension}_gap"] = np.where(np.abs(gap) <= 1e-12 * np.abs(values), 0.0, gap)
    problems.raise_any()
    if len(keys.periods) > 1:
        keys.require_time_order("Movement between types")
    checks_passed()
    codes = np.column_stack([gap < 0 for gap in gaps.values()]) @ [1, 2, 4]
    names, (earlier, later) = np.array(TYPES, object), keys.links()
    moves = pd.DataFrame({"from": names[codes[earlier]], "to": names[codes[later]]})
    moves = moves.groupby(["from", "to"]).size().reset_index(name="count")
    moves["share"] = moves["count"] / moves.groupby("from")["count"].transform("sum")
    return ImprovementTypes(
        name="Seven types of improvement",
        settings=named,
        types=keys.table({"type": names[codes]} | gaps),
        transitions=moves,
        keys=keys,
    )
