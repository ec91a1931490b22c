"""The neural frontier: its error against known frontiers, its intervals' coverage, and its time.

The part `stoned` needs ECOFRONTIER_STONED, an interpreter with pystoned, and ipopt on the PATH.
"""

import os
import subprocess
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import samples
from harness import Peers, command_line, duration, print_table, timed

import ecofrontier as ef
from ecofrontier.neural.frontier.evidence import intervals
from ecofrontier.neural.frontier.posterior import default_steps
from ecofrontier.neural.frontier.training import Method, Rows, dea_scores, train
from ecofrontier.simulation.frontiers import UNSEEN, Simulated, simulate

NOISES = (0.0, 0.1)
SEEDS, FEWER_SEEDS, STONED_SEEDS = range(100, 120), range(100, 103), range(100, 102)

# CNLS with multiplicative errors, lifted by the method of moments. "local" keeps it off the web.
STONED = """
import sys, numpy as np
from pystoned import CNLS, StoNED, constant as c
data = np.load(sys.argv[1])
model = CNLS.CNLS(data[:, -1], data[:, :-1], cet=c.CET_MULT, fun=c.FUN_PROD, rts=c.RTS_VRS)
model.optimize(email=c.OPT_LOCAL, solver="ipopt")
shift = StoNED.StoNED(model).get_unconditional_expected_inefficiency(c.RED_MOM)
np.save(sys.argv[1], np.ravel(model.get_frontier()) * np.exp(shift))
"""


class Trial:
    """One simulated sample, and each method's mean squared error at its rows."""

    def __init__(self, simulated: Simulated) -> None:
        self.panel, self.rows = simulated.panel, Rows.of(simulated.panel)
        self.truth = simulated.frontier[self.rows.positions]
        self.efficiency = simulated.efficiency[self.rows.positions]
        self.y = self.rows.y[:, 0]
        self.dea = self.y / dea_scores(self.rows, self.rows)

    def error(self, frontier: np.ndarray) -> float:
        return float(np.nanmean((frontier - self.truth) ** 2))

    def neural(self, method: Method = "monotone") -> float:
        """What `neural_frontier` trains, without its held-out comparison."""
        steps = 1000 if method == "paper" else default_steps(len(self.y))
        self.model, self.converged = train(self.rows, method, None, steps, 0)
        return self.error(self.model.predict(self.panel.frame)["y"].to_numpy()[self.rows.positions])

    def coverage(self) -> list[float]:
        found, true = intervals(self.model, self.rows, 0), self.efficiency
        rank = pd.Series(true).rank(ascending=False)
        return [
            np.mean((found["lower"] <= true) & (true <= found["upper"])),
            np.mean((found["rank_lower"] <= rank) & (rank <= found["rank_upper"])),
        ]

    def corrected(self, replications: int = 100) -> float:
        """DEA less its bias, by Simar and Wilson's (1998) smoothed bootstrap."""
        rng, rows, n = np.random.default_rng(0), self.rows, len(self.y)
        distance = self.dea / self.y
        mirrored = np.append(distance, 2 - distance)
        spread = min(mirrored.std(), np.subtract(*np.quantile(mirrored, [0.75, 0.25])) / 1.34)
        width = 0.9 * (spread or mirrored.std()) * n**-0.2
        drawn = rng.choice(mirrored, (replications, n)) + rng.normal(0, width, (replications, n))
        drawn = 1 + np.abs(drawn - 1) / np.sqrt(1 + width**2 / mirrored.var())
        # Each replication is a period, and its own frontier.
        frame = pd.DataFrame(np.tile(rows.x, (replications, 1)), columns=self.panel.inputs).assign(
            y=(self.dea / drawn).ravel(),
            unit=np.tile(np.arange(n), replications),
            draw=np.repeat(np.arange(replications), n),
        )
        panel = ef.Panel(frame, unit="unit", period="draw", inputs=self.panel.inputs, outputs=["y"])
        found = ef.efficiency(panel, model="radial", orientation="output", frontier="period")
        again = (frame["y"] / found.scores["score"]).to_numpy().reshape(replications, n)
        return self.error(2 * self.dea - again.mean(axis=0))

    def stoned(self) -> float:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "data.npy")
            np.save(path, np.hstack([self.rows.x, self.rows.y]))
            command = [os.environ["ECOFRONTIER_STONED"], "-c", STONED, str(path)]
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
            return self.error(np.load(path))


