"""The test of constant against variable returns to scale."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from ecofrontier.data.panel import Panel
from ecofrontier.dea.model import Model
from ecofrontier.dea.technology import reference_sets
from ecofrontier.inference.bootstrap.intervals import known_mean
from ecofrontier.inference.bootstrap.replicating import Frontiers, Replications, logarithm
from ecofrontier.inference.bootstrap.resampling import Samples
from ecofrontier.lp.problem import Floats, Integers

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
    values, units, rows = panel.values, panel.keys.unit_codes, np.arange(len(panel))
    sets, reference = reference_sets(panel.keys.period_codes, model.frontier)
    variable, constant = (Frontiers(values, replace(model, rts=r), sets) for r in ("vrs", "crs"))
    original = constant.original()
    unscaled = logarithm(constant.scores(original, rows, reference))
    sizes, strata = _sizes_and_strata(panel, model)
    places = np.argsort(np.argsort(strata, kind="stable"))

    def resized(rng: np.random.Generator, count: int) -> Samples:
        donors = np.argsort(strata + rng.random((count, len(sizes))), axis=1)[:, places]
        factors = (sizes[donors] / sizes)[:, units]
        moved = (factors[:, :, None] * values).reshape(-1, values.shape[1])
        return Samples(moved, np.arange(len(moved)).reshape(count, -1), factors > 0)

    def scale_efficiency(samples: Samples) -> Floats:
        scaled = logarithm(variable.scores(samples, rows, reference, moved=True))
        return np.exp(known_mean(unscaled - scaled))[:, None]

    observed = scale_efficiency(original).item()
    count = min(replications.count, max(_REPLICATIONS, round(10 / (1 - level)) - 1))
    drawn = replace(replications, count=count).of(
        scale_efficiency, resized, width=1, programmes=len(rows)
    )[0]
    p_value = (1 + (~(drawn > observed + 1e-6)).sum()) / (1 + count)
    return pd.DataFrame(
        {
            "hypothesis": ["constant returns to scale"],
            "scale_efficiency": observed,
            "expected": float(drawn.mean()),
            "p_value": p_value,
            "rejected": p_value <= round(1 - level, 9),
            "replications": count,
        }
    )


def _sizes_and_strata(panel: Panel, model: Model) -> tuple[Floats, Integers]:
    """Each unit's size, and its stratum of units whose mixes are about as unusual.

    Size is measured by the variables that the model holds fixed, since waste swells the rest, or
    else by the inputs. Strata matter because an unusual mix reaches the frontier at any size.
    """
    units = panel.keys.unit_codes
    least = np.min(panel.values, axis=0, where=panel.values > 0, initial=panel.values.max())
    logs = np.log(np.maximum(panel.values, least))
    logs = np.array([np.bincount(units, column) for column in logs.T]) / np.bincount(units)
    logs -= logs.mean(axis=1, keepdims=True)
    sizes = logs[model.roles[0] if model.oriented.all() else ~model.oriented].mean(axis=0)
    unusual = sum(logs[side].var(axis=0) for side in (model.roles[1], ~model.roles[1]))
    ranks = rankdata(np.round(unusual, 9), method="min") - 1
    return np.exp(sizes), ranks * max(1, len(sizes) // _STRATUM) // len(sizes)
