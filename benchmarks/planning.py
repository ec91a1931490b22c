"""Closest targets beside one dealib fit of 5,000 units without slacks."""

from time import perf_counter

import numpy as np
import pandas as pd
from harness import SHARED, command_line, duration, print_table

import ecofrontier as ef


def simulated(rows: int, inputs: int, bads: int) -> ef.Panel:
    random = np.random.default_rng(7)
    x = random.lognormal(0, 0.6, (rows, 1)) * random.lognormal(0, 0.35, (rows, inputs + bads))
    y = np.exp(0.9 * np.log(x).mean(axis=1) - np.abs(random.normal(0, 0.3, rows)))
    names = [f"v{i}" for i in range(inputs + bads)]
    frame = pd.DataFrame(x, columns=names).assign(y=y, id=range(rows))
    return ef.Panel(frame, unit="id", inputs=names[:inputs], outputs="y", bads=names[inputs:])


def panels() -> dict[str, ef.Panel]:
    found = {
        f"Simulated, {n:,} x {i + b + 1}": simulated(n, i, b)
        for n, i, b in [(285, 3, 3), (2850, 3, 3), (285, 6, 5)]
    }
    if SHARED.exists():
        roles = {"period": "year", "inputs": ["capital", "labour", "energy"], "outputs": "gdp"}
        table = ef.read_table(SHARED / "panels/china-provinces/province_balanced_2005_2016.csv")
        found["Provinces, 360 x 7"] = ef.Panel(
            table, unit="province", bads=["co2", "so2", "wastewater"], **roles
        )
        table = ef.read_table(SHARED / "panels/world/world_balanced_1990_2018.csv")
        found["World, 4,640 x 5"] = ef.Panel(table, unit="iso3", bads="co2", **roles)
    return found


def row(name: str, panel: ef.Panel) -> list[str]:
    start = perf_counter()
    found = ef.closest_targets(panel).distances
    seconds, share = perf_counter() - start, found["distance"].sum() / found["model_distance"].sum()
    proved, failed = found["proved_closest"].mean(), found["distance"].isna().sum()
    return [name, duration(seconds), f"{proved:.1%}", str(failed), f"{share:.0%}"]


if __name__ == "__main__":
    peers, _ = command_line(__doc__, ["all"])
    ef.closest_targets(simulated(40, 2, 0))
    header = [
        "Rows x variables",
        "Time",
        "Proved closest",
        "Failed",
        "Distance, as a share of SBM's",
    ]
    print_table(header, (row(*case) for case in panels().items()))
    if peers:
        values = simulated(5000, 3, 1).values
        taken = peers.run("dealib_radial", x=values[:, :3], y=values[:, 3:], slacks=False).seconds
        print(f"\ndealib, 5,000 units without slacks: {duration(taken)}")
