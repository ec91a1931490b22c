"""Simulated panels whose true scores are known under every measure, for checking intervals."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd
from scipy.special import ndtr

from ecofrontier.data.panel import Panel
from ecofrontier.dea.model import Model
from ecofrontier.dea.outside import score_against
from ecofrontier.lp.problem import Floats

_LOW, _HIGH = 1.0, 10.0
_GRID_POINTS = 20_000


@dataclass(frozen=True)
class Economy:
    """Cobb-Douglas units with half-normal waste, whose inputs and bads are uniform from 1 to 10.

    Best practice gives an output vector of length (geometric mean of the inputs and bads) to the
    power `returns`, times `progress` each period. A unit's size, mix and waste persist over time.
    """

    units: int = 100
    periods: int = 1
    inputs: int = 1
    outputs: int = 1
    bads: int = 0
    returns: float = 0.5
    wasted: Literal["input", "output"] = "output"
    waste: float = 0.3  # the half-normal's scale, in logs
    progress: float = 1.02
    persistence: float = 0.9  # the share of each variance that belongs to the unit

    def draw(self, seed: int) -> Panel:
        """A panel whose column `true_efficiency` is the radial score in the row's own period."""
        rng = np.random.default_rng(seed)

        def normal(count: int) -> Floats:
            lasting = rng.normal(0, self.persistence**0.5, (self.units, count))
            passing = rng.normal(0, (1 - self.persistence) ** 0.5, (self.periods, *lasting.shape))
            return (lasting + passing).reshape(-1, count)

        period = np.repeat(np.arange(self.periods), self.units)
        used = _LOW + (_HIGH - _LOW) * ndtr(normal(self.inputs + self.bads))
        mix = 0.1 + ndtr(normal(self.outputs))
        made = self._best(used, period) * mix / np.linalg.norm(mix, axis=1, keepdims=True)
        efficiency = np.exp(-self.waste * np.abs(normal(1)))
        if self.wasted == "input":
            used = used / efficiency
        else:
            made = made * efficiency
        counts = {"inputs": self.inputs, "bads": self.bads, "outputs": self.outputs}
        roles = {role: [f"{role[:-1]}{i + 1}" for i in range(n)] for role, n in counts.items()}
        frame = pd.DataFrame(
            np.hstack([used, made]), columns=[name for names in roles.values() for name in names]
        ).assign(
            unit=np.tile([f"Unit {i + 1}" for i in range(self.units)], self.periods),
            year=2001 + period,
            true_efficiency=efficiency[:, 0],
        )
        return Panel(
            frame,
            unit="unit",
            period="year" if self.periods > 1 else None,
            inputs=roles["inputs"],
            outputs=roles["outputs"],
            bads=roles["bads"],
        )

    def true_scores(self, values: Floats, model: Model) -> Floats:
        """Scores against a fine grid on the true frontier of the last period, for one output."""
        count = self.inputs + self.bads
        axis = np.geomspace(_LOW, _HIGH, round(_GRID_POINTS ** (1 / max(count, 2))))
        used = np.stack(np.meshgrid(*[axis] * count), axis=-1).reshape(-1, count)
        made = self._best(used, np.full(len(used), self.periods - 1))
        grid = np.hstack([used[:, : self.inputs], made, used[:, self.inputs :]])
        return np.minimum(score_against(grid, replace(model, frontier="global"), values).score, 1.0)

    def _best(self, used: Floats, period: np.ndarray) -> Floats:
        return (np.exp(self.returns * np.log(used).mean(axis=1)) * self.progress**period)[:, None]
