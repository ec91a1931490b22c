"""The four regional steps beside one DEA fit by a peer, and the spatial regressions' accuracy."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from time import perf_counter

import numpy as np
import pandas as pd
from harness import SHARED, Peers, command_line, duration, print_table
from samples import simulate

import ecofrontier as ef
from ecofrontier.inference.drivers.design import design_for
from ecofrontier.inference.drivers.spatial_panel import spatial_regression
from ecofrontier.regions.graph import locate
from ecofrontier.regions.weights import Weights

STEPS = """
import sys
import ecofrontier as ef

table, regions = ef.read_table(sys.argv[1]), sys.argv[2]
keys = {"unit": "adcode", "period": "year"}
table = table.dropna(subset="co2_edgar_t").assign(carbon=table["co2_edgar_t"] / table["gdp_real"])
economy = ef.composite_index(table, **keys, positive=["gdp_real"])
ecology = ef.composite_index(table, **keys, negative=["carbon", "co2_edgar_t"])
table = table.assign(economy=economy.scores["score"], ecology=ecology.scores["score"])
ef.coordination(table, **keys, systems=["economy", "ecology"])
table = ef.read_table(sys.argv[1])
ef.disparity(table, **keys, value="gdp_real", group="province", regions=regions)
ef.autocorrelation(table, **keys, value="gdp_real", regions=regions)
"""
TRIALS = 200


def speed(peers: Peers | None) -> Iterator[list[str]]:
    folder = SHARED / "panels" / "china-cities"
    files = folder / "city_gdp_co2_2000_2023.csv", folder / "cities.geojson"
    with tempfile.TemporaryDirectory() as empty:
        start = perf_counter()
        uncompiled = os.environ | {"NUMBA_CACHE_DIR": empty}
        subprocess.run([sys.executable, "-c", STEPS, *files], check=True, env=uncompiled)
        ours = perf_counter() - start
    yield ["Four steps, 296 x 24, in a fresh process", duration(ours), ""]
    if peers:
        x, y, _ = simulate(5000, 1, 3, 2).arrays()
        theirs = peers.run("dealib_radial", x=x, y=y, slacks=False).seconds
        yield ["dealib, 5,000 units, no slacks", duration(theirs), f"{theirs / ours:.1f}x"]


def recovery(model: str, units: int, years: int, missing: float) -> list[str]:
    """Errors are heteroskedastic, and they and the factor persist within a unit."""
    random, found = np.random.default_rng(0), []
    places = pd.DataFrame(random.uniform(0, 9, (units, 2)), columns=["lon", "lat"])
    weights = Weights(locate(places.reset_index(names="id"), "id", range(units)), "nearest")
    theta = 0.5 * (model == "durbin")
    for _ in range(TRIALS):
        frame = pd.MultiIndex.from_product([range(years), range(units)], names=["year", "id"])
        frame = frame.to_frame(index=False).assign(one=1.0)
        persistent = 0.7 ** np.abs(np.subtract.outer(range(years), range(years)))
        z, e = np.linalg.cholesky(persistent) @ random.normal(size=(2, years, units))
        e, z = (e * random.uniform(0.5, 1.5, units)).ravel(), z.ravel()
        effects = np.add.outer(random.normal(size=years), random.normal(size=units)).ravel()
        panel = ef.Panel(
            frame.assign(z=z, y=1.0), unit="id", period="year", inputs="one", outputs="y"
        )
        blocks, y = list(weights.blocks(panel.keys, random.random(len(z)) >= missing)), 0 * z
        for block in weights.blocks(panel.keys, np.ones(len(z), bool)):  # gaps are only unseen
            w = block.matrix.toarray()
            spread = np.linalg.inv(np.eye(len(w)) - 0.4 * w)
            for rows in block.rows:
                mean = z[rows] + theta * w @ z[rows] + effects[rows]
                y[rows] = spread @ e[rows] + (mean if model == "error" else spread @ mean)
        fit = spatial_regression(y, design_for(panel, "z", True), blocks, model, True)
        rho, total = (
            fit.coefficients.iloc[-1],
            pd.concat([fit.coefficients[:1], fit.effects]).iloc[-1],
        )
        truth = 1 if model == "error" else (1 + theta) / 0.6
        covered = rho["lower"] < 0.4 < rho["upper"], total["lower"] < truth < total["upper"]
        found.append([rho["estimate"], *covered])
    mean, *shares = np.mean(found, axis=0)
    shape = f"{units} x {years}, {missing:.0%} missing"
    return [model, shape, f"{mean:.3f}", *(f"{share:.0%}" for share in shares)]


if __name__ == "__main__":
    peers, parts = command_line(__doc__, ["speed", "recovery"])
    if "speed" in parts:
        print_table(["Job", "Time", "Ratio (target: above 1x)"], speed(peers))
    if "recovery" in parts:
        designs = [(m, 34, 10, 0.0) for m in ("lag", "error", "durbin")] + [("durbin", 60, 6, 0.2)]
        print_table(
            ["Model", "Panel", "Mean rho (0.4)", "Covers rho", "Covers total effect"],
            (recovery(*design) for design in designs),
        )
