"""Times `efficiency` and `productivity` from a DataFrame to all result tables, beside the peers."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from time import perf_counter
from typing import Any

import numpy as np
from harness import (
    COMPARISON,
    SHARED,
    Peers,
    Timed,
    agreement,
    command_line,
    compared,
    duration,
    print_table,
    timed,
)
from samples import Sample, simulate
from scipy.optimize import linprog

import ecofrontier as ef

Rows = Iterator[list[str]]


def radial(sample: Sample) -> Any:
    return ef.efficiency(sample.panel(), model="radial").scores["score"].to_numpy()


def super_sbm(sample: Sample, frontier: Any = "global") -> Any:
    """Answers with the plain scores, which are what the peer computes."""
    result = ef.efficiency(sample.panel(), super_efficiency=True, frontier=frontier)
    return result.scores["plain_score"].to_numpy()


def malmquist(sample: Sample) -> Any:
    result = ef.productivity(sample.panel(), orientation="input", frontier="period")
    return result.changes["tfp"].to_numpy()


def gml(sample: Sample, frontier: Any = "global") -> Any:
    return ef.productivity(sample.panel(), model="ddf", frontier=frontier).changes["tfp"].to_numpy()


def textbook_radial(
    x: np.ndarray,
    y: np.ndarray,
    k: int,
    frontier: tuple[np.ndarray, np.ndarray] | None = None,
    vrs: bool = True,
) -> float:
    """Unit k's input-oriented score by SciPy, which referees where a peer disagrees."""
    inputs, outputs = frontier or (x, y)
    theta = np.append(1.0, np.zeros(len(inputs)))
    rows = np.block([[-x[k, :, None], inputs.T], [np.zeros((y.shape[1], 1)), -outputs.T]])
    convexity = ([1 - theta], [1.0]) if vrs else ()
    return linprog(theta, rows, np.append(np.zeros(x.shape[1]), -y[k]), *convexity).fun


def textbook_malmquist(x: np.ndarray, y: np.ndarray, change: int) -> float:
    t, k = divmod(change, x.shape[1])
    before, after = (
        np.prod([textbook_radial(x[at], y[at], k, (x[on], y[on]), vrs=False) for on in (t, t + 1)])
        for at in (t, t + 1)
    )
    return float(np.sqrt(after / before))


def targets(peers: Peers | None) -> Rows:
    def peer(job: str, **arrays: Any) -> Timed | None:
        return peers.run(job, **arrays) if peers else None

    for units, target in ((5000, 250), (300, 100)):
        sample = simulate(units, 1, 3, 2)
        x, y, _ = sample.arrays()
        ours, theirs = timed(partial(radial, sample)), peer("dealib_radial", x=x, y=y, slacks=True)
        job = f"Radial VRS with slacks, {units:,} units, 3 in, 2 out"
        answers = agreement(ours, theirs, partial(textbook_radial, x, y))
        yield [*compared(job, ours, "dealib", theirs, target), answers]

    sample = simulate(285, 15, 3, 1, 3)
    x, y, b = sample.arrays()
    ours, theirs = timed(partial(super_sbm, sample)), peer("deapack_sbm", x=x, y=y, b=b)
    job = "Super-SBM, 285 x 15 pooled, 3 in, 1 good, 3 bad"
    yield [*compared(job, ours, "deapack (plain SBM)", theirs, 250), agreement(ours, theirs)]

    sample = simulate(285, 15, 3, 2)
    x, y = (values.reshape(15, 285, -1) for values in sample.arrays()[:2])
    ours, theirs = timed(partial(malmquist, sample)), peer("dealib_malmquist", x=x, y=y)
    job = "Malmquist, 285 x 15, 3 in, 2 out"
    answers = agreement(ours, theirs, partial(textbook_malmquist, x, y))
    yield [*compared(job, ours, "dealib", theirs, 300), answers]


def shapes() -> Rows:
    for job, call, shape in (
        ("Radial VRS with slacks", radial, (50_000, 1, 3, 2, 0)),
        ("Radial VRS with slacks", radial, (5000, 1, 10, 5, 0)),
        ("Super-SBM, pooled", super_sbm, (30, 12, 3, 1, 3)),
        ("Super-SBM, pooled", super_sbm, (2850, 15, 3, 1, 3)),
        ("Super-SBM, pooled", super_sbm, (285, 15, 7, 3, 5)),
        ("Super-SBM, sequential", partial(super_sbm, frontier="sequential"), (285, 15, 3, 1, 3)),
        ("Malmquist", malmquist, (2850, 15, 3, 2, 0)),
        ("Global Malmquist-Luenberger", gml, (285, 15, 3, 1, 3)),
        (
            "Sequential Malmquist-Luenberger",
            partial(gml, frontier="sequential"),
            (285, 15, 3, 1, 3),
        ),
    ):
        seconds = timed(partial(call, simulate(*shape)), budget=0.5).seconds
        yield [job, "{:,} x {}".format(*shape), "{}, {}, {}".format(*shape[2:]), duration(seconds)]


def real_panels() -> Rows:
    """Each measure under constant and variable returns on each frontier, as scores and indices."""
    usual = ["capital", "labour", "energy"]
    for file, unit, inputs, output, bads in (
        ("world/world_balanced_1990_2018.csv", "iso3", usual, "gdp", ["co2"]),
        (
            "china-provinces/province_balanced_2005_2016.csv",
            "adcode",
            usual,
            "gdp",
            ["co2", "so2", "wastewater"],
        ),
        (
            "china-cities/city_dea_2009_2019.csv",
            "adcode",
            ["capital_pim", "labour_units"],
            "gdp_real",
            ["so2", "dust", "wastewater"],
        ),
    ):
        frame = ef.read_table(SHARED / "panels" / file).dropna(subset=[*inputs, output, *bads])
        panel = ef.Panel(
            frame, unit=unit, period="year", inputs=inputs, outputs=[output], bads=bads
        )
        start = perf_counter()
        counts = [
            method(panel, model=model, rts=rts, frontier=frontier).solver
            for method in (partial(ef.efficiency, super_efficiency=True), ef.productivity)
            for model in ("radial", "sbm", "ddf")
            for rts in ("crs", "vrs")
            for frontier in ("global", "period", "sequential")
        ]
        seconds = perf_counter() - start
        solved, highs = (sum(c[key] for c in counts) for key in ("programmes", "by_highs"))
        share = f"{highs:,} ({highs / solved:.4%})"
        yield [file.split("/")[0], f"{len(panel):,}", duration(seconds), f"{solved:,}", share]


def first_calls() -> Rows:
    """A new process that imports the package and scores 300 units, twice on one empty cache."""
    script = "import dea; dea.radial(dea.simulate(300, 1, 3, 2))"
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"NUMBA_CACHE_DIR": cache, "PYTHONPATH": sys.path[0]}
        for occasion in ("First after installing, which compiles", "Any later one"):
            start = perf_counter()
            subprocess.run(
                [sys.executable, "-c", script], env=environment, check=True, capture_output=True
            )
            yield [occasion, duration(perf_counter() - start)]


def main() -> None:
    peers, parts = command_line(__doc__, ("targets", "shapes", "panels", "compile"))
    if "targets" in parts:
        print_table(COMPARISON, targets(peers))
    if "shapes" in parts:
        print_table(("Job", "Units x periods", "In, good, bad", "Time"), shapes())
    if "panels" in parts and SHARED.exists():
        print_table(("Panel", "Rows", "36 models", "Programmes", "By HiGHS"), real_panels())
    if "compile" in parts:
        print_table(("New process", "Import and first result"), first_calls())


if __name__ == "__main__":
    main()
