"""`closest_targets`: the least change that makes each row efficient."""

from dataclasses import dataclass
from time import monotonic
from typing import Any

import numpy as np
import pandas as pd

from ecofrontier.data.checking import checks_passed
from ecofrontier.data.columns import Names, as_names
from ecofrontier.data.errors import DataError, counted
from ecofrontier.data.panel import Panel
from ecofrontier.data.result import Result
from ecofrontier.data.wording import say
from ecofrontier.dea.efficiency import efficiency
from ecofrontier.dea.model import (
    Disposability,
    Frontier,
    Measure,
    Model,
    Orientation,
    Returns,
    choose_model,
)
from ecofrontier.dea.technology import reference_sets
from ecofrontier.lp.problem import Flags, Floats
from ecofrontier.planning.faces import NO_SLACK, Cone


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class ClosestTargets(Result):
    """The result of `closest_targets`. Its tables are described in docs/planning.md."""

    targets: pd.DataFrame
    distances: pd.DataFrame
    panel: Panel


def closest_targets(
    panel: Panel,
    *,
    fixed: Names = (),
    time_limit: float = 60.0,
    model: Measure = "sbm",
    rts: Returns = "vrs",
    orientation: Orientation | None = None,
    frontier: Frontier = "global",
    super_efficiency: bool = False,
    disposability: Disposability | None = None,
) -> ClosestTargets:
    """The strongly efficient point that betters each row by the least sum of relative changes.

    DEA's own targets are the farthest such points. `rts` and `frontier` decide what is efficient.
    The other DEA choices decide only which model's target is shown beside the closest.

    Args:
        fixed: variables that a unit cannot change. They keep their values.
        time_limit: in seconds. After it, rows keep the best target so far, marked as not proved.

    >>> rows = pd.DataFrame({"city": list("ABC"), "x": [1, 4, 4], "y": [2, 5, 4]})
    >>> found = closest_targets(Panel(rows, unit="city", inputs="x", outputs="y"), fixed="y")
    >>> found.targets["target"].round(6).tolist()[-2:]
    [3.0, 4.0]
    """
    shared: dict[str, Any] = {"rts": rts, "frontier": frontier}
    own: dict[str, Any] = {"model": model, "orientation": orientation}
    own |= {"super_efficiency": super_efficiency, "disposability": disposability}
    chosen = choose_model(panel, **shared, **own)
    plain = {"orientation": None, "super_efficiency": False, "disposability": None}
    choose_model(panel, model="sbm", **shared, **plain)  # type: ignore[arg-type]
    movable = _movable(panel, fixed)
    if not time_limit >= 0:
        raise DataError(f"time_limit must be 0 seconds or more, not {time_limit}.")
    checks_passed()
    deadline, keys, values = monotonic() + time_limit, panel.keys, panel.values

    def targets_of(**choices: Any) -> Floats:
        table = efficiency(panel, **shared, **choices).targets
        return table["target"].to_numpy().reshape(values.shape)

    usual, sbm = targets_of(**own), targets_of(model="sbm") if movable.all() else None
    scale = -chosen.better / np.where(values.any(axis=0), values.mean(axis=0), 1.0)
    points, costless = _coordinates(values * scale, chosen, movable)
    changes = np.zeros((len(values), movable.sum()))
    sizes, proved, verified = changes.copy(), *np.zeros((2, len(values)), bool)
    sets, reference = reference_sets(keys.period_codes, frontier)
    latest_first = np.argsort(-keys.period_codes, kind="stable")
    for number in reversed(range(len(sets))):
        rows = latest_first[reference[latest_first] == number]
        cone = Cone(points[sets[number]], costless, movable)
        sizes[rows] = cone.sizes(points[rows])
        start = cone.move(points[rows], -1.0).own
        if sbm is not None:
            other = np.abs((sbm - values) * scale)[rows] / sizes[rows]
            start = np.where((other.sum(axis=1) < start.sum(axis=1))[:, None], other, start)
        changes[rows], proved[rows] = start, start.sum(axis=1) <= NO_SLACK
        if monotonic() < deadline and not proved[rows].all():
            changes[rows], proved[rows] = cone.nearest(points[rows], start, cone.faces(), deadline)
        changes[np.abs(changes) < 1e-9] = 0.0
        reached = points[rows]
        reached[:, cone.movable] -= changes[rows] * sizes[rows]
        verified[rows] = cone.verifies(reached, sizes[rows])

    target = values.copy()
    target[:, movable] -= changes * sizes / scale[movable]
    target[target < 1e-9 * values] = 0.0  # what rounding leaves of a cut to nothing
    target[~verified] = np.nan
    # The model's own target may move fixed variables too, and those changes count.
    every_size = np.where(values > 0, np.abs(values * scale), 1.0)
    every_size[:, movable] = sizes
    rows, variables = np.divmod(np.arange(values.size), values.shape[1])
    columns = {"variable": np.array(panel.variables, object)[variables], "actual": values.flatten()}
    columns |= {"target": target.ravel(), "model_target": usual.ravel()}
    columns["change"] = (target / np.where(values > 0, values, np.nan) - 1).ravel()
    distances = {
        "distance": np.where(verified, changes.sum(axis=1), np.nan),
        "model_distance": (np.abs((usual - values) * scale) / every_size).sum(axis=1),
        "proved_closest": proved & verified,
        "status": np.where(verified, "optimal", "failed"),
    }
    return ClosestTargets(
        name=say(
            "Closest efficient targets, beside those of {model}: {description}",
            model=model,
            description=chosen.description,
        ),
        settings=chosen.settings | {"fixed": as_names(fixed), "time_limit": time_limit},
        notes=_notes(panel, proved, verified),
        targets=keys.table(columns, rows),
        distances=keys.table(distances),
        panel=panel,
    )


def _movable(panel: Panel, fixed: Names) -> Flags:
    movable = np.ones(len(panel.variables), bool)
    movable[[panel.position_of(name, "fixed") for name in as_names(fixed)]] = False
    if not movable.any():
        raise DataError("Every variable is fixed, so no unit can move. Leave one free.")
    return movable


def _coordinates(signed: Floats, model: Model, movable: Flags) -> tuple[Floats, Floats]:
    """The rows as points of the cone, and its costless rays."""
    points = signed if model.rts == "crs" else np.column_stack([signed, np.ones(len(signed))])
    axes = np.eye(points.shape[1])
    slack = {"nirs": [axes[-1]], "ndrs": [-axes[-1]]}.get(model.rts, [])
    return points, np.array([*axes[np.flatnonzero(~movable)], *slack]).reshape(-1, len(axes))


def _notes(panel: Panel, proved: Flags, verified: Flags) -> tuple[str, ...]:
    notes = []
    if (verified & ~proved).any():
        notes.append(
            say(
                "In {rows} the target is efficient, but not proved the closest: the "
                "frontier has too many faces, or the time limit passed.",
                rows=counted(int((verified & ~proved).sum()), "row"),
            )
        )
    if not verified.all():
        notes.append(
            say(
                "No target could be verified for {verified}.",
                verified=panel.keys.describe_all(~verified),
            )
        )
    return tuple(notes)
