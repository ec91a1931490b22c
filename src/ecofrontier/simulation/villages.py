"""Simulated rural plans and their scores."""

import numpy as np
import pandas as pd

INDICATORS = (
    "industry",
    "population_distribution",
    "large_facility_use",
    "public_facilities",
    "supporting_policies",
)


def simulate_plans(
    plans: int = 80, seed: int = 0, noise: float = 1.0, first: int = 1
) -> pd.DataFrame:
    """One row per village's plan, numbered from `first`. No real place is described.

    Indicators run from 0 to 100. In `true_score`, industry has diminishing returns, population
    is best neither scattered nor crowded, and policies pay more where public facilities exist.
    `score` adds an error with standard deviation `noise`.
    """
    random = np.random.default_rng(seed)
    latent = 0.45 * random.normal(size=(plans, 1)) + 0.8 * random.normal(size=(plans, 5))
    values = (100 / (1 + np.exp(-0.2 - latent))).round(1)
    industry, population, large, public, policies = values.T / 100
    truth = (
        48
        + 24 * np.tanh(2.5 * industry)
        - 60 * (population - 0.6) ** 2
        + 6 * large
        + 6 * public
        + 20 * public * policies
    )
    villages = {"village": [f"Village {number:03}" for number in range(first, first + plans)]}
    scores = {"score": (truth + random.normal(0, noise, plans)).round(1), "true_score": truth}
    return pd.DataFrame(villages | dict(zip(INDICATORS, values.T, strict=True)) | scores)
