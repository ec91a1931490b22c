"""The demo: simulated data, and the study file that analyses them."""

from importlib.resources import files
from pathlib import Path

from ecofrontier.report.spreadsheets import csv_bytes
from ecofrontier.simulation.province import simulate_province
from ecofrontier.study.publishing import write_new


def write_demo(folder: Path) -> Path:
    """Write the demo's inputs into `folder`, and return the study file's path."""
    inputs = {
        "simulated_cities.csv": csv_bytes(simulate_province()),
        "study.toml": files("ecofrontier.study").joinpath("demo.toml").read_bytes(),
    }
    write_new(folder, inputs)
    return folder / "study.toml"
