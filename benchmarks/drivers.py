"""How often the drivers' tests reject a factor with no effect, and how long they take."""

import warnings

import numpy as np
import pandas as pd
from harness import command_line, duration, print_table, timed

import ecofrontier as ef
from ecofrontier.simulation.province import simulate_province

STUDIES = 150


def panel(cities: int, years: int, seed: int) -> ef.Panel:
    table = simulate_province(cities, years, seed)
    roles = {"inputs": ["capital", "labour", "energy"], "outputs": "gdp", "bads": "co2"}
    return ef.Panel(table, unit="city", period="year", **roles)


def rejections(cities: int, years: int, model: str) -> list[str]:
    """In the simulator, research raises efficiency and urbanisation does nothing."""
    factors = ["research", "regulation", "mining_share", "urbanisation"]
    found = pd.concat(
        ef.drivers(
            panel(cities, years, seed), factors=factors, model=model, replications=200
        ).coefficients
        for seed in range(STUDIES)
    )
    rates = (found["p_value"] < 0.05).groupby([found["term"], found["method"]]).mean()
    cells = [
        f"{rates['urbanisation', method]:.0%} / {rates['research', method]:.0%}"
        if ("research", method) in rates
        else ""
        for method in ("truncated", "tobit", "fixed_effects")
    ]
    return [f"{cities} x {years}, {model}", *cells]


def speed(cities: int, years: int, model: str) -> list[str]:
    data, factors = panel(cities, years, 0), ["research", "regulation", "urbanisation"]
    taken = timed(lambda: np.asarray(ef.drivers(data, factors=factors, model=model).fits), budget=0)
    return [f"{cities} x {years}, {model}", duration(taken.seconds)]


if __name__ == "__main__":
    warnings.simplefilter("ignore", ef.DataWarning)
    _, parts = command_line(__doc__, ["tests", "speed"])
    if "tests" in parts:
        header = ["Rejected at 5%: no effect / real effect", "Truncated", "Tobit", "Fixed effects"]
        print_table(
            header,
            (rejections(*c) for c in [(100, 1, "radial"), (34, 10, "radial"), (34, 10, "sbm")]),
        )
    if "speed" in parts:
        print_table(
            ["2,000 replications", "Time"],
            (speed(*c) for c in [(30, 12, "radial"), (285, 15, "radial"), (285, 15, "sbm")]),
        )
