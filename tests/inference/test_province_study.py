"""The whole chain, from a study file, on China's provinces."""

import json

import numpy as np
import pandas as pd
import pytest

import ecofrontier as ef
from ecofrontier.report.sections import section_for

pytestmark = pytest.mark.filterwarnings("ignore::ecofrontier.DataWarning")
ROLES = {
    "unit": "province",
    "period": "year",
    "inputs": ["capital", "labour", "energy"],
    "outputs": ["gdp"],
    "bads": ["co2", "so2"],
}
STEPS = """
[three_stage]
environment = ["urban_pct", "fiscal_pct", "trade_pct"]

[bootstrap]
replications = 40
productivity = false
{source}

[drivers]
factors = ["fdi_pct", "population"]
replications = 100
{source}
"""


@pytest.fixture
def table(shared):
    return shared / "panels/china-provinces/province_balanced_2005_2016.csv"


@pytest.mark.parametrize(("source", "stage"), [("", "before"), ('data = "three_stage"', "after")])
def test_three_stage_runs_with_intervals_and_drivers(table, tmp_path, source, stage):
    keys = [f"{key} = {json.dumps(value)}" for key, value in (ROLES | {"file": str(table)}).items()]
    study, out = tmp_path / "study.toml", tmp_path / "out"
    study.write_text("\n".join(["[data]", *keys, STEPS.format(source=source)]), "utf-8")
    adjusted = ef.run_study(study, out=out)["three_stage"].adjusted_panel
    stages, intervals, coefficients = (
        pd.read_csv(out / f"tables/{name}.csv")
        for name in ("three_stage_scores", "bootstrap_scores", "drivers_coefficients")
    )

    assert len(stages) == 360
    assert (stages["after"] - stages["before"]).abs().mean() > 0.01
    np.testing.assert_allclose(intervals["score"], stages[stage], atol=1e-9)
    assert (intervals["lower"] < intervals["upper"]).all()
    assert intervals["corrected"].between(intervals["lower"], intervals["upper"]).all()
    panel = adjusted if source else ef.Panel(pd.read_csv(table), **ROLES)
    direct = ef.drivers(panel, factors=["fdi_pct", "population"], replications=100)
    np.testing.assert_allclose(coefficients["estimate"], direct.coefficients["estimate"], rtol=1e-6)
    assert set(coefficients["method"]) == {"truncated", "tobit", "fixed_effects"}
    report = (out / "report.html").read_text("utf-8")
    for words in ("Stage two: stochastic frontiers", "95% interval", "Tobit", "北京市"):
        assert words in report


def test_a_flat_frontier_and_slacks_in_amounts_are_explained(table):
    panel, environment = ef.Panel(pd.read_csv(table), **ROLES), ["urban_pct", "fiscal_pct"]
    logs, amounts = (
        section_for(ef.three_stage(panel, environment=environment, adjustment=form))
        for form in ("logs", "rescaled")
    )
    assert any("not an absence of effect" in block.reading for block in logs.blocks)
    assert "These slacks are amounts" in " ".join(amounts.findings)
    assert "These slacks are amounts" not in " ".join(logs.findings)
