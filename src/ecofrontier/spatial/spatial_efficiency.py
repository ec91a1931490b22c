"""`spatial_efficiency`: each region against the regions that it is most tied to."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from ecofrontier.data.checking import checks_passed
from ecofrontier.data.columns import Names, as_names, cells, find_column, numbers
from ecofrontier.data.errors import DataError, Problems, listing
from ecofrontier.data.keys import Keys, labelled
from ecofrontier.data.panel import Panel
from ecofrontier.data.ranking import ranks_within
from ecofrontier.data.result import Result
from ecofrontier.data.wording import say
from ecofrontier.dea.efficiency import EXTREME
from ecofrontier.dea.evaluation import REASONS, STATUSES, Evaluator, Points, Scores
from ecofrontier.dea.model import (
    Disposability,
    Frontier,
    Measure,
    Model,
    Orientation,
    Returns,
    choose_model,
    warn_if_few_units,
)
from ecofrontier.dea.projections import words_for
from ecofrontier.dea.technology import Technology, places_of, reference_sets
from ecofrontier.lp.problem import Floats, Integers
from ecofrontier.regions.boundaries import Boundaries, RegionSource
from ecofrontier.regions.graph import locate
from ecofrontier.spatial.strata import q_statistic, quantile_classes

MOST_REFERENCES = 100_000_000  # rows in all reference sets together


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class SpatialEfficiency(Result):
    """The result of `spatial_efficiency`. Its tables are described in docs/spatial-dea.md."""

    scores: pd.DataFrame
    links: pd.DataFrame
    weights: pd.DataFrame
    panel: Panel
    boundaries: Boundaries | None


def spatial_efficiency(
    panel: Panel,
    *,
    regions: RegionSource,
    factors: Names,
    neighbours: int | None = None,
    classes: int = 5,
    model: Measure = "sbm",
    rts: Returns = "vrs",
    orientation: Orientation | None = None,
    frontier: Frontier = "global",
    super_efficiency: bool = False,
    disposability: Disposability | None = None,
) -> SpatialEfficiency:
    """Score each region against itself and the `neighbours` that pull on it hardest.

    A region's mass is the sum of its `factors`, each divided by its maximum and weighted by its
    geodetector q against the unrestricted score. The pull of j on i is
    M_j / (M_i + M_j) x M_i M_j / d^2. No score is below the unrestricted `pooled_score`.

    Args:
        regions: boundaries, or a table of positions or of travel times.
        neighbours: by default three for each variable, or all other regions if there are fewer.
        classes: the number of quantile classes into which q cuts each factor.

    >>> rows = pd.DataFrame({"city": list("ABCD"), "x": 1, "y": [1, 2, 4, 8], "size": 1})
    >>> hours = pd.DataFrame({"from": list("ABC"), "to": list("BCD"), "hours": [1, 9, 1]})
    >>> near = spatial_efficiency(Panel(rows, unit="city", inputs="x", outputs="y"),
    ...                           regions=hours, factors="size", neighbours=1)
    >>> near.scores["score"].round(6).tolist()
    [0.5, 1.0, 0.5, 1.0]
    """
    choices: dict[str, Any] = {"model": model, "rts": rts, "orientation": orientation}
    choices |= {"frontier": frontier, "disposability": disposability}
    chosen = choose_model(panel, super_efficiency=super_efficiency, **choices)
    keys, sizes = panel.keys, _factor_values(panel, factors)
    others = len(keys.units) - 1
    neighbours = min(3 * len(panel.variables), others) if neighbours is None else neighbours
    if not 1 <= neighbours <= others:
        raise DataError(f"neighbours must be from 1 to {others:,}, the number of other regions.")
    if classes < 2:
        raise DataError(f"classes must be 2 or more, not {classes}.")
    if (
        len(keys) * (neighbours + 1) * (len(keys.periods) if frontier == "sequential" else 1)
        > MOST_REFERENCES
    ):
        raise DataError(
            f"The reference sets would pass {MOST_REFERENCES:,} rows. Use fewer neighbours."
        )
    located = locate(regions, keys.unit, keys.units)
    checks_passed()

    sets, frontiers = reference_sets(keys.period_codes, frontier)
    places = places_of(panel.values)
    pooled = _scores(panel.values, chosen, sets, frontiers, places)[1]
    weights = _weights(sizes, pooled, classes)
    mass = (sizes / sizes.max()).to_numpy() @ weights["weight"].to_numpy()
    mass = np.bincount(keys.unit_codes, mass) / np.bincount(keys.unit_codes)
    if mass.min() == 0:
        raise DataError(f"{listing(keys.units[mass == 0])} has no mass: its factors are all zero.")
    unit, other, order, distance, pull = located.strongest(neighbours, mass)
    own_sets, own_frontiers = _neighbourhoods(keys, unit, other, frontier, frontiers)
    final, summary = _scores(panel.values, chosen, own_sets, own_frontiers, places)

    notes = [*located.notes, *warn_if_few_units(int(np.median([len(s) for s in own_sets])), chosen)]
    if not (weights["q"] > 0).any():
        notes.append("No factor explains any of the scores' variance, so they weigh the same.")
    replaced = ~np.isnan(summary) & (final.score != summary)
    if replaced.any():
        notes.append(
            say(
                "Super-efficiency is extreme or has no solution in {count:,} of the rows. There "
                "summary_score and change use {limit:g} or the plain score.",
                count=int(replaced.sum()),
                limit=EXTREME,
            )
        )
    columns = {
        "score": final.score,
        "pooled_score": pooled,
        "change": summary - pooled,
        "rank": ranks_within(
            np.where(np.isnan(final.score), summary, final.score), keys.period_codes
        ),
        "summary_score": summary,
        "status": words_for(final.outcome, STATUSES),
        "reason": words_for(final.outcome, REASONS),
    }
    links = {"neighbour": keys.units.take(other), "order": order + 1, "pull": pull}
    links |= {"distance": distance, "mass": mass[unit], "neighbour_mass": mass[other]}
    return SpatialEfficiency(
        name=say(
            "Spatial DEA ({model}, {count} neighbours): {description}",
            model={"sbm": "SBM", "ddf": "DDF"}.get(model, model),
            count=neighbours,
            description=chosen.description,
        ),
        settings=chosen.settings
        | {"factors": tuple(sizes), "neighbours": neighbours, "classes": classes},
        notes=tuple(notes),
        scores=keys.table(columns),
        links=labelled({keys.unit: keys.units.take(unit)}, links),
        weights=weights,
        panel=panel,
        boundaries=located.boundaries,
    )


def _factor_values(panel: Panel, factors: Names) -> pd.DataFrame:
    problems, columns = Problems(), {}
    for name in as_names(factors):
        with problems.collect():
            label = find_column(panel.frame, name, "factors")
            columns[label] = values = numbers(panel.frame, label, panel.keys.describe)
            if values.min() < 0 or values.max() == 0:
                where = cells(values <= min(0, values.min()), panel.keys.describe, values.item)
                raise DataError(f"{label} is not positive {where}, so it cannot measure a mass.")
    if not as_names(factors):
        problems.add("factors is empty. Name the columns that measure a region's mass.")
    problems.raise_any()
    return pd.DataFrame(columns)


def _weights(sizes: pd.DataFrame, scores: Floats, classes: int) -> pd.DataFrame:
    """The classes are fixed in number, because a search for the best ones finds q in noise."""
    known = ~np.isnan(scores)
    q = np.zeros(sizes.shape[1])
    if np.ptp(scores[known]) > 0:
        strata = [
            quantile_classes(column.to_numpy()[known], classes) for _, column in sizes.items()
        ]
        q = np.array([q_statistic(scores[known], codes) for codes in strata])
        q[q < 1e-12] = 0
    weight = q / q.sum() if q.any() else np.full(len(q), 1 / len(q))
    return pd.DataFrame({"factor": sizes.columns, "q": q, "weight": weight})


def _neighbourhoods(
    keys: Keys, unit: Integers, other: Integers, frontier: Frontier, frontiers: Integers
) -> tuple[list[Integers], Integers]:
    """The rows that each row may be compared with: its own region's and its neighbours'."""
    grid = np.full((len(keys.units), len(keys.periods)), -1)
    grid[keys.unit_codes, keys.period_codes] = np.arange(len(keys))
    circles = np.full((len(grid), np.bincount(unit, minlength=1).max() + 1), len(grid))
    circles[unit, np.arange(len(unit)) - np.searchsorted(unit, unit)] = other
    circles[:, -1] = np.arange(len(grid))
    grid = np.vstack(
        [grid, np.full(grid.shape[1], -1)]
    )  # for the places that a circle leaves empty
    distinct, chosen = np.unique(keys.unit_codes * grid.shape[1] + frontiers, return_inverse=True)
    region, period = np.divmod(distinct, grid.shape[1])
    rows = grid[circles[region], period[:, None]] if frontier == "period" else grid[circles[region]]
    if frontier == "sequential":
        rows = np.where(np.arange(grid.shape[1]) <= period[:, None, None], rows, -1)
    members, ends = rows[rows >= 0], np.cumsum((rows >= 0).reshape(len(rows), -1).sum(axis=1))
    return [members[start:end] for start, end in pairwise([0, *ends.tolist()])], chosen


def _scores(
    values: Floats, model: Model, sets: list[Integers], reference: Integers, places: Integers
) -> tuple[Scores, Floats]:
    """The scores, and those to summarise: none extreme, or lost to super-efficiency."""
    evaluator = Evaluator(Technology(values, model, sets, places))
    points = Points(values, reference, places, np.arange(len(values)))
    plain = evaluator.project(points, model)
    final = evaluator.extend(points, model, plain)
    return final, np.minimum(
        np.where(np.isnan(final.score), plain.scores.score, final.score), EXTREME
    )
