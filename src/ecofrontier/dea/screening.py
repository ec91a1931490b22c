"""`screen`: DEA as a filter on the rows that a model will learn from."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ecofrontier.data.checking import checks_passed
from ecofrontier.data.errors import DataError
from ecofrontier.data.panel import Panel
from ecofrontier.data.result import Result
from ecofrontier.dea.efficiency import efficiency
from ecofrontier.dea.model import (
    Disposability,
    Frontier,
    Measure,
    Orientation,
    Returns,
    choose_model,
)


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Screening(Result):
    """`rows` has keep, reason, super_score among all rows, and score among all but the outliers.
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

    A row is an outlier if its super-efficiency score exceeds `outlier_above`. The others are
    scored again without the outliers, and dropped if they score below `keep_above`. Constant
    returns are the default because radial super-efficiency then always has a solution.

    >>> rows = pd.DataFrame({"city": list("ABCD"), "x": 1, "y": [2, 9, 10, 100]})
    >>> screen(Panel(rows, unit="city", inputs="x", outputs="y"), keep_above=0.5).kept["city"].tolist()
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
    among_all = efficiency(panel, super_efficiency=True, **choices)
    above = among_all.scores["score"].to_numpy()
    outlier = above > outlier_above
    scores = np.full(len(panel), np.nan)
    if not outlier.all():
        rest = panel.with_frame(panel.frame[~outlier])
        scores[~outlier] = efficiency(
            rest, super_efficiency=super_efficiency, **choices
        ).summary_scores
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
    note = (
        f"Super-efficiency has no solution for {panel.keys.describe_all(untested)}, so whether "
        "they are outliers is unknown. They are not dropped as such."
    )
    columns = {"keep": keep, "reason": reasons, "super_score": above, "score": scores}
    return Screening(
        name=f"Screening by {among_all.name}",
        settings=chosen.settings | {"outlier_above": outlier_above, "keep_above": keep_above},
        notes=(note,) if untested.any() else (),
        rows=panel.keys.table(columns),
        kept=panel.frame[keep].copy(),
        panel=panel,
    )
