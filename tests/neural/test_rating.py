from importlib.resources import files

import numpy as np
import pandas as pd
import pytest

import ecofrontier as ef
from ecofrontier.neural.network import Network
from ecofrontier.neural.rating_methods import paper_weights
from ecofrontier.neural.rating_model import RatingModel
from ecofrontier.report.sections.rating import section
from ecofrontier.simulation.villages import INDICATORS, simulate_plans

ROLES = {"indicators": INDICATORS, "target": "score"}
NEW = simulate_plans(400, seed=9)


@pytest.fixture(scope="module")
def result():
    return ef.rating(simulate_plans(80), **ROLES, unit="village", new=NEW, folds=5)


def test_the_default_recovers_the_truth_and_beats_every_baseline(result):
    assert np.sqrt(np.mean((result.predict(NEW) - NEW["true_score"]) ** 2)) < 1
    rmse = result.comparison.set_index("method")["rmse"]
    assert rmse["bayes"] < min(0.6 * rmse["ridge"], rmse["paper"])
    assert result.converged


def test_intervals_cover_about_what_they_claim(result):
    assert (
        0.83 < NEW["score"].between(result.ratings["lower"], result.ratings["upper"]).mean() < 0.98
    )


def test_a_plan_beyond_the_past_ones_is_flagged_and_less_certain(result):
    usual = dict.fromkeys(INDICATORS, 55.0)
    table = result.model.table(pd.DataFrame([usual, usual | {"industry": 300.0}]))
    assert table["outside"].tolist() == [False, True]
    widths = table["upper"] - table["lower"]
    assert widths[1] > 1.3 * widths[0]


def test_weights_are_the_shares_of_a_linear_truth_in_any_units():
    X = np.random.default_rng(0).normal(size=(30, 3))
    frame = pd.DataFrame(X / X.std(axis=0), columns=list("abc")).eval("y = 3 * a - b")
    found = ef.rating(frame.assign(b=frame["b"] * 1e6), indicators=list("abc"), target="y", folds=3)
    np.testing.assert_allclose(found.importance["weight"], [0.75, 0.25, 0], atol=1e-3)
    assert found.importance["direction"].tolist()[:2] == ["raises", "lowers"]


def test_the_papers_weights_follow_its_formula():
    def g(z):
        return (1 - np.exp(-z)) / (1 + np.exp(-z))

    W, v, zeros = np.array([[1.0, -2.0], [0.5, 0.3]]), np.array([0.8, -1.5]), np.zeros(2)
    network = Network.model_construct(input_weights=W, output_weights=v, hidden_biases=zeros)
    R = np.abs(g(W[0] * g(v[0]) + W[1] * g(v[1])))
    np.testing.assert_allclose(paper_weights(network), R / R.sum())


def test_the_papers_protocol_splits_18_years_into_12_3_and_3_and_never_trains_on_the_last():
    plans = simulate_plans(18).assign(village="A", year=range(2018, 2000, -1))
    settings = ROLES | {"unit": "village", "period": "year", "method": "paper", "folds": 3}
    found = ef.rating(plans, **settings)
    assert found.fitted["split"].tolist() == ["test"] * 3 + ["validation"] * 3 + ["training"] * 12
    assert found.model.network.input_weights.shape == (5, 5)
    plans.loc[:2, "score"] = 0
    np.testing.assert_array_equal(ef.rating(plans, **settings).predict(NEW), found.predict(NEW))
    assert "paper's protocol (used)" in section(found).blocks[2].frame["Method"][1]


def test_noise_is_not_passed_off_as_skill_even_when_units_repeat():
    plans = simulate_plans(12).assign(score=np.random.default_rng(5).normal(size=12))
    panel = pd.concat([plans.assign(year=year) for year in (2020, 2021, 2022)])
    found = ef.rating(panel, **ROLES, unit="village", period="year", folds=4)
    assert found.comparison["r2"][0] < 0.1
    assert any("Do not rely" in note for note in found.notes)


def test_units_are_not_learned_by_heart():
    plans = simulate_plans(20).assign(score=lambda f: f["industry"])
    plans["score"] += np.random.default_rng(5).normal(0, 8, 20)
    panel = pd.concat([plans.assign(year=year) for year in (2020, 2021, 2022)])
    found = ef.rating(panel, **ROLES, unit="village", period="year", folds=4)
    assert found.linear
    assert np.sqrt(np.mean((found.predict(NEW) - NEW["industry"]) ** 2)) < 8


@pytest.mark.parametrize(
    ("change", "settings", "message"),
    [
        (lambda f: f.head(6), {}, "has 6 rows"),
        (lambda f: f.assign(industry=3), {}, "industry is constant"),
        (lambda f: f.assign(score=f["score"].shift()), {}, "score is missing for Village 001"),
        (lambda f: f, {"target": "industry"}, "named twice"),
        (lambda f: f, {"new": NEW.drop(columns="industry")}, 'new: .*no column "industry"'),
        (lambda f: f, {"confidence": 90}, "below 1"),
    ],
)
def test_bad_input_is_named(change, settings, message):
    with pytest.raises(ef.DataError, match=message):
        ef.rating(change(simulate_plans(20)), unit="village", **(ROLES | settings))


def test_the_stored_model_gives_the_same_table(result):
    model = RatingModel.model_validate_json(result.model.model_dump_json())
    pd.testing.assert_frame_equal(model.table(NEW), result.ratings.drop(columns="village"))


def test_a_study_can_be_the_rating_alone(tmp_path):
    past, new = simulate_plans(14), NEW.head(4)
    past.to_csv(tmp_path / "simulated_plans.csv", index=False)
    new.drop(columns="score").to_csv(tmp_path / "simulated_new_plans.csv", index=False)
    (tmp_path / "s.toml").write_bytes((files("ecofrontier.study") / "rural.toml").read_bytes())
    ef.run_study(tmp_path / "s.toml", out=tmp_path / "out")
    rated = pd.read_csv(tmp_path / "out" / "tables" / "rating_ratings.csv")
    np.testing.assert_allclose(rated["rating"], ef.rating(past, **ROLES).predict(new))
    assert "Ratings of the new plans" in (tmp_path / "out" / "report.html").read_text("utf-8")


@pytest.mark.parametrize("keys", [{}, {"unit": "id"}, {"unit": "id", "period": "year"}])
def test_copies_of_a_plan_do_not_give_away_its_score(keys):
    plans = simulate_plans(12).assign(score=np.random.default_rng(0).normal(size=12))
    copies = pd.concat([plans] * 4, ignore_index=True)
    copies = copies.assign(id=copies.index // max(len(keys), 1), year=2020 + copies.index % 2)
    found = ef.rating(copies, **ROLES, **keys, folds=4, hidden=4)
    assert found.comparison["r2"].max() < 0.9  # of pure noise, which a leak predicts exactly
    predicted = found.fitted["cross_validated"].to_numpy().reshape(4, 12)
    assert np.ptp(predicted, axis=0).max() < 1e-12  # by one and the same fold's network
    assert any("same indicators and score" in note for note in found.notes)


def test_a_period_is_not_silently_ignored():
    with pytest.raises(ef.DataError, match="needs unit"):
        ef.rating(simulate_plans(12).assign(year=2020), **ROLES, period="year")


def test_numbered_plans_are_named_in_the_findings():
    plans = simulate_plans(12).assign(plan=range(12))
    found = ef.rating(plans, **ROLES, unit="plan", new=plans.head(3), folds=3)
    assert f"plan {found.ratings['rating'].idxmax()} rates highest" in section(found).findings[1]
