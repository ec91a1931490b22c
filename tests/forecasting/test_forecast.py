import re

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from studies import write_study

import ecofrontier as ef
from ecofrontier.data.wording import speaking, spoken
from ecofrontier.forecasting import smoothing
from ecofrontier.forecasting.autoregression import Autoregression
from ecofrontier.forecasting.backtest import Backtest
from ecofrontier.forecasting.history import History
from ecofrontier.graph.fusion import fuse, grid_adjacency, profiles
from ecofrontier.report.sections import section_for

METHODS = ["auto", "naive", "drift", "damped", "brown", "autoregression"]


def table(values, years=None):
    """From an array by year and city."""
    values = np.asarray(values, float).reshape(len(values), -1)
    years = pd.Index(range(2000, 2000 + len(values)) if years is None else years)
    t, u = np.indices(values.shape).reshape(2, -1)
    cities = [f"c{i}" for i in u]
    return pd.DataFrame(
        {"city": cities, "year": years.take(t), "y": values.ravel(), "row": 0, "column": u}
    )


def walks(years=14, cities=12, seed=0, spillover=0.0):
    growth = np.random.default_rng(seed).normal(0, 0.03, (years, cities))
    for t in range(1, years):
        around = (np.roll(growth[t - 1], 1) + np.roll(growth[t - 1], -1)) / 2
        growth[t] += (0.6 - 0.75 * spillover) * growth[t - 1] + spillover * around
    return 100 * np.exp((growth + 0.02).cumsum(axis=0))


def run(frame, **options):
    given = {"unit": "city", "period": "year", "variables": "y", "horizon": 3}
    return ef.forecast(frame, **given | options)


def history(values):
    return History.of(np.asarray(values, float).reshape(len(values), -1, 1), np.array([np.nan]))


def test_brown_follows_its_printed_formulas():
    y, a = [3.0, -1.0, 4.0, 7.0, 6.0, 12.0], 0.3
    s1 = s2 = s3 = np.mean(y[:3])
    for value in y:
        s1 = a * value + (1 - a) * s1
        s2 = a * s1 + (1 - a) * s2
        s3 = a * s2 + (1 - a) * s3
    b = a / (2 * (1 - a) ** 2) * ((6 - 5 * a) * s1 - 2 * (5 - 4 * a) * s2 + (4 - 3 * a) * s3)
    c = a**2 / (2 * (1 - a) ** 2) * (s1 - 2 * s2 + s3)
    past = history(y)
    found = past.restore(smoothing.triple_smoothing(past, 3, a)[1]).ravel()
    np.testing.assert_allclose(found, [3 * s1 - 3 * s2 + s3 + b * h + c * h**2 for h in (1, 2, 3)])


def test_brown_extends_a_parabola():
    y = np.arange(63.0) ** 2 - 50
    np.testing.assert_allclose(run(table(y[:60]), method="brown").future["y"], y[60:], rtol=1e-6)


def test_the_damped_trend_is_that_of_statsmodels():
    from statsmodels.tsa.holtwinters import Holt

    past = history(walks(cities=1))
    y = past.levels.ravel()
    start = {"initial_level": y[0], "initial_trend": (y[3] - y[0]) / 3}
    model = Holt(y[1:], damped_trend=True, initialization_method="known", **start)
    theirs = model.fit(0.7, 0.3, damping_trend=0.9, optimized=False).forecast(4)
    np.testing.assert_allclose(smoothing.damped_trend(past, 4, 0.7, 0.3, 0.9)[1].ravel(), theirs)


