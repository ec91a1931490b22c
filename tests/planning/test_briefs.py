import pandas as pd
import pytest

import ecofrontier as ef
from ecofrontier.data.wording import speaking
from ecofrontier.report.briefs import briefs_for

FRAME = pd.DataFrame(
    {"city": list("ABCDEFGHI"), "x": [1, 4, 5, 1, 1, 3, 3, 3, 3], "y": [2, 5, 5, 1, 0, 1, 1, 2, 2]}
)
PANEL = ef.Panel(FRAME, unit="city", inputs="x", outputs="y")


def briefs(**results):
    results = {"efficiency": ef.efficiency(PANEL, model="radial")} | results
    return {brief.unit: brief for brief in briefs_for(results)}


def test_ties_slack_and_changes_from_zero_are_told():
    found = briefs()
    assert found["A"].standing[0].endswith("efficient. It shares that rank with 3 other units.")
    assert "could still do better" in found["D"].standing[0]
    assert found["E"].advice[0] == "Raise y from 0 to 2."


def test_a_unit_that_wastes_only_what_is_fixed_is_not_told_that_nothing_is_better():
    found = briefs(closest=ef.closest_targets(PANEL, fixed="x"))
    assert "that it can change" in found["C"].advice[0]
    assert "no way to do better" in found["B"].advice[0]


def test_closest_targets_on_another_frontier_are_not_joined_with_the_scores():
    efficient = briefs(closest=ef.closest_targets(PANEL, rts="crs"))["B"]
    assert efficient.targets.title == "Its target on the frontier"
    assert efficient.advice[0].startswith("Hold this level")


def test_a_balanced_unit_lags_in_nothing_in_chinese_too():
    types = ef.improvement_types(FRAME, unit="city", urbanisation="y", ecology="y", economy="y")
    with speaking("zh"):
        assert briefs(types=types)["B"].standing[-1].startswith("It is at or above the mean")


def test_the_trend_ends_at_the_score_that_the_rank_quotes():
    frame = pd.concat([FRAME.assign(year=1), FRAME.assign(year=2, y=[8, *FRAME["y"][1:]])])
    panel = ef.Panel(frame, unit="city", period="year", inputs="x", outputs="y")
    scores = ef.efficiency(panel, model="radial", rts="crs", super_efficiency=True)
    assert briefs(efficiency=scores)["A"].sketch["end"] == "4.000 in 2"


def test_closest_targets_are_not_joined_with_scores_on_another_technology():
    closest = ef.closest_targets(PANEL)
    grouped = ef.Panel(
        FRAME.assign(g=[0, 1] * 4 + [1]), unit="city", inputs="x", outputs="y", group="g"
    )
    with pytest.warns(ef.DataWarning):
        by_group = ef.efficiency(grouped, group_frontiers=True)
    for scores, joined in [
        (ef.efficiency(PANEL, model="ram"), True),
        (ef.efficiency(PANEL, model="fdh"), False),
        (by_group, False),
    ]:
        title = briefs(efficiency=scores, closest=closest)["F"].targets.title
        assert ("closest" in title) == joined
