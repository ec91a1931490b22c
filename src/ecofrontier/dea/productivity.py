"""`productivity`: the Malmquist family of indices, and where the change came from."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal, get_args

import numpy as np
import pandas as pd

from ecofrontier.data.checking import checks_passed
from ecofrontier.data.errors import DataError, counted, listing, require_choice
from ecofrontier.data.panel import Panel, require_panel
from ecofrontier.data.result import Result
from ecofrontier.dea.evaluation import REASONS, STATUSES, Evaluator, Points, Scores
from ecofrontier.dea.growth import cumulative_table, geometric_means
from ecofrontier.dea.model import (
    Disposability,
    Frontier,
    Measure,
    Model,
    Orientation,
    Returns,
    choose_model,
    warn_if_few_units,
)
from ecofrontier.dea.projections import words_for
from ecofrontier.dea.technology import Technology, places_of, reference_sets
from ecofrontier.lp.problem import FAILED, NOBODY, OPTIMAL, Floats, Integers

Decomposition = Literal["fare", "ray-desli"]

_NAMES = {
    ("radial", "period"): "Malmquist index",
    ("radial", "global"): "Global Malmquist index (Pastor-Lovell)",
    ("radial", "sequential"): "Sequential Malmquist index",
    ("ddf", "period"): "Malmquist-Luenberger index",
    ("ddf", "global"): "Global Malmquist-Luenberger index (Oh's GML)",
    ("ddf", "sequential"): "Sequential Malmquist-Luenberger index",
    ("sbm", "period"): "SBM Malmquist index",
    ("sbm", "global"): "Global SBM index (SBM-GML)",
    ("sbm", "sequential"): "Sequential SBM Malmquist index",
}
_ZERO_SCORE = len(REASONS)
_REASONS = (
    *(reason and f"one of its scores is missing: {reason}" for reason in REASONS),
    "one of its scores is zero, which has no ratio",
)


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Productivity(Result):
    """The result of `productivity`. Its tables are described in docs/productivity.md."""

    changes: pd.DataFrame
    cumulative: pd.DataFrame
    by_period: pd.DataFrame
    by_unit: pd.DataFrame
    by_group: pd.DataFrame | None
    distances: pd.DataFrame
    panel: Panel
    solver: Mapping[str, int]


def productivity(
    panel: Panel,
    *,
    model: Measure | None = None,
    rts: Returns = "crs",
    orientation: Orientation | None = None,
    frontier: Frontier = "global",
    super_efficiency: bool = False,
    disposability: Disposability | None = None,
    decomposition: Decomposition = "fare",
) -> Productivity:
    """Each unit's change in total factor productivity between consecutive periods.

    An index above 1 is growth, and tfp = efficiency_change x technical_change, where
    efficiency_change = pure_efficiency_change x scale_change.

    Args:
        model: with `frontier`, it chooses the index: "radial" gives Malmquist's, "ddf" the
            Malmquist-Luenberger and "sbm" their slacks-based form. By default SBM if the panel
            has bads, and otherwise radial.
        orientation: as in `efficiency`, but "output" by default for radial.
        frontier: "global" measures every period against all rows, which makes the index
            circular and always defined. "period" and "sequential" take the geometric mean over
            the two periods' frontiers.
        super_efficiency: leave each row out of the frontiers that it belongs to.
        decomposition: "fare" (Fare et al. 1994) takes technical change on the index's own
            frontier, and "ray-desli" (1997) on the variable-returns frontier.

    >>> import pandas as pd
    >>> rows = pd.DataFrame({"city": list("AABB"), "year": [1, 2] * 2, "x": 1, "y": [4, 5, 2, 3]})
    >>> panel = Panel(rows, unit="city", period="year", inputs=["x"], outputs=["y"])
    >>> productivity(panel).changes["tfp"].round(6).tolist()
    [1.25, 1.5]
    """
    require_panel(panel)
    require_choice("decomposition", decomposition, get_args(Decomposition))
    model = model or ("sbm" if panel.bads else "radial")
    chosen = choose_model(
        panel,
        model=model,
        rts=rts,
        orientation=orientation or ("output" if model == "radial" else None),
        frontier=frontier,
        super_efficiency=super_efficiency,
        disposability=disposability,
    )
    keys = panel.keys
    keys.require_time_order("A productivity index")
    earlier, later = keys.links()
    if not len(later):
        raise DataError(
            f"No unit has rows in two consecutive periods, so there is no change to measure. "
            f"Check that {keys.unit} names each unit in the same way in every period."
        )
    checks_passed()
    distances = Distances(panel.values, keys.period_codes, chosen, earlier, later)
    own_frontier = replace(chosen, frontier="period") if frontier == "global" else chosen
    notes = warn_if_few_units(distances.smallest_set, own_frontier)
    indices, outcome = distances.indices(decomposition)
    link = {"previous_period": keys.column(str(keys.period), earlier)}
    state = {
        "status": words_for(outcome, (*STATUSES, "infeasible")),
        "reason": words_for(outcome, _REASONS),
    }
    return Productivity(
        name=f"{_NAMES[model, frontier]}: {chosen.description}",
        settings=chosen.settings | {"decomposition": decomposition},
        notes=(*notes, *_notes(panel, chosen, later, indices)),
        changes=keys.table(indices | state | link, later),
        cumulative=cumulative_table(keys, earlier, later, indices),
        by_period=geometric_means(keys.period, keys.periods, keys.period_codes[later], indices),
        by_unit=geometric_means(keys.unit, keys.units, keys.unit_codes[later], indices),
        by_group=_by_group(panel, later, indices),
        distances=keys.table({name: s.score for name, s in distances.scores.items()}, later),
        panel=panel,
        solver=dict(distances.evaluator.solver),
    )


class Distances:
    """The scores that an index is made of, for each link from an earlier row to a later one."""

    def __init__(
        self, values: Floats, periods: Integers, model: Model, earlier: Integers, later: Integers
    ) -> None:
        self.scores: dict[str, Scores] = {}
        self._model, self._earlier, self._later = model, earlier, later
        sets, _ = reference_sets(
            periods, "period" if model.frontier == "global" else model.frontier
        )
        self.smallest_set = min(map(len, sets))
        self._global_set = len(sets)
        if model.frontier == "global":
            sets.append(np.arange(len(values)))
        self._points = Points(values, periods, places_of(values), np.arange(len(values)))
        self.evaluator = Evaluator(Technology(values, model, sets, self._points.places))

    def indices(self, decomposition: Decomposition) -> tuple[dict[str, Floats], Integers]:
        """The index and its parts, and each link's outcome."""
        tfp, catching_up = self._index(self._model.rts, "")
        if self._model.rts == "vrs":
            pure = catching_up
        elif decomposition == "fare":
            pure = self._ratio(*self._measure("vrs", "vrs_", ("earlier", "later")))
        else:
            convex, pure = self._index("vrs", "vrs_")
            catching_up = pure * tfp / convex
        parts = {
            "efficiency_change": catching_up,
            "technical_change": tfp / catching_up,
            "pure_efficiency_change": pure,
            "scale_change": catching_up / pure,
        }
        outcome = np.full(len(tfp), OPTIMAL)
        for scores in self.scores.values():
            missed = np.where(scores.score == 0, _ZERO_SCORE, scores.outcome)
            outcome = np.where((outcome == OPTIMAL) | (missed == FAILED), missed, outcome)
        return {"tfp": tfp} | {n: np.where(tfp > 0, p, np.nan) for n, p in parts.items()}, outcome

    def _index(self, rts: Returns, prefix: str) -> tuple[Floats, Floats]:
        """The change in productivity, and the change in efficiency."""
        pooled = self._model.frontier == "global"
        others = ("earlier_on_global", "later_on_global")
        if not pooled:
            others = ("earlier_on_later", "later_on_earlier")
        before, after, *across = self._measure(rts, prefix, ("earlier", "later", *others))
        catching_up, change = self._ratio(before, after), self._ratio(*across)
        return (change if pooled else np.sqrt(catching_up * change)), catching_up

    @staticmethod
    def _ratio(before: Floats, after: Floats) -> Floats:
        return np.where(after > 0, after, np.nan) / np.where(before > 0, before, np.nan)

    def _measure(self, rts: Returns, prefix: str, names: tuple[str, ...]) -> list[Floats]:
        """Solve "row_on_frontier" for each name, in one batch and no programme twice."""
        periods, count = self._points.reference, len(self._points.rows)
        rows = {"earlier": self._earlier, "later": self._later}
        frontiers = {side: periods[chosen] for side, chosen in rows.items()}
        frontiers["global"] = np.full(len(self._later), self._global_set)
        pairs = [(name.split("_")[0], name.split("_")[-1]) for name in names]
        wanted = np.concatenate([frontiers[on] * count + rows[row] for row, on in pairs])
        distinct, positions = np.unique(wanted, return_inverse=True)
        reference, row = np.divmod(distinct, count)
        inside = (
            reference == periods[row]
            if self._model.frontier == "period"
            else reference >= periods[row]
        )
        points = self._points.take(row)
        points = points._replace(reference=reference, rows=np.where(inside, row, NOBODY))
        solved = self.evaluator.score(points, replace(self._model, rts=rts))
        for name, chosen in zip(names, np.split(positions, len(names)), strict=True):
            self.scores[prefix + name] = Scores._make(field[chosen] for field in solved)
        return [self.scores[prefix + name].score for name in names]


