"""A simulated province of resource-based cities."""

import numpy as np
import pandas as pd

TECHNICAL_PROGRESS = 0.02  # a year, in logs: the frontier needs that much less of everything
STAGES = ("growing", "mature", "declining", "regenerating")


def simulate_province(cities: int = 34, years: int = 10, seed: int = 0) -> pd.DataFrame:
    """One row per city and year, up to 2023. No real place is described.

    Best practice is gdp = A capital^0.4 labour^0.35 energy^0.2, where A grows by about
    `TECHNICAL_PROGRESS`, with emissions in proportion to energy. A city uses and emits what best
    practice would, divided by its `true_efficiency`, and multiplied by a handicap that grows with
    its `mining_share` and its `remoteness`. Efficiency rises with `research` and `regulation`, and
    does not depend on `urbanisation`. Every measurement has an error of 1.5%.
    """
    random = np.random.default_rng(seed)
    time = np.arange(years)

    def by_city(spread: float) -> np.ndarray:
        return random.normal(0, spread, (cities, 1))

    def by_row(spread: float) -> np.ndarray:
        return random.normal(0, spread, (cities, years))

    stage = np.arange(cities)[:, None] % len(STAGES)
    size = by_city(0.55) + np.array([0.07, 0.05, 0.02, 0.06])[stage] * time
    mining = np.array([30, 38, 34, 16])[stage] * np.exp(by_city(0.25) - 0.02 * time + by_row(0.03))
    remoteness = np.exp(5 + by_city(0.4)) + 0 * time
    research = np.exp(np.array([0, 0, -0.3, 0.4])[stage] + by_city(0.3) + 0.02 * time + by_row(0.1))
    regulation = 50 + by_city(10) + 0.5 * time + by_row(4)
    urbanisation = 100 / (1 + np.exp(-(0.1 + by_city(0.4) + 0.05 * time + by_row(0.02))))
    waste = np.exp(-1.7 - 0.9 * np.log(research) - 0.025 * (regulation - 50) + by_city(0.35))
    efficiency = np.exp(-waste * np.exp(by_row(0.08)))
    handicap = np.exp(0.006 * mining + 0.0004 * remoteness)

    capital, labour, energy = (size + by_city(0.15) + drift * time for drift in (0.02, -0.03, 0))
    gdp = 0.4 * capital + 0.35 * labour + 0.2 * energy
    used = np.log(handicap / efficiency) - TECHNICAL_PROGRESS * time
    logs = {
        "capital": np.log(1800) + capital + used,
        "labour": np.log(45) + labour + used,
        "energy": np.log(700) + energy + used,
        "gdp": np.log(1100) + gdp,
        "so2": np.log(25) + energy + by_city(0.12) + used,
        "co2": np.log(1750) + energy + by_city(0.06) + used,
    }
    columns = {name: np.exp(values + by_row(0.015)) for name, values in logs.items()} | {
        "mining_share": mining,
        "remoteness": remoteness,
        "research": research,
        "regulation": regulation,
        "urbanisation": urbanisation,
        "true_efficiency": efficiency,
    }
    wealth = np.log(columns["gdp"] / columns["labour"] / 25)
    secondary = 25 + 0.7 * mining + by_city(4) - 0.3 * time + by_row(0.5)
    columns |= {
        "population": np.exp(np.log(300) + size[:, :1] + by_city(0.15) + 0.003 * time),
        "green_space": np.exp(2.3 + 0.006 * (regulation - 50) + by_city(0.15) + 0.025 * time),
        "green_cover": 36 - 0.15 * (mining - 30) + by_city(3) + 0.4 * time + by_row(0.4),
        "sewage_treated": 100 / (1 + np.exp(-(1.2 + 0.03 * (regulation - 50) + 0.12 * time))),
        "secondary_share": secondary,
        "tertiary_share": (100 - secondary) * (0.78 + 0.12 * np.tanh(wealth)),
    }
    keys = {
        "city": np.repeat([f"City {number + 1:02}" for number in range(cities)], years),
        "year": np.tile(2024 - years + time, cities),
        "stage": np.repeat(np.array(STAGES)[stage], years),
    }
    return pd.DataFrame(keys | {name: values.ravel().round(3) for name, values in columns.items()})
