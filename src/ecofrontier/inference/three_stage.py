"""`three_stage`: efficiency with the environment's part taken out."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd

from ecofrontier.data.checking import checks_passed
from ecofrontier.data.columns import Names, cells
from ecofrontier.data.errors import (
    DataError,
    DataWarning,
    Problems,
    counted,
    listing,
    require_choice,
)
from ecofrontier.data.panel import Panel
from ecofrontier.data.result import Result
from ecofrontier.data.wording import say
from ecofrontier.dea.efficiency import Efficiency, efficiency
from ecofrontier.dea.model import (
    Disposability,
    Frontier,
    Measure,
    Orientation,
    Returns,
    choose_model,
)
from ecofrontier.inference.adjustment import Form, Regression, Slack, adjust, regress
from ecofrontier.inference.environment import (
    additive_advantage,
    combined,
    least_squares,
    within_periods,
)
from ecofrontier.lp.problem import Floats
from ecofrontier.stochastic.fitting import MEANINGS
from ecofrontier.stochastic.sfa import VARIANCES, coefficients_table, fit_summary
from ecofrontier.stochastic.terms import INTERCEPT, design, read_columns

Adjustment = Literal["auto", "fried", "rescaled", "logs"]
Estimator = Literal["auto", "frontier", "least-squares"]
Slacks = Literal["radial", "model"]

LEVEL = 0.05
FORMS = {
    "fried": "Fried's adjustment",
    "rescaled": "additive adjustment, rescaled to the original range",
    "logs": "adjustment in logarithms",
    "none": "no adjustment",
}
_PARTS = {"technical": "crs_score", "pure": "vrs_score", "scale": "scale_efficiency"}
_PARTS |= {name: name for name in ("returns_to_scale", "rank", "status")}
_COEFFICIENTS = ["variable", "term", "estimate", "std_error", "p_value"]
_DECISIONS = ["variable", "action", "environment_p_value", "status", "loglik", "lr", "lr_p_value"]


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class ThreeStage(Result):
    """The result of `three_stage`. Its tables are described in docs/three-stage.md."""

    scores: pd.DataFrame
    regressions: pd.DataFrame
    least_squares: pd.DataFrame
    decisions: pd.DataFrame
    adjusted: pd.DataFrame
    size: pd.DataFrame
    form: Form  # of the regressions
    adjustment: str  # the form, or "none" if nothing was adjusted
    estimator: str
    environment_p_value: float
    panel: Panel
    adjusted_panel: Panel
    stages: tuple[Efficiency, Efficiency]  # the first and the third


def three_stage(
    panel: Panel,
    *,
    environment: Names,
    adjustment: Adjustment = "auto",
    estimator: Estimator = "auto",
    slacks: Slacks = "radial",
    adjust_bads: bool = True,
    model: Measure = "radial",
    rts: Returns = "vrs",
    orientation: Orientation | None = None,
    frontier: Frontier = "global",
    super_efficiency: bool = False,
    disposability: Disposability | None = None,
) -> ThreeStage:
    """Score each row as if all had the same environment (Fried et al. 2002).

    Stage one finds each input's slack, stage two regresses it on the `environment` columns, and
    stage three scores the adjusted inputs. The model's keywords are those of `efficiency`.

    Args:
        adjustment: "auto" adjusts only if the environment is significant at 5%, in the form that
            fits better: "logs" for one that multiplies inputs, "rescaled" for one that adds to
            them. A form that you name, "fried" included, is always applied.
        estimator: adjust by the stochastic "frontier", or by "least-squares" slopes, which leave
            noise in. "auto" takes the frontier if every fit has a regular maximum.
        slacks: those of the input-oriented "radial" model, or those of the chosen "model".
        adjust_bads: whether bad outputs are adjusted as inputs are.

    >>> from ecofrontier.simulation.environments import simulate_environment
    >>> table = simulate_environment("multiplies")
    >>> panel = Panel(table, unit="unit", inputs=["capital", "labour"], outputs=["gdp"])
    >>> three_stage(panel, environment=["terrain", "climate"]).adjustment
    'logs'
    """
    chosen: dict[str, Any] = choose_model(
        panel,
        model=model,
        rts=rts,
        orientation=orientation,
        frontier=frontier,
        super_efficiency=super_efficiency,
        disposability=disposability,
    ).settings
    require_choice("adjustment", adjustment, get_args(Adjustment))
    require_choice("estimator", estimator, get_args(Estimator))
    require_choice("slacks", slacks, get_args(Slacks))
    variables = panel.inputs + (panel.bads if adjust_bads else ())
    columns = _read_environment(panel, environment)
    checks_passed()

    keys, z = panel.keys, np.column_stack(list(columns.values()))
    first = source = efficiency(panel, **chosen)
    if slacks == "radial" and (model, chosen["orientation"]) != ("radial", "input"):
        source = _quietly(panel, model="radial", rts=rts, frontier=frontier)
    gaps = {name: gap for name, gap in _slacks(source, variables).items() if gap.amount.any()}

    # Relative slacks, because in amounts anything that goes with size would look significant.
    p_values = {n: least_squares(gap.logarithm, z, keys).joint_p_value for n, gap in gaps.items()}
    p_value = combined(list(p_values.values()))
    form: Form
    if adjustment == "auto":
        adds = sum(additive_advantage(g.logarithm, g.target, z, keys) for g in gaps.values())
        form = "rescaled" if adds > 0 else "logs"
    else:
        form = adjustment
    regressions = {name: regress(gap, form, z, keys) for name, gap in gaps.items()}
    trusted = all(each.regular for each in regressions.values())
    used = estimator if estimator != "auto" else "frontier" if trusted else "least-squares"
    changed = {}
    if adjustment != "auto" or p_value < LEVEL:
        for name, regression in regressions.items():
            changed[name] = adjust(gaps[name].actual, form, *regression.burden(used == "frontier"))

    frame = panel.frame.copy()
    for name, values in changed.items():
        frame[name] = values
    adjusted = panel.with_frame(frame)
    third = _quietly(adjusted, **chosen) if changed else first
    applied = form if changed else "none"
    decisions = [
        _decision(name, regressions.get(name), name in changed, used)
        | {"environment_p_value": p_values.get(name, np.nan)}
        for name in variables
    ]
    notes = _notes(variables, regressions, bool(changed), p_value, used, estimator == "auto")
    return ThreeStage(
        name=say("Three-stage DEA, with {form}. {dea}", form=FORMS[applied], dea=first.name),
        settings={
            "environment": tuple(columns),
            "adjustment": adjustment,
            "estimator": estimator,
            "slacks": slacks,
            "adjust_bads": adjust_bads,
            **chosen,
        },
        notes=(
            *notes,
            *first.notes,
            *(say("Adjusted: {note}", note=n) for n in third.notes if n not in first.notes),
        ),
        scores=_scores_table(first, third),
        regressions=_frontier_table(regressions, list(columns)),
        least_squares=_least_squares_table(regressions, list(columns)),
        decisions=pd.DataFrame(decisions, columns=_DECISIONS),
        adjusted=keys.table(dict(zip(panel.variables, adjusted.values.T.copy(), strict=True))),
        size=_size_table(first, third),
        form=form,
        adjustment=applied,
        estimator=used,
        environment_p_value=p_value,
        panel=panel,
        adjusted_panel=adjusted,
        stages=(first, third),
    )


def _read_environment(panel: Panel, environment: Names) -> dict[str, Floats]:
    keys, problems = panel.keys, Problems()
    columns = read_columns(panel.frame, environment, "environment", keys.describe)
    for name, values in zip(panel.variables, panel.values.T, strict=True):
        if str(name) in columns:
            problems.add(
                f"environment: {name} is also an input or output. Name only conditions that a "
                "unit's managers cannot choose."
            )
        if name not in panel.outputs and values.min() < 0:
            problems.add(
                f"{name} is negative {cells(values < 0, keys.describe, values.item)}. Three-stage "
                "DEA takes slacks as shares of inputs and bads. Correct those cells."
            )
    if len(keys.units) < len(columns) + 4:
        problems.add(
            f"{counted(len(keys.units), 'unit')} cannot show the effect of "
            f"{counted(len(columns), 'environment variable')}. It takes {len(columns) + 4} or more."
        )
    problems.raise_any()
    design(columns, "environment")
    within = {name: within_periods(values, keys) for name, values in columns.items()}
    for name, values in within.items():
        if np.abs(values).max() <= 1e-9 * np.abs(columns[name]).max():
            raise DataError(
                f"environment: {name} is the same for all units in each period, so its effect "
                "cannot be told from technical progress. Remove it."
            )
    design(within, "environment, within each period")
    return columns


def _quietly(panel: Panel, **keywords: Any) -> Efficiency:
    """Stage one has given the warnings."""
    with warnings.catch_warnings(action="ignore", category=DataWarning):
        return efficiency(panel, **keywords)


def _slacks(result: Efficiency, variables: tuple[str, ...]) -> dict[str, Slack]:
    panel = result.panel
    targets = result.targets["target"].to_numpy().reshape(panel.values.shape)
    lost = np.isnan(targets).any(axis=1)
    if lost.any():
        raise DataError(
            f"Stage one found no target {cells(lost, panel.keys.describe)}, so there is no slack "
            "to explain. Run efficiency to see why, and correct or remove those rows."
        )
    positions = {name: panel.variables.index(name) for name in variables}
    return {name: Slack(panel.values[:, i], targets[:, i]) for name, i in positions.items()}


def _decision(
    name: str, regression: Regression | None, changed: bool, estimator: str
) -> dict[str, object]:
    if regression is None:
        return {"variable": name, "action": "unchanged: no slack"}
    action = "unchanged: environment not significant"
    if changed:
        noise = estimator == "frontier" and regression.regular
        action = "adjusted for environment" + " and noise" * noise
        if not any(part.any() for part in regression.burden(estimator == "frontier")):
            action = "unchanged: flat frontier"
    fit = fit_summary(regression.frontier) if regression.frontier else {"status": "exact fit"}
    return {"variable": name, "action": action, **fit}


def _notes(
    variables: tuple[str, ...],
    regressions: Mapping[str, Regression],
    changed: bool,
    p_value: float,
    estimator: str,
    by_default: bool,
) -> list[str]:
    notes: list[str] = []
    if regressions and p_value >= LEVEL:
        outcome = (
            "The adjustment that you named may only add error to the scores."
            if changed
            else 'Nothing was adjusted. To adjust anyway, name a form, as in adjustment="fried".'
        )
        notes.append(
            say(
                "The environment is not significant (p = {p:.3f}). {outcome}",
                p=p_value,
                outcome=outcome,
            )
        )
    if skipped := [name for name in variables if name not in regressions]:
        notes.append(
            say(
                "No row has any slack in {names}, so there was nothing to adjust.",
                names=listing(skipped),
            )
        )
    statuses = {name: r.frontier.status for name, r in regressions.items() if r.frontier}
    for status, meaning in MEANINGS.items():
        names = [name for name, found in statuses.items() if found == status != "converged"]
        if names:
            notes.append(
                say("Stage two for {names}. {meaning}", names=listing(names), meaning=meaning)
            )
    flat = [name for name, each in regressions.items() if not each.burden(True)[0].any()]
    if changed and estimator == "frontier" and flat:
        notes.append(
            say(
                "The frontier for {names} rests on rows without slack and is flat, so it "
                'adjusts nothing. estimator="least-squares" uses all rows.',
                names=listing(flat),
            )
        )
    if changed and estimator == "least-squares" and by_default:
        notes.append(
            "As not every frontier has a regular maximum, the adjustment uses the least-squares "
            "slopes, and is for the environment only, not for noise."
        )
    return notes


def _scores_table(first: Efficiency, third: Efficiency) -> pd.DataFrame:
    stages = {"before": first.scores, "after": third.scores}
    columns = {when: table["score"].array for when, table in stages.items()}
    for part, source in _PARTS.items():
        columns |= {f"{part}_{when}": table[source].array for when, table in stages.items()}
    return first.panel.keys.table(columns).copy()


def _frontier_table(regressions: Mapping[str, Regression], terms: list[str]) -> pd.DataFrame:
    names = [INTERCEPT, *terms, *VARIANCES]
    rows = [
        (name, *row)
        for name, each in regressions.items()
        if each.frontier
        for row in coefficients_table(names, each.frontier, 1 + len(terms)).to_numpy()
    ]
    return pd.DataFrame(rows, columns=_COEFFICIENTS)


def _least_squares_table(regressions: Mapping[str, Regression], terms: list[str]) -> pd.DataFrame:
    rows = [
        (name, *row)
        for name, each in regressions.items()
        for row in zip(terms, *each.slopes[:3], strict=True)
    ]
    return pd.DataFrame(rows, columns=_COEFFICIENTS)


def _size_table(first: Efficiency, third: Efficiency) -> pd.DataFrame:
    """The rank correlation of the scores with each good output."""
    panel = first.panel
    outputs = pd.DataFrame(panel.values).iloc[:, len(panel.inputs) :]
    columns: dict[str, Any] = {"output": panel.outputs}
    for when, stage in (("before", first), ("after", third)):
        score = stage.summary_scores.round(9).to_numpy()
        columns[when] = [
            rank_correlation(score, outputs.iloc[:, i]) for i in range(len(panel.outputs))
        ]
    return pd.DataFrame(columns)


def rank_correlation(first: Any, second: Any) -> float:
    """Spearman's, or NaN if either side is constant."""
    pair = pd.DataFrame(np.column_stack([first, second]))
    return float(pair.corr(method="spearman").iloc[0, 1])