@pytest.mark.parametrize("method", METHODS)
def test_the_backtest_holds_the_forecasts_that_a_shorter_table_gives(method):
    """So nothing that it scales, tunes or weighs has seen the future."""
    y = walks()
    y[-1, 0] = -500  # a later value that would forbid logs
    options = {"method": method, "horizon": 1, "grid": ["row", "column"]}
    made = run(table(y[:13]), origins=99, **options).future["y"]
    scale = np.abs(np.diff(y[:13], axis=0)).mean(axis=0)
    total = {}
    for years in (13, 14):
        row = run(table(y[:years]), origins=99, **options).errors.set_index("method").loc[method]
        total[years] = row["mase"] * row["checked"]
    assert total[14] - total[13] == pytest.approx((np.abs(y[13] - made) / scale).sum())


def test_weights_and_intervals_of_an_origin_ignore_what_came_later():
    def at_the_fourth_origin(y):
        pasts = [history(y[:t]) for t in range(5, 15)]
        test = Backtest(y[..., None], range(5, 15), pasts, 3)
        paths = {n: test.aligned([m(p, 3) for p in pasts]) for n, m in smoothing.METHODS.items()}
        combined = test.combine(paths)[0]
        return combined[3], test.margins(combined)[3]

    changed = np.vstack([walks()[:8], walks(seed=1)[8:]])
    np.testing.assert_allclose(at_the_fourth_origin(walks()), at_the_fourth_origin(changed))


def test_intervals_hold_nine_outcomes_in_ten_and_auto_beats_the_last_value():
    y = walks(years=23, cities=600)
    result = run(table(y[:20]))
    rows = result.forecasts.assign(actual=y[20:].T.ravel())
    held = rows["actual"].between(rows["lower"], rows["upper"]).groupby(rows["year"]).mean()
    assert held.between(0.86, 0.94).all()
    assert result.calibration["coverage"].between(0.86, 0.95).all()
    errors = result.backtest.set_index("method")["mase_one_step"]
    assert errors["auto"] < 0.85 * errors["naive"]


def test_the_graph_earns_its_place_only_where_growth_spills_over():
    for spillover, verdict in [(0.8, "The graph earned"), (0.0, "The graph did not earn")]:
        result = run(table(walks(cities=150, spillover=spillover)), grid=["row", "column"])
        assert any(verdict in finding for finding in section_for(result).findings)


def test_the_autoregression_recovers_persistence():
    past = history(walks(years=30, cities=500))
    coming = Autoregression.fit(past).path(1)[0] - past.levels[-1]
    assert np.polyfit(past.growth[-1, :, 0], coming[:, 0], 1)[0] == pytest.approx(0.6, abs=0.05)


@pytest.mark.parametrize("method", METHODS)
def test_each_kind_of_series_keeps_to_its_range(method):
    t = np.arange(12.0)[:, None]
    frame = table(np.hstack([100 - 9 * t, 5 + 0 * t, 1 + t]))
    frame["share"] = np.hstack([0.33 + 0.06 * t, 1 + 0 * t, 0.5 + 0 * t]).ravel()
    frame["zeros"] = np.hstack([np.maximum(8 - t, 0), 0 * t, t % 2]).ravel()
    frame["net"] = np.hstack([2 - t, -t, 11.5 - t]).ravel()
    frame["percent"] = frame["share"] * 100
    names = ["y", "share", "zeros", "net", "percent"]
    result = run(frame, variables=names, method=method, horizon=50, ceilings={"percent": 100})
    rows = result.forecasts.set_index("variable")
    assert ((rows["lower"] <= rows["forecast"]) & (rows["forecast"] <= rows["upper"])).all()
    assert np.isfinite(rows[["lower", "upper"]]).all(axis=None)
    assert rows.loc["y", "lower"].min() > 0 and rows.loc["zeros", "lower"].min() == 0
    assert rows.loc["share", "upper"].max() == 1 and rows.loc["percent", "upper"].max() == 100
    assert rows.loc["net", "forecast"].min() < -10
    constant = result.future.query("city == 'c1'")
    np.testing.assert_allclose(constant[["y", "share", "zeros"]], [[5, 1, 0]] * 50)


