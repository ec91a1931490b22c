import numpy as np
import pandas as pd
import pytest

import ecofrontier as ef

pytest.importorskip("equinox")

from ecofrontier.graph.chebyshev import scaled_laplacian
from ecofrontier.graph.fusion import undirected
from ecofrontier.graph.sclstm import _one_pattern

CITIES = 24


def ring(years=20):
    """Each city's growth follows last year's of the two beside it."""
    growth = np.random.default_rng(0).normal(0, 0.03, (years, CITIES))
    for t in range(1, years):
        growth[t] += 0.45 * (np.roll(growth[t - 1], 1) + np.roll(growth[t - 1], -1))
    year, city = np.indices(growth.shape).reshape(2, -1)
    values = 100 * np.exp((growth + 0.05).cumsum(axis=0))
    return pd.DataFrame({"city": city, "year": year + 2000, "y": values.ravel()})


def run(frame, **options):
    pairs = pd.DataFrame({"one": range(CITIES), "other": np.roll(range(CITIES), 1)})
    given = {"unit": "city", "period": "year", "variables": "y", "horizon": 1, "origins": 4}
    given |= {"regions": pairs, "method": "sclstm", "thresholds": [-1, 1]}
    return ef.forecast(frame, **given | options)


@pytest.fixture(scope="module")
def result():
    return run(ring())


def test_the_network_learns_a_spillover_through_its_graph(result):
    errors = result.backtest.set_index("method")["mase"]
    assert errors["sclstm"] < 0.95 * min(errors["sclstm_no_graph"], errors["drift"])


def test_neither_the_graph_nor_the_training_sees_the_future():
    def total(frame):
        row = run(frame, **options).errors.set_index("method").loc["sclstm"]
        return row["mase"] * row["checked"]

    frame, options = ring(), {"thresholds": [0.2, 0.5]}
    earlier = frame.query("year < 2019")
    made = run(earlier, **options).future["y"].to_numpy()
    scale = earlier.groupby("city")["y"].agg(lambda y: y.diff().abs().mean()).to_numpy()
    last = frame["year"] == 2019
    tenfold = frame.assign(y=frame["y"].mask(last, frame["y"] * (10 + frame["city"])))
    errors = [(np.abs(rows["y"][last] - made) / scale).sum() for rows in (frame, tenfold)]
    assert total(tenfold) - total(frame) == pytest.approx(errors[1] - errors[0], rel=1e-5)
    options["origins"] = 1
    assert total(tenfold) == pytest.approx(errors[1], rel=1e-5)


@pytest.mark.parametrize("nodes", [6, 500], ids=["dense", "sparse"])
def test_a_mask_gives_each_origin_its_own_laplacian(nodes):
    rng = np.random.default_rng(0)
    graphs = [undirected(*np.arange(2 * n).reshape(2, -1) % [[5], [6]], nodes) for n in (0, 2, 3)]
    graphs = [graph - graph.multiply(np.eye(nodes)) for graph in graphs]
    (operator, masks), x = _one_pattern(graphs), rng.normal(size=(nodes, 2)).astype("f")
    for graph, mask in zip(graphs[1:], masks[1:], strict=True):
        np.testing.assert_allclose(operator.masked(mask)(x), scaled_laplacian(graph)(x), atol=1e-6)
    assert not operator.masked(masks[0])(x).any()


def test_the_explanation_finds_the_ties_of_the_city(result):
    found = result.explain(7, "y")
    assert set(found.drivers["city"][:3]) <= {5, 6, 7, 8, 9}
    assert 7 in found.links.loc[0, ["one", "other"]].tolist()
    assert (found.fidelity["explained"] > 2 * found.fidelity["random"]).all()
    # Integrated gradients are complete: what is left is the output for inputs of zero.
    other, noise = result.explain(15, "y"), result.explainer.history.noise[:, 0]
    assert found.shared / noise[7] == pytest.approx(other.shared / noise[15], abs=0.02)


def test_the_papers_form_cannot_follow_a_trend(result):
    paper = run(ring(), form="paper")
    assert (paper.future["y"] <= ring().groupby("city")["y"].max() + 1e-9).all()
    errors = [each.backtest.set_index("method")["mase"]["sclstm"] for each in (result, paper)]
    assert errors[0] < 0.8 * errors[1]


def test_a_short_panel_is_not_given_to_the_network():
    short = run(ring(years=7))
    assert short.method == "auto" and "sclstm needs 10" in short.notes[0]
