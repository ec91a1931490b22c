"""`composite_index`: many indicators as one score."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
import pandas as pd

from ecofrontier.data.ahp import CONSISTENT, Comparison
from ecofrontier.data.checking import checks_passed
from ecofrontier.data.columns import Names, as_names, find_column, numbers
from ecofrontier.data.errors import DataError, Problems, counted, listing, require_choice
from ecofrontier.data.keys import Keys, labelled
from ecofrontier.data.ranking import ranks_within
from ecofrontier.data.result import Result
from ecofrontier.data.wording import say
from ecofrontier.indices.weighting import (
    WHOLE,
    Hierarchy,
    Weighting,
    ahp_weights,
    critic_weights,
    entropy_weights,
    given_weights,
)
from ecofrontier.lp.problem import Flags, Floats

_WEIGHTINGS = {
    "entropy": "entropy weights",
    "critic": "CRITIC weights",
    "ahp": "AHP weights",
    "equal": "equal weights",
    "given": "given weights",
}
_METHODS = {"sum": "weighted sum", "topsis": "TOPSIS"}
_ROUNDING = 1e-12
_FEWEST_FOR_BREAKS = 5  # periods: with fewer, a steady trend can move half the range in one


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class CompositeIndex(Result):
    """The result of `composite_index`. Its tables are described in docs/indices.md."""

    scores: pd.DataFrame
    weights: pd.DataFrame
    obstacles: pd.DataFrame
    means: pd.DataFrame
    consistency: pd.DataFrame | None
    keys: Keys


def composite_index(
    frame: pd.DataFrame,
    *,
    unit: str,
    period: str | None = None,
    group: str | None = None,
    positive: Names = (),
    negative: Names = (),
    target: Mapping[str, float] | None = None,
    subsystems: Mapping[str, Names] | None = None,
    weights: Weighting | Mapping[str, float] = "entropy",
    comparisons: Sequence[Comparison] = (),
    method: Literal["sum", "topsis"] = "sum",
    frozen_at: int | str | None = None,
    bounds: Mapping[str, tuple[float, float]] | None = None,
) -> CompositeIndex:
    """Combine indicators into a score from 0 to 1 that compares across units and periods.

    Args:
        positive, negative: the indicators of which more is better, and less.
        target: those that are best at a stated value.
        subsystems: each one's indicators or smaller subsystems. Each gets its own score.
        weights: how to find them, or the weights themselves. "ahp" needs `comparisons`, each
            ("a", "b", k) saying that a is k times as important as b.
        method: a weighted sum, or TOPSIS's closeness to the ideal.
        frozen_at: the last period that sets the bounds and weights, so that adding later
            periods revises no earlier score.
        bounds: an indicator's (lowest, highest) value, in place of the data's.

    >>> rows = pd.DataFrame({"city": list("ABC"), "parks": [1, 2, 3], "so2": [9, 1, 5]})
    >>> index = composite_index(rows, unit="city", positive="parks", negative="so2")
    >>> index.scores["score"].tolist()
    [0.0, 0.75, 0.75]
    """
    require_choice("method", method, _METHODS)
    if not isinstance(weights, Mapping):
        require_choice("weights", weights, get_args(Weighting))
    if comparisons and weights != "ahp":
        raise DataError('comparisons are for weights = "ahp". Set that, or remove them.')
    keys = Keys(frame, unit=unit, period=period, group=group)
    table, raw = _indicators(frame, keys, positive, negative, target or {})
    tree, base = Hierarchy(table["indicator"], subsystems or {}), _base_rows(keys, frozen_at)
    table["low"], table["high"] = _range(raw[base])
    for name, (low, high) in (bounds or {}).items():
        if not -np.inf < low < high < np.inf or tree.find(name, "bounds") in tree.subsystems:
            raise DataError(
                f"bounds for {name} must be an indicator's lowest, then highest, value."
            )
        table.loc[table["indicator"] == tree.find(name, "bounds"), ["low", "high"]] = low, high
    unclipped = _scaled(raw, table)
    scaled = unclipped.clip(0, 1)
    varies = np.ptp(scaled[base], axis=0) > _ROUNDING
    weight, consistency = np.zeros(len(table)), None
    if isinstance(weights, Mapping):
        weight = given_weights(tree, weights)
    elif weights == "ahp":
        weight, consistency = ahp_weights(tree, comparisons)
    elif weights == "equal":
        weight = tree.compounded(dict.fromkeys(tree.parent, 1.0))
    elif varies.any():
        find = entropy_weights if weights == "entropy" else critic_weights
        weight[varies] = find(scaled[base][:, varies])
    idle = (table["low"] == table["high"]).to_numpy()
    weight[idle] = 0.0
    for name in (WHOLE, *tree.subsystems):
        if not weight[tree.within(name)].any():
            where = "the index" if name == WHOLE else name
            raise DataError(f"Every indicator of {where} is constant or has weight 0.")
    weight /= weight.sum()
    checks_passed()

    columns = {
        name: _combined(scaled[:, tree.within(name)], weight[tree.within(name)], method)
        for name in (WHOLE, *tree.subsystems)
    }
    rank = ranks_within(columns[WHOLE], keys.period_codes)
    table.insert(1, "weight", weight)
    table["subsystem"] = [tree.parent[name] for name in tree.indicators]
    table["subsystem"] = table["subsystem"].replace(WHOLE, "")
    means = pd.DataFrame(raw, columns=tree.indicators).groupby(keys.period_codes).mean()
    beyond = int((np.abs(unclipped - scaled) > _ROUNDING).sum())
    how = _WEIGHTINGS["given" if isinstance(weights, Mapping) else weights]
    return CompositeIndex(
        name=say("Composite index: {weights}, {method}", weights=how, method=_METHODS[method]),
        settings={"positive": as_names(positive), "negative": as_names(negative), "target": target}
        | {"subsystems": subsystems, "weights": weights, "comparisons": comparisons}
        | {"method": method, "frozen_at": frozen_at, "bounds": bounds},
        notes=_notes(table["indicator"][idle].tolist(), beyond, consistency)
        + _breaks(keys, means, table),
        scores=keys.table({WHOLE: columns[WHOLE], "rank": rank} | columns),
        weights=table,
        obstacles=_obstacles(keys, table, scaled),
        means=labelled({keys.period: keys.periods} if keys.period else {}, means.to_dict("list")),
        consistency=consistency,
        keys=keys,
    )


def _indicators(
    frame: pd.DataFrame, keys: Keys, positive: Names, negative: Names, target: Mapping[str, float]
) -> tuple[pd.DataFrame, Floats]:
    problems, rows, columns = Problems(), {}, []
    kinds = {
        "positive": as_names(positive),
        "negative": as_names(negative),
        "target": tuple(target),
    }
    for direction, names in kinds.items():
        for name in names:
            with problems.collect():
                label = find_column(frame, name, direction)
                if label in rows:
                    raise DataError(f"{label} is named twice among the indicators. Keep one.")
                rows[label] = (label, direction, target[name] if direction == "target" else np.nan)
                columns.append(numbers(frame, label, keys.describe))
    if not np.isfinite(list(target.values())).all():
        problems.add("Each target must be a finite number.")
    if not any(kinds.values()):
        problems.add("There is no indicator. Name some as positive, negative or target.")
    problems.raise_any()
    table = pd.DataFrame(list(rows.values()), columns=["indicator", "direction", "target"])
    return table, np.column_stack(columns)


def _base_rows(keys: Keys, frozen_at: int | str | None) -> Flags:
    if frozen_at is None:
        return np.ones(len(keys), bool)
    labels = [str(period).removesuffix(".0") for period in keys.periods]
    if str(frozen_at) not in labels and keys.yearly:  # dates, or labels such as "2015年"
        labels = [f"{year:.0f}" for year in keys.times]
    if keys.period is None or str(frozen_at) not in labels:
        raise DataError(f"frozen_at must be one of the table's periods, and {frozen_at} is not.")
    if len(labels) > 1:
        keys.require_time_order("Freezing the bounds")
    return keys.period_codes <= labels.index(str(frozen_at))


def _range(raw: Floats) -> tuple[Floats, Floats]:
    """Each column's bounds. Scaling would blow a constant's rounding error up to 0 and 1."""
    low, high = raw.min(axis=0), raw.max(axis=0)
    return low, np.where(high - low > _ROUNDING * np.abs(high), high, low)


def _scaled(raw: Floats, table: pd.DataFrame) -> Floats:
    """From 0 at the worse bound to 1 at the better one, or at the target."""
    low, high, target = (table[name].to_numpy() for name in ("low", "high", "target"))
    span = np.where(high > low, high - low, np.inf)
    farthest = np.maximum(np.abs(high - target), np.abs(low - target))
    near = 1 - np.abs(raw - target) / np.where(farthest > 0, farthest, np.inf)
    rising = np.where(table["direction"] == "positive", raw - low, high - raw) / span
    return np.where(table["direction"] == "target", near, rising)


def _combined(scaled: Floats, weight: Floats, method: str) -> Floats:
    if method == "sum":
        return (scaled @ weight / weight.sum()).clip(0, 1)
    to_best, to_worst = (np.linalg.norm((scaled - ideal) * weight, axis=1) for ideal in (1, 0))
    return to_worst / (to_best + to_worst)


def _obstacles(keys: Keys, table: pd.DataFrame, scaled: Floats) -> pd.DataFrame:
    """Each indicator's share of what keeps a row from a perfect score."""
    shortfall = table["weight"].to_numpy() * (1 - scaled)
    total = shortfall.sum(axis=1, keepdims=True)
    rows, indicators = np.divmod(np.arange(scaled.size), len(table))
    columns = {name: table[name].array.take(indicators) for name in ("indicator", "subsystem")}
    degree = shortfall / np.where(total > 0, total, np.inf)
    return keys.table(columns | {"obstacle": degree.ravel(), "scaled": scaled.ravel()}, rows)


