"""Spatial DEA beside the unrestricted model, and the geodetector, on simulated panels."""

import numpy as np
import pandas as pd
from harness import command_line, duration, print_table, timed

import ecofrontier as ef
from ecofrontier.simulation.province import simulate_province

FACTORS = ["gdp", "urbanisation", "research"]


def row(cities: int, years: int, frontier: str) -> list[str]:
    table, random = simulate_province(cities, years), np.random.default_rng(1)
    roles = {"inputs": ["capital", "labour", "energy"], "outputs": "gdp", "bads": ["so2", "co2"]}
    panel = ef.Panel(table, unit="city", period="year", **roles)
    places = pd.DataFrame({"city": table["city"].unique()})
    places[["lon", "lat"]] = random.uniform([100, 20], [125, 45], (cities, 2))
    plain = timed(lambda: ef.efficiency(panel, frontier=frontier)).seconds
    near = timed(
        lambda: ef.spatial_efficiency(panel, regions=places, factors=FACTORS, frontier=frontier)
    ).seconds
    detect = timed(
        lambda: ef.geodetector(
            table, y="true_efficiency", factors=FACTORS, unit="city", period="year"
        ),
        0,
    )
    return [
        f"{cities:,} x {years}, {frontier}",
        duration(plain),
        duration(near),
        f"{near / plain:.1f}x",
        duration(detect.seconds),
    ]


if __name__ == "__main__":
    command_line(__doc__, ["all"])
    cases = [(34, 10, "global"), (285, 15, "global"), (285, 15, "period"), (2850, 15, "global")]
    print_table(
        ["SBM", "Unrestricted", "Spatial", "Ratio", "Geodetector, 3 factors"],
        (row(*case) for case in cases),
    )
