import numpy as np
import pandas as pd
import pytest
from scipy import integrate, optimize, stats
from studies import cities, write_study

import ecofrontier as ef
from ecofrontier.report.section import Map
from ecofrontier.report.sections import section_for
from ecofrontier.report.sections.stochastic_frontier import section
from ecofrontier.stochastic import search
from ecofrontier.stochastic.likelihood import Likelihood
from ecofrontier.stochastic.truncated import moments

LOGS = {"y": "output", "x": ["land", "labour"], "form": "cobb-douglas"}
PANEL = {"unit": "farm", "period": "year"}


def farms(waste=None, rows=600, noise=0.1, seed=0):
    """Five years for each farm. `waste(random, frame)` draws the inefficiency."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(np.exp(random.normal(2, 0.6, (rows, 2))), columns=["land", "labour"])
    frame["farm"], frame["year"] = np.arange(rows) // 5, 2000 + np.arange(rows) % 5
    frame["distance"] = random.uniform(0, 1, rows)
    frame["u"] = waste(random, frame) if waste else np.abs(random.normal(0, 0.3, rows))
    shock = random.normal(0, noise, rows) - frame["u"]
    return frame.assign(output=frame["land"] ** 0.6 * frame["labour"] ** 0.3 * np.exp(1 + shock))


def truncated(random, mean, spread):
    return stats.truncnorm.rvs(-mean / spread, np.inf, mean, spread, random_state=random)


def decaying(random, frame):
    last = np.abs(random.normal(0, 0.3, len(frame)))[frame["farm"]]
    return last * np.exp(-0.1 * (frame["year"] - 2004))


@pytest.mark.parametrize(
    ("exponential", "shifts", "shared_u", "decay"),
    [(0, 0, 0, 0), (1, 0, 0, 0), (0, 2, 0, 0), (0, 0, 1, 0), (0, 1, 1, 1), (1, 0, 1, 1)],
)
def test_gradients_match_finite_differences(exponential, shifts, shared_u, decay):
    random = np.random.default_rng(1)
    likelihood = Likelihood(
        y=random.normal(size=30),
        x=random.normal(size=(30, 2)),
        exponential=exponential,
        z=random.normal(size=(10 if shared_u else 30, shifts)),
        owner=np.arange(30) // 3 if shared_u else None,
        age=np.arange(30) % 3.0 if decay else None,
    )
    theta = random.normal(0, 0.4, 4 + shifts + decay)
    for function in [likelihood.value_and_gradient] + [likelihood.without_noise] * (not shared_u):
        numeric = optimize.approx_fprime(theta, lambda at, f=function: f(at)[0], 1e-7)
        np.testing.assert_allclose(function(theta)[1], numeric, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("a", [-1e4, -31.0, -29.0, -1.0, 3.0, 12.0])
def test_moments_match_integration_far_into_the_tails(a):
    end = 40 / -a if a < -5 else 30

    def integral(power):
        return integrate.quad(lambda u: u**power * np.exp(a * u - u * u / 2), 0, end, epsabs=0)[0]

    mass = integral(0)
    expected = [np.log(mass), integral(1) / mass, integral(2) / mass]
    np.testing.assert_allclose(moments(np.array(a), 1.0), expected, rtol=1e-8)


def test_expected_inefficiency_takes_the_cost_form():
    likelihood = Likelihood(np.array([1.0]), np.ones((1, 1)), False, np.empty((1, 0)))
    expected, _ = likelihood.expectations(np.array([0, 0, np.log(2)]), 1.0)
    assert expected[0] == pytest.approx(1.093678, abs=1e-6)


@pytest.mark.parametrize(
    ("waste", "keywords", "truth"),
    [
        (None, {}, {"sigma_squared": 0.1, "gamma": 0.9}),
        (
            lambda random, frame: random.exponential(0.3, len(frame)),
            {"distribution": "exponential"},
            {"sigma_squared": 0.1, "gamma": 0.9},
        ),
        (
            lambda random, frame: truncated(random, np.full(len(frame), 0.2), 0.3),
            {"distribution": "truncated-normal"},
            {"mu": 0.2},
        ),
        (
            lambda random, frame: truncated(random, 0.8 * frame["distance"] - 0.2, 0.3),
            {"determinants": "distance"},
            {"mu: distance": 0.8, "mu: intercept": -0.2},
        ),
        (decaying, {"inefficiency": "decay", "trend": True}, {"eta": 0.1, "trend(year)": 0}),
    ],
)
def test_known_parameters_are_recovered(waste, keywords, truth):
    frame = farms(waste, rows=3000)
    result = ef.sfa(frame, **LOGS, **PANEL, **keywords)
    truth = pd.Series({"intercept": 1, "ln(land)": 0.6, "ln(labour)": 0.3} | truth)
    found = result.coefficients.set_index("term").loc[truth.index]
    assert (found["std_error"] < 0.1).all()
    np.testing.assert_array_less((found["estimate"] - truth).abs(), 3.5 * found["std_error"])
    assert np.corrcoef(result.scores["score"], np.exp(-frame["u"]))[0, 1] > 0.85
    assert section_for(result).findings[1].startswith("The likelihood-ratio test finds")


def test_the_exponential_likelihood_is_that_of_scipy():
    frame = farms(lambda random, frame: random.exponential(0.3, len(frame)))
    result = ef.sfa(frame, **LOGS, distribution="exponential")
    total, gamma = result.coefficients["estimate"].iloc[-2:]
    su, sv = np.sqrt(total * gamma), np.sqrt(total * (1 - gamma))
    shortfall = result.scores["frontier"] - np.log(frame["output"])
    assert result.loglik == pytest.approx(stats.exponnorm.logpdf(shortfall, su / sv, 0, sv).sum())


@pytest.mark.parametrize("column", ["output", "land", "distance"])
@pytest.mark.parametrize("form", ["cobb-douglas", "translog", "levels"])
def test_scores_do_not_depend_on_units_of_measurement(column, form):
    frame = farms(lambda random, frame: truncated(random, 0.8 * frame["distance"] - 0.2, 0.3))
    keywords = LOGS | {"form": form, "determinants": "distance"}
    scaled = ef.sfa(frame.assign(**{column: frame[column] * 1e9}), **keywords)
    np.testing.assert_allclose(scaled.scores["score"], ef.sfa(frame, **keywords).scores["score"])


def test_an_amount_is_not_taken_for_a_logarithm():
    frame = farms()
    result = ef.sfa(frame.assign(output=frame["output"] * 1e9), y="output", x=["land", "labour"])
    levels = ef.sfa(frame, **LOGS | {"form": "levels"})
    np.testing.assert_allclose(result.scores["score"], levels.scores["score"])
    assert "too large to be a logarithm" in result.notes[-1]


def test_wrong_skew_gives_least_squares_and_says_so():
    frame = farms()
    with pytest.warns(ef.DataWarning, match="wrong skew"):
        result = ef.sfa(frame, **LOGS, kind="cost")
    x = np.column_stack([np.ones(len(frame)), np.log(frame[["land", "labour"]])])
    slopes = np.linalg.lstsq(x, np.log(frame["output"]), rcond=None)[0]
    np.testing.assert_allclose(result.coefficients["estimate"][:3], slopes)
    assert (result.scores["score"] == 1).all()
    assert result.fit["lr_p_value"][0] == 1
    assert "wrong skew" in section_for(result).findings[0]


@pytest.mark.parametrize("distribution", ["half-normal", "exponential", "truncated-normal"])
def test_without_noise_the_boundary_is_reached(distribution):
    frame = farms(noise=0, rows=1200)
    with pytest.warns(ef.DataWarning, match="gamma = 1"):
        result = ef.sfa(frame, **LOGS, distribution=distribution)
    assert result.coefficients.set_index("term")["estimate"]["gamma"] == 1
    assert result.coefficients[["std_error", "p_value"]].isna().all(axis=None)
    np.testing.assert_allclose(result.scores["score"], np.exp(-frame["u"]), atol=0.01)


def test_a_heavy_tail_takes_the_truncated_normal_to_its_exponential_limit():
    frame = farms(lambda random, frame: random.gamma(0.5, 0.5, len(frame)))
    result = ef.sfa(frame, **LOGS, distribution="truncated-normal")
    assert result.status == "exponential limit"
    limit = ef.sfa(frame, **LOGS, distribution="exponential")
    np.testing.assert_allclose(result.scores["score"], limit.scores["score"], atol=1e-4)


def test_a_truncated_normal_does_not_take_pure_noise_for_inefficiency():
    frames = [farms(lambda random, frame: 0.0, rows=200, seed=seed) for seed in range(10)]
    results = [ef.sfa(frame, **LOGS, distribution="truncated-normal") for frame in frames]
    assert sum(result.status == "no noise" for result in results) <= 1


def test_inefficiency_that_its_determinants_fix_is_a_boundary():
    def waste(random, frame):
        return np.maximum(frame["distance"] - 0.4, 0)

    frames = [farms(waste, seed=seed) for seed in range(6)]
    results = [ef.sfa(frame, **LOGS, determinants="distance") for frame in frames]
    assert {result.status for result in results} == {"converged", "fixed inefficiency"}
    for frame, result in zip(frames, results, strict=True):
        assert (result.scores["score"] - np.exp(-frame["u"])).abs().mean() < 0.03


def test_a_search_that_is_cut_short_is_not_passed_off_as_a_maximum(monkeypatch):
    monkeypatch.setattr(search, "MOST_ITERATIONS", 1)
    frame = farms(lambda random, frame: truncated(random, 0.8 * frame["distance"] - 0.2, 0.3))
    with pytest.warns(ef.DataWarning, match="did not converge"):
        result = ef.sfa(frame, **LOGS, determinants="distance")
    assert result.coefficients["std_error"].isna().all()


@pytest.mark.parametrize(
    ("change", "keywords", "message"),
    [
        ({"land": lambda f: f["land"].where(f.index != 6, 0)}, PANEL, "not positive for 1 in 2001"),
        ({"labour": lambda f: 2 * f["land"]}, {}, r"ln\(labour\) follows exactly"),
        ({"labour": 3.0}, {}, "the same in every row"),
        ({"output": lambda f: f["land"]}, {}, "follows exactly from x"),
        ({}, {"inefficiency": "decay"}, "needs its units"),
        ({}, {"kind": "costs"}, 'Did you mean "cost"'),
        ({}, {"determinants": "distance", "distribution": "exponential"}, "determinants shift"),
    ],
)
def test_bad_input_names_its_cause(change, keywords, message):
    with pytest.raises(ef.DataError, match=message):
        ef.sfa(farms().assign(**change), **LOGS, **keywords)


def test_a_study_gives_the_same_scores(tmp_path):
    keywords = {"y": "gdp", "x": ["capital", "labour"], "form": "cobb-douglas"}
    steps = "[sfa]\ninefficiency = 'decay'\n" + "\n".join(
        f"{k} = {v!r}" for k, v in keywords.items()
    )
    ef.run_study(write_study(tmp_path, steps), out=tmp_path / "out")
    direct = ef.sfa(cities(), **keywords, inefficiency="decay", unit="city", period="year")
    written = pd.read_csv(tmp_path / "out/tables/sfa_scores.csv")
    pd.testing.assert_frame_equal(written, direct.scores)


def test_the_map_has_the_scores():
    result = ef.sfa(farms(), **LOGS, **PANEL)
    [drawn] = (block for block in section(result).blocks if isinstance(block, Map))
    np.testing.assert_array_equal(drawn.rows["value"], result.scores["score"])


def test_scores_of_an_arbitrary_level_are_not_reported(shared):
    frame = pd.read_csv(shared / "panels/china-provinces/province_balanced_2005_2016.csv")
    model = {"y": "gdp", "x": ["capital", "labour", "energy"], "form": "cobb-douglas"}
    with pytest.warns(ef.DataWarning, match="level of the scores is arbitrary"):
        result = ef.sfa(frame, **model, determinants="urban_pct", unit="province", period="year")
    shown = section_for(result)
    assert (result.status, len(shown.findings), shown.figures) == ("no truncation", 1, [])
