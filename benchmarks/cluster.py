"""What Dask costs: each job alone, and through a cluster on the same cores, on simulated data.

The cluster has one worker process for each core, on loopback. More machines are not measured.
"""

import os
import tempfile
import warnings
from functools import partial
from pathlib import Path

from distributed import Client, LocalCluster
from harness import command_line, duration, print_table, timed

import ecofrontier as ef
from ecofrontier.simulation.province import simulate_province

KEYS = {"unit": "city", "period": "year"}


def panel(cities):
    table = simulate_province(cities=cities, years=10)
    return ef.Panel(table, **KEYS, inputs=["capital", "labour"], outputs=["gdp"], bads=["so2"])


def bootstrap(_folder):
    for cities in (34, 280):
        yield f"{cities * 10:,} rows, 2,000 replications", partial(ef.bootstrap, panel(cities))


def robustness(_folder):
    for cities in (34, 1000):
        yield f"{cities * 10:,} rows", partial(ef.robustness, panel(cities))


def forecast(_folder):
    for cities, network in ((2000, False), (34, True)):
        table = simulate_province(cities=cities, years=20)
        options = {"variables": ["gdp", "so2"], "horizon": 3, "network": network}
        size = f"{cities:,} units, 20 years{', with the network' * network}"
        yield size, partial(ef.forecast, table, **KEYS, **options)


def landcover(folder):
    from landcover import write_raster, write_regions

    side, raster, zones = 10_000, folder / "cover.tif", folder / "regions.gpkg"
    write_raster(raster, side)
    write_regions(zones, side)
    run = partial(ef.landcover, {2020: raster}, zones=zones, unit="id", legend="clcd")
    yield f"{side:,} x {side:,} cells", run


JOBS = {job.__name__: job for job in (bootstrap, robustness, forecast, landcover)}


def rows(parts, client, folder):
    for name in parts:
        for size, run in JOBS[name](folder):
            alone, shared = timed(run), timed(partial(run, executor=client))
            tables = shared.answer.tables
            assert all(table.equals(tables[key]) for key, table in alone.answer.tables.items())
            ratio = f"{shared.seconds / alone.seconds:.2f}"
            yield f"`{name}`", size, duration(alone.seconds), duration(shared.seconds), ratio


if __name__ == "__main__":
    _, parts = command_line(__doc__, list(JOBS))
    warnings.simplefilter("ignore", ef.DataWarning)
    layout = {"n_workers": os.cpu_count(), "threads_per_worker": 1}
    local = {"host": "127.0.0.1", "dashboard_address": None, "env": {"NUMBA_NUM_THREADS": "1"}}
    with (
        LocalCluster(**layout, **local) as cluster,
        Client(cluster) as client,
        tempfile.TemporaryDirectory() as folder,
    ):
        header = "Function", "Size", "Alone", "Local cluster", "Cluster / alone"
        print_table(header, rows(parts, client, Path(folder)))
