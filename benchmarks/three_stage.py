"""Three-stage DEA against known truth, and its and SFA's timings.

To time the peer, set ECOFRONTIER_PYSFA to an interpreter that has pysfa 0.8.
"""

import os
import subprocess
import tempfile
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from harness import COMPARISON, Timed, command_line, compared, duration, print_table, timed

import ecofrontier as ef
from ecofrontier.inference.three_stage import rank_correlation
from ecofrontier.simulation.environments import simulate_environment
from ecofrontier.simulation.province import simulate_province

SEEDS = range(1000, 1030)
PLACEBO_SEEDS = range(1000, 1400)
SHAPES = ((100, 1), (30, 8))
ENVIRONMENT = ["terrain", "climate"]
HANDICAPS = ["mining_share", "remoteness"]


def simulated(effect: Any, shape: tuple[int, int], seed: int) -> ef.Panel:
    table = simulate_environment(effect, *shape, seed=seed)
    return ef.Panel(table, unit="unit", period="year", inputs=["capital", "labour"], outputs="gdp")


def province(cities: int, years: int, seed: int) -> ef.Panel:
    roles = {"inputs": ["capital", "labour", "energy"], "outputs": "gdp", "bads": ["so2", "co2"]}
    return ef.Panel(simulate_province(cities, years, seed), unit="city", period="year", **roles)


def recovery(label: str, panels: list[ef.Panel], **keywords: Any) -> list[str]:
    """Mean rank correlations with true efficiency."""
    rows = []
    for panel in panels:
        closeness = partial(rank_correlation, panel.frame["true_efficiency"])
        run = partial(ef.three_stage, panel, **keywords)
        default = run().scores
        others = [run(adjustment="fried", estimator="frontier"), run(estimator="least-squares")]
        scores = [default["before"], default["after"], *(r.scores["after"] for r in others)]
        rows.append([closeness(score) for score in scores])
    found = np.array(rows)
    better = f"{(found[:, 1] > found[:, 0]).sum()} of {len(found)}"
    return [label, *(f"{mean:.2f}" for mean in found.mean(axis=0)), better]


def truth() -> Iterator[list[str]]:
    for effect in ("adds", "multiplies"):
        for shape in SHAPES:
            panels = [simulated(effect, shape, seed) for seed in SEEDS]
            yield recovery(f"{effect}, {shape[0]} x {shape[1]}", panels, environment=ENVIRONMENT)
    for model in ("sbm", "ddf"):
        panels = [simulated("multiplies", SHAPES[0], seed) for seed in SEEDS]
        yield recovery(
            f"multiplies, 100 x 1, {model}", panels, environment=ENVIRONMENT, model=model
        )
    panels = [province(34, 10, seed) for seed in SEEDS]
    yield recovery("demo, 34 x 10, sbm", panels, environment=HANDICAPS, model="sbm")


def placebo() -> Iterator[list[str]]:
    for shape in SHAPES:
        panels = (simulated("none", shape, seed) for seed in PLACEBO_SEEDS)
        results = [ef.three_stage(panel, environment=ENVIRONMENT) for panel in panels]
        kept = np.array([rank_correlation(r.scores["before"], r.scores["after"]) for r in results])
        adjusted = sum(result.adjustment != "none" for result in results)
        counts = [f"{count} of {len(kept)}" for count in (adjusted, (kept > 0.95).sum())]
        yield [f"{shape[0]} x {shape[1]}", *counts, f"{kept.mean():.3f}", f"{kept.min():.2f}"]


def pysfa(x: np.ndarray, y: np.ndarray) -> Timed | None:
    if not (python := os.environ.get("ECOFRONTIER_PYSFA")):
        return None
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "arrays.npz")
        np.savez(file, x=x, y=y)
        subprocess.run([python, Path(__file__).with_name("sfa_peer.py"), file], check=True)
        with np.load(file) as found:
            return Timed(float(found["seconds"]), found["answer"])


def sfa_times() -> Iterator[list[str]]:
    for rows in (300, 285 * 15, 100_000):
        random = np.random.default_rng(rows)
        x = random.normal(size=(rows, 3))
        y = x @ [0.4, 0.3, 0.2] + random.normal(0, 0.15, rows) - abs(random.normal(0, 0.3, rows))
        table = pd.DataFrame(x, columns=list("abc")).assign(y=y)
        ours = timed(partial(ef.sfa, table, y="y", x=list("abc")))
        theirs = pysfa(x, y)
        gap = f"{np.abs(ours.answer.scores['score'] - theirs.answer).max():.0e}" if theirs else ""
        yield [*compared(f"sfa, {rows:,} rows", ours, "pysfa", theirs, 2), gap and f"within {gap}"]


def three_stage_times() -> Iterator[list[str]]:
    for shape in ((30, 12), (285, 15)):
        run = partial(ef.three_stage, province(*shape, 7), environment=HANDICAPS)
        times = [timed(partial(run, model=model)).seconds for model in ("radial", "sbm")]
        yield [f"{shape[0]} x {shape[1]}", *map(duration, times)]


if __name__ == "__main__":
    warnings.simplefilter("ignore", ef.DataWarning)
    _, parts = command_line(__doc__, ["truth", "placebo", "speed"])
    if "truth" in parts:
        header = ["Stage one", "Default", "Fried", "Least squares", "Default beats stage one"]
        print_table(["Environment, units x years", *header], truth())
    if "placebo" in parts:
        print_table(["Units x years", "Adjusted", "Above 0.95", "Mean", "Lowest"], placebo())
    if "speed" in parts:
        print_table(COMPARISON, sfa_times())
        print_table(["Three-stage, cities x years", "Radial", "SBM"], three_stage_times())
