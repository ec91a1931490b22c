import itertools

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.stats import norm, variation

import ecofrontier as ef

KEYS = {"unit": "city", "period": "year", "value": "y"}
PARTS = ["total", "within", "between", "overlap"]


def panel(units=40, years=8, keep=0.85, seed=0):
    rng = np.random.default_rng(seed)
    logs = [rng.normal(size=units) + np.arange(units) % 3 / 2]
    for _ in range(years - 1):
        logs.append(keep * logs[-1] + rng.normal(0.1, 0.2, units))
    city, year = np.divmod(np.arange(units * years), years)
    keys = {"city": [f"c{k}" for k in city], "year": 2010 + year, "side": city % 3}
    return pd.DataFrame(keys | {"y": np.exp(logs).T.ravel()})


def chain(units):
    return pd.DataFrame([(f"c{k}", f"c{k + 1}") for k in range(units - 1)], columns=["a", "b"])


def test_dagum_equals_the_double_sum_with_ties_zeros_gaps_and_ungrouped_rows():
    rows = panel(years=3).sample(frac=0.8, random_state=1)
    rows["y"] = np.floor(rows["y"] * 2)
    rows["side"] = rows["side"].map(dict(enumerate("ABC"))).mask(rows["city"] < "c13")
    found = ef.disparity(rows, group="side", **KEYS)
    pairs = found.pairs.set_index(["year", "first", "second"])
    groups = found.groups.set_index(["year", "side"])
    for year, part in rows.fillna("(no group)").groupby("year"):
        sets = {name: each.to_numpy() for name, each in part.groupby("side")["y"]}
        expected = np.zeros(4)
        for (j, a), (h, b) in itertools.product(sets.items(), repeat=2):
            gaps = a[:, None] - b
            up, down = gaps.clip(0).sum(), (-gaps).clip(0).sum()
            gini = np.abs(gaps).mean() / (a.mean() + b.mean())
            if j == h:
                expected += [up + down, up + down, 0, 0]
                assert groups.loc[(year, j), "gini"] == pytest.approx(gini)
            else:
                expected += [up + down, 0, abs(up - down), 2 * min(up, down)]
            if (year, j, h) in pairs.index:
                assert [*pairs.loc[year, j, h]] == pytest.approx(
                    [gini, abs(up - down) / (up + down)]
                )
        expected /= 2 * len(part) * part["y"].sum()
        np.testing.assert_allclose(found.gini.set_index("year").loc[year, PARTS], expected)
    assert len(pairs) == 3 * 6
    for table in (found.gini, found.theil):
        np.testing.assert_allclose(table.filter(like="_share").sum(axis=1), 1)


def test_gini_and_theil_agree_with_pysal():
    inequality, rows = pytest.importorskip("inequality"), panel()
    rows.loc[5, "y"] = 0
    found, wide = ef.disparity(rows, group="side", **KEYS), rows["y"].to_numpy().reshape(40, 8)
    theirs = inequality.theil.TheilD(wide, np.arange(40) % 3)
    np.testing.assert_allclose(found.theil[PARTS[:3]].T, [theirs.T, theirs.wg, theirs.bg])
    np.testing.assert_allclose(found.gini["total"], [inequality.gini.Gini(y).g for y in wide.T])


def test_markov_chains_and_their_test_agree_with_giddy():
    giddy, libpysal = pytest.importorskip("giddy"), pytest.importorskip("libpysal")
    rows, weights = panel(), libpysal.weights.lat2W(40, 1)
    weights.transform = "r"
    wide = rows["y"].to_numpy().reshape(40, 8)
    theirs = giddy.markov.Spatial_Markov(wide / wide.mean(axis=0), weights)
    found = ef.disparity(rows, regions=chain(40), **KEYS)
    np.testing.assert_allclose(found.transitions["probability"], theirs.p.ravel())
    np.testing.assert_array_equal(found.spatial_transitions["count"], theirs.T.ravel())
    np.testing.assert_allclose(found.homogeneity["statistic"], [theirs.LR, theirs.Q])
    np.testing.assert_allclose(found.homogeneity["p_value"], [theirs.LR_p_value, theirs.Q_p_value])


def test_beta_agrees_with_statsmodels():
    rows = panel().assign(x=np.random.default_rng(1).normal(size=320))
    found = ef.disparity(rows, controls="x", **KEYS).convergence.set_index("test")
    logs = np.log(rows["y"]).to_numpy().reshape(40, 8)
    fit = sm.OLS((logs[:, -1] - logs[:, 0]) / 7, sm.add_constant(logs[:, 0])).fit(cov_type="HC3")
    assert [*found.loc["beta", ["estimate", "std_error"]]] == pytest.approx(
        [fit.params[1], fit.bse[1]]
    )
    early = rows[rows["year"] < 2017]
    design = np.column_stack([logs[:, :-1].ravel(), early["x"], np.tile(np.eye(7), (40, 1))])
    fit = sm.OLS(np.diff(logs).ravel(), design).fit()
    assert found.loc["conditional beta", "estimate"] == pytest.approx(fit.params[0])


