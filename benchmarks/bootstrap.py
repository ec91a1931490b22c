"""Measures `bootstrap`: coverage and the test's errors by simulation, then speed and memory."""

import tracemalloc
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from time import perf_counter
from typing import Any

import numpy as np
from harness import Peers, agreement, command_line, duration, print_table, timed
from samples import simulate

import ecofrontier as ef
from ecofrontier.dea.model import Model, choose_model
from ecofrontier.simulation.coverage import Economy

Rows = Iterator[list[str]]
REPLICATIONS = 200  # for each simulated panel
FIRST_SEED = 1000
METHODS = ("subsampling", "smoothed")
OUTPUT, SBM = {"orientation": "output"}, {"model": "sbm"}
SIMPLE = Economy()
WIDE = Economy(inputs=3, outputs=2, returns=0.8, wasted="input")
GREEN = Economy(inputs=2, bads=1, returns=0.8)
PROVINCE = Economy(units=34, periods=6, inputs=3, bads=1, returns=0.8)


def shape(economy: Economy) -> str:
    return (
        f"{economy.units} x {economy.periods}; {economy.inputs}, {economy.outputs}, {economy.bads}"
    )


def runs(economy: Economy, trials: int, draws: int = REPLICATIONS, **options: Any) -> Iterator[Any]:
    for seed in range(FIRST_SEED, FIRST_SEED + trials):
        yield ef.bootstrap(economy.draw(seed), replications=draws, seed=seed, **options)


def model_of(result: Any, **changed: Any) -> Model:
    names = ("model", "rts", "orientation", "frontier", "super_efficiency", "disposability")
    return choose_model(result.panel, **{name: result.settings[name] for name in names} | changed)


def methods(options: dict[str, str]) -> tuple[str, ...]:
    return METHODS[:1] if "model" in options else METHODS


def holds(lower: Any, upper: Any, truth: Any) -> np.ndarray:
    return np.asarray((lower <= truth + 1e-9) & (truth <= upper + 1e-9))


def with_error(shares: Any) -> str:
    return f"{np.mean(shares):.1%} ± {100 * np.std(shares) / (len(shares) - 1) ** 0.5:.1f}"


def coverage() -> Rows:
    for name, economy, options, trials in (
        ("Radial, output", SIMPLE, OUTPUT, 100),
        ("Radial, input", replace(SIMPLE, wasted="input"), {}, 100),
        ("Radial, output", replace(SIMPLE, units=30), OUTPUT, 100),
        ("Radial, CRS", replace(SIMPLE, returns=1), {"rts": "crs"}, 200),
        ("Radial, input", WIDE, {}, 20),
        ("SBM", GREEN, SBM, 12),
        ("SBM", PROVINCE, SBM, 8),
        ("SBM", replace(PROVINCE, bads=3), SBM, 5),
    ):
        for method in methods(options):
            found = []
            for result in runs(economy, trials, method=method, productivity=False, **options):
                table, truth = result.scores, result.panel.frame["true_efficiency"].to_numpy()
                if options is SBM:
                    truth = economy.true_scores(result.panel.values, model_of(result))
                found.append(
                    [
                        holds(table["lower"], table["upper"], truth).mean(),
                        (table["upper"] - table["lower"]).mean(),
                        *(((table[c] - truth) ** 2).mean() for c in ("score", "corrected")),
                    ]
                )
            held, width, raw, corrected = np.array(found).T
            errors = f"{raw.mean() ** 0.5:.3f} to {corrected.mean() ** 0.5:.3f}"
            yield [name, shape(economy), method, with_error(held), f"{width.mean():.3f}", errors]


