from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numba import config
from studies import ROLES, cities, write_study

import ecofrontier as ef
from ecofrontier.lp.progress import Watcher, watching
from ecofrontier.report.section import Map
from ecofrontier.report.sections import section_for
from ecofrontier.report.sections.bootstrap import section
from ecofrontier.simulation.coverage import Economy
from ecofrontier.simulation.province import simulate_province

pytestmark = pytest.mark.filterwarnings("ignore::ecofrontier.DataWarning")
PARTS = ["tfp", "efficiency_change", "technical_change"]


def assert_in_range(result):
    table = result.scores.dropna(subset="lower")
    steps = np.column_stack([0 * table["lower"], table[["lower", "corrected", "upper"]]])
    assert (np.diff(steps) >= 0).all()
    assert (table["upper"] <= table["score"].fillna(1).clip(upper=1)).all()
    assert (table["best_rank"] <= table["rank"]).all()
    assert (table["rank"] <= table["worst_rank"]).all()


def simulated(trials, **options):
    tables = []
    for seed in range(trials):
        panel = Economy().draw(seed)
        result = ef.bootstrap(panel, orientation="output", replications=200, **options)
        tables.append(result.scores.assign(truth=panel.frame["true_efficiency"]))
    return pd.concat(tables)


def test_default_intervals_hold_the_truth_and_are_narrow():
    table = simulated(30)
    held = table["truth"].between(table["lower"], table["upper"])
    assert held.mean() >= 0.9
    assert held[table["score"] == 1].mean() >= 0.9
    assert (table["upper"] - table["lower"]).mean() < 0.07


@pytest.mark.parametrize("method", ["subsampling", "smoothed"])
def test_correction_brings_scores_closer_to_the_truth(method):
    table = simulated(10, method=method)
    raw, corrected = (table[name] - table["truth"] for name in ("score", "corrected"))
    assert abs(corrected.mean()) < 0.5 * raw.mean()
    assert (corrected**2).mean() < 0.7 * (raw**2).mean()


def test_productivity_intervals_hold_the_true_change():
    economy, held = Economy(units=50, periods=3, inputs=2, returns=1), []
    for seed in range(6):
        panel = economy.draw(seed)
        changes = ef.bootstrap(panel, rts="crs", replications=100).changes
        true = panel.frame["true_efficiency"].to_numpy()
        truth = economy.progress * true[50:] / true[:-50]
        held.append((changes["tfp_lower"] <= truth) & (truth <= changes["tfp_upper"]))
        assert (changes["tfp_upper"] - changes["tfp_lower"]).mean() < 0.2
    assert np.mean(held) > 0.88


@pytest.mark.parametrize("frontier", ["global", "period", "sequential"])
@pytest.mark.parametrize(
    ("model", "method"),
    [("radial", "smoothed"), *((name, "subsampling") for name in ("radial", "sbm", "ddf"))],
)
def test_estimates_are_those_of_efficiency_and_productivity(model, method, frontier):
    # Unbalanced, and with a last period that many subsamples lack altogether.
    frame = cities().sample(frac=0.9, random_state=1)
    frame = frame.drop(frame.index[frame["year"] == 2023][2:])
    panel, options = ef.Panel(frame, **ROLES), {"model": model, "frontier": frontier}
    result = ef.bootstrap(panel, method=method, replications=40, **options)
    pd.testing.assert_series_equal(
        result.scores["score"], ef.efficiency(panel, **options).scores["score"]
    )
    expected = ef.productivity(panel, **options)
    np.testing.assert_allclose(result.changes[PARTS], expected.changes[PARTS], rtol=1e-7)
    np.testing.assert_allclose(result.by_period[PARTS], expected.by_period[PARTS], rtol=1e-7)
    assert result.scores["lower"].notna().mean() > 0.9
    assert_in_range(result)
    assert section_for(result).findings


