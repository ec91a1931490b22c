"""Agreement with FRONTIER 4.1, as R's frontier runs it."""

import numpy as np
import pandas as pd
import pytest

import ecofrontier as ef

FIRMS = {"y": "output", "x": ["capital", "labour"], "form": "cobb-douglas"}
FARMS = {"y": "PROD", "x": ["AREA", "LABOR", "NPK"], "form": "cobb-douglas"}
FARMS |= {"unit": "FMERCODE", "period": "YEARDUM"}
TRUNCATED = {"distribution": "truncated-normal"}
EXPLAINED = FARMS | {"determinants": ["EDYRS", "BANRAT"]}
CASES = {
    "halfnormal": ("front41", FIRMS),
    "halfnormal_FRONTIER41_printed": ("front41", FIRMS),
    "cost_halfnormal": ("rice_cost", {"y": "lc", "x": ["ly", "la", "lw"], "kind": "cost"}),
    "pooled_halfnormal": ("rice_panel", FARMS),
    "bc92_invariant": ("rice_panel", FARMS | {"inefficiency": "constant"}),
    "bc92_timevarying": ("rice_panel", FARMS | {"inefficiency": "decay"}),
    "bc92_timevarying_truncnormal": ("rice_panel", FARMS | TRUNCATED | {"inefficiency": "decay"}),
    "bc95": ("rice_panel", EXPLAINED),
    "bc95_no_z_intercept": ("rice_panel", EXPLAINED | {"determinants_intercept": False}),
}
# Every reference log-likelihood is this much too high for each row: pi cut to single precision.
ROUNDED_PI = np.log(np.pi / float(np.float32(3.1415925))) / 2
TERMS = {"(Intercept)": "intercept", "sigmaSq": "sigma_squared", "time": "eta"}


def load(shared, case, model):
    folder = shared / "reference" / f"sfa_{case}"
    expected = pd.read_csv(folder / "expected.csv").query("model == @model").set_index("parameter")
    units = pd.read_csv(folder / "expected_units.csv")
    return pd.read_csv(folder / "data.csv"), expected, units


def our_name(term):
    if term.startswith("Z_"):
        return f"mu: {our_name(term[2:])}"
    return TERMS.get(term, term.replace("log(", "ln("))


@pytest.mark.parametrize("model", CASES)
def test_estimates_errors_and_scores_match_frontier(shared, model):
    case, keywords = CASES[model]
    data, expected, units = load(shared, case, model)
    result = ef.sfa(data, **keywords)
    assert result.status == "converged"
    gain = result.loglik - expected.loc["loglik", "estimate"] + len(data) * ROUNDED_PI
    assert -1e-8 < gain < 1e-5
    expected = expected.drop("loglik").rename(our_name)
    ours = result.coefficients.set_index("term").loc[expected.index]
    np.testing.assert_allclose(ours["estimate"], expected["estimate"], rtol=0, atol=1e-4)
    # FRONTIER's errors come from its search's running estimate of the Hessian.
    np.testing.assert_allclose(ours["std_error"], expected["std_error"], rtol=0.04)
    scores = units["ce" if case == "rice_cost" else f"te_{model}"]
    np.testing.assert_allclose(result.scores["score"], scores, atol=1e-5)


def test_the_truncated_normal_passes_the_point_where_frontier_stops(shared):
    data, expected, _ = load(shared, "front41", "truncnormal")
    result = ef.sfa(data, **FIRMS, **TRUNCATED)
    assert result.status == "converged"
    assert 0 <= result.loglik - expected.loc["loglik", "estimate"] < 0.1


@pytest.mark.parametrize(
    ("name", "best"), [("AREA", -315.8864), ("LABOR", -1677.243), ("NPK", -1931.984)]
)
def test_real_slacks_reach_the_boundary(shared, name, best):
    data, _, _ = load(shared, "fried2002_stage2", f"slack_{name}")
    with pytest.warns(ef.DataWarning, match="boundary gamma = 1"):
        result = ef.sfa(data, y=f"slack_{name}", x=["AGE", "EDYRS", "BANRAT"], kind="cost")
    assert result.loglik >= best
    assert result.coefficients["std_error"].isna().all()
    assert result.scores["score"].between(0, 1, inclusive="right").all()