def _by_group(panel: Panel, later: Integers, indices: Mapping[str, Floats]) -> pd.DataFrame | None:
    if panel.group is None:
        return None
    codes, groups = panel.keys.column(panel.group, later).factorize(use_na_sentinel=False)
    return geometric_means(panel.group, groups, codes, indices)


def _notes(panel: Panel, model: Model, later: Integers, indices: Mapping[str, Floats]) -> list[str]:
    keys, notes = panel.keys, []
    undefined = np.isnan(indices["tfp"])
    advice = ' With frontier="global" no programme crosses periods.' * (model.frontier != "global")
    for links, what in (
        (undefined, "no value"),
        (np.isnan(indices["scale_change"]) & ~undefined, "no complete decomposition"),
    ):
        if links.any():
            rows = np.zeros(len(keys), bool)
            rows[later[links]] = True
            notes.append(
                f"There is {what} for {links.sum():,} of {counted(len(later), 'change')}: "
                f"{keys.describe_all(rows)}. Means leave them out.{advice}"
            )
    gaps = len(keys) - len(keys.units) - len(later)
    if gaps:
        notes.append(
            f"Units skip a period in {counted(gaps, 'place')}. No change is measured across a gap, "
            "and the cumulative index starts again after it."
        )
    alone = [keys.units[code] for code in np.setdiff1d(keys.unit_codes, keys.unit_codes[later])]
    if alone:
        notes.append(
            f"No change is measured for {counted(len(alone), 'unit')} without two consecutive "
            f"periods: {listing(alone)}. Check that each is spelt the same in every period."
        )
    steps = np.diff(keys.times)
    if keys.yearly and steps.min() < steps.max():
        uneven = [
            f"{keys.periods[i]} to {keys.periods[i + 1]}"
            for i in np.flatnonzero(steps > steps.min())
        ]
        notes.append(
            f"The periods are unevenly spaced: in the tables, {listing(uneven)} count as one "
            "change like any other."
        )
    return notes
