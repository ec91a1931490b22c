"""`robustness`: how far the ranking depends on choices that could have gone another way."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, get_args

import numpy as np
import pandas as pd

from ecofrontier.data.checking import checks_passed
from ecofrontier.data.errors import DataError, DataWarning, listing
from ecofrontier.data.panel import Panel
from ecofrontier.data.ranking import ranks_within
from ecofrontier.data.result import Result
from ecofrontier.data.seeds import require_seed
from ecofrontier.data.wording import say
from ecofrontier.dea.efficiency import efficiency
from ecofrontier.dea.model import (
    Disposability,
    Frontier,
    Measure,
    Orientation,
    Returns,
    choose_model,
)
from ecofrontier.lp.parallel import spread
from ecofrontier.lp.problem import Floats, Integers

NOISE = "measurement error"
MOST_REPLICATIONS = 1000


class Variant(NamedTuple):
    kind: str
    name: str
    scores: Callable[[], Floats]


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Robustness(Result):
    """The result of `robustness`. Its tables are described in docs/robustness.md."""

    ranks: pd.DataFrame
    agreement: pd.DataFrame
    variants: pd.DataFrame
    panel: Panel


def robustness(
    panel: Panel,
    *,
    noise: float = 0.02,
    replications: int = 40,
    influential: int = 5,
    model: Measure = "sbm",
    rts: Returns = "vrs",
    orientation: Orientation | None = None,
    frontier: Frontier = "global",
    super_efficiency: bool = False,
    disposability: Disposability | None = None,
    seed: int = 0,
) -> Robustness:
    """Rank again with one thing changed at a time, and give each row's range of ranks.

    What changes is the model, the returns to scale, the frontier, a variable left out, one of the
    most `influential` units left out of the frontier, or the data, by `replications` sets of
    random errors whose standard deviation is the share `noise` of each value.

    >>> rows = pd.DataFrame({"city": list("ABCD"), "x": 1, "y": [8, 4, 2, 1]})
    >>> found = robustness(Panel(rows, unit="city", inputs="x", outputs="y"), rts="crs",
    ...                    replications=0, influential=0)
    >>> found.ranks["worst_rank"].tolist()
    [1.0, 2.0, 3.0, 4.0]
    """
    choices: dict[str, Any] = {"model": model, "rts": rts, "orientation": orientation}
    choices |= {"frontier": frontier, "disposability": disposability}
    choices["super_efficiency"] = super_efficiency
    chosen, keys = choose_model(panel, **choices), panel.keys
    require_seed(seed)
    if not (0 < noise <= 0.5 and 0 <= replications <= MOST_REPLICATIONS and influential >= 0):
        raise DataError(
            "noise is a share above 0 and up to 0.5 (2% is 0.02), replications runs from 0 to "
            f"{MOST_REPLICATIONS:,}, and influential is 0 or more."
        )
    if np.bincount(keys.period_codes).max() < 3:
        raise DataError("A ranking needs at least three units in some period.")
    checks_passed()
    first = efficiency(panel, **choices)
    base = _ranked_by(first)
    variants = [
        *_other_choices(panel, choices),
        *_without_variables(panel, choices),
        *(
            Variant("unit left out", str(unit), partial(_without, panel, choices, unit, base))
            for unit in _most_influential(first)[:influential]
        ),
        *(
            Variant(NOISE, f"{draw + 1}", partial(_jostled, panel, choices, noise, [seed, draw]))
            for draw in range(replications)
        ),
    ]
    with warnings.catch_warnings(action="ignore", category=DataWarning):
        outcomes = spread(_attempt, variants)
    done = [(v, scores) for v, scores in zip(variants, outcomes, strict=True) if scores is not None]
    refused = [v.name for v, scores in zip(variants, outcomes, strict=True) if scores is None]
    rank = ranks_within(base, keys.period_codes)
    others = np.array([ranks_within(scores, keys.period_codes) for _, scores in done])
    others = others.reshape(-1, len(rank))
    every, sizes = pd.DataFrame(np.vstack([rank, others])), np.bincount(keys.period_codes)
    best, worst, count = every.min().to_numpy(), every.max().to_numpy(), sizes[keys.period_codes]
    steady = np.select(
        [worst <= count / 3, best > 2 * count / 3], ["top third", "bottom third"], ""
    )
    shifts = np.abs(others - rank)
    columns = {"rank": rank, "best_rank": best, "worst_rank": worst, "always": steady}
    kinds = np.array(["", *(variant.kind for variant, _ in done)])
    moves = np.vstack([np.zeros(len(rank)), np.nan_to_num(shifts)])
    columns["most_moved_by"] = kinds[moves.argmax(axis=0)]
    named = pd.DataFrame([variant[:2] for variant, _ in done], columns=["kind", "variant"])
    which, rows = np.divmod(np.arange(others.size), len(rank))
    detail = {name: named[name].array.take(which) for name in named}
    detail |= {"score": np.ravel([scores for _, scores in done]), "rank": others.ravel()}
    chosen_rows = np.asarray(detail["kind"] != NOISE)
    note = say("These data do not allow the variants {names}.", names=listing(refused))
    return Robustness(
        name=say("Robustness of the ranking by {name}", name=first.name),
        settings=chosen.settings
        | {"noise": noise, "replications": replications, "influential": influential, "seed": seed},
        notes=(note,) if refused else (),
        ranks=keys.table(columns),
        agreement=named.assign(**_agreement(rank, others, count)),
        variants=keys.table({n: v[chosen_rows] for n, v in detail.items()}, rows[chosen_rows]),
        panel=panel,
    )


def _ranked_by(result: Any) -> Floats:
    """The scores behind a result's ranks: the plain one where super-efficiency has none."""
    return result.scores["score"].fillna(result.summary_scores).to_numpy()


