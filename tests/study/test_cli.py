import json
import os
import subprocess
import sys

import pandas as pd
from studies import cities, command, write_study

import ecofrontier as ef
from ecofrontier.simulation.villages import simulate_plans


def test_the_demo_runs_is_labelled_and_finds_the_simulated_truth(tmp_path):
    done = command("demo", "--out", tmp_path)
    assert done.returncode == 0, done.stderr
    assert "Simulated data." in (tmp_path / "report.html").read_text("utf-8")
    truth = pd.read_csv(tmp_path / "simulated_cities.csv")
    scores = pd.read_csv(tmp_path / "tables/efficiency_scores.csv")
    assert (truth["city"].nunique(), truth["year"].nunique()) == (34, 10)
    assert scores["score"].corr(truth["true_efficiency"], method="spearman") > 0.7
    growth = pd.read_csv(tmp_path / "tables/productivity_by_period.csv")["technical_change"]
    assert 1.01 < growth.mean() < 1.035

    # Every kind of result comes back whole from the cache.
    first = (tmp_path / "report.html").read_bytes()
    assert command("run", tmp_path / "study.toml", "--out", tmp_path).returncode == 0
    record = json.loads((tmp_path / "run.json").read_bytes())
    assert set(record["reused"]) == record["steps"].keys() - {"data"}
    assert (tmp_path / "report.html").read_bytes() == first


def test_the_rural_demo_saves_a_model_that_rates_new_plans(tmp_path):
    assert command("demo", "--rural", "--out", tmp_path).returncode == 0
    new = ef.read_table(tmp_path / "simulated_new_plans.csv")
    truth = simulate_plans(12, seed=1, first=81)["true_score"]
    assert truth.corr(pd.Series(ef.load(tmp_path / "models/rating.efmodel").predict(new))) > 0.9


def test_the_demo_keeps_a_study_that_the_user_edited(tmp_path):
    (tmp_path / "study.toml").write_text("# mine")
    done = command("demo", "--out", tmp_path)
    assert done.returncode == 2
    assert (tmp_path / "study.toml").read_text() == "# mine"


def test_bad_input_exits_2_without_a_traceback(tmp_path):
    frame = cities()
    frame.loc[0, "gdp"] = None
    done = command("run", write_study(tmp_path, frame=frame), "--out", tmp_path / "out")
    assert done.returncode == 2
    assert "gdp is missing for City 01 in 2020" in done.stderr
    assert "Traceback" not in done.stderr
    assert not (tmp_path / "out").exists()


def test_check_works_on_a_console_that_cannot_show_chinese(tmp_path):
    study = write_study(tmp_path, '["效率"]\nstep = "efficiency"')
    done = command("check", study, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert (done.returncode, done.stderr) == (0, "")
    assert "No problems" in done.stdout


def test_importing_and_help_load_no_heavy_library():
    code = "import sys, ecofrontier.cli; print({'numpy', 'pandas', 'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
