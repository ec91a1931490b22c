"""The scores that a productivity index is made of, and the logarithms of its parts.

In logarithms, the Malmquist ratios and the Luenberger differences are one formula.
"""

from dataclasses import replace
from typing import Literal

import numpy as np

from ecofrontier.dea.evaluation import REASONS, Evaluator, Points, Scores
from ecofrontier.dea.model import SLACK_SUMS, Model, Returns
from ecofrontier.dea.technology import Technology, places_of, rows_within, spans
from ecofrontier.lp.problem import FAILED, NOBODY, OPTIMAL, Floats, Integers

Decomposition = Literal["fare", "ray-desli"]

POOLED = ("global", "biennial")  # both rows of a change are measured on one such frontier
_ZERO_SCORE = len(REASONS)
LINK_REASONS = (
    *(reason and f"one of its scores is missing: {reason}" for reason in REASONS),
    "one of its scores is zero, which has no ratio",
)


class Distances:
    """The scores that an index is made of, for each link from an earlier row to a later one."""

    def __init__(
        self,
        values: Floats,
        periods: Integers,
        model: Model,
        earlier: Integers,
        later: Integers,
        groups: Integers | None = None,
    ) -> None:
        self.scores: dict[str, Scores] = {}
        self._model, self._earlier, self._later = model, earlier, later
        self._periods, count = periods, int(periods.max()) + 1
        pooled = model.frontier in POOLED
        # Each group has a frontier for every period, and then its pooled ones.
        own = spans(count, "period" if pooled else model.frontier, model.window)
        self._spans = np.hstack([own, spans(count, model.frontier)]) if pooled else np.array(own)
        sets = rows_within(periods, self._spans[0], self._spans[1], groups)
        offsets = np.zeros_like(periods) if groups is None else groups * self._spans.shape[1]
        reference = offsets + periods
        self._frontiers = {"earlier": reference[earlier], "later": reference[later]}
        self._frontiers["global"] = offsets[later] + count
        self._frontiers["biennial"] = reference[later] + count
        self.smallest_set = int(np.array(list(map(len, sets)))[reference].min())
        self._points = Points(values, reference, places_of(values), np.arange(len(values)))
        self.evaluator = Evaluator(Technology(values, model, sets, self._points.places))

    def indices(self, decomposition: Decomposition) -> tuple[dict[str, Floats], Integers]:
        """The logarithms of the index and its parts, and each link's outcome."""
        tfp, catching_up = self.index(self._model.rts, "")
        if self._model.rts == "vrs":
            pure = catching_up
        elif decomposition == "fare":
            before, after = self._measure("vrs", "vrs_", ("earlier", "later"))
            pure = after - before
        else:
            convex, pure = self.index("vrs", "vrs_")
            catching_up = pure + tfp - convex
        parts = {
            "efficiency_change": catching_up,
            "technical_change": tfp - catching_up,
            "pure_efficiency_change": pure,
            "scale_change": catching_up - pure,
        }
        outcome = np.full(len(tfp), OPTIMAL)
        for scores in self.scores.values():
            zero = (scores.score == 0) & (self._model.measure not in SLACK_SUMS)
            missed = np.where(zero, _ZERO_SCORE, scores.outcome)
            outcome = np.where((outcome == OPTIMAL) | (missed == FAILED), missed, outcome)
        parts = {name: np.where(np.isnan(tfp), np.nan, part) for name, part in parts.items()}
        return {"tfp": tfp} | parts, outcome

    def index(self, rts: Returns, prefix: str) -> tuple[Floats, Floats]:
        """The change in productivity, and the change in efficiency, as logarithms."""
        frontier = self._model.frontier
        pooled = frontier in POOLED
        others = (f"earlier_on_{frontier}", f"later_on_{frontier}")
        if not pooled:
            others = ("earlier_on_later", "later_on_earlier")
        before, after, *across = self._measure(rts, prefix, ("earlier", "later", *others))
        catching_up, change = after - before, across[1] - across[0]
        return (change if pooled else (catching_up + change) / 2), catching_up

    def _measure(self, rts: Returns, prefix: str, names: tuple[str, ...]) -> list[Floats]:
        """Solve "row_on_frontier" for each name, in one batch and no programme twice."""
        count, frontiers = len(self._periods), self._frontiers
        rows = {"earlier": self._earlier, "later": self._later}
        pairs = [(name.split("_")[0], name.split("_")[-1]) for name in names]
        wanted = np.concatenate([frontiers[on] * count + rows[row] for row, on in pairs])
        distinct, positions = np.unique(wanted, return_inverse=True)
        reference, row = np.divmod(distinct, count)
        first, last = self._spans[:, reference % self._spans.shape[1]]
        inside = (first <= self._periods[row]) & (self._periods[row] <= last)
        points = self._points.take(row)
        points = points._replace(reference=reference, rows=np.where(inside, row, NOBODY))
        solved = self.evaluator.score(points, replace(self._model, rts=rts))
        for name, chosen in zip(names, np.split(positions, len(names)), strict=True):
            self.scores[prefix + name] = Scores._make(field[chosen] for field in solved)
        found = [self.scores[prefix + name] for name in names]
        if self._model.measure in SLACK_SUMS:
            return [0.0 - scores.objective for scores in found]
        return [np.log(np.where(scores.score > 0, scores.score, np.nan)) for scores in found]
