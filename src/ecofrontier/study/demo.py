"""The demo: simulated data, and the study file that analyses them."""

from importlib.resources import files
from pathlib import Path

from ecofrontier.report.spreadsheets import csv_bytes
from ecofrontier.simulation.province import simulate_province
from ecofrontier.simulation.villages import simulate_plans
from ecofrontier.study.publishing import write_new


def write_demo(folder: Path, rural: bool = False) -> Path:
    """Write the demo's inputs into `folder`, and return the study file's path."""
    write_new(folder, _villages() if rural else _province())
    return folder / "study.toml"


def _province() -> dict[str, bytes]:
    return {"simulated_cities.csv": csv_bytes(simulate_province()), "study.toml": _study("demo")}


def _villages() -> dict[str, bytes]:
    new = simulate_plans(12, seed=1, first=81).drop(columns=["score", "true_score"])
    return {
        "simulated_plans.csv": csv_bytes(simulate_plans()),
        "simulated_new_plans.csv": csv_bytes(new),
        "study.toml": _study("rural"),
    }


def _study(name: str) -> bytes:
    return files("ecofrontier.study").joinpath(f"{name}.toml").read_bytes()
