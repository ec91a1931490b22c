"""What SC-LSTM is given at each origin, and how its outputs become levels."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from scipy import sparse

from ecofrontier.forecasting.history import History, median_of_units
from ecofrontier.graph.fusion import fuse, profiles
from ecofrontier.lp.problem import Flags, Floats

if TYPE_CHECKING:
    from ecofrontier.graph.sclstm import Fit

Form = Literal["residual", "paper"]
WINDOW = 16  # periods that the network reads
_GAIN = 0.35  # the weight of the last period in the running mean of growth
_DAMPING = 0.88  # the share of that mean that is expected to continue
_WILDEST = 4.0  # in units of noise


@dataclass(frozen=True, eq=False)
class Residuals:
    """Surprises in growth, against its damped running mean, in units of each series' noise."""

    history: History
    inputs: Floats
    known: Flags
    baseline: Floats

    @classmethod
    def of(cls, history: History) -> "Residuals":
        surprises, mean = np.zeros_like(history.growth), np.zeros_like(history.noise)
        count = history.known.cumsum(axis=0)
        for t, growth in enumerate(history.growth):
            surprises[t] = (growth - _DAMPING * mean) * (count[t] > 1)
            mean = mean + (growth - mean) * np.maximum(1 / np.maximum(count[t], 1), _GAIN)
        # Shocks to the whole panel are a handful of numbers, which a network would memorise.
        known = (count > 1) & ~history.still
        own = (surprises - median_of_units(surprises, known)) * known / history.noise
        return cls(history, own.clip(-_WILDEST, _WILDEST), known, _DAMPING * mean)

    def levels(self, outputs: Floats) -> Floats:
        growth, baseline = outputs * self.history.noise, self.baseline
        for step in range(len(growth)):
            growth[step] += baseline
            baseline = baseline + _GAIN * (_DAMPING * growth[step] - baseline)
        return self.history.levels[-1] + growth.cumsum(axis=0)


@dataclass(frozen=True, eq=False)
class ScaledLevels:
    """The paper's inputs: each series from 0 at its lowest to 1 at its highest."""

    history: History
    inputs: Floats
    known: Flags
    low: Floats
    span: Floats

    @classmethod
    def of(cls, history: History) -> "ScaledLevels":
        values = history.restore(history.levels)[-WINDOW:]
        low, span = values.min(axis=0), np.ptp(values, axis=0)
        inputs = (values - low) / np.where(span > 0, span, 1)
        return cls(history, inputs, history.begun[-WINDOW:], low, span)

    def levels(self, outputs: Floats) -> Floats:
        least = np.where(self.history.logged, self.low / 2, -np.inf)
        return self.history.scale(np.maximum(self.low + self.span * outputs, least))


@dataclass(frozen=True, eq=False)
class Network:
    """The networks of one origin."""

    coding: Residuals | ScaledLevels
    fit: "Fit"

    @property
    def path(self) -> Floats:
        return self.coding.levels(self.fit.path.astype(float))


def sequences(
    codings: Sequence[Residuals | ScaledLevels], adjacency: Any, thresholds: Sequence[float]
) -> list[tuple[Floats, Floats, Any]]:
    """Each origin's inputs with its fused graph, and then each again with no graph."""
    given = []
    for coding in codings:
        past = coding.history
        graph = fuse(adjacency, profiles(past.growth, past.known), thresholds[0], thresholds[1])
        given.append((_window(coding.inputs), _window(coding.known), graph))
    return given + [(x, known, sparse.csr_array(graph.shape)) for x, known, graph in given]


def train_networks(
    histories: Sequence[History],
    steps: int,
    adjacency: Any,
    *,
    form: Form,
    thresholds: Sequence[float],
    seed: int,
    executor: Executor | None = None,
) -> tuple[list[Network], list[Network]]:
    """Each origin's networks, with the graph and without."""
    from ecofrontier.graph.sclstm import Settings, train

    coder = ScaledLevels if form == "paper" else Residuals
    settings = Settings(paper=True, epochs=150) if form == "paper" else Settings()
    codings = [coder.of(past) for past in histories]
    fits = train(sequences(codings, adjacency, thresholds), steps, settings, seed, executor)
    networks = [Network(coding, fit) for coding, fit in zip(codings * 2, fits, strict=True)]
    return networks[: len(codings)], networks[len(codings) :]


def _window(values: Any) -> Floats:
    """The last periods, after zeros if there are too few, as (regions, periods, variables)."""
    last = values[-WINDOW:].astype(np.float32)
    return np.pad(last, ((WINDOW - len(last), 0), (0, 0), (0, 0))).swapaxes(0, 1)
