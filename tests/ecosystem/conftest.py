import geopandas
import numpy as np
import pytest
import rasterio

import ecofrontier as ef

EQUAL_AREA = "EPSG:6933"


@pytest.fixture
def raster(tmp_path):
    """Writes cells, by default of one hectare each, with their top left corner at (0, 0)."""

    def write(cells, name="a.tif", corner=(0, 0), size=100, dtype="uint8", **options):
        cells = np.array(cells, dtype, ndmin=3)
        layout = dict(zip(("count", "height", "width"), cells.shape, strict=True))
        place = rasterio.Affine(size, 0, corner[0], 0, -size, corner[1])
        options = {"crs": EQUAL_AREA, "transform": place} | options
        with rasterio.open(tmp_path / name, "w", "GTiff", dtype=dtype, **layout, **options) as file:
            file.write(cells)
        return tmp_path / name

    return write


@pytest.fixture
def cover():
    """`landcover` of shapes named A, B and so on."""

    def run(rasters, *shapes, crs=EQUAL_AREA, legend="clcd", **options):
        names = [chr(65 + number) for number in range(len(shapes))]
        zones = geopandas.GeoDataFrame({"name": names}, geometry=list(shapes), crs=crs)
        rasters = rasters if isinstance(rasters, dict) else {2020: rasters}
        return ef.landcover(rasters, zones=zones, unit="name", legend=legend, **options)

    return run
