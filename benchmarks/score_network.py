"""The score network's errors on real panels, beside the paper's method and a regression."""

from time import perf_counter

import pandas as pd
from harness import SHARED, command_line, duration, print_table

import ecofrontier as ef

PROVINCES = "china-provinces/province_balanced_2005_2016.csv"
INPUTS = ["capital", "labour", "energy"]
# The first two were looked at while choosing the defaults, and the others were not.
CASES = {
    "provinces": (PROVINCES, "province", INPUTS, "gdp", ["co2"], {}),
    "provinces-3-bads": (PROVINCES, "province", INPUTS, "gdp", ["co2", "so2", "wastewater"], {}),
    "provinces-no-bads": (PROVINCES, "province", INPUTS, "gdp", [], {}),
    "provinces-sbm-vrs": (
        PROVINCES,
        "province",
        INPUTS,
        "gdp",
        ["co2"],
        {"model": "sbm", "rts": "vrs"},
    ),
    "us-states": ("us-states/produc.csv", "state", ["pcap", "pc", "emp"], "gsp", [], {}),
}


def rows(case: str) -> list[list[str]]:
    file, unit, inputs, output, bads, options = CASES[case]
    table = ef.read_table(SHARED / "panels" / file)
    panel = ef.Panel(table, unit=unit, period="year", inputs=inputs, outputs=output, bads=bads)
    found = []
    for method, seeds in (("augmented", range(2, 12)), ("paper", range(3))):
        start = perf_counter()
        results = [ef.score_network(panel, method=method, seed=seed, **options) for seed in seeds]
        seconds = (perf_counter() - start) / len(seeds)
        errors = pd.DataFrame([result.comparison.iloc[0, 1:] for result in results])
        spans = [
            f"{errors[name].median():.1%} ({errors[name].max():.1%})"
            for name in ("training_largest", "test_mean")
        ]
        linear = f"{results[0].comparison['test_mean'][1]:.1%}"
        found.append([case, method, *spans, linear, duration(seconds)])
    return found


if __name__ == "__main__":
    _, cases = command_line(__doc__, list(CASES))
    header = [
        "Panel",
        "Method",
        "Largest training error",
        "Mean later error",
        "Regression's",
        "Time",
    ]
    print_table(header, (row for case in cases for row in rows(case)))
