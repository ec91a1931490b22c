"""Values, diversity and change, from Python and from a study."""

import json

import geopandas
import numpy as np
import pandas as pd
import pytest
import shapely
from pytest import approx
from shapely import box
from studies import DATA, write_study

import ecofrontier as ef
from ecofrontier.report.sections import section_for
from ecofrontier.simulation import landscape
from ecofrontier.simulation.province import simulate_province

ROW = box(0, -100, 400, 0)


def test_value_and_diversity_by_hand(raster, cover):
    result = cover(raster([[12, 12, 42, 51]]), ROW, legend="cnlucc")
    row, esv = result.indicators.iloc[0], (2 * 4.01 + 125.61) * 3406.5
    assert [row["esv"], row["esv_per_hectare"]] == approx([esv, esv / 4])
    assert [row["shdi"], row["evenness"]] == approx(1.5 * np.log(2) / np.array([1, np.log(3)]))
    assert result.services["esv"].sum() == approx(esv)
    assert result.services.set_index("service")["esv"]["food"] == approx(2.5 * 3406.5)
    assert result.currency == "CNY of 2010"


def test_sensitivity_is_what_changing_a_value_does(raster, cover):
    path = raster([[1, 1, 2, 5]])
    base, raised = (
        cover(path, ROW, values={"cropland": 10, "forest": forest, "water": 70})
        for forest in (40, 60)
    )
    row = base.sensitivity.set_index("ecosystem").loc["forest"]
    assert row["esv_high"] == approx(raised.indicators["esv"].item()) == 150
    assert row["coefficient"] == approx((150 / 130 - 1) / 0.5)


def test_corrections_scale_the_value(raster, cover):
    path = raster([[5, 5, 5, 5]])
    result = cover(path, ROW, ROW, correction={"B": 2, "A": 0.5}, unit_value=1000)
    assert result.indicators["esv_per_hectare"].tolist() == approx([62805, 251220])
    assert result.indicators["evenness"].tolist() == [0, 0]


def test_own_tables_come_from_files(raster, cover, tmp_path):
    (tmp_path / "legend.csv").write_text("Code,Label\n3,林地\n700,水域\n", "gbk")
    (tmp_path / "values.csv").write_text(
        "ecosystem,食物,水,合计\n林地,1,2,3\n水域,10,20,30\n", "gbk"
    )
    tables = {name: tmp_path / f"{name}.csv" for name in ("legend", "values")}
    result = cover(raster([[3, 3, 3, 700]], dtype="uint16"), ROW, **tables)
    assert result.services[["service", "esv"]].to_numpy().tolist() == [["食物", 13], ["水", 26]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"legend": "clc"}, 'Did you mean "clcd"'),
        ({"values": "xie"}, "xie2015"),
        ({"values": {1: 5}}, r"no value for forest \(code 2\)"),
        ({"values": {1: 5, 2: "much"}}, r"not a number for 2 \(much\)"),
        ({"legend": {1: "cropland", 2: "forrest"}}, 'Did you mean "forest"'),
        ({"legend": {1.5: "forest"}}, "whole numbers"),
        ({"correction": {"B": 1}}, "no factor for A"),
        ({"correction": -1}, "positive"),
    ],
)
def test_faulty_settings_are_named(raster, cover, options, message):
    with pytest.raises(ef.DataError, match=message):
        cover(raster([[1, 1, 2, 2]]), ROW, **options)


def test_transitions_and_interpolation(raster, cover):
    years = {2014: [1, 1, 1, 1], 2010: [2, 2, 1, 0], 2015: [8, 1, 1, 1]}
    rasters = {year: raster([cells], f"{year}.tif") for year, cells in years.items()}
    result = cover(rasters, ROW)
    assert result.indicators["year"].tolist() == [2010, 2014, 2015]
    moves = result.transitions[["from_year", "year", "from_code", "to_code", "hectares"]]
    assert moves.to_numpy().tolist() == [
        *([2010, 2014, 1, 1, 1], [2010, 2014, 2, 1, 2]),
        *([2014, 2015, 1, 1, 3], [2014, 2015, 1, 8, 1]),
        *([2010, 2015, 1, 1, 1], [2010, 2015, 2, 1, 1], [2010, 2015, 2, 8, 1]),
    ]
    filled = cover(rasters, ROW, interpolate=True)
    assert filled.indicators["interpolated"].tolist() == [False, True, True, True, False, False]
    assert filled.areas.query("year == 2011")["hectares"].tolist() == approx([1.75, 1.5])