def _scores(panel: Panel, choices: dict[str, Any]) -> Floats:
    return _ranked_by(efficiency(panel, **choices))


def _attempt(variant: Variant) -> Floats | None:
    try:
        return variant.scores()
    except DataError:  # such as constant returns with negative values
        return None


def _other_choices(panel: Panel, choices: dict[str, Any]) -> Iterator[Variant]:
    frontiers = get_args(Frontier) if len(panel.keys.periods) > 1 else ()
    for kind, keyword, options in (
        ("model", "model", get_args(Measure)),
        ("returns to scale", "rts", ("crs", "vrs")),
        ("frontier", "frontier", frontiers),
    ):
        for option in (option for option in options if option != choices[keyword]):
            # Another model brings its own usual orientation and treatment of bads.
            usual = {"orientation": None, "disposability": None} if keyword == "model" else {}
            changed = choices | usual | {keyword: option}
            yield Variant(kind, option, partial(_scores, panel, changed))


def _without_variables(panel: Panel, choices: dict[str, Any]) -> Iterator[Variant]:
    roles = {"inputs": panel.inputs, "outputs": panel.outputs, "bads": panel.bads}
    for role, names in roles.items():
        for name in names if role == "bads" or len(names) > 1 else ():
            fewer: dict[str, Any] = roles | {role: [other for other in names if other != name]}
            smaller = Panel(panel.frame, unit=panel.unit, period=panel.period, **fewer)
            yield Variant("variable left out", str(name), partial(_scores, smaller, choices))


def _most_influential(result: Any) -> list[Any]:
    """Units by their share in other units' targets."""
    keys, peers = result.panel.keys, result.peers
    share = peers["weight"] / peers.groupby(keys.names)["weight"].transform("sum")
    totals = share[peers["peer"] != peers[keys.unit]].groupby(peers["peer"]).sum()
    return totals.sort_values(ascending=False, kind="stable").index.tolist()


def _without(panel: Panel, choices: dict[str, Any], unit: Any, base: Floats) -> Floats:
    """The others' scores without the unit. It keeps its own, so that its going moves no rank."""
    kept, scores = (panel.frame[panel.unit] != unit).to_numpy(), base.copy()
    scores[kept] = _scores(panel.with_frame(panel.frame[kept]), choices)
    return scores


def _jostled(panel: Panel, choices: dict[str, Any], noise: float, seed: list[int]) -> Floats:
    # Errors are dealt in the order of the values, so that the order of the rows plays no part.
    errors = np.empty(panel.values.shape)
    errors[np.lexsort(panel.values.T)] = np.random.default_rng(seed).normal(0, noise, errors.shape)
    frame = panel.frame.copy()
    frame[list(panel.variables)] = panel.values * np.exp(errors)
    return _scores(panel.with_frame(frame), choices)


def _agreement(rank: Floats, others: Floats, count: Integers) -> dict[str, Any]:
    """Ranks are compared as shares of their period's size."""
    shifts = pd.DataFrame(np.abs(others - rank).T)
    with np.errstate(invalid="ignore", divide="ignore"):  # all ranks can be tied
        correlation = pd.DataFrame((others / count).T).corrwith(pd.Series(rank / count))
    return {"correlation": correlation, "mean_shift": shifts.mean(), "largest_shift": shifts.max()}
