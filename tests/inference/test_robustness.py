import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr
from studies import ROLES, cities, write_study

import ecofrontier as ef


@pytest.fixture(scope="module")
def result():
    return ef.robustness(ef.Panel(cities(), **ROLES), replications=5, super_efficiency=True)


@pytest.mark.parametrize(
    ("variant", "roles", "choices"),
    [
        ("crs", {}, {"rts": "crs"}),
        ("ddf", {}, {"model": "ddf"}),
        ("period", {}, {"frontier": "period"}),
        ("so2", {"bads": []}, {}),
    ],
)
def test_each_variant_is_the_ranking_that_it_names(result, variant, roles, choices):
    alone = ef.efficiency(ef.Panel(cities(), **(ROLES | roles)), super_efficiency=True, **choices)
    ranks = result.variants.query("variant == @variant")["rank"].to_numpy()
    np.testing.assert_array_equal(ranks, alone.scores["rank"])
    assert (result.ranks["best_rank"] <= ranks).all()
    assert (ranks <= result.ranks["worst_rank"]).all()
    shift = result.agreement.query("variant == @variant")["mean_shift"].item()
    assert shift == pytest.approx(np.abs(ranks - result.ranks["rank"]).mean())


def test_the_order_of_the_rows_changes_no_range(result):
    other = ef.robustness(ef.Panel(cities()[::-1], **ROLES), replications=5, super_efficiency=True)
    pd.testing.assert_frame_equal(other.ranks[::-1], result.ranks)


def test_a_lead_that_rests_on_one_variable_is_exposed():
    frame = pd.DataFrame({"city": list("ABCDEF"), "k": [1, 2, 3, 4, 5, 6], "y": 1})
    frame["l"] = [1, 2, 3, 4, 5, 0.1]
    panel = ef.Panel(frame, unit="city", inputs=["k", "l"], outputs="y")
    ranks = ef.robustness(panel, model="radial", rts="crs", noise=0.001).ranks.set_index("city")
    assert ranks.loc["F", ["rank", "worst_rank", "most_moved_by"]].tolist() == [
        1,
        6,
        "variable left out",
    ]
    assert ranks.loc["E", "always"] == "bottom third"


def test_the_correlation_is_spearmans_though_efficient_units_tie():
    frame = cities().query("year == year.max()")
    panel = ef.Panel(frame, **ROLES)
    found, own = ef.robustness(panel, replications=0), ef.efficiency(panel).scores["rank"]
    assert (own == 1).sum() > 2
    for name, correlation in found.agreement[["variant", "correlation"]].to_numpy():
        ranks = found.variants.loc[found.variants["variant"] == name, "rank"]
        assert correlation == pytest.approx(spearmanr(own, ranks).statistic)


@pytest.mark.parametrize("count", [1, 2, 4, 5, 6])
def test_the_bottom_third_is_as_large_as_the_top_third(count):
    years, places = [2020] * 3 + [2021] * count, [*range(3), *range(count)]
    frame = pd.DataFrame({"city": places, "year": years, "x": 1, "y": 0.5 ** np.array(places)})
    panel = ef.Panel(frame, unit="city", period="year", inputs="x", outputs="y")
    found = ef.robustness(panel, model="ddf", rts="crs", replications=0, influential=0)
    third = count // 3
    expected = ["top third"] * third + [""] * (count - 2 * third) + ["bottom third"] * third
    assert found.ranks["always"].tolist()[3:] == expected


@pytest.mark.parametrize("wrong", [{"replications": 2.5}, {"influential": 1.5}, {"noise": "2%"}])
def test_a_count_or_share_of_the_wrong_kind_is_refused(wrong):
    with pytest.raises(ef.DataError, match="whole number"):
        ef.robustness(ef.Panel(cities(), **ROLES), **wrong)


def test_a_variant_that_the_data_do_not_allow_is_named(tmp_path):
    frame = cities().assign(gdp=lambda rows: rows["gdp"] - 900)
    steps = '[efficiency]\nmodel = "radial"\n[robustness]\nreplications = 2'
    found = ef.run_study(write_study(tmp_path, steps, frame), out=tmp_path)["robustness"]
    assert "sbm, ddf and crs" in found.notes[0]
    assert (tmp_path / "figures/robustness_ranks.svg").exists()