def test_a_region_without_data_has_no_value_rather_than_zero(raster, cover):
    rasters = {2010: raster([[1, 0]]), 2012: raster([[1, 2]], "b.tif")}
    result = cover(rasters, box(0, -100, 100, 0), box(100, -100, 200, 0), interpolate=True)
    assert result.indicators["esv"].isna().tolist() == [False] * 3 + [True, True, False]
    assert "B in 2010" in result.notes[0]
    assert "1 region" in section_for(result).findings[0]


def test_a_single_year_has_a_section(raster, cover):
    section = section_for(cover(raster([[1, 1, 1, 2]]), ROW, values="costanza1997"))
    assert "1,245 (USD of 1994)" in section.findings[0]
    assert [figure.name for figure in section.figures] == ["esv_per_hectare", "shdi", "areas"]


@pytest.mark.parametrize(("cities", "seed"), [(34, 0), (5, 1), (120, 2)])
def test_simulated_regions_adjoin_without_gaps(cities, seed):
    regions = geopandas.GeoDataFrame.from_features(landscape.simulate_boundaries(cities, seed))
    assert regions["city"].tolist() == simulate_province(cities)["city"].unique().tolist()
    assert regions.is_valid.all() and shapely.coverage_is_valid(regions.geometry.to_numpy())
    assert not regions.union_all().interiors


def test_esv_and_shdi_are_outputs_in_a_study(tmp_path):
    (tmp_path / "map.geojson").write_text(json.dumps(landscape.simulate_boundaries(14)))
    for year, raw in landscape.simulate_rasters(14).items():
        (tmp_path / f"cover{year}.tif").write_bytes(raw)
    data = DATA.replace('["gdp"]', '["gdp", "landcover.esv", "landcover.shdi"]')
    steps = """
    regions = "map.geojson"
    [efficiency]
    [landcover]
    rasters = { 2014 = "cover2014.tif", 2018 = ["cover2018.tif"], 2023 = "cover202*.tif" }
    legend = "clcd"
    interpolate = true
    """
    frame = simulate_province(14)
    ef.run_study(write_study(tmp_path, steps, frame, data), out=tmp_path / "out")

    def table(name):
        return pd.read_csv(tmp_path / "out/tables" / f"{name}.csv")

    roles = {"inputs": ["capital", "labour"], "outputs": ["gdp", "esv", "shdi"], "bads": ["so2"]}
    panel = ef.Panel(
        frame.merge(table("landcover_indicators")), unit="city", period="year", **roles
    )
    expected = ef.efficiency(panel).scores["score"].tolist()
    assert table("efficiency_scores")["score"].tolist() == approx(expected)
    changed = table("landcover_transitions").query("from_code != to_code")
    assert set(changed["to_label"]) == {"Forest", "Impervious"}
    built = table("landcover_areas").query("code == 8").groupby("year")["hectares"].sum()
    assert built[2023] / built[2014] == approx((1 + landscape.URBAN_GROWTH) ** 9, rel=0.03)
    assert "Landscape diversity" in (tmp_path / "out/report.html").read_text("utf-8")


def test_the_unit_may_be_called_code(raster):
    zones = geopandas.GeoDataFrame({"code": [110000]}, geometry=[ROW], crs=6933)
    result = ef.landcover({2020: raster([[2] * 4])}, zones=zones, unit="code", legend="clcd")
    assert result.areas[["code", "class_code"]].to_numpy().tolist() == [[110000, 2]]
    assert "largest class is Forest" in section_for(result).findings[1]


def test_a_study_needs_no_table_and_takes_its_own_legend_and_values(raster, tmp_path):
    raster([[1, 1, 1, 2]])
    geopandas.GeoDataFrame({"city": ["大同"]}, geometry=[ROW], crs=6933).to_file(
        tmp_path / "m.gpkg"
    )
    (tmp_path / "values.csv").write_text("ecosystem,value\nfield,10\nwood,100\n")
    study = """
    [data]
    unit = "city"
    regions = "m.gpkg"
    [landcover]
    rasters = { 2020 = "a.tif" }
    legend = { 1 = "field", 2 = "wood" }
    values = "values.csv"
    correction = { "大同" = 2 }
    """
    (tmp_path / "study.toml").write_text(study, "utf-8")
    ef.run_study(tmp_path / "study.toml", out=tmp_path / "out")
    table = pd.read_csv(tmp_path / "out/tables/landcover_indicators.csv")
    assert table[["city", "year", "esv"]].to_numpy().tolist() == [["大同", 2020, 260]]
