"""Scoring rows that took no part in a frontier."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ecofrontier.dea.evaluation import Evaluator, Points, Scores
from ecofrontier.dea.model import Model
from ecofrontier.dea.technology import Technology, places_of
from ecofrontier.lp.problem import NOBODY, Floats, Integers


def score_against(
    reference: Floats,
    model: Model,
    values: Floats,
    sets: Sequence[Integers] | None = None,
    chosen: Integers | None = None,
) -> Scores:
    """Each row's score against the frontier of `reference`, which is above 1 beyond it.

    With `sets` of reference rows, each row is measured against the set `chosen` for it.
    """
    model = replace(model, super_efficiency=False)
    technology = Technology(
        reference, model, sets or [np.arange(len(reference))], places_of(reference)
    )
    chosen = np.zeros(len(values), np.int64) if chosen is None else chosen
    points = Points(values, chosen, places_of(values), np.full(len(values), NOBODY))
    return Evaluator(technology).score(points, model)
