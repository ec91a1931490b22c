"""`robustness`: how far the ranking depends on choices that could have gone another way."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from numbers import Integral, Real
from typing import Any, NamedTuple, get_args

import numpy as np
import pandas as pd

from ecofrontier.data.checking import checks_passed
from ecofrontier.data.errors import DataError, listing
from ecofrontier.data.executors import AnyExecutor, as_executor, share_out
from ecofrontier.data.panel import Panel
from ecofrontier.data.ranking import ranks_within
from ecofrontier.data.result import Result
from ecofrontier.data.seeds import require_seed
from ecofrontier.data.wording import say
from ecofrontier.dea.efficiency import efficiency
from ecofrontier.dea.evaluation import Evaluator, Points
from ecofrontier.dea.model import (
    Disposability,
    Frontier,
    Measure,
    Orientation,
    Returns,
    choose_model,
)
from ecofrontier.dea.technology import Technology, places_of, reference_sets
from ecofrontier.lp.problem import OPTIMAL, Floats, Integers

NOISE = "measurement error"
MOST_REPLICATIONS = 1000


class Variant(NamedTuple):
    kind: str
    name: str
    scores: Callable[[Panel], Floats]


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
    executor: AnyExecutor = None,
) -> Robustness:
    """Rank again with one thing changed at a time, and give each row's range of ranks.

    What changes is the model, the returns to scale, the frontier, a variable left out, one of the
    most `influential` units left out of the frontier, or the data, by `replications` sets of
    random errors whose standard deviation is the share `noise` of each value. `executor`, a Dask
    client or a `concurrent.futures.Executor`, shares these variants among its workers.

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
    whole = all(isinstance(n, Integral) and int(n) >= 0 for n in (replications, influential))
    share = isinstance(noise, Real) and 0 < float(noise) <= 0.5
    if not (share and whole and replications <= MOST_REPLICATIONS):
        raise DataError(
            "noise is a share above 0 and up to 0.5 (2% is 0.02), replications is a whole number "
            f"from 0 to {MOST_REPLICATIONS:,}, and influential is a whole number, 0 or more."
        )
    if np.bincount(keys.period_codes).max() < 3:
        raise DataError("A ranking needs at least three units in some period.")
    workers = as_executor(executor)
    checks_passed()
    first = efficiency(panel, **choices)
    # The scores behind its ranks: the plain one where super-efficiency has none.
    base = first.scores["score"].fillna(first.summary_scores).to_numpy()
    variants = [
        *_other_choices(panel, choices),
        *_without_variables(panel, choices),
        *(
            Variant("unit left out", str(unit), partial(_without, choices, unit, base))
            for unit in _most_influential(first)[:influential]
        ),
        *(
            Variant(NOISE, f"{draw + 1}", partial(_jostled, choices, noise, [seed, draw]))
            for draw in range(replications)
        ),
    ]
    outcomes = share_out(partial(_attempt, _narrowed(panel)), variants, workers)
    done = [(v, scores) for v, scores in zip(variants, outcomes, strict=True) if scores is not None]
    refused = [v.name for v, scores in zip(variants, outcomes, strict=True) if scores is None]
    rank = ranks_within(base, keys.period_codes)
    others = np.array([ranks_within(scores, keys.period_codes) for _, scores in done])
    others = others.reshape(-1, len(rank))
    every, sizes = pd.DataFrame(np.vstack([rank, others])), np.bincount(keys.period_codes)
    best, worst, count = every.min().to_numpy(), every.max().to_numpy(), sizes[keys.period_codes]
    third = count // 3
    steady = np.select([worst <= third, best > count - third], ["top third", "bottom third"], "")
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
        agreement=named.assign(**_agreement(rank, others, keys.period_codes)),
        variants=keys.table({n: v[chosen_rows] for n, v in detail.items()}, rows[chosen_rows]),
        panel=panel,
    )


def _scores(choices: dict[str, Any], panel: Panel) -> Floats:
    """The scores that `efficiency` ranks by, without its other tables and its warnings."""
    model, values = choose_model(panel, **choices), panel.values
    sets, reference = reference_sets(panel.keys.period_codes, model.frontier)
    points = Points(values, reference, places_of(values), np.arange(len(panel)))
    evaluator = Evaluator(Technology(values, model, sets, points.places))
    plain = evaluator.project(points, model)
    final = evaluator.extend(points, model, plain)
    return np.where(final.outcome == OPTIMAL, final.score, plain.scores.score)


def _narrowed(panel: Panel, without: str | None = None) -> Panel:
    """The panel less a variable, and less the table's other columns, which workers do not need."""
    roles: dict[str, Any] = {
        role: [name for name in getattr(panel, role) if name != without]
        for role in ("inputs", "outputs", "bads")
    }
    frame = panel.frame[[*panel.keys.names, *panel.variables]]
    return Panel(frame, unit=panel.unit, period=panel.period, **roles)


def _attempt(panel: Panel, variant: Variant) -> Floats | None:
    try:
        return variant.scores(panel)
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
            yield Variant(kind, option, partial(_scores, changed))


def _without_variables(panel: Panel, choices: dict[str, Any]) -> Iterator[Variant]:
    for names, fewest in ((panel.inputs, 1), (panel.outputs, 1), (panel.bads, 0)):
        for name in names if len(names) > fewest else ():
            yield Variant("variable left out", str(name), partial(_lacking, choices, name))


def _lacking(choices: dict[str, Any], variable: str, panel: Panel) -> Floats:
    return _scores(choices, _narrowed(panel, without=variable))


def _most_influential(result: Any) -> list[Any]:
    """Units by their share in other units' targets."""
    keys, peers = result.panel.keys, result.peers
    share = peers["weight"] / peers.groupby(keys.names)["weight"].transform("sum")
    totals = share[peers["peer"] != peers[keys.unit]].groupby(peers["peer"]).sum()
    return totals.sort_values(ascending=False, kind="stable").index.tolist()


def _without(choices: dict[str, Any], unit: Any, base: Floats, panel: Panel) -> Floats:
    """The others' scores without the unit. It keeps its own, so that its going moves no rank."""
    kept, scores = (panel.frame[panel.unit] != unit).to_numpy(), base.copy()
    scores[kept] = _scores(choices, panel.with_frame(panel.frame[kept]))
    return scores


def _jostled(choices: dict[str, Any], noise: float, seed: list[int], panel: Panel) -> Floats:
    # Errors are dealt in the order of the values, so that the order of the rows plays no part.
    errors = np.empty(panel.values.shape)
    errors[np.lexsort(panel.values.T)] = np.random.default_rng(seed).normal(0, noise, errors.shape)
    frame = panel.frame.copy()
    frame[list(panel.variables)] = panel.values * np.exp(errors)
    return _scores(choices, panel.with_frame(frame))


def _agreement(rank: Floats, others: Floats, periods: Integers) -> dict[str, Any]:
    """The correlation is Spearman's: tied rows take the middle of their places. Places count as
    shares of their period's size, about its middle, so that the sizes alone correlate nothing.
    """
    shifts = pd.DataFrame(np.abs(others - rank).T)
    every = pd.DataFrame(np.vstack([others, rank]).T).groupby(periods)
    places = (every.rank() - 0.5) / every.transform("count")
    with np.errstate(invalid="ignore", divide="ignore"):  # all ranks can be tied
        correlation = places.iloc[:, :-1].corrwith(places.iloc[:, -1])
    return {"correlation": correlation, "mean_shift": shifts.mean(), "largest_shift": shifts.max()}
