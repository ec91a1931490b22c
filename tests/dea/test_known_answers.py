"""Published examples, and cases small enough to work by hand."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from textbook import lettered

from ecofrontier import efficiency, productivity


def panel_of(**columns):
    frame = pd.DataFrame(columns)
    return lettered(frame if "dmu" in frame else frame.assign(dmu=list("ABCDEFGHI")[: len(frame)]))


def test_first_example_of_deap():
    """Example 1 of Coelli's DEAP 2.1, as the program prints it."""
    panel = panel_of(x1=[2, 2, 6, 3, 6], x2=[5, 4, 6, 2, 2], y1=[1, 2, 3, 1, 2])
    result = efficiency(panel, model="radial", rts="crs")
    assert_allclose(result.scores["score"], [0.5, 1, 0.833, 0.714, 1], atol=5e-4)
    assert result.scores["rank"].tolist() == [5, 1, 3, 4, 1]
    first = result.targets.query("dmu == 'A'")[["actual", "radial", "slack", "target"]]
    assert_allclose(first, [[2, -1, 0, 1], [5, -2.5, -0.5, 2], [1, 0, 0, 1]])
    peers = result.peers.query("dmu == 'C'").set_index("peer")["weight"]
    assert peers.to_dict() == pytest.approx({"B": 1, "E": 0.5})


def test_sbm_example_of_tone():
    """The five units of Tone (2001), EJOR 130, p. 505, with deaR's scores."""
    panel = panel_of(x1=[4, 6, 8, 8, 2], x2=[3, 3, 1, 1, 4], y1=[2, 2, 6, 6, 1], y2=[3, 3, 2, 1, 4])
    scores = efficiency(panel, rts="crs").scores
    assert_allclose(scores["score"], [79 / 99, 25 / 44, 1, 2 / 3, 1])


def test_bad_output_example_of_tone():
    """The nine units of Tone (2003), GRIPS report I-2003-0005, with deaR's scores."""
    panel = panel_of(x1=1, y1=[1, 2, 6, 8, 9, 5, 4, 6, 4], b1=[1, 1, 2, 4, 7, 2, 3, 4, 6])
    expected = [2 / 3, 1, 1, 1, 1, 10 / 11, 12 / 17, 0.8, 0.6]
    assert_allclose(efficiency(panel).scores["score"], expected)


def test_malmquist_example_of_deap():
    """Example 4 of Coelli's DEAP 2.1, years 1 and 2, as the program prints them."""
    outputs = [1, 2, 3, 4, 5, 1, 3, 4, 3, 5]
    years = [1] * 5 + [2] * 5
    panel = panel_of(
        dmu=list("ABCDE") * 2, year=years, x1=[2, 4, 3, 5, 6, 2, 4, 3, 5, 5], y1=outputs
    )
    changes = productivity(panel, frontier="period").changes
    assert_allclose(changes["tfp"], [1, 1.5, 1.333, 0.75, 1.2], atol=6e-4)
    assert_allclose(changes["technical_change"], 1.333, atol=6e-4)
    assert_allclose(changes["scale_change"], [0.75, 0.92, 1, 0.865, 0.9], atol=6e-4)


def test_a_score_of_one_with_slack_is_not_efficient():
    scores = efficiency(panel_of(x1=1, x2=[1, 2], y1=[1, 1]), model="radial").scores
    assert scores["score"].tolist() == [1, 1]
    assert scores["efficient"].tolist() == [True, False]


@pytest.mark.parametrize(
    ("model", "orientation", "objective", "score"),
    [
        ("radial", "input", 1 / 4, 1 / 4),
        ("radial", "output", 4, 1 / 4),
        ("radial", "none", 3 / 5, 1 / 4),
        ("ddf", "input", 3 / 4, 4 / 7),
        ("ddf", "output", 3, 1 / 4),
        ("ddf", "none", 3 / 5, 5 / 8),
    ],
)
def test_objective_and_score_of_a_unit_a_quarter_as_productive(
    model, orientation, objective, score
):
    result = efficiency(panel_of(x1=1, y1=[4, 1]), model=model, rts="crs", orientation=orientation)
    assert_allclose(result.scores[["objective", "score"]].iloc[1], [objective, score])


def test_summaries_cap_extreme_scores_and_keep_infeasible_ones():
    panel = panel_of(x1=[1, 5, 10, 10], y1=[1, 3, 4, 3])
    result = efficiency(panel, model="radial", super_efficiency=True)
    assert_allclose(result.scores["score"], [5, 1.4, np.nan, 0.5])
    assert_allclose(result.summary_scores, [2, 1.4, 1, 0.5])
    assert result.scores["rank"].tolist() == [1, 2, 3, 4]
    assert result.scores["extreme"].tolist() == [True, False, False, False]
    assert any("no solution in 1 row: C" in note for note in result.notes)
    assert any("extreme (above 2) in 1 row: A" in note for note in result.notes)


def test_a_zero_good_output_has_no_sbm_term_and_is_listed():
    result = efficiency(panel_of(x1=1, y1=[2, 1, 2], y2=[3, 0, 0]))
    assert_allclose(result.scores["score"], [1, 2 / 3, 1])
    assert result.scores["efficient"].tolist() == [True, False, False]
    assert_allclose(result.targets.query("variable == 'y2'")["target"], 3)
    assert any("zero in 2 rows: B and C" in note for note in result.notes)


def test_kuosmanen_activities_let_a_unit_scale_down_its_outputs():
    panel = panel_of(x1=1, y1=[4, 1], b1=[4, 2])
    weak, convex = (
        efficiency(panel, model="ddf", disposability=kind).scores["objective"][1]
        for kind in ("weak", "weak-convex")
    )
    assert (weak, convex) == pytest.approx((1 / 3, 0))


def test_no_change_is_measured_across_a_gap():
    years = [1, 2, 3, 4, 5, 1, 2, 4, 5]
    panel = panel_of(dmu=list("AAAAABBBB"), year=years, x1=1, y1=[9, 9, 9, 9, 9, 1, 2, 1, 8])
    result = productivity(panel)
    assert result.changes.query("dmu == 'B'")["year"].tolist() == [2, 5]
    levels = result.cumulative.query("dmu == 'B'")
    assert_allclose(levels[["tfp", "base_period"]], [[1, 1], [2, 1], [1, 4], [8, 4]])
    assert_allclose(result.by_unit[["tfp", "changes"]], [[1, 4], [4, 2]])
    assert_allclose(result.by_period["tfp"], [2**0.5, 1, 1, 8**0.5])
    assert any("skip a period in 1 place" in note for note in result.notes)


@pytest.mark.parametrize(("bads", "model"), [({}, "radial"), ({"b1": 1}, "sbm")])
def test_the_default_index_is_slacks_based_only_with_bads(bads, model):
    panel = panel_of(dmu="A", year=[1, 2], x1=1, y1=[1, 2], **bads)
    assert productivity(panel).settings["model"] == model
