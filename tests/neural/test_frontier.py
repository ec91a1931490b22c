import numpy as np
import pandas as pd
import pytest
from pydantic import ValidationError
from studies import ROLES, cities, write_study

import ecofrontier as ef
from ecofrontier.neural.frontier import FrontierModel
from ecofrontier.report.section import Map
from ecofrontier.report.sections.neural_frontier import section
from ecofrontier.simulation.frontiers import DEVELOPMENT, UNSEEN, simulate

QUICK = {"steps": 4000}
VARIABLES = ["capital", "labour", "so2"]


def fitted(frame, **options):
    return ef.neural_frontier(ef.Panel(frame, **ROLES), **QUICK | options)


@pytest.fixture(scope="module")
def result():
    return fitted(cities())


@pytest.mark.parametrize("noise", [0, 0.1])
@pytest.mark.parametrize("name", ["CES, 3 inputs", "Fixed cost, 2 inputs"])
def test_it_is_much_nearer_than_dea_to_a_known_frontier(name, noise):
    errors = []
    for seed in range(3):
        panel, truth, _ = simulate(UNSEEN[name], noise=noise, seed=seed)
        scores = ef.neural_frontier(panel, steps=8000).scores[["score", "dea_score"]]
        errors.append((scores.rdiv(panel.frame["y"], axis=0).sub(truth, axis=0) ** 2).mean())
    ours, dea = np.mean(errors, axis=0)
    assert ours < dea / 2


def test_intervals_cover_true_efficiencies_and_ranks():
    panel, _, true = simulate(DEVELOPMENT["Cobb-Douglas, 3 inputs"], units=300, noise=0.1)
    found = ef.neural_frontier(panel)
    scores, rank = found.scores, pd.Series(true).rank(ascending=False)
    assert 0.88 < pd.Series(true).between(scores["lower"], scores["upper"]).mean() < 0.995
    assert 0.88 < rank.between(scores["rank_lower"], scores["rank_upper"]).mean() < 0.995
    elasticities = found.marginal_products.groupby("variable")["elasticity"].median()
    np.testing.assert_allclose(elasticities, [0.4, 0.25, 0.15], atol=0.06)
    assert found.converged
    ours, dea, simple = found.comparison["rmse_common"]
    assert ours < dea
    assert ours == pytest.approx(simple, rel=0.05)


def test_returns_increase_at_small_scale_only_where_the_data_show_it():
    fixed, plain = (
        ef.neural_frontier(simulate(DEVELOPMENT[name]).panel, **QUICK).returns
        for name in ("Fixed cost, 1 input", "Logarithmic, 1 input")
    )
    assert fixed["lower"].iloc[0] > 1 > fixed["elasticity"].iloc[-1]
    assert plain["upper"].max() < 1


def test_the_frontier_never_falls_with_an_input_or_a_bad(result):
    rng = np.random.default_rng(0)
    points = cities()[VARIABLES].median() * pd.DataFrame(
        np.exp(rng.normal(0, 3, (500, 3))), columns=VARIABLES
    )
    points.iloc[:20, 0] = 0
    before = result.predict(points)["gdp"]
    for name in VARIABLES:
        assert (result.predict(points.assign(**{name: points[name] * 1.3}))["gdp"] >= before).all()


def test_scores_are_actual_over_attainable_and_break_deas_ties(result):
    frame, scores = cities(), result.scores
    np.testing.assert_allclose(scores["score"], frame["gdp"] / result.predict(frame[VARIABLES]).gdp)
    as_inputs = ef.Panel(frame, **ROLES | {"inputs": VARIABLES, "bads": []})
    dea = ef.efficiency(as_inputs, model="radial", orientation="output").scores["score"]
    np.testing.assert_allclose(scores["dea_score"], dea)
    assert scores["score"][scores["dea_tied"]].nunique() == (dea == 1).sum() > 1
    assert scores["rank"].equals(scores.groupby("year")["score"].rank(ascending=False))


def test_results_do_not_depend_on_units_of_measurement_or_row_order(result):
    frame = cities().sample(frac=1, random_state=1)
    other = fitted(frame.assign(capital=frame["capital"] * 1e7, gdp=frame["gdp"] / 3e4))
    pd.testing.assert_frame_equal(other.scores.sort_index(), result.scores, rtol=1e-6)
    pd.testing.assert_frame_equal(other.comparison, result.comparison, rtol=1e-6)


