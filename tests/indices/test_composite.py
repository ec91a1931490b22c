import numpy as np
import pandas as pd
import pytest
from studies import cities, write_study

import ecofrontier as ef

KEYS = {"unit": "city", "period": "year"}
KINDS = {"positive": ["gdp", "research"], "negative": ["so2"]}
SMALL = pd.DataFrame(
    {"city": list("ABC"), "a": [0, 5, 10], "b": [4, 4, 0], "c": [1, 3, 7], "same": 2}
)


def test_entropy_weights_scores_and_obstacles_follow_the_formulas():
    result = ef.composite_index(SMALL, unit="city", positive=["a", "same"], negative="b")
    a = 1 + (np.log(1 / 3) / 3 + 2 * np.log(2 / 3) / 3) / np.log(3)  # b's entropy is 0
    weights = np.array([a, 0, 1]) / (a + 1)
    np.testing.assert_allclose(result.weights["weight"], weights)
    np.testing.assert_allclose(result.scores["score"], [0, weights[0] / 2, 1])
    np.testing.assert_allclose(
        result.obstacles["obstacle"][3:6], np.array([a / 2, 0, 1]) / (a / 2 + 1)
    )


def test_critic_topsis_and_a_target_follow_the_formulas():
    scaled = pd.DataFrame({"a": [0, 0.5, 1], "b": [0, 0, 1], "c": [0.5, 1, 0]})
    weights = scaled.std() * (1 - scaled.corr()).sum()
    best, worst = (np.sqrt((((scaled - ideal) * weights) ** 2).sum(axis=1)) for ideal in (1, 0))
    options = {"positive": "a", "negative": "b", "target": {"c": 3}, "weights": "critic"}
    result = ef.composite_index(SMALL, unit="city", method="topsis", **options)
    np.testing.assert_allclose(result.weights["weight"], weights / weights.sum())
    np.testing.assert_allclose(result.scores["score"], worst / (best + worst))


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"weights": "equal"}, [1 / 4, 1 / 4, 1 / 2]),
        ({"weights": {"a": 1, "b": 3, "c": 4}}, [1 / 8, 3 / 8, 1 / 2]),
        ({"weights": {"a": 1, "b": 1, "inner": 4, "c": 1}}, [0.4, 0.4, 0.2]),
        ({"weights": "ahp", "comparisons": [("a", "b", 3), ("c", "inner", 4)]}, [0.15, 0.05, 0.8]),
    ],
)
def test_weights_pass_down_through_subsystems(options, expected):
    nested = {"inner": ["a", "b"], "outer": ["inner", "c"]}
    result = ef.composite_index(
        SMALL, unit="city", positive=["a", "b", "c"], subsystems=nested, **options
    )
    np.testing.assert_allclose(result.weights["weight"], expected)
    assert result.scores["inner"][0] == pytest.approx(expected[1] / sum(expected[:2]))


def test_circular_comparisons_are_called_inconsistent():
    circle = [("a", "b", 3), ("b", "c", 3), ("c", "a", 3)]
    result = ef.composite_index(
        SMALL, unit="city", positive=list("abc"), weights="ahp", comparisons=circle
    )
    assert result.consistency["consistency_ratio"].item() == pytest.approx(
        (1 + 3 + 1 / 3 - 3) / 2 / 0.58
    )
    assert "contradict" in result.notes[0]


def test_a_new_year_revises_no_frozen_score_and_row_order_changes_none():
    frame = cities()
    old = ef.composite_index(frame.query("year < 2023"), **KEYS, **KINDS).scores["score"]
    new = ef.composite_index(frame[::-1], frozen_at=2022, **KEYS, **KINDS).scores["score"]
    np.testing.assert_allclose(new[old.index], old)
    assert new.between(0, 1).all()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"subsystems": {"x": ["y"], "y": ["x", "a"]}}, "contains itself"),
        ({"subsystems": {"x": ["c"]}}, '"c" is not among'),
        ({"weights": {"a": 1}}, "no value for b"),
        ({"weights": "ahp"}, "must also compare a with b"),
        ({"negative": "a"}, "named twice"),
    ],
)
def test_a_faulty_index_gets_its_cause(options, words):
    with pytest.raises(ef.DataError, match=words):
        ef.composite_index(SMALL, unit="city", positive=["a", "b"], **options)