def test_gaps_late_starts_and_early_ends_are_forecast_for_the_right_years():
    y = np.tile(100 * 1.1 ** np.arange(15.0)[:, None], 5)
    holed = y[:12].copy()
    holed[:5, 0] = holed[4:7, 1] = holed[-2:, 2] = holed[:, 3] = np.nan
    result = run(table(holed).query("year != 2008"), method="drift")
    y[:, 3] = np.nan
    np.testing.assert_allclose(result.future["y"], y[12:].T.ravel())
    assert "y for c2" in result.notes[0] and "y for c3" in result.notes[1]


def test_row_order_and_units_of_measurement_play_no_part():
    frame = table(walks()).drop(index=[3, 40, 167])
    other = frame.sample(frac=1, random_state=0).assign(y=lambda rows: rows["y"] * 1e6)
    one, two = (
        run(rows, grid=["row", "column"]).forecasts.set_index(["city", "year", "variable"])
        for rows in (frame, other)
    )
    np.testing.assert_allclose(one * 1e6, two.loc[one.index], rtol=1e-8)


def test_a_short_panel_gets_the_simple_methods_and_is_told_why():
    result = run(table(walks(5, 5)), method="autoregression")
    assert result.backtest["method"].tolist() == ["naive", "drift", "damped", "brown", "auto"]
    assert "it has 5 periods" in result.notes[0]
    width = (result.forecasts["upper"] - result.forecasts["lower"]).to_numpy().reshape(5, 3)
    assert (np.diff(width, prepend=0) > 0).all()


def test_a_straight_start_does_not_blow_up_the_interval():
    row = run(table([100, 110, 121, 133.1, 150, 160]), horizon=1).forecasts.iloc[0]
    assert 130 < row["lower"] < 170 < row["upper"] < 230


@pytest.mark.parametrize(
    ("periods", "coming"),
    [
        ([1995, 2000, 2010], 2015),
        (["2018年", "2019年", "2020年"], "2021年"),
        (["2020Q2", "2020Q3", "2020Q4"], "2021Q1"),
        (["2020-07", "2020-08", "2020-09"], "2020-10"),
        (pd.period_range("2020Q2", periods=3, freq="Q"), pd.Period("2021Q1")),
        (pd.date_range("2020-12-31", periods=3, freq="ME"), pd.Timestamp("2021-03-31")),
        (pd.date_range("2018", periods=3, freq="YS"), pd.Timestamp("2021")),
    ],
)
def test_future_periods_are_written_like_the_past(periods, coming):
    result = run(table([1, 2, 4], periods), horizon=1)
    assert result.future["year"].item() == coming
    assert section_for(result).figures[0].chart.to_dict()


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (table([1, 2]), {}, "at least three periods"),
        (table([1, 2, 3], [2000, 2015, 2016]), {}, "evenly spaced"),
        (table([1, 2, 3]), {"horizon": 0}, "horizon must be a whole number from 1 to 50"),
        (table([1, 2, 3]), {"method": "browne"}, 'Did you mean "brown"'),
        (table([1, 2, 3]), {"ceilings": {"y": 2}}, "above its ceiling of 2 for c0 in 2002"),
        (table([1, 2, 3]), {"grid": ["row", "y"]}, "one row and one column"),
        (table([np.nan] * 3), {}, "y has no values"),
    ],
)
def test_bad_input_is_named(frame, options, message):
    with pytest.raises(ef.DataError, match=message):
        run(frame, **options)


def test_the_fused_graph_is_equation_13():
    rng = np.random.default_rng(0)
    series = rng.normal(size=(8, 20, 1))
    adjacent = grid_adjacency(np.indices((4, 5)).reshape(2, -1).T)
    similar, touching = np.corrcoef(series[..., 0].T) - 9 * np.eye(20), adjacent.toarray() > 0
    rows = profiles(series, np.ones(series.shape, bool))
    expected = np.where(touching, similar >= 0.1, similar >= 0.5)
    assert sorted(set(touching.sum(axis=1))) == [3, 5, 8]
    np.testing.assert_array_equal(fuse(adjacent, rows, 0.1, 0.5, most=20).toarray(), expected)
    assert 20 <= fuse(sparse.csr_array((20, 20)), rows, 0, -1, most=1).nnz <= 40


