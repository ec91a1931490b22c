"""The further models and options, against textbook programmes and facts about them."""

from functools import partial
from itertools import product

import numpy as np
import pandas as pd
import pytest
import textbook
from numpy.testing import assert_allclose
from textbook import KINDS, ORIENTATIONS, RETURNS, Choice, roles, simulated

from ecofrontier import Panel, efficiency, productivity

close = partial(assert_allclose, rtol=1e-6, atol=1e-8, equal_nan=True)
WEIGHTS = np.array([2.0, 1.0, 0.5, 1.0, 3.0])
PRICES = {"x1": 2, "x2": 0.5}
MODELS = [{"model": m} for m in ("radial", "sbm", "ddf", "ebm", "nddf", "additive", "ram", "rdm")]
MODELS += [{"model": "fdh"}, {"model": "cost", "input_prices": PRICES}]
every_model = pytest.mark.parametrize("model", MODELS, ids=lambda model: model["model"])


def scores(panel, column="score", **options):
    return efficiency(panel, **options).scores[column].to_numpy()


def measured(panel, orientation):
    return {"input": roles(panel) == "x", "output": roles(panel) != "x"}.get(
        orientation, roles(panel) != ""
    )


def named(panel, weights):
    return {name: w for name, w in zip(panel.variables, weights, strict=True) if w}


def grouped(panel):
    frame = panel.frame.assign(region=np.where(panel.frame["dmu"] % 2, "east", "west"))
    keywords = {"inputs": panel.inputs, "outputs": panel.outputs, "bads": panel.bads}
    return Panel(frame, unit="dmu", period="year", group="region", **keywords)


@pytest.mark.parametrize("orientation", ORIENTATIONS)
@pytest.mark.parametrize(
    ("model", "rts"), [*product(("nddf", "additive"), RETURNS), ("ram", "vrs")]
)
def test_sums_of_slacks_equal_the_textbook(model, rts, orientation):
    for kind in KINDS[:3]:
        panel = simulated(kind, 1)
        values, weights = panel.values, WEIGHTS * measured(panel, orientation)
        options = {"model": model, "rts": rts, "orientation": orientation}
        found = efficiency(panel, weights=named(panel, weights), **options).scores
        for k in range(3):
            units = {"nddf": values[k], "additive": values.std(0), "ram": np.ptp(values, 0)}[model]
            total = textbook.slack_sum(
                values[k], values, roles(panel), rts, units, weights * (units > 0), model == "nddf"
            )
            mean = total / weights.sum()
            expected = [total, 1 - mean if model == "ram" else 1 / (1 + mean)]
            close([found["objective"][k], found["score"][k]], expected, err_msg=kind)


@pytest.mark.parametrize(("rts", "orientation"), list(product(RETURNS, ORIENTATIONS)))
def test_ebm_equals_the_textbook(rts, orientation):
    for kind, beyond in product(KINDS[:2], (False, True)):
        panel = simulated(kind, 2)
        weights = named(panel, WEIGHTS * measured(panel, orientation))
        options = {"model": "ebm", "rts": rts, "orientation": orientation, "epsilon": 0.4}
        found = scores(panel, weights=weights, super_efficiency=beyond, **options)
        for k in (0, *np.argsort(found)[[0, -1]]):
            rows = np.delete(panel.values, [k] * beyond, axis=0)
            given = panel.values[k], rows, roles(panel), rts, orientation, WEIGHTS, 0.4
            expected = textbook.ebm(*given)
            if np.isnan(expected) and orientation == "none":
                expected = textbook.ebm(*given, outside=True)
            close(found[k], expected, err_msg=f"{kind} {beyond}")


def test_ebm_runs_from_the_radial_model_to_sbm():
    panel = simulated("smooth", 3, units=12, counts=(3, 2, 0))
    radial = scores(panel, model="radial")
    close(scores(panel, model="ebm", orientation="input", epsilon=0), radial)
    for beyond in (False, True):
        options = {"weights": named(panel, WEIGHTS), "super_efficiency": beyond}
        close(scores(panel, model="ebm", epsilon=1, **options), scores(panel, **options))


