"""One Levenberg-Marquardt fit of a 5-5-1 network, from the same start to the same loss.

--peers names an interpreter with scipy, torch and torch-levenberg-marquardt. Times are
processor times, so set OMP_NUM_THREADS=1.
"""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from harness import duration, print_table
from training_peers import HIDDEN, measured

from ecofrontier import NetworkRegressor
from ecofrontier.neural.training.runs import Rows, nguyen_widrow

SIZES, SEEDS = (18, 100, 1000, 5000), 11
PEERS = ("SciPy trf", "SciPy lm", "torch-levenberg-marquardt")


def case(rows: int, seed: int) -> dict[str, np.ndarray]:
    """Standardised rows from a random network of three units. The goal is 1.1 times the noise."""
    random = np.random.default_rng([rows, seed])
    x = random.uniform(-1, 1, (rows, 5))
    truth = np.tanh(x @ random.normal(size=(5, 3)) + random.normal(0, 0.5, 3)).sum(axis=1)
    noise = random.normal(0, 0.03 * truth.std(), rows)
    x, y = (x - x.mean(axis=0)) / x.std(axis=0), truth + noise
    goal, y = 1.1 * np.mean(noise**2) / y.var(), (y - y.mean()) / y.std()
    start = nguyen_widrow(Rows.of(x, y).x, HIDDEN, False, np.random.default_rng([0, HIDDEN]))
    return {"x": x, "y": y, "start": start, "goal": goal}


def ours(x: np.ndarray, y: np.ndarray, goal: float) -> NetworkRegressor:
    estimator = NetworkRegressor(HIDDEN, trainer="lm", goal=goal, restarts=1, validation_share=0)
    return estimator.fit(x, y)


def theirs(python: str, cases: list[dict[str, np.ndarray]]) -> np.ndarray:
    """Seconds and loss by case and peer."""
    with tempfile.TemporaryDirectory() as folder:
        given, answered = Path(folder, "given.npz"), Path(folder, "answered.npy")
        np.savez(given, **{f"{n}{k}": v for k, one in enumerate(cases) for n, v in one.items()})
        script = Path(__file__).with_name("training_peers.py")
        subprocess.run([python, script, given, answered], check=True)
        return np.load(answered)


def main(python: str) -> None:
    cases = [case(rows, seed) for rows in SIZES for seed in range(SEEDS)]
    found = []
    for one in cases:
        seconds, fitted = measured(partial(ours, one["x"], one["y"], one["goal"]))
        found.append([(seconds, np.mean((fitted.predict(one["x"]) - one["y"]) ** 2))])
    both = np.concatenate([found, theirs(python, cases)], axis=1)
    goals = np.array([one["goal"] for one in cases])[:, None]
    times = np.where(both[..., 1] <= goals * (1 + 1e-9), both[..., 0], np.inf)
    table = []
    for rows, block in zip(SIZES, times.reshape(len(SIZES), SEEDS, -1), strict=True):
        medians = np.median(block, axis=0)
        cells = [duration(t) if np.isfinite(t) else "no fit" for t in medians]
        reached = f"{np.isfinite(block[:, 0]).sum()} of {SEEDS}"
        table.append([f"{rows:,}", *cells, f"{medians[1:].min() / medians[0]:.1f}x", reached])
    print_table(["Rows", "ecofrontier", *PEERS, "Ratio (target 3x)", "Goal reached"], table)


if __name__ == "__main__":
    if sys.argv[1:2] != ["--peers"]:
        sys.exit(__doc__)
    main(sys.argv[2])
