"""Intervals for productivity indices, and for their means."""

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from ecofrontier.data.keys import labelled
from ecofrontier.data.panel import Panel
from ecofrontier.dea.model import Model
from ecofrontier.dea.technology import reference_sets
from ecofrontier.inference.bootstrap.intervals import index_intervals, known_mean
from ecofrontier.inference.bootstrap.replicating import Frontiers, Replications, logarithm
from ecofrontier.inference.bootstrap.resampling import (
    Resampler,
    Samples,
    SmoothedSamples,
    Subsamples,
)
from ecofrontier.lp.problem import Floats, Integers

INDICES = ("tfp", "efficiency_change", "technical_change")


class IndexTables(NamedTuple):
    changes: pd.DataFrame | None = None
    by_period: pd.DataFrame | None = None
    overall: pd.DataFrame | None = None


@dataclass(frozen=True, eq=False)
class _LogIndices:
    frontiers: Frontiers
    wanted: tuple[Integers, Integers]  # the rows to score, and the set for each
    own: tuple[Integers, Integers]  # in `wanted`: each change's two rows on their own frontiers
    across: Integers  # and on the other frontiers
    pooled: bool

    def __call__(self, samples: Samples, less: Floats | float = 0.0) -> Floats:
        """(samples, 2 x changes): each change in productivity, then each in efficiency."""
        logs = logarithm(self.frontiers.scores(samples, *self.wanted))
        catching_up = logs[:, self.own[1]] - logs[:, self.own[0]]
        change = logs[:, self.across[1]] - logs[:, self.across[0]]
        tfp = change if self.pooled else (catching_up + change) / 2
        return np.hstack([tfp, np.where(np.isnan(tfp), np.nan, catching_up)]) - less


def index_tables(
    panel: Panel,
    model: Model,
    subsamples: Subsamples | None,
    replications: Replications,
    level: float,
) -> IndexTables:
    """The indices of `productivity` with intervals: from smoothed samples, or `subsamples`."""
    keys, model = panel.keys, replace(model, rts="crs", super_efficiency=False)
    earlier, later = keys.links()
    periods, everyone = keys.period_codes, np.arange(len(panel))
    pooled = model.frontier == "global"
    sets, _ = reference_sets(periods, "period" if pooled else model.frontier)
    # Every row on its own period's frontier, then the rows on the other frontiers.
    if pooled:
        rows, against = [everyone, everyone], [periods, np.full(len(panel), len(sets))]
        sets, across = [*sets, everyone], len(panel) + np.array([earlier, later])
    else:
        rows, against = [everyone, earlier, later], [periods, periods[later], periods[earlier]]
        across = len(panel) + np.arange(2 * len(later)).reshape(2, -1)
    frontiers = Frontiers(panel.values, model, sets)
    wanted = np.concatenate(rows), np.concatenate(against)
    log_indices = _LogIndices(frontiers, wanted, (earlier, later), across, pooled)

    original = frontiers.original()
    resampler: Resampler = subsamples or SmoothedSamples(
        panel.values, keys, model, frontiers.scores(original, everyone, periods)[0]
    )
    observed = log_indices(original)[0]
    errors = replications.of(
        partial(log_indices, less=observed),
        resampler.draw,
        width=len(observed),
        programmes=len(wanted[0]),
    )
    scale = resampler.scale(model)

    def columns(groups: list[np.ndarray] | None) -> dict[str, Floats]:
        """Each change's indices, or the geometric means over each group of changes."""
        found: dict[str, Floats] = {}
        for name, *each in zip(INDICES, _parts(observed), _parts(errors), strict=True):
            logs, drawn = each
            if groups is not None:
                logs = np.concatenate([known_mean(logs[None, group]) for group in groups])
                drawn = np.array([known_mean(drawn[group].T) for group in groups])
            bounds = index_intervals(logs, drawn, level, scale)._asdict()
            found |= {name: np.exp(logs)} | {f"{name}_{k}": v for k, v in bounds.items()}
        return found

    ends = np.unique(periods[later])
    by_period = columns([periods[later] == end for end in ends])
    return IndexTables(
        changes=keys.table(columns(None), later),
        by_period=labelled({str(keys.period): keys.periods.take(ends)}, by_period),
        overall=pd.DataFrame(columns([np.arange(len(later))])),
    )


def _parts(logs: Floats) -> tuple[Floats, Floats, Floats]:
    tfp, catching_up = np.split(logs, 2)
    return tfp, catching_up, tfp - catching_up
