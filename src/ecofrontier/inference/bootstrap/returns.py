"""The test of constant against variable returns to scale."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from ecofrontier.data.panel import Panel
from ecofrontier.dea.model import Model
from ecofrontier.dea.technology import reference_sets
from ecofrontier.inference.bootstrap.intervals import known_mean
from ecofrontier.inference.bootstrap.replicating import Frontiers, Replications, logarithm
from ecofrontier.inference.bootstrap.resampling import Samples
from ecofrontier.lp.problem import Flags, Floats, Integers

_REPLICATIONS = 199  # or more where the level needs it
_STRATUM = 10  # units


def returns_test(
    panel: Panel, model: Model, replications: Replications, level: float
) -> pd.DataFrame:
    """Is scale efficiency lower than it would be if size did not matter?

    Under constant returns any unit could have had any other's size, so the samples give each unit
    another's. That changes no constant-returns score. Simar and Wilson's (2011) subsampling test
    needs the asymptotic rate, which fails with many variables: it then rejects far too often.
    """
    values, rows = panel.values, np.arange(len(panel))
    sets, reference = reference_sets(panel.keys.period_codes, model.frontier)
    variable, constant = (Frontiers(values, replace(model, rts=r), sets) for r in ("vrs", "crs"))
    original = constant.original()
    unscaled = logarithm(constant.scores(original, rows, reference))
    scale_efficiency = partial(_scale_efficiency, variable, reference, unscaled)
    observed = scale_efficiency(original).item()
    count = min(replications.count, max(_REPLICATIONS, round(10 / (1 - level)) - 1))
    # Waste distorts the size of the side that it falls on: wasted inputs make the largest users
    # the least efficient. An orientation is no evidence of where it falls, so both must agree.
    outcomes = []
    for side in model.roles[:2]:
        drawn = replace(replications, count=count).of(
            scale_efficiency, _Resized(panel, model, side).draw, width=1, programmes=len(rows)
        )[0]
        as_low = count - (drawn > observed + 1e-6).sum()
        outcomes.append(((1 + as_low) / (1 + count), float(drawn.mean())))
    p_value, expected = max(outcomes)
    return pd.DataFrame(
        {
            "hypothesis": ["constant returns to scale"],
            "scale_efficiency": observed,
            "expected": expected,
            "p_value": p_value,
            "p_value_by_inputs": outcomes[0][0],
            "p_value_by_outputs": outcomes[1][0],
            "rejected": p_value <= round(1 - level, 9),
            "replications": count,
        }
    )


def _scale_efficiency(
    variable: Frontiers, reference: Integers, unscaled: Floats, samples: Samples
) -> Floats:
    """Each sample's geometric mean, given the rows' log scores under constant returns."""
    rows = np.arange(len(reference))
    scaled = logarithm(variable.scores(samples, rows, reference, moved=True))
    return np.exp(known_mean(unscaled - scaled))[:, None]


class _Resized:
    """The panel with sizes, measured by the variables of one `side`, shuffled among its units.

    An unusual mix reaches the frontier at any size, so sizes are exchanged only within strata of
    units whose mixes are about as unusual.
    """

    def __init__(self, panel: Panel, model: Model, side: Flags) -> None:
        self._values, self._units = values, units = panel.values, panel.keys.unit_codes
        least = np.min(values, axis=0, where=values > 0, initial=values.max())
        logs = np.log(np.maximum(values, least))
        logs = np.array([np.bincount(units, column) for column in logs.T]) / np.bincount(units)
        logs -= logs.mean(axis=1, keepdims=True)
        self._sizes = np.exp(logs[side].mean(axis=0))
        outputs, count = model.roles[1], len(self._sizes)
        unusual = logs[outputs].var(axis=0) + logs[~outputs].var(axis=0)
        ranks = rankdata(unusual.round(9), method="min") - 1
        self._strata = ranks * max(1, count // _STRATUM) // count
        self._places = np.argsort(np.argsort(self._strata, kind="stable"))

    def draw(self, rng: np.random.Generator, count: int) -> Samples:
        shuffled = np.argsort(self._strata + rng.random((count, len(self._sizes))), axis=1)
        factors = (self._sizes[shuffled[:, self._places]] / self._sizes)[:, self._units]
        moved = (factors[:, :, None] * self._values).reshape(-1, self._values.shape[1])
        rows = np.arange(len(moved)).reshape(count, -1)
        return Samples(moved, rows, np.ones(rows.shape, bool))
