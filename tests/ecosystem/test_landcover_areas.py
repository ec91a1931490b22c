"""The area that a region has in each class, whatever the shapes and the files."""

import geopandas
import numba
import numpy as np
import pandas as pd
import pyproj
import pytest
import rasterio
import shapely
from pytest import approx
from scipy.io import netcdf_file
from shapely import box

import ecofrontier as ef
from ecofrontier.ecosystem import overlay

CELLS = np.random.default_rng(0).integers(1, 10, (40, 48))
TILED = {"tiled": True, "blockxsize": 16, "blockysize": 16}
DISC = shapely.Point(2400, -2000).buffer(1900)


def hectares(result):
    return dict(zip(result.areas["code"], result.areas["hectares"], strict=True))


def geodesic(shape):
    return abs(pyproj.Geod(ellps="WGS84").geometry_area_perimeter(shape.segmentize(0.01))[0]) / 1e4


@pytest.mark.parametrize("side", [16, 2048])
@pytest.mark.parametrize("layout", [TILED, {"blockysize": 2}])
def test_areas_equal_the_intersections_with_cells(raster, cover, monkeypatch, side, layout):
    monkeypatch.setattr(overlay, "WINDOW_SIDE", side)
    random = np.random.default_rng(1)
    tangles = shapely.polygons(random.uniform((-900, -4900), (5700, 900), (8, 9, 2)))
    shapes = [
        *shapely.make_valid(tangles, method="structure"),  # they overlap, and overhang the raster
        DISC.difference(DISC.centroid.buffer(777)).reverse(),
        box(110, -130, 112, -129),
        box(1600, -3200, 3200, -1600),
        shapely.MultiPolygon([box(10, -90, 40, -10), box(4750, -3990, 4790, -3000)]),
    ]
    result = cover(raster(CELLS, **layout), *shapes)
    rows, columns = np.indices(CELLS.shape).reshape(2, -1) * 100
    cells = box(columns, -rows - 100, columns + 100, -rows)
    found = result.areas.pivot(index="name", columns="code", values="hectares").fillna(0)
    for shape, areas, gap in zip(
        shapes, found.values, result.indicators["nodata_share"], strict=True
    ):
        covered = shapely.area(shapely.intersection(cells, shape))
        assert areas == approx(np.bincount(CELLS.ravel(), covered)[1:] / 1e4, abs=1e-9)
        assert gap == approx(1 - covered.sum() / shape.area, abs=1e-9)


def test_a_very_long_border_gets_more_room(raster, cover):
    x = np.linspace(5, 4700, 9001)
    comb = shapely.Polygon(
        [(5, -3990), *zip(x, -50 - 3900 * (np.arange(9001) % 2), strict=True), (4700, -3990)]
    )
    assert cover(raster(CELLS), comb).indicators["hectares"].item() == approx(comb.area / 1e4)


def test_results_do_not_depend_on_the_number_of_cores(raster, cover, monkeypatch):
    monkeypatch.setattr(overlay, "WINDOW_SIDE", 16)
    path = raster(CELLS, **TILED)
    cover(path, DISC)
    found = []
    for cores in (1, 5):
        with monkeypatch.context() as patch:
            patch.setattr(numba.config, "NUMBA_NUM_THREADS", cores)
            found.append(cover(path, DISC).areas)
    pd.testing.assert_frame_equal(*found, check_exact=True)


def test_cells_in_degrees_have_their_area_on_the_ellipsoid(raster, cover):
    path = raster(CELLS, corner=(10, 60), size=0.25, crs=4326)
    inside, overhanging = box(11, 52, 15, 58), box(11, 40, 15, 55)
    table = cover(path, inside, overhanging, crs=4326).indicators
    seen = geodesic(box(11, 50, 15, 55))
    assert table["hectares"].tolist() == approx([geodesic(inside), seen], rel=1e-7)
    assert table["nodata_share"].tolist() == approx([0, 1 - seen / geodesic(overhanging)], rel=1e-6)


def test_web_mercator_gives_true_areas(raster, cover):
    path, shape = raster(CELLS, corner=(0, 6.5e6), size=1000, crs=3857), box(0.1, 50.15, 0.3, 50.3)
    result = cover(path, shape, crs=4326)
    assert result.indicators["hectares"].item() == approx(geodesic(shape), rel=1e-5)
    assert "distorts areas" in result.notes[0]


