"""`efficiency`: scores, targets, peers and prices."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import get_args

import numpy as np
import pandas as pd

from ecofrontier.data.ahp import Comparison
from ecofrontier.data.checking import checks_passed
from ecofrontier.data.columns import Names
from ecofrontier.data.errors import counted, require_choice
from ecofrontier.data.panel import Panel, require_panel
from ecofrontier.data.ranking import ranks_within
from ecofrontier.data.result import Result
from ecofrontier.data.wording import say
from ecofrontier.dea.affinity import calibrated
from ecofrontier.dea.breakdown import cost_columns, gap_columns, scale_columns, window_analysis
from ecofrontier.dea.combinations import NAMES, VARIABLE_RETURNS_ONLY
from ecofrontier.dea.cross import SecondaryGoal, cross_scores
from ecofrontier.dea.evaluation import (
    REASONS,
    STATUSES,
    Evaluator,
    Points,
    Scores,
    SlackWeights,
    slack_weights_for,
)
from ecofrontier.dea.model import (
    SLACK_SUMS,
    AnyFrontier,
    AnyMeasure,
    Disposability,
    Model,
    Orientation,
    Returns,
    basic_model,
    scalable,
    warn_if_few_units,
)
from ecofrontier.dea.options import Options, group_codes, refine
from ecofrontier.dea.projections import (
    movements,
    peers_table,
    prices_table,
    targets_table,
    words_for,
)
from ecofrontier.dea.restrictions import Restriction, restrictions_table
from ecofrontier.dea.technology import Technology, places_of, reference_sets
from ecofrontier.lp.problem import OPTIMAL

# A super-efficiency score above this says more about a lack of peers than about performance.
EXTREME = 2.0


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Efficiency(Result):
    """The result of `efficiency`. Its tables are described in docs/efficiency.md."""

    scores: pd.DataFrame
    targets: pd.DataFrame
    peers: pd.DataFrame
    prices: pd.DataFrame
    weights: pd.DataFrame | None = None
    restrictions: pd.DataFrame | None = None
    windows: pd.DataFrame | None = None
    panel: Panel
    solver: Mapping[str, int]  # how many programmes were solved, and how many of them by HiGHS

    @property
    def summary_scores(self) -> pd.Series:
        """The scores to average, map or regress: none is extreme, or lost to super-efficiency."""
        return self.scores["summary_score" if self.settings["super_efficiency"] else "score"]


def efficiency(
    panel: Panel,
    *,
    model: AnyMeasure = "sbm",
    rts: Returns = "vrs",
    orientation: Orientation | None = None,
    frontier: AnyFrontier = "global",
    super_efficiency: bool = False,
    disposability: Disposability | None = None,
    slack_weights: SlackWeights = "relative",
    window: int | None = None,
    group_frontiers: bool = False,
    fixed: Names = (),
    weights: Mapping[str, float] | None = None,
    epsilon: float | None = None,
    restrictions: Sequence[Restriction] = (),
    comparisons: Sequence[Comparison] = (),
    input_prices: Mapping[str, float | str] | None = None,
    cross_efficiency: SecondaryGoal | None = None,
) -> Efficiency:
    """Score each row against the best that the panel shows to be possible.

    A score is 1 on the frontier and lower inside it. With `super_efficiency`, a row on the
    frontier is compared with the other rows only, and scores 1 or more.

    Args:
        model: "sbm" (Tone 2001, 2002, 2003), "radial" (CCR and BCC), "ddf" (the directional
            distance of Chung, Fare and Grosskopf 1997), "ebm", "nddf" (non-radial directional
            distance), "additive", "ram", "rdm" (range-directional), "fdh" or "cost".
            docs/choosing-a-model.md says which to use, and what each combines with.
        rts: returns to scale: variable, constant, non-increasing or non-decreasing.
        orientation: which side improves. By default "input" for radial, FDH and cost, "output"
            for DDF, and otherwise "none".
        frontier: the rows that a row is compared with: all of them, those of its period, or
            also those of all earlier periods, of a `window` (3 periods), or of the one before.
        disposability: for DDF with bads. "weak", the default, lets bads fall only together with
            good outputs; "weak-convex" is its older form without Kuosmanen's extra activities;
            "strong" treats bads as inputs are treated.
        slack_weights: the second phase maximises the sum of slacks, each "relative" to the row's
            own value, or "raw" as in most other programs, where targets depend on the units.
        group_frontiers: compare rows within their group, and add the score on the metafrontier
            of all groups and the technology gap ratio.
        fixed: the non-discretionary variables, which a unit cannot change.
        weights: the importance of each variable's slack; 1 where none is given.
        epsilon: for EBM, from 0 (radial) to 1 (slacks only). By default from the data.
        restrictions: (a, b, low, high) keeps the price of a unit of a between low and high
            times the price of a unit of b.
        comparisons: (a, b, k) says that a is k times as important as b, as in AHP. They become
            restrictions.
        input_prices: for cost efficiency, each input's price, or the column that holds it.
        cross_efficiency: the secondary goal by which to add each row's mean score at all rows'
            own best prices (Doyle and Green 1994).

    >>> import pandas as pd
    >>> cities = pd.DataFrame({"city": list("ABC"), "labour": [2, 4, 5], "gdp": [2, 2, 4]})
    >>> panel = Panel(cities, unit="city", inputs=["labour"], outputs=["gdp"])
    >>> efficiency(panel, model="radial", rts="crs").scores["score"].round(6).tolist()
    [1.0, 0.5, 0.8]
    """
    require_choice("slack_weights", slack_weights, get_args(SlackWeights))
    require_choice("cross_efficiency", cross_efficiency or "aggressive", get_args(SecondaryGoal))
    require_panel(panel)
    options = Options(
        window=window,
        group_frontiers=group_frontiers,
        fixed=fixed,
        weights=weights,
        epsilon=epsilon,
        restrictions=restrictions,
        comparisons=comparisons,
        input_prices=input_prices,
        cross_efficiency=cross_efficiency,
    )
    chosen = basic_model(panel, model, rts, orientation, frontier, super_efficiency, disposability)
    chosen = refine(panel, chosen, options, raw_slacks=slack_weights == "raw")
    groups = group_codes(panel) if group_frontiers else None
    checks_passed()
    values, keys = panel.values, panel.keys
    chosen = calibrated(chosen, values)
    sets, reference = reference_sets(keys.period_codes, frontier, chosen.window, groups)
    notes = warn_if_few_units(int(np.array(list(map(len, sets)))[reference].min()), chosen)
    points = Points(values, reference, places_of(values), np.arange(len(panel)))
    evaluator = Evaluator(Technology(values, chosen, sets, points.places))

    # These models, non-oriented and on positive data, already price every slack.
    complete = model in ("sbm", *SLACK_SUMS) and chosen.orientation == "none" and values.min() > 0
    second_phase = None
    if not complete:
        second_phase = slack_weights_for(values, slack_weights) * chosen.discretionary
    plain = evaluator.project(points, chosen, second_phase)
    final = evaluator.extend(points, chosen, plain)
    radial, slack = movements(values, chosen, plain, evaluator.technology.columns(rts).matrix)

    # Another mix of inputs that costs the same is no improvement.
    wasted = slack[:, ~chosen.oriented] if model == "cost" else slack
    known = np.where(final.outcome == OPTIMAL, final.score, plain.scores.score)
    columns = {
        "score": final.score,
        "objective": final.objective,
        "rank": ranks_within(known, keys.period_codes),
        "efficient": (plain.scores.score == 1) & ~wasted.any(axis=1),
        "status": words_for(final.outcome, STATUSES),
        "reason": words_for(final.outcome, REASONS),
    }
    if chosen.super_efficiency:
        columns["plain_score"] = plain.scores.score
        columns["extreme"] = known > EXTREME
        columns["summary_score"] = np.minimum(known, EXTREME)
    columns |= scale_columns(evaluator, points, chosen, plain)
    if model == "cost":
        columns |= cost_columns(evaluator, points, chosen, plain.scores.score)
    if groups is not None:
        columns |= gap_columns(points, keys.period_codes, chosen, plain.scores.score, evaluator)
    if cross_efficiency:
        cross = cross_scores(values, chosen, sets, reference, cross_efficiency, evaluator.solver)
        columns |= {"cross_efficiency": cross, "cross_rank": ranks_within(cross, keys.period_codes)}
    windows = None
    if frontier == "window":
        windows, columns["window_mean"] = window_analysis(panel, points, chosen, groups, evaluator)
    return Efficiency(
        name=_name(chosen) + options.description,
        settings=chosen.settings | {"slack_weights": slack_weights} | options.given,
        notes=(*notes, *_notes(panel, chosen, plain.scores, final)),
        scores=keys.table(columns),
        targets=targets_table(panel, radial, slack),
        peers=peers_table(panel, chosen, plain, evaluator.technology.activities),
        prices=prices_table(panel, chosen, plain),
        weights=_weights_table(panel, chosen),
        restrictions=restrictions_table(panel, chosen),
        windows=windows,
        panel=panel,
        solver=dict(evaluator.solver),
    )


def _weights_table(panel: Panel, model: Model) -> pd.DataFrame | None:
    if not model.weights:
        return None
    weights = model.slack_values
    if model.measure in ("sbm", "ebm"):
        weights = model.shares
    elif model.spread:
        weights = weights / model.spread
    table = pd.DataFrame({"variable": panel.variables, "weight": weights})
    if model.epsilon:
        table["epsilon"] = np.where(model.roles[0], *model.epsilon)
    return table[model.oriented].reset_index(drop=True)


def _name(model: Model) -> str:
    if model.measure == "sbm":
        name = "Super-SBM" if model.super_efficiency else "SBM"
    else:
        radial = {"crs": "Radial DEA (CCR)", "vrs": "Radial DEA (BCC)"}.get(model.rts, "Radial DEA")
        name = radial if model.measure == "radial" else NAMES[model.measure]
        name = say("{name} with super-efficiency", name=name) if model.super_efficiency else name
    return say("{name}: {description}", name=name, description=model.description)


def _notes(panel: Panel, model: Model, plain: Scores, final: Scores) -> list[str]:
    notes: list[str] = []

    def note(rows: np.ndarray, what: str, consequence: str) -> None:
        if rows.any():
            named = panel.keys.describe_all(rows)
            notes.append(
                say(
                    "{what} in {rows}: {named}. {consequence}",
                    what=what,
                    rows=counted(int(rows.sum()), "row"),
                    named=named,
                    consequence=consequence,
                )
            )

    for outcome in np.unique(plain.outcome[plain.outcome != OPTIMAL]):
        note(
            plain.outcome == outcome,
            "There is no score",
            say("Reason: {outcome}.", outcome=REASONS[outcome]),
        )
    note(
        (final.outcome != OPTIMAL) & (plain.outcome == OPTIMAL),
        "Super-efficiency has no solution",
        "Ranks and summaries use the plain score there.",
    )
    note(
        final.score > EXTREME,
        say("The super-efficiency score is extreme (above {extreme:g})", extreme=EXTREME),
        say(
            "It shows a lack of comparable units. Summaries count it as {extreme:g}.",
            extreme=EXTREME,
        ),
    )
    if model.measure in ("sbm", "nddf"):
        note(
            (panel.values[:, model.roles[1] & model.oriented] == 0).any(axis=1),
            "A good output is zero",
            "A shortfall cannot be taken relative to zero, so it adds nothing to the score "
            "there. The targets still show it.",
        )
    if model.measure in VARIABLE_RETURNS_ONLY:
        notes.append("Scale efficiency is left empty: this model has no constant-returns form.")
    elif not scalable(panel.values, model) and model.rts != "crs":
        notes.append(
            "Scale efficiency is left empty: constant returns have no meaning with negative "
            "values, or with a row that uses no input."
        )
    return notes
