"""What has no meaning is refused with the reason, in the API and in a study."""

import inspect
from pathlib import Path
from typing import get_args

import pytest
from studies import ROLES, cities, squares, write_study

import ecofrontier as ef
from ecofrontier.data.errors import Problems
from ecofrontier.dea.combinations import NAMES, combinations_table
from ecofrontier.dea.model import AnyMeasure
from ecofrontier.study.plan import read_plan

RADIAL = {"model": "radial"}
CAPITAL = ("capital", "labour")
# What the other methods need besides the panel.
OTHERS = {
    "screen": {},
    "score_network": {},
    "three_stage": {"environment": ["year"]},
    "bootstrap": {},
    "drivers": {"factors": ["year"]},
    "spatial_efficiency": {"factors": ["gdp"]},
    "scenario": {},
    "closest_targets": {},
    "incentives": {"budget": 100},
}


@pytest.fixture(scope="module")
def panel():
    return ef.Panel(cities(), **ROLES)


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"model": "ram", "rts": "crs"}, 'needs rts="vrs"'),
        ({"model": "fdh", "orientation": "none"}, "needs orientation"),
        ({"model": "cost", "input_prices": {"capital": 1}}, "needs input_prices for labour"),
        ({"model": "cost", "input_prices": {"capital": 1, "labour": 0}}, "must cost above 0"),
        ({"model": "ebm", "epsilon": 2}, "from 0 to 1"),
        ({"epsilon": 0}, 'epsilon needs model="ebm"'),
        ({"window": 2}, 'needs frontier="window"'),
        ({"frontier": "window", "window": 9}, "4 periods"),
        ({"group_frontiers": True}, "needs groups"),
        ({"fixed": "labor"}, 'Did you mean "labour"'),
        ({"fixed": CAPITAL, "orientation": "input"}, "nothing could improve"),
        ({"weights": {"gdp": 0}}, "name it in fixed"),
        ({"weights": {"gdp": 2}, "orientation": "input"}, "would have no effect"),
        ({"restrictions": [(*CAPITAL, 1, 2)]}, "take weights instead"),
        (RADIAL | {"weights": {"gdp": 2}}, "weigh no slacks"),
        (RADIAL | {"restrictions": (*CAPITAL, 1, 2)}, "a list of entries"),
        (RADIAL | {"restrictions": [(*CAPITAL, 2, 1)]}, "lower bound first"),
        (RADIAL | {"restrictions": [("gdp", "labour", 1, 2)]}, "two inputs, two outputs"),
        (RADIAL | {"restrictions": [(*CAPITAL, 1, 2), (*CAPITAL, 3, 4)]}, "No prices meet"),
        (RADIAL | {"cross_efficiency": "aggressive"}, 'needs rts="crs"'),
    ],
)
def test_a_combination_without_meaning_is_refused(panel, options, reason):
    with pytest.raises(ef.DataError, match=reason):
        ef.efficiency(panel, **options)


def test_the_manual_has_the_current_table_of_combinations():
    page = (Path(__file__).parents[2] / "docs" / "choosing-a-model.md").read_text("utf-8")
    assert combinations_table() in page
    assert set(NAMES) == set(get_args(AnyMeasure))


@pytest.mark.parametrize("choice", [{"model": "ebm"}, {"model": "fdh"}, {"frontier": "window"}])
@pytest.mark.parametrize("name", OTHERS)
def test_other_methods_refuse_what_they_do_not_compute(panel, name, choice):
    method = getattr(ef, name)
    regions = {"regions": squares()} if "regions" in inspect.signature(method).parameters else {}
    with pytest.raises(ef.DataError, match="in efficiency and productivity only"):
        method(panel, **OTHERS[name], **regions, **choice)


def planned(folder, steps):
    problems = Problems()
    plan = read_plan(write_study(folder, steps), problems)
    return {task.name: task.keywords for task in plan.tasks}, problems.found


@pytest.mark.parametrize("lead", ['model = "ebm"', "weights = {gdp = 2}", 'fixed = "labour"'])
@pytest.mark.parametrize("name", OTHERS)
def test_a_step_that_cannot_follow_efficiency_says_so(tmp_path, name, lead):
    needs = "".join(f"{key} = {value}\n" for key, value in OTHERS[name].items())
    steps = f"[efficiency]\n{lead}\n[{name}]\n{needs}"
    if name == "closest_targets" and "fixed" in lead:
        assert planned(tmp_path, steps)[0][name]["fixed"] == "labour"
        return
    (problem,) = planned(tmp_path, steps)[1]
    assert problem.startswith(f"[{name}] cannot follow [efficiency]'s {lead.split()[0]}")
    assert planned(tmp_path, steps + 'model = "sbm"')[1] == []


def test_a_step_that_follows_the_frontier_refuses_a_window(tmp_path):
    (problem,) = planned(tmp_path, '[efficiency]\nfrontier = "window"\n[bootstrap]\n[screen]')[1]
    assert problem.startswith("[bootstrap] cannot follow [efficiency]'s frontier")


def test_the_options_run_from_a_study_file(tmp_path):
    steps = """
[efficiency]
weights = {so2 = 2}
[priced]
step = "efficiency"
model = "radial"
frontier = "window"
restrictions = [["capital", "labour", 0.5, inf]]
[productivity]
frontier = "biennial"
"""
    results = ef.run_study(write_study(tmp_path, steps), out=tmp_path / "out")
    assert results["productivity"].settings["weights"] == {"so2": 2}
    assert results["priced"].restrictions["low"].tolist() == [0.5]
    assert (tmp_path / "out" / "tables" / "priced_windows.csv").exists()


def test_productivity_follows_the_options_of_efficiency(tmp_path):
    lead = 'model = "ebm"\nepsilon = 0\nfixed = ["labour"]\nweights = {gdp = 2}'
    keywords, problems = planned(tmp_path, f"[efficiency]\n{lead}\n[productivity]")
    assert problems == []
    assert keywords["efficiency"].items() <= keywords["productivity"].items()
