"""The public function: its checks, its tables and its notes."""

from dataclasses import dataclass, replace
from functools import partial
from numbers import Integral, Real
from typing import Literal, get_args

import numpy as np
import pandas as pd

from ecofrontier.data.checking import checks_passed
from ecofrontier.data.errors import DataError, Problems, counted, require_choice
from ecofrontier.data.executors import AnyExecutor, as_executor
from ecofrontier.data.panel import Panel
from ecofrontier.data.ranking import ranks_within
from ecofrontier.data.result import Result
from ecofrontier.data.seeds import require_seed
from ecofrontier.data.wording import say
from ecofrontier.dea.evaluation import REASONS, STATUSES, Evaluator, Points
from ecofrontier.dea.model import (
    Disposability,
    Frontier,
    Measure,
    Model,
    Orientation,
    Returns,
    choose_model,
    require_admissible,
    scalable,
    warn_if_few_units,
)
from ecofrontier.dea.projections import words_for
from ecofrontier.dea.technology import Technology, places_of, reference_sets
from ecofrontier.inference.bootstrap import intervals
from ecofrontier.inference.bootstrap.indices import IndexTables, index_tables
from ecofrontier.inference.bootstrap.replicating import Frontiers, Replications, logarithm
from ecofrontier.inference.bootstrap.resampling import (
    Resampler,
    Samples,
    SmoothedSamples,
    Subsamples,
)
from ecofrontier.inference.bootstrap.returns import returns_test
from ecofrontier.lp.problem import Flags, Floats, Integers

Method = Literal["subsampling", "smoothed"]

_FEWEST_UNITS = 5
_MOST_DRAWS = 200_000_000  # rows x replications, of which each takes 4 bytes
_CHEAP_INDICES = 1000  # rows
_SUBSAMPLE_POWER = 0.65  # 20 of 100 units
_MEASURES = {"radial": "radial DEA", "sbm": "SBM", "ddf": "the directional distance"}


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Bootstrap(Result):
    """The result of `bootstrap`. Its tables are described in docs/bootstrap.md."""

    scores: pd.DataFrame
    returns_to_scale: pd.DataFrame | None
    changes: pd.DataFrame | None
    by_period: pd.DataFrame | None
    overall: pd.DataFrame | None
    panel: Panel


def bootstrap(
    panel: Panel,
    *,
    model: Measure = "radial",
    replications: int = 2000,
    method: Method = "subsampling",
    rts: Returns = "vrs",
    orientation: Orientation | None = None,
    frontier: Frontier = "global",
    super_efficiency: bool = False,
    disposability: Disposability | None = None,
    level: float = 0.95,
    subsample: int | None = None,
    productivity: bool | None = None,
    seed: int = 0,
    executor: AnyExecutor = None,
) -> Bootstrap:
    """Correct scores for bias, bound them and productivity indices, and test returns to scale.

    A frontier made of observed units lies inside the true one, so scores are too high. Resampling
    the units shows by how much. Always 0 <= lower <= corrected <= upper <= 1.

    Args:
        model: with `rts`, `orientation`, `frontier` and `disposability`, as in `efficiency`.
        method: "subsampling" (Simar and Wilson 2011) suits every model. "smoothed" (Simar and
            Wilson 1998, 1999) is for oriented radial models, and covers the truth less often.
        super_efficiency: changes `score` alone. True efficiency is never above 1.
        level: how often an interval should hold the truth.
        subsample: the units in each subsample. By default their number to the power 0.65.
        productivity: whether to give intervals for the constant-returns index of this model and
            frontier. By default, where there are changes to measure and at most 1,000 rows.
        executor: a Dask client or a `concurrent.futures.Executor`, to share the replications among
            its workers. The result is the same.

    >>> from ecofrontier.simulation.coverage import Economy
    >>> scores = bootstrap(Economy(units=40).draw(seed=1), replications=200).scores
    >>> bool((scores["lower"] < scores["score"]).all())
    True
    """
    chosen = choose_model(
        panel,
        model=model,
        rts=rts,
        orientation=orientation,
        frontier=frontier,
        super_efficiency=super_efficiency,
        disposability=disposability,
    )
    _check(panel, chosen, method, replications, level, subsample, seed)
    with_indices, notes = _wants_indices(panel, chosen, productivity)
    draws = Replications(replications, seed, as_executor(executor))
    checks_passed()

    values, keys, rows = panel.values, panel.keys, np.arange(len(panel))
    sets, reference = reference_sets(keys.period_codes, frontier)
    notes = [*warn_if_few_units(min(map(len, sets)), chosen), *notes]
    points = Points(values, reference, places_of(values), rows)
    evaluator = Evaluator(Technology(values, chosen, sets, points.places))
    projection = evaluator.project(points, chosen)
    shown, scores = evaluator.extend(points, chosen, projection), projection.scores.score

    plain = replace(chosen, super_efficiency=False)
    frontiers = Frontiers(values, plain, sets)
    size = subsample or round(len(keys.units) ** _SUBSAMPLE_POWER)
    subsamples, smoothed = Subsamples(values, keys, size), method == "smoothed"
    resampler: Resampler = SmoothedSamples(values, keys, plain, scores) if smoothed else subsamples
    errors = draws.of(
        partial(_errors, frontiers, reference, logarithm(scores)),
        resampler.draw,
        width=len(rows),
        programmes=len(rows),
    )
    usable = intervals.usable_share(errors)
    isolated = (scores == 1) & (usable < 0.5)
    if smoothed:
        bounds = intervals.smoothed_intervals(scores, errors, level)
    else:
        scale = subsamples.scale(plain)
        bounds = intervals.subsampling_intervals(scores, errors, level, scale, isolated)
    del errors

    best, worst = intervals.rank_range(bounds, keys.period_codes)
    columns = {"score": shown.score, **bounds._asdict(), "bias": scores - bounds.corrected}
    columns |= {
        "rank": ranks_within(bounds.corrected, keys.period_codes),
        "best_rank": best,
        "worst_rank": worst,
        "isolated": isolated,
        "usable_share": usable,
        "status": words_for(shown.outcome, STATUSES),
        "reason": words_for(shown.outcome, REASONS),
    }
    test, indices = None, IndexTables()
    if scalable(values, plain):
        test = returns_test(panel, plain, draws, level)
    else:
        notes.append(
            "Returns to scale are not tested: constant returns have no meaning with negative "
            "values, or with a row that uses no input."
        )
    if with_indices:
        indices = index_tables(panel, plain, None if smoothed else subsamples, draws, level)
    how = "Smoothed bootstrap (Simar-Wilson)" if smoothed else "Subsampling bootstrap"
    settings = {"method": method, "replications": replications, "level": level}
    settings |= {"subsample": size, "productivity": with_indices, "seed": seed}
    return Bootstrap(
        name=say(
            "{how} of {measure}: {model}",
            how=how,
            measure=_MEASURES[model],
            model=chosen.description,
        ),
        settings=chosen.settings | settings,
        notes=(*notes, *_notes(panel, chosen, smoothed, isolated, np.isnan(bounds.lower))),
        scores=keys.table(columns),
        returns_to_scale=test,
        panel=panel,
        **indices._asdict(),
    )


