"""A million units, hard shapes, a whole study and start-up, each beside its yardstick."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from time import perf_counter

import numpy as np
import pandas as pd
from harness import Peers, command_line, duration, print_table, timed

import ecofrontier as ef
from ecofrontier.simulation.landscape import simulate_boundaries
from ecofrontier.simulation.province import simulate_province

STUDY = """
[data]
file = "cities.csv"
regions = "cities.geojson"
unit = "city"
period = "year"
group = "stage"
inputs = ["capital", "labour", "energy"]
outputs = ["gdp"]
bads = ["so2", "co2", "waste"]
[efficiency]
super_efficiency = true
[productivity]
[three_stage]
environment = ["mining_share", "remoteness"]
[composite_index]
positive = ["green_space", "sewage_treated", "research", "tertiary_share"]
[disparity]
value = "efficiency.score"
"""
Rows = Iterator[list[str]]


def sample(units: int, inputs: int, outputs: int, waste: float = 0.3) -> tuple[np.ndarray, ...]:
    random = np.random.default_rng(11)
    x, mix = random.uniform(1, 10, (units, inputs)), random.uniform(0.2, 1, (units, outputs))
    length = np.exp(0.8 * np.log(x).mean(axis=1) - np.abs(random.normal(0, waste, units)))
    return x, mix * (length / np.linalg.norm(mix, axis=1))[:, None]


def radial(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    frame = pd.DataFrame(np.hstack([x, y])).add_prefix("v")
    names = {"inputs": list(frame)[: x.shape[1]], "outputs": list(frame)[x.shape[1] :]}
    panel = ef.Panel(frame.assign(unit=range(len(x))), unit="unit", **names)
    return ef.efficiency(panel, model="radial").scores["score"].to_numpy()


def process(*arguments: object) -> float:
    start = perf_counter()
    subprocess.run([sys.executable, *map(str, arguments)], check=True, stdout=subprocess.DEVNULL)
    return perf_counter() - start


def beside(job: str, ours: float, peer: str, theirs: float | None) -> list[str]:
    figures = [duration(theirs), f"{theirs / ours:,.1f}x"] if theirs else ["not run", ""]
    return [job, duration(ours), peer, *figures]


def million(peers: Peers | None) -> Rows:
    import resource  # not on Windows

    x, y = sample(1_000_000, 3, 2)
    radial(x[:50], y[:50])
    start = perf_counter()
    radial(x, y)
    seconds, peak = perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    theirs = peers and peers.run("dealib_radial", x=x[:5000], y=y[:5000], slacks=True).seconds
    job = f"1,000,000 units with all tables (peak {peak / 2**20:.1f} GB)"
    yield beside(job, seconds, "dealib, 5,000 with slacks", theirs)


def shapes(peers: Peers | None) -> Rows:
    for name, (x, y) in {
        "5,000 units, 15 variables": sample(5000, 10, 5),
        "5,000 units, all efficient": sample(5000, 3, 2, waste=0),
    }.items():
        theirs = peers and peers.run("dealib_radial", x=x, y=y, slacks=False).seconds
        ours = timed(lambda x=x, y=y: radial(x, y), 0)
        yield beside(name, ours.seconds, "dealib without slacks", theirs)


def study(peers: Peers | None) -> Rows:
    table = simulate_province(285, 15)
    table["waste"] = table["energy"] * np.random.default_rng(0).lognormal(0, 0.2, len(table))
    columns = {"x": ["capital", "labour", "energy"], "y": ["gdp"], "b": ["so2", "co2", "waste"]}
    arrays = {name: table[names].to_numpy() for name, names in columns.items()}
    theirs = peers and peers.run("deapack_sbm", **arrays).seconds
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        table.to_csv(folder / "cities.csv", index=False)
        (folder / "cities.geojson").write_text(json.dumps(simulate_boundaries(285)))
        study = folder / "study.toml"
        os.environ["ECOFRONTIER_CACHE"] = str(folder / "cache")

        def run(text: str, *options: str) -> float:
            study.write_text(text)
            return process("-m", "ecofrontier", "run", study, *options)

        run(STUDY)  # bundles the chart library, once after installing
        plain = STUDY + "[report]\nfigures = []\nword = false"
        for job, once in {
            "Whole study, 285 x 15": lambda _: run(STUDY, "--fresh"),
            "The same, no Word or figure files": lambda _: run(plain, "--fresh"),
            "Rerun with one step changed": lambda k: run(STUDY.replace("efficiency.score", k)),
        }.items():
            seconds = median(map(once, ("gdp", "so2", "co2")))
            yield beside(job, seconds, "deapack's SBM alone", theirs)


def start_up(_: Peers | None) -> Rows:
    def best(*arguments: str) -> float:
        return min(process(*arguments) for _ in range(5))

    theirs = best("-c", "import pandas")
    yield beside(
        "`import ecofrontier`", best("-c", "import ecofrontier"), "`import pandas`", theirs
    )
    yield beside("`--help`", best("-m", "ecofrontier", "--help"), "`import pandas`", theirs)


if __name__ == "__main__":
    jobs = {"million": million, "shapes": shapes, "study": study, "start": start_up}
    peers, parts = command_line(__doc__, list(jobs))
    header = ["Job", "ecofrontier", "Yardstick", "Its time", "Ratio"]
    print_table(header, (row for part in parts for row in jobs[part](peers)))
