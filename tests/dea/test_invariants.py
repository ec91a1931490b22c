"""What must hold on any data."""

from functools import partial

import numpy as np
import pytest
import textbook
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from textbook import CHOICES, FRONTIERS, KINDS, RETURNS, simulated

from ecofrontier import efficiency, productivity

close = partial(assert_allclose, rtol=1e-6, atol=1e-8, equal_nan=True)
seeds = st.integers(0, 10**6)
panels = st.builds(simulated, st.sampled_from(KINDS), seeds)
positive_panels = st.builds(simulated, st.sampled_from(["smooth", "ties", "sizes"]), seeds)
choices = st.sampled_from(CHOICES)
frontiers = st.sampled_from(FRONTIERS)
every_choice = pytest.mark.parametrize("choice", CHOICES, ids=str)


def grid(result, table, column):
    """A column of a table by variable, in the shape of the panel's values."""
    return result.tables[table][column].to_numpy().reshape(result.panel.values.shape)


def results(choice):
    for k, kind in enumerate(KINDS):
        panel = simulated(kind, seed=[CHOICES.index(choice), k])
        yield efficiency(panel, **choice._asdict(), frontier=FRONTIERS[k % 3])


@given(panels, choices, frontiers, st.booleans(), seeds)
def test_scores_do_not_depend_on_units_of_measurement(panel, choice, frontier, beyond, seed):
    factors = 10 ** np.random.default_rng(seed).uniform(-9, 12, len(panel.variables))
    frame = panel.frame.copy()
    frame[list(panel.variables)] *= factors
    options = choice._asdict() | {"frontier": frontier, "super_efficiency": beyond}
    before, after = (efficiency(p, **options).scores for p in (panel, panel.with_frame(frame)))
    close(after["score"], before["score"])
    assert after["efficient"].equals(before["efficient"])


@given(seeds, choices)
def test_targets_follow_the_units_of_measurement(seed, choice):
    panel = simulated("smooth", seed)
    factors = np.array([1e6, 1, 1e-3, 50, 1e4])
    frame = panel.frame.copy()
    frame[list(panel.variables)] *= factors
    before, after = (efficiency(p, **choice._asdict()) for p in (panel, panel.with_frame(frame)))
    close(grid(after, "targets", "target") / factors, grid(before, "targets", "target"))


@given(panels, choices, frontiers, st.booleans())
def test_scores_do_not_depend_on_row_order(panel, choice, frontier, beyond):
    options = choice._asdict() | {"frontier": frontier, "super_efficiency": beyond}
    before = efficiency(panel, **options).scores
    after = efficiency(panel.with_frame(panel.frame[::-1]), **options).scores.sort_index()
    close(after["score"], before["score"])
    assert after["efficient"].equals(before["efficient"])


@given(positive_panels, choices, frontiers)
def test_a_larger_technology_never_raises_a_score(panel, choice, frontier):
    options = choice._asdict() | {"frontier": frontier}
    score = {rts: efficiency(panel, **options | {"rts": rts}).scores["score"] for rts in RETURNS}
    for between in ("nirs", "ndrs"):
        assert (score["crs"] <= score[between] + 1e-8).all()
        assert (score[between] <= score["vrs"] + 1e-8).all()
    assert (score["vrs"] <= 1).all()
    assert (efficiency(panel, **choice._asdict()).scores["score"] <= score[choice.rts] + 1e-8).all()


@given(st.sampled_from(["smooth", "ties", "sizes"]), seeds, st.sampled_from(RETURNS))
def test_sbm_is_at_most_the_input_radial_score(kind, seed, rts):
    panel = simulated(kind, seed, counts=(3, 2, 0))
    slacks_based = efficiency(panel, rts=rts).scores
    radial = efficiency(panel, model="radial", rts=rts).scores
    assert (slacks_based["score"] <= radial["score"] + 1e-8).all()
    assert slacks_based["efficient"].equals(radial["efficient"])


@every_choice
def test_no_variable_of_a_target_can_improve(choice):
    for result in results(choice):
        panel, targets = result.panel, grid(result, "targets", "target")
        for row in np.flatnonzero(result.scores["score"].notna())[:2]:
            year = panel.frame["year"][row]
            rows = panel.values[textbook.members(panel, result.settings["frontier"], year)]
            assert textbook.room(targets[row], rows, textbook.roles(panel), choice) < 1e-5


