"""Scoring the panel's rows against the frontiers of many samples."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial

import numpy as np

from ecofrontier.data.executors import share_out
from ecofrontier.dea.evaluation import Evaluator, Points
from ecofrontier.dea.model import Model
from ecofrontier.dea.technology import Technology, places_of
from ecofrontier.inference.bootstrap.resampling import Samples
from ecofrontier.lp.problem import NOBODY, Floats, Integers

_BATCH = 2**13  # programmes: they stay in the processor's cache, and Ctrl-C is soon heard


class Frontiers:
    """The panel's reference sets, as they are in the panel itself or in samples of it."""

    def __init__(self, values: Floats, model: Model, sets: Sequence[Integers]) -> None:
        self._values, self._model, self._sets = values, model, sets
        self._places = places_of(values)

    def original(self) -> Samples:
        rows = np.arange(len(self._values))[None]
        return Samples(self._values, rows, np.ones(rows.shape, bool))

    def scores(
        self, samples: Samples, rows: Integers, against: Integers, moved: bool = False
    ) -> Floats:
        """(samples, rows): each row's score against its set, which is above 1 beyond it.

        The rows are the panel's own or, if `moved`, each sample's version of them.
        """
        sets = [
            versions[members[present[members]]]
            for versions, present in zip(samples.rows, samples.present, strict=True)
            for members in self._sets
        ]
        count, places = len(samples.rows), np.resize(self._places, len(samples.values))
        each = np.tile(rows, count)
        points = Points(
            values=samples.values[samples.rows[:, rows].ravel()] if moved else self._values[each],
            reference=(np.arange(count)[:, None] * len(self._sets) + against).ravel(),
            places=self._places[each],
            rows=np.full(len(each), NOBODY),
        )
        evaluator = Evaluator(Technology(samples.values, self._model, sets, places))
        return evaluator.score(points, self._model).score.reshape(count, -1)


@dataclass(frozen=True)
class Replications:
    count: int
    seed: int
    executor: Executor | None = None

    def of(
        self,
        statistic: Callable[[Samples], Floats],
        draw: Callable[[np.random.Generator, int], Samples],
        *,
        width: int,
        programmes: int,
    ) -> Floats:
        """(width, replications): a statistic that takes so many `programmes` for each sample.

        Each batch has a random stream of its own, so the number of cores or workers changes
        nothing. `statistic` and `draw` must be picklable.
        """
        step = max(1, _BATCH // programmes)
        found: np.ndarray = np.empty((width, self.count), np.float32)

        def keep(batch: slice, drawn: Floats) -> None:
            found[:, batch] = drawn.T

        batches = [slice(s, min(s + step, self.count)) for s in range(0, self.count, step)]
        share_out(partial(_replicate, statistic, draw, self.seed), batches, self.executor, keep)
        return found


def _replicate(
    statistic: Callable[[Samples], Floats],
    draw: Callable[[np.random.Generator, int], Samples],
    seed: int,
    batch: slice,
) -> np.ndarray:
    samples = draw(np.random.default_rng([seed, batch.start]), batch.stop - batch.start)
    return statistic(samples).astype(np.float32)


def logarithm(scores: Floats) -> Floats:
    """NaN for a score that is missing or zero."""
    return np.log(np.where(scores > 0, scores, np.nan))
