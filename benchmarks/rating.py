"""The rating's error on held-out rows, beside ridge regression's and the paper's protocol's."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from harness import SHARED, command_line, duration, print_table, timed
from sklearn.datasets import make_friedman1, make_friedman2

import ecofrontier as ef
from ecofrontier.neural.rating_methods import PAPER, learn, ridge_predictions
from ecofrontier.simulation.villages import INDICATORS, simulate_plans

REAL = {"attitude": "rating", "USJudgeRatings": "RTEN", "Sake": "taste"}
HEADER = ("Data", "Rows", "RMSE", "Over ridge's", "Paper's over ours")


def rated(past: np.ndarray, scores: np.ndarray, new: np.ndarray, seed: int) -> np.ndarray:
    """What `rating` predicts. Its cross-validation cannot change a linear fit, so that skips it."""
    fitted = ef.NetworkRegressor(seed=seed).fit(past, scores)
    if fitted.hidden_ == 0:
        return fitted.predict(new)
    names = [f"x{k}" for k in range(past.shape[1])]
    frame = pd.DataFrame(past, columns=names).assign(y=scores)
    result = ef.rating(frame, indicators=names, target="y", seed=seed)
    return result.predict(pd.DataFrame(new, columns=names))


def errors(X: np.ndarray, y: np.ndarray, rows: int, seed: int) -> np.ndarray:
    """The MSE after the first `rows` of the default, ridge regression and the paper's protocol."""
    past, scores, new = X[:rows], y[:rows], X[rows:]
    predicted = [
        rated(past, scores, new, seed),
        ridge_predictions(past, scores, new),
        learn(past, scores, "paper", PAPER, seed).network.predict(new),
    ]
    return np.mean((predicted - y[rows:]) ** 2, axis=1)


def line(name: str, rows: int, mse: list[np.ndarray]) -> list[str]:
    ours, ridge, paper = np.sqrt(np.mean(mse, axis=0))
    return [name, str(rows), f"{ours:.3g}", f"{ours / ridge:.2f}x", f"{paper / ours:.2f}x"]


def real(splits: int = 40) -> Iterator[list[str]]:
    for name, target in REAL.items():
        frame = pd.read_csv(SHARED / "panels" / "ratings" / f"{name}.csv").drop(columns="id")
        X, y = frame.drop(columns=target).to_numpy(float), frame[target].to_numpy(float)
        orders = [np.random.default_rng(seed).permutation(len(y)) for seed in range(splits)]
        for rows in (15, min(30, len(y) - 5)):
            yield line(name, rows, [errors(X[o], y[o], rows, k) for k, o in enumerate(orders)])


def nonlinear(seeds: int = 10) -> Iterator[list[str]]:
    def villages(seed: int) -> tuple[np.ndarray, np.ndarray]:
        plans = simulate_plans(600, seed)
        return plans[list(INDICATORS)].to_numpy(), plans["true_score"].to_numpy()

    designs = {
        "Friedman 1": lambda seed: make_friedman1(600, 5, random_state=seed),
        "Friedman 2": lambda seed: make_friedman2(600, random_state=seed),
        "Villages": villages,
    }
    for name, design in designs.items():
        mse = []
        for seed in range(seeds):
            X, y = design(seed)
            noise = np.random.default_rng(1000 + seed).normal(0, 0.02 * y.std(), len(y))
            mse.append(errors(X, y + noise, 100, seed))
        yield line(f"{name}, simulated", 100, mse)


def whole() -> Iterator[list[str]]:
    for rows, seeds in ((18, 12), (80, 4)):
        inside = []
        for seed in range(seeds):
            past, new = simulate_plans(rows, seed), simulate_plans(500, 1000 + seed)
            table = ef.rating(past, indicators=INDICATORS, target="score", new=new).ratings
            inside.append(new["score"].between(table["lower"], table["upper"]).mean())
        took = timed(lambda past=past: ef.rating(past, indicators=INDICATORS, target="score"), 0)
        yield [str(rows), duration(took.seconds), f"{np.mean(inside):.1%}"]


if __name__ == "__main__":
    _, parts = command_line(__doc__, ("real", "nonlinear", "whole"))
    if "real" in parts:
        print_table(HEADER, real())
    if "nonlinear" in parts:
        print_table(HEADER, nonlinear())
    if "whole" in parts:
        print_table(("Simulated plans", "One call of rating", "In the 90% interval"), whole())
