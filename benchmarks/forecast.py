"""Forecasts: errors and coverage on held-out years of real panels, and SC-LSTM's speed and size.

The peers' interpreter needs torch-geometric, and torch-geometric-temporal for GConvLSTM.
"""

import resource
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

import numpy as np
import pandas as pd
from harness import SHARED, command_line, duration, print_table

import ecofrontier as ef
from ecofrontier.forecasting import network
from ecofrontier.forecasting.history import History
from ecofrontier.graph.fusion import grid_adjacency
from ecofrontier.regions.graph import locate

SIMPLE = ("naive", "drift", "damped", "brown")
HELD_OUT = 5  # final years, on which no constant was chosen


class Real(NamedTuple):
    file: str
    unit: str
    variables: list[str]


PANELS = {
    "US output": Real("us-states/produc.csv", "fips", ["gsp", "emp", "pc"]),
    "US income": Real("us-states/us_income.csv", "fips", ["income_pc"]),
    "World": Real("world/world_balanced_1990_2018.csv", "iso3", ["gdp", "energy", "co2"]),
    "Provinces": Real("china-provinces/province_1997_2017.csv", "adcode", ["gdp", "energy", "co2"]),
    "Cities": Real(
        "china-cities/city_gdp_co2_2000_2023.csv", "adcode", ["gdp_real", "co2_edgar_t"]
    ),
}
UNSEEN = {
    "World, with gaps": Real("world/world_unbalanced.csv", "iso3", ["labour", "trade_pct"]),
    "Provinces' waste": Real(
        "china-provinces/province_balanced_2005_2016.csv", "adcode", ["so2", "wastewater"]
    ),
    "Cities, with gaps": Real(
        "china-cities/city_dea_2009_2019.csv", "adcode", ["labour_units", "investment"]
    ),
}


class HeldOut:
    """Forecasts from a table that is cut before each of its final years."""

    def __init__(self, panel: Real) -> None:
        path, self.panel = SHARED / "panels" / panel.file, panel
        self.frame = pd.read_csv(path).sort_values([panel.unit, "year"])
        units = self.frame[panel.unit].unique()
        ties = locate(next(path.parent.glob("*.geojson")), panel.unit, units).contiguity().nonzero()
        self.pairs = pd.DataFrame({"one": units[ties[0]], "other": units[ties[1]]})

    def checked(self, horizon: int = 1, **options: object) -> pd.DataFrame:
        unit, variables, parts = self.panel.unit, self.panel.variables, []
        actual = self.frame.melt([unit, "year"], variables)
        for year in np.sort(self.frame["year"].unique())[-HELD_OUT:]:
            past = self.frame[self.frame["year"] < year]
            named = {"unit": unit, "period": "year", "variables": variables, "horizon": horizon}
            made = ef.forecast(past, regions=self.pairs, **named, **options).forecasts
            change = past.groupby(unit)[variables].diff().abs().groupby(past[unit]).mean()
            scale = change.reset_index().melt(unit, value_name="scale").query("scale > 0")
            parts.append(made.assign(step=made["year"] - year + 1).merge(actual).merge(scale))
        rows = pd.concat(parts).dropna()
        return rows.assign(
            error=(rows["value"] - rows["forecast"]).abs() / rows["scale"],
            held=rows["value"].between(rows["lower"], rows["upper"]),
        )

    def error(self, method: str, **options: object) -> float:
        """The one-step MASE of a single method, which needs no backtest."""
        return self.checked(method=method, origins=1, **options)["error"].mean()


def accuracy(panels: dict[str, Real]) -> Iterator[list[str]]:
    ratios = []
    for name, panel in panels.items():
        test = HeldOut(panel)
        simple = {method: test.error(method) for method in SIMPLE}
        best, rows = min(simple, key=simple.get), test.checked(horizon=3).groupby("step")
        error, held = rows["error"].mean()[1], rows["held"].mean()
        ratios.append(error / simple[best])
        figures = [f"{error:.3f}", f"{simple[best]:.3f} ({best})", f"{ratios[-1]:.2f}"]
        yield [name, *figures, f"{held[1]:.0%}", f"{held[3]:.0%}"]
    yield ["Geometric mean", "", "", f"{np.exp(np.log(ratios).mean()):.3f}", "", ""]


def forms() -> Iterator[list[str]]:
    ratios = []
    for name, panel in PANELS.items():
        test = HeldOut(panel)
        auto = test.checked()["error"].mean()
        residual, paper = test.error("sclstm"), test.error("sclstm", form="paper")
        ratios.append([auto / residual, auto / paper])
        yield [name, f"{residual:.3f}", f"{paper:.3f}", *(f"{r:.2f}" for r in ratios[-1])]
    yield ["Geometric mean", "", "", *(f"{r:.2f}" for r in np.exp(np.log(ratios).mean(axis=0)))]


