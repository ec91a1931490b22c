"""Writing small studies for tests."""

import subprocess
import sys

from ecofrontier.simulation.province import simulate_province

DATA = """
[data]
file = "cities.csv"
unit = "city"
period = "year"
inputs = ["capital", "labour"]
outputs = ["gdp"]
bads = ["so2"]
"""
ROLES = {
    "unit": "city",
    "period": "year",
    "inputs": ["capital", "labour"],
    "outputs": ["gdp"],
    "bads": ["so2"],
}


def cities():
    return simulate_province(cities=14, years=4, seed=3)


def write_study(folder, steps="[efficiency]", frame=None, data=DATA):
    (cities() if frame is None else frame).to_csv(folder / "cities.csv", index=False)
    path = folder / "study.toml"
    path.write_text(f"{data}\n{steps}\n", encoding="utf-8")
    return path


def command(*arguments, **options):
    words = [sys.executable, "-m", "ecofrontier", *map(str, arguments)]
    return subprocess.run(words, capture_output=True, text=True, check=False, **options)


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def squares(count=14, across=4):
    """The cities as a grid of squares, each a degree wide."""
    import geopandas
    import shapely

    cells = [divmod(number, across) for number in range(count)]
    shapes = [shapely.box(110 + x, 35 + y, 111 + x, 36 + y) for y, x in cells]
    names = [f"City {number + 1:02}" for number in range(count)]
    return geopandas.GeoDataFrame({"city": names}, geometry=shapes, crs=4326)
