"""Each step of the demo's study at three sizes, and how soon Ctrl-C ends a long call."""

import json
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import command_line, duration, print_table

import ecofrontier as ef
from ecofrontier.lp.progress import Watcher, watching
from ecofrontier.simulation.landscape import simulate_boundaries, simulate_rasters
from ecofrontier.simulation.province import simulate_province
from ecofrontier.study.demo import write_demo

SIZES = [(34, 10), (285, 15), (2850, 15)]
LONG_CALLS = {
    "efficiency, 1,000,000 rows": (100_000, "ef.efficiency(panel)"),
    "super-efficiency, 300,000 rows": (30_000, "ef.efficiency(panel, super_efficiency=True)"),
    "bootstrap, 28,500 rows": (2850, "ef.bootstrap(panel)"),
    "robustness, 28,500 rows": (2850, "ef.robustness(panel)"),
    "closest_targets, 28,500 rows": (2850, "ef.closest_targets(panel)"),
    "score_network, 28,500 rows": (2850, "ef.score_network(panel)"),
    "neural_frontier, 28,500 rows": (2850, "ef.neural_frontier(panel)"),
}
CALLER = """
import ecofrontier as ef
from ecofrontier.simulation.province import simulate_province
roles = dict(inputs=["capital", "labour", "energy"], outputs=["gdp"], bads=["so2", "co2"])
panel = ef.Panel(simulate_province({cities}, 10), unit="city", period="year", **roles)
print(flush=True)
while True:
    {call}
"""


class Stopwatch(Watcher):
    def __init__(self) -> None:
        self.began: dict[str, float] = {}

    def begin(self, title: str) -> None:
        self.began[title.removeprefix("Running ")] = time.perf_counter()
        print(f"  {title}", file=sys.stderr)


def stages(cities: int, years: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        study = write_demo(folder)
        table = simulate_province(cities, years, seed=5)
        first = table["year"].min()
        table.to_csv(folder / "simulated_cities.csv", index=False)
        shapes = json.dumps(simulate_boundaries(cities))
        (folder / "simulated_boundaries.geojson").write_text(shapes)
        for year, tif in simulate_rasters(cities).items():
            (folder / f"simulated_land_{year}.tif").write_bytes(tif)
        study.write_text(study.read_text("utf-8").replace("{ 2014 =", f"{{ {first} ="), "utf-8")
        with watching(watch := Stopwatch()):
            ef.run_study(study, out=folder / "results", fresh=True)
        moments = [*watch.began.values(), time.perf_counter()]
    seconds = {stage: moments[k + 1] - moments[k] for k, stage in enumerate(watch.began)}
    return seconds | {"All": moments[-1] - moments[0]}


def sizes() -> None:
    stages(*SIZES[0])  # loads the libraries and the compiled code
    found = [stages(*size) for size in SIZES]
    header = ["Stage", *(f"{cities:,} x {years}" for cities, years in SIZES)]
    print_table(header, ([stage, *(duration(each[stage]) for each in found)] for stage in found[0]))


def stopping(cities: int, call: str, after: float) -> float:
    words = [sys.executable, "-c", CALLER.format(cities=cities, call=call)]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as caller:
        caller.stdout.readline()
        time.sleep(after)
        caller.send_signal(signal.SIGINT)  # not on Windows
        start = time.perf_counter()
    assert caller.returncode == -signal.SIGINT
    return time.perf_counter() - start


def interrupts() -> None:
    rows = (
        [job, duration(max(stopping(*call, after) for after in (2, 4, 7)))]
        for job, call in LONG_CALLS.items()
    )
    print_table(["Call", "From Ctrl-C to the process's end, worst of three"], rows)


if __name__ == "__main__":
    jobs = {"sizes": sizes, "interrupts": interrupts}
    for part in command_line(__doc__, list(jobs))[1]:
        jobs[part]()