def test_a_row_without_output_has_no_index_and_spoils_no_mean():
    frame = simulate_province(cities=12, years=3)
    frame.loc[5, "gdp"] = 0
    panel = ef.Panel(frame, **ROLES)
    result = ef.bootstrap(panel, model="sbm", replications=40)
    for changes in (result.changes, ef.productivity(panel).changes):
        assert changes["tfp"].isna().sum() == 1
    assert 0.8 < result.overall["tfp"].item() < 1.2


def test_super_efficiency_changes_the_score_alone():
    panel = ef.Panel(cities(), **ROLES)
    options = {"model": "sbm", "replications": 40, "productivity": False}
    plain, beyond = (ef.bootstrap(panel, super_efficiency=s, **options) for s in (False, True))
    assert beyond.scores["score"].max() > 1
    names = ["corrected", "lower", "upper"]
    np.testing.assert_allclose(beyond.scores[names], plain.scores[names])


def test_a_unit_with_no_comparable_peer_gets_a_wide_interval():
    panel = Economy().draw(0)
    result = ef.bootstrap(panel, orientation="output", replications=200)
    smallest = result.scores.loc[panel.frame["input1"].idxmin()]
    assert (smallest["score"], smallest["isolated"]) == (1, True)
    assert smallest["lower"] < 0.7
    assert smallest["unit"] in result.notes[-1]


def test_repeating_every_row_in_more_years_does_not_narrow_the_intervals():
    frame = Economy().draw(0).frame
    roles = {"unit": "unit", "period": "year", "inputs": ["input1"], "outputs": ["output1"]}
    repeated = pd.concat([frame.assign(year=year) for year in (1, 2, 3)], ignore_index=True)
    once, thrice = (
        ef.bootstrap(ef.Panel(rows, **roles), replications=500, productivity=False).scores
        for rows in (frame, repeated.sample(frac=1, random_state=0))
    )
    assert (thrice["lower"].sort_index()[:100] - once["lower"]).abs().mean() < 0.01


def test_constant_returns_are_rejected_only_where_they_are_false():
    def rejections(economy):
        tests = (ef.bootstrap(economy.draw(s), replications=39).returns_to_scale for s in range(20))
        return sum(test["rejected"].item() for test in tests)

    economy = Economy(inputs=3, outputs=2, wasted="input")
    assert rejections(replace(economy, returns=1)) <= 3
    assert rejections(replace(economy, returns=0.5)) >= 17


@pytest.mark.parametrize("method", ["subsampling", "smoothed"])
def test_the_seed_decides_the_result_and_the_cores_do_not(method, monkeypatch):
    panel = ef.Panel(cities(), **ROLES)

    def run(cores, seed):
        monkeypatch.setattr(config, "NUMBA_NUM_THREADS", cores)
        return ef.bootstrap(panel, method=method, replications=400, seed=seed).tables

    one, three = run(1, 0), run(3, 0)
    for name in one:
        pd.testing.assert_frame_equal(one[name], three[name], check_exact=True)
    assert not run(3, 1)["scores"].equals(one["scores"])


def test_progress_is_reported_and_can_be_interrupted():
    class Impatient(Watcher):
        expected = done = 0

        def expect(self, amount):
            self.expected += amount

        def advance(self, amount):
            self.done += amount
            if self.done == 5:
                raise KeyboardInterrupt

    watcher = Impatient()
    with watching(watcher), pytest.raises(KeyboardInterrupt):
        ef.bootstrap(Economy().draw(0), replications=100_000)
    assert watcher.expected > 1000


