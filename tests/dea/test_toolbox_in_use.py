"""The further models on published examples, and as users really call them."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from studies import ROLES, cities, write_study

import ecofrontier as ef


@pytest.fixture(scope="module")
def panel():
    return ef.Panel(cities(), **ROLES)


def ebm(x1, x2, **outputs):
    frame = pd.DataFrame({"dmu": range(len(x1)), "x1": x1, "x2": x2, **outputs})
    examples = ef.Panel(frame, unit="dmu", inputs=["x1", "x2"], outputs=list(outputs))
    return ef.efficiency(examples, model="ebm", rts="crs", orientation="input")


def test_ebm_calibrates_itself_as_for_tone_and_tsutsuis_hospitals():
    result = ebm(
        [20, 19, 25, 27, 22, 55, 33, 31, 30, 50, 53, 38],
        [151, 131, 160, 168, 158, 255, 235, 206, 244, 268, 306, 284],
        y1=[100, 150, 160, 180, 94, 230, 220, 152, 190, 250, 260, 250],
        y2=[90, 50, 55, 72, 66, 90, 88, 80, 100, 100, 147, 120],
    )
    assert_allclose(result.weights[["weight", "epsilon"]], [[0.5, 0.529]] * 2, atol=5e-4)
    expected = [1, 1, 0.8676, 0.9858, 0.7605, 0.7709, 0.8982, 0.7883, 0.9309, 0.8295, 0.912, 0.9465]
    assert_allclose(result.scores["score"], expected, atol=1e-4)


@pytest.mark.parametrize(
    ("x1", "x2", "epsilon", "expected"),
    [
        ([1, 2, 3, 4, 5, 7], [1, 3, 2, 3, 6, 6], 0, [1, 1 / 2, 1 / 2, 1 / 3, 1 / 5, 1 / 6]),
        ([2, 6, 10, 2], [6, 3, 3, 10], 1, [1, 1, 0.8, 0.8]),
    ],
)
def test_ebm_calibrates_itself_as_in_their_two_extreme_examples(x1, x2, epsilon, expected):
    result = ebm(x1, x2, y=1)
    assert_allclose(result.weights["epsilon"], epsilon, atol=1e-9)
    assert_allclose(result.scores["score"], expected)


def test_the_luenberger_indicator_is_proportional_to_its_weights_however_large(panel):
    def indicator(weight):
        weights = dict.fromkeys(panel.variables, weight)
        return ef.productivity(panel, model="additive", weights=weights).luenberger["tfp"]

    assert_allclose(indicator(1e4), 1e4 * indicator(1), atol=1e-4, equal_nan=False)


@pytest.mark.parametrize("model", ["ram", "rdm"])
def test_productivity_follows_a_model_that_has_only_variable_returns(tmp_path, model):
    study = write_study(tmp_path, f'[efficiency]\nmodel = "{model}"\n[productivity]')
    settings = ef.run_study(study, out=tmp_path / "out")["productivity"].settings
    assert (settings["model"], settings["rts"]) == (model, "vrs")


def test_negative_values_that_need_only_variable_returns_say_so(panel):
    losses = panel.with_frame(
        panel.frame.assign(gdp=panel.frame["gdp"] - panel.frame["gdp"].mean())
    )
    with pytest.raises(ef.DataError, match='set rts="vrs", under which this model'):
        ef.productivity(losses, model="additive")


def test_options_can_be_pandas_objects(panel):
    found = ef.efficiency(
        panel, weights=pd.Series({"so2": 2, "gdp": 3}), fixed=pd.Index(["labour"])
    )
    expected = ef.efficiency(panel, weights={"so2": 2, "gdp": 3}, fixed="labour")
    pd.testing.assert_frame_equal(found.scores, expected.scores)


@pytest.mark.parametrize(
    ("weights", "message"), [(np.ones(4), "name its variables"), ({"so2": "2"}, 'the text "2"')]
)
def test_mistaken_weights_are_named(panel, weights, message):
    with pytest.raises(ef.DataError, match=message):
        ef.efficiency(panel, weights=weights)


def test_the_default_window_suits_a_panel_of_two_periods(panel):
    short = panel.with_frame(panel.frame.query("year >= year.max() - 1"))
    found, expected = (ef.efficiency(short, frontier=f).scores for f in ("window", "sequential"))
    assert_allclose(found["score"], expected["score"])


def test_a_global_index_is_not_advised_to_be_global(panel):
    few = panel.with_frame(panel.frame[panel.frame["city"].isin(panel.keys.units[:4])])
    with pytest.warns(ef.DataWarning, match=r"or more units\.$"):
        ef.productivity(few, frontier="global")
