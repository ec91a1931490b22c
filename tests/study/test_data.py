import tomllib

import numpy as np
import pandas as pd
import pytest
from studies import ROLES, cities, command, write_study

import ecofrontier as ef
from ecofrontier.study.runner import check_study
from ecofrontier.study.template import write_template


def study_of(folder, text):
    (folder / "study.toml").write_text(text, encoding="utf-8")
    return folder / "study.toml"


def test_a_panel_assembled_from_downloads_scores_as_the_clean_one(tmp_path):
    clean = cities()
    gdp = clean.pivot(index="city", columns="year", values="gdp").rename(columns="{}年".format)
    text = (
        "指标：地区生产总值\n" + gdp.rename_axis("地区").iloc[:, ::-1].to_csv() + "数据来源：模拟\n"
    )
    (tmp_path / "gdp.csv").write_bytes(text.encode("gbk"))
    stacked = clean.melt(["city", "year"], ["capital", "labour"]).replace({"City 01": "First"})
    stacked = stacked.pivot(index=["variable", "city"], columns="year", values="value")
    stacked.reset_index().to_excel(tmp_path / "inputs.xlsx", index=False)
    yearly = ""
    for year, rows in clean.groupby("year"):
        rows[["city", "so2"]].to_csv(tmp_path / f"so2_{year}.csv", index=False)
        yearly += f'[[data.join]]\nfile = "so2_{year}.csv"\nyear = {year}\n'
    study = f"""
    [data]
    file = "gdp.csv"
    rename = {{ "地区" = "city" }}
    value = "gdp"
    unit = "CITY"
    period = "year"
    inputs = ["Capital", "labour "]
    outputs = "gdp"
    bads = "so2"
    names = {{ First = "City 01" }}
    [[data.join]]
    file = "inputs.xlsx"
    indicator = "variable"
    {yearly}
    [efficiency]
    """
    results = ef.run_study(study_of(tmp_path, study), out=tmp_path / "out")
    expected = ef.efficiency(ef.Panel(clean, **ROLES)).scores["score"]
    np.testing.assert_allclose(results["efficiency"].scores["score"], expected)


def test_the_report_lists_what_was_filled_dropped_and_suspect(tmp_path):
    frame = cities().assign(unused=np.nan)
    frame.loc[[1, 4], "gdp"] = np.nan
    frame.loc[9, "labour"] *= 100
    steps = "[efficiency]\n[fill_gaps]\n[drop_incomplete]"
    data = ef.run_study(write_study(tmp_path, steps, frame), out=tmp_path / "out")["data"]
    assert data.log[["city", "year", "action"]].to_numpy().tolist() == [
        ["City 01", 2021, "filled: linear"],
        ["City 02", 2020, "row dropped: missing"],
    ]
    assert data.indicators["indicator"].tolist() == ["capital", "labour", "gdp", "so2"]
    page = (tmp_path / "out/report.html").read_text("utf-8")
    assert "1 cell filled and 1 row dropped as incomplete" in page
    assert "such as labour for City 03 in 2021" in page


def test_a_fault_in_a_join_names_its_key(tmp_path):
    study = write_study(tmp_path, '[[data.join]]\nfile = "x.csv"\nvalu = "x"\n[efficiency]')
    with pytest.raises(ef.DataError, match=r'"join.1.valu". Did you mean "value"'):
        check_study(study)


def test_init_proposes_the_keys_and_its_study_runs_once_the_roles_are_filled(tmp_path):
    cities().iloc[:, ::-1].to_csv(tmp_path / "my data.csv", index=False)
    assert command("init", tmp_path / "my data.csv").returncode == 0
    text = (tmp_path / "my data.toml").read_text("utf-8")
    text = text.replace("inputs = []", 'inputs = ["labour"]').replace(
        "outputs = []", 'outputs = ["gdp"]'
    )
    study = check_study(study_of(tmp_path, text))
    assert study.keys == {"unit": "city", "period": "year", "group": None}
    assert '"true_efficiency": numbers from' in text