def test_longitudes_may_run_from_zero_and_cross_the_date_line(raster, cover):
    world = np.tile(np.repeat([1, 2], 180), (40, 1))
    for west, shape in ((0, box(-10, 0, 20, 10)), (-180, box(170, 0, 200, 10))):
        path = raster(world, corner=(west, 20), size=1, crs=4326)
        one = geodesic(box(0, 0, 10, 10))
        assert hectares(cover(path, shape, crs=4326)) == approx({1: 2 * one, 2: one})
    projected = geopandas.GeoSeries([box(179, 0, 181, 1).segmentize(0.1)], crs=4326).to_crs(3832)
    one = geodesic(box(0, 0, 1, 1))
    assert hectares(cover(path, projected[0], crs=3832)) == approx({1: one, 2: one})


def test_overlapping_tiles_count_once(raster, cover, tmp_path):
    holed = CELLS[:, :30].copy()
    holed[:, 25:] = 0
    raster(holed, "tile[1].tif")
    raster(CELLS[:20, 20:], "tile[2].tif", (2000, 0), dtype="int16")
    raster(CELLS[15:, 20:], "tile[3].tif", (2000, -1500))
    whole = hectares(cover(raster(CELLS), DISC))
    assert hectares(cover(tmp_path / "tile*.tif", DISC)) == approx(whole)
    assert hectares(cover(sorted(tmp_path.glob("tile*"))[::-1], DISC)) == approx(whole)


def test_tiles_may_have_different_projections(raster, cover):
    west = raster(np.full((300, 300), 1), "w.tif", (740e3, 4450e3), crs=32649)
    east = raster(np.full((300, 300), 2), "e.tif", (240e3, 4450e3), crs=32650)
    shape = box(113.9, 40, 114.25, 40.1)
    result = cover([west, east], shape, crs=4326)
    assert result.indicators["nodata_share"].item() == 0
    assert hectares(result)[1] == approx(hectares(cover(west, shape, crs=4326))[1], rel=5e-3)
    assert sum(hectares(result).values()) == approx(geodesic(shape), rel=2e-3)


def test_years_on_different_grids_keep_their_own_areas(raster, cover):
    coarse = raster(CELLS[::2, ::2], "coarse.tif", size=200)
    same = raster(CELLS[::2, ::2].repeat(2, 0).repeat(2, 1), "same.tif")
    mixed, plain = (cover({2000: a, 2010: raster(CELLS)}, DISC) for a in (coarse, same))
    pd.testing.assert_frame_equal(mixed.areas, plain.areas)
    pd.testing.assert_frame_equal(mixed.transitions, plain.transitions)
    assert "different grids" in mixed.notes[0]


def test_a_raster_may_be_upside_down(raster, cover):
    flipped = raster(CELLS[::-1], "b.tif", transform=rasterio.Affine(100, 0, 0, 0, 100, -4000))
    assert hectares(cover(flipped, DISC)) == approx(hectares(cover(raster(CELLS), DISC)))


@pytest.mark.parametrize("order", [1, -1])
def test_esas_netcdf_is_read_with_its_signed_bytes(raster, cover, tmp_path, order):
    cells = np.random.default_rng(0).choice([10, 130, 190, 210], (8, 8)).astype(np.uint8)
    with netcdf_file(tmp_path / "cci.nc", "w") as file:
        steps = 0.05 + np.arange(8) / 10
        for name, values, unit in (
            ("time", [0], "days since 1970-01-01"),
            ("lat", (50 - steps)[::order], "degrees_north"),
            ("lon", 20 + steps, "degrees_east"),
        ):
            file.createDimension(name, len(values))
            axis = file.createVariable(name, "d", (name,))
            axis[:], axis.units = values, unit
        for name in ("processed_flag", "lccs_class"):
            layer = file.createVariable(name, "b", ("time", "lat", "lon"))
            layer[:] = cells[::order].view(np.int8) * (name == "lccs_class")
    same = raster(cells, corner=(20, 50), size=0.1, crs=4326)
    shape, options = box(20.03, 49.5, 20.7, 49.9), {"crs": 4326, "legend": "esa-cci"}
    found = hectares(cover(tmp_path / "cci.nc", shape, **options))
    assert found == approx(hectares(cover(same, shape, **options)))
    assert list(found) == [10, 130, 190, 210]


