import numpy as np
import pandas as pd
import pytest
from studies import ROLES, cities, write_study

import ecofrontier as ef

RADIAL = {"model": "radial", "rts": "crs", "networks": False}


def test_cutting_every_input_raises_the_radial_score_in_proportion():
    panel = ef.Panel(cities(), **ROLES)
    changes = {"capital": "\u221220\uff05", "Labour": -0.2, "so2": "-20 %"}
    scores = ef.scenario(panel, changes=changes, **RADIAL).scores
    today = ef.efficiency(panel, model="radial", rts="crs").scores.query("year == 2023")["score"]
    np.testing.assert_allclose(scores["today"], today)
    np.testing.assert_allclose(scores["score"], today / 0.8)


def test_plans_replace_only_what_they_state():
    frame = cities()
    gdp = frame.query("year == 2023 and city == 'City 03'")["gdp"].item()
    plans = pd.DataFrame({"city": ["City 03", "City 01"], "gdp": [2 * gdp, None]})
    scores = ef.scenario(ef.Panel(frame, **ROLES), plans=plans, **RADIAL).scores
    assert scores["city"].tolist() == ["City 03", "City 01"]
    np.testing.assert_allclose(scores["score"] / scores["today"], [2, 1])


def test_by_default_it_scores_next_years_forecast():
    rows = [
        (c, t, 1.0, size * 1.1**t)
        for c, size in zip("ABC", (1, 2, 3), strict=True)
        for t in range(12)
    ]
    frame = pd.DataFrame(rows, columns=["city", "year", "x", "y"])
    panel = ef.Panel(frame, unit="city", period="year", inputs="x", outputs="y")
    scores = ef.scenario(panel, **RADIAL).scores
    np.testing.assert_allclose(scores["score"], 1.1 * np.array([1, 2, 3]) / 3, rtol=0.01)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"changes": {"labour": -10}}, "Write a percentage"),
        ({"changes": {"labour": -1}}, "Write a percentage"),
        ({"plans": pd.DataFrame({"city": ["City 01"], "gdp": 1, "labor": 1})}, 'mean "labour"'),
        ({"changes": {"labor": -0.1}}, 'Did you mean "labour"'),
        ({"plans": pd.DataFrame({"city": ["City 1"], "gdp": [1]})}, 'no unit "City 1"'),
        ({"plans": pd.DataFrame({"city": ["City 01"], "gdp": [-1]})}, "gdp is negative"),
    ],
)
def test_a_faulty_scenario_gets_its_cause(options, words):
    with pytest.raises(ef.DataError, match=words):
        ef.scenario(ef.Panel(cities(), **ROLES), **options, **RADIAL)


def test_a_study_gives_the_networks_answers_and_forecast_coordination(tmp_path):
    steps = """
    [scenario]
    model = "radial"
    changes = { labour = "-5%" }
    [composite_index]
    positive = ["gdp", "green_space"]
    subsystems = { economy = "gdp", ecology = "green_space" }
    [forecast]
    variables = ["composite_index.economy", "composite_index.ecology"]
    horizon = 2
    [coordination]
    data = "forecast"
    systems = ["composite_index.economy", "composite_index.ecology"]
    """
    results = ef.run_study(write_study(tmp_path, steps), out=tmp_path)
    scores = results["scenario"].scores
    assert (scores["score_network"] - scores["score"]).abs().median() < 0.02
    assert scores["neural_frontier"].corr(scores["score"]) > 0.5
    future = results["forecast"].future
    expected = (future["composite_index.economy"] * future["composite_index.ecology"]) ** 0.25
    assert set(results["coordination"].scores["year"]) == {2024, 2025}
    np.testing.assert_allclose(results["coordination"].scores["coordination"], expected)


def test_units_of_measurement_change_no_forecast_score():
    frame = cities()
    small = frame.assign(gdp=frame["gdp"] / frame["gdp"].max())
    found = [ef.scenario(ef.Panel(f, **ROLES), horizon=3, **RADIAL) for f in (frame, small)]
    assert found[1].rows["gdp"].max() > 1
    np.testing.assert_allclose(found[1].scores["score"], found[0].scores["score"], rtol=1e-6)
    assert found[1].notes == found[0].notes