def indices() -> Rows:
    simple = Economy(units=50, periods=3, inputs=2, returns=1)
    for name, economy, options, trials in (
        ("Global Malmquist", simple, OUTPUT, 30),
        ("Malmquist", simple, OUTPUT | {"frontier": "period"}, 30),
        ("Global SBM", replace(GREEN, units=34, periods=4, returns=1), SBM, 15),
    ):
        for method in methods(options):
            found = []
            for result in runs(economy, trials, method=method, rts="crs", **options):
                panel = result.panel
                earlier, later = panel.keys.links()
                level = panel.frame["true_efficiency"].to_numpy()
                level = level * economy.progress**panel.keys.period_codes
                if options is SBM:
                    level = economy.true_scores(panel.values, model_of(result))
                logs = np.log(level[later] / level[earlier])
                truths = logs, logs.reshape(economy.periods - 1, -1).mean(axis=1), logs.mean()
                tables = result.changes, result.by_period, result.overall
                found.append(
                    [
                        holds(table["tfp_lower"], table["tfp_upper"], np.exp(truth)).mean()
                        for table, truth in zip(tables, truths, strict=True)
                    ]
                    + [(result.changes["tfp_upper"] - result.changes["tfp_lower"]).mean()]
                )
            *held, width = np.array(found).T
            yield [name, shape(economy), method, *map(with_error, held), f"{width.mean():.3f}"]


def returns() -> Rows:
    for name, economy, options, trials in (
        ("Radial, output", SIMPLE, OUTPUT, 60),
        ("Radial, input", WIDE, {}, 60),
        ("SBM; outputs wasted", replace(GREEN, units=34, periods=3), SBM, 60),
        ("SBM; inputs wasted", replace(GREEN, units=34, periods=3, wasted="input"), SBM, 60),
        ("Radial, input; outputs wasted", replace(WIDE, wasted="output"), {}, 30),
        ("Radial, output; inputs wasted", replace(SIMPLE, wasted="input"), OUTPUT, 30),
    ):
        rejected = []
        for power in (1.0, 0.8, 0.5):
            varied = replace(economy, returns=power)
            results = runs(varied, trials, 39, productivity=False, **options)
            rejected.append(np.mean([r.returns_to_scale["rejected"].item() for r in results]))
        yield [name, shape(economy), str(trials), *(f"{share:.0%}" for share in rejected)]


def speed(peers: Peers | None) -> Rows:
    sample = simulate(285, 1, 3, 2)
    x, y, _ = sample.arrays()
    theirs = peers.run("dealib_radial", x=x, y=y, slacks=False) if peers else None

    def scores(method: Any) -> Any:
        return ef.bootstrap(sample.panel(), method=method).scores["score"].to_numpy()

    for method in METHODS:
        ours = timed(partial(scores, method))
        peer = ["not run", ""]
        if theirs:
            peer = [duration(theirs.seconds), f"{ours.seconds / theirs.seconds:.2f}"]
        yield [method, duration(ours.seconds), *peer, "2.5 at most", agreement(ours, theirs)]


def panels() -> Rows:
    ef.efficiency(simulate(30, 1, 1, 1).panel())  # loads the compiled code
    for units, periods in ((34, 10), (285, 15)):
        panel, start = simulate(units, periods, 3, 1, 3).panel(), perf_counter()
        indexed = ef.bootstrap(panel, model="sbm").settings["productivity"]
        yield [f"{units} x {periods}", "yes" if indexed else "no", duration(perf_counter() - start)]


def memory() -> Rows:
    ef.efficiency(simulate(30, 1, 1, 1).panel())
    for units, replications in ((285, 500), (285, 2000), (285, 8000), (1140, 2000)):
        panel = simulate(units, 1, 3, 2).panel()
        tracemalloc.start()
        ef.bootstrap(panel, replications=replications)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        yield [f"{units:,}", f"{replications:,}", f"{peak / 1e6:.0f} MB"]


def main() -> None:
    design = ("Model", "Units x periods; in, good, bad")
    tables = {
        "coverage": ((*design, "Method", "Coverage", "Width", "Error, corrected"), coverage),
        "indices": ((*design, "Method", "Changes", "Periods", "Overall", "Width"), indices),
        "returns": ((*design, "Panels", "Returns 1", "0.8", "0.5"), returns),
        "speed": (
            ("Method", "ecofrontier", "One dealib fit", "Ratio", "Target", "Scores"),
            lambda: speed(peers),
        ),
        "panels": (("SBM; 3 in, 1 good, 3 bad", "With indices", "Time"), panels),
        "memory": (("Units", "Replications", "Peak memory"), memory),
    }
    peers, parts = command_line(__doc__, list(tables))
    for part in parts:
        header, rows = tables[part]
        print_table(header, rows())


if __name__ == "__main__":
    main()
