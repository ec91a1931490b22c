"""The demo: simulated data, and the study file that analyses them."""

import json
from importlib.resources import files
from pathlib import Path

from ecofrontier.data.extras import has_extra
from ecofrontier.lp.progress import watcher
from ecofrontier.report.spreadsheets import csv_bytes
from ecofrontier.simulation.landscape import simulate_boundaries, simulate_rasters
from ecofrontier.simulation.province import simulate_province
from ecofrontier.simulation.villages import simulate_plans
from ecofrontier.study.publishing import write_new


def write_demo(folder: Path, rural: bool = False) -> Path:
    """Write the demo's inputs into `folder`, and return the study file's path."""
    write_new(folder, _villages() if rural else _province())
    return folder / "study.toml"


def _province() -> dict[str, bytes]:
    inputs, study = {"simulated_cities.csv": csv_bytes(simulate_province())}, _study("demo")
    if has_extra("geo"):
        study = study.replace(b"# regions =", b"regions =") + _study("demo-geo")
        inputs["simulated_boundaries.geojson"] = json.dumps(simulate_boundaries()).encode()
        inputs |= {f"simulated_land_{year}.tif": tif for year, tif in simulate_rasters().items()}
    else:
        watcher().announce(
            'The demo leaves out maps, land cover and spatial steps: they need the extra "geo".'
        )
    return inputs | {"study.toml": study}


def _villages() -> dict[str, bytes]:
    new = simulate_plans(12, seed=1, first=81).drop(columns=["score", "true_score"])
    return {
        "simulated_plans.csv": csv_bytes(simulate_plans()),
        "simulated_new_plans.csv": csv_bytes(new),
        "study.toml": _study("rural"),
    }


def _study(name: str) -> bytes:
    return files("ecofrontier.study").joinpath(f"{name}.toml").read_bytes()
