"""Choropleths from the user's own boundaries, projected here so that they need no network."""

from collections.abc import Callable
from functools import lru_cache
from itertools import cycle, pairwise
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from ecofrontier.data.errors import listing
from ecofrontier.data.wording import say, spoken
from ecofrontier.regions.boundaries import Boundaries
from ecofrontier.report import charts
from ecofrontier.report.section import Figure, Map

_GRID = 2000  # coordinates are whole numbers up to this
_RISING = ["#f3f0c4", "#a1dab4", "#41b6c4", "#2c7fb8", "#253494"]
_DIVERGING = ["#b35806", "#f6c67c", "#f3f1ee", "#a9cfe5", "#2166ac"]
_NO_DATA, _GREY = "No data", "#d9dcdf"
_PANELS = 4
Projection = Callable[[np.ndarray], np.ndarray]  # from longitudes and latitudes to the grid


def choropleth(block: Map, boundaries: Boundaries) -> Figure:
    """Up to four periods side by side, with the same classes in each."""
    rows = block.rows.dropna(subset="value")
    names = tuple(block.rows["label"].unique())
    found = boundaries.positions(names)
    features, centres, aspect, project = _outlines(boundaries, tuple(sorted(found[found >= 0])))
    classes, colours = _classes(rows["value"], block)
    rows = rows.assign(kind=classes)
    periods = [period for period in block.periods if period in set(rows["period"])] or [""]
    shown = [
        periods[i] for i in np.unique(np.linspace(0, len(periods) - 1, _PANELS).round().astype(int))
    ]
    width = charts.WIDTH + 100 if len(shown) == 1 else charts.WIDTH // 2 + 50
    size = {"width": width, "height": round(width * min(aspect, 0.85))}
    drawn = rows["period"].isin(shown) & rows["label"].isin(list(centres))
    if drawn.sum() < len(features) * len(shown):
        colours[_NO_DATA] = _GREY
    scale = alt.Scale(domain=list(colours), range=list(colours.values()))
    number: dict[str, Any] = (
        {"format": block.number.replace("z", "")} if rows["value"].dtype.kind in "fiu" else {}
    )
    panels = []
    for period in shown:
        part = rows.loc[rows["period"] == period, ["label", "value", "kind"]]
        lookup = alt.LookupData(charts.base(part).data, "label", ["value", "kind"])
        panel: Any = (
            alt.Chart({"values": features})
            .mark_geoshape(stroke="#7d8790", strokeWidth=0.3)
            .transform_lookup(lookup="name", from_=lookup)
            .transform_calculate(kind=f"datum.kind || '{spoken(_NO_DATA)}'")
            .encode(
                color=alt.Color(
                    "kind:N",
                    title=None,
                    scale=scale,
                    legend=alt.Legend(symbolType="square", columns=7),
                ),
                tooltip=["name:N", alt.Tooltip("value:Q" if number else "value:N", **number)],
            )
        )
        for lines in _overlays(block, centres) + _ring(block, period, project):
            panel += lines
        title = alt.Title(period if len(shown) > 1 else "", fontSize=13)
        panels.append(panel.project("identity", reflectY=True).properties(title=title, **size))
    absent = [name for name, position in zip(names, found, strict=True) if position < 0]
    reading = block.reading + (say(" Every period has the same classes.") if len(shown) > 1 else "")
    reading += (
        say(" The boundaries have no shape for {names}.", names=listing(absent)) if absent else ""
    )
    return Figure(block.name, block.title, alt.concat(*panels, columns=2, spacing=12), reading)


def _overlays(block: Map, centres: dict[str, list[int]]) -> list[alt.Chart]:
    if block.links is None:
        return []
    lines = [[centres[a], centres[b]] for a, b in block.links if a in centres and b in centres]
    feature = {"type": "Feature", "geometry": {"type": "MultiLineString", "coordinates": lines}}
    style: dict[str, Any] = {"stroke": charts.COLOURS[5], "strokeWidth": 1.1, "opacity": 0.8}
    return [alt.Chart({"values": [feature]}).mark_geoshape(filled=False, **style)]


def _ring(block: Map, period: str, project: Projection) -> list[alt.Chart]:
    if period not in block.rings:
        return []
    point, line = (project(np.atleast_2d(part)) for part in block.rings[period])
    cross = [(point + arm * np.array([[-1], [1]])).tolist() for arm in np.eye(2) * _GRID / 70]
    geometry = {"type": "MultiLineString", "coordinates": [line.round().tolist(), *cross]}
    chart = alt.Chart({"values": [{"type": "Feature", "geometry": geometry}]})
    return [
        chart.mark_geoshape(filled=False, stroke=colour, strokeWidth=width)
        for colour, width in (("white", 4), (charts.COLOURS[5], 2))
    ]