def gains(seeds: range, methods: dict, names: tuple[str, ...] = tuple(UNSEEN)) -> None:
    """DEA's mean squared error over each method's: above 1 is better than DEA."""

    def rows() -> Iterator[list[str]]:
        found = []
        for name in names:
            for noise in NOISES:
                trials = [Trial(simulate(UNSEEN[name], noise=noise, seed=s)) for s in seeds]
                dea = np.mean([trial.error(trial.dea) for trial in trials])
                found.append([dea / np.mean(list(map(m, trials))) for m in methods.values()])
                yield [name, f"{noise:g}", *(f"{gain:.1f}x" for gain in found[-1])]
        concave = np.repeat([UNSEEN[name].concave for name in names], len(NOISES))
        for label, part in (("all", np.log(found)), ("concave", np.log(found)[concave])):
            yield [
                f"Geometric mean, {label}",
                "",
                *(f"{g:.1f}x" for g in np.exp(part.mean(axis=0))),
            ]

    print_table([f"Design ({len(seeds)} seeds)", "Noise", *methods], rows())


def accuracy() -> None:
    covered = []

    def neural(trial: Trial) -> float:
        error = trial.neural()
        covered.append([*trial.coverage(), trial.converged])
        return error

    gains(SEEDS, {"Neural frontier": neural})
    shares = np.reshape(covered, (len(UNSEEN), len(NOISES), len(SEEDS), 3)).mean(axis=2)
    print_table(
        ["Noise", "Efficiency inside its 95% interval", "Rank inside", "Converged"],
        (
            [f"{noise:g}", *(f"{s.mean():.1%} (worst design {s.min():.0%})" for s in part.T)]
            for noise, part in zip(NOISES, shares.transpose(1, 0, 2), strict=True)
        ),
    )


def speed(peers: Peers | None) -> None:
    x, y, _ = samples.simulate(2000, 1, 3, 2).arrays()
    theirs = peers.run("dealib_radial", x=x, y=y, slacks=False) if peers else None
    rows = []
    for shape in ((100, 1, 3, 1, 0), (285, 15, 3, 1, 2), (285, 15, 4, 2, 3)):
        panel = samples.simulate(*shape).panel()
        seconds = timed(lambda panel=panel: ef.neural_frontier(panel)).seconds
        peer = (
            [duration(theirs.seconds), f"{theirs.seconds / seconds:.1f}x"] if theirs else ["", ""]
        )
        rows.append([f"{len(panel):,}", str(len(panel.variables)), duration(seconds), *peer])
    print_table(["Rows", "Variables", "ecofrontier", "dealib, 2,000 units", "Ratio"], rows)


if __name__ == "__main__":
    warnings.simplefilter("ignore", ef.DataWarning)
    peers, parts = command_line(__doc__, ["accuracy", "baselines", "stoned", "speed"])
    if "accuracy" in parts:
        accuracy()
    if "baselines" in parts:
        paper = {"Paper's network": lambda trial: trial.neural("paper")}
        gains(
            FEWER_SEEDS, {"Neural frontier": Trial.neural, "Corrected DEA": Trial.corrected} | paper
        )
    if "stoned" in parts and "ECOFRONTIER_STONED" in os.environ:
        some = ("CES, 3 inputs",)  # each fit is slow
        gains(STONED_SEEDS, {"Neural frontier": Trial.neural, "StoNED": Trial.stoned}, some)
    if "speed" in parts:
        speed(peers)
