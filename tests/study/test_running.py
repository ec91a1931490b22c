import hashlib
import json

import numpy as np
import pandas as pd
import pytest
from studies import DATA, ROLES, cities, write_study

import ecofrontier as ef
from ecofrontier.dea import evaluation
from ecofrontier.study.runner import check_study


def problems_of(study):
    with pytest.raises(ef.DataError) as raised:
        check_study(study)
    return raised.value.problems


def test_a_study_gives_the_same_numbers_as_the_functions(tmp_path):
    study = write_study(tmp_path, "[efficiency]\nsuper_efficiency = true\n[productivity]")
    out = tmp_path / "out"
    ef.run_study(study, out=out)
    panel = ef.Panel(cities(), **ROLES)
    scores = ef.efficiency(panel, super_efficiency=True).scores["score"]
    written = pd.read_csv(out / "tables/efficiency_scores.csv")
    assert list(written.columns[:3]) == ["city", "year", "score"]
    np.testing.assert_allclose(written["score"], scores)
    sheet = pd.read_excel(out / "results.xlsx", "productivity_changes", engine="openpyxl")
    np.testing.assert_allclose(sheet["tfp"], ef.productivity(panel).changes["tfp"])
    assert (out / "figures/efficiency_ranking.svg").read_text("utf-8").startswith("<svg")
    record = json.loads((out / "run.json").read_bytes())
    digest = hashlib.sha256((tmp_path / "cities.csv").read_bytes()).hexdigest()
    assert record["inputs"]["cities.csv"] == digest
    assert record["steps"]["efficiency"]["settings"]["rts"] == "vrs"


def test_model_follows_efficiency_and_steps_can_repeat(tmp_path):
    steps = """
    [productivity]
    [efficiency]
    model = "ddf"
    ["对照"]
    step = "productivity"
    model = "radial"
    bads = []
    """
    results = ef.run_study(write_study(tmp_path, steps), out=tmp_path / "out")
    assert results["productivity"].settings["model"] == "ddf"
    assert results["对照"].settings["model"] == "radial"
    assert results["对照"].panel.bads == ()
    assert (tmp_path / "out/tables/对照_changes.csv").exists()


def test_a_step_can_use_the_columns_of_one_written_after_it(tmp_path):
    steps = '[efficiency]\noutputs = ["gdp", "productivity.tfp"]\n[productivity]'
    results = ef.run_study(write_study(tmp_path, steps), out=tmp_path / "out")
    used = results["efficiency"].panel.frame["productivity.tfp"]
    np.testing.assert_array_equal(used, results["productivity"].changes["tfp"])
    assert "leaves out the 14 rows that lack productivity.tfp" in results["efficiency"].notes[-1]


def test_all_of_a_files_problems_are_listed_together(tmp_path):
    steps = """
    [efficiency]
    super_eficiency = true
    rts = "vr"
    [productivty]
    [second]
    step = "efficiency"
    inputs = ["captial", "efficiency.scor"]
    """
    text = "\n".join(problems_of(write_study(tmp_path, steps)))
    for meant in ("super_efficiency", "vrs", "productivity", "capital", "efficiency.score"):
        assert f'Did you mean "{meant}"?' in text


@pytest.mark.parametrize(
    ("steps", "words"),
    [
        ("", "no step"),
        ('[efficiency]\noutputs = ["efficiency.score"]', "needs its own results"),
        ("[efficiency]\n[efficiency]", "give it another name"),
        ("[efficiency]\nmodel = “sbm”", "half-width"),
        ('[efficiency]\nmodel = "C:\\data"', "single quotes"),
        ('["../up"]\nstep = "efficiency"', "cannot name this step's files"),
        ("[efficiency]\ninputs = 3", "inputs cannot be 3"),
    ],
)
def test_a_faulty_study_gets_its_cause(tmp_path, steps, words):
    assert words in "\n".join(problems_of(write_study(tmp_path, steps)))


def test_a_bad_cell_is_reported_once_however_many_steps_meet_it(tmp_path):
    frame = cities()
    frame.loc[5, "so2"] = -3.2
    (problem,) = problems_of(write_study(tmp_path, "[efficiency]\n[productivity]", frame))
    assert "so2 is negative for City 02 in 2021 (-3.2)" in problem


def test_check_solves_nothing(tmp_path, monkeypatch):
    monkeypatch.delattr(evaluation, "solve")
    study = check_study(write_study(tmp_path, "[efficiency]\n[productivity]"))
    assert [task.name for task in study.plan.tasks] == ["efficiency", "productivity"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gb18030", "utf-16"])
def test_a_study_file_saved_by_notepad_is_read(tmp_path, encoding):
    study = write_study(tmp_path, frame=cities().rename(columns={"city": "城市名称"}))
    text = DATA.replace('"city"', '"城市名称"') + "[efficiency]\n"
    study.write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert check_study(study).data.unit == "城市名称"


@pytest.mark.parametrize(
    ("file", "unit", "bads", "rows"),
    [
        ("world/world_balanced_1990_2018.csv", "iso3", ["co2"], 4640),
        ("china-provinces/province_balanced_2005_2016.csv", "province", ["co2", "so2"], 360),
    ],
)
def test_real_panels_run_to_a_report(shared, tmp_path, file, unit, bads, rows):
    study = tmp_path / "study.toml"
    study.write_text(
        f"[data]\nfile = '{shared / 'panels' / file}'\nunit = '{unit}'\nperiod = 'year'\n"
        f"inputs = ['capital', 'labour', 'energy']\noutputs = ['gdp']\nbads = {bads}\n"
        "[efficiency]\nsuper_efficiency = true\n[productivity]\n",
        encoding="utf-8",
    )
    results = ef.run_study(study, out=tmp_path / "out")
    assert results["efficiency"].summary_scores.count() == rows
    assert results["productivity"].changes["tfp"].notna().all()
    assert "Key findings" in (tmp_path / "out/report.html").read_text("utf-8")