@pytest.mark.parametrize(
    ("levels", "formula", "coupling"),
    [
        ((0.2, 0.8), "classic", 0.8),
        ((0.2, 0.8), "corrected", 0.1**0.5),
        ((0.1, 0.2, 0.4), "classic", 0.2 / (0.7 / 3)),
        ((0.1, 0.2, 0.4), "corrected", (0.8 * 0.125**0.5) ** 0.5),
        ((0.0, 0.0), "classic", 0),
        ((0.49, 0.49), "corrected", 1),
    ],
)
def test_coordination_has_its_worked_values(levels, formula, coupling):
    names = list("uvw"[: len(levels)])
    frame = pd.DataFrame([levels], columns=names).assign(city="A")
    row = ef.coordination(frame, unit="city", systems=names, formula=formula).scores.iloc[0]
    degree = (coupling * np.mean(levels)) ** 0.5
    assert (row["coupling"], row["coordination"]) == pytest.approx((coupling, degree))
    assert row["grade"] == int(degree * 10 + 1e-9) + 1
    assert row["lagging"] == ("u" if levels[0] < levels[1] else "")


def test_a_study_couples_a_subsystem_with_super_efficiency_once_that_is_rescaled(tmp_path):
    steps = """
    [efficiency]
    super_efficiency = true
    [composite_index]
    positive = ["gdp", "research"]
    negative = "so2"
    subsystems = { economy = ["gdp", "research"] }
    [coordination]
    systems = ["composite_index.economy", "efficiency.score"]
    """
    with pytest.raises(ef.DataError, match=r'set rescale = \["efficiency.score"\]'):
        ef.run_study(write_study(tmp_path, steps), out=tmp_path)
    results = ef.run_study(
        write_study(tmp_path, steps + 'rescale = "efficiency.score"'), out=tmp_path
    )
    score = results["efficiency"].summary_scores
    expected = (results["composite_index"].scores["economy"] * score / score.max()) ** 0.25
    np.testing.assert_allclose(results["coordination"].scores["coordination"], expected)


def test_rounding_error_is_neither_variation_nor_out_of_range():
    rows = SMALL.assign(flat=[0.3, 0.1 + 0.2, 0.3], top=[1 + 1e-15, 0.5, -1e-17], half=0.5)
    index = ef.composite_index(rows, unit="city", positive=["a", "flat"])
    assert index.weights["weight"].tolist() == [1, 0]
    found = ef.coordination(rows, unit="city", systems=["top", "half"])
    assert found.systems["top"].tolist() == [1, 0.5, 0]


def test_a_system_named_twice_is_refused():
    with pytest.raises(ef.DataError, match="named twice"):
        ef.coordination(SMALL.assign(a=0.2, b=0.4), unit="city", systems=["a", "b", "A"])


@pytest.mark.parametrize("years", [["2020年", "2021年"], pd.to_datetime(["2020", "2021"])])
def test_bounds_freeze_at_a_year_however_the_periods_are_written(years):
    rows = pd.DataFrame({"city": list("ABAB"), "year": np.repeat(years, 2), "a": [0, 4, 1, 8]})
    index = ef.composite_index(rows, positive="a", frozen_at=2020, **KEYS)
    assert index.scores["score"].tolist() == [0, 1, 0.25, 1]


def test_an_indicator_that_changes_its_meaning_is_named():
    rows = pd.DataFrame({"city": "A", "year": range(2015, 2020), "parks": [11, 12, 13, 98, 99]})
    index = ef.composite_index(rows.assign(gdp=range(5)), positive=["parks", "gdp"], **KEYS)
    assert len(index.notes) == 1 and "parks jumps from 13 to 98 in 2018" in index.notes[0]
