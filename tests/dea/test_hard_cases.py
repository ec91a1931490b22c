"""Small inputs on which other DEA programs go wrong."""

import numpy as np
import pandas as pd
import pytest
import textbook
from numpy.testing import assert_allclose
from textbook import CHOICES, Choice, lettered

from ecofrontier import DataError, efficiency, productivity


@pytest.fixture
def hard(shared):
    return lambda name: lettered(pd.read_csv(shared / "hard-cases" / f"{name}.csv"))


def assert_scores_of_the_schools(shared, panel, rts):
    expected = pd.read_csv(shared / "reference" / "ccr1981_pft" / "expected.csv")
    beyond = rts in ("crs", "vrs")
    for side in ("in", "out"):
        options = {"rts": rts, "orientation": f"{side}put", "super_efficiency": beyond}
        scores = efficiency(panel, model="radial", **options).scores
        assert_allclose(scores["objective"], expected[f"{rts}_{side}" + "_super" * beyond], 1e-6)
    if beyond:
        plain = expected[f"sbm_{rts}"]
        scores = efficiency(panel, rts=rts, super_efficiency=True).scores
        assert_allclose(scores["plain_score"], plain, 1e-6)
        assert_allclose(scores["score"].clip(lower=1), expected[f"supersbm_{rts}"], 1e-6)


@pytest.mark.parametrize("rts", textbook.RETURNS)
@pytest.mark.parametrize("name", ["units_1e12", "units_tiny", "units_yuan"])
def test_rescaled_columns_change_no_score(shared, hard, name, rts):
    assert_scores_of_the_schools(shared, hard(name), rts)


@pytest.mark.parametrize("name", ["sizes_1e5", "sizes_1e8"])
def test_rescaled_rows_change_no_constant_returns_score(shared, hard, name):
    assert_scores_of_the_schools(shared, hard(name), "crs")


def test_infeasible_super_efficiency_has_no_score_but_stays_efficient(hard):
    result = efficiency(hard("super_infeasible"), model="radial", super_efficiency=True)
    assert_allclose(result.scores["score"], [2, 1.5, np.nan])
    assert result.scores["status"].tolist() == ["optimal", "optimal", "infeasible"]
    assert result.scores["efficient"].all()


def test_infeasible_cross_period_programmes_end_nothing(hard):
    panel = hard("cross_period_infeasible")
    # A shrinks below every earlier input, and C grows beyond every earlier output.
    for side, lost in (("output", "A"), ("input", "C")):
        result = productivity(panel, rts="vrs", orientation=side, frontier="period")
        changes = result.changes.set_index("dmu")
        assert changes.loc[lost, "tfp":"scale_change"].isna().all()
        assert changes.loc[lost, "status"] == "infeasible"
        assert changes.drop(lost)["tfp"].between(0.5, 2).all()
        assert any(f"{lost} in 2" in note for note in result.notes)


@pytest.mark.parametrize("rts", textbook.RETURNS)
@pytest.mark.parametrize("model", ["radial", "sbm", "ddf"])
def test_identical_efficient_units_have_super_efficiency_of_exactly_one(hard, model, rts):
    scores = efficiency(hard("duplicates"), model=model, rts=rts, super_efficiency=True).scores
    assert scores["score"].tolist()[:2] == [1, 1]


@pytest.mark.parametrize("name", ["zero_input", "zero_bad"])
def test_zeros_are_ordinary_data(hard, name):
    panel = hard(name)
    role = textbook.roles(panel)
    for choice in CHOICES:
        if panel.bads or choice.disposability == "strong":
            expected = [textbook.score(row, panel.values, role, choice) for row in panel.values]
            assert np.isfinite(expected).all()
            assert_allclose(efficiency(panel, **choice._asdict()).scores["score"], expected, 1e-6)


def test_negative_output_is_scored_where_a_shift_would_change_nothing(hard):
    panel = hard("negative_output")
    choice = Choice("radial", "strong", "vrs", "input")
    scores = efficiency(panel, **choice._asdict()).scores
    assert_allclose(scores["score"], [1, 1, 5 / 9, 1])
    assert scores["scale_efficiency"].isna().all()


def test_negative_output_under_constant_returns_names_the_cell_and_a_model(hard):
    with pytest.raises(DataError, match=r'y1 is negative for A \(-1.*rts="vrs".*"input"'):
        efficiency(hard("negative_output"), model="radial", rts="crs")
