"""The report of 296 real cities: what its exports cost, its size, and how soon it can be used."""

import argparse
import shutil
import tempfile
from pathlib import Path
from statistics import median
from time import perf_counter

from harness import SHARED
from playwright.sync_api import sync_playwright

import ecofrontier as ef

STUDY = """
[data]
file = "FOLDER/city_gdp_co2_2000_2023.csv"
regions = "FOLDER/cities.geojson"
unit = "adcode"
period = "year"
group = "province"

[derive.formulas]
log_gdp = "ln(gdp_real)"
carbon_intensity = "ln(co2_edgar_t / gdp_real)"

[drop_incomplete]

[efficiency]
inputs = ["co2_edgar_t"]
outputs = ["gdp_real"]

[productivity]
inputs = ["co2_edgar_t"]
outputs = ["gdp_real"]

[composite_index]
positive = ["log_gdp", "tertiary_share"]
negative = ["carbon_intensity"]
subsystems = { economy = ["log_gdp", "tertiary_share"], ecology = ["carbon_intensity"] }

[coordination]
systems = ["composite_index.ecology", "composite_index.economy"]

[disparity]
value = "coordination.coordination"

[autocorrelation]
value = "coordination.coordination"

[report]
"""
EXPORTS = {
    "First run, to load the code": "figures = []\nword = false",
    "No figure files, no Word file": "figures = []\nword = false",
    "SVG only": 'figures = ["svg"]\nword = false',
    "SVG, PDF, PNG and Word (default)": "",
}


def time_exports(folder: Path) -> None:
    text = STUDY.replace("FOLDER", (SHARED / "panels/china-cities").as_posix())
    print("| Exports | Whole study |\n|---|---|")
    for label, keys in EXPORTS.items():
        (folder / "study.toml").write_text(text + keys, "utf-8")
        start = perf_counter()
        ef.run_study(folder / "study.toml", out=folder, fresh=True)
        print(f"| {label} | {perf_counter() - start:.1f} s |", flush=True)
    print(f"\n{len(list(folder.glob('figures/*.png')))} figures")
    for name in ("report.html", "report.docx"):
        print(f"{name}: {(folder / name).stat().st_size / 1e6:.1f} MB")


def time_opening(report: Path) -> None:
    """Usable: the page has loaded, and the last chart is drawn after a jump to it."""
    usable, drawn = [], []
    with sync_playwright() as playwright:
        chromium = shutil.which("chromium") or shutil.which("google-chrome")
        browser = playwright.chromium.launch(executable_path=chromium)
        for _ in range(3):
            page = browser.new_page(offline=True)
            start = perf_counter()
            page.goto(report.as_uri())
            page.evaluate("[...document.querySelectorAll('.chart')].at(-1).scrollIntoView()")
            page.locator(".chart").last.locator("svg").wait_for(state="attached")
            usable.append(perf_counter() - start)
            page.wait_for_selector("body[data-drawn]")
            drawn.append(perf_counter() - start)
            page.close()
    print(f"Usable after {median(usable):.1f} s, and every chart drawn after {median(drawn):.1f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, help="a folder in which to keep the results")
    with tempfile.TemporaryDirectory() as scratch:
        out = (parser.parse_args().out or Path(scratch)).resolve()
        out.mkdir(parents=True, exist_ok=True)
        time_exports(out)
        time_opening(out / "report.html")