def simulated(regions: int) -> tuple[np.ndarray, np.ndarray]:
    """Two variables over 24 years, with persistent growth and shared shocks, and grid cells."""
    rng = np.random.default_rng(0)
    growth = rng.normal(0, 0.02, (24, regions, 2)) + rng.normal(0.02, 0.01, (24, 1, 2))
    for year in range(1, 24):
        growth[year] += 0.5 * growth[year - 1]
    cells = np.column_stack(np.divmod(np.arange(regions), round(regions**0.5)))
    return 100 * np.exp(growth.cumsum(axis=0)), cells


def whole(regions: int, with_network: bool) -> tuple[float, float]:
    """Seconds and peak megabytes of a first call in a new process, loading JAX and compiling."""
    command = [sys.executable, __file__, "once", str(regions), str(int(with_network))]
    seconds, megabytes = subprocess.run(command, check=True, capture_output=True).stdout.split()
    return float(seconds), float(megabytes)


def once(regions: int, with_network: int) -> None:
    values, cells = simulated(regions)
    year, unit = np.indices(values.shape[:2]).reshape(2, -1)
    columns = np.column_stack([unit, year + 2000, cells[unit], values.reshape(-1, 2)])
    frame = pd.DataFrame(columns, columns=["cell", "year", "row", "column", "a", "b"])
    named = {"unit": "cell", "period": "year", "variables": ["a", "b"], "grid": ["row", "column"]}
    forecast, start = ef.forecast, perf_counter()
    forecast(frame, **named, horizon=3, network=bool(with_network))
    print(perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)


def speed(python: str) -> Iterator[list[str]]:
    """Every fit has the same size, so a peer runs one origin's, for one seed, and is scaled up."""
    import jax

    from ecofrontier.graph.chebyshev import scaled_laplacian
    from ecofrontier.graph.sclstm import Settings, starts

    settings = Settings()
    for regions in (30, 285):
        values, cells = simulated(regions)
        coding = network.Residuals.of(History.of(values, np.full(2, np.nan)))
        x, _, graph = network.sequences([coding], grid_adjacency(cells), (0.2, 0.8))[0]
        model = jax.tree.map(lambda leaf: leaf[0], starts(2, Settings(paper=True), 0))
        weights = {f"w{place}": leaf for place, leaf in enumerate(jax.tree.leaves(model))}
        ours = whole(regions, True)[0]
        with tempfile.TemporaryDirectory() as folder:
            given, answered = Path(folder, "given.npz"), Path(folder, "answered.npz")
            np.savez(given, x=x, edges=graph.nonzero(), **settings._asdict(), **weights)
            script = Path(__file__).with_name("forecast_peer.py")
            subprocess.run([python, script, given, answered], check=True)
            with np.load(answered) as found:
                gap = np.abs(np.tanh(found["output"]) - model(x, scaled_laplacian(graph))).max()
                times = found["seconds"] * 11 * settings.seeds
        if gap > 1e-5:
            raise AssertionError(f"The two networks' outputs differ by {gap}.")
        peers = [f"{duration(t)} ({t / ours:.1f}x)" if t > 0 else "not run" for t in times]
        yield [str(regions), duration(ours), *peers, f"{gap:.0e}"]


def size() -> Iterator[list[str]]:
    for regions in (1000, 10_000):
        runs = [whole(regions, with_network) for with_network in (False, True)]
        yield [f"{regions:,}", *(f"{duration(s)}, {mb:,.0f} MB" for s, mb in runs)]


def main() -> None:
    peers, parts = command_line(__doc__, ["accuracy", "forms", "speed", "size"])
    if "accuracy" in parts:
        header = ["Panel", "auto", "Best simple method", "Ratio", "Held, 1 year", "Held, 3 years"]
        print_table(header, accuracy(PANELS))
        print_table(header, accuracy(UNSEEN))
    if "forms" in parts:
        header = ["Panel", "Residual form", "Paper's form", "auto / residual", "auto / paper's"]
        print_table(header, forms())
    if "speed" in parts and peers:
        header = ["Regions", "ecofrontier", "On ChebConv", "GConvLSTM", "Largest difference"]
        print_table(header, speed(peers.python))
    if "size" in parts:
        print_table(["Regions", "auto", "With the network"], size())


if __name__ == "__main__":
    if sys.argv[1:2] == ["once"]:
        once(*map(int, sys.argv[2:]))
    else:
        main()
