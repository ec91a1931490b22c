"""Scoring the panel's rows against the frontiers of many samples."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ecofrontier.dea.evaluation import Evaluator, Points
from ecofrontier.dea.model import Model
from ecofrontier.dea.technology import Technology, places_of
from ecofrontier.inference.bootstrap.resampling import Samples
from ecofrontier.lp.parallel import spread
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

    def of(
        self,
        statistic: Callable[[Samples], Floats],
        draw: Callable[[np.random.Generator, int], Samples],
        *,
        width: int,
        programmes: int,
    ) -> Floats:
        """(width, replications): a statistic that takes so many `programmes` for each sample.

        Each batch has a random stream of its own, so the number of cores changes nothing.
        """
        step = max(1, _BATCH // programmes)
        found: np.ndarray = np.empty((width, self.count), np.float32)

        def batch(start: int) -> None:
            rng = np.random.default_rng([self.seed, start])
            samples = draw(rng, min(step, self.count - start))
            found[:, start : start + step] = statistic(samples).T

        spread(batch, range(0, self.count, step))
        return found


def logarithm(scores: Floats) -> Floats:
    """NaN for a score that is missing or zero."""
    return np.log(np.where(scores > 0, scores, np.nan))
