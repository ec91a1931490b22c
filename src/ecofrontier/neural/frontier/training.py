"""From a panel's rows to a `FrontierModel`, by either method."""

import warnings
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

import numpy as np

from ecofrontier.data.panel import Panel
from ecofrontier.dea.evaluation import Evaluator, Points
from ecofrontier.dea.model import choose_model
from ecofrontier.dea.technology import Technology, places_of
from ecofrontier.lp.problem import NOBODY, Floats, Integers
from ecofrontier.neural.frontier import posterior
from ecofrontier.neural.frontier.model import (
    Ensemble,
    FrontierModel,
    features,
    log_mix,
    logarithms,
    polar,
)
from ecofrontier.neural.network import Network

Method = Literal["monotone", "paper"]


def _steady(values: Floats) -> Floats:
    """Drop the last bits, in which a change of units shows and which a chain would amplify."""
    return np.round(values * 2.0**24) / 2.0**24


@dataclass(frozen=True)
class Rows:
    """Some of a panel's rows, in an order that depends on their numbers alone."""

    panel: Panel
    positions: Integers  # in the panel
    x: Floats  # inputs, then bads
    y: Floats

    @classmethod
    def of(cls, panel: Panel) -> Self:
        ends = np.cumsum([len(panel.inputs), len(panel.outputs)])
        inputs, y, bads = np.hsplit(panel.values, ends)
        order = np.lexsort((panel.keys.period_codes, *panel.values.T))
        return cls(panel, order, np.hstack([inputs, bads])[order], y[order])

    def take(self, chosen: np.ndarray) -> "Rows":
        return Rows(self.panel, self.positions[chosen], self.x[chosen], self.y[chosen])

    @property
    def units(self) -> Integers:
        """Each row's unit, numbered in order of first appearance here."""
        codes = self.panel.keys.unit_codes[self.positions]
        _, first, which = np.unique(codes, return_index=True, return_inverse=True)
        return np.argsort(np.argsort(first))[which]


def dea_scores(rows: Rows, reference: Rows) -> Floats:
    """Output-oriented BCC scores with bads as inputs: NaN where the reference has no peer."""
    panel = rows.panel
    as_inputs = Panel(
        panel.frame,
        unit=panel.unit,
        period=panel.period,
        inputs=panel.inputs + panel.bads,
        outputs=panel.outputs,
    )
    model = choose_model(
        as_inputs,
        model="radial",
        rts="vrs",
        orientation="output",
        frontier="global",
        super_efficiency=False,
        disposability=None,
    )
    values, at = as_inputs.values, rows.positions
    places = places_of(values)
    members = np.where(np.isin(at, reference.positions), at, NOBODY)
    points = Points(values[at], np.zeros(len(at), np.int64), places[at], members)
    technology = Technology(values, model, [reference.positions], places)
    return Evaluator(technology).score(points, model).score


class Fit(NamedTuple):
    model: FrontierModel
    converged: bool


def train(rows: Rows, method: Method, hidden: int | None, steps: int, seed: int) -> Fit:
    """Every row must have some output."""
    scales = np.where(rows.y.any(axis=0), rows.y.mean(axis=0), 1.0)
    length, mix = polar(rows.y, scales)
    ensemble = network = None
    if method == "paper":
        targets = length / dea_scores(rows, rows)
        network, converged = _plain(features(rows.x, mix), targets, hidden, steps, seed)
    else:
        ensemble, converged = _monotone(rows, rows.y / scales, hidden or 3, steps, seed)
    model = FrontierModel(
        inputs=rows.panel.inputs,
        outputs=rows.panel.outputs,
        bads=rows.panel.bads,
        lowest=rows.x.min(axis=0),
        highest=rows.x.max(axis=0),
        output_scales=scales,
        ensemble=ensemble,
        network=network,
    )
    return Fit(model, converged)


def input_scaling(x: Floats) -> tuple[Floats, Floats]:
    """The offset and the geometric mean of each column. Only one with zeros has an offset."""
    small = [np.quantile(column[column > 0], 0.05) if column.any() else 1.0 for column in x.T]
    offsets = np.where(x.min(axis=0) > 0, 0.0, small)
    return offsets, np.exp(np.log(x + offsets).mean(axis=0))


def _monotone(rows: Rows, y: Floats, hidden: int, steps: int, seed: int) -> tuple[Ensemble, bool]:
    offsets, typical = input_scaling(rows.x)
    logs = _steady(logarithms(rows.x, offsets, typical))
    sample = posterior.sample_of(logs, _steady(log_mix(y)), rows.units, hidden)
    found = posterior.draw(sample, steps, np.random.default_rng(seed))
    return Ensemble.of(found.weights, hidden, offsets, typical), found.settled


def _plain(
    x: Floats, targets: Floats, hidden: int | None, epochs: int, seed: int
) -> tuple[Network, bool]:
    # Imported here, because scikit-learn takes longer to load than the default takes to train.
    from sklearn.exceptions import ConvergenceWarning

    from ecofrontier.neural.regressor import NetworkRegressor

    regressor = NetworkRegressor(
        hidden=hidden or (4, 5, 6),
        trainer="backprop",
        learning_rate=(0.01, 0.02, 0.04, 0.08),
        epochs=epochs,
        goal=0.001,
        restarts=1,
        scaling="minmax",
        seed=seed,
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # it becomes a note
        regressor.fit(x, targets)
    return regressor.network_, regressor.converged_
