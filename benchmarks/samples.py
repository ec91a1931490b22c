"""Simulated panels of any shape, for timing."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

import ecofrontier as ef


@dataclass(frozen=True)
class Sample:
    """A table in order of period, and its columns' roles."""

    frame: pd.DataFrame
    inputs: list[str]
    outputs: list[str]
    bads: list[str]
    periods: int

    def panel(self) -> ef.Panel:
        roles = {"inputs": self.inputs, "outputs": self.outputs, "bads": self.bads}
        return ef.Panel(
            self.frame, unit="city", period="year" if self.periods > 1 else None, **roles
        )

    def arrays(self) -> tuple[np.ndarray, ...]:
        """The inputs, the outputs and the bads."""
        return tuple(
            self.frame[names].to_numpy() for names in (self.inputs, self.outputs, self.bads)
        )


def simulate(units: int, periods: int, inputs: int, outputs: int, bads: int = 0) -> Sample:
    """Cobb-Douglas units of log-normal size and mix, half-normal waste and 2% yearly progress."""
    rng = np.random.default_rng(1)

    def spread(count: int, between: float, within: float) -> np.ndarray:
        lasting = rng.normal(0, between, (units, count))
        return np.exp(lasting + rng.normal(0, within, (periods, units, count))).reshape(-1, count)

    year = np.repeat(np.arange(periods), units)[:, None]
    x = 100 * spread(1, 0.7, 0.05) * spread(inputs, 0.4, 0.1)
    activity = np.exp(0.9 * np.log(x).mean(axis=1, keepdims=True))
    mix = spread(outputs, 0.4, 0.1)
    mix /= np.linalg.norm(mix, axis=1, keepdims=True)
    y = activity * mix * 1.02**year * np.exp(-np.abs(np.log(spread(1, 0.3, 0.1))))
    b = activity * spread(bads, 0.5, 0.15) * 0.98**year if bads else x[:, :0]
    counts = {"x": inputs, "y": outputs, "b": bads}
    names = [[f"{letter}{i + 1}" for i in range(count)] for letter, count in counts.items()]
    frame = pd.DataFrame(np.hstack([x, y, b]), columns=[name for role in names for name in role])
    frame["city"] = [f"City {i + 1}" for i in range(units)] * periods
    frame["year"] = 2005 + year
    return Sample(frame, *names, periods)
