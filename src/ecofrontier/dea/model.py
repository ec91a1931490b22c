"""The choices that make a DEA model, and which data each combination can score."""

import warnings
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, get_args

import numpy as np

from ecofrontier.data.columns import cells
from ecofrontier.data.errors import DataWarning, Problems, counted, listing, require_choice
from ecofrontier.data.panel import Panel, require_panel
from ecofrontier.data.wording import say, typed
from ecofrontier.lp.problem import Flags, Floats

# Every method takes a `Measure` and a `Frontier`; `efficiency` and `productivity` take any.
Measure = Literal["radial", "sbm", "ddf"]
AnyMeasure = Literal[Measure, "ebm", "nddf", "additive", "ram", "rdm", "fdh", "cost"]
Returns = Literal["crs", "vrs", "nirs", "ndrs"]
Orientation = Literal["input", "output", "none"]
Frontier = Literal["global", "period", "sequential"]
AnyFrontier = Literal[Frontier, "window", "biennial"]
Disposability = Literal["weak", "weak-convex", "strong"]

RETURNS = {"crs": "constant", "vrs": "variable", "nirs": "non-increasing", "ndrs": "non-decreasing"}
DIRECTIONAL = ("ddf", "nddf")  # the measures that can take bads as weakly disposable
SLACK_SUMS = ("nddf", "additive", "ram")  # their objective is a weighted sum of slacks
TRANSLATABLE = ("additive", "ram", "rdm")  # under variable returns, no origin matters to them
_USUAL_ORIENTATION: dict[str, Orientation] = {
    "radial": "input",
    "fdh": "input",
    "cost": "input",
    "ddf": "output",
}


@dataclass(frozen=True)
class Model:
    """A full set of choices, for data whose columns are inputs, then outputs, then bads."""

    measure: AnyMeasure
    rts: Returns
    orientation: Orientation
    frontier: AnyFrontier
    super_efficiency: bool
    disposability: Disposability
    counts: tuple[int, int, int]
    window: int = 2  # the periods in a window or biennial frontier
    fixed: tuple[int, ...] = ()  # the non-discretionary variables
    weights: tuple[float, ...] = ()  # of each variable's slack; equal if empty
    epsilon: tuple[float, ...] = ()  # EBM's, for the inputs and for the outputs and bads
    spread: tuple[float, ...] = ()  # the unit of each slack, where it is not the row's own value
    ideal: tuple[float, ...] = ()  # the best value of each variable, for the range direction
    bounds: tuple[tuple[int, int, float, float], ...] = ()  # low <= price a / price b <= high
    # What each input costs: one row for all points, or one for each row of the technology.
    input_prices: Floats | None = field(default=None, compare=False)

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
    def discretionary(self) -> Flags:
        return ~np.isin(np.arange(sum(self.counts)), self.fixed)

    @cached_property
    def input_side(self) -> Flags:
        """The variables that input orientation measures. Radial models count bads among them."""
        return ~self.roles[1] if self.measure in ("radial", "fdh") else self.roles[0]

    @cached_property
    def oriented(self) -> Flags:
        """The variables whose change the score measures."""
        if self.orientation == "none":
            return self.discretionary
        return self.discretionary & (self.input_side == (self.orientation == "input"))

    @cached_property
    def slack_values(self) -> Floats:
        """The weight of each oriented variable, and 0 for the others."""
        return self.oriented * np.array(self.weights or 1.0)

    @cached_property
    def shares(self) -> Floats:
        """The weights, summing to 1 over the inputs and to 1 over the outputs and bads."""
        inputs, weights = self.roles[0], self.slack_values
        totals = np.where(inputs, weights[inputs].sum(), weights[~inputs].sum())
        return weights / np.where(totals > 0, totals, 1.0)

    @property
    def stops_at_frontier(self) -> bool:
        """Whether a point outside the technology needs another programme than one inside."""
        bounded_ebm = self.measure == "ebm" and self.orientation == "none"
        return self.measure in ("sbm", *SLACK_SUMS) or bounded_ebm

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
        oriented = f"{'non' if self.orientation == 'none' else self.orientation}-oriented"
        frontier = f"{self.frontier} frontier"
        if self.frontier == "window":
            frontier = say("{count}-period window frontier", count=self.window)
        parts = {"oriented": oriented, "rts": f"{RETURNS[self.rts]} returns", "frontier": frontier}
        return say("{oriented}, {rts}, {frontier}", **parts)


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
    for keyword, value, common, every in (
        ("model", model, get_args(Measure), get_args(AnyMeasure)),
        ("frontier", frontier, get_args(Frontier), get_args(AnyFrontier)),
    ):
        if value in every and value not in common:
            others = listing((f'"{choice}"' for choice in common), last="or")
            problems.add(
                f'{keyword}="{value}" works in efficiency and productivity only. '
                f"Here, set {keyword} to {others}."
            )
    problems.raise_any()
    chosen = basic_model(panel, model, rts, orientation, frontier, super_efficiency, disposability)
    require_admissible(panel, chosen)
    return chosen


