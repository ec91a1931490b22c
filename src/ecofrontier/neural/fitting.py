"""From a recipe and rows to a network: scaling, the search, restarts and averaging."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Literal

import numpy as np
import pandas as pd

from ecofrontier.data.errors import DataError
from ecofrontier.lp.problem import Flags, Floats
from ecofrontier.neural.network import Network
from ecofrontier.neural.training.kernel import DIVERGED, LIMIT, NO_PRIORS, Schedule
from ecofrontier.neural.training.runs import Rows, Run, first_priors, nguyen_widrow, run

Trainer = Literal["bayes", "lm", "backprop"]
Scaling = Literal["standard", "minmax"]
_STOPS = ("epoch limit", "goal", "validation", "minimum", "diverged")
_TOLERANCE = {"bayes": 1e-4, "lm": 1e-7, "backprop": 0.0}
# In log evidence. Laplace's approximation flatters a network that has more weights than rows, so
# it must beat the linear model by a margin. Runs within the window of the best are averaged.
_MARGIN, _WINDOW = 5.0, 10.0


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """The settings of `NetworkRegressor`, checked and with none left open."""

    trainer: Trainer
    hidden: tuple[int, ...]
    rates: tuple[float, ...] = (0.0,)
    epochs: int
    goal: float = 0.0
    restarts: int
    patience: int = 6
    scaling: Scaling = "standard"
    skip: bool = False


@dataclass(frozen=True)
class Fit:
    network: Network  # the mean of `members`
    members: list[Network]
    runs: list[Run]  # behind the members, best first
    search: list[tuple[int, float, float]]  # hidden units, rate, and scaled MSE or log evidence

    @property
    def converged(self) -> bool:
        return self.runs[0].reason not in (LIMIT, DIVERGED)

    @property
    def linear(self) -> bool:
        return self.runs[0].schedule.hidden == 0

    @property
    def stop(self) -> str:
        return _STOPS[self.runs[0].reason]

    @property
    def history(self) -> pd.DataFrame:
        """The best run's root mean squared error by epoch, in the target's units."""
        training, validation = np.sqrt(self.runs[0].history.T) * self.network.target_scale
        epochs = np.arange(len(training))
        return pd.DataFrame({"epoch": epochs, "training": training, "validation": validation})


def last_rows(count: int, share: float) -> Flags:
    """The last `share` of so many rows: at least one if the share is positive, and never all."""
    held = min(max(round(share * count), 1), count - 1) if share else 0
    return np.arange(count) >= count - held


def fit_network(X: Floats, y: Floats, held: Flags, recipe: Recipe, seed: int) -> Fit:
    """Train on the rows that are not `held`, which are for validation alone."""
    table = np.concatenate([X, y[:, None]], axis=1)
    parts = table[~held], table[held]
    centres, scales = _scaling(parts[0], recipe.scaling)
    rows, watched = (Rows.of(z[:, :-1], z[:, -1]) for z in ((p - centres) / scales for p in parts))
    centre, scale = centres[:-1], scales[:-1]
    candidates = [
        _restarted(rows, watched, recipe, hidden, rate, seed)
        for hidden, rate in product(recipe.hidden, recipe.rates)
    ]
    runs = min(candidates, key=lambda runs: _badness(runs[0], recipe))
    if runs[0].reason == DIVERGED:
        raise DataError("Training diverged. Lower learning_rate, or leave it to be searched.")
    bayes = recipe.trainer == "bayes"
    if bayes and recipe.skip and 0 not in recipe.hidden:
        candidates.insert(0, _restarted(rows, watched, replace(recipe, restarts=1), 0, 0.0, seed))
    runs = _believed(candidates) if bayes else runs[:1]

    def network(group: Sequence[Run]) -> Network:
        first, v, u = zip(*(_layers(one, X.shape[1]) for one in group), strict=True)
        hidden, linear = np.concatenate(first), np.add.reduce(u) / len(group)
        outer = np.concatenate(v) / len(group)
        if not len(outer):  # the linear model, stored with one idle unit
            hidden, outer = np.zeros((1, len(centre) + 1)), np.zeros(1)
        return Network(
            centre=centre,
            scale=scale,
            input_weights=hidden[:, :-1],
            hidden_biases=hidden[:, -1],
            output_weights=outer,
            skip_weights=linear[:-1] if recipe.skip else np.zeros_like(centre),
            output_bias=linear[-1],
            target_centre=centres[-1],
            target_scale=scales[-1],
        )

    members = [network([one]) for one in runs]
    search = [
        (best.schedule.hidden, best.schedule.rate, best.evidence if bayes else best.error)
        for best, *_ in candidates
    ]
    return Fit(network(runs) if len(runs) > 1 else members[0], members, runs, search)


def _scaling(values: Floats, scaling: Scaling) -> tuple[Floats, Floats]:
    low, high = values.min(axis=0), values.max(axis=0)
    if scaling == "minmax":
        return low, np.where(high > low, high - low, 1.0)
    mean = values.sum(axis=0) / len(values)
    deviation = np.sqrt(np.square(values - mean).sum(axis=0) / len(values))
    return mean, np.where(high > low, deviation, 1.0)


def _restarted(
    rows: Rows, watched: Rows, recipe: Recipe, hidden: int, rate: float, seed: int
) -> list[Run]:
    """Runs from fresh weights, best first. With a goal, only the epoch limit brings a restart."""
    random, bayes = np.random.default_rng([seed, hidden]), recipe.trainer == "bayes"
    tolerance = _TOLERANCE[recipe.trainer]
    schedule = Schedule(hidden, recipe.epochs, recipe.goal, recipe.patience, rate, tolerance)
    runs = []
    for _ in range(recipe.restarts):
        weights = nguyen_widrow(rows.x, hidden, recipe.skip, random)
        priors = first_priors(rows, hidden, recipe.skip) if bayes else NO_PRIORS
        runs.append(run(rows, watched, weights, schedule, priors))
        if recipe.goal and runs[-1].reason not in (LIMIT, DIVERGED):
            return runs[-1:]
    return sorted(runs, key=lambda one: _badness(one, recipe))


def _badness(one: Run, recipe: Recipe) -> tuple[bool, float]:
    return one.reason == DIVERGED, -one.evidence if recipe.trainer == "bayes" else one.error


def _believed(candidates: list[list[Run]]) -> list[Run]:
    """The runs to average, best first: the linear model alone, unless networks clearly beat it."""
    runs = sorted((one for runs in candidates for one in runs), key=lambda one: -one.evidence)
    linear = [one for one in runs if not one.schedule.hidden]
    bar = linear[0].evidence + _MARGIN if linear else -np.inf
    near = runs[0].evidence - _WINDOW
    return [one for one in runs if one.evidence > max(bar, near)] or linear or runs


def _layers(one: Run, inputs: int) -> tuple[Floats, Floats, Floats]:
    hidden, weights = one.schedule.hidden, one.weights
    end = hidden * (inputs + 1)
    return (
        weights[:end].reshape(hidden, inputs + 1),
        weights[end : end + hidden],
        weights[end + hidden :],
    )
