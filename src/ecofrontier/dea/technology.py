"""What is taken to be possible: observed rows, mixed and scaled as the model allows."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from ecofrontier.dea.model import AnyFrontier, Model, Returns
from ecofrontier.lp.problem import AT_LEAST, AT_MOST, EQUAL, Columns, Floats, Integers
from ecofrontier.lp.redundancy import essential_sets

_SUM_OF_WEIGHTS = {"vrs": EQUAL, "nirs": AT_MOST, "ndrs": AT_LEAST}


def spans(periods: int, frontier: AnyFrontier, window: int = 2) -> tuple[Integers, Integers]:
    """The first and the last period in the frontier of each period, or in the one global one."""
    last = np.arange(periods)
    length = {"period": 1, "window": window, "biennial": 2}.get(frontier, periods)
    last = last[-1:] if frontier == "global" else last
    return np.maximum(last - length + 1, 0), last


def rows_within(
    period_codes: Integers, first: Integers, last: Integers, groups: Integers | None = None
) -> list[Integers]:
    """The rows in each span of periods. With `groups`: all spans of one group, then the next."""
    periods = int(period_codes.max()) + 1
    cell = period_codes if groups is None else groups * periods + period_codes
    order = np.argsort(cell, kind="stable")
    cells = (int(cell.max()) // periods + 1) * periods
    ends = np.append(0, np.cumsum(np.bincount(cell, minlength=cells)))
    return [
        order[ends[offset + start] : ends[offset + stop + 1]]
        for offset in range(0, cells, periods)
        for start, stop in zip(first, last, strict=True)
    ]


def reference_sets(
    period_codes: Integers, frontier: AnyFrontier, window: int = 2, groups: Integers | None = None
) -> tuple[list[Integers], Integers]:
    """The rows of each reference set, and the set that each row is measured against."""
    if frontier == "global":
        period_codes = np.zeros_like(period_codes)
    first, last = spans(int(period_codes.max()) + 1, frontier, window)
    reference = period_codes if groups is None else groups * len(last) + period_codes
    return rows_within(period_codes, first, last, groups), reference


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
    yields nothing (Kuosmanen 2005). Those columns follow the observed ones. Last come the
    trade-offs that stand for weight restrictions, which belong to no row.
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
        self.activities = len(self._owners)
        self._whole = self._essential = sets
        if model.measure != "fdh":  # there, a row that only a mix beats is still on the frontier
            # What variable returns can spare, any other returns can, so one search serves them all.
            self._essential = essential_sets(self.columns("vrs", whole=True))
        if model.bounds:
            self._matrix = np.vstack([self._matrix, _trade_offs(model)])
            added = np.arange(self.activities, len(self._matrix))
            self._owners = np.append(self._owners, np.full(len(added), rows))
            self._whole = [np.append(members, added) for members in sets]
            self._essential = [np.append(members, added) for members in self._essential]

    def columns(self, rts: Returns, whole: bool = False) -> Columns:
        """The shared columns. A programme that leaves a row out needs the `whole` sets."""
        sets = self._whole if whole else self._essential
        if rts in ("crs", "nirs") and self.activities > self.rows:
            sets = [each[(each < self.rows) | (each >= self.activities)] for each in sets]
        if rts == "crs":
            return Columns(self._matrix[:, :-1], self._senses, self._owners, sets)
        senses = np.append(self._senses, _SUM_OF_WEIGHTS[rts])
        return Columns(self._matrix, senses, self._owners, sets)


def _trade_offs(model: Model) -> Floats:
    """A bound on a ratio of prices is an exchange that is always possible (Podinovski 2004)."""
    gains = np.eye(sum(model.counts), sum(model.counts) + 1) * model.better[:, None]
    floors = [low * gains[b] - gains[a] for a, b, low, _ in model.bounds if low > 0]
    ceilings = [gains[a] - high * gains[b] for a, b, _, high in model.bounds if high < np.inf]
    return np.array(floors + ceilings)