def test_an_explanation_names_the_neighbour_that_drove_the_forecast():
    y = walks(cities=150, spillover=0.8)
    y[-1, 69:72] = y[-2, 69:72] * [1.02, 1.02, 1.15]
    result = run(table(y), grid=["row", "column"])
    found = result.explain("c70", "y")
    assert found.drivers["city"][0] == "c71" and set(found.drivers["city"]) == {"c69", "c70", "c71"}
    assert found.change == pytest.approx(np.log(result.future["y"][70 * 3] / y[-1, 70]))
    assert found.shared == pytest.approx(result.explain("c5", "y").shared)
    assert found.fidelity["explained"][0] > 5 * found.fidelity["random"][0]
    assert section_for(found).figures[0].chart.to_dict()


def test_a_study_forecasts_another_steps_scores(tmp_path):
    steps = '[efficiency]\n[forecast]\nvariables = ["gdp", "efficiency.score"]\nhorizon = 2'
    ef.run_study(write_study(tmp_path, steps), out=tmp_path / "out")
    rows = pd.read_csv(tmp_path / "out/tables/forecast_forecasts.csv")
    assert rows.query("variable == 'efficiency.score'")["upper"].max() == pytest.approx(1)
    assert "Forecasts of gdp" in (tmp_path / "out/report.html").read_text("utf-8")


def test_a_variable_that_passes_1_is_not_capped_in_the_backtest():
    values = walks(cities=2)
    large, small = (run(table(values * k)).forecasts for k in (1, 1 / values[-3].max()))
    ends = ["forecast", "lower", "upper"]
    np.testing.assert_allclose(small[ends] * values[-3].max(), large[ends])


def test_an_explanation_adds_up_to_a_forecast_that_its_ceiling_holds_back():
    result = run(table(0.98 * 1.1 ** np.arange(-7, 1)), method="drift")
    found = result.explain("c0", "y")
    assert result.future["y"][0] == 1
    assert found.change == pytest.approx(np.log(1 / 0.98))
    assert found.drivers["contribution"].sum() == pytest.approx(found.change)


@pytest.mark.parametrize("method", ["auto", "drift"])
def test_a_short_panel_is_said_to_be_combined_only_if_it_was(method):
    assert ("combines" in run(table(walks(5)), method=method).notes[0]) == (method == "auto")


def test_a_bad_seed_or_ceiling_is_named():
    frame = table(walks(5))
    with pytest.raises(ef.DataError, match="seed cannot be -1"):
        run(frame).explain("c0", "y", seed=-1)
    with pytest.raises(ef.DataError, match="that of y must be a number"):
        run(frame, ceilings={"y": "100%"})


def test_the_sections_name_and_notes_are_worded_in_chinese():
    values = walks(5, 8)
    values[-1, 1] = values[:, 2] = np.nan
    result = run(table(values / 200))
    found = result.explain("c0", "y")
    texts = [result.name, *result.notes, found.name]
    for section in map(section_for, (result, found)):
        texts += [section.title, *section.findings]
        texts += [text for block in section.blocks for text in (block.title, block.reading)]
    with speaking("zh"):
        assert set(re.findall("[a-z]{3,}", " ".join(map(spoken, texts)))) <= {"auto", "ceilings"}


def test_a_bridged_gap_is_not_taken_for_calm():
    values = walks(9, 7)
    values[1:-1, 2:] = np.nan
    found = run(table(values), horizon=1).forecasts
    assert (found["upper"] / found["lower"]).between(1.02, 1.5).all()