def _errors(frontiers: Frontiers, reference: Integers, logs: Floats, samples: Samples) -> Floats:
    """How far each row's log score against each sample lies above its own."""
    return logarithm(frontiers.scores(samples, np.arange(len(logs)), reference)) - logs


def _check(
    panel: Panel,
    model: Model,
    method: Method,
    replications: int,
    level: float,
    subsample: int | None,
    seed: int,
) -> None:
    problems, units = Problems(), len(panel.keys.units)
    with problems.collect():
        require_choice("method", method, get_args(Method))
    if method == "smoothed" and (model.measure != "radial" or model.orientation == "none"):
        problems.add(
            'method="smoothed" needs model="radial" with orientation="input" or "output". Use '
            'method="subsampling", which suits every model.'
        )
    if units < _FEWEST_UNITS:
        problems.add(
            f"The bootstrap resamples units, and {panel.keys.unit} names only {units}. It needs "
            f"at least {_FEWEST_UNITS}."
        )
    elif subsample is not None and not _whole(subsample, 2, units // 2):
        problems.add(
            f"subsample cannot be {subsample!r}. Give a whole number of units from 2 to "
            f"{units // 2:,}, which is half of them."
        )
    fewest = 20
    if isinstance(level, Real) and 0.5 <= level < 1:
        fewest = max(fewest, round(1 / (1 - level)))
    else:
        problems.add(f"level cannot be {level!r}. Give a share from 0.5 to below 1, such as 0.95.")
    most = _MOST_DRAWS // max(len(panel), 200)
    if not _whole(replications, fewest, most):
        problems.add(
            f"replications cannot be {replications!r}. At this level and with "
            f"{counted(len(panel), 'row')}, give a whole number from {fewest:,} to {most:,}."
        )
    with problems.collect():
        require_seed(seed)
    problems.raise_any()


def _whole(value: object, least: float, most: float) -> bool:
    return isinstance(value, Integral) and least <= int(value) <= most


def _wants_indices(panel: Panel, model: Model, asked: bool | None) -> tuple[bool, list[str]]:
    """Whether to resample productivity, and a note if a user might expect it in vain."""
    require_choice("productivity", asked, (True, False, None))
    if not asked and (asked is not None or len(panel.keys.periods) < 2):
        return False, []
    try:
        panel.keys.require_time_order("A productivity index")
        require_admissible(panel, replace(model, rts="crs"))
        if not len(panel.keys.links()[1]):
            raise DataError("No unit has rows in two consecutive periods, so nothing changes.")
    except DataError as error:
        if asked:
            raise
        return False, [say("Productivity indices are left out. {reason}", reason=error.problems[0])]
    if asked or len(panel) <= _CHEAP_INDICES:
        return True, []
    return False, [
        say(
            "With over {rows:,} rows, productivity indices are left out to save time. Set "
            "productivity to true to have them.",
            rows=_CHEAP_INDICES,
        )
    ]


def _notes(panel: Panel, model: Model, smoothed: bool, isolated: Flags, lost: Flags) -> list[str]:
    notes = []
    if smoothed:
        notes.append(
            "In simulations the smoothed bootstrap's intervals hold the truth less often than "
            'their level says, above all with many variables. method="subsampling" is safer.'
        )
    if model.super_efficiency:
        notes.append(
            "The column score has super-efficiency scores. The corrected scores and the bounds "
            "are for true efficiency, which is never above 1."
        )
    for rows, what, consequence in (
        (
            isolated & ~lost,
            "A score of 1 rests on too few comparable units",
            "The corrected score there is the other rows' mean, and the interval spans theirs.",
        ),
        (lost, "There is no interval", "There is no score, or no sample gives one."),
    ):
        if rows.any():
            notes.append(
                say(
                    "{what} in {rows}: {named}. {consequence}",
                    what=what,
                    rows=counted(int(rows.sum()), "row"),
                    named=panel.keys.describe_all(rows),
                    consequence=consequence,
                )
            )
    return notes
