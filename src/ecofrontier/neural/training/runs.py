"""Starting a run of the kernel, and reading its outcome."""

from functools import partial
from typing import NamedTuple

import numpy as np

from ecofrontier.lp.parallel import NO_HALT, stoppable
from ecofrontier.lp.problem import Floats
from ecofrontier.neural.training.kernel import NO_PRIORS, Priors, Schedule, trainer

_BRIEF = 10**9  # multiplications: a run of fewer is not worth handing to another thread


class Rows(NamedTuple):
    x: Floats
    y: Floats

    @classmethod
    def of(cls, inputs: Floats, target: Floats) -> "Rows":
        x = np.ones((inputs.shape[1] + 1, len(inputs)))
        x[:-1] = inputs.T
        return cls(x, np.array(target, dtype=float))


class Run(NamedTuple):
    schedule: Schedule
    weights: Floats
    history: Floats  # the training and validation MSE of each epoch, from 0
    kept: int  # the epoch of `weights`
    reason: int
    evidence: float

    @property
    def error(self) -> float:
        """The validation MSE, or without validation rows the training MSE."""
        training, validation = self.history[self.kept]
        return float(training if np.isnan(validation) else validation)


def nguyen_widrow(x: Floats, hidden: int, skip: bool, random: np.random.Generator) -> Floats:
    """Starting weights that spread the units' steep parts over the range of the inputs."""
    d = len(x) - 1
    low, high = x[:-1].min(axis=1), x[:-1].max(axis=1)
    length = 0.7 * hidden ** (1 / d)
    slopes = random.uniform(-1, 1, (hidden, d))
    slopes *= length / np.sqrt((slopes * slopes).sum(axis=1, keepdims=True))
    slopes /= np.where(high > low, (high - low) / 2, np.inf)
    biases = random.uniform(-length, length, hidden) - slopes @ ((low + high) / 2)
    first = np.column_stack([slopes, biases]).ravel()
    return np.concatenate([first, random.uniform(-0.5, 0.5, hidden), np.zeros(d * skip + 1)])


def first_priors(rows: Rows, hidden: int, skip: bool) -> Priors:
    """A group each for the hidden biases, v, the skip connection and the output's bias, and one for
    each input's weights in W, so that an input that bends nothing can drop out of the hidden layer.
    """
    d = len(rows.x) - 1
    spread, variance = max(rows.x[:-1].var(axis=1).mean(), 1e-4), max(rows.y.var(), 1e-4)
    unit = [*range(4, 4 + d), 0]
    group = np.array(unit * hidden + [1] * hidden + [2] * (d * skip) + [3], np.int64)
    # The first, least and greatest precision for standardised data, and the factor for these data.
    bounds = [(1, 0.1, 10), (1, 1e-3, 1e6), (1, 1e-3, 1e6), (1e-4,) * 3, *[(2, 0.1, 1e3)] * d]
    factors = [1, 1 / variance, spread / variance, 1, *[spread] * d]
    first, least, most = np.ascontiguousarray(np.transpose(bounds) * factors)
    return Priors(group, first, least, most, np.array([0.03 * variance]))


def run(
    rows: Rows, held: Rows, weights: Floats, schedule: Schedule, priors: Priors = NO_PRIORS
) -> Run:
    """Train `weights` in place on `rows`, and watch the error on `held`."""
    history = np.empty((schedule.epochs + 1, 3))
    train = partial(trainer(), *rows, *held, weights, schedule, priors, history)
    brief = len(rows.y) * len(weights) ** 2 * schedule.epochs < _BRIEF
    last, kept, reason, evidence = train(NO_HALT) if brief else stoppable(train)
    return Run(schedule, weights, history[: last + 1, :2], kept, reason, evidence)