@pytest.mark.parametrize(("x2", "epsilon"), [([1, 3, 2, 4], 0), ([6, 3, 4, 10], 1)])
def test_epsilon_is_0_for_proportional_inputs_and_1_for_two_extreme_mixes(x2, epsilon):
    x1 = [1, 2, 3, 4] if epsilon == 0 else [2, 6, 7, 2]
    panel = textbook.lettered(pd.DataFrame({"dmu": list("ABCD"), "x1": x1, "x2": x2, "y1": 1}))
    table = efficiency(panel, model="ebm", orientation="input").weights
    close(table[["weight", "epsilon"]], [[0.5, epsilon]] * 2)


@pytest.mark.parametrize(("rts", "kind"), list(product(RETURNS, KINDS[:3])))
def test_cost_efficiency_equals_the_textbook(rts, kind):
    panel = simulated(kind, 4)
    wage = np.linspace(1, 3, len(panel))
    panel = panel.with_frame(panel.frame.assign(wage=wage))
    result = efficiency(panel, model="cost", rts=rts, input_prices={"x1": "wage", "x2": 0.5})
    for k, row in result.scores.head(4).iterrows():
        prices, point = np.array([wage[k], 0.5]), panel.values[k]
        least = textbook.least_cost(point, panel.values, roles(panel), rts, prices)
        close([row["least_cost"], row["score"]], [least, least / (prices @ point[:2])])
        close(result.targets["target"][5 * k : 5 * k + 2] @ prices, least)
        close(row["technical_efficiency"] * row["allocative_efficiency"], row["score"])


def test_two_mixes_of_the_same_least_cost_are_both_efficient():
    frame = pd.DataFrame({"dmu": list("ABC"), "x1": [1, 2, 3], "x2": [3, 2, 1], "y1": 1})
    prices = {"x1": 1, "x2": 1}
    assert scores(textbook.lettered(frame), "efficient", model="cost", input_prices=prices).all()


@pytest.mark.parametrize("orientation", ORIENTATIONS)
def test_the_range_directional_model_equals_the_textbook(orientation):
    panel = simulated("smooth", 5)
    panel = panel.with_frame(panel.frame.assign(x1=lambda t: t.x1 - 1, y1=lambda t: t.y1 - 1))
    values, role = panel.values, roles(panel)
    ideal = np.where(role == "y", values.max(axis=0), values.min(axis=0))
    choice, moves = Choice("ddf", "strong", "vrs", orientation), measured(panel, orientation)
    betas = [textbook._along(row, (ideal - row) * moves, values, role, choice) for row in values]
    close(scores(panel, model="rdm", orientation=orientation), 1 - np.array(betas))


@pytest.mark.parametrize(("rts", "orientation"), list(product(RETURNS, ORIENTATIONS[:2])))
def test_fdh_is_the_least_radial_score_against_any_one_row(rts, orientation):
    choice = Choice("radial", "strong", rts, orientation)
    for kind, beyond in (("smooth", True), ("zeros", False)):
        panel = simulated(kind, 6, counts=(2, 2, 0))
        found = scores(
            panel, model="fdh", rts=rts, orientation=orientation, super_efficiency=beyond
        )
        for k in (0, np.argsort(found)[0]):
            rows = np.delete(panel.values, [k] * beyond, axis=0)
            each = [textbook.score(panel.values[k], r[None], roles(panel), choice) for r in rows]
            close(found[k], pd.Series(each).min(), err_msg=kind)


def test_fdh_keeps_rows_that_only_a_mix_beats_and_aims_at_undominated_ones():
    panel = simulated("smooth", 7, units=500, counts=(2, 1, 0))
    result, goodness = efficiency(panel, model="fdh"), panel.values * [-1, -1, 1]
    beaten = (goodness[:, None] < goodness).all(axis=2).any(axis=1)
    assert (result.scores["efficient"] == ~beaten).all()
    peers = result.peers[["peer", "peer_period"]].set_axis(["dmu", "year"], axis=1)
    assert peers.merge(result.scores)["efficient"].all()


