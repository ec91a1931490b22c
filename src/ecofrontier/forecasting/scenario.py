"""`scenario`: how efficient planned or forecast rows would be, against today's frontier."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ecofrontier.data.checking import checks_passed
from ecofrontier.data.columns import folded, require_table
from ecofrontier.data.errors import DataError, counted, listing, suggestion
from ecofrontier.data.keys import Keys
from ecofrontier.data.panel import Panel
from ecofrontier.data.ranking import ranks_within
from ecofrontier.data.result import Result
from ecofrontier.data.seeds import require_seed
from ecofrontier.data.wording import say
from ecofrontier.dea.evaluation import REASONS, STATUSES
from ecofrontier.dea.model import (
    Disposability,
    Frontier,
    Measure,
    Orientation,
    Returns,
    choose_model,
    require_admissible,
)
from ecofrontier.dea.outside import score_against
from ecofrontier.dea.projections import words_for
from ecofrontier.dea.technology import reference_sets
from ecofrontier.forecasting.forecast import forecast
from ecofrontier.preparation.joining import as_text


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Scenario(Result):
    """The result of `scenario`. Its tables are described in docs/scenario.md."""

    scores: pd.DataFrame
    rows: pd.DataFrame
    keys: Keys
    panel: Panel


def scenario(
    panel: Panel,
    *,
    changes: Mapping[str, float | str] | None = None,
    plans: pd.DataFrame | None = None,
    horizon: int | None = None,
    networks: bool = True,
    model: Measure = "sbm",
    rts: Returns = "vrs",
    orientation: Orientation | None = None,
    frontier: Frontier = "global",
    super_efficiency: bool = False,
    disposability: Disposability | None = None,
    seed: int = 0,
) -> Scenario:
    """Score each unit's next row against the latest frontier. Above 1 is beyond that frontier.

    The row starts as the unit's latest, or as its forecast `horizon` periods ahead. Then `plans`
    replace values, and `changes` scale them. With none of the three, it is next period's forecast.

    Args:
        changes: proportional, for every unit: {"energy": "-10%"}, or -0.1.
        plans: a row for each planned unit. An empty cell or absent column keeps its value.
        networks: also give the score network's and the neural frontier's answers.

    >>> rows = pd.DataFrame({"city": list("AB"), "energy": [1, 2], "gdp": 1})
    >>> cut = scenario(Panel(rows, unit="city", inputs="energy", outputs="gdp"), model="radial",
    ...                changes={"energy": "-20%"}, networks=False)
    >>> cut.scores["score"].round(6).tolist()
    [1.25, 0.625]
    """
    require_seed(seed)
    choices: dict[str, Any] = {"model": model, "rts": rts, "orientation": orientation}
    choices |= {"frontier": frontier, "disposability": disposability}
    chosen = choose_model(panel, super_efficiency=super_efficiency, **choices)
    keys, factors = panel.keys, _factors(panel, changes or {})
    horizon = int(not changes and plans is None) if horizon is None else horizon
    if horizon < 0:
        raise DataError(f"horizon must be 0 or more, not {horizon}.")
    if horizon or (keys.period is not None and len(keys.periods) > 1):
        keys.require_time_order("A scenario that starts from the latest period or a forecast")
    latest = keys.period_codes == len(keys.periods) - 1
    units = keys.column(keys.unit, np.flatnonzero(latest))
    today = pd.DataFrame(panel.values[latest], pd.Index(units, name=keys.unit), panel.variables)
    planned = None if plans is None else _planned(plans, today, panel)
    rows, notes = today, []
    if horizon:
        named: dict[str, Any] = {"unit": keys.unit, "period": keys.period, "seed": seed}
        # Inputs and outputs are amounts, however small their units make them.
        named["ceilings"] = dict.fromkeys(panel.variables, np.inf)
        ahead = forecast(panel.frame, variables=panel.variables, horizon=horizon, **named)
        rows = ahead.future.groupby(keys.unit).last().reindex(today.index)[today.columns]
        rows, notes = rows.dropna(), list(ahead.notes)
    checks_passed()
    rows = (rows if planned is None else planned.fillna(rows)) * factors
    roles: dict[str, Any] = {"inputs": panel.inputs, "outputs": panel.outputs, "bads": panel.bads}
    future = Panel(rows.reset_index(), unit=keys.unit, **roles)
    require_admissible(future, chosen)

    reference = panel.values[reference_sets(keys.period_codes, frontier)[0][-1]]
    exact = score_against(reference, chosen, future.values)
    before = score_against(reference, chosen, today.loc[rows.index].to_numpy()).score
    columns = {
        "score": exact.score,
        "today": before,
        "change": exact.score - before,
        "rank": ranks_within(exact.score, future.keys.period_codes),
        "status": words_for(exact.outcome, STATUSES),
        "reason": words_for(exact.outcome, REASONS),
    }
    if networks:
        columns |= _by_networks(panel, future.frame, choices, seed, notes)
    if plans is None and len(rows) < len(keys.units):
        absent = [unit for unit in keys.units if unit not in rows.index]
        notes.append(
            say("Left out for lack of a latest row or a forecast: {names}.", names=listing(absent))
        )
    if np.isnan(exact.score).any():
        unscored = future.keys.describe_all(np.isnan(exact.score))
        notes.append(
            say(
                "No mix of today's units is comparable with the new row of {unscored}.",
                unscored=unscored,
            )
        )
    start = (
        say("the forecast {periods} ahead", periods=counted(horizon, "period"))
        if horizon
        else "the latest rows"
    )
    return Scenario(
        name=say(
            "Scenario from {start}, by {model}: {description}",
            start=start,
            model=model,
            description=chosen.description,
        ),
        settings=chosen.settings
        | {"changes": (factors - 1)[factors != 1].round(9).to_dict(), "plans": plans is not None}
        | {"horizon": horizon, "networks": networks, "seed": seed},
        notes=tuple(notes),
        scores=future.keys.table(columns),
        rows=future.frame,
        keys=future.keys,
        panel=panel,
    )


def _factors(panel: Panel, changes: Mapping[str, float | str]) -> pd.Series:
    factors = pd.Series(1.0, panel.variables)
    for name, change in changes.items():
        position = panel.position_of(name, "changes")
        percent = re.fullmatch(r"([+-]?\d*\.?\d+)%", folded(change).replace("\u2212", "-"))
        share = float(percent[1]) / 100 if percent else change
        # A bare 10 or -1 is most likely a percentage, so it is not taken for a factor.
        if isinstance(share, str) or not (share >= -1 if percent else abs(share) < 1):
            raise DataError(
                f'The change in {name} cannot be {change!r}. Write a percentage, such as "-10%", '
                "of no less than -100%."
            )
        factors.iloc[position] = 1 + share
    return factors


def _planned(plans: pd.DataFrame, today: pd.DataFrame, panel: Panel) -> pd.DataFrame:
    """The plans in the shape of today's rows, with NaN where they are silent."""
    require_table(plans)
    keys = Keys(plans, unit=panel.unit)
    names, known = as_text(plans[keys.unit]), pd.Index(as_text(today.index.to_series()))
    for name in names[~names.isin(known)][:1]:
        raise DataError(f'plans: the latest period has no unit "{name}". {suggestion(name, known)}')
    stated = panel.stated_in(plans, keys, "plans")
    return pd.DataFrame(stated, today.index[known.get_indexer(names)], today.columns)


def _by_networks(
    panel: Panel, rows: pd.DataFrame, choices: dict[str, Any], seed: int, notes: list[str]
) -> dict[str, Any]:
    """The answers of whichever networks these data can train. `notes` hears of the others."""
    from ecofrontier.neural.frontier import neural_frontier  # slow to import
    from ecofrontier.neural.score_network import score_network

    columns = {}
    try:
        answers = score_network(panel, seed=seed, **choices).predict(rows)
        columns["score_network"] = answers["predicted"].to_numpy()
        columns["outside_training"] = answers["outside_training"].to_numpy()
    except DataError as error:
        notes.append(say("The score network gives no answer. {error}", error=str(error)))
    try:
        trained = neural_frontier(panel, seed=seed).model
        columns["neural_frontier"] = trained.table(rows)["score"].to_numpy()
    except DataError as error:
        notes.append(say("The neural frontier gives no answer. {error}", error=str(error)))
    return columns
