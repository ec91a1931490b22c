import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import optimize, stats
from studies import DATA, ROLES, cities, squares, write_study

import ecofrontier as ef
from ecofrontier.inference.drivers.design import design_for
from ecofrontier.inference.drivers.spatial_panel import spatial_regression
from ecofrontier.inference.drivers.truncated import maximise
from ecofrontier.regions.graph import locate
from ecofrontier.regions.weights import Weights
from ecofrontier.report.pictures import svg
from ecofrontier.report.sections import section_for
from ecofrontier.simulation.province import simulate_province

FACTORS = ["research", "regulation"]


def estimates(result, method, column="estimate"):
    return result.coefficients.query("method == @method")[column].to_numpy()


def plain_maximum(loglik, start):
    options = {"xatol": 1e-9, "fatol": 1e-12, "maxiter": 20000, "maxfev": 20000}
    return optimize.minimize(lambda p: -loglik(p), start, method="Nelder-Mead", options=options).x


def known_truth(count, seed, orientation="input"):
    """The score is 0.7 + 0.1 z, truncated, on the frontier y = sqrt(x)."""
    random = np.random.default_rng(seed)
    z, size = random.normal(size=count), random.uniform(1, 10, count)
    mean = 0.7 + 0.1 * z
    score = stats.truncnorm.rvs(-mean / 0.15, (1 - mean) / 0.15, mean, 0.15, random_state=random)
    x, y = (size / score, size**0.5) if orientation == "input" else (size, size**0.5 * score)
    frame = pd.DataFrame({"id": range(count), "x": x, "y": y, "z": z, "score": score})
    return ef.Panel(frame, unit="id", inputs="x", outputs="y")


def test_the_truncated_fit_is_the_maximum_of_scipys_density():
    frame = known_truth(80, 0).frame
    x, y = np.column_stack([np.ones(80), frame["z"]]), frame["score"].to_numpy()

    def loglik(p):
        mu = x @ p[:2]
        return stats.truncnorm.logpdf(y, -mu / p[2], (1 - mu) / p[2], mu, p[2]).sum()

    np.testing.assert_allclose(
        maximise(x, y[None], np.ones(1))[0], plain_maximum(loglik, [0.7, 0, 0.2]), atol=1e-6
    )


def test_tobit_is_the_maximum_of_the_censored_likelihood():
    panel = known_truth(60, 1)
    y, z = ef.efficiency(panel, model="radial").scores["score"].to_numpy(), panel.frame["z"]

    def loglik(p):
        normal = stats.norm(p[0] + p[1] * z, p[2])
        return np.where(y < 1, normal.logpdf(y), normal.logsf(1)).sum()

    found = estimates(ef.drivers(panel, factors="z", replications=100), "tobit")
    assert found == pytest.approx(plain_maximum(loglik, [0.7, 0, 0.2])[1], abs=1e-6)


def test_fixed_effects_equal_a_regression_on_dummies_in_an_unbalanced_panel():
    frame = cities().sample(frac=0.9, random_state=0)
    panel = ef.Panel(frame, **ROLES)
    result = ef.drivers(panel, factors=[*FACTORS, "remoteness"], model="sbm", replications=100)
    frame = frame.assign(score=ef.efficiency(panel).scores["score"])
    dummies = smf.ols("score ~ research + regulation + C(city) + C(year)", frame).fit()
    np.testing.assert_allclose(
        estimates(result, "fixed_effects"), [*dummies.params[FACTORS], np.nan]
    )
    assert any("absorb remoteness" in note for note in result.notes)


@pytest.mark.parametrize("orientation", ["input", "output"])
def test_the_true_effect_is_found_with_its_sign_in_either_orientation(orientation):
    panel = known_truth(400, 2, orientation)
    result = ef.drivers(panel, factors="z", orientation=orientation, replications=200)
    assert (
        0.07
        < estimates(result, "truncated", "lower")
        < 0.1
        < estimates(result, "truncated", "upper")
        < 0.13
    )


def test_repeating_the_same_rows_for_years_adds_no_confidence():
    once = known_truth(60, 3)
    frame = pd.concat([once.frame.assign(year=year) for year in range(9)])
    repeated = ef.Panel(frame, unit="id", period="year", inputs="x", outputs="y")
    few, many = (
        ef.drivers(p, factors="z", model="sbm", replications=300) for p in (once, repeated)
    )
    for method in ("truncated", "tobit"):
        ratio = estimates(many, method, "std_error") / estimates(few, method, "std_error")
        assert 0.7 < ratio < 1.4


