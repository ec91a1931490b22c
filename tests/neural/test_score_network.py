from dataclasses import replace

import numpy as np
import pytest
from studies import ROLES, cities, write_study

import ecofrontier as ef
from ecofrontier.neural import score_network
from ecofrontier.report.pictures import svg
from ecofrontier.report.sections import screening
from ecofrontier.report.sections.score_network import section


@pytest.fixture(scope="module")
def result():
    return ef.score_network(ef.Panel(cities(), **ROLES))


def test_it_trains_on_the_earlier_years_and_beats_the_baselines_on_the_last(result):
    assert (result.scores["split"] == "test").tolist() == (cities()["year"] == 2023).tolist()
    network, linear, mean = result.comparison["test_mean"]
    assert network < 0.02
    assert network < linear / 2 < mean
    assert result.accepted
    assert not any("epochs" in note for note in result.notes)
    assert svg(ef.plot(result).to_dict()).startswith("<svg")


def test_no_later_row_has_a_say_in_where_the_extra_points_lie():
    def points(frame):
        panel, taught = ef.Panel(frame, **ROLES), np.flatnonzero(frame["year"] < 2023)
        return score_network._points_around(
            panel.values, panel.keys, taught, np.random.default_rng(0)
        )[1]

    changed = cities()
    changed.loc[changed["year"] == 2023, ["capital", "gdp"]] *= 3
    np.testing.assert_array_equal(points(changed), points(cities()))


def test_new_rows_get_their_exact_score_and_a_flag(result):
    new = cities().iloc[[0, 0]].assign(gdp=lambda rows: rows["gdp"] * [1, 50])
    answers = result.predict(new)
    # Under constant returns the radial score is proportional to output.
    np.testing.assert_allclose(answers["score"], result.scores["score"][0] * np.array([1, 50]))
    assert answers["outside_training"].tolist() == [False, True]
    with pytest.raises(ef.DataError, match='no column "so2"'):
        result.predict(new.drop(columns="so2"))


def test_the_papers_protocol_searches_its_own_ranges_and_does_worse(result):
    paper = ef.score_network(result.panel, method="paper")
    assert paper.settings["hidden"] in (4, 5, 6)
    assert 0.01 <= paper.settings["learning_rate"] <= 0.08
    assert paper.comparison["test_mean"][0] > 2 * result.comparison["test_mean"][0]
    assert paper.accepted == (
        paper.scores.query("split == 'train'")["relative_error"].abs().max() < 0.05
    )


@pytest.mark.parametrize(
    ("frame", "words"),
    [(cities().head(8), "Too few rows"), (cities().assign(labour=3), "labour is constant")],
)
def test_what_cannot_be_learned_is_refused(frame, words):
    with pytest.raises(ef.DataError, match=words):
        ef.score_network(ef.Panel(frame, **ROLES))


def test_the_screen_drops_a_typing_error_and_later_steps_can_use_the_rest(tmp_path):
    frame = cities()
    frame.loc[5, "gdp"] *= 10
    steps = '[efficiency]\nmodel = "radial"\ndata = "screen"\n[screen]\nkeep_above = 0.6'
    results = ef.run_study(write_study(tmp_path, steps, frame), out=tmp_path / "out")
    rows = results["screen"].rows
    assert rows.index[rows["reason"].str.startswith("outlier")].tolist() == [5]
    clean = ef.efficiency(ef.Panel(frame.drop(5), **ROLES), model="radial", rts="crs").scores
    assert rows["keep"].drop(5).tolist() == (clean["score"] >= 0.6).tolist()
    assert ((rows["reason"] == "") == rows["keep"]).all()
    assert len(results["efficiency"].scores) == rows["keep"].sum() < len(frame) - 1


@pytest.mark.parametrize(
    "choices", [{"model": "sbm"}, {"model": "ddf"}, {"rts": "vrs"}, {"model": "sbm", "rts": "vrs"}]
)
def test_the_screen_finds_a_typing_error_under_every_model(choices):
    frame = cities()
    frame.loc[frame["gdp"].idxmax(), "gdp"] *= 10
    rows = ef.screen(ef.Panel(frame, **ROLES), **choices).rows
    typo = rows.loc[frame["gdp"].idxmax()]
    assert typo["reason"].startswith("outlier")
    assert typo["super_score"] > 5


def test_it_is_taught_the_frontier_that_its_exact_scores_use():
    result = ef.score_network(ef.Panel(cities(), **ROLES), frontier="period")
    answers = result.predict(cities().query("year == 2023"))
    assert (answers["predicted"] / answers["score"] - 1).abs().mean() < 0.02
    assert "not a forecast" in section(result).findings[-1]


def test_the_papers_network_keeps_to_the_last_frontier_that_it_saw():
    result = ef.score_network(ef.Panel(cities(), **ROLES), frontier="period", method="paper")
    seen = cities()["year"] == 2022
    again = result.predict(cities()[seen])["predicted"].clip(upper=1)
    np.testing.assert_allclose(again, result.scores["predicted"][seen])


def test_the_report_says_when_the_regression_does_better(result):
    swapped = result.comparison.assign(test_mean=[0.2, 0.1, 0.3])
    assert "does worse" in section(replace(result, comparison=swapped)).findings[0]
    assert "does worse" not in section(result).findings[0]


def test_a_negative_seed_is_refused():
    with pytest.raises(ef.DataError, match="seed must be"):
        ef.score_network(ef.Panel(cities(), **ROLES), seed=-1)


def test_efficient_rows_are_not_drawn_beyond_the_frontier():
    found = ef.screen(ef.Panel(cities(), **ROLES), outlier_above=100)
    spec = screening.section(found).figures[0].chart.to_json()
    assert found.rows["score"].max() == 1
    assert "0.95" in spec
    assert "1.05" not in spec
