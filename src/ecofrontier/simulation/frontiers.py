"""Simulated units below a known production frontier."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from ecofrontier.data.panel import Panel
from ecofrontier.lp.problem import Floats


class Design(NamedTuple):
    """A frontier over inputs that are uniform from `low` to `high`."""

    inputs: int
    frontier: Callable[[Floats], Floats]
    low: float = 1.0
    high: float = 10.0
    exponential: bool = False  # waste is exponential with mean 0.2, not half-normal with scale 0.3
    concave: bool = True


class Simulated(NamedTuple):
    panel: Panel
    frontier: Floats  # each row's true attainable output
    efficiency: Floats


def cobb_douglas(*elasticities: float) -> Callable[[Floats], Floats]:
    return lambda x: np.prod(x ** np.array(elasticities), axis=1)


# The designs on which the neural frontier's priors were chosen.
DEVELOPMENT = {
    "Logarithmic, 1 input": Design(1, lambda x: 3 + np.log(x[:, 0])),
    "Saturating, 1 input": Design(1, lambda x: 1 - np.exp(-x[:, 0] / 3)),
    "Leontief, 2 inputs": Design(2, lambda x: np.minimum(x[:, 0], 1.5 * x[:, 1]) ** 0.7),
    "Additive, 2 inputs": Design(2, lambda x: np.sqrt(x[:, 0]) + np.log1p(x[:, 1])),
    "Cobb-Douglas, 3 inputs": Design(3, cobb_douglas(0.4, 0.25, 0.15)),
    "Cobb-Douglas, 6 inputs": Design(6, cobb_douglas(0.25, 0.2, 0.15, 0.1, 0.1, 0.05)),
    "Fixed cost, 1 input": Design(1, lambda x: (x[:, 0] - 1) ** 0.8, low=1.1, concave=False),
}
# The designs that played no part in that choice.
UNSEEN = {
    "Square root, 1 input": Design(1, cobb_douglas(0.5), 5, 15, exponential=True),
    "Quadratic, 1 input": Design(1, lambda x: x[:, 0] * (24 - x[:, 0])),
    "Translog, 2 inputs": Design(
        2, lambda x: cobb_douglas(0.5, 0.35)(x) * np.exp(-0.04 * (np.log(x) ** 2).sum(axis=1))
    ),
    "CES, 3 inputs": Design(3, lambda x: (x**-1.0 @ [0.5, 0.3, 0.2]) ** -0.85),
    "Two sectors, 4 inputs": Design(
        4, lambda x: cobb_douglas(0.5, 0.3, 0, 0)(x) + cobb_douglas(0, 0, 0.2, 0.4)(x)
    ),
    "Sum of powers, 5 inputs": Design(
        5, lambda x: (x ** np.linspace(0.3, 0.9, 5)).sum(axis=1), exponential=True
    ),
    "Log of a sum, 6 inputs": Design(6, lambda x: np.log1p(x @ np.linspace(0.02, 0.2, 6))),
    "Fixed cost, 2 inputs": Design(
        2, lambda x: (cobb_douglas(0.6, 0.4)(x) - 1.8) ** 0.7, low=2, concave=False
    ),
    "S-shaped, 1 input": Design(1, lambda x: 1 / (1 + (4 / x[:, 0]) ** 3), concave=False),
}


def simulate(design: Design, *, units: int = 100, noise: float = 0.0, seed: int = 0) -> Simulated:
    """Inputs x1, x2, ... and an output y = frontier * exp(normal noise - waste)."""
    rng = np.random.default_rng(seed)
    x = rng.uniform(design.low, design.high, (units, design.inputs))
    waste = rng.exponential(0.2, units) if design.exponential else abs(rng.normal(0, 0.3, units))
    frontier, names = design.frontier(x), [f"x{j + 1}" for j in range(design.inputs)]
    frame = pd.DataFrame(x, columns=names).assign(
        y=frontier * np.exp(rng.normal(0, noise, units) - waste),
        unit=[f"Unit {i + 1}" for i in range(units)],
    )
    panel = Panel(frame, unit="unit", inputs=names, outputs=["y"])
    return Simulated(panel, frontier, np.exp(-waste))
