"""`autocorrelation`: whether like values lie together, where they do, and where their centre is."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd
from scipy.stats import false_discovery_control

from ecofrontier.data.checking import checks_passed
from ecofrontier.data.columns import find_column, numbers
from ecofrontier.data.errors import DataError, counted, listing, require_choice
from ecofrontier.data.keys import Keys, labelled
from ecofrontier.data.result import Result
from ecofrontier.data.seeds import require_seed
from ecofrontier.data.wording import say
from ecofrontier.lp.problem import Flags, Floats, Integers
from ecofrontier.regions.boundaries import Boundaries, RegionSource
from ecofrontier.regions.weights import Block, Islands, Kind, choose_weights
from ecofrontier.spatial.centrography import ellipse, offsets
from ecofrontier.spatial.moran import moran

Correction = Literal["fdr", "none"]
QUADRANTS = ("low-low", "low-high", "high-low", "high-high")  # the unit, then its neighbours
NOT_SIGNIFICANT, NO_NEIGHBOUR = "not significant", "no neighbour"
FEWEST_UNITS, MOST_PERMUTATIONS, LEVEL = 4, 100_000, 0.05


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Autocorrelation(Result):
    """The result of `autocorrelation`. Its tables are described in docs/autocorrelation.md."""

    moran: pd.DataFrame
    local: pd.DataFrame
    centres: pd.DataFrame
    islands: pd.DataFrame
    keys: Keys
    boundaries: Boundaries | None


def autocorrelation(
    frame: pd.DataFrame,
    *,
    unit: str,
    period: str | None = None,
    value: str,
    regions: RegionSource,
    weights: Kind = "queen",
    neighbours: int | None = None,
    within: float | None = None,
    mass: str | None = None,
    islands: Islands = "keep",
    correction: Correction = "fdr",
    permutations: int = 9999,
    seed: int = 0,
) -> Autocorrelation:
    """Global and local Moran's I, the centre of gravity and its ellipse, period by period.

    I is near 0 without a pattern, towards 1 where neighbours are alike, and below 0 where they
    differ. Weights are row-standardised among the units that a period has. p-values are two-sided.

    Args:
        regions: boundaries, or a table of positions, adjacent pairs or travel times.
        neighbours: how many, for "nearest" (4 by default) and "gravity" (all).
        within: the greatest distance that counts, for "distance", in km or the table's measure.
        mass: the column of each region's size, for "gravity".
        islands: whether a unit with no neighbour has a lag of 0, or is tied to its nearest.
        correction: "fdr" holds the share of false clusters in a period to 5%.

    >>> rows = pd.DataFrame({"city": list("ABCD"), "gdp": [1, 2, 3, 4]})
    >>> chain = pd.DataFrame({"from": list("ABC"), "to": list("BCD")})
    >>> found = autocorrelation(rows, unit="city", value="gdp", regions=chain)
    >>> round(found.moran["moran"].item(), 6)
    0.4
    """
    keys = Keys(frame, unit=unit, period=period)
    value = find_column(frame, value, "value")
    values = numbers(frame, value, keys.describe, gaps=True)
    require_choice("correction", correction, get_args(Correction))
    require_seed(seed)
    if not 99 <= permutations <= MOST_PERMUTATIONS:
        raise DataError(
            f"permutations must be from 99 to {MOST_PERMUTATIONS:,}, not {permutations}."
        )
    options: dict[str, Any] = {"weights": weights, "neighbours": neighbours, "within": within}
    options |= {"mass": mass, "islands": islands}
    chosen = choose_weights(frame, keys, regions, **options)
    known, by_period = ~np.isnan(values), pd.Series(values).groupby(keys.period_codes)
    testable = (by_period.count() >= FEWEST_UNITS) & (by_period.max() > by_period.min())
    blocks = list(chosen.blocks(keys, known & testable.to_numpy()[keys.period_codes]))
    blocks = [block for block in blocks if block.matrix.nnz]
    needs = say(
        "at least {count} units, some of them neighbours, among which {value} varies",
        count=FEWEST_UNITS,
        value=value,
    )
    if not blocks:
        raise DataError(f"Moran's I needs {needs}.")
    checks_passed()

    overall, local = _statistics(values, keys, blocks, permutations, seed)
    tested = ~np.isnan(overall["moran"])
    notes = chosen.notes(blocks)
    if not known.all():
        notes.append(
            say(
                "Left out, since {value} is missing: {rows} ({named}).",
                value=value,
                rows=counted(int((~known).sum()), "row"),
                named=keys.describe_all(~known),
            )
        )
    if not tested.all():
        notes.append(
            say(
                "No Moran's I for {periods}. It needs {needs}.",
                periods=listing(keys.periods[~tested]),
                needs=needs,
            )
        )
    if len(blocks) > 1:
        notes.append("The units differ between periods, which by itself can move I and the centre.")
    centres = _centres(values, keys, chosen.regions.lonlat)
    if centres.empty:
        notes.append("No centre of gravity: it needs positions, and values that are not negative.")
    alone = np.sort(np.concatenate([block.rows[:, block.islands].ravel() for block in blocks]))
    return Autocorrelation(
        name=say("Moran's I of {value} ({weights})", value=value, weights=chosen.description),
        settings={"value": value, **options, "correction": correction}
        | {"permutations": permutations, "seed": seed},
        notes=tuple(notes),
        moran=_by_period(keys, np.arange(len(keys.periods)), overall),
        local=keys.table({"value": values} | local | _labels(local, correction)),
        centres=centres,
        islands=keys.table({}, alone),
        keys=keys,
        boundaries=chosen.regions.boundaries,
    )


def _statistics(
    values: Floats, keys: Keys, blocks: list[Block], permutations: int, seed: int
) -> tuple[dict[str, Floats], dict[str, Floats]]:
    """The global columns by period and the local ones by row, with NaN where there is no test."""
    overall: dict[str, Floats] = defaultdict(lambda: np.full(len(keys.periods), np.nan))
    local: dict[str, Floats] = defaultdict(lambda: np.full(len(keys), np.nan))
    for block in blocks:
        whole, each = moran(values[block.rows], block.matrix, permutations, seed)
        degrees = np.diff(block.matrix.indptr)
        tied = degrees > 0
        each["p_value"][:, ~tied] = np.nan
        each["adjusted_p_value"] = each["p_value"].copy()
        each["adjusted_p_value"][:, tied] = false_discovery_control(
            each["p_value"][:, tied], axis=1
        )
        for name, column in whole.items():
            overall[name][keys.period_codes[block.rows[:, 0]]] = column
        for name, column in (each | {"neighbours": degrees}).items():
            local[name][block.rows] = column
    overall["units"] = np.bincount(keys.period_codes, ~np.isnan(values)).astype(int)
    return overall, local


def _labels(local: dict[str, Floats], correction: Correction) -> dict[str, Any]:
    tied: Flags = local["neighbours"] > 0
    quadrant = np.array(QUADRANTS, object)[2 * (local["standardised"] > 0) + (local["lag"] > 0)]
    p_value = local["adjusted_p_value" if correction == "fdr" else "p_value"]
    cluster = np.where(p_value <= LEVEL, quadrant, NOT_SIGNIFICANT)
    quadrant[~tied] = cluster[~tied] = None
    cluster[local["neighbours"] == 0] = NO_NEIGHBOUR
    return {"quadrant": quadrant, "cluster": cluster}


def _centres(values: Floats, keys: Keys, lonlat: Floats | None) -> pd.DataFrame:
    found = {}
    if lonlat is not None and not (values < 0).any():
        for code in np.unique(keys.period_codes[values > 0]):
            rows = (keys.period_codes == code) & (values > 0)
            found[code] = ellipse(lonlat[keys.unit_codes[rows]], values[rows])
    names = ["lon", "lat", "major_km", "minor_km", "angle", "area_km2"]
    table = pd.DataFrame(list(found.values()), columns=names, dtype=float)
    places, moves = table[["lon", "lat"]].to_numpy(), np.full((len(table), 2), np.nan)
    for later in range(1, len(table)):
        moves[later] = offsets(places[later - 1], places[later])
    table["shift_km"], table["bearing"] = np.hypot(*moves.T), np.degrees(np.arctan2(*moves.T)) % 360
    return _by_period(keys, np.array(list(found), int), dict(table.items()))


def _by_period(keys: Keys, codes: Integers, columns: dict[str, Any]) -> pd.DataFrame:
    return labelled({} if keys.period is None else {keys.period: keys.periods.take(codes)}, columns)
