"""`efficiency`: scores, targets, peers and prices."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, get_args

import numpy as np
import pandas as pd

from ecofrontier.data.checking import checks_passed
from ecofrontier.data.errors import counted, require_choice
from ecofrontier.data.panel import Panel
from ecofrontier.data.ranking import ranks_within
from ecofrontier.data.result import Result
from ecofrontier.dea.evaluation import (
    ON_FRONTIER,
    REASONS,
    STATUSES,
    Evaluator,
    Points,
    Projection,
    Scores,
    SlackWeights,
    slack_weights_for,
)
from ecofrontier.dea.model import (
    Disposability,
    Frontier,
    Measure,
    Model,
    Orientation,
    Returns,
    choose_model,
    scalable,
    warn_if_few_units,
)
from ecofrontier.dea.projections import (
    movements,
    peers_table,
    prices_table,
    targets_table,
    words_for,
)
from ecofrontier.dea.technology import Technology, places_of, reference_sets
from ecofrontier.lp.problem import OPTIMAL, Floats

# A super-efficiency score above this says more about a lack of peers than about performance.
EXTREME = 2.0


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Efficiency(Result):
    """The result of `efficiency`. Its tables are described in docs/efficiency.md."""

    scores: pd.DataFrame
    targets: pd.DataFrame
    peers: pd.DataFrame
    prices: pd.DataFrame
    panel: Panel
    solver: Mapping[str, int]  # how many programmes were solved, and how many of them by HiGHS

    @property
    def summary_scores(self) -> pd.Series:
        """The scores to average, map or regress: none is extreme, or lost to super-efficiency."""
        return self.scores["summary_score" if self.settings["super_efficiency"] else "score"]


def efficiency(
    panel: Panel,
    *,
    model: Measure = "sbm",
    rts: Returns = "vrs",
    orientation: Orientation | None = None,
    frontier: Frontier = "global",
    super_efficiency: bool = False,
    disposability: Disposability | None = None,
    slack_weights: SlackWeights = "relative",
) -> Efficiency:
    """Score each row against the best that the panel shows to be possible.

    A score is 1 on the frontier and lower inside it. With `super_efficiency`, a row on the
    frontier is compared with the other rows only, and scores 1 or more.

    Args:
        model: "sbm" (Tone 2001, 2002, 2003), "radial" (CCR and BCC) or "ddf" (the directional
            distance of Chung, Fare and Grosskopf 1997).
        rts: returns to scale: variable, constant, non-increasing or non-decreasing.
        orientation: which side improves. By default "input" for radial, "none" for SBM and
            "output" for DDF.
        frontier: the rows that a row is compared with: all of them, those of its period, or
            those of its period and earlier ones.
        disposability: for DDF with bads. "weak", the default, lets bads fall only together with
            good outputs; "weak-convex" is its older form without Kuosmanen's extra activities;
            "strong" treats bads as inputs are treated.
        slack_weights: the second phase maximises the sum of slacks, each "relative" to the row's
            own value, or "raw" as in most other programs, where targets depend on the units.

    >>> import pandas as pd
    >>> cities = pd.DataFrame({"city": list("ABC"), "labour": [2, 4, 5], "gdp": [2, 2, 4]})
    >>> panel = Panel(cities, unit="city", inputs=["labour"], outputs=["gdp"])
    >>> efficiency(panel, model="radial", rts="crs").scores["score"].round(6).tolist()
    [1.0, 0.5, 0.8]
    """
    require_choice("slack_weights", slack_weights, get_args(SlackWeights))
    chosen = choose_model(
        panel,
        model=model,
        rts=rts,
        orientation=orientation,
        frontier=frontier,
        super_efficiency=super_efficiency,
        disposability=disposability,
    )
    checks_passed()
    values, keys = panel.values, panel.keys
    sets, reference = reference_sets(keys.period_codes, frontier)
    notes = warn_if_few_units(min(map(len, sets)), chosen)
    points = Points(values, reference, places_of(values), np.arange(len(panel)))
    evaluator = Evaluator(Technology(values, chosen, sets, points.places))

    # A non-oriented SBM on positive data already prices every slack.
    complete = model == "sbm" and chosen.orientation == "none" and values.min() > 0
    second_phase = None if complete else slack_weights_for(values, slack_weights)
    plain = evaluator.project(points, chosen, second_phase)
    final = evaluator.extend(points, chosen, plain)
    radial, slack = movements(values, chosen, plain, evaluator.technology.columns(rts).matrix)

    known = np.where(final.outcome == OPTIMAL, final.score, plain.scores.score)
    columns = {
        "score": final.score,
        "objective": final.objective,
        "rank": ranks_within(known, keys.period_codes),
        "efficient": (plain.scores.score == 1) & ~slack.any(axis=1),
        "status": words_for(final.outcome, STATUSES),
        "reason": words_for(final.outcome, REASONS),
    }
    if chosen.super_efficiency:
        columns["plain_score"] = plain.scores.score
        columns["extreme"] = known > EXTREME
        columns["summary_score"] = np.minimum(known, EXTREME)
    columns |= _scale_columns(evaluator, points, chosen, plain)
    return Efficiency(
        name=_name(chosen),
        settings=chosen.settings | {"slack_weights": slack_weights},
        notes=(*notes, *_notes(panel, chosen, plain.scores, final)),
        scores=keys.table(columns),
        targets=targets_table(panel, radial, slack),
        peers=peers_table(panel, chosen, plain),
        prices=prices_table(panel, chosen, plain),
        panel=panel,
        solver=dict(evaluator.solver),
    )


def _scale_columns(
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
    if model.rts == "crs" or scalable(points.values, model):
        constant = under("crs")
        crs, total = constant.scores.score, constant.weights @ np.ones(constant.weights.shape[1])
    scale = crs / np.where(vrs > 0, vrs, np.nan)
    scale[scale >= 1 - ON_FRONTIER] = 1.0
    kind = np.where(np.isnan(scale), 3, np.where(scale == 1, 0, np.where(total < 1, 1, 2)))
    return {
        "crs_score": crs,
        "vrs_score": vrs.copy(),
        "scale_efficiency": scale,
        "returns_to_scale": words_for(kind, ("constant", "increasing", "decreasing", "unknown")),
    }


def _name(model: Model) -> str:
    if model.measure == "sbm":
        name = "Super-SBM" if model.super_efficiency else "SBM"
    else:
        radial = {"crs": "Radial DEA (CCR)", "vrs": "Radial DEA (BCC)"}.get(model.rts, "Radial DEA")
        name = radial if model.measure == "radial" else "Directional distance"
        name += " with super-efficiency" if model.super_efficiency else ""
    return f"{name}: {model.description}"


def _notes(panel: Panel, model: Model, plain: Scores, final: Scores) -> list[str]:
    notes = []

    def note(rows: np.ndarray, what: str, consequence: str) -> None:
        if rows.any():
            named = panel.keys.describe_all(rows)
            notes.append(f"{what} in {counted(int(rows.sum()), 'row')}: {named}. {consequence}")

    for outcome in np.unique(plain.outcome[plain.outcome != OPTIMAL]):
        note(plain.outcome == outcome, "There is no score", f"Reason: {REASONS[outcome]}.")
    note(
        (final.outcome != OPTIMAL) & (plain.outcome == OPTIMAL),
        "Super-efficiency has no solution",
        "Ranks and summaries use the plain score there.",
    )
    note(
        final.score > EXTREME,
        f"The super-efficiency score is extreme (above {EXTREME:g})",
        f"It shows a lack of comparable units. Summaries count it as {EXTREME:g}.",
    )
    if model.measure == "sbm":
        note(
            (panel.values[:, model.roles[1] & model.oriented] == 0).any(axis=1),
            "A good output is zero",
            "A shortfall cannot be taken relative to zero, so it adds nothing to the SBM score "
            "there. The targets still show it.",
        )
    if not scalable(panel.values, model) and model.rts != "crs":
        notes.append(
            "Scale efficiency is left empty: constant returns have no meaning with negative "
            "values, or with a row that uses no input."
        )
    return notes
