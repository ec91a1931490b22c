"""Spatial weights of each kind, among whichever units a period has."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd
from scipy import sparse

from ecofrontier.data.columns import cells, find_column, numbers
from ecofrontier.data.errors import DataError, counted, listing, require_choice
from ecofrontier.data.keys import Keys
from ecofrontier.data.wording import say
from ecofrontier.lp.problem import Flags, Floats, Integers
from ecofrontier.regions.boundaries import RegionSource
from ecofrontier.regions.graph import Regions, gravity, locate

Kind = Literal["queen", "rook", "nearest", "distance", "gravity"]
Islands = Literal["keep", "nearest"]
_NEAREST = 4
_DESCRIPTIONS = {
    "queen": "queen contiguity",
    "rook": "rook contiguity",
    "distance": "inverse distance",
    "gravity": "gravity",
}
_OPTIONS = {
    "neighbours": ("nearest", "gravity"),
    "within": ("distance",),
    "mass": ("gravity",),
}


@dataclass(frozen=True)
class Block:
    """The periods that have the same units. Units go by name, so that row order plays no part."""

    units: Integers
    rows: Integers  # of the data, as (periods, units)
    matrix: Any  # sparse. Each row sums to 1, or to 0 for a unit with no neighbour
    islands: Flags  # the units with no neighbour, before any is given its nearest

    def without_islands(self) -> "Block":
        tied = np.diff(self.matrix.indptr) > 0
        matrix = self.matrix[tied][:, tied]
        return Block(self.units[tied], self.rows[:, tied], matrix, self.islands[tied])


@dataclass(frozen=True, eq=False)
class Weights:
    regions: Regions
    kind: Kind = "queen"
    neighbours: int | None = None
    within: float | None = None
    masses: Floats | None = None
    islands: Islands = "keep"

    @property
    def description(self) -> str:
        if self.kind == "nearest":
            return say("the {count} nearest neighbours", count=self.neighbours or _NEAREST)
        if self.within:
            return say("inverse distance up to {limit:g}", limit=self.within)
        if self.neighbours:
            return say("gravity, the {count} strongest ties", count=self.neighbours)
        return _DESCRIPTIONS[self.kind]

    def blocks(self, keys: Keys, usable: Flags) -> Iterator[Block]:
        """The weights among the `usable` rows of each period."""
        by_name = np.argsort(self.regions.names)
        grid = np.full((len(keys.periods), len(keys.units)), -1)
        grid[keys.period_codes[usable], keys.unit_codes[usable]] = np.flatnonzero(usable)
        grid = grid[:, by_name]
        patterns, which = np.unique(grid >= 0, axis=0, return_inverse=True)
        for number, present in enumerate(patterns):
            if present.any():
                rows = grid[which == number][:, present]
                yield Block(by_name[present], rows, *self.among(by_name[present]))

    def among(self, units: Integers) -> tuple[Any, Flags]:
        """The row-standardised matrix for these units alone, and which of them are islands."""
        ties = self._ties(units)
        islands = ties.sum(axis=1) == 0
        if self.islands == "nearest" and islands.any():
            added = sparse.diags_array(islands * 1.0) @ self._strongest(units, 1)
            both_ways = self.kind in ("queen", "rook")
            ties = ties + (((added + added.T) > 0) * 1.0 if both_ways else added)
        totals = ties.sum(axis=1)
        matrix = sparse.csr_array(sparse.diags_array(1 / np.where(totals > 0, totals, 1)) @ ties)
        matrix.eliminate_zeros()
        matrix.sort_indices()
        return matrix, islands

    def notes(self, blocks: list[Block], fate: str = "They stay in, with a lag of 0.") -> list[str]:
        """What the reader must know: units on one side only, repairs, and islands."""
        names = sorted({self.regions.names[u] for b in blocks for u in b.units[b.islands]})
        rule = "Each is tied to its nearest region."
        if self.islands == "keep":
            rule = fate + say(' islands = "nearest" gives each a tie.')
        when = " in one period or more" * (len(blocks) > 1)
        note = say(
            "No neighbour{when} for {units}: {names}. {rule}",
            when=when,
            units=counted(len(names), "unit"),
            names=listing(names, 20),
            rule=rule,
        )
        return [*self.regions.notes, *([note] if names else [])]

    def _ties(self, units: Integers) -> Any:
        if self.kind in ("queen", "rook"):
            return self._contiguity[units][:, units]
        if self.kind == "nearest" or self.neighbours:
            return self._strongest(units, self.neighbours or _NEAREST, self.masses)
        lengths = self._distances[np.ix_(units, units)]
        if self.masses is not None:
            return sparse.csr_array(gravity(self.masses[units, None], self.masses[units], lengths))
        near = (lengths > 0) & (lengths <= (self.within or np.inf))
        return sparse.csr_array(1 / np.where(near, lengths, np.inf))

    def _strongest(self, units: Integers, count: int, masses: Floats | None = None) -> Any:
        ties = self.regions.among(units).strongest(count, None if masses is None else masses[units])
        strengths = np.ones(len(ties.unit)) if masses is None else ties.pull
        return sparse.csr_array((strengths, (ties.unit, ties.other)), shape=(len(units),) * 2)

    @cached_property
    def _contiguity(self) -> Any:
        return self.regions.contiguity("rook" if self.kind == "rook" else "queen")

    @cached_property
    def _distances(self) -> Floats:
        return self.regions.distances()


def choose_weights(
    frame: pd.DataFrame,
    keys: Keys,
    regions: RegionSource,
    *,
    weights: Kind,
    neighbours: int | None,
    within: float | None,
    mass: str | None,
    islands: Islands,
) -> Weights:
    """Check a method's options on weights, and match the units with `regions`."""
    require_choice("weights", weights, get_args(Kind))
    require_choice("islands", islands, get_args(Islands))
    for name, given in {"neighbours": neighbours, "within": within, "mass": mass}.items():
        if given is not None and weights not in _OPTIONS[name]:
            kinds = listing((f'"{kind}"' for kind in _OPTIONS[name]), last="or")
            raise DataError(f'{name} applies to weights = {kinds}, not to "{weights}".')
    others = len(keys.units) - 1
    count = _NEAREST if weights == "nearest" and neighbours is None else neighbours
    if count is not None and not 1 <= count < others:
        raise DataError(f"neighbours must be at least 1, and below the {others:,} other units.")
    if within is not None and not within > 0:
        raise DataError(f"within must be a distance above 0, not {within}.")
    masses = _masses(frame, keys, mass) if weights == "gravity" else None
    located = locate(regions, keys.unit, keys.units)
    chosen = Weights(located, weights, neighbours, within, masses, islands)
    if not chosen.among(np.arange(len(keys.units)))[0].nnz:
        raise DataError(
            f'No unit has a neighbour by {chosen.description}. Use weights = "nearest".'
        )
    return chosen


def _masses(frame: pd.DataFrame, keys: Keys, mass: str | None) -> Floats:
    """Each unit's mean over the periods, so that the weights are the same in all."""
    if mass is None:
        raise DataError('Gravity needs each region\'s size. Name its column: mass = "...".')
    label = find_column(frame, mass, "mass")
    values = numbers(frame, label, keys.describe, gaps=True)
    if (values <= 0).any():
        where = cells(values <= 0, keys.describe, values.item)
        raise DataError(f"{label} is not positive {where}, so it cannot measure a mass.")
    means = pd.Series(values).groupby(keys.unit_codes).mean().to_numpy()
    if np.isnan(means).any():
        raise DataError(
            f"{label} is missing in every row of {listing(keys.units[np.isnan(means)])}."
        )
    return means
