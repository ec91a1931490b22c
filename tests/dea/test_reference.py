"""Other programs' results. Each case's SOURCE.txt says where they come from."""

import numpy as np
import pandas as pd
import pytest
from textbook import RETURNS, lettered

from ecofrontier import Panel, efficiency, productivity

SIDES = {"in": "input", "out": "output", "io": "input", "oo": "output", "no": "none"}
PRINTED = 6e-4  # DEAP prints three decimals


@pytest.fixture
def case(shared):
    def load(name):
        folder = shared / "reference" / name
        return lettered(pd.read_csv(folder / "data.csv")), pd.read_csv(folder / "expected.csv")

    return load


def agree(ours, theirs, tolerance=1e-6):
    """Equal, and missing in the same places."""
    assert len(ours) == len(theirs) > 0
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=tolerance, equal_nan=True)


def matched(table, expected, on=("dmu", "year")):
    """Our rows in the order of theirs."""
    assert len(table) == len(expected)
    return expected[list(on)].merge(table, validate="1:1")


def wide(result, column):
    panel = result.panel
    table = result.targets.pivot(index="dmu", columns="variable", values=column)
    return table.loc[panel.frame["dmu"]]


@pytest.mark.parametrize("side", ["in", "out"])
@pytest.mark.parametrize("rts", RETURNS)
def test_radial_scores_of_the_schools(case, rts, side):
    panel, expected = case("ccr1981_pft")
    scores = efficiency(panel, model="radial", rts=rts, orientation=SIDES[side]).scores
    theirs = expected[f"{rts}_{side}"]
    agree(scores["objective"], theirs)
    agree(scores["score"], theirs if side == "in" else 1 / theirs)


@pytest.mark.parametrize("side", ["in", "out"])
@pytest.mark.parametrize("rts", ["crs", "vrs"])
def test_slack_sums_and_super_efficiency_of_the_schools(case, rts, side):
    panel, expected = case("ccr1981_pft")
    options = {"model": "radial", "rts": rts, "orientation": SIDES[side]}
    result = efficiency(panel, **options, super_efficiency=True, slack_weights="raw")
    agree(wide(result, "slack").abs().sum(axis=1), expected[f"{rts}_{side}_slacksum"])
    theirs = expected[f"{rts}_{side}_super"]
    agree(result.scores["objective"], theirs)
    assert (result.scores["status"] == "infeasible").tolist() == theirs.isna().tolist()


@pytest.mark.parametrize("rts", ["crs", "vrs"])
def test_super_sbm_of_the_schools_is_sbm_below_the_frontier(case, rts):
    panel, expected = case("ccr1981_pft")
    plain, beyond = expected[f"sbm_{rts}"], expected[f"supersbm_{rts}"]
    scores = efficiency(panel, rts=rts, super_efficiency=True).scores
    agree(scores["score"], plain.where(plain < 1 - 1e-9, beyond))


@pytest.mark.parametrize("rts", ["crs", "vrs"])
@pytest.mark.parametrize(
    "name", ["ccr1981_pft", "huabian2007_undesirable", "tone2003_undesirable_sbm"]
)
def test_sbm_scores(case, name, rts):
    panel, expected = case(name)
    agree(efficiency(panel, rts=rts).scores["score"], expected[f"sbm_{rts}"])


def test_seiford_zhu_translation_of_a_bad(case):
    panel, expected = case("huabian2007_undesirable")
    frame = panel.frame.assign(y3=1500 - panel.frame["b1"]).drop(columns="b1")
    scores = efficiency(lettered(frame), model="radial", orientation="output").scores
    agree(scores["objective"], expected["seiford_zhu_vrs_out"])


@pytest.mark.parametrize("side", ["no", "io", "oo"])
@pytest.mark.parametrize("rts", ["crs", "vrs"])
@pytest.mark.parametrize("name", ["tone2001_sbm", "tone2002_supersbm"])
def test_oriented_sbm_and_super_sbm(case, name, rts, side):
    panel, expected = case(name)
    model = name.split("_")[1]
    result = efficiency(panel, rts=rts, orientation=SIDES[side], super_efficiency=model != "sbm")
    agree(result.scores["score"], expected[f"{model}_{rts}_{side}"])


def test_radial_super_efficiency_of_the_power_plants(case):
    panel, expected = case("tone2002_supersbm")
    scores = efficiency(panel, model="radial", rts="crs", super_efficiency=True).scores
    agree(scores["score"], expected["radial_super_crs_in"])


def test_deap_scores_slacks_and_targets(case):
    panel, expected = case("deap_eg1")
    result = efficiency(panel, model="radial", rts="crs")
    agree(result.scores["score"], expected["te"], PRINTED)
    for name in panel.inputs:
        agree(-wide(result, "slack")[name], expected[f"slack_{name}"], PRINTED)
        agree(wide(result, "target")[name], expected[f"target_{name}"], PRINTED)


