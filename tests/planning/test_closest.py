from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog
from studies import ROLES, cities

import ecofrontier as ef
from ecofrontier.planning import faces

SIGNS = np.array([1, 1, -1, 1])


def small(seed, ties):
    random = np.random.default_rng(seed)
    values = random.integers(1, 5, (8, 4)) if ties else random.lognormal(0, 0.4, (8, 4))
    frame = pd.DataFrame(values, columns=["k", "l", "y", "b"]).assign(id=range(8))
    return ef.Panel(frame, unit="id", inputs=["k", "l"], outputs="y", bads="b")


def slacks(rows, point, rts, sign):
    """The least (sign 1) or greatest (-1) sum of relative slacks from the rows to the point."""
    matrix = np.hstack([rows.T, np.diag(SIGNS * point)])
    total = np.append(np.ones(len(rows)), np.zeros(4))
    if rts == "vrs":
        matrix, point = np.vstack([matrix, total]), np.append(point, 1)
    found = linprog(sign * (1 - total), A_eq=matrix, b_eq=point)
    return abs(found.fun) if found.success else np.inf


@pytest.mark.parametrize("rts", ["vrs", "crs"])
@pytest.mark.parametrize(("seed", "ties"), [(0, False), (1, False), (2, True), (3, True)])
def test_the_distance_is_the_least_over_every_efficient_set_of_rows(seed, ties, rts):
    panel = small(seed, ties)
    values = panel.values
    best = [j for j in range(8) if slacks(values, values[j], rts, -1) < 1e-8]
    subsets = [values[list(s)] for size in range(1, 5) for s in combinations(best, size)]
    efficient = [rows for rows in subsets if slacks(values, rows.mean(axis=0), rts, -1) < 1e-8]
    expected = [
        0 if j in best else min(slacks(rows, values[j], rts, 1) for rows in efficient)
        for j in range(8)
    ]
    found = ef.closest_targets(panel, rts=rts).distances
    np.testing.assert_allclose(found["distance"], expected, atol=1e-7)
    assert found["proved_closest"].all()


def check_targets(result, **choices):
    """Targets are no worse than the rows, efficient among them, and no farther than SBM's."""
    panel, targets = result.panel, result.targets
    wide = pd.DataFrame(
        targets["target"].to_numpy().reshape(panel.values.shape), columns=panel.variables
    )
    better = np.where(np.isin(panel.variables, panel.outputs), 1, -1)
    assert ((wide.to_numpy() - panel.values) * better >= 0).all()
    both = pd.concat(
        [panel.frame, wide.assign(city="target " + panel.frame["city"], year=panel.frame["year"])]
    )
    scores = ef.efficiency(panel.with_frame(both), **choices).scores["score"].to_numpy()
    np.testing.assert_allclose(scores[len(panel) :], 1, atol=1e-6)
    np.testing.assert_allclose(
        scores[: len(panel)], ef.efficiency(panel, **choices).scores["score"], atol=1e-6
    )
    assert (result.distances["distance"] <= result.distances["model_distance"] + 1e-9).all()


@pytest.mark.parametrize("frontier", ["global", "period", "sequential"])
@pytest.mark.parametrize("rts", ["crs", "vrs", "nirs", "ndrs"])
def test_targets_are_efficient_and_nearer_than_sbms(rts, frontier):
    result = ef.closest_targets(ef.Panel(cities(), **ROLES), rts=rts, frontier=frontier)
    check_targets(result, rts=rts, frontier=frontier)
    assert result.distances["proved_closest"].all()
    assert result.distances["distance"].sum() < 0.9 * result.distances["model_distance"].sum()


def test_what_is_not_proved_is_marked_and_still_efficient(monkeypatch):
    panel = ef.Panel(cities(), **ROLES)
    exact, hurried = ef.closest_targets(panel), ef.closest_targets(panel, time_limit=0)
    monkeypatch.setattr(faces.Cone, "_facets", lambda _: None)
    sampled = ef.closest_targets(panel)
    for result in (hurried, sampled):
        check_targets(result)
        assert (
            result.distances["proved_closest"].tolist()
            == (exact.distances["distance"] == 0).tolist()
        )
    assert sampled.distances["distance"].sum() < 1.1 * exact.distances["distance"].sum()


def test_a_fixed_variable_keeps_its_value_and_units_of_measurement_do_not_matter():
    first = ef.closest_targets(ef.Panel(cities(), **ROLES), fixed="capital")
    kept = first.targets.query("variable == 'capital'")
    assert kept["target"].tolist() == kept["actual"].tolist()
    rescaled = cities().assign(gdp=lambda rows: rows["gdp"] * 1e9)[::-1]
    second = ef.closest_targets(ef.Panel(rescaled, **ROLES), fixed="capital")
    np.testing.assert_allclose(
        second.distances["distance"][::-1], first.distances["distance"], atol=1e-7
    )
    assert first.distances["distance"].max() > 0.1


@pytest.mark.parametrize("rts", ["crs", "vrs", "nirs", "ndrs"])
def test_rows_with_zeros_get_efficient_targets(rts):
    values = np.random.default_rng(0).integers(0, 4, (25, 4)) + np.array([1.0, 0, 0, 0])
    frame = pd.DataFrame(values, columns=["capital", "labour", "gdp", "so2"])
    panel = ef.Panel(frame.assign(city=frame.index.astype(str), year=1), **ROLES)
    result = ef.closest_targets(panel, rts=rts)
    assert result.distances["proved_closest"].all()
    for target in result.targets["target"].to_numpy().reshape(values.shape):
        matrix = np.hstack([values.T, np.diag(SIGNS)])
        total = np.append(np.ones(25), np.zeros(4))[None]
        sign = {"nirs": 1, "ndrs": -1}.get(rts, 0)
        equal = (np.vstack([matrix, total]), [*target, 1]) if rts == "vrs" else (matrix, target)
        assert linprog(total[0] - 1, sign * total, [sign], *equal).fun > -1e-7


def test_the_models_distance_counts_its_changes_to_fixed_variables():
    panel = ef.Panel(cities(), **ROLES)
    free, held = ef.closest_targets(panel), ef.closest_targets(panel, fixed="Capital")
    np.testing.assert_allclose(held.distances["model_distance"], free.distances["model_distance"])