def test_several_outputs_recover_a_known_trade_off():
    panel, _, true = simulate(DEVELOPMENT["Cobb-Douglas, 3 inputs"])
    angle = np.random.default_rng(0).uniform(-0.1, 1.5, 100).clip(0)  # some make none of b
    frame = panel.frame.assign(
        a=panel.frame.y * np.cos(angle), b=50 * panel.frame.y * np.sin(angle)
    )
    found = ef.neural_frontier(
        ef.Panel(frame, unit="unit", inputs=panel.inputs, outputs=["a", "b"]), **QUICK
    )
    errors = found.scores[["score", "dea_score"]].sub(true, axis=0).abs().mean()
    assert errors["score"] < errors["dea_score"] / 3
    best = found.predict(frame)
    np.testing.assert_allclose(best.mul(found.scores["score"], axis=0), frame[["a", "b"]])
    with pytest.raises(ef.DataError, match=r"\bb\b"):
        found.predict(frame.drop(columns="b"))


def test_rows_that_lie_exactly_on_a_frontier_all_score_one():
    x = np.linspace(1, 9, 15)
    frame = pd.DataFrame({"unit": range(15), "a": x, "b": 2 * x, "y": x**0.5})
    panel = ef.Panel(frame, unit="unit", inputs=["a", "b"], outputs=["y"])
    np.testing.assert_allclose(ef.neural_frontier(panel, **QUICK).scores["score"], 1, atol=0.005)


def test_zeros_are_ordinary_data():
    frame = cities()
    frame.loc[:5, "so2"] = 0
    frame.loc[9, "gdp"] = 0
    found = fitted(frame)
    assert found.scores["score"][9] == 0
    assert found.scores["score"].drop(9).between(0.2, 2).all()
    assert found.scores.notna().all(axis=None)
    assert any("There is no output in 1 row" in note for note in found.notes)


def test_the_papers_version_follows_deas_targets(tmp_path):
    found = ef.neural_frontier(simulate(DEVELOPMENT["Additive, 2 inputs"]).panel, method="paper")
    assert (found.scores["score"] - found.scores["dea_score"]).abs().median() < 0.06
    assert "lower" not in found.scores
    ef.save(found, tmp_path / "paper.html")
    assert "DEA ties" in (tmp_path / "paper.html").read_text(encoding="utf-8")


def test_a_fit_that_did_not_converge_says_so():
    with pytest.warns(ef.DataWarning, match="did not converge"):
        found = fitted(cities(), steps=80)
    assert not found.converged
    assert "did not converge" in found.notes[0]


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda frame: frame.head(9), {}, "Too few rows"),
        (lambda frame: frame.assign(labour=3), {}, "labour is constant"),
        (lambda frame: frame.assign(so2=-frame["so2"]), {}, "so2 is negative"),
        (lambda frame: frame, {"method": "papr"}, 'Did you mean "paper"'),
        (lambda frame: frame, {"hidden": 0}, "hidden must be"),
    ],
)
def test_bad_input_names_its_cause(change, options, message):
    with pytest.raises(ef.DataError, match=message):
        fitted(change(cities()), **options)


def test_the_model_survives_json_and_refuses_damage(result):
    again = FrontierModel.model_validate_json(result.model.model_dump_json())
    table = again.table(cities())
    np.testing.assert_allclose(table["score"], result.scores["score"])
    assert not table["outside_range"].any()
    assert again.table(cities()[VARIABLES] * 1000)["outside_range"].all()
    damaged = result.model.model_dump()
    damaged["ensemble"]["biases"].pop()
    with pytest.raises(ValidationError, match="do not fit"):
        FrontierModel.model_validate(damaged)


def test_a_study_runs_it_and_reports_it(tmp_path, result):
    study = write_study(tmp_path, "[efficiency]\n[neural_frontier]\nsteps = 4000")
    ef.run_study(study, out=tmp_path / "out")
    table = pd.read_csv(tmp_path / "out/tables/neural_frontier_scores.csv")
    np.testing.assert_allclose(table["score"], result.scores["score"], rtol=1e-6)
    page = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert "Marginal product of each input" in page
    assert "Plausible ranks" in page


def test_a_row_without_output_does_not_cost_the_others_their_scores(result):
    frame = cities()
    frame.loc[1, "gdp"] = np.nan
    expected = result.scores["score"].where(frame["gdp"].notna())
    np.testing.assert_allclose(result.model.table(frame)["score"], expected)
    assert "score" not in result.model.table(frame.assign(gdp=np.nan))


def test_the_section_maps_the_scores(result):
    (drawn,) = (block for block in section(result).blocks if isinstance(block, Map))
    np.testing.assert_array_equal(drawn.rows["value"], result.scores["score"])
