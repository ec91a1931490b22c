"""The options of `efficiency` and `productivity` that name variables or tune one model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import reduce
from numbers import Integral, Real
from operator import add
from typing import Any

import numpy as np
import pandas as pd

from ecofrontier.data.ahp import Comparison
from ecofrontier.data.columns import Names, as_names, cells, find_column, numbers
from ecofrontier.data.errors import DataError, Problems, counted, listing, require_choice
from ecofrontier.data.panel import Panel
from ecofrontier.data.wording import Text, say, typed
from ecofrontier.dea.combinations import require_meaning
from ecofrontier.dea.model import SLACK_SUMS, TRANSLATABLE, Model, require_admissible
from ecofrontier.dea.restrictions import Restriction, position_of, price_bounds
from ecofrontier.lp.problem import Floats, Integers

_WINDOW = 3


@dataclass(frozen=True, kw_only=True)
class Options:
    """As the user gave them. `efficiency` describes each."""

    window: int | None = None
    group_frontiers: bool = False
    fixed: Names = ()
    weights: Mapping[str, float] | None = None
    epsilon: float | None = None
    restrictions: Sequence[Restriction] = ()
    comparisons: Sequence[Comparison] = ()
    input_prices: Mapping[str, float | str] | None = None
    cross_efficiency: str | None = None

    def __post_init__(self) -> None:
        # Weights are often another result's column, and names a slice of a table's.
        for field in fields(self):
            value = getattr(self, field.name)
            if isinstance(value, pd.Series) and field.name in ("weights", "input_prices"):
                object.__setattr__(self, field.name, value.to_dict())
            elif isinstance(value, pd.Series | pd.Index | np.ndarray):
                object.__setattr__(self, field.name, value.tolist())

    @property
    def given(self) -> dict[str, Any]:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {
            name: value
            for name, value in values.items()
            if (value is not None if name in ("window", "epsilon") else value)
        }

    @property
    def description(self) -> str:
        """What a method's name must add, after a comma."""
        parts = {
            ", within groups": self.group_frontiers,
            say(", {names} fixed", names=listing(as_names(self.fixed))): self.fixed,
            ", weighted variables": self.weights,
            ", restricted weights": self.restrictions or self.comparisons,
        }
        return reduce(add, (words for words, applies in parts.items() if applies), Text(str))


def refine(panel: Panel, model: Model, options: Options, raw_slacks: bool = False) -> Model:
    """The model with its options, checked against the panel."""
    require_choice("group_frontiers", options.group_frontiers, (True, False))
    require_meaning(model, options.given)
    fixed = {position_of(panel, name, "fixed") for name in as_names(options.fixed)}
    model = replace(model, fixed=tuple(sorted(fixed)))
    _require_something_to_measure(model)
    require_admissible(panel, model)
    values = panel.values
    weights = _weights(panel, model, options.weights)
    if model.measure in TRANSLATABLE:
        spread = values.std(axis=0) if model.measure == "additive" else np.ptp(values, axis=0)
        spread = np.where(np.ptp(values, axis=0) > 0, spread, np.abs(values[0]) + (values[0] == 0))
        ideal = (values * model.better).max(axis=0) * model.better
        model = replace(model, spread=tuple(spread), ideal=tuple(ideal))
        if raw_slacks and model.measure == "additive":
            weights = tuple(spread * (weights or 1.0))
    if model.measure == "ebm":
        model = replace(model, epsilon=_epsilon(panel, model, options.epsilon))
    if model.measure == "cost":
        model = replace(model, input_prices=_input_prices(panel, model, options.input_prices or {}))
    if model.frontier == "window":
        model = replace(model, window=_window(panel, options.window))
    bounds = price_bounds(panel, model, options.restrictions, options.comparisons)
    return replace(model, weights=weights, bounds=bounds)


def group_codes(panel: Panel) -> Integers:
    if panel.group is None:
        raise DataError('group_frontiers needs groups. Name their column, as in group="region".')
    codes, _ = panel.keys.column(panel.group, np.arange(len(panel))).factorize()
    if codes.min() < 0:
        where = cells(codes < 0, panel.keys.describe)
        raise DataError(f"{panel.group} is missing {where}. group_frontiers needs every group.")
    return np.asarray(codes, np.int64)