def test_a_factors_units_only_rescale_its_coefficient():
    frames = cities(), cities().assign(research=lambda rows: rows["research"] * 1e9)
    a, b = (
        ef.drivers(ef.Panel(f, **ROLES), factors=FACTORS, replications=100).coefficients
        for f in frames
    )
    np.testing.assert_allclose(
        a[["per_deviation", "p_value"]], b[["per_deviation", "p_value"]], rtol=1e-5
    )
    assert a["estimate"][0] == pytest.approx(b["estimate"][0] * 1e9)


@pytest.mark.parametrize(
    ("factors", "words"),
    [
        (["research", "twice"], "research and twice can be computed exactly"),
        (["year"], "period_effects"),
        (["one"], "the same in every row"),
        (["reserch"], 'Did you mean "research"'),
    ],
)
def test_factors_that_cannot_be_told_apart_are_refused(factors, words):
    frame = cities().assign(twice=lambda rows: 2 * rows["research"], one=1)
    with pytest.raises(ef.DataError, match=words):
        ef.drivers(ef.Panel(frame, **ROLES), factors=factors)


def test_in_a_study_it_explains_the_scores_of_efficiency(tmp_path):
    steps = (
        '[efficiency]\nrts = "crs"\n[drivers]\nfactors = ["research", "stage"]\nreplications = 100'
    )
    result = ef.run_study(write_study(tmp_path, steps), out=tmp_path / "out")["drivers"]
    assert (result.settings["model"], result.settings["rts"]) == ("sbm", "crs")
    assert "stage: mature (against declining)" in svg(ef.plot(result).to_dict())


def test_categories_that_are_not_text_become_dummies():
    frame = cities().assign(band=lambda rows: pd.qcut(rows["research"], 2))
    a, b = (
        ef.drivers(ef.Panel(table, **ROLES), factors="band", replications=100, model="sbm").table
        for table in (frame, frame.astype({"band": str}))
    )
    pd.testing.assert_frame_equal(a, b)


def spatial_truth(model, side, years, missing=0.0):
    """rho = 0.5 and beta = 2, with theta = -1 in the Durbin model, on a grid of squares."""
    random, count = np.random.default_rng(0), side * side
    shapes = squares(count, side)
    frame = pd.DataFrame({"year": range(years)}).merge(shapes[["city"]], how="cross")
    frame = frame.assign(x=1, out=1, z=random.normal(size=len(frame)))
    panel = ef.Panel(frame, unit="city", period="year", inputs="x", outputs="out")
    weights = Weights(locate(shapes, "city", panel.keys.units))
    blocks = list(weights.blocks(panel.keys, random.random(len(frame)) >= missing))
    effects = np.add.outer(random.normal(size=years), random.normal(size=count)).ravel()
    y, z = np.zeros(len(frame)), frame["z"].to_numpy()
    for block in blocks:
        w = block.matrix.toarray()
        spread = np.linalg.inv(np.eye(len(w)) - 0.5 * w)
        for rows in block.rows:
            mean = 2 * z[rows] - (model == "durbin") * w @ z[rows] + effects[rows]
            y[rows] = spread @ random.normal(size=len(w))
            y[rows] += mean if model == "error" else spread @ mean
    return y, panel, blocks


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("model", ["lag", "error", "durbin"])
def test_spatial_models_with_unit_effects_agree_with_spreg(model):
    spreg, libpysal = pytest.importorskip("spreg"), pytest.importorskip("libpysal")
    y, panel, (block,) = spatial_truth(model, 7, 5)
    ours = spatial_regression(y, design_for(panel, "z", False), [block], model, False)
    w, z = block.matrix.toarray(), panel.frame["z"].to_numpy()[block.rows]
    x = np.column_stack([z.ravel(), (z @ w.T).ravel()][: 1 + (model == "durbin")])
    fit = spreg.Panel_FE_Error if model == "error" else spreg.Panel_FE_Lag
    theirs = fit(y[block.rows].reshape(-1, 1), x, libpysal.weights.full2W(w))
    np.testing.assert_allclose(ours.coefficients["estimate"], theirs.betas.ravel(), atol=1e-5)


