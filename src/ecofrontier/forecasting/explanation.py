"""Which regions and variables drove one forecast, and whether hiding them really moves it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ecofrontier.data.columns import matching
from ecofrontier.data.errors import DataError, suggestion
from ecofrontier.data.keys import Keys, labelled
from ecofrontier.data.result import Result
from ecofrontier.data.seeds import require_seed
from ecofrontier.data.wording import say
from ecofrontier.forecasting.autoregression import Autoregression
from ecofrontier.forecasting.history import History
from ecofrontier.forecasting.network import Network, Residuals
from ecofrontier.lp.problem import Floats

HIDDEN, _DRAWS = 3, 30  # series or ties that a fidelity test hides, and its random masks


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class ForecastExplanation(Result):
    """The result of `Forecast.explain`. Its tables are described in docs/forecast.md."""

    drivers: pd.DataFrame
    links: pd.DataFrame
    fidelity: pd.DataFrame
    change: float  # forecast for the first period: in logs if `relative`, or else in own units
    shared: float  # the part of it that is no single series'
    relative: bool


@dataclass(frozen=True, eq=False)
class Explainer:
    """What the last origin's forecast for the first period was made of."""

    keys: Keys
    variables: Sequence[str]
    history: History
    changes: Mapping[str, Floats]  # by method, each (units, variables)
    weights: Mapping[str, Floats]  # by method, for each variable
    autoregression: Autoregression | None
    network: Network | None

    def explain(self, unit: Any, variable: str, seed: int) -> ForecastExplanation:
        require_seed(seed)
        u, v = _position(self.keys.units, unit, "unit"), _position(self.variables, variable)
        past, unit, variable = self.history, self.keys.units[u], self.variables[v]
        if past.lag[u, v] or not past.begun[-1, u, v]:
            raise DataError(
                f"{variable} is missing for {unit} in the last period, so its forecast is not of "
                "one step, and cannot be explained. Fill that cell, or choose another."
            )
        size = 1.0 if past.logged[u, v] else past.size[u, v]
        size *= self._share_kept(u, v)
        weights = {name: size * w[v] * ~past.still[u, v] for name, w in self.weights.items()}
        parts = self._linear_parts(u, v, weights)
        rng, tests = np.random.default_rng(seed), []
        ends, strength = np.zeros((0, 2), int), np.zeros(0)

        def effect(mask: Floats, linear: Floats = parts) -> float:
            return float(linear.ravel() @ mask + gain * output(mask))

        gain, output = 0.0, lambda _: 0.0
        if self.network is not None and weights.get("sclstm"):
            from ecofrontier.graph.sclstm_explainers import Probe

            probe, gain = Probe.of(self.network.fit, u, v), weights["sclstm"] * past.noise[u, v]
            series, edges = probe.whole

            def output(mask: Any) -> float:
                return float(probe.output(mask.reshape(series.shape), edges))

            parts = parts + gain * np.asarray(probe.integrated_gradients())
            if len(edges):
                ends, strength = np.asarray(probe.operator.edges), np.array(probe.edge_mask(HIDDEN))
                moved = _fidelity(lambda m: gain * float(probe.output(series, m)), strength, rng)
                tests.append(("ties", *moved))
        tests.insert(0, ("series", *_fidelity(effect, np.abs(parts).ravel(), rng)))
        order = np.argsort(-np.abs(parts), axis=None, kind="stable")[: np.count_nonzero(parts)]
        rows, columns = np.unravel_index(order, parts.shape)
        drivers = {
            "variable": np.array(self.variables, object)[columns],
            "contribution": parts[rows, columns],
            "share": np.abs(parts[rows, columns]) / (np.abs(parts).sum() or 1),
        }
        strongest = np.argsort(-strength, kind="stable")[:20]
        tied = [self.keys.units.take(side) for side in ends[strongest].T]
        change = float(sum(weights[name] * self.changes[name][u, v] for name in weights))
        return ForecastExplanation(
            name=say(
                "What drove the forecast of {variable} for {unit}", variable=variable, unit=unit
            ),
            settings={"unit": unit, "variable": variable, "seed": seed},
            drivers=labelled({self.keys.unit: self.keys.units.take(rows)}, drivers),
            links=pd.DataFrame({"one": tied[0], "other": tied[1], "mask": strength[strongest]}),
            fidelity=pd.DataFrame(tests, columns=["hidden", "count", "explained", "random"]),
            change=change,
            shared=change - float(parts.sum()),
            relative=bool(past.logged[u, v]),
        )

    def _share_kept(self, u: int, v: int) -> float:
        """How much of the methods' change the variable's bounds allow. All parts shrink alike."""
        past = self.history
        free = sum(weight[v] * self.changes[name][u, v] for name, weight in self.weights.items())
        kept = (past.scale(past.restore(past.levels[-1] + free)) - past.levels[-1])[u, v]
        return float(np.clip(kept / free, 0, 1)) if free else 1.0

    def _linear_parts(self, u: int, v: int, weights: Mapping[str, float]) -> Floats:
        """Each series' part in all but the network's residual, with fitted constants held."""
        parts = np.zeros(self.history.noise.shape)
        for name, weight in weights.items():
            if name == "autoregression" and self.autoregression is not None:
                parts[:, v] += weight * self.autoregression.contributions(u, v)
            elif name != "sclstm":
                parts[u, v] += weight * self.changes[name][u, v]
            elif self.network is not None and isinstance(self.network.coding, Residuals):
                parts[u, v] += weight * self.network.coding.baseline[u, v]
            else:
                raise DataError('Only the network\'s form "residual" can be explained.')
        return parts


def _fidelity(
    effect: Callable[[Floats], float], strength: Floats, rng: np.random.Generator
) -> tuple[int, float, float]:
    """How far hiding the strongest few moves the forecast, and hiding as many at random.

    They are hidden in turn, since together a rise and a fall would cancel.
    """
    count = min(HIDDEN, int(np.count_nonzero(strength)))
    whole, places = effect(np.ones(len(strength))), np.arange(len(strength))

    def moved(hidden: Any) -> float:
        return sum(abs(effect(np.where(places == one, 0.0, 1.0)) - whole) for one in hidden)

    chance = [moved(rng.choice(len(strength), count, replace=False)) for _ in range(_DRAWS)]
    return count, moved(np.argsort(-strength)[:count]), float(np.mean(chance))


def _position(labels: Any, name: Any, role: str = "variable") -> int:
    found = matching(labels, name)
    if len(found) != 1:
        raise DataError(f'The forecast has no {role} "{name}". {suggestion(name, labels)}')
    return list(labels).index(found[0])