@pytest.mark.parametrize("method", ["subsampling", "smoothed"])
@pytest.mark.parametrize(
    "outputs", [[1.0] * 8, [0, 1, 2, 3, 3, 4, 1, 2], [-2, 1, 2, 3, 3, 4, 1, 2]]
)
def test_equal_zero_and_negative_values_keep_bounds_in_range(outputs, method):
    frame = pd.DataFrame({"city": list("ABCDEFGH"), "x": 2.0, "y": outputs})
    panel = ef.Panel(frame, unit="city", inputs=["x"], outputs=["y"])
    result = ef.bootstrap(panel, method=method, replications=50)
    assert result.scores["lower"].notna().all()
    assert (result.returns_to_scale is None) == (min(outputs) < 0)
    assert_in_range(result)
    assert section_for(result).findings


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "sbm", "method": "smoothed"}, 'needs model="radial"'),
        ({"method": "smooth"}, 'Did you mean "smoothed"'),
        ({"level": 95}, "such as 0.95"),
        ({"replications": 5}, "from 20 to"),
        ({"replications": 10**9}, "from 20 to"),
        ({"subsample": 90}, "from 2 to 50"),
        ({"seed": -1}, "seed cannot be"),
        ({"productivity": True}, "at least two periods"),
    ],
)
def test_bad_options_are_refused_with_the_fix(options, message):
    with pytest.raises(ef.DataError, match=message):
        ef.bootstrap(Economy().draw(0), **options)


def test_too_few_units_are_refused():
    with pytest.raises(ef.DataError, match="unit names only 3"):
        ef.bootstrap(Economy(units=3, periods=20).draw(0))


def test_a_study_follows_efficiency_and_reports_the_intervals(tmp_path):
    study = write_study(tmp_path, '[efficiency]\nrts = "crs"\n[bootstrap]\nreplications = 60')
    results = ef.run_study(study, out=tmp_path / "out")
    written = pd.read_csv(tmp_path / "out/tables/bootstrap_scores.csv")
    np.testing.assert_allclose(written["score"], results["efficiency"].scores["score"])
    direct = ef.bootstrap(ef.Panel(cities(), **ROLES), model="sbm", rts="crs", replications=60)
    np.testing.assert_allclose(written["lower"], direct.scores["lower"])
    assert (tmp_path / "out/figures/bootstrap_ranking.svg").exists()
    assert "95% intervals" in (tmp_path / "out/report.html").read_text("utf-8")


def test_every_province_has_an_interval(shared):
    frame = pd.read_csv(shared / "panels/china-provinces/province_balanced_2005_2016.csv")
    roles = {"inputs": ["capital", "labour", "energy"], "outputs": ["gdp"], "bads": ["co2", "so2"]}
    panel = ef.Panel(frame, unit="province", period="year", **roles)
    result = ef.bootstrap(panel, model="sbm", replications=100)
    assert (result.scores["lower"] < result.scores["upper"]).all()
    assert result.changes["tfp_lower"].notna().all()
    assert_in_range(result)


@pytest.mark.parametrize(("wasted", "orientation"), [("input", "output"), ("output", "input")])
def test_waste_on_the_other_side_does_not_pass_for_returns_to_scale(wasted, orientation):
    economy = Economy(returns=1, wasted=wasted)
    results = [
        ef.bootstrap(economy.draw(seed), orientation=orientation, replications=39)
        for seed in range(20)
    ]
    assert sum(result.returns_to_scale["rejected"].item() for result in results) <= 3
    findings = " ".join(section_for(results[0]).findings)
    assert ("is inconclusive" if wasted == "input" else "are not rejected") in findings


def test_the_map_has_the_corrected_scores():
    result = ef.bootstrap(ef.Panel(cities(), **ROLES), replications=20, productivity=False)
    [drawn] = (block for block in section(result).blocks if isinstance(block, Map))
    np.testing.assert_array_equal(drawn.rows["value"], result.scores["corrected"])


@pytest.mark.parametrize(("frontier", "verdict"), [("global", "a clear"), ("period", "a likely")])
def test_mean_growth_is_called_clear_only_where_its_interval_covers(frontier, verdict):
    panel = Economy(units=30, periods=3, returns=1, progress=1.3).draw(0)
    result = ef.bootstrap(panel, frontier=frontier, replications=40)
    assert f"which is {verdict} rise" in section_for(result).findings[-1]
