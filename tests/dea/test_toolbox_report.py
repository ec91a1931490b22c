"""The report stays true for the further choices."""

import pytest
from studies import ROLES, cities

import ecofrontier as ef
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
