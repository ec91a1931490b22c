"""The peers' fits of a 5-5-1 network. This file runs in their interpreter, without ecofrontier.

Each starts from the given weights and stops at the given mean squared error. SciPy gets the
analytic Jacobian, and PyTorch works in double precision.
"""

import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from time import process_time

import numpy as np

HIDDEN, EPOCHS = 5, 1000


class Reached(Exception):
    pass


def scipy_fit(method: str, x: np.ndarray, y: np.ndarray, start: np.ndarray, goal: float) -> float:
    from scipy.optimize import least_squares

    ones = np.ones((len(x), 1))
    x, end, loss = np.hstack([x, ones]), -HIDDEN - 1, [np.inf]

    def errors(w: np.ndarray) -> np.ndarray:
        e = np.tanh(x @ w[:end].reshape(HIDDEN, -1).T) @ w[end:-1] + w[-1] - y
        loss[0] = min(loss[0], e @ e / len(e))
        if loss[0] <= goal:
            raise Reached
        return e

    def jacobian(w: np.ndarray) -> np.ndarray:
        a = np.tanh(x @ w[:end].reshape(HIDDEN, -1).T)
        first = ((1 - a * a) * w[end:-1])[:, :, None] * x[:, None, :]
        return np.hstack([first.reshape(len(x), -1), a, ones])

    with suppress(Reached):
        least_squares(errors, start, jacobian, method=method, x_scale=1.0, max_nfev=EPOCHS)
    return loss[0]


def torch_fit(x: np.ndarray, y: np.ndarray, start: np.ndarray, goal: float) -> float:
    import torch
    import torch_levenberg_marquardt as tlm

    layers = torch.nn.Linear(x.shape[1], HIDDEN), torch.nn.Tanh(), torch.nn.Linear(HIDDEN, 1)
    model, first = torch.nn.Sequential(*layers).double(), start[: -HIDDEN - 1].reshape(HIDDEN, -1)
    weights = np.r_[first[:, :-1].ravel(), first[:, -1], start[-HIDDEN - 1 :]]
    torch.nn.utils.vector_to_parameters(torch.tensor(weights), model.parameters())
    module = tlm.training.LevenbergMarquardtModule(model, solve_method="cholesky")
    inputs, targets = torch.tensor(x), torch.tensor(y[:, None])
    for _ in range(EPOCHS):
        _, loss, stop, _ = module.training_step(inputs, targets)
        if stop or float(loss) <= goal:
            break
    return float(loss)


def measured(fit: Callable[[], float]) -> tuple[float, float]:
    """The least processor time of five calls, and the loss."""
    times = []
    for _ in range(5):
        start = process_time()
        loss = fit()
        times.append(process_time() - start)
    return min(times), loss


def main(given: str, answered: str) -> None:
    fits = [partial(scipy_fit, "trf"), partial(scipy_fit, "lm"), torch_fit]
    with np.load(given) as arrays:
        parts = ("x", "y", "start", "goal")
        cases = [[arrays[f"{p}{k}"] for p in parts] for k in range(len(arrays) // len(parts))]
    found = np.full((len(cases), len(fits), 2), np.nan)
    for k, (x, y, start, goal) in enumerate(cases):
        for j, fit in enumerate(fits):
            if j != 1 or len(y) >= len(start):  # MINPACK refuses fewer rows than weights
                found[k, j] = measured(partial(fit, x, y, start, float(goal)))
    np.save(answered, found)


if __name__ == "__main__":
    main(*sys.argv[1:])
