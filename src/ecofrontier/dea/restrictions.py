"""Assurance regions: bounds on ratios of shadow prices, stated or drawn from AHP comparisons."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from ecofrontier.data.ahp import CONSISTENT, Comparison, comparison_matrix, priorities
from ecofrontier.data.columns import matching
from ecofrontier.data.errors import DataError, listing, suggestion
from ecofrontier.data.panel import Panel
from ecofrontier.dea.model import Model

# (a, b, low, high): low <= the price of a unit of a / the price of a unit of b <= high.
Restriction = tuple[str, str, float, float]
Bound = tuple[int, int, float, float]


def position_of(panel: Panel, name: str, keyword: str) -> int:
    """Where the variable that `keyword` names stands in the panel."""
    found = matching(panel.variables, name)
    if len(found) != 1:
        hint = suggestion(name, panel.variables)
        raise DataError(f'{keyword}: "{name}" is not one of the inputs, outputs and bads. {hint}')
    return panel.variables.index(found[0])


def price_bounds(
    panel: Panel,
    model: Model,
    restrictions: Sequence[Restriction],
    comparisons: Sequence[Comparison],
) -> tuple[Bound, ...]:
    bounds = []
    for entry in restrictions:
        a, b = _pair(panel, model, entry, "restrictions", '["a", "b", 0.5, 2]')
        low, high = entry[2:]
        if not (0 <= low <= high and low < np.inf and high > 0 and (low > 0 or high < np.inf)):
            raise DataError(
                f"restrictions: the ratio of {entry[0]} to {entry[1]} cannot be held from {low} to "
                f"{high}. Give the lower bound first. One of the two may be open: 0, or inf."
            )
        bounds.append((a, b, float(low), float(high)))
    bounds += _from_comparisons(panel, model, comparisons)
    _require_attainable(panel, bounds)
    return tuple(bounds)


def restrictions_table(panel: Panel, model: Model) -> pd.DataFrame | None:
    rows = [(panel.variables[a], panel.variables[b], *limits) for a, b, *limits in model.bounds]
    return pd.DataFrame(rows, columns=["variable", "relative_to", "low", "high"]) if rows else None


def _pair(panel: Panel, model: Model, entry: Any, keyword: str, example: str) -> tuple[int, int]:
    sound = isinstance(entry, list | tuple) and len(entry) == example.count(",") + 1
    if not (sound and all(isinstance(number, Real) for number in entry[2:])):
        raise DataError(f"{keyword} must be a list of entries such as {example}, not {entry!r}.")
    a, b = (position_of(panel, name, keyword) for name in entry[:2])
    if a == b or not any(role[a] and role[b] for role in model.roles):
        raise DataError(
            f"{keyword}: {entry[0]} and {entry[1]} must be two inputs, two outputs or two bads. A "
            "bound across those can make output free."
        )
    if model.roles[2][a] and model.disposability != "strong":
        raise DataError(
            f"{keyword}: a weakly disposable bad can have a negative price, so a ratio cannot "
            'bound it. Use disposability="strong".'
        )
    return a, b


def _from_comparisons(
    panel: Panel, model: Model, comparisons: Sequence[Comparison]
) -> Iterator[Bound]:
    """Each ratio of importance may be anything that is said of it, directly or through a third.

    Importance is price x the variable's mean, so units of measurement do not matter. The ratio
    of the AHP priorities always lies within these bounds.
    """
    pairs = [_pair(panel, model, entry, "comparisons", '["a", "b", 3]') for entry in comparisons]
    names = [str(name) for name in panel.variables]
    said = [(names[a], names[b], c[2]) for (a, b), c in zip(pairs, comparisons, strict=True)]
    for role in model.roles:
        compared = sorted({i for pair in pairs for i in pair if role[i]})
        if not compared:
            continue
        matrix = comparison_matrix([names[i] for i in compared], said)
        if (ratio := priorities(matrix)[1]) > CONSISTENT:
            raise DataError(
                f"The comparisons of {listing(names[i] for i in compared)} contradict each other: "
                f"their consistency ratio is {ratio:.2f}, above {CONSISTENT}. Revise them."
            )
        means = np.abs(panel.values[:, compared]).mean(axis=0)
        if not means.all():
            raise DataError(f"comparisons: {names[compared[means.argmin()]]} is zero in every row.")
        for i, j in combinations(range(len(compared)), 2):
            ratios = matrix[i] / matrix[j] * means[j] / means[i]
            yield compared[i], compared[j], float(ratios.min()), float(ratios.max())


def _require_attainable(panel: Panel, bounds: Sequence[Bound]) -> None:
    """No chain of bounds may hold a price below itself (Floyd and Warshall's shortest paths)."""
    if not bounds:
        return
    most = np.where(np.eye(len(panel.variables)), 1.0, np.inf)
    for a, b, low, high in bounds:
        most[a, b] = min(most[a, b], high)
        most[b, a] = min(most[b, a], 1 / low if low else np.inf)
    for k in range(len(most)):
        most = np.minimum(most, most[:, [k]] * most[k])
    if circle := [panel.variables[i] for i in np.flatnonzero(most.diagonal() < 1 - 1e-10)]:
        raise DataError(f"No prices meet all the bounds on {listing(circle)}. Widen or remove one.")