def test_with_period_effects_rho_maximises_lee_and_yus_likelihood():
    y, panel, (block,) = spatial_truth("lag", 6, 4)
    ours = spatial_regression(y, design_for(panel, "z", True), [block], "lag", True)
    w, y, z = block.matrix.toarray(), y[block.rows], panel.frame["z"].to_numpy()[block.rows]

    def within(a):
        return (a - a.mean(axis=0) - a.mean(axis=1, keepdims=True) + a.mean()).reshape(-1, 1)

    def loglik(p):
        rest = np.linalg.lstsq(within(z), within(y - p[0] * y @ w.T))[1].item()
        jacobian = np.linalg.slogdet(np.eye(36) - p[0] * w)[1] - np.log(1 - p[0])
        return -35 * 3 / 2 * np.log(rest) + 3 * jacobian

    rho = ours.coefficients["estimate"].iloc[-1]
    assert rho == pytest.approx(plain_maximum(loglik, [0.3]).item(), abs=1e-6)


@pytest.mark.parametrize("model", ["lag", "error", "durbin"])
def test_spatial_models_recover_the_truth_on_an_unbalanced_panel(model):
    y, panel, blocks = spatial_truth(model, 11, 8, missing=0.15)
    fit = spatial_regression(y, design_for(panel, "z", True), blocks, model, True)
    found, truth = fit.coefficients, [2, -1, 0.5] if model == "durbin" else [2, 0.5]
    assert (abs(found["estimate"] - truth) < 3 * found["std_error"]).all()
    assert found["std_error"].max() < 0.2


def test_effects_are_the_means_of_the_matrix_of_derivatives():
    y, panel, blocks = spatial_truth("durbin", 6, 4)
    fit = spatial_regression(y, design_for(panel, "z", True), blocks, "durbin", True)
    (beta, theta, rho), w = fit.coefficients["estimate"], blocks[0].matrix.toarray()
    matrix = np.linalg.solve(np.eye(36) - rho * w, beta * np.eye(36) + theta * w)
    direct, total = np.trace(matrix) / 36, matrix.sum() / 36
    np.testing.assert_allclose(fit.effects["estimate"], [direct, total - direct, total])


@pytest.mark.parametrize("years", [1, 4])
def test_spatial_models_go_by_name_and_leave_the_others_as_they_are(years):
    frame = simulate_province(cities=30, years=years)
    options = {"factors": FACTORS, "replications": 100, "model": "sbm"}
    a, b = (
        ef.drivers(ef.Panel(f, **ROLES), **options, spatial=["lag", "error", "durbin"], regions=r)
        for f, r in (
            (frame, squares(30, 6)),
            (frame.sample(frac=1, random_state=0), squares(30, 6)[::-1]),
        )
    )
    assert {"lag", "error", "durbin"} <= set(a.fits["method"])
    pd.testing.assert_frame_equal(a.effects, b.effects, rtol=1e-4)
    plain = ef.drivers(ef.Panel(frame, **ROLES), **options, regions=squares(30, 6))
    pd.testing.assert_frame_equal(a.table, plain.table)
    assert list(plain.tables) == ["coefficients", "table", "fits"]


@pytest.mark.parametrize(("model", "figures"), [("durbin", 2), ("error", 1)])
def test_a_study_gives_spatial_models_its_regions(tmp_path, model, figures):
    steps = f'[drivers]\nfactors = ["research"]\nreplications = 100\nspatial = "{model}"'
    with pytest.raises(ef.DataError, match="Spatial models need boundaries"):
        ef.run_study(write_study(tmp_path, steps), out=tmp_path / "out")
    squares().to_file(tmp_path / "map.geojson")
    study = write_study(tmp_path, steps, data=DATA + 'regions = "map.geojson"')
    section = section_for(ef.run_study(study, out=tmp_path / "out")["drivers"])
    assert len(section.figures) == figures
    assert "The spatial coefficient" in section.findings[2]


