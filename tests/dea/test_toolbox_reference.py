"""Other programs' results for the further models. Each SOURCE.txt says where they come from."""

import numpy as np
import pandas as pd
import pytest
from textbook import lettered

from ecofrontier import Panel, efficiency, productivity


@pytest.fixture
def case(shared):
    def load(name):
        folder = shared / "reference" / name
        return lettered(pd.read_csv(folder / "data.csv")), pd.read_csv(folder / "expected.csv")

    return load


@pytest.fixture
def provinces(shared):
    folder = shared / "reference" / "gtfpch_gml"
    frame = pd.read_csv(folder / "input.csv")
    roles = {"inputs": ["K", "L"], "outputs": "Y", "bads": "CO2"}
    return Panel(frame, unit="Province", period="year", **roles), folder


def agree(ours, theirs):
    assert len(ours) == len(theirs) > 0
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-6, equal_nan=False)


@pytest.mark.parametrize(("rts", "side"), [("crs", "in"), ("vrs", "in"), ("crs", "out")])
def test_assurance_regions_of_the_schools(case, rts, side):
    panel, expected = case("weight_restrictions_pft")
    bounds = [(x, "x1", 0.2, 5) for x in panel.inputs[1:]]
    bounds += [(y, "y1", 0.5, 2) for y in panel.outputs[1:]]
    found = efficiency(
        panel, model="radial", rts=rts, orientation=f"{side}put", restrictions=bounds
    )
    agree(found.scores["objective"], expected[f"ar_{rts}_{side}"])


@pytest.mark.parametrize("rts", ["crs", "vrs"])
def test_a_non_discretionary_input(case, rts):
    panel, expected = case("nondiscretionary_ruggiero2007")
    scores = efficiency(panel, model="radial", rts=rts, fixed="x2").scores
    agree(scores["score"], expected[f"nd_x2_{rts}_in"])


@pytest.mark.parametrize(("form", "method"), [("", "m3"), ("-difference", "m2")])
@pytest.mark.parametrize("goal", ["aggressive", "benevolent"])
@pytest.mark.parametrize("name", ["doylegreen1994", "golanyroll1989"])
def test_cross_efficiency(case, name, goal, form, method):
    panel, expected = case(f"cross_efficiency_{name}")
    scores = efficiency(panel, model="radial", rts="crs", cross_efficiency=goal + form).scores
    agree(scores["score"], expected["ccr"])
    agree(scores["cross_efficiency"], expected[f"{goal}_{method}"])


def test_cost_efficiency_and_its_parts(case):
    panel, expected = case("deap_eg3")
    scores = efficiency(
        panel, model="cost", rts="crs", input_prices={"x1": "w1", "x2": "w2"}
    ).scores
    parts = ["technical_efficiency", "allocative_efficiency", "score"]
    agree(scores[parts], expected[["te", "ae", "ce"]])


def test_the_free_disposal_hull_of_the_schools(case):
    panel, expected = case("ccr1981_pft")
    agree(efficiency(panel, model="fdh").scores["score"], expected["fdh_in"])


@pytest.mark.parametrize(("name", "weight"), [("nonr", 1), ("nonr_weight", 0.5)])
def test_non_radial_distances_of_the_provinces(provinces, name, weight):
    panel, folder = provinces
    weights = {"K": weight, "L": weight}
    result = efficiency(panel, model="nddf", rts="crs", frontier="period", weights=weights)
    both = pd.read_csv(folder / f"result_teddf_{name}.csv").merge(result.scores)
    agree(both["objective"], both["Dv"])
    moves = result.targets.assign(beta=lambda t: t["slack"].abs() / t["actual"])
    betas = moves.pivot(index=["Province", "year"], columns="variable", values="beta")
    both = both.join(betas, on=["Province", "year"])
    agree(both[list(panel.variables)], both[[f"B_{v}" for v in panel.variables]])


def test_the_luenberger_indicator_of_the_provinces(provinces):
    panel, folder = provinces
    expected = pd.read_csv(folder / "result_gtfpch_nonr.csv")
    expected["year"] = expected["Pdwise"].str[-4:].astype(int)
    result = productivity(panel, model="nddf", orientation="output", weights={"Y": 1, "CO2": 1})
    both = expected.merge(result.luenberger)
    assert len(both) == 60
    agree(both[["tfp", "efficiency_change", "technical_change"]], both[["TFPCH", "TECH", "TECCH"]])
