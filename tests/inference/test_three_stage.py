import numpy as np
import pandas as pd
import pytest
from studies import DATA, write_study

import ecofrontier as ef
from ecofrontier.inference.three_stage import rank_correlation
from ecofrontier.report.section import Map
from ecofrontier.report.sections import section_for
from ecofrontier.report.sections.three_stage import section
from ecofrontier.simulation.environments import simulate_environment
from ecofrontier.simulation.province import simulate_province

INPUTS = ["capital", "labour"]
ENVIRONMENT = ["terrain", "climate"]


def run(frame, environment=ENVIRONMENT, **keywords):
    panel = ef.Panel(frame, unit="unit", period="year", inputs=INPUTS, outputs="gdp")
    return ef.three_stage(panel, environment=environment, **keywords)


@pytest.mark.parametrize("model", ["radial", "sbm", "ddf"])
@pytest.mark.parametrize(("effect", "form"), [("adds", "rescaled"), ("multiplies", "logs")])
def test_the_default_finds_the_form_and_comes_closer_to_the_truth(effect, form, model):
    gains = []
    for seed in range(3):
        frame = simulate_environment(effect, seed=seed)
        result = run(frame, model=model)
        assert result.adjustment == form
        before, after = (
            rank_correlation(result.scores[when], frame["true_efficiency"])
            for when in ("before", "after")
        )
        gains.append(after - before)
    assert np.mean(gains) > 0.2


def test_a_placebo_that_is_fixed_for_each_unit_seldom_moves_anything():
    results = [run(simulate_environment("none", 30, 8, seed)) for seed in range(30)]
    untouched = [result for result in results if result.adjustment == "none"]
    assert len(untouched) >= 27
    np.testing.assert_array_equal(untouched[0].scores["after"], untouched[0].scores["before"])
    assert "left as they were" in section_for(untouched[0]).findings[0]


def test_technical_progress_is_not_laid_to_a_trending_placebo():
    frame = simulate_environment("none", 30, 8)
    time = frame["year"] - 2016
    frame = frame.assign(gdp=frame["gdp"] * 1.08**time, terrain=frame["terrain"] + time)
    assert run(frame).adjustment == "none"


def test_frieds_adjustment_is_the_published_formula_on_the_printed_coefficients():
    frame = simulate_environment("adds", seed=1)
    result = run(frame, adjustment="fried")
    assert (result.decisions["action"] == "adjusted for environment and noise").all()
    targets = ef.efficiency(result.panel, model="radial").targets
    for name in INPUTS:
        slack = frame[name] - targets.query("variable == @name")["target"].to_numpy()
        fit = ef.sfa(frame.assign(slack=slack), y="slack", x=ENVIRONMENT, kind="cost")
        printed = result.regressions.query("variable == @name")["estimate"]
        np.testing.assert_allclose(printed, fit.coefficients["estimate"], rtol=1e-6)
        burden, noise = fit.scores["frontier"], fit.scores["noise"]
        expected = frame[name] + (burden.max() - burden) + (noise.max() - noise)
        np.testing.assert_allclose(result.adjusted[name], expected, rtol=1e-6)
    again = ef.efficiency(result.adjusted_panel, model="radial").scores["score"]
    scores = result.scores
    np.testing.assert_allclose(scores["after"], again)
    np.testing.assert_allclose(
        scores["technical_after"], scores["pure_after"] * scores["scale_after"]
    )


@pytest.mark.parametrize("column", ["capital", "gdp", "terrain"])
@pytest.mark.parametrize("adjustment", ["auto", "fried", "logs"])
def test_scores_depend_on_neither_units_of_measurement_nor_row_order(column, adjustment):
    frame = simulate_environment("adds", 40, 3)
    other = frame.assign(**{column: frame[column] * 1e9}).sample(frac=1, random_state=0)
    after = run(other, adjustment=adjustment).scores["after"].sort_index()
    np.testing.assert_allclose(after, run(frame, adjustment=adjustment).scores["after"], atol=1e-6)


def test_a_frontier_pinned_flat_by_efficient_rows_is_not_relied_on():
    roles = {"inputs": INPUTS, "outputs": "gdp", "bads": "so2"}
    panel = ef.Panel(simulate_province(20, 4), unit="city", period="year", **roles)
    keywords = {"environment": ["mining_share", "remoteness"], "adjustment": "logs"}
    forced = ef.three_stage(panel, **keywords, estimator="frontier")
    assert forced.decisions["action"].iloc[-1] == "unchanged: flat frontier"
    assert "adjusts nothing" in forced.notes[-1]
    assert ef.three_stage(panel, **keywords).estimator == "least-squares"