def basic_model(
    panel: Panel,
    model: AnyMeasure,
    rts: Returns,
    orientation: Orientation | None,
    frontier: AnyFrontier,
    super_efficiency: bool,
    disposability: Disposability | None,
) -> Model:
    """The choices that every method has, checked and with their defaults."""
    problems = Problems()
    for keyword, value, allowed in (
        ("model", model, get_args(AnyMeasure)),
        ("rts", rts, get_args(Returns)),
        ("orientation", orientation or "none", get_args(Orientation)),
        ("frontier", frontier, get_args(AnyFrontier)),
        ("super_efficiency", super_efficiency, (True, False)),
        ("disposability", disposability or "strong", get_args(Disposability)),
    ):
        with problems.collect():
            require_choice(keyword, value, allowed)
    if model not in DIRECTIONAL and disposability not in (None, "strong"):
        problems.add(
            f'disposability="{disposability}" needs model="ddf" or "nddf". The other models count '
            "less of a bad as always possible."
        )
    problems.raise_any()
    if frontier not in ("global", "period") and len(panel.keys.periods) > 1:
        panel.keys.require_time_order(f"A {frontier} frontier")
    weak = model in DIRECTIONAL and bool(panel.bads)
    return Model(
        measure=model,
        rts=rts,
        orientation=orientation or _USUAL_ORIENTATION.get(model, "none"),
        frontier=frontier,
        super_efficiency=bool(super_efficiency),
        disposability=(disposability or "weak") if weak else "strong",
        counts=(len(panel.inputs), len(panel.outputs), len(panel.bads)),
    )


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
    unmeasured = ~model.oriented | (model.measure in TRANSLATABLE)
    shiftable = unmeasured & (inputs | (model.disposability == "strong"))
    refused = negative & ~(shiftable & (model.rts == "vrs"))
    fix = say("Correct those cells, or add a constant to the column if that has a meaning.")
    if not (negative & outputs).any() or not (negative & ~outputs).any():
        side = "input" if (negative & outputs).any() else "output"
        fix = say(
            'Correct those cells, or use model="radial" with rts="vrs" and '
            'orientation="{side}", which allows them.',
            side=typed(side),
        )
    fix += ' In efficiency and productivity, model="rdm" with rts="vrs" takes any negative value.'
    if model.measure in TRANSLATABLE:
        fix = say('Correct those cells, or set rts="vrs", under which this model allows them.')
    problems = Problems()
    for i in np.flatnonzero(refused):
        where = cells(values[:, i] < 0, panel.keys.describe, values[:, i].item)
        problems.add(
            say(
                "{name} is negative {where}. {fix}",
                name=typed(panel.variables[i]),
                where=where,
                fix=fix,
            )
        )
    idle = np.asarray(~values[:, inputs].any(axis=1))
    if model.rts in ("crs", "ndrs") and (idle & values[:, outputs].any(axis=1)).any():
        problems.add(
            say(
                "Every input is zero {where}. Scaled up, such a row makes any output free. "
                'Correct those cells, or use rts="vrs".',
                where=cells(idle, panel.keys.describe),
            )
        )
    problems.raise_any()


def warn_if_few_units(reference_size: int, model: Model) -> list[str]:
    """The usual rule of thumb: at least max(m s, 3 (m + s)) rows for m inputs and s outputs."""
    inputs, outputs = model.counts[0], sum(model.counts[1:])
    wanted = max(inputs * outputs, 3 * (inputs + outputs))
    if reference_size >= wanted:
        return []
    note = say(
        "Too few units: a frontier here rests on {rows}, and {variables} variables "
        "call for at least {wanted}. Many units will look efficient only because "
        "nothing is comparable with them. Use fewer variables or more units",
        rows=counted(reference_size, "row"),
        variables=inputs + outputs,
        wanted=wanted,
    ) + ("." if model.frontier == "global" else ', or frontier="global".')
    warnings.warn(note, DataWarning, stacklevel=3)
    return [note]
