"""The kernel on study-sized DEA work."""

import numba
import numpy as np
import pandas as pd
import pytest
import textbook
from numpy.testing import assert_allclose
from textbook import CHOICES, KINDS, Choice

from ecofrontier import Panel, efficiency, productivity
from ecofrontier.lp import batch
from ecofrontier.lp.problem import AT_LEAST, AT_MOST, EQUAL, Columns, Solutions
from ecofrontier.lp.redundancy import essential


def test_dropping_columns_keeps_the_frontier_even_when_it_is_duplicated():
    rng = np.random.default_rng(0)
    x = rng.uniform(1, 9, 6000)
    share = np.append(np.ones(50), rng.uniform(0.3, 0.9, 5950))
    matrix = np.column_stack([x, np.sqrt(x) * share, np.ones(6000)])
    matrix = np.vstack([matrix, matrix[:50]])
    members = np.arange(len(matrix))
    columns = Columns(matrix, np.array([AT_MOST, AT_LEAST, EQUAL]), members, [members])
    kept = essential(columns, members)
    assert set(kept % 6000) >= set(range(50))
    assert len(kept) < 600


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("choice", CHOICES[::13], ids=str)
def test_scores_in_a_large_set_equal_the_textbook(choice, kind):
    panel = textbook.simulated(kind, seed=0, units=500)
    scores = efficiency(panel, **choice._asdict(), super_efficiency=True).scores["score"]
    rows = [0, scores.idxmax()]
    expected = [textbook.row_score(panel, row, choice, "global", True) for row in rows]
    assert_allclose(scores[rows], expected, rtol=1e-6, atol=1e-8)


@pytest.mark.parametrize("kind", ["smooth", "ties"])
def test_results_are_identical_on_any_number_of_cores(monkeypatch, kind):
    panel = textbook.simulated(kind, seed=0, units=1200)
    runs = []
    for cores in (1, 2, 5):
        with monkeypatch.context() as patch:
            patch.setattr(numba.config, "NUMBA_NUM_THREADS", cores)
            runs.append(efficiency(panel, model="radial", super_efficiency=True).tables)
    for run in runs[1:]:
        for name, table in run.items():
            pd.testing.assert_frame_equal(table, runs[0][name], check_exact=True)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("model", "disposability"), textbook.MEASURES[:3])
def test_highs_alone_gives_the_same_results(monkeypatch, model, disposability, kind):
    panel = textbook.simulated(kind, seed=3)
    options = Choice(model, disposability, "vrs", "output")._asdict() | {"super_efficiency": True}
    ours = efficiency(panel, **options).scores
    monkeypatch.setattr(batch, "solve_on_kernel", lambda _, stated, *__: Solutions.blank(stated))
    fallback = efficiency(panel, **options)
    assert fallback.solver["by_highs"] == fallback.solver["programmes"]
    pd.testing.assert_frame_equal(fallback.scores, ours, rtol=1e-6)


REAL = {
    "world/world_balanced_1990_2018": ("iso3", "capital labour energy", "gdp", "co2"),
    "china-provinces/province_balanced_2005_2016": (
        "adcode",
        "capital labour energy",
        "gdp",
        "co2 so2 wastewater",
    ),
    "china-cities/city_dea_2009_2019": (
        "adcode",
        "capital_pim labour_units",
        "gdp_real",
        "so2 wastewater dust",
    ),
}


@pytest.mark.parametrize("name", REAL)
def test_real_panels_need_highs_for_under_one_programme_in_a_thousand(shared, name):
    unit, *roles = REAL[name]
    inputs, outputs, bads = map(str.split, roles)
    frame = pd.read_csv(shared / "panels" / f"{name}.csv").dropna(subset=inputs + outputs + bads)
    panel = Panel(frame, unit=unit, period="year", inputs=inputs, outputs=outputs, bads=bads)
    for model in ("radial", "sbm", "ddf"):
        for frontier in ("global", "period"):
            scored = efficiency(panel, model=model, frontier=frontier, super_efficiency=True)
            changed = productivity(panel, model=model, frontier=frontier)
            assert scored.summary_scores.between(0, 2).all()
            assert "failed" not in {*scored.scores["status"], *changed.changes["status"]}
            for result in (scored, changed):
                assert result.solver["by_highs"] < 0.001 * result.solver["programmes"], result.name