def test_deap_scale_efficiency(case):
    panel, expected = case("deap_eg2")
    scores = efficiency(panel, model="radial", rts="nirs").scores
    ours = scores[["score", "crs_score", "vrs_score", "scale_efficiency"]]
    agree(ours, expected[["nirste", "crste", "vrste", "scale"]])


def test_deap_technical_part_of_cost_efficiency(case):
    panel, expected = case("deap_eg3")
    agree(efficiency(panel, model="radial", rts="crs").scores["score"], expected["te"])


PARTS = ["tfp", "efficiency_change", "technical_change", "pure_efficiency_change", "scale_change"]


def test_deap_malmquist(case):
    panel, expected = case("deap_eg4")
    changes = matched(productivity(panel, frontier="period").changes, expected)
    agree(changes[PARTS], expected[["tfpch", "effch", "techch", "pech", "sech"]], PRINTED)


def test_malmquist_of_the_provinces(case):
    panel, expected = case("china_provinces_malmquist")
    changes = matched(productivity(panel, frontier="period").changes, expected)
    agree(changes[PARTS], expected[["mi", "ec", "tc", "pech", "sech"]])


@pytest.mark.parametrize("frontier", ["global", "sequential"])
def test_global_and_sequential_malmquist_of_the_provinces(case, frontier):
    panel, expected = case("china_provinces_malmquist")
    changes = matched(productivity(panel, frontier=frontier).changes, expected)
    agree(changes["tfp"], expected[f"{frontier}_mi"])


def test_ray_desli_decomposition_of_the_provinces(case):
    panel, expected = case("china_provinces_malmquist")
    result = productivity(panel, frontier="period", decomposition="ray-desli")
    ours = ["tfp", "pure_efficiency_change", "technical_change", "scale_change"]
    theirs = ["mi", "pech", "raydesli_tc", "raydesli_sech"]
    agree(matched(result.changes, expected)[ours], expected[theirs])
    across = matched(result.distances, expected)[["vrs_later_on_earlier", "vrs_earlier_on_later"]]
    agree(1 / across, expected[["vrs_phi_t1_on_t", "vrs_phi_t_on_t1"]])


def test_malmquist_luenberger_with_strongly_disposable_bads(case):
    panel, expected = case("ml_aparicio_jl")
    options = {"model": "ddf", "rts": "crs", "frontier": "period", "disposability": "strong"}
    agree(
        efficiency(panel, **options).scores.query("year == 1")["objective"], expected["ddf_year1"]
    )
    changes = matched(productivity(panel, **options).changes, expected, ["dmu"])
    agree(changes[PARTS[:3]], expected[["ml", "ec", "tc"]])


def test_malmquist_luenberger_with_weakly_disposable_bads(case):
    panel, _ = case("ml_aparicio_jl")
    changes = productivity(panel, model="ddf", frontier="period").changes.set_index("dmu")
    agree(changes.loc[["A", "B"], "tfp"], [1.24562727, np.nan])


def test_malmquist_luenberger_is_missing_where_a_programme_is_infeasible(case):
    panel, expected = case("ml_gml_synthetic")
    changes = matched(productivity(panel, model="ddf", frontier="period").changes, expected)
    agree(changes[PARTS[:3]], expected[["ml", "ml_ec", "ml_tc"]])
    assert changes.loc[changes["tfp"].isna(), "status"].tolist() == ["infeasible"] * 38


def test_global_malmquist_luenberger(case):
    panel, expected = case("ml_gml_synthetic")
    changes = matched(productivity(panel, model="ddf").changes, expected)
    agree(changes[PARTS[:2]], expected[["gml", "gml_ec"]])
    scores = efficiency(panel, model="ddf", rts="crs").scores.query("year > 2006")
    agree(matched(scores, expected)["objective"], expected["ddf_global"])


@pytest.fixture
def stata(shared):
    folder = shared / "reference" / "gtfpch_gml"
    roles = {"inputs": ["K", "L"], "outputs": "Y", "bads": "CO2"}
    panel = Panel(pd.read_csv(folder / "input.csv"), unit="Province", period="year", **roles)
    return lambda name: (panel, pd.read_csv(folder / f"result_{name}.csv"))


@pytest.mark.parametrize(("name", "side"), [("teddf", "none"), ("teddf_direction", "output")])
def test_stata_directional_distances(stata, name, side):
    panel, expected = stata(name)
    scores = efficiency(panel, model="ddf", rts="crs", orientation=side, frontier="period").scores
    agree(matched(scores, expected, ["Province", "year"])["objective"], expected["Dv"])


def test_stata_global_malmquist_luenberger(stata):
    panel, expected = stata("gtfpch")
    expected["year"] = expected["Pdwise"].str[-4:].astype(int)
    changes = matched(productivity(panel, model="ddf").changes, expected, ["Province", "year"])
    agree(changes[PARTS[:3]], expected[["TFPCH", "TECH", "TECCH"]])
