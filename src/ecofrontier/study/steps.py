"""The steps that a study can have. Each is the public function of that name.

A step's keys are read from the function's signature. Its first argument says whether it takes the
study's `panel` or its `frame`; a frame step's `unit`, `period` and `group` come from [data].
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd


def _main_table(result: Any) -> pd.DataFrame:
    return next(iter(result.tables.values()))


@dataclass(frozen=True)
class Step:
    offers: tuple[str, ...] = ()  # the columns that later steps can name, as STEP.COLUMN
    offers_keys_of: str = ""  # a keyword whose keys are further such columns
    table: Callable[[Any], pd.DataFrame] = _main_table  # the result's table that has them
    # The keys that follow [efficiency]'s, unless the step sets its own `model`.
    follows: tuple[str, ...] = ("model", "disposability")
    # The table that another step can take in place of the study's own, with data = "SECTION".
    passes_on: Callable[[Any], pd.DataFrame] | None = None
    paths: tuple[str, ...] = ()  # the keys that can name files, relative to the study
    prepares: bool = False  # it changes the table, before any analysis


_PREPARATIONS = (
    "filter_rows",
    "derive",
    "fill_gaps",
    "deflate",
    "capital_stock",
    "drop_incomplete",
)
# A step that says more about [efficiency]'s scores must compute the same ones.
_SAME_SCORES = ("model", "disposability", "rts", "orientation", "frontier")
# They change what a score means, so a step that follows the model takes them too, or is refused.
MODEL_OPTIONS = (
    "fixed",
    "weights",
    "epsilon",
    "restrictions",
    "comparisons",
    "input_prices",
    "group_frontiers",
)
STEPS = {
    **dict.fromkeys(_PREPARATIONS, Step(prepares=True)),
    "efficiency": Step(
        offers=("score", "rank", "crs_score", "vrs_score", "scale_efficiency"),
        follows=("model", "disposability", "slack_weights", *MODEL_OPTIONS),
        table=lambda result: result.scores.assign(score=result.summary_scores),
    ),
    "score_network": Step(offers=("predicted",)),
    "neural_frontier": Step(offers=("score", "rank")),
    "screen": Step(offers=("score",), passes_on=lambda result: result.kept),
    "rating": Step(),
    "sfa": Step(offers=("score",), table=lambda result: result.scores),
    "three_stage": Step(
        offers=("before", "after"), passes_on=lambda result: result.adjusted_panel.frame
    ),
    "bootstrap": Step(offers=("corrected", "lower", "upper"), follows=_SAME_SCORES),
    "landcover": Step(
        offers=("esv", "esv_per_hectare", "shdi", "evenness", "nodata_share"),
        table=lambda result: result.indicators,
        paths=("rasters", "legend", "values"),
    ),
    "geodetector": Step(),
    "composite_index": Step(offers=("score", "rank"), offers_keys_of="subsystems"),
    "coordination": Step(offers=("coupling", "development", "coordination", "grade")),
    "disparity": Step(),
    "robustness": Step(
        offers=("best_rank", "worst_rank"), follows=(*_SAME_SCORES, "super_efficiency")
    ),
    "closest_targets": Step(
        offers=("distance",),
        table=lambda result: result.distances,
        follows=(*_SAME_SCORES, "fixed"),
    ),
    "incentives": Step(offers=("merit", "amount"), follows=_SAME_SCORES),
    "improvement_types": Step(offers=("type",)),
    "forecast": Step(passes_on=lambda result: result.future),
    "scenario": Step(follows=_SAME_SCORES),
    "classify_regions": Step(),
    "autocorrelation": Step(),
    "spatial_efficiency": Step(
        offers=("score", "pooled_score", "change"),
        table=lambda result: result.scores.assign(score=result.scores["summary_score"]),
        follows=_SAME_SCORES,
    ),
    "drivers": Step(follows=_SAME_SCORES),
    "productivity": Step(
        offers=(
            "tfp",
            "efficiency_change",
            "technical_change",
            "pure_efficiency_change",
            "scale_change",
        ),
        follows=("model", "disposability", *MODEL_OPTIONS),
    ),
}