def _classes(values: pd.Series, block: Map) -> tuple[pd.Series, dict[str, str]]:
    """Each value's class, and the classes' colours. Quantiles keep extremes from setting breaks."""
    if values.dtype.kind not in "fiu" or values.empty:
        return values, dict(
            block.colours or zip(sorted(values.unique()), cycle(charts.COLOURS), strict=False)
        )
    breaks = values.quantile([0.2, 0.4, 0.6, 0.8]).to_numpy()
    if block.centre is not None:
        far = np.quantile(np.abs(values - block.centre), 0.9) or 1.0
        breaks = block.centre + far * np.array([-0.6, -0.2, 0.2, 0.6])
    # The breaks are the numbers that the legend shows.
    texts = _break_texts(breaks, block.number)
    edges = {float(t.replace(",", "").rstrip("%")) / (100 if "%" in t else 1): t for t in texts}
    words = list(edges.values())
    labels = [
        say("below {limit}", limit=words[0]),
        *(say("{a} to {b}", a=a, b=b) for a, b in pairwise(words)),
        say("{limit} or more", limit=words[-1]),
    ]
    palette = _RISING if block.centre is None else _DIVERGING
    shades = [palette[round(i)] for i in np.linspace(0, len(palette) - 1, len(labels))]
    codes = np.searchsorted(list(edges), values + 1e-9 * values.abs(), side="right")
    colours = list(zip(labels, shades, strict=True))[
        int(block.centre is None and codes.min() > 0) :
    ]
    return pd.Series(np.array(labels)[codes], values.index), dict(colours)


def _break_texts(breaks: np.ndarray, number: str) -> list[str]:
    """In the format asked for, or with more digits where that would run breaks together."""
    apart = 1 + (~np.isclose(breaks[1:], breaks[:-1], rtol=1e-4, atol=1e-9)).sum()
    for style in (number, *(f"z.{digits}{'%' if '%' in number else 'g'}" for digits in (2, 3, 5))):
        texts = [format(edge, style) for edge in breaks]
        if len(set(texts)) >= apart:
            break
    return texts


@lru_cache(maxsize=4)
def _outlines(
    boundaries: Boundaries, wanted: tuple[int, ...]
) -> tuple[list[dict[str, Any]], dict[str, list[int]], float, Projection]:
    """Simplified shapes on an equal-area grid, their centres, the grid's height over its width,
    and the way to it.

    The whole file is drawn, since a country must be shown whole, unless the data cover only a
    small part of it.
    """
    import shapely
    from pyproj import Transformer

    centres, chosen = boundaries.centres, list(wanted)
    low, high = centres[chosen].min(axis=0), centres[chosen].max(axis=0)
    among = ((centres >= low) & (centres <= high)).all(axis=1)
    if among.mean() > 0.25:
        among[:], low, high = True, centres.min(axis=0), centres.max(axis=0)
    shapes = boundaries.shapes[among]
    lon, lat = (low + high) / 2
    regional = high[0] - low[0] < 120
    shapes = shapes.to_crs(f"+proj=laea +lon_0={lon} +lat_0={lat}" if regional else "+proj=eqearth")
    corner, extent = shapes.total_bounds[:2], shapes.total_bounds[2:] - shapes.total_bounds[:2]
    flat = shapely.transform(shapes.to_numpy(), lambda xy: (xy - corner) * _GRID / extent.max())
    points = shapely.get_coordinates(shapely.centroid(flat)).round().astype(int).tolist()
    features = []
    for name, shape in zip(shapes.index, shapely.simplify(flat, 1.5), strict=True):
        polygons = sorted(shapely.get_parts(shape), key=shapely.area, reverse=True)
        rings = [
            [
                shapely.get_coordinates(ring).round().astype(int).tolist()
                for ring in shapely.get_rings(polygon)
            ]
            for place, polygon in enumerate(polygons)
            if place == 0 or polygon.area > 4  # smaller islands would not show
        ]
        # A tuple, which Altair does not copy whenever it copies a chart.
        geometry = {"type": "MultiPolygon", "coordinates": tuple(rings)}
        features.append({"type": "Feature", "name": name, "geometry": geometry})

    def project(lonlat: np.ndarray) -> np.ndarray:
        xy = Transformer.from_crs(4326, shapes.crs, always_xy=True).transform(*lonlat.T.tolist())
        return (np.column_stack(xy) - corner) * _GRID / extent.max()

    places = dict(zip(shapes.index, points, strict=True))
    return features, places, float(extent[1] / extent[0]), project
