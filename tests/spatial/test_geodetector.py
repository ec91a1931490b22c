import numpy as np
import pandas as pd
import pytest
from scipy import stats
from studies import write_study

import ecofrontier as ef


def test_every_detector_agrees_with_wangs_r_package(shared):
    folder = shared / "reference/geodetector_ntd"
    factors = ["soiltype", "watershed", "elevation"]
    result = ef.geodetector(pd.read_csv(folder / "data.csv"), y="incidence", factors=factors)
    expected = pd.read_csv(folder / "expected.csv", dtype={"other": str})
    expected = expected[expected["source"].str.startswith("geodetector")].fillna({"other": ""})
    risk = result.risk.assign(other=result.risk["stratum"] + "-" + result.risk["other"])
    ours = {
        "q": (result.factors.assign(other=""), "q"),
        "p": (result.factors.assign(other=""), "p_value"),
        "interaction_q": (result.interactions, "q"),
        "ecological_significant": (result.ecological, "significant"),
        "risk_mean": (result.strata.rename(columns={"stratum": "other"}), "mean"),
        "risk_significant": (risk, "significant"),
    }
    for statistic, rows in expected.groupby("statistic"):
        table, column = ours[statistic]
        found = rows.merge(table, on=["factor", "other"], how="left")[column].astype(float)
        np.testing.assert_allclose(found, rows["value"], rtol=1e-6, atol=2e-9, err_msg=statistic)


def noise(seed):
    random = np.random.default_rng(seed)
    return pd.DataFrame({"y": random.normal(size=34), "x": random.lognormal(size=34)})


def test_on_noise_the_search_inflates_q_but_not_the_p_value():
    found = pd.concat(
        ef.geodetector(noise(seed), y="y", factors="x", permutations=99).factors
        for seed in range(100)
    )
    assert found["q"].mean() > 0.2
    assert (found["p_value"] <= 0.05).mean() <= 0.1
    assert 0.4 < found["p_value"].mean() < 0.6


def test_a_step_in_a_factor_is_found_whatever_the_row_order():
    frame = noise(0).assign(y=lambda rows: rows["y"] + 5 * (rows["x"] > rows["x"].median()))
    first, second = (ef.geodetector(f, y="y", factors="x") for f in (frame, frame[::-1]))
    pd.testing.assert_frame_equal(first.factors, second.factors)
    assert first.factors["p_value"].item() == 0.001
    assert len(first.search) == 20
    assert first.search.query("chosen")["q"].item() == first.factors["q"].item() > 0.8


def test_the_risk_detector_is_welchs_test():
    frame = noise(1).assign(side=["east"] * 10 + ["west"] * 24)
    welch = stats.ttest_ind(frame["y"][:10], frame["y"][10:], equal_var=False)
    assert ef.geodetector(frame, y="y", factors="side").risk["p_value"].item() == pytest.approx(
        welch.pvalue
    )


def test_a_study_explains_another_steps_score_year_by_year(tmp_path):
    steps = '[geodetector]\ny = "efficiency.score"\nfactors = ["stage", "research"]\n[efficiency]'
    results = ef.run_study(write_study(tmp_path, steps), out=tmp_path)
    frame = results["efficiency"].scores.join(results["data"].table["stage"]).query("year == 2023")
    within = (frame["score"] - frame.groupby("stage")["score"].transform("mean")).var()
    found = results["geodetector"].factors.query("year == 2023 and factor == 'stage'")
    assert found["q"].item() == pytest.approx(1 - within / frame["score"].var())
    assert (tmp_path / "figures/geodetector_interactions.svg").exists()


def test_row_order_moves_no_p_value_when_scores_tie():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"y": random.uniform(0.5, 1.5, 40).clip(max=1), "z": random.random(40)})
    a, b = (ef.geodetector(f, y="y", factors="z").factors for f in (frame, frame[::-1]))
    pd.testing.assert_frame_equal(a, b)


def test_a_negative_seed_is_refused():
    rows = pd.DataFrame({"score": range(8), "coast": list("nnnnyyyy")})
    with pytest.raises(ef.DataError, match="seed cannot be -1"):
        ef.geodetector(rows, y="score", factors="coast", seed=-1)