def test_an_island_does_not_let_a_common_trend_move_rho():
    y, panel, _ = spatial_truth("lag", 6, 4)
    shapes = squares(36, 6)
    shapes.loc[[35], "geometry"] = shapes.loc[[35]].translate(3, 3)
    weights = Weights(locate(shapes, "city", panel.keys.units))
    blocks, design = list(weights.blocks(panel.keys, np.isfinite(y))), design_for(panel, "z", True)
    a, b = (
        spatial_regression(y + trend * panel.keys.period_codes, design, blocks, "durbin", True)
        for trend in (0, 10)
    )
    assert a.rows == 35 * 4
    np.testing.assert_allclose(a.coefficients["estimate"], b.coefficients["estimate"], atol=1e-6)


def test_units_levels_do_not_move_rho_when_rows_are_missing():
    y, panel, blocks = spatial_truth("lag", 7, 5, missing=0.2)
    levels = np.random.default_rng(1).normal(0, 20, 49)[panel.keys.unit_codes]
    a, b = (
        spatial_regression(scores, design_for(panel, "z", True), blocks, "lag", True).coefficients
        for scores in (y, y + levels)
    )
    np.testing.assert_allclose(a["estimate"], b["estimate"], atol=1e-6)


def lone_panel(rule):
    table = simulate_province(years=5)
    table["odd"] = rule(table, sorted(table["city"].unique()))
    roles = {"unit": "city", "period": "year", "inputs": ["capital", "labour"], "outputs": ["gdp"]}
    return ef.Panel(table, **roles)


def bare(result):
    rows = result.coefficients.dropna(subset="estimate")
    rows = rows[rows[["std_error", "lower", "upper", "p_value"]].isna().all(axis=1)]
    return set(zip(rows["method"], rows["term"], strict=True))


def test_a_dummy_for_one_unit_gets_no_error_and_a_reason():
    panel = lone_panel(lambda table, names: 1 * (table["city"] == names[3]))
    result = ef.drivers(panel, factors=["research", "odd"], replications=100, model="sbm")
    assert bare(result) == {("tobit", "odd")}
    assert "truncated" not in set(result.fits["method"])
    assert sum("single unit decides" in note for note in result.notes) == 2
    assert not set("*(") & set(result.table.set_index("Factor").loc["odd", "Tobit"])
    assert "odd" not in "".join(section_for(result).findings)


def test_a_baseline_category_of_one_unit_leaves_its_contrasts_without_errors():
    panel = known_truth(60, 0)
    frame = panel.frame.assign(kind=np.where(np.arange(60) % 2, "b", "c"))
    frame.loc[frame["score"].idxmin(), "kind"] = "a"
    result = ef.drivers(panel.with_frame(frame), factors=["z", "kind"], replications=100)
    terms = ["kind: b (against a)", "kind: c (against a)"]
    assert bare(result) == {(method, term) for method in ("truncated", "tobit") for term in terms}


@pytest.mark.parametrize("adopters", [1, 8])
def test_a_policy_that_one_unit_adopts_has_no_error_within_units(adopters):
    panel = lone_panel(
        lambda table, names: (
            1
            * (
                table["city"].isin(names[3 : 3 + adopters])
                & (table["year"] > table["year"].median())
            )
        )
    )
    names = list(panel.keys.units)
    chain = pd.DataFrame({"from": names[:-1], "to": names[1:]})
    result = ef.drivers(
        panel,
        factors=["research", "odd"],
        replications=100,
        model="sbm",
        spatial="durbin",
        regions=chain,
    )
    lone = {("tobit", "odd"), ("fixed_effects", "odd"), ("durbin", "odd"), ("durbin", "W × odd")}
    assert bare(result) == (lone if adopters == 1 else set())
    assert result.effects["p_value"].isna().sum() == (3 if adopters == 1 else 0)
    assert result.spatial_tests.empty == (adopters == 1)


def test_a_factor_that_the_scores_are_computed_from_gets_a_note():
    for factors, count in ((["z"], 0), (["z", "x"], 1)):
        notes = ef.drivers(known_truth(60, 0), factors=factors, replications=100).notes
        assert sum("scores are computed from x," in note for note in notes) == count


@pytest.mark.parametrize("seed", [-1, 0.5])
def test_an_unusable_seed_is_refused(seed):
    with pytest.raises(ef.DataError, match="seed cannot be"):
        ef.drivers(known_truth(30, 0), factors="z", seed=seed)
