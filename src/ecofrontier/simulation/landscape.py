"""Boundaries and land cover for the simulated province, which lies in the empty South Pacific."""

from typing import Any

import numpy as np
from scipy.ndimage import gaussian_filter
from scipy.spatial import KDTree

from ecofrontier.data.extras import require_extra

YEARS = (2014, 2018, 2023)
URBAN_GROWTH = 0.04  # a year, of the built-up area
AFFORESTATION = 0.008  # a year, of the cropland and grassland of the first year
_WEST, _NORTH, _WIDTH, _HEIGHT = -130.0, -35.0, 6.0, 4.0  # degrees
_CELLS = 100  # to a degree
_CROPLAND, _FOREST, _SHRUB, _GRASSLAND, _WATER, _BARREN, _BUILT, _WETLAND = 1, 2, 3, 4, 5, 7, 8, 9


def simulate_boundaries(cities: int = 34, seed: int = 0) -> dict[str, Any]:
    """GeoJSON of adjoining regions, named in `city` as in `simulate_province`."""
    require_extra("geo", "Simulating boundaries")
    import shapely

    outline = shapely.Polygon(_coast(np.linspace(0, 2 * np.pi, 90, endpoint=False)))
    seats = shapely.multipoints(_seats(cities, seed))
    cells = shapely.get_parts(shapely.voronoi_polygons(seats, extend_to=outline, ordered=True))
    # Borders are bent once, as lines, so that neighbours share them exactly.
    lines = shapely.union_all([outline.exterior, *shapely.boundary(cells)], grid_size=1e-6)
    lines = [line for line in lines.geoms if outline.buffer(1e-5).contains(line)]
    pieces = shapely.get_parts(shapely.polygonize(shapely.segmentize(lines, 0.04)))
    features = []
    for number, cell in enumerate(cells if cities > 1 else [outline]):
        own = pieces[shapely.contains(cell, shapely.point_on_surface(pieces))]
        shape = shapely.transform(shapely.union_all(own), _bent)
        features.append(
            {
                "type": "Feature",
                "properties": {"city": f"City {number + 1:02}"},
                "geometry": shapely.geometry.mapping(shapely.orient_polygons(shape)),
            }
        )
    return {"type": "FeatureCollection", "features": features}


def simulate_rasters(cities: int = 34, seed: int = 0) -> dict[int, bytes]:
    """A GeoTIFF in the `clcd` legend for each of `YEARS`, under `simulate_boundaries`.

    Built-up land spreads from each city's seat by `URBAN_GROWTH`, and the highest cropland and
    grassland turn to forest by `AFFORESTATION`. Nothing else changes.
    """
    require_extra("geo", "Simulating rasters")
    random = np.random.default_rng(seed)
    shape = round(_HEIGHT * _CELLS), round(_WIDTH * _CELLS)

    def field(*sizes: float) -> np.ndarray:
        """Smooth noise, as ranks from 0 to 1."""
        total = sum(size * gaussian_filter(random.normal(size=shape), size) for size in sizes)
        return np.argsort(np.argsort(total, axis=None)).reshape(shape) / np.prod(shape)

    height, dryness = field(45, 14, 4, 1.5), field(60, 10, 2)
    kinds = [
        (height < 0.015, _WATER),
        (height < 0.03, _WETLAND),
        (dryness > 0.95, _BARREN),
        (dryness > 0.72, _GRASSLAND),
        (height > 0.7, _FOREST),
        (height > 0.64, _SHRUB),
    ]
    start = np.select([where for where, _ in kinds], [kind for _, kind in kinds], _CROPLAND)
    centres = np.moveaxis(np.indices(shape)[::-1] + 0.5, 0, -1) / _CELLS
    distance, nearest = KDTree(_seats(cities, seed)).query(centres)
    remoteness = distance * random.lognormal(0, 0.3, cities)[nearest] * (0.6 + field(2))
    remoteness[start == _WATER] = remoteness.max()
    open_land = np.isin(start, (_CROPLAND, _GRASSLAND))
    rasters = {}
    for year in YEARS:
        passed, cover = year - YEARS[0], start.astype(np.uint8)
        line = np.quantile(height[open_land], 1 - AFFORESTATION * passed)
        cover[open_land & (height > line)] = _FOREST
        cover[remoteness < np.quantile(remoteness, 0.03 * (1 + URBAN_GROWTH) ** passed)] = _BUILT
        rasters[year] = _geotiff(cover)
    return rasters


def _coast(angles: np.ndarray, reach: Any = 1.0) -> np.ndarray:
    """Points of the outline, in degrees east and south of the corner, or part of the way to it."""
    radius = reach * (0.39 + 0.035 * np.sin(3 * angles + 1) + 0.025 * np.sin(5 * angles))
    return (0.5 + (radius * [np.cos(angles), np.sin(angles)]).T) * [_WIDTH, _HEIGHT]


def _seats(cities: int, seed: int) -> np.ndarray:
    """Well-spread points, from north to south: each is the remotest of a few random ones."""
    random = np.random.default_rng(seed)
    draws = _coast(random.uniform(0, 2 * np.pi, 8 * cities), 0.9 * random.random(8 * cities) ** 0.5)
    seats = draws[:1]
    for choices in draws.reshape(cities, 8, 2)[1:]:
        seats = np.vstack([seats, choices[KDTree(seats).query(choices)[0].argmax()]])
    return seats[np.argsort(seats[:, 1])]


def _bent(points: np.ndarray) -> np.ndarray:
    x, y = points.T
    for size, rate in ((0.06, 4.3), (0.022, 11.0), (0.009, 27.0)):
        x = x + size * np.sin(rate * y + rate)
        y = y + size * np.sin(rate * x)
    return np.column_stack([_WEST + x, _NORTH - y]).round(4)


def _geotiff(cover: np.ndarray) -> bytes:
    import rasterio

    layout = {"height": len(cover), "width": cover.shape[1], "count": 1, "dtype": "uint8"}
    place = rasterio.Affine(1 / _CELLS, 0, _WEST, 0, -1 / _CELLS, _NORTH)
    options = {"driver": "GTiff", "compress": "deflate", "crs": "EPSG:4326", "nodata": 0}
    with rasterio.MemoryFile() as memory:
        with memory.open(transform=place, **layout, **options) as file:
            file.write(cover, 1)
            file.update_tags(TIFFTAG_IMAGEDESCRIPTION="Simulated land cover. No real place.")
        return memory.read()
