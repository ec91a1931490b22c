"""`disparity` on simulated panels: beside PySAL's inequality and giddy, and on a million rows."""

import tracemalloc
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from harness import command_line, duration, print_table, timed

import ecofrontier as ef

KEYS = {"unit": "city", "period": "year", "value": "y"}


def simulated(units: int, years: int, groups: int = 4) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    logs = rng.normal(size=(units, 1)) + rng.normal(0.05, 0.1, (units, years)).cumsum(axis=1)
    city, year = np.divmod(np.arange(units * years), years)
    columns = {"city": city, "year": 2000 + year, "region": city % groups}
    return pd.DataFrame(columns | {"y": np.exp(logs).ravel()})


def beside_pysal() -> Iterator[list[str]]:
    """Ours is the whole step. Theirs is the Gini total, Theil and the spatial Markov chain."""
    from giddy.markov import Spatial_Markov
    from inequality.gini import Gini
    from inequality.theil import TheilD
    from libpysal.weights import lat2W

    def pysal(rows: pd.DataFrame, weights: object) -> np.ndarray:
        wide = rows.pivot(index="city", columns="year", values="y").to_numpy()
        ginis, theil = [Gini(y).g for y in wide.T], TheilD(wide, np.arange(len(wide)) % 4)
        return np.r_[ginis, theil.bg, Spatial_Markov(wide / wide.mean(axis=0), weights).LR]

    for shape in ((37, 8), (60, 50)):
        weights, rows = lat2W(*shape), simulated(shape[0] * shape[1], 24)
        edges = pd.DataFrame(np.transpose(weights.sparse.nonzero()), columns=["a", "b"])
        weights.transform = "r"
        ours = timed(partial(ef.disparity, rows, regions=edges, group="region", **KEYS), 1)
        theirs, found = timed(partial(pysal, rows, weights), 1), ours.answer
        answer = [*found.gini["total"], *found.theil["between"], found.homogeneity["statistic"][0]]
        np.testing.assert_allclose(answer, theirs.answer, rtol=1e-8)
        times = [duration(ours.seconds), duration(theirs.seconds)]
        yield [f"{weights.n:,} x 24", *times, f"{theirs.seconds / ours.seconds:.1f}x"]


def large() -> Iterator[list[str]]:
    for units, years, groups in ((1_000_000, 1, 4), (1_000_000, 1, 5000), (50_000, 20, 30)):
        call = partial(ef.disparity, simulated(units, years, groups), group="region", **KEYS)
        seconds = timed(call, 0).seconds
        tracemalloc.start()
        call()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        yield [f"{units:,} x {years}", f"{groups:,}", duration(seconds), f"{peak / 1e6:,.0f} MB"]


if __name__ == "__main__":
    _, parts = command_line(__doc__, ["pysal", "large"])
    if "pysal" in parts:
        print_table(["Units x periods", "ecofrontier", "PySAL", "Ratio"], beside_pysal())
    if "large" in parts:
        print_table(["Units x periods", "Groups", "Time", "Peak allocation"], large())