@pytest.mark.parametrize(("rts", "kind"), list(product(("crs", "vrs"), KINDS[:3])))
def test_restrictions_equal_the_multiplier_programme(rts, kind):
    panel = simulated(kind, 8)
    bounds = [("x1", "x2", 0.5, 2), ("y2", "y1", 3, 3)]
    result = efficiency(panel, model="radial", rts=rts, restrictions=bounds)
    given = panel.values, roles(panel), rts, [(0, 1, 0.5, 2), (3, 2, 3, 3)]
    close(result.scores["score"], [textbook.multiplier(row, *given) for row in panel.values])
    prices = result.prices["price"].to_numpy().reshape(-1, 5)
    close(prices[:, 3], 3 * prices[:, 2])
    assert set(result.peers["peer"]) <= set(panel.frame["dmu"])


def test_comparisons_bound_shares_of_value_in_any_units():
    panel = simulated("smooth", 9, counts=(3, 1, 0))
    said = [("x1", "x2", 2), ("x2", "x3", 2), ("x1", "x3", 3)]
    result = efficiency(panel, model="radial", comparisons=said)
    means = panel.values.mean(axis=0)
    close(result.restrictions.loc[0, ["low", "high"]].tolist(), means[1] / means[0] * np.r_[1.5, 2])
    rescaled = panel.with_frame(panel.frame.assign(x2=lambda t: t.x2 * 1e6))
    close(scores(rescaled, model="radial", comparisons=said), result.scores["score"])
    assert (result.scores["score"] < scores(panel, model="radial") - 0.01).any()


def test_sbm_weights_and_fixed_variables_on_a_known_case():
    frame = pd.DataFrame({"dmu": ["A", "B"], "x1": [1, 2], "x2": [1, 4], "y1": 1})
    panel = textbook.lettered(frame)
    close(scores(panel, weights={"x1": 3}), [1, 1 - (3 * 0.5 + 0.75) / 4])
    close(scores(panel, fixed="x1"), [1, 0.25])


@every_model
def test_a_fixed_variable_keeps_its_value(model):
    targets = efficiency(simulated("smooth", 10), fixed="x2", **model).targets
    moved = (targets["target"] != targets["actual"]).groupby(targets["variable"]).any()
    assert not moved["x2"]
    assert moved["x1"]


@every_model
def test_scores_depend_on_neither_units_nor_row_order(model):
    panel = simulated("smooth", 11, units=10)
    other = panel.with_frame(panel.frame.assign(y1=lambda t: t.y1 * 1e9, b1=lambda t: t.b1 / 1e7))
    other = other.with_frame(other.frame[::-1])
    plain, beyond = (scores(panel, super_efficiency=each, **model) for each in (False, True))
    close(scores(other, super_efficiency=True, **model)[::-1], beyond)
    assert plain.min() >= 0
    assert plain.max() == 1
    close(beyond[plain < 1], plain[plain < 1])
    assert not (beyond[plain == 1] < 1).any()
    assert (beyond > 1).any()


@pytest.mark.parametrize(
    ("model", "shifted"),
    [
        *((name, ["x1", "y1", "b1"]) for name in ("additive", "ram", "rdm")),
        *((name, ["y1"]) for name in ("radial", "fdh")),
    ],
)
def test_translation_into_negative_values_changes_no_score(model, shifted):
    panel = simulated("smooth", 12)
    moved = panel.with_frame(panel.frame.assign(**{c: panel.frame[c] - 1.3 for c in shifted}))
    close(scores(moved, model=model), scores(panel, model=model))


