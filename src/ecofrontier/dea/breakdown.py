"""What a score is made of: its scale, allocative and technology-gap parts, and its windows."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ecofrontier.data.panel import Panel
from ecofrontier.dea.combinations import VARIABLE_RETURNS_ONLY
from ecofrontier.dea.evaluation import ON_FRONTIER, STATUSES, Evaluator, Points, Projection
from ecofrontier.dea.model import Model, Returns, scalable
from ecofrontier.dea.projections import words_for
from ecofrontier.dea.technology import Technology, reference_sets, rows_within
from ecofrontier.lp.problem import Floats, Integers


def _part(whole: Floats, other_part: Floats) -> Floats:
    ratio = whole / np.where(other_part > 0, other_part, np.nan)
    return np.where(ratio >= 1 - ON_FRONTIER, 1.0, ratio)


def scale_columns(
    evaluator: Evaluator, points: Points, model: Model, plain: Projection
) -> dict[str, Any]:
    """Scale efficiency, and returns to scale by the sum of the constant-returns weights.

    A row that is not scale efficient has that sum on the same side of 1 in every optimum, so
    this equals the usual comparison with non-increasing returns, and saves solving that.
    """

    def under(rts: Returns) -> Projection:
        return plain if rts == model.rts else evaluator.project(points, replace(model, rts=rts))

    vrs = under("vrs").scores.score
    crs: Floats = np.full(len(vrs), np.nan)
    total = crs
    has_form = model.measure not in VARIABLE_RETURNS_ONLY
    if model.rts == "crs" or (has_form and scalable(points.values, model)):
        constant = under("crs")
        of_rows = constant.used < evaluator.technology.activities
        crs, total = constant.scores.score, np.einsum("kj,kj->k", constant.weights, of_rows)
    scale = _part(crs, vrs)
    kind = np.where(np.isnan(scale), 3, np.where(scale == 1, 0, np.where(total < 1, 1, 2)))
    return {
        "crs_score": crs,
        "vrs_score": vrs.copy(),
        "scale_efficiency": scale,
        "returns_to_scale": words_for(kind, ("constant", "increasing", "decreasing", "unknown")),
    }


def cost_columns(
    evaluator: Evaluator, points: Points, model: Model, score: Floats
) -> dict[str, Floats]:
    """Cost efficiency is technical efficiency, in the priced inputs, times allocative."""
    unpriced = tuple(np.flatnonzero(~model.oriented & ~model.roles[1]).tolist())
    radial = replace(model, measure="radial", input_prices=None, fixed=unpriced)
    technical = evaluator.project(points, radial).scores.score
    spent = (points.values * np.asarray(model.input_prices)) @ model.oriented
    return {
        "technical_efficiency": technical,
        "allocative_efficiency": _part(score, technical),
        "cost": spent,
        "least_cost": spent * score,
    }


def gap_columns(
    points: Points, period_codes: Integers, model: Model, score: Floats, counter: Evaluator
) -> dict[str, Floats]:
    """The score against all groups, and its ratio to the `score` within the group."""
    sets, reference = reference_sets(period_codes, model.frontier, model.window)
    evaluator = Evaluator(Technology(points.values, model, sets, points.places))
    meta = evaluator.project(points._replace(reference=reference), model).scores.score
    counter.solver.update(evaluator.solver)
    return {"meta_score": meta, "technology_gap_ratio": _part(meta, score)}


def window_analysis(
    panel: Panel, points: Points, model: Model, groups: Integers | None, counter: Evaluator
) -> tuple[pd.DataFrame, Floats]:
    """Each row's score in every full window that holds it (Charnes et al. 1985), and its mean."""
    keys = panel.keys
    first = np.arange(len(keys.periods) - model.window + 1)
    sets = rows_within(keys.period_codes, first, first + model.window - 1, groups)
    rows, reference = np.concatenate(sets), np.repeat(np.arange(len(sets)), list(map(len, sets)))
    order = np.argsort(rows, kind="stable")
    rows, reference = rows[order], reference[order]
    evaluator = Evaluator(Technology(points.values, model, sets, points.places))
    scores = evaluator.score(points.take(rows)._replace(reference=reference), model)
    counter.solver.update(evaluator.solver)
    start = reference % len(first)
    columns = {
        "window_start": pd.Index(keys.periods).take(start).array,
        "window_end": pd.Index(keys.periods).take(start + model.window - 1).array,
        "score": scores.score,
        "status": words_for(scores.outcome, STATUSES),
    }
    return keys.table(columns, rows), np.bincount(rows, scores.score) / np.bincount(rows)
