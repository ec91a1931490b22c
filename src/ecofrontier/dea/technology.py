"""What is taken to be possible: observed rows, mixed and scaled as the model allows."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from ecofrontier.dea.model import Frontier, Model, Returns
from ecofrontier.lp.problem import AT_LEAST, AT_MOST, EQUAL, Columns, Floats, Integers
from ecofrontier.lp.redundancy import essential_sets

_SUM_OF_WEIGHTS = {"vrs": EQUAL, "nirs": AT_MOST, "ndrs": AT_LEAST}


def reference_sets(period_codes: Integers, frontier: Frontier) -> tuple[list[Integers], Integers]:
    """The rows of each reference set, and the set that each row is measured against."""
    if frontier == "global":
        return [np.arange(len(period_codes))], np.zeros_like(period_codes)
    by_period = np.argsort(period_codes, kind="stable")
    ends = np.cumsum(np.bincount(period_codes))
    if frontier == "period":
        return np.split(by_period, ends[:-1]), period_codes
    return [by_period[:end] for end in ends], period_codes


def places_of(points: Floats) -> Integers:
    """Each point's place on a walk that keeps points of like mix and size together."""
    typical = np.abs(points[:: 1 + len(points) // 512]).mean(axis=0)
    logs = np.log(np.abs(points) / np.where(typical > 0, typical, 1.0) + 1e-6)
    logs -= (logs @ np.full(points.shape[1], 0.7 / points.shape[1]))[:, None]
    places = np.empty(len(points), np.int64)
    places[KDTree(logs, leafsize=3, compact_nodes=False).indices] = np.arange(len(points))
    return places


class Technology:
    """Reference rows as LP columns: the variables, then a 1 for the sum of the weights.

    Weakly disposable bads can be cut only together with the good outputs. When rows cannot
    simply be scaled down, that takes a second activity for each row, which uses its inputs and
    yields nothing (Kuosmanen 2005). Those columns follow the observed ones.
    """

    def __init__(
        self, values: Floats, model: Model, sets: Sequence[Integers], places: Integers
    ) -> None:
        self.rows = rows = len(values)
        inputs, outputs, bads = model.roles
        self._senses = np.where(outputs, AT_LEAST, AT_MOST)
        if model.disposability != "strong":
            self._senses[bads] = EQUAL
        self._matrix = np.column_stack([values, np.ones(rows)])
        self._owners = np.arange(rows)
        sets = [members[np.argsort(places[members])] for members in sets]
        if model.disposability == "weak":
            self._matrix = np.vstack([self._matrix, self._matrix * np.append(inputs, True)])
            self._owners = np.tile(self._owners, 2)
            sets = [np.append(members, members + rows) for members in sets]
        self._whole = sets
        # What variable returns can spare, any other returns can, so one search serves them all.
        self._essential = essential_sets(self.columns("vrs", whole=True))

    def columns(self, rts: Returns, whole: bool = False) -> Columns:
        """The shared columns. A programme that leaves a row out needs the `whole` sets."""
        sets = self._whole if whole else self._essential
        if rts in ("crs", "nirs") and len(self._owners) > self.rows:
            sets = [members[members < self.rows] for members in sets]
        if rts == "crs":
            return Columns(self._matrix[:, :-1], self._senses, self._owners, sets)
        senses = np.append(self._senses, _SUM_OF_WEIGHTS[rts])
        return Columns(self._matrix, senses, self._owners, sets)