@every_choice
def test_peers_reproduce_the_target(choice):
    for result in results(choice):
        panel, peers = result.panel, result.peers
        indexed = panel.frame.reset_index().set_index(["dmu", "year"])["index"]
        row = indexed[list(zip(peers["dmu"], peers["year"], strict=True))].to_numpy()
        peer = indexed[list(zip(peers["peer"], peers["peer_period"], strict=True))].to_numpy()
        weight = peers["weight"].to_numpy()
        activities = panel.values[peer]
        if "inputs_only" in peers:
            activities[peers["inputs_only"], len(panel.inputs) :] = 0
        mix = np.zeros(panel.values.shape)
        np.add.at(mix, row, activities * weight[:, None])
        scored = result.scores["score"].notna()
        target = grid(result, "targets", "target")
        size = panel.values.max(axis=1, keepdims=True)
        close((mix / size)[scored], (target / size)[scored])
        close(target, sum(grid(result, "targets", c) for c in ("actual", "radial", "slack")))
        assert (weight > 0).all()
        total = np.bincount(row, weight, len(panel))[scored]
        assert choice.rts not in ("vrs", "nirs") or (total <= 1 + 1e-8).all()
        assert choice.rts not in ("vrs", "ndrs") or (total >= 1 - 1e-8).all()


@every_choice
def test_prices_support_the_technology_at_the_target(choice):
    for result in results(choice):
        panel, scored = result.panel, result.scores["score"].notna().to_numpy()
        role = textbook.roles(panel)
        price = grid(result, "prices", "price")
        intercept = np.zeros(len(panel))
        if choice.rts != "crs":
            intercept = grid(result, "prices", "intercept")[:, 0]
        signed = np.where(role == "y", price, -price)
        target = grid(result, "targets", "target")
        for row in np.flatnonzero(scored):
            year = panel.frame["year"][row]
            rows = panel.values[textbook.members(panel, result.settings["frontier"], year)]
            rows = np.vstack([target[row], rows])
            profit = rows @ signed[row] + intercept[row]
            noise = 1e-7 * (1 + np.abs(rows) @ np.abs(signed[row]))
            assert (profit <= noise).all()
            assert profit[0] >= -noise[0]
        free = (role == "b") & (choice.disposability != "strong")
        assert ((price * panel.values)[scored][:, ~free] >= -1e-8).all()


@given(positive_panels, st.sampled_from(RETURNS))
def test_radial_prices_solve_the_multiplier_form(panel, rts):
    result = efficiency(panel, model="radial", rts=rts)
    worth = grid(result, "prices", "price") * panel.values
    good = textbook.roles(panel) == "y"
    intercept = 0 if rts == "crs" else grid(result, "prices", "intercept")[:, 0]
    close(worth[:, ~good].sum(axis=1), 1)
    close(worth[:, good].sum(axis=1) + intercept, result.scores["score"])


@every_choice
def test_returns_to_scale_agree_with_the_non_increasing_comparison(choice):
    for kind in ("smooth", "ties"):
        panel = simulated(kind, seed=CHOICES.index(choice), units=10, counts=(2, 1, 1))
        crs, vrs, nirs = (
            efficiency(panel, **choice._replace(rts=rts)._asdict()).scores["score"]
            for rts in ("crs", "vrs", "nirs")
        )
        expected = np.where(np.abs(nirs - vrs) < 1e-8, "decreasing", "increasing")
        expected[np.abs(crs - vrs) < 1e-8] = "constant"
        scores = efficiency(panel, **choice._asdict()).scores
        assert scores["returns_to_scale"].tolist() == expected.tolist()
        close(scores["scale_efficiency"], crs / vrs)


@given(positive_panels, choices)
def test_a_global_index_is_circular(panel, choice):
    levels = productivity(panel, **choice._asdict()).cumulative
    score = efficiency(panel, **choice._asdict()).scores.set_index(["dmu", "year"])["score"]
    base = score[list(zip(levels["dmu"], levels["base_period"], strict=True))]
    close(levels["tfp"], score.to_numpy() / base.to_numpy())


@given(panels, choices, frontiers, st.sampled_from(["fare", "ray-desli"]))
def test_the_parts_of_a_change_multiply_to_it(panel, choice, frontier, decomposition):
    options = choice._asdict() | {"frontier": frontier, "decomposition": decomposition}
    changes = productivity(panel, **options).changes
    parts = changes.loc[:, "efficiency_change":"scale_change"]
    assert parts[changes["tfp"].isna()].isna().all(axis=None)
    assert parts.notna().all(axis=1).equals(changes["status"] == "optimal")
    whole = changes[changes["status"] == "optimal"]
    close(whole["efficiency_change"] * whole["technical_change"], whole["tfp"])
    close(whole["pure_efficiency_change"] * whole["scale_change"], whole["efficiency_change"])