@pytest.mark.parametrize(
    ("cells", "options"),
    [
        ([10, 210, 0, 0], {}),
        ([10, 210, 255, 0], {"nodata": 255}),
        ([10, -46, -128, 0], {"dtype": "int8", "nodata": -128}),
        ([10, -46, -9999, 0], {"dtype": "int16", "nodata": -9999}),
        ([10, 210, np.nan, -3.4e38], {"dtype": "float32", "nodata": -3.4e38}),
    ],
)
def test_empty_cells_are_left_out_in_any_data_type(raster, cover, cells, options):
    result = cover(raster([cells], **options), box(0, -100, 400, 0), legend="esa-cci")
    assert hectares(result) == approx({10: 1, 210: 1})
    assert result.indicators[["nodata_share", "evenness"]].iloc[0].tolist() == approx([0.5, 1])
    assert "A (50%)" in result.notes[0]


def test_a_mask_and_the_years_band_are_respected(raster, cover):
    path = raster([[[1, 1]], [[2, 5]]])
    with pytest.raises(ef.DataError, match="has 2 bands"):
        cover(path, box(0, -100, 200, 0))
    with rasterio.open(path, "r+") as file:
        file.descriptions = "cover_2010", "cover_2020"
        file.write_mask(np.array([[True, False]]))
    assert hectares(cover(path, box(0, -100, 200, 0))) == approx({2: 1})


def test_an_invalid_polygon_is_repaired_and_listed(raster, cover):
    result = cover(raster(CELLS), shapely.Polygon([(0, 0), (400, -400), (400, 0), (0, -400)]))
    assert result.indicators["hectares"].item() == approx(8)
    assert "repaired: A" in result.notes[0]


def test_an_unknown_code_matters_only_within_a_region(raster, cover):
    path = raster([[1, 77]])
    assert hectares(cover(path, box(0, -100, 100, 0))) == approx({1: 1})
    with pytest.raises(ef.DataError, match=r"a.tif \(2020\) has the class code 77 in or near A"):
        cover(path, box(0, -100, 200, 0))
    assert hectares(cover(path, box(0, -100, 200, 0), nodata=77)) == approx({1: 1})


def test_faulty_files_and_places_are_named(raster, cover, tmp_path):
    with pytest.raises(ef.DataError, match="B lies outside the raster of 2020"):
        cover(raster(CELLS), DISC, box(9000, 0, 9100, 100))
    with pytest.raises(ef.DataError, match="A lies outside"):  # though its bounds do not
        cover(raster(CELLS), shapely.Polygon([(-900, -100), (100, 900), (-900, 900)]))
    with pytest.raises(ef.DataError, match=r"b.tif has no coordinate system \(CRS\)"):
        cover(raster(CELLS, "b.tif", crs=None), DISC)
    stated = cover(tmp_path / "b.tif", DISC, raster_crs="EPSG:6933")
    assert hectares(stated) == hectares(cover(tmp_path / "a.tif", DISC))
    (tmp_path / "page.tif").write_text("<html>")
    with pytest.raises(ef.DataError, match=r"(?s)no file none.tif.*page.tif cannot.*not a year"):
        cover({2000: "none.tif", 2010: tmp_path / "page.tif", "late": "a.tif"}, DISC)
    (tmp_path / "cut.tif").write_bytes((tmp_path / "a.tif").read_bytes()[:-900])
    with pytest.raises(ef.DataError, match=r"cut.tif cannot be read"):
        cover(tmp_path / "cut.tif", DISC)


def test_a_long_border_along_a_parallel_keeps_its_course(raster, cover):
    albers = "+proj=aea +lat_1=25 +lat_2=47 +lat_0=40 +lon_0=105 +datum=WGS84"
    path, shape = (
        raster(np.ones((400, 600)), corner=(-3e5, 2e5), size=1000, crs=albers),
        box(102, 39, 108, 41),
    )
    assert cover(path, shape, crs=4326).indicators["hectares"].item() == approx(geodesic(shape))
