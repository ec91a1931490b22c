"""Land cover against other programs' figures and the published tables."""

import numpy as np
import pandas as pd
import pyproj
import pytest
import rasterio
import shapely
from pytest import approx

import ecofrontier as ef
from ecofrontier.ecosystem.legends import read_legend
from ecofrontier.ecosystem.values import read_values


@pytest.mark.parametrize(
    ("file", "legend"),
    [("augusta_nlcd/nlcd_2011.tif", "nlcd"), ("vaud_corine/vaud_2000.tif", "clcd")],
)
def test_diversity_and_areas_equal_fragstats(shared, cover, file, legend):
    path = shared / "landcover" / file
    with rasterio.open(path) as source:
        result = cover(path, shapely.box(*source.bounds), crs=source.crs, legend=legend)
    expected = pd.read_csv(path.with_name("expected.csv"))
    whole = expected[expected["level"] == "landscape"].set_index("metric")["value"]
    row = result.indicators.iloc[0]
    assert round(row["shdi"], 4) == whole["SHDI"]
    assert row["evenness"] == approx(whole.get("SHEI", whole["SHDI"] / np.log(2)), abs=1e-4)
    areas = expected[expected["metric"] == "CA"].sort_values("class")
    assert result.areas["hectares"].tolist() == approx(areas["value"].tolist(), abs=5e-5)


def test_podlasie_agrees_with_intersected_polygons(shared):
    folder = shared / "landcover/podlasie_cci"
    result = ef.landcover(
        {2015: folder / "cci_2015.tif"},
        zones=folder / "gminas.gpkg",
        unit="teryt",
        legend="esa-cci",
    )
    expected = pd.read_csv(folder / "computed_areas.csv").set_index(["teryt", "class"])["area_ha"]
    found = result.areas.astype({"teryt": int}).set_index(["teryt", "code"])["hectares"]
    apart = found.rename_axis(expected.index.names).sub(expected, fill_value=0).abs()
    assert (apart.groupby("teryt").max() / expected.groupby("teryt").sum()).max() < 1e-5
    assert (result.indicators["nodata_share"] == 0).all()


def test_sao_miguel_agrees_with_exactextractr_on_its_sphere(shared):
    folder = shared / "landcover/sao_miguel_corine"
    rasters = {2018: folder / "clc2018_v2020_20u1.tif"}
    result = ef.landcover(rasters, zones=folder / "concelhos.gpkg", unit="name", legend="corine")
    codes = pd.read_csv(shared / "tables/legend_corine.csv").set_index("grid_value")["code"]
    expected = pd.read_csv(folder / "expected.csv").assign(code=lambda t: t["value"].map(codes))
    both = expected.merge(result.areas, on=["name", "code"])
    squared = pyproj.Geod(ellps="WGS84").es
    ellipsoid = (1 - squared) / (1 - squared * np.sin(np.radians(37.8)) ** 2) ** 2
    assert len(both) == 18
    assert (both["hectares"] / 100 / ellipsoid).tolist() == approx(both["area_km2"].tolist(), 3e-5)


def test_new_guineas_transitions_add_up_to_its_areas(shared):
    folder = shared / "landcover/new_guinea"
    kinds = ["cropland", "forest", "grassland", "built_up", "shrub", "desert", "water"]
    result = ef.landcover(
        {year: folder / f"landcover{year}.tif" for year in (2001, 2015)},
        zones=folder / "ecoregions.gpkg",
        unit="ECO_NAME",
        legend=dict(zip([1, 2, 3, 5, 6, 7, 9], kinds, strict=True)),
    )
    areas = result.areas.groupby(["year", "code"])["hectares"].sum()
    for year, side in ((2001, "from_code"), (2015, "to_code")):
        margin = result.transitions.groupby(side)["hectares"].sum()
        assert margin.tolist() == approx(areas[year].tolist())


@pytest.mark.parametrize(
    "name", ["esa-cci", "worldcover", "clcd", "cnlucc", "globeland30", "modis", "corine", "nlcd"]
)
def test_legends_have_the_published_codes_and_all_have_values(shared, name):
    (path,) = (shared / "tables").glob(f"legend_{name.replace('-', '_')}*.csv")
    legend = read_legend(name)
    assert set(legend.classes["code"]) == set(pd.read_csv(path)["code"]) - {0}
    for values in ("xie2015", "costanza1997", "costanza2014"):
        assert read_values(values, legend, None, None).services.notna().all(axis=None)


def test_values_are_the_published_ones(shared):
    xie = pd.read_csv(shared / "tables/esv_xie2015.csv")
    found = read_values("xie2015", read_legend(dict(xie["ecosystem"])), None, None).services
    np.testing.assert_allclose(found, xie.iloc[:, 1:12] * 3406.5)
    biomes = pd.read_csv(shared / "tables/esv_costanza.csv", index_col="biome")
    names = ["Forest (aggregate)", "Grass/rangelands", "Wetlands (aggregate)", "Lakes/rivers"]
    kinds = ["forest", "grassland", "wetland", "water", "cropland", "built_up"]
    for paper, column in (("costanza1997", 0), ("costanza2014", 2)):
        found = read_values(paper, read_legend(dict(enumerate(kinds))), None, None).services
        assert found["total"].tolist() == list(
            biomes.loc[[*names, "Cropland", "Urban"]].iloc[:, column]
        )
