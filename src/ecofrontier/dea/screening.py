"""`screen`: DEA as a filter on the rows that a model will learn from."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ecofrontier.data.checking import checks_passed
from ecofrontier.data.errors import DataError
from ecofrontier.data.panel import Panel
from ecofrontier.data.result import Result
from ecofrontier.data.wording import say
from ecofrontier.dea.efficiency import efficiency
from ecofrontier.dea.model import (
    Disposability,
    Frontier,
    Measure,
    Model,
    Orientation,
    Returns,
    choose_model,
    scalable,
)
from ecofrontier.lp.problem import Floats


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Screening(Result):
    """`rows` has keep, reason, radial super_score among all rows, and score without the outliers.
    `kept` is the panel's table without the dropped rows.
    """

    rows: pd.DataFrame
    kept: pd.DataFrame
    panel: Panel


def screen(
    panel: Panel,
    *,
    outlier_above: float = 1.5,
    keep_above: float = 0.0,
    model: Measure = "radial",
    rts: Returns = "crs",
    orientation: Orientation | None = None,
    frontier: Frontier = "global",
    super_efficiency: bool = False,
    disposability: Disposability | None = None,
) -> Screening:
    """Drop rows that are too good to be true, then those that are too far from best practice.

    A row is an outlier if its radial super-efficiency exceeds `outlier_above`. The others are
    scored by `model` without the outliers, and dropped if they score below `keep_above`. Constant
    returns are the default because radial super-efficiency then always has a solution.

    >>> rows = pd.DataFrame({"city": list("ABCD"), "x": 1, "y": [2, 9, 10, 100]})
    >>> panel = Panel(rows, unit="city", inputs="x", outputs="y")
    >>> screen(panel, keep_above=0.5).kept["city"].tolist()
    ['B', 'C']
    """
    if not (outlier_above > 1 and 0 <= keep_above <= 1):
        raise DataError(
            f"outlier_above must be above 1 and keep_above from 0 to 1, not {outlier_above} and "
            f"{keep_above}."
        )
    choices: dict[str, Any] = {"model": model, "rts": rts, "orientation": orientation}
    choices |= {"frontier": frontier, "disposability": disposability}
    chosen = choose_model(panel, super_efficiency=super_efficiency, **choices)
    checks_passed()
    above = _times_beyond(panel, chosen, outlier_above)
    outlier = above > outlier_above
    scores = np.full(len(panel), np.nan)
    if outlier.all():
        raise DataError("Every row would be dropped as an outlier. Raise outlier_above.")
    rest = panel.with_frame(panel.frame[~outlier])
    among_rest = efficiency(rest, super_efficiency=super_efficiency, **choices)
    scores[~outlier] = among_rest.summary_scores
    low = scores < keep_above
    keep = ~outlier & ~low
    if not keep.any():
        raise DataError("No row would be kept. Raise outlier_above, or lower keep_above.")
    reasons = np.full(len(panel), "", object)
    reasons[outlier] = [
        f"outlier: super-efficiency {s:.3f} is above {outlier_above:g}" for s in above[outlier]
    ]
    reasons[low] = [
        f"inefficient: score {score:.3f} is below {keep_above:g}" for score in scores[low]
    ]
    untested = np.isnan(above)
    note = say(
        "Super-efficiency has no solution for {rows}, so the test for outliers cannot drop such a "
        "row.",
        rows=panel.keys.describe_all(untested),
    )
    columns = {"keep": keep, "reason": reasons, "super_score": above, "score": scores}
    return Screening(
        name=say("Screening by {model}", model=among_rest.name),
        settings=chosen.settings | {"outlier_above": outlier_above, "keep_above": keep_above},
        notes=(note,) if untested.any() else (),
        rows=panel.keys.table(columns),
        kept=panel.frame[keep].copy(),
        panel=panel,
    )


def _times_beyond(panel: Panel, chosen: Model, limit: float) -> Floats:
    """Radial super-efficiency, whatever the model: SBM averages a wild value away, and DDF often
    has no solution for it.
    """
    choices: dict[str, Any] = {"model": "radial", "frontier": chosen.frontier}
    choices["orientation"] = None if chosen.orientation == "none" else chosen.orientation

    def scores(rts: Returns) -> Floats:
        found = efficiency(panel, rts=rts, super_efficiency=True, **choices)
        return found.scores["score"].to_numpy()

    above = scores(chosen.rts)
    if chosen.rts == "crs" or not np.isnan(above).any() or not scalable(panel.values, chosen):
        return above
    # The wildest rows have no solution. Constant returns give a lower bound, which may settle it.
    at_least = scores("crs")
    return np.where(np.isnan(above) & (at_least > limit), at_least, above)
