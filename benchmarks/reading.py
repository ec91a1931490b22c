"""`read_table` beside plain `pandas.read_csv`, on clean and messy files of simulated numbers."""

import tempfile
import tracemalloc
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from harness import command_line, duration, print_table, timed

from ecofrontier import read_table

HEADER = ("File", "Rows", "read_table", "read_csv", "Time ratio", "Memory ratio")
AMOUNTS = ["capital", "labour", "energy", "gdp", "so2"]
KINDS = ("clean", "yearbook", "european", "flagged")


def write(kind: str, rows: int, path: Path) -> tuple[pd.DataFrame, dict[str, Any]]:
    """The true amounts, and the least that pandas must be told to get through the file."""
    random = np.random.default_rng(0)
    amounts = pd.DataFrame(random.lognormal(6, 1, (rows, 5)).round(3), columns=AMOUNTS)
    place, year = np.divmod(np.arange(rows), 20)
    table = amounts.assign(city=[f"city{k}" for k in place], year=2000 + year)
    table = table[["city", "year", *AMOUNTS]]
    if kind == "yearbook":
        table["city"] = table["city"].str.replace("city", "城 市")
        table["year"] = table["year"].astype(str) + "年"
        table["so2"] = amounts["so2"] = amounts["so2"].mask(random.random(rows) < 0.05)
        text = f"城市数据\n\n{table.to_csv(index=False, na_rep='-')}注：模拟数据。\n"
        path.write_bytes(text.encode("gbk"))
        return amounts, {"encoding": "gbk", "skiprows": 2}
    if kind == "european":
        table.to_csv(path, index=False, sep=";", decimal=",")
        return amounts, {"sep": ";", "decimal": ","}
    if kind == "flagged":
        table["gdp"] = [f"{v:,}{'' if k % 50 else ' p'}" for k, v in enumerate(table["gdp"])]
    table.to_csv(path, index=False)
    return amounts, {}


def peak(call: Callable[[], Any]) -> int:
    tracemalloc.start()
    call()
    most = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return most


def measure(kind: str, rows: int, path: Path) -> list[str]:
    amounts, options = write(kind, rows, path)
    calls = (lambda: read_table(path), lambda: pd.read_csv(path, **options))
    ours, theirs = (timed(call, budget=0) for call in calls)
    np.testing.assert_array_equal(ours.answer[AMOUNTS], amounts)
    memory = f"{peak(calls[0]) / peak(calls[1]):.1f}x" if rows <= 100_000 else ""
    times = [duration(ours.seconds), duration(theirs.seconds)]
    return [kind, f"{rows:,}", *times, f"{ours.seconds / theirs.seconds:.1f}x", memory]


def results(kinds: list[str]) -> Iterator[list[str]]:
    with tempfile.TemporaryDirectory() as folder:
        for kind in kinds:
            for rows in (100_000, 1_000_000):
                yield measure(kind, rows, Path(folder, "table.csv"))


if __name__ == "__main__":
    print_table(HEADER, results(command_line(__doc__, KINDS)[1]))