@pytest.mark.parametrize("goal", ["aggressive", "benevolent-difference"])
@pytest.mark.parametrize("kind", KINDS)
def test_cross_efficiency_ignores_row_order_and_is_at_most_the_score(goal, kind):
    panel = simulated(kind, 13, units=20)
    options = {"model": "radial", "rts": "crs", "cross_efficiency": goal, "frontier": "period"}
    cross = scores(panel, "cross_efficiency", **options)
    close(scores(panel.with_frame(panel.frame[::-1]), "cross_efficiency", **options)[::-1], cross)
    assert (cross <= scores(panel, **options) + 1e-8).all()


def test_a_window_is_the_global_frontier_of_its_periods():
    panel = simulated("smooth", 14, years=5)
    result, frame = efficiency(panel, frontier="window"), panel.frame
    for start in (2001, 2002, 2003):
        part = frame[frame["year"].between(start, start + 2)]
        expected, last = scores(panel.with_frame(part)), part["year"] == start + 2
        close(result.windows.query(f"window_start == {start}")["score"], expected)
        close(result.scores["score"][part.index[last]], expected[last])
    means = result.windows.groupby(["dmu", "year"], sort=False)["score"].mean()
    close(result.scores["window_mean"], means)
    close(scores(panel, frontier="biennial"), scores(panel, frontier="window", window=2))


@pytest.mark.parametrize(("window", "same"), [(1, "period"), (3, "sequential")])
@pytest.mark.parametrize("beyond", [False, True])
def test_window_indices_run_from_the_period_to_the_sequential_index(window, same, beyond):
    panel = simulated("smooth", 15)
    found = productivity(panel, frontier="window", window=window, super_efficiency=beyond).changes
    expected = productivity(panel, frontier=same, super_efficiency=beyond).changes
    pd.testing.assert_frame_equal(found, expected)


@every_model
def test_a_biennial_index_is_the_global_index_of_its_two_periods(model):
    panel = simulated("smooth", 16, units=10)
    model = {**model, "rts": "vrs"}
    if model["model"] == "ebm":  # what the data calibrate would differ between the two panels
        model |= {"epsilon": 0.5, "weights": {"x1": 2}}
    found = productivity(panel, frontier="biennial", **model).changes
    assert found["tfp"].notna().all()
    if model["model"] not in ("additive", "ram", "rdm"):  # these take their units from all periods
        expected = productivity(panel.with_frame(panel.frame.query("year > 2001")), **model).changes
        parts = ["tfp", "efficiency_change"]
        close(found.query("year == 2003")[parts], expected[parts])


@pytest.mark.parametrize("frontier", ["global", "period", "window", "biennial"])
def test_group_frontiers_are_those_of_each_group_alone(frontier):
    panel = grouped(simulated("smooth", 17, units=14))
    found = efficiency(panel, frontier=frontier, group_frontiers=True).scores
    changes = productivity(panel, frontier=frontier, group_frontiers=True).changes
    for name, part in panel.frame.groupby("region"):
        alone = panel.with_frame(part)
        close(found["score"][part.index], scores(alone, frontier=frontier))
        expected = productivity(alone, frontier=frontier).changes
        close(changes[changes["region"] == name]["tfp"], expected["tfp"])
    close(found["meta_score"], scores(panel, frontier=frontier))
    close(found["score"] * found["technology_gap_ratio"], found["meta_score"])
    close(changes["meta_tfp"], productivity(panel, frontier=frontier).changes["tfp"])
    close(changes["tfp"] * changes["technology_gap_change"], changes["meta_tfp"])


def test_the_luenberger_indicator_is_a_difference_of_distances():
    frame = pd.DataFrame({"dmu": list("AABB"), "year": [1, 2] * 2, "x1": 1, "y1": [4, 5, 2, 4]})
    options = {"model": "nddf", "orientation": "output", "frontier": "period"}
    result = productivity(textbook.lettered(frame), **options)
    # A: (0 + 1/5) on the first frontier and (1/4 - 0) on the second. B: (1 - 0) and (3/2 - 1/4).
    expected = [[0.225, 0, 0.225], [1.125, 0.75, 0.375]]
    parts = ["tfp", "efficiency_change", "technical_change"]
    close(result.luenberger[parts], expected)
    close(result.changes[parts], np.exp(expected))
