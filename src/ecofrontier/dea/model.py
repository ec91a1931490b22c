"""The choices that make a DEA model, and which data each combination can score."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, get_args

import numpy as np

from ecofrontier.data.columns import cells
from ecofrontier.data.errors import DataWarning, Problems, counted, require_choice
from ecofrontier.data.panel import Panel, require_panel
from ecofrontier.lp.problem import Flags, Floats

Measure = Literal["radial", "sbm", "ddf"]
Returns = Literal["crs", "vrs", "nirs", "ndrs"]
Orientation = Literal["input", "output", "none"]
Frontier = Literal["global", "period", "sequential"]
Disposability = Literal["weak", "weak-convex", "strong"]

RETURNS = {"crs": "constant", "vrs": "variable", "nirs": "non-increasing", "ndrs": "non-decreasing"}
_USUAL_ORIENTATION: dict[str, Orientation] = {"radial": "input", "sbm": "none", "ddf": "output"}


@dataclass(frozen=True)
class Model:
    """A full set of choices, for data whose columns are inputs, then outputs, then bads."""

    measure: Measure
    rts: Returns
    orientation: Orientation
    frontier: Frontier
    super_efficiency: bool
    disposability: Disposability
    counts: tuple[int, int, int]

    @cached_property
    def roles(self) -> tuple[Flags, Flags, Flags]:
        """Which variables are inputs, which outputs and which bads."""
        role = np.repeat(np.arange(3), self.counts)
        return role == 0, role == 1, role == 2

    @cached_property
    def better(self) -> Floats:
        """The direction of improvement: +1 for outputs, -1 for inputs and bads."""
        return np.where(self.roles[1], 1.0, -1.0)

    @cached_property
    def oriented(self) -> Flags:
        """The variables whose proportional change the score measures."""
        inputs, outputs, bads = self.roles
        if self.orientation == "none":
            return inputs | outputs | bads
        if self.measure == "radial":  # here bads count as inputs
            return outputs if self.orientation == "output" else ~outputs
        return inputs if self.orientation == "input" else ~inputs

    @property
    def settings(self) -> dict[str, object]:
        """The keywords that choose this model."""
        return {
            "model": self.measure,
            "rts": self.rts,
            "orientation": self.orientation,
            "frontier": self.frontier,
            "super_efficiency": self.super_efficiency,
            "disposability": self.disposability,
        }

    @property
    def description(self) -> str:
        oriented = "non" if self.orientation == "none" else self.orientation
        return f"{oriented}-oriented, {RETURNS[self.rts]} returns, {self.frontier} frontier"


def choose_model(
    panel: Panel,
    *,
    model: Measure,
    rts: Returns,
    orientation: Orientation | None,
    frontier: Frontier,
    super_efficiency: bool,
    disposability: Disposability | None,
) -> Model:
    """Check the user's keywords, fill in the defaults, and check that they can score the panel."""
    require_panel(panel)
    problems = Problems()
    for keyword, value, allowed in (
        ("model", model, get_args(Measure)),
        ("rts", rts, get_args(Returns)),
        ("orientation", orientation or "none", get_args(Orientation)),
        ("frontier", frontier, get_args(Frontier)),
        ("super_efficiency", super_efficiency, (True, False)),
        ("disposability", disposability or "strong", get_args(Disposability)),
    ):
        with problems.collect():
            require_choice(keyword, value, allowed)
    if model != "ddf" and disposability not in (None, "strong"):
        problems.add(
            f'disposability="{disposability}" needs model="ddf". Radial and SBM models count less '
            "of a bad as always possible."
        )
    problems.raise_any()
    if frontier == "sequential" and len(panel.keys.periods) > 1:
        panel.keys.require_time_order("A sequential frontier")
    weak = model == "ddf" and bool(panel.bads)
    chosen = Model(
        measure=model,
        rts=rts,
        orientation=orientation or _USUAL_ORIENTATION[model],
        frontier=frontier,
        super_efficiency=bool(super_efficiency),
        disposability=(disposability or "weak") if weak else "strong",
        counts=(len(panel.inputs), len(panel.outputs), len(panel.bads)),
    )
    require_admissible(panel, chosen)
    return chosen


def scalable(values: Floats, model: Model) -> bool:
    """Whether rows can be scaled up and down, as all but variable returns ask."""
    return bool(values.min() >= 0 and (values @ model.roles[0]).min() > 0)


def require_admissible(panel: Panel, model: Model) -> None:
    """Negative values are admissible only where adding a constant to them changes no score."""
    values = panel.values
    if scalable(values, model):
        return
    inputs, outputs, _ = model.roles
    negative = (values < 0).any(axis=0)
    shiftable = ~model.oriented & (inputs | (model.disposability == "strong"))
    refused = negative & ~(shiftable & (model.rts == "vrs"))
    fix = "Correct those cells, or add a constant to the column if that has a meaning."
    if not (negative & outputs).any() or not (negative & ~outputs).any():
        side = "input" if (negative & outputs).any() else "output"
        fix = (
            f'Correct those cells, or use model="radial" with rts="vrs" and orientation="{side}", '
            "which allows them."
        )
    problems = Problems()
    for i in np.flatnonzero(refused):
        where = cells(values[:, i] < 0, panel.keys.describe, values[:, i].item)
        problems.add(f"{panel.variables[i]} is negative {where}. {fix}")
    idle = np.asarray(~values[:, inputs].any(axis=1))
    if model.rts in ("crs", "ndrs") and (idle & values[:, outputs].any(axis=1)).any():
        problems.add(
            f"Every input is zero {cells(idle, panel.keys.describe)}. Scaled up, such a row makes "
            'any output free. Correct those cells, or use rts="vrs".'
        )
    problems.raise_any()


def warn_if_few_units(reference_size: int, model: Model) -> list[str]:
    """The usual rule of thumb: at least max(m s, 3 (m + s)) rows for m inputs and s outputs."""
    inputs, outputs = model.counts[0], sum(model.counts[1:])
    wanted = max(inputs * outputs, 3 * (inputs + outputs))
    if reference_size >= wanted:
        return []
    note = (
        f"Too few units: a frontier here rests on {counted(reference_size, 'row')}, and "
        f"{inputs + outputs} variables call for at least {wanted}. Many units will look efficient "
        "only because nothing is comparable with them. Use fewer variables or more units"
        + ("." if model.frontier == "global" else ', or frontier="global".')
    )
    warnings.warn(note, DataWarning, stacklevel=3)
    return [note]