@pytest.mark.parametrize(
    ("file", "unit", "rows"),
    [
        ("nbs_province_gbk.csv", "地区", 31 * 24),
        ("eps_energy_wide.xlsx", "column_2", 31 * 30),
        ("pollution_2020_dashes.xlsx", "省份", 31),
        ("worldbank_co2.csv", "Country Code", 264 * 58),
    ],
)
def test_init_understands_real_downloads(shared, tmp_path, file, unit, rows):
    write_template(shared / "user-files" / file, tmp_path / "study.toml")
    text = (tmp_path / "study.toml").read_text("utf-8")
    assert tomllib.loads(text)["data"]["unit"] == unit
    only_data = text[: text.index("[efficiency]")] + '[filter_rows]\nkeep = "1 == 1"'
    assert len(check_study(study_of(tmp_path, only_data)).table) == rows


def test_the_unbalanced_world_panel_runs_without_editing(shared, tmp_path):
    study = f"""
    [data]
    file = '{shared / "panels/world/world_unbalanced.csv"}'
    unit = "iso3"
    period = "year"
    group = "income_group"
    inputs = ["capital", "labour", "energy"]
    outputs = ["gdp"]
    bads = ["co2"]
    [fill_gaps]
    [drop_incomplete]
    [efficiency]
    [productivity]
    """
    results = ef.run_study(study_of(tmp_path, study), out=tmp_path / "out")
    given = pd.read_csv(shared / "panels/world/world_unbalanced.csv")
    dropped = results["data"].log.query("action.str.startswith('row')")[["iso3", "year"]]
    assert results["efficiency"].scores["score"].count() == len(given) - len(
        dropped.drop_duplicates()
    )


def test_the_gappy_city_panel_runs_without_editing(shared, tmp_path):
    study = f"""
    [data]
    file = '{shared / "panels/china-cities/city_dea_2009_2019.csv"}'
    unit = "city"
    period = "year"
    group = "province"
    inputs = ["capital", "labour"]
    outputs = ["gdp_real"]
    bads = ["so2", "wastewater", "dust"]
    [derive.formulas]
    labour = "labour_units + labour_private / 10000"
    prices = "100 * gdp_nominal / gdp_real"
    [fill_gaps]
    columns = ["labour", "investment", "prices", "gdp_real", "so2", "wastewater", "dust"]
    add_rows = true
    [deflate]
    columns = "investment"
    index = "prices"
    form = "fixed-base"
    [capital_stock]
    investment = "investment_real"
    [drop_incomplete]
    [efficiency]
    super_efficiency = true
    [productivity]
    """
    results = ef.run_study(study_of(tmp_path, study), out=tmp_path / "out")
    assert results["efficiency"].summary_scores.count() == len(results["data"].table) == 1405


@pytest.mark.parametrize(
    ("table", "rows"),
    [("城市,年份,x\nA,2001,1\nB,2001,2\nA,2002,3\nB,2002,4\n", 4), ("my city,x\nA,1\nB,2\n", 1)],
)
def test_inits_example_filter_fits_the_table(tmp_path, table, rows):
    (tmp_path / "t.csv").write_text(table, encoding="utf-8")
    write_template(tmp_path / "t.csv", tmp_path / "s.toml")
    text = (tmp_path / "s.toml").read_text("utf-8")
    study = tomllib.loads(text.replace("# [filter_rows]\n# ", "[filter_rows]\n"))
    keys = {key: study["data"].get(key) for key in ("unit", "period")}
    kept = ef.filter_rows(ef.read_table(tmp_path / "t.csv"), **keys, **study["filter_rows"])
    assert len(kept.frame) == rows


def test_real_downloads_join_by_name_though_their_blocks_differ(shared):
    """Tibet is listed under one indicator only, and Shanxi has no row for crude oil."""
    eps = ef.read_table(shared / "user-files" / "eps_energy_wide.xlsx")
    nbs = ef.read_table(shared / "user-files" / "nbs_province_gbk.csv")
    energy = ef.to_long(eps.rename(columns={"column_2": "地区"}), unit="地区", indicator="column_1")
    names = {short: full for short in eps["column_2"] for full in nbs["地区"] if short in full}
    value = ef.to_long(nbs, unit="地区", value="gdp")
    joined = ef.join(value, other=energy, unit="地区", period="year", names=names).frame
    year = joined[joined["year"] == 2010].set_index("地区")
    assert len(year) == 31
    crude = year["原油消费量（万吨）"]
    assert crude[["山西省", "西藏自治区"]].isna().all()
    assert crude["内蒙古自治区"] == pytest.approx(140.74395)