def test_inputs_without_slack_are_skipped():
    frame = simulate_environment("none")
    result = run(frame.assign(capital=frame["gdp"], labour=frame["gdp"]), adjustment="fried")
    assert (result.decisions["action"] == "unchanged: no slack").all()
    assert "No row has any slack" in section_for(result).findings[0]


@pytest.mark.parametrize("effect", ["adds", "multiplies"])
def test_zero_inputs_are_ordinary_data(effect):
    frame = simulate_environment(effect)
    frame.loc[[3, 8], "labour"] = 0
    for adjustment in ("auto", "logs"):
        assert run(frame, adjustment=adjustment).scores["after"].between(0, 1).all()


@pytest.mark.parametrize(
    ("change", "environment", "message"),
    [
        ({}, ["capital"], "also an input"),
        ({}, [], "environment is empty"),
        ({}, ["terain"], 'Did you mean "terrain"'),
        ({"terrain": 1.0}, ENVIRONMENT, "the same in every row"),
        ({"terrain": lambda f: f["year"]}, ENVIRONMENT, "same for all units in each period"),
        ({"terrain": lambda f: f["terrain"].shift()}, ENVIRONMENT, "missing for Unit 001 in 2022"),
    ],
)
def test_bad_input_names_its_cause(change, environment, message):
    with pytest.raises(ef.DataError, match=message):
        run(simulate_environment("adds", 20, 2).assign(**change), environment)


def test_a_study_feeds_the_adjusted_panel_to_productivity(tmp_path):
    steps = """
    [efficiency]
    [three_stage]
    environment = ["mining_share", "remoteness"]
    adjustment = "logs"
    [productivity]
    data = "three_stage"
    """
    frame = simulate_province(20, 4)
    results = ef.run_study(write_study(tmp_path, steps, frame, DATA), out=tmp_path / "out")
    result = results["three_stage"]
    np.testing.assert_allclose(result.scores["before"], results["efficiency"].scores["score"])
    adjusted = result.adjusted_panel.frame
    assert (adjusted["so2"] > 1.05 * frame["so2"]).any()
    np.testing.assert_allclose(adjusted[["gdp", "research"]], frame[["gdp", "research"]])
    expected = ef.productivity(result.adjusted_panel).changes["tfp"]
    np.testing.assert_allclose(results["productivity"].changes["tfp"], expected)
    assert "Stage two: stochastic" in (tmp_path / "out/report.html").read_text("utf-8")


def test_on_the_provinces_frieds_constant_favours_size_more_than_the_default(shared):
    frame = pd.read_csv(shared / "panels/china-provinces/province_balanced_2005_2016.csv")
    roles = {"inputs": ["capital", "labour", "energy"], "outputs": "gdp"}
    panel = ef.Panel(frame, unit="province", period="year", **roles)
    keywords = {"environment": ["urban_pct", "fiscal_pct", "trade_pct"], "rts": "crs"}
    default = ef.three_stage(panel, **keywords)
    fried = ef.three_stage(panel, **keywords, adjustment="fried", estimator="frontier")
    assert default.scores["after"].between(0, 1, inclusive="right").all()
    assert fried.size["after"][0] > default.size["after"][0] + 0.1
    assert "favours large units" in " ".join(section_for(fried).findings)


def test_errors_are_those_of_refitting_without_each_unit():
    frame = simulate_environment("multiplies", units=12, years=3).sample(frac=0.8, random_state=0)
    result = run(frame, adjustment="logs")
    targets = result.stages[0].targets.query("variable == 'capital'")
    slack = np.log(targets["actual"] / targets["target"]).to_numpy()
    x = np.column_stack([frame[ENVIRONMENT], pd.get_dummies(frame["year"])])
    samples = [np.ones(len(x), bool), *(frame["unit"].to_numpy() != u for u in set(frame["unit"]))]
    whole, *rest = (np.linalg.lstsq(x[rows], slack[rows])[0][:2] for rows in samples)
    expected = np.sqrt(((np.array(rest) - whole) ** 2).mean(axis=0) * (len(rest) - 1))
    found = result.least_squares.query("variable == 'capital'")["std_error"]
    np.testing.assert_allclose(found, expected, rtol=1e-6)


def test_a_dummy_for_one_unit_is_no_evidence_of_an_environment():
    frame = simulate_environment("multiplies", units=30, years=3)
    for unit in frame["unit"].unique()[:4]:
        result = run(frame.assign(port=(frame["unit"] == unit) * 1), ["port"])
        assert (result.adjustment, result.environment_p_value > 0.2) == ("none", True)


def test_the_maps_have_the_adjusted_scores_and_their_change():
    result = run(simulate_environment("multiplies"))
    after, change = (b.rows["value"] for b in section(result).blocks if isinstance(b, Map))
    np.testing.assert_allclose(after, result.scores["after"])
    np.testing.assert_allclose(change, result.scores["after"] - result.scores["before"])
