"""`productivity`: the Malmquist family of indices, and where the change came from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import get_args

import numpy as np
import pandas as pd

from ecofrontier.data.ahp import Comparison
from ecofrontier.data.checking import checks_passed
from ecofrontier.data.columns import Names
from ecofrontier.data.errors import DataError, counted, listing, require_choice
from ecofrontier.data.panel import Panel, require_panel
from ecofrontier.data.result import Result
from ecofrontier.data.wording import say
from ecofrontier.dea.affinity import calibrated
from ecofrontier.dea.combinations import VARIABLE_RETURNS_ONLY
from ecofrontier.dea.distances import LINK_REASONS, POOLED, Decomposition, Distances
from ecofrontier.dea.evaluation import STATUSES
from ecofrontier.dea.growth import cumulative_table, geometric_means, ratios
from ecofrontier.dea.model import (
    SLACK_SUMS,
    AnyFrontier,
    AnyMeasure,
    Disposability,
    Model,
    Orientation,
    Returns,
    basic_model,
    warn_if_few_units,
)
from ecofrontier.dea.options import Options, group_codes, refine
from ecofrontier.dea.projections import words_for
from ecofrontier.dea.restrictions import Restriction
from ecofrontier.lp.problem import Floats, Integers

_INDICES = {
    "radial": "Malmquist index",
    "ddf": "Malmquist-Luenberger index",
    "sbm": "SBM Malmquist index",
    "ebm": "EBM Malmquist index",
    "nddf": "Luenberger indicator (non-radial directional distance)",
    "additive": "Luenberger indicator (additive model)",
    "ram": "Luenberger indicator (RAM)",
    "rdm": "Malmquist index (range-directional)",
    "fdh": "FDH Malmquist index",
    "cost": "Malmquist index of cost",
}
_GLOBAL_INDICES = {
    "radial": "Global Malmquist index (Pastor-Lovell)",
    "ddf": "Global Malmquist-Luenberger index (Oh's GML)",
    "sbm": "Global SBM index (SBM-GML)",
}


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Productivity(Result):
    """The result of `productivity`. Its tables are described in docs/productivity.md."""

    changes: pd.DataFrame
    cumulative: pd.DataFrame
    by_period: pd.DataFrame
    by_unit: pd.DataFrame
    by_group: pd.DataFrame | None
    distances: pd.DataFrame
    luenberger: pd.DataFrame | None = None
    panel: Panel
    solver: Mapping[str, int]


def productivity(
    panel: Panel,
    *,
    model: AnyMeasure | None = None,
    rts: Returns | None = None,
    orientation: Orientation | None = None,
    frontier: AnyFrontier = "global",
    super_efficiency: bool = False,
    disposability: Disposability | None = None,
    decomposition: Decomposition = "fare",
    window: int | None = None,
    group_frontiers: bool = False,
    fixed: Names = (),
    weights: Mapping[str, float] | None = None,
    epsilon: float | None = None,
    restrictions: Sequence[Restriction] = (),
    comparisons: Sequence[Comparison] = (),
    input_prices: Mapping[str, float | str] | None = None,
) -> Productivity:
    """Each unit's change in total factor productivity between consecutive periods.

    An index above 1 is growth, and tfp = efficiency_change x technical_change, where
    efficiency_change = pure_efficiency_change x scale_change.

    Args:
        model: with `frontier`, it chooses the index: "radial" gives Malmquist's, "ddf" the
            Malmquist-Luenberger and "sbm" their slacks-based form. By default SBM if the panel
            has bads, and otherwise radial. "nddf", "additive" and "ram" give the Luenberger
            indicator, which is a difference: it is in `luenberger`, and tfp is its exponential.
        rts: "crs" by default, but "vrs" for RAM and RDM, which have no other form.
        orientation: as in `efficiency`, but "output" by default for radial.
        frontier: "global" measures every period against all rows, which makes the index
            circular and always defined, and "biennial" each change against its two periods'
            rows. The others take the geometric mean over the two periods' frontiers.
        super_efficiency: leave each row out of the frontiers that it belongs to.
        decomposition: "fare" (Fare et al. 1994) takes technical change on the index's own
            frontier, and "ray-desli" (1997) on the variable-returns frontier.
        group_frontiers: measure change within each group, and add the index on the metafrontier
            and the change in the technology gap (Oh and Lee 2010).

    The other keywords are those of `efficiency`.

    >>> import pandas as pd
    >>> rows = pd.DataFrame({"city": list("AABB"), "year": [1, 2] * 2, "x": 1, "y": [4, 5, 2, 3]})
    >>> panel = Panel(rows, unit="city", period="year", inputs=["x"], outputs=["y"])
    >>> productivity(panel).changes["tfp"].round(6).tolist()
    [1.25, 1.5]
    """
    require_panel(panel)
    require_choice("decomposition", decomposition, get_args(Decomposition))
    model = model or ("sbm" if panel.bads else "radial")
    rts = rts or ("vrs" if model in VARIABLE_RETURNS_ONLY else "crs")
    options = Options(
        window=window,
        group_frontiers=group_frontiers,
        fixed=fixed,
        weights=weights,
        epsilon=epsilon,
        restrictions=restrictions,
        comparisons=comparisons,
        input_prices=input_prices,
    )
    orientation = orientation or ("output" if model in ("radial", "fdh") else None)
    chosen = basic_model(panel, model, rts, orientation, frontier, super_efficiency, disposability)
    chosen = refine(panel, chosen, options)
    if chosen.input_prices is not None and len(chosen.input_prices) > 1:
        raise DataError(
            "input_prices must be numbers here, not columns: where prices move, a change in cost "
            'is not a change in productivity. Give base-period prices, or set model="radial".'
        )
    keys = panel.keys
    keys.require_time_order("A productivity index")
    earlier, later = keys.links()
    if not len(later):
        raise DataError(
            f"No unit has rows in two consecutive periods, so there is no change to measure. "
            f"Check that {keys.unit} names each unit in the same way in every period."
        )
    groups = group_codes(panel) if group_frontiers else None
    if groups is not None and (moved := later[groups[earlier] != groups[later]]).size:
        raise DataError(
            f"{keys.group} changes for {keys.describe(moved[0])}, so no one group's frontier can "
            "measure that change. Keep each unit in one group, or leave out group_frontiers."
        )
    checks_passed()
    chosen = calibrated(chosen, panel.values)
    distances = Distances(panel.values, keys.period_codes, chosen, earlier, later, groups)
    # Every index needs each period's own frontier, so the global one is no remedy to suggest.
    notes = warn_if_few_units(distances.smallest_set, replace(chosen, frontier="global"))
    logs, outcome = distances.indices(decomposition)
    if groups is not None:
        across = Distances(panel.values, keys.period_codes, chosen, earlier, later)
        meta, _ = across.index(rts, "")
        logs |= {"meta_tfp": meta, "technology_gap_change": meta - logs["tfp"]}
        distances.evaluator.solver.update(across.evaluator.solver)
    additive = model in SLACK_SUMS
    behind = {n: s.objective if additive else s.score for n, s in distances.scores.items()}
    link = {"previous_period": keys.column(str(keys.period), earlier)}
    state = {
        "status": words_for(outcome, (*STATUSES, "infeasible")),
        "reason": words_for(outcome, LINK_REASONS),
    }
    return Productivity(
        name=say("{name}: {description}", name=_name(chosen), description=chosen.description)
        + options.description,
        settings=chosen.settings | {"decomposition": decomposition} | options.given,
        notes=(*notes, *_notes(panel, chosen, later, logs)),
        changes=keys.table(ratios(logs) | state | link, later),
        cumulative=cumulative_table(keys, earlier, later, logs),
        by_period=geometric_means(keys.period, keys.periods, keys.period_codes[later], logs),
        by_unit=geometric_means(keys.unit, keys.units, keys.unit_codes[later], logs),
        by_group=_by_group(panel, later, logs),
        distances=keys.table(behind, later),
        luenberger=keys.table(logs, later) if additive else None,
        panel=panel,
        solver=dict(distances.evaluator.solver),
    )


def _name(model: Model) -> str:
    index = _INDICES[model.measure]
    if model.frontier == "global" and model.measure in _GLOBAL_INDICES:
        return _GLOBAL_INDICES[model.measure]
    kind = model.frontier.capitalize()
    return index if model.frontier == "period" else say("{kind} {index}", kind=kind, index=index)


def _by_group(panel: Panel, later: Integers, logs: Mapping[str, Floats]) -> pd.DataFrame | None:
    if panel.group is None:
        return None
    codes, groups = panel.keys.column(panel.group, later).factorize(use_na_sentinel=False)
    return geometric_means(panel.group, groups, codes, logs)


def _notes(panel: Panel, model: Model, later: Integers, logs: Mapping[str, Floats]) -> list[str]:
    keys, notes = panel.keys, []
    undefined = np.isnan(logs["tfp"])
    advice = ' With frontier="global" no programme crosses periods.' * (
        model.frontier not in POOLED
    )
    if model.measure in SLACK_SUMS:
        notes.append(
            "The Luenberger indicator is a difference: 0 is no change, and its parts add up. It is "
            "in the result's table luenberger. The tables changes and cumulative and their means "
            "hold its exponential, where 1 is no change."
        )
    for links, what in (
        (undefined, "no value"),
        (np.isnan(logs["scale_change"]) & ~undefined, "no complete decomposition"),
    ):
        if links.any():
            rows = np.zeros(len(keys), bool)
            rows[later[links]] = True
            notes.append(
                say(
                    "There is {what} for {count:,} of {changes}: {rows}. Means leave them "
                    "out.{advice}",
                    what=what,
                    count=links.sum(),
                    changes=counted(len(later), "change"),
                    rows=keys.describe_all(rows),
                    advice=advice,
                )
            )
    gaps = len(keys) - len(keys.units) - len(later)
    if gaps:
        notes.append(
            say(
                "Units skip a period in {places}. No change is measured across a gap, and "
                "the cumulative index starts again after it.",
                places=counted(gaps, "place"),
            )
        )
    alone = [keys.units[code] for code in np.setdiff1d(keys.unit_codes, keys.unit_codes[later])]
    if alone:
        notes.append(
            say(
                "No change is measured for {units} without two consecutive periods: "
                "{names}. Check that each is spelt the same in every period.",
                units=counted(len(alone), "unit"),
                names=listing(alone),
            )
        )
    steps = np.diff(keys.times)
    if keys.yearly and steps.min() < steps.max():
        uneven = [
            say("{a} to {b}", a=keys.periods[i], b=keys.periods[i + 1])
            for i in np.flatnonzero(steps > steps.min())
        ]
        notes.append(
            say(
                "The periods are unevenly spaced: in the tables, {names} count as one "
                "change like any other.",
                names=listing(uneven),
            )
        )
    return notes