def _require_something_to_measure(model: Model) -> None:
    sides = [(model.oriented & side).any() for side in (model.input_side, ~model.input_side)]
    if not any(sides):
        raise DataError(
            "fixed names every variable that this orientation measures, so nothing could improve. "
            "Fix fewer, or choose another orientation."
        )
    if model.measure == "radial" and model.orientation == "none" and not all(sides):
        side = "input" if sides[0] else "output"
        raise DataError(f'fixed leaves only one side to measure. Use orientation="{side}".')


def _positive(value: object) -> bool:
    return isinstance(value, Real) and 0 < float(value) < np.inf


def _shown(value: object) -> str:
    return f'the text "{value}"' if isinstance(value, str) else str(value)


def _by_position(panel: Panel, given: Mapping[str, Any], keyword: str) -> dict[int, Any]:
    if not isinstance(given, Mapping):
        raise DataError(f'{keyword} must name its variables, as in {{"{panel.inputs[0]}": 2}}.')
    return {position_of(panel, name, keyword): value for name, value in given.items()}


def _weights(panel: Panel, model: Model, given: Mapping[str, float] | None) -> tuple[float, ...]:
    if not given:
        if model.measure != "nddf":
            return (1.0,) * len(panel.variables) if model.measure in SLACK_SUMS else ()
        # Inputs, outputs and bads count equally, as in Zhou, Ang and Wang (2012).
        roles = [role & model.oriented for role in model.roles if (role & model.oriented).any()]
        return tuple(np.mean([role / role.sum() for role in roles], axis=0))
    weights = np.ones(len(panel.variables))
    for i, weight in _by_position(panel, given, "weights").items():
        name = panel.variables[i]
        if not _positive(weight):
            raise DataError(
                f"weights: {name} must have a number above 0, not {_shown(weight)}. To leave it "
                "out of the score, name it in fixed."
            )
        if not model.oriented[i]:
            raise DataError(
                f"weights: {name} is fixed, or on the side that this orientation does not measure, "
                "so its weight would have no effect. Remove it, or change the orientation."
            )
        weights[i] = weight
    return tuple(weights)


def _epsilon(panel: Panel, model: Model, given: float | None) -> tuple[float, ...]:
    problems = Problems()
    if given is not None and not (isinstance(given, Real) and 0 <= given <= 1):
        problems.add(f"epsilon must be from 0 to 1, not {_shown(given)}.")
    zero = (panel.values == 0) & model.oriented
    for i in np.flatnonzero(zero.any(axis=0)):
        problems.add(
            say(
                "{name} is zero {where}. EBM compares the logarithms of what it measures. "
                'Use model="sbm", which allows zeros.',
                name=typed(panel.variables[i]),
                where=cells(zero[:, i], panel.keys.describe),
            )
        )
    problems.raise_any()
    return () if given is None else (given, given)


def _input_prices(panel: Panel, model: Model, given: Mapping[str, float | str]) -> Floats:
    named = _by_position(panel, given, "input_prices")
    if others := [panel.variables[i] for i in named if not model.roles[0][i]]:
        raise DataError(f"input_prices names {listing(others)}. Only inputs have a price here.")
    if absent := [panel.variables[i] for i in np.flatnonzero(model.oriented) if i not in named]:
        raise DataError(
            f'model="cost" needs input_prices for {listing(absent)}. Give each input a number, or '
            "the name of the column that holds its price."
        )
    varying = any(isinstance(price, str) for price in named.values())
    prices = np.zeros((len(panel) if varying else 1, len(panel.variables)))
    for i, price in named.items():
        if isinstance(price, str):
            label = find_column(panel.frame, price, "input_prices")
            column = prices[:, i] = numbers(panel.frame, label, panel.keys.describe)
            if column.min() <= 0:
                where = cells(column <= 0, panel.keys.describe, column.item)
                raise DataError(f"{label} is not above 0 {where}. Correct those prices.")
        elif _positive(price):
            prices[:, i] = price
        else:
            raise DataError(f"input_prices: {panel.variables[i]} must cost above 0, not {price}.")
    return prices


def _window(panel: Panel, given: int | None) -> int:
    periods = len(panel.keys.periods)
    window = min(_WINDOW, periods) if given is None else given
    if not (isinstance(window, Integral) and 1 <= window <= periods):
        raise DataError(
            f"window must be a whole number from 1 to the panel's {counted(periods, 'period')}, "
            f"not {_shown(window)}."
        )
    return int(window)
