"""Land cover by region and year, with its ecosystem service value and its diversity."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ecofrontier.data.checking import checks_passed
from ecofrontier.data.errors import DataError, Problems, listing
from ecofrontier.data.executors import AnyExecutor, as_executor
from ecofrontier.data.extras import require_extra
from ecofrontier.data.result import Result
from ecofrontier.data.wording import say
from ecofrontier.ecosystem.accounts import Accounts, interpolated
from ecofrontier.ecosystem.legends import Choice, Legend, choice_name, read_legend
from ecofrontier.ecosystem.overlay import Overlay
from ecofrontier.ecosystem.rasters import Files, Tile, open_tiles
from ecofrontier.ecosystem.values import read_values
from ecofrontier.lp.problem import Floats
from ecofrontier.preparation.joining import as_text
from ecofrontier.regions.boundaries import Boundaries, RegionSource, read_boundaries

_NOTABLE_GAP = 0.01


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Landcover(Result):
    """The tables of `landcover`. All but `classes` start with the unit and the period."""

    indicators: pd.DataFrame  # esv, esv_per_hectare, shdi, evenness, hectares, nodata_share
    areas: pd.DataFrame  # code, label, hectares, share, esv
    transitions: pd.DataFrame  # by the later year: from_year, from_code, to_code, labels, hectares
    services: pd.DataFrame  # service, esv
    sensitivity: pd.DataFrame  # ecosystem, coefficient, esv_low, esv_high
    classes: pd.DataFrame  # code, label, ecosystem, esv_per_hectare: the mapping that was used
    boundaries: Boundaries
    unit: str
    period: str
    currency: str


def landcover(
    rasters: Mapping[int | str, Files],
    *,
    zones: RegionSource,
    unit: str,
    legend: Choice,
    values: Choice = "xie2015",
    period: str = "year",
    interpolate: bool = False,
    correction: float | Mapping[Any, float] = 1.0,
    unit_value: float | None = None,
    currency: str | None = None,
    nodata: float | Sequence[float] = (),
    raster_crs: str | None = None,
    executor: AnyExecutor = None,
) -> Landcover:
    """Each region's class areas, ecosystem service value (ESV) and Shannon diversity (SHDI).

    `rasters` gives each year's GeoTIFF or NetCDF file, or its tiles as a list or a pattern. A cell
    counts with its true area, times the share of it that the region covers. ESV is the sum of area
    times value per hectare, and SHDI is -sum(p ln p) over the classes' shares of the mapped area.

    `legend` is "esa-cci", "worldcover", "clcd", "cnlucc", "globeland30", "modis", "corine" or
    "nlcd", and `values` is "xie2015", "costanza1997" or "costanza2014". Either can be your own
    table, file or dict. `correction` multiplies the values, for all regions or by region, and
    `unit_value` replaces the worth of one equivalent. `nodata` lists more codes of empty cells.
    `interpolate` adds the years between rasters, with class areas that change linearly.
    `executor`, a Dask client or a `concurrent.futures.Executor`, shares the rasters' windows among
    its workers, which must find the files at the same paths. docs/landcover.md has an example.
    """
    require_extra("geo", "Land cover")
    classes = read_legend(legend, np.ravel(nodata).tolist())
    worth = read_values(values, classes, unit_value, currency)
    boundaries = read_boundaries(zones, unit)
    factors = _corrections(correction, boundaries)
    tiles = _open_years(rasters, classes, raster_crs)
    overlay = Overlay(tiles, boundaries.shapes, classes)
    if unit == period:
        raise DataError("unit and period must be different columns.")
    workers = as_executor(executor)
    checks_passed()

    counts = overlay.count(workers)
    worth.require(classes.classes[counts.hectares.any(axis=(0, 1))])
    years, hectares, whole = np.array(sorted(tiles)), counts.hectares, counts.whole
    if not hectares.any():
        raise DataError(
            f"The rasters have no data in {listing(boundaries.shapes.index)}. Check the CRS of "
            "the rasters and of the boundaries."
        )
    notes = [*boundaries.notes, *overlay.notes(), *_gaps(boundaries, years, hectares, whole)]
    if interpolate and len(years) < years[-1] - years[0] + 1:
        notes.append(
            say(
                "Only {years} have rasters. The other years are interpolated.",
                years=listing(years, 12),
            )
        )
        years, hectares, whole = interpolated(years, hectares, whole)
    accounts = Accounts(
        unit, period, boundaries.units, years, classes.classes, hectares, worth.services, factors
    )
    notes.append(
        say(
            "ESV is in {currency} a year, with values from {source}.",
            currency=worth.currency,
            source=worth.source,
        )
    )
    settings = {
        "rasters": {str(year): [tile.name for tile in tiles[year]] for year in sorted(tiles)},
        "legend": classes.name,
        "values": choice_name(values),
        "interpolate": interpolate,
        "correction": correction,
        "unit_value": unit_value,
        "currency": worth.currency,
        "nodata": np.ravel(nodata).tolist(),
        "raster_crs": raster_crs,
    }
    return Landcover(
        name="Land cover and ecosystem service value",
        settings=settings,
        notes=tuple(notes),
        indicators=accounts.indicators(whole, list(tiles)),
        areas=accounts.areas(),
        transitions=accounts.transitions(counts.changes),
        services=accounts.services(),
        sensitivity=accounts.sensitivity(),
        classes=classes.classes.assign(esv_per_hectare=worth.services.sum(axis=1, min_count=1)),
        boundaries=boundaries,
        unit=unit,
        period=period,
        currency=worth.currency,
    )


def _open_years(rasters: Any, legend: Legend, crs: str | None) -> dict[int, list[Tile]]:
    if not isinstance(rasters, Mapping) or not rasters:
        example = Path(rasters).name if isinstance(rasters, str | Path) else "cover.tif"
        raise DataError(f'rasters must give each year its file, as in {{2020: "{example}"}}.')
    problems, tiles = Problems(), {}
    for label, files in rasters.items():
        written = re.fullmatch(r"\s*(\d{1,4})(\.0|年)?\s*", str(label))
        if not written:
            problems.add(f'rasters: "{label}" is not a year. Use one such as 2020.')
        elif (year := int(written[1])) in tiles:
            problems.add(f"rasters: {year} appears twice. Give its tiles as one list.")
        else:
            with problems.collect(f"rasters, {year}: "):
                tiles[year] = open_tiles(files, year, legend, crs)
    problems.raise_any()
    return tiles


def _corrections(correction: Any, boundaries: Boundaries) -> Floats:
    names = boundaries.shapes.index
    if isinstance(correction, Mapping | pd.Series):
        given = pd.Series(correction)
        correction = dict(zip(as_text(given.index.to_series()), given, strict=True))
        if lacking := [name for name in names if name not in correction]:
            raise DataError(f"correction has no factor for {listing(lacking)}. Give 1 for none.")
        correction = [correction[name] for name in names]
    factors = pd.to_numeric(pd.Series(correction, names), errors="coerce").to_numpy(float)
    if (wrong := ~(np.isfinite(factors) & (factors > 0))).any():
        raise DataError(f"correction must be a positive number for {listing(names[wrong])}.")
    return factors


def _gaps(boundaries: Boundaries, years: Any, hectares: Floats, whole: Floats) -> list[str]:
    """Notes on the regions that the rasters do not wholly show."""
    names, gaps = boundaries.shapes.index, 1 - hectares.sum(axis=2) / whole
    notes: list[str] = []
    if (empty := gaps == 1).any():
        named = listing(
            say("{unit} in {period}", unit=names[zone], period=years[year])
            for zone, year in np.argwhere(empty)
        )
        notes.append(
            say("The rasters have no data for {names}, so these have no indicators.", names=named)
        )
    worst = np.where(empty, 0, gaps).max(axis=1)
    if partial := [zone for zone in np.argsort(-worst) if worst[zone] > _NOTABLE_GAP]:
        named = listing(
            say("{name} ({share:.0%})", name=names[zone], share=worst[zone]) for zone in partial
        )
        notes.append(
            say(
                "Part of {names} lies outside the raster or has no data. ESV counts only the rest.",
                names=named,
            )
        )
    return notes
