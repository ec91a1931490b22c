"""The report stays true for the further choices."""

import pytest
from studies import ROLES, cities

import ecofrontier as ef
from ecofrontier.data.wording import catalogue
from ecofrontier.report.section import Table
from ecofrontier.report.sections import efficiency, productivity


@pytest.fixture(scope="module")
def panel():
    frame = cities()
    frame["side"] = frame["city"].map(lambda name: "odd" if int(name[-1]) % 2 else "even")
    return ef.Panel(frame, group="side", **ROLES)


@pytest.mark.parametrize(
    ("options", "column"),
    [
        ({"group_frontiers": True}, "technology_gap_ratio"),
        ({"model": "cost", "input_prices": {"capital": 1, "labour": 3}}, "allocative_efficiency"),
        ({"model": "radial", "rts": "crs", "cross_efficiency": "benevolent"}, "cross_efficiency"),
    ],
)
def test_a_further_score_is_stated_and_drawn(panel, options, column):
    result = ef.efficiency(panel, **options)
    section, last = efficiency.section(result), result.scores.query("year == year.max()")
    expected = {
        "technology_gap_ratio": last.groupby("side")[column].mean().min(),
        "allocative_efficiency": last[column].mean(),
        "cross_efficiency": last[column].min(),
    }[column]
    assert f"{expected:.3f}" in " ".join(section.findings)
    assert any(column.startswith(figure.name) for figure in section.figures)


def test_the_luenberger_indicator_is_reported_as_a_difference(panel):
    result = ef.productivity(panel, model="nddf")
    findings = " ".join(productivity.section(result).findings)
    assert f"by {abs(result.luenberger['tfp'].mean()):.3f} a year" in findings
    assert "%" not in findings


def tables(section):
    return [block for block in section.blocks if isinstance(block, Table)]


def test_no_share_is_taken_of_a_total_in_which_losses_cancel_gains(panel):
    last = panel.frame.query("year == year.max()")["gdp"].mean()
    losses = panel.with_frame(panel.frame.assign(gdp=panel.frame["gdp"] - 0.999 * last))
    section = efficiency.section(ef.efficiency(losses, model="rdm"))
    assert "total gdp" not in " ".join(section.findings)
    ranking, totals = tables(section)
    assert totals.frame["Change"].isna().tolist() == [v == "gdp" for v in panel.variables]
    assert "Returns to scale" not in ranking.frame


def test_units_of_different_groups_are_compared_on_the_metafrontier(panel):
    result = ef.efficiency(panel, group_frontiers=True)
    lowest = result.scores.query("year == year.max()").nsmallest(3, "meta_score")
    assert (lowest["meta_score"] < lowest["score"] - 0.001).any()
    finding = efficiency.section(result).findings[1]
    assert all(f"{row.city} ({row.meta_score:.3f})" in finding for row in lowest.itertuples())


@pytest.mark.parametrize("rts", ["crs", "vrs"])
def test_scale_change_is_reported_only_where_it_is_measured(panel, rts):
    for table in tables(productivity.section(ef.productivity(panel, rts=rts))):
        assert ("Scale change" in table.frame) == (rts == "crs")


@pytest.mark.parametrize(
    "options",
    [{"model": "ebm"}, {"model": "radial", "restrictions": [("capital", "labour", 1, 2)]}],
)
def test_the_assumptions_have_chinese_headings(panel, options):
    assert set(tables(efficiency.section(ef.efficiency(panel, **options)))[-1].frame) <= set(
        catalogue()
    )
