"""`incentives`: rewards and penalties within a budget."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ecofrontier.data.checking import checks_passed
from ecofrontier.data.columns import cells, find_column, numbers
from ecofrontier.data.errors import DataError, counted
from ecofrontier.data.panel import Panel
from ecofrontier.data.result import Result
from ecofrontier.data.wording import say
from ecofrontier.dea.efficiency import Efficiency, efficiency
from ecofrontier.dea.model import (
    Disposability,
    Frontier,
    Measure,
    Model,
    Orientation,
    Returns,
    choose_model,
)
from ecofrontier.lp.problem import Floats, Integers
from ecofrontier.planning.goals import attainable, goals_by_row


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Incentives(Result):
    """The result of `incentives`. Its tables are described in docs/planning.md."""

    payments: pd.DataFrame
    breakdown: pd.DataFrame
    panel: Panel


def incentives(
    panel: Panel,
    *,
    budget: float,
    goals: pd.DataFrame | None = None,
    weights: Mapping[str, float] | None = None,
    size: str | None = None,
    rewards_only: bool = False,
    model: Measure = "sbm",
    rts: Returns = "vrs",
    orientation: Orientation | None = None,
    frontier: Frontier = "global",
    super_efficiency: bool = False,
    disposability: Disposability | None = None,
) -> Incentives:
    """Each unit's reward (positive) or penalty in each period. Neither side exceeds `budget`.

    Without goals, merit is the score less the period's mean. With them, it is the mean relative
    gap to the goals, once those are pulled back to the frontier.

    Args:
        goals: agreed values by unit, or by unit and period, for any of the variables.
        weights: of the variables' gaps to their goals. Those left out weigh 1.
        size: a column, such as population, by which to scale each unit's stake.

    >>> rows = pd.DataFrame({"city": list("ABC"), "x": 1, "y": [10, 9, 5]})
    >>> paid = incentives(Panel(rows, unit="city", inputs="x", outputs="y"), budget=90)
    >>> paid.payments["amount"].round(6).tolist()
    [60.0, 30.0, -90.0]
    """
    choices: dict[str, Any] = {"model": model, "rts": rts, "orientation": orientation}
    choices |= {"frontier": frontier, "disposability": disposability or "strong"}
    choices["super_efficiency"] = super_efficiency
    chosen, keys = choose_model(panel, **choices), panel.keys
    if chosen.disposability != "strong":
        raise DataError(
            f'With disposability="{disposability}", polluting more can raise a score, and so a '
            'payment. For incentives, set disposability="strong".'
        )
    if isinstance(budget, str) or not 0 < budget < np.inf:
        raise DataError(f"budget must be a number above 0, not {budget!r}.")
    if weights and goals is None:
        raise DataError("weights apply to the gaps to goals. Give goals, or remove weights.")
    stakes, importance = _stakes(panel, size), _importance(panel, weights or {})
    agreed = None if goals is None else goals_by_row(goals, panel)
    if agreed is None:
        _require_measured_outputs(panel, chosen)
    checks_passed()
    detail: dict[str, Floats] = {"actual": panel.values}
    if agreed is None:
        dea = efficiency(panel, **choices)
        _require_scores(dea)
        detail["target"] = dea.targets["target"].to_numpy().reshape(panel.values.shape)
        parts = _shares_of_score(
            panel.values, detail["target"], dea.summary_scores.to_numpy(), chosen
        )
        judged, total = np.ones(len(panel), bool), _period_sums(stakes, keys.period_codes)
        means = [_period_sums(part * stakes, keys.period_codes) / total for part in parts.T]
        parts = parts - np.transpose(means)
        notes = list(dea.notes)
        if model == "ddf" and panel.bads and disposability is None:
            notes.append("Bads are strongly disposable here, so that polluting more never pays.")
    else:
        detail |= {"goal": agreed, "target": attainable(agreed, panel, chosen)}
        shares = importance * ~np.isnan(detail["target"])
        judged = shares.sum(axis=1) > 0
        gaps = (
            (panel.values - detail["target"])
            * chosen.better
            / np.abs(detail["target"]).clip(1e-300)
        )
        parts = (
            np.nan_to_num(gaps.clip(-1, 1))
            * shares
            / shares.sum(axis=1, keepdims=True).clip(1e-300)
        )
        eased = int((np.abs(detail["target"] - agreed) > 0).any(axis=1).sum())
        notes = [
            say(
                "Goals beyond the frontier were pulled back to it in {rows}.",
                rows=counted(eased, "row"),
            )
        ] * bool(eased)
    if not judged.all():
        unjudged = counted(int((~judged).sum()), "row")
        notes.append(
            say(
                "Nothing is paid or charged in the {unjudged} with no goal.",
                unjudged=unjudged,
            )
        )
    merit = parts.sum(axis=1)
    merit[np.abs(merit) < 1e-9] = 0.0
    claims = merit * stakes
    rewards, penalties = (
        _period_sums(np.maximum(side, 0), keys.period_codes) for side in (claims, -claims)
    )
    larger = rewards if rewards_only else np.maximum(rewards, penalties)
    rate = (
        budget * stakes / np.where(larger > 0, larger, np.inf) * ((merit > 0) | (not rewards_only))
    )
    rows, variables = np.divmod(np.arange(parts.size), parts.shape[1])
    detail |= {"merit": parts, "amount": parts * rate[:, None] + 0.0}
    named = {"variable": np.array(panel.variables, object)[variables]}
    return Incentives(
        name=say(
            "Incentives by {word}: {description}",
            word="score" if agreed is None else "agreed goals",
            description=chosen.description,
        ),
        settings=chosen.settings
        | {"budget": budget, "goals": agreed is not None, "weights": weights}
        | {"size": size, "rewards_only": rewards_only},
        notes=tuple(notes),
        payments=keys.table(
            {"merit": np.where(judged, merit, np.nan), "amount": merit * rate + 0.0}
        ),
        breakdown=keys.table(named | {name: part.flatten() for name, part in detail.items()}, rows),
        panel=panel,
    )


def _require_measured_outputs(panel: Panel, model: Model) -> None:
    """SBM has no term for an output of zero, so producing none would beat producing a little."""
    measured = model.roles[1] & model.oriented & (model.measure == "sbm")
    for name, values in zip(
        np.array(panel.variables)[measured], panel.values.T[measured], strict=True
    ):
        if values.any() and not values.all():
            raise DataError(
                f"{name} is zero {cells(values == 0, panel.keys.describe)}. SBM overlooks an "
                'output of zero, so producing none would pay. Use model="ddf", or give goals.'
            )


def _require_scores(dea: Efficiency) -> None:
    lost = dea.scores["score"].isna().to_numpy()
    if lost.any():
        fix = "Remove super_efficiency." if dea.settings["super_efficiency"] else "Give goals."
        raise DataError(
            f"The model gives no score {cells(lost, dea.panel.keys.describe)}. Around such a row, "
            f"doing worse could raise a payment. {fix}"
        )


def _period_sums(values: Floats, periods: Integers) -> Floats:
    return np.asarray(np.bincount(periods, values)[periods], float)


def _shares_of_score(values: Floats, targets: Floats, scores: Floats, model: Model) -> Floats:
    """Score - 1, split by the variables' relative gaps. For SBM these are its own terms."""
    inputs = model.roles[0]
    gaps = np.nan_to_num(np.abs(targets - values)) / np.where(values != 0, np.abs(values), np.inf)
    gaps /= np.where(inputs, inputs.sum(), (~inputs).sum())
    gaps[gaps.sum(axis=1) == 0] = 1.0  # what super-efficiency adds belongs to no one variable
    return (scores - 1)[:, None] * gaps / gaps.sum(axis=1, keepdims=True)


def _stakes(panel: Panel, size: str | None) -> Floats:
    if size is None:
        return np.ones(len(panel))
    label = find_column(panel.frame, size, "size")
    if label in panel.variables:
        raise DataError(
            f"size cannot be {label}: doing worse in it could then raise a reward or shrink a "
            "penalty. Name a column that is not scored, such as population."
        )
    stakes = numbers(panel.frame, label, panel.keys.describe)
    if stakes.min() <= 0:
        raise DataError(f"{label} is not positive {cells(stakes <= 0, panel.keys.describe)}.")
    return stakes


def _importance(panel: Panel, weights: Mapping[str, float]) -> Floats:
    importance = np.ones(len(panel.variables))
    for name, weight in weights.items():
        if not 0 <= weight < np.inf:
            raise DataError(f"The weight of {name} must be 0 or more, not {weight}.")
        importance[panel.position_of(name, "weights")] = weight
    return importance