def test_sigma_is_the_spread_in_each_period_and_its_change_has_the_jackknife_error():
    rows = panel()
    found = ef.disparity(rows, group="side", **KEYS)
    wide = rows["y"].to_numpy().reshape(40, 8)
    own = found.sigma[found.sigma["side"] == 1]
    np.testing.assert_allclose(own["variation"], variation(wide[1::3]))
    np.testing.assert_allclose(own["log_deviation"], np.log(wide[1::3]).std(axis=0))
    changes = [np.diff(variation(np.delete(wide, k, 0))[[0, -1]]) for k in range(40)]
    assert found.convergence["std_error"][0] == pytest.approx(np.sqrt(39 * np.var(changes)))


def test_the_speed_of_convergence_is_recovered_from_years_with_gaps():
    rows = panel(units=3000).query("year not in [2012, 2013]")
    found = ef.disparity(rows, **KEYS)
    np.testing.assert_allclose(found.convergence["speed"][1:], -np.log(0.85), rtol=0.06)
    assert set(found.convergence["verdict"]) == {"converging"}
    assert found.transitions["count"].sum() == 3000 * 4  # 2011 to 2014 is no transition
    assert ef.disparity(rows, span=3, **KEYS).transitions["count"].sum() == 3000 * 2


def test_random_walks_and_steady_spreads_are_seldom_said_to_converge():
    def verdicts(rows):
        found = ef.disparity(rows, group="set", **KEYS).convergence
        return (found["p_value"] < 0.05).groupby(found["test"]).mean()

    walks = panel(units=3000, keep=1.0).assign(set=np.arange(24000) // 240)
    assert verdicts(walks)[["beta", "panel beta"]].max() < 0.1
    steady = walks.assign(y=np.random.default_rng(0).gamma(9, size=24000))
    assert verdicts(steady)["sigma"] < 0.1


def test_the_density_is_a_gaussian_kernel_reflected_at_zero():
    values = np.random.default_rng(0).uniform(size=50)
    found = ef.disparity(pd.DataFrame({"city": range(50), "y": values}), unit="city", value="y")
    width, grid = 0.9 * values.std(ddof=1) * 50**-0.2, found.densities[["value"]].to_numpy()
    exact = 2 * norm.pdf(grid, np.r_[values, -values], width).mean(axis=1)
    np.testing.assert_allclose(found.densities["density"], exact, atol=0.005)
    assert found.convergence is None and found.transitions is None


def test_shuffling_rows_or_edges_changes_nothing_and_islands_are_named():
    rows, edges = panel().sample(frac=0.9, random_state=0), chain(39)
    first = ef.disparity(rows.sort_index(), group="side", regions=edges, **KEYS)
    second = ef.disparity(rows, group="side", regions=edges.sample(frac=1, random_state=0), **KEYS)
    assert len(first.tables) == 11
    for name, table in first.tables.items():
        pd.testing.assert_frame_equal(table, second.tables[name])
    assert any("left out of the spatial transitions: c39" in note for note in first.notes)


def test_an_empty_cell_counts_as_an_absent_row_and_is_named():
    rows = panel()
    blank = ef.disparity(rows.assign(y=rows["y"].mask(rows.index == 3)), **KEYS)
    for name, table in ef.disparity(rows.drop(3), **KEYS).tables.items():
        pd.testing.assert_frame_equal(table, blank.tables[name])
    assert "c0 in 2013" in blank.notes[0]


@pytest.mark.parametrize(
    "change",
    [
        lambda rows: rows.assign(y=1.0),
        lambda rows: rows.assign(y=rows["y"].where(rows["year"] > 2010, 0)),
        lambda rows: rows.assign(y=(rows.index // 8 + 1) * 1.1 ** (rows["year"] - 2010)),
        lambda rows: rows.assign(city=rows.index),
        lambda rows: rows.assign(year=pd.to_datetime(rows["year"].astype(str), format="%Y")),
        lambda rows: rows[rows["year"] == 2010],
        lambda rows: rows[rows["city"] == "c0"],
    ],
)
def test_odd_panels_give_a_report_and_no_false_convergence(change, tmp_path):
    found = ef.disparity(change(panel(keep=1.0, seed=2)), group="side", **KEYS)
    assert found.gini["total"].between(0, 1).all()
    assert found.convergence is None or found.convergence["verdict"][1] != "converging"
    assert ef.plot(found) is not None


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"value": "fall"}, "fall is negative for c0 in 2010"),
        ({"span": 20}, "span must be the time between"),
        ({"classes": 1}, "classes must be"),
        ({"neighbours": 3}, "neighbours needs regions"),
    ],
)
def test_bad_input_gets_its_cause(options, words):
    with pytest.raises(ef.DataError, match=words):
        ef.disparity(panel().assign(fall=-1), **KEYS | options)
