"""Simulated units whose inputs depend on their management and on a known environment."""

from typing import Literal

import numpy as np
import pandas as pd

Effect = Literal["adds", "multiplies", "none"]


def simulate_environment(
    effect: Effect, units: int = 100, years: int = 1, seed: int = 0, strength: float = 1.0
) -> pd.DataFrame:
    """One row per unit and year. Sizes differ tenfold, and nothing real is described.

    Best practice is gdp = (capital labour)^0.45. A unit uses that over its `true_efficiency`.
    `terrain` and `climate` then multiply both inputs by up to exp(`strength`), or add up to
    `strength` times the mean best-practice input, or do nothing. They and management hardly
    change over the years. Inputs are measured with an error of 2%.
    """
    random = np.random.default_rng(seed)

    def yearly(spread: float) -> np.ndarray:
        return random.normal(0, spread, (units, years))

    size = 10 ** random.uniform(0, 1, (units, 1)) * np.exp(yearly(0.05))
    mix = np.exp(random.normal(0, 0.2, (units, 1)) + yearly(0.02))
    efficiency = np.exp(-np.abs(random.normal(0, 0.25, (units, 1)) + yearly(0.03)))
    terrain, climate = (random.uniform(0, 1, (units, 1)) + yearly(0.01) for _ in range(2))
    burden = strength * (0.7 * terrain + 0.3 * climate).clip(0)
    columns = {"gdp": size**0.9}
    for name, best in {"capital": 40 * size * mix, "labour": 3 * size / mix}.items():
        used = best / efficiency * np.exp(yearly(0.02))
        burdened = {"adds": used + burden * best.mean(), "multiplies": used * np.exp(burden)}
        columns[name] = burdened.get(effect, used)
    columns |= {"terrain": terrain, "climate": climate, "true_efficiency": efficiency}
    keys = {
        "unit": np.repeat([f"Unit {number + 1:03}" for number in range(units)], years),
        "year": np.tile(2024 - years + np.arange(years), units),
    }
    return pd.DataFrame(keys | {name: values.ravel() for name, values in columns.items()})