def _breaks(keys: Keys, means: pd.DataFrame, table: pd.DataFrame) -> tuple[str, ...]:
    """Notes on indicators that seem to change their meaning, and so would swamp every trend."""
    if len(means) < _FEWEST_FOR_BREAKS:
        return ()
    notes = []
    for name, low, high in table[["indicator", "low", "high"]].to_numpy():
        levels = means[name].to_numpy()
        at = int(np.abs(np.diff(levels)).argmax())
        if abs(levels[at + 1] - levels[at]) > (high - low) / 2 > 0:
            notes.append(
                say(
                    "The mean of {name} jumps from {before:.4g} to {after:.4g} in {period}, over "
                    "half its range. Check that it is measured alike.",
                    name=name,
                    before=levels[at],
                    after=levels[at + 1],
                    period=keys.periods[at + 1],
                )
            )
    return tuple(notes)


def _notes(constant: list[str], beyond: int, consistency: pd.DataFrame | None) -> tuple[str, ...]:
    notes = (
        [say("Constant indicators have weight 0: {names}.", names=listing(constant))]
        if constant
        else []
    )
    if beyond:
        notes.append(
            say("The fixed bounds cap {values} at 0 or 1.", values=counted(beyond, "value"))
        )
    for name, ratio in consistency.to_numpy() if consistency is not None else ():
        if ratio > CONSISTENT:
            notes.append(
                say(
                    "The comparisons within {name} contradict each other: their consistency ratio "
                    "is {ratio:.2f}, above {limit}. Revise them.",
                    name="the index" if name == WHOLE else name,
                    ratio=ratio,
                    limit=CONSISTENT,
                )
            )
    return tuple(notes)
