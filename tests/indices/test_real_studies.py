"""The whole study of ecology and economy, on real tables."""

import numpy as np
import pytest

import ecofrontier as ef

STEPS = """
[coordination]
systems = ["composite_index.ecology", "composite_index.economy"]

[disparity]
value = "coordination.coordination"

[autocorrelation]
value = "coordination.coordination"
"""
PROVINCES = """
[data]
file = "FOLDER/china-provinces/province_indicators_2002_2023.csv"
regions = "FOLDER/china-provinces/provinces.geojson"
unit = "adcode"
period = "year"
zero_is_missing = true

[filter_rows]
keep = "year <= 2017"  # later, the source's column of green space holds something else

[drop_incomplete]

[composite_index]
positive = [
    "人均地区生产总值（元）", "第三产业占GDP比重（%）",
    "人均公园绿地面积（平方米/人）", "城市污水处理率（%）",
]
negative = ["单位GDP二氧化硫排放总量（吨）"]

[composite_index.subsystems]
economy = ["人均地区生产总值（元）", "第三产业占GDP比重（%）"]
ecology = ["人均公园绿地面积（平方米/人）", "城市污水处理率（%）", "单位GDP二氧化硫排放总量（吨）"]
"""
CITIES = """
[data]
file = "FOLDER/china-cities/city_gdp_co2_2000_2023.csv"
regions = "FOLDER/china-cities/cities.geojson"
unit = "adcode"
period = "year"
group = "province"

[derive.formulas]
log_gdp = "ln(gdp_real)"
carbon_intensity = "ln(co2_edgar_t / gdp_real)"

[drop_incomplete]

[composite_index]
positive = ["log_gdp", "tertiary_share"]
negative = ["carbon_intensity"]
subsystems = { economy = ["log_gdp", "tertiary_share"], ecology = ["carbon_intensity"] }
"""


@pytest.mark.parametrize(("text", "units"), [(PROVINCES, 30), (CITIES, 280)], ids=["prov", "city"])
def test_a_real_table_gives_the_whole_study(text, units, shared, tmp_path):
    study = tmp_path / "study.toml"
    study.write_text(text.replace("FOLDER", (shared / "panels").as_posix()) + STEPS, "utf-8")
    results = ef.run_study(study, out=tmp_path / "out")
    scores, found = results["coordination"].scores, results["disparity"]
    assert scores["adcode"].nunique() >= units
    assert (results["composite_index"].weights["low"] != 0).all()  # no gap was read as a value
    ginis = scores.groupby("year")["coordination"].agg(
        lambda d: np.abs(d.to_numpy()[:, None] - d.to_numpy()).mean() / (2 * d.mean())
    )
    np.testing.assert_allclose(found.gini["total"], ginis)
    assert found.spatial_transitions["count"].sum() > 0.9 * found.transitions["count"].sum()
    assert any("take the nearest unit" in note for note in found.notes)
    assert results["autocorrelation"].moran["year"].tolist() == ginis.index.tolist()
    assert "Moves between classes" in (tmp_path / "out" / "report.html").read_text("utf-8")
