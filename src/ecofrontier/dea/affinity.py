"""EBM's epsilon and weights, from how closely the variables move together on the frontier."""

from dataclasses import replace

import numpy as np

from ecofrontier.dea.evaluation import Evaluator, Points
from ecofrontier.dea.model import Model
from ecofrontier.dea.projections import movements
from ecofrontier.dea.technology import Technology, places_of
from ecofrontier.lp.problem import Floats


def calibrated(model: Model, values: Floats) -> Model:
    """An EBM with what the user left open filled in, as Tone and Tsutsui (2010) propose."""
    if model.measure != "ebm" or (model.epsilon and model.weights):
        return model
    projected = _projected(model, values)
    epsilon, weights = [], np.ones(len(model.oriented))
    for side in (model.oriented & model.roles[0], model.oriented & ~model.roles[0]):
        count = int(side.sum())
        if count < 2:
            epsilon.append(0.0)
            continue
        eigenvalues, vectors = np.linalg.eigh(affinities(projected[:, side]))
        epsilon.append(float(np.clip((count - eigenvalues[-1]) / (count - 1), 0, 1)))
        # Projecting the ones also settles a repeated eigenvalue, as when no two have affinity.
        leading = vectors[:, eigenvalues > eigenvalues[-1] - 1e-9]
        weights[side] = leading @ leading.sum(axis=0)
    return replace(
        model, epsilon=model.epsilon or tuple(epsilon), weights=model.weights or tuple(weights)
    )


def affinities(values: Floats) -> Floats:
    """1 for columns that are proportional, and 0 for those whose ratio is at its two extremes.

    >>> affinities(np.array([[1.0, 2, 4], [4, 8, 1]])).round(9).tolist()
    [[1.0, 1.0, 0.0], [1.0, 1.0, 0.0], [0.0, 0.0, 1.0]]
    """
    logs = np.log(values.T)
    ratios = logs[:, None] - logs
    deviation = np.abs(ratios - ratios.mean(axis=2, keepdims=True)).mean(axis=2)
    extent = np.ptp(ratios, axis=2)
    return np.maximum(1 - 2 * deviation / np.where(extent > 1e-9, extent, np.inf), 0.0)


def _projected(model: Model, values: Floats) -> Floats:
    """Each row on the variable-returns frontier of all rows, by the sum of relative slacks."""
    # What is negative is not measured here either, and so may be fixed.
    fixed = np.flatnonzero(~model.discretionary | (values < 0).any(axis=0))
    additive = Model("nddf", "vrs", "none", "global", False, "strong", model.counts)
    additive = replace(additive, fixed=tuple(fixed))
    rows = np.arange(len(values))
    points = Points(values, np.zeros_like(rows), places_of(values), rows)
    technology = Technology(values, additive, [rows], points.places)
    projection = Evaluator(technology).project(points, additive)
    _, slack = movements(values, additive, projection, values)
    return (values + slack)[~np.isnan(projection.scores.score)]
