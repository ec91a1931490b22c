from functools import partial

import numpy as np
import pandas as pd
import pytest
from studies import ROLES, cities, write_study

import ecofrontier as ef
from ecofrontier.report.briefs import briefs_for


def paid(frame, **options):
    return ef.incentives(ef.Panel(frame, **ROLES), budget=100, **options)


@pytest.mark.parametrize("size", [None, "population"])
def test_without_goals_both_sides_meet_the_budget_and_the_parts_add_up(size):
    result = paid(cities(), size=size)
    payments = result.payments
    sides = payments["amount"].abs().groupby([payments["year"], payments["amount"] > 0]).sum()
    np.testing.assert_allclose(sides, 100)
    parts = result.breakdown.groupby(["city", "year"])["amount"].sum()
    np.testing.assert_allclose(parts, payments["amount"], atol=1e-9)


def test_merit_is_the_sbm_score_less_the_periods_mean():
    scores = ef.efficiency(ef.Panel(cities(), **ROLES)).scores
    merit = scores["score"] - scores.groupby("year")["score"].transform("mean")
    np.testing.assert_allclose(paid(cities()).payments["merit"], merit)
    assert paid(cities(), rewards_only=True).payments["amount"].min() == 0
    assert (paid(cities().assign(capital=1, labour=1, gdp=1, so2=1)).payments["amount"] == 0).all()


@pytest.mark.parametrize("with_goals", [False, True])
@pytest.mark.parametrize("options", [{}, {"rewards_only": True, "size": "population"}])
def test_doing_worse_never_raises_a_units_pay(with_goals, options):
    frame, random = cities(), np.random.default_rng(0)
    goals = frame[["city", "year"]].assign(gdp=frame["gdp"] * random.uniform(0.8, 1.6, len(frame)))
    options = options | {"goals": goals if with_goals else None}
    before = paid(frame, **options).payments["amount"]
    inside = np.flatnonzero(~ef.efficiency(ef.Panel(frame, **ROLES)).scores["efficient"])
    for row in inside[::2]:
        worse = frame.copy()
        name = random.choice(["capital", "labour", "so2", "gdp"])
        worse.loc[row, name] *= 0.9 if name == "gdp" else 1.1
        assert paid(worse, **options).payments["amount"][row] <= before[row] + 1e-9


def test_an_impossible_goal_is_pulled_back_before_it_is_judged():
    frame = pd.DataFrame({"city": list("ABC"), "x": 1, "y": [10, 8, 6]})
    goals = pd.DataFrame({"city": list("BA"), "y": [40, 4]})
    result = ef.incentives(
        ef.Panel(frame, unit="city", inputs="x", outputs="y"), budget=50, goals=goals
    )
    np.testing.assert_allclose(result.payments["merit"], [1, -0.2, np.nan])  # A's 150% is capped
    np.testing.assert_allclose(result.payments["amount"], [50, -10, 0])


def test_types_compare_with_each_periods_own_mean():
    frame = pd.DataFrame(
        {
            "city": list("ABAB"),
            "year": [1, 1, 2, 2],
            "u": [1, 2, 20, 10],
            "g": 0.1,
            "e": [1, 2, 10, 20],
        }
    )
    result = ef.improvement_types(
        frame, unit="city", period="year", urbanisation="u", ecology="g", economy="e"
    )
    assert result.types["type"].tolist() == [
        "urbanisation + economy",
        "balanced",
        "economy",
        "urbanisation",
    ]
    assert result.transitions[["from", "to"]].to_numpy().tolist() == [
        ["balanced", "urbanisation"],
        ["urbanisation + economy", "economy"],
    ]


def test_a_brief_quotes_its_own_citys_numbers(tmp_path):
    steps = """
    [efficiency]
    [closest_targets]
    [incentives]
    budget = 1000
    [improvement_types]
    urbanisation = "urbanisation"
    ecology = "green_space"
    economy = "efficiency.score"
    """
    results = ef.run_study(write_study(tmp_path, steps), out=tmp_path)
    worst = results["efficiency"].scores.query("year == 2023 and rank == 14").iloc[0]
    (brief,) = [brief for brief in briefs_for(results) if brief.unit == worst["city"]]
    assert f"It ranks 14 of 14, with a score of {worst['score']:.3f}" in brief.standing[0]
    amount = results["incentives"].payments["amount"][worst.name]
    assert f"a penalty of {-amount:.4g}" in brief.standing[-1]
    own = results["closest_targets"].targets.query("year == 2023 and city == @worst.city")
    largest = own.loc[own["change"].abs().idxmax()]
    assert f"{largest['variable']} by {abs(largest['change']):.1%}" in brief.advice[0]
    assert (tmp_path / "report.html").read_text("utf-8").count('<article class="brief"') == 14


def test_an_impossible_goal_earns_no_reward_on_the_other_variables():
    frame = pd.DataFrame({"city": list("AB"), "x": 1, "y": [10, 8], "b": [5, 10]})
    panel = ef.Panel(frame, unit="city", inputs="x", outputs="y", bads="b")
    goals = pd.DataFrame({"city": list("AB"), "y": 8, "b": 0.01})
    result = ef.incentives(panel, budget=1, goals=goals)
    np.testing.assert_allclose(result.payments["merit"], [0.25 / 2, -1 / 2])


def test_under_the_directional_model_polluting_more_does_not_pay():
    frame = pd.DataFrame({"city": list("ABC"), "x": 1, "y": [10, 4, 3.5], "b": [2, 10, 4]})
    roles = {"unit": "city", "inputs": "x", "outputs": "y", "bads": "b"}
    cleaner, dirtier = (
        ef.incentives(ef.Panel(frame.assign(b=[2, 10, b]), **roles), budget=1, model="ddf")
        for b in (4, 400)
    )
    assert dirtier.payments["merit"][2] <= cleaner.payments["merit"][2] + 1e-9
    assert cleaner.settings["disposability"] == "strong"


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"size": "gdp"}, "size cannot be gdp"),
        ({"model": "ddf", "disposability": "weak"}, "polluting more"),
        ({"model": "radial", "super_efficiency": True}, "Remove super_efficiency"),
        ({"goals": pd.DataFrame({"city": ["City 01"], "gdp": 1, "so": 1})}, 'mean "so2"'),
    ],
)
def test_a_scheme_that_could_be_gamed_or_misread_is_refused(options, words):
    with pytest.raises(ef.DataError, match=words):
        paid(cities(), **options)


def test_producing_nothing_cannot_pay():
    frame = cities()
    frame.loc[0, "gdp"] = 0
    with pytest.raises(ef.DataError, match="gdp is zero for City 01"):
        paid(frame)


@pytest.mark.parametrize("choice", [{"model": "fdh"}, {"model": "ram"}, {"frontier": "window"}])
@pytest.mark.parametrize(
    "method", [ef.closest_targets, ef.scenario, partial(ef.incentives, budget=1)]
)
def test_the_further_models_are_refused(method, choice):
    with pytest.raises(ef.DataError, match="efficiency and productivity only"):
        method(ef.Panel(cities(), **ROLES), **choice)
