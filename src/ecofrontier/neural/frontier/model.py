"""A trained frontier as plain numbers, and its predictions."""

from typing import Literal, Self

import numpy as np
import pandas as pd
from pydantic import model_validator

from ecofrontier.data.columns import cells, data_row, find_column, matching
from ecofrontier.data.errors import Problems
from ecofrontier.lp.problem import Floats
from ecofrontier.neural.frontier.network import HEAD, KNOTS, SCALARS, headroom
from ecofrontier.neural.network import Network
from ecofrontier.neural.trained import Array, Stored, Trained, matrix_of

BAND = (0.025, 0.975)
_CHUNK = 10_000


def logarithms(x: Floats, offsets: Floats, typical: Floats) -> Floats:
    return np.clip(np.log(np.maximum((x + offsets) / typical, 1e-300)), -40, 40)


def log_mix(mix: Floats) -> Floats:
    return np.log(mix, out=np.full_like(mix, -np.inf), where=mix > 0)


def polar(y: Floats, scales: Floats) -> tuple[Floats, Floats]:
    """Each row's length and mix of scaled outputs. A row with no output has an even mix."""
    length = np.linalg.norm(y / scales, axis=1)
    even = np.full(y.shape, y.shape[1] ** -0.5)
    return length, np.divide(y / scales, length[:, None], out=even, where=length[:, None] > 0)


def features(x: Floats, mix: Floats) -> Floats:
    """What the paper's network reads: the inputs, and the mix if there are several outputs."""
    return np.hstack([x, mix]) if mix.shape[1] > 1 else x


class Ensemble(Stored):
    """Monotone networks drawn from the posterior. Their arrays have a row for each network."""

    offsets: Array  # added to each input: positive where the training rows had zeros
    typical: Array  # the geometric mean of each input, after its offset
    scalars: dict[str, Array]
    elasticities: Array  # (networks, knots)
    biases: Array  # (networks, hidden)
    powers: Array  # (networks, hidden)
    input_shares: Array  # (networks, hidden, inputs)
    output_shares: Array  # (networks, outputs)

    @classmethod
    def of(cls, weights: Floats, hidden: int, offsets: Floats, typical: Floats) -> Self:
        ends = np.cumsum([HEAD, KNOTS, hidden, hidden, hidden * len(typical)])
        scalars, elasticities, biases, powers, shares, outputs = np.split(weights, ends, axis=1)
        return cls(
            offsets=offsets,
            typical=typical,
            scalars=dict(zip(SCALARS, scalars.T, strict=True)),
            elasticities=elasticities,
            biases=biases,
            powers=powers,
            input_shares=shares.reshape(len(weights), hidden, -1),
            output_shares=outputs,
        )

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        # Compiled code does not check its indices, so a damaged file must stop here.
        shape = self.input_shares.shape
        if not (
            len(shape) == 3
            and min(shape) > 0
            and {name: v.shape for name, v in self.scalars.items()}
            == dict.fromkeys(SCALARS, shape[:1])
            and self.offsets.shape == self.typical.shape == shape[2:]
            and self.biases.shape == self.powers.shape == shape[:2]
            and self.elasticities.shape == (shape[0], KNOTS)
            and self.output_shares.shape[:-1] == shape[:1]
        ):
            raise ValueError("the networks' weights do not fit together")
        positive = (self.typical, self.elasticities, self.powers, self.input_shares)
        if any((part <= 0).any() for part in (*positive, self.output_shares)):
            raise ValueError("the networks' shares, powers and elasticities must be positive")
        return self

    def log_lengths(self, x: Floats, mix: Floats) -> Floats:
        """(networks, rows): the logarithm of the attainable length along each row's mix."""
        weights = np.column_stack(
            [
                *(self.scalars[name] for name in SCALARS),
                *(self.elasticities, self.biases, self.powers),
                self.input_shares.reshape(len(self.biases), -1),
                self.output_shares,
            ]
        )
        logs = logarithms(x, self.offsets, self.typical)
        return headroom(weights, self.biases.shape[1], logs, log_mix(mix))


class FrontierModel(Trained):
    """A trained `neural_frontier`: an `ensemble` of monotone networks, or the paper's `network`."""

    kind: Literal["neural_frontier"] = "neural_frontier"
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    bads: tuple[str, ...]
    lowest: Array  # of each input and bad in training
    highest: Array
    output_scales: Array
    ensemble: Ensemble | None = None
    network: Network | None = None

    @model_validator(mode="after")
    def _names_fit(self) -> Self:
        m, s = len(self.inputs + self.bads), len(self.outputs)
        fits = self.lowest.shape == self.highest.shape == (m,) and self.output_scales.shape == (s,)
        if self.ensemble and not self.network:
            fits &= (len(self.ensemble.typical), self.ensemble.output_shares.shape[1]) == (m, s)
        elif self.network and not self.ensemble:
            fits &= len(self.network.centre) == m + s * (s > 1)
        else:
            fits = False
        if not (fits and s and (self.output_scales > 0).all()):
            raise ValueError("the variables do not match the frontier")
        return self

    def lengths(self, x: Floats, mix: Floats) -> Floats:
        """The attainable length of the scaled outputs along each row's mix."""
        if self.network:
            length = self.network.predict(features(x, mix))
            return np.where(length > 0, length, np.nan)
        assert self.ensemble
        parts = [slice(start, start + _CHUNK) for start in range(0, len(x), _CHUNK)]
        logs = [self.ensemble.log_lengths(x[part], mix[part]).mean(axis=0) for part in parts]
        return np.exp(np.concatenate(logs))

    def predict(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The best attainable outputs for each row's inputs and bads.

        With several good outputs the frame needs those too: they grow in proportion.
        """
        x, y = self._read(frame, outputs=len(self.outputs) > 1)
        mix = polar(y, self.output_scales)[1]
        best = self.lengths(x, mix)[:, None] * mix * self.output_scales
        return pd.DataFrame(best, columns=self.outputs, index=frame.index)

    def table(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Attainable outputs, the score of each row with outputs, and which rows extrapolate."""
        table = self.predict(frame)
        scored = all(matching(frame.columns, name) for name in self.outputs)
        filled = np.zeros(len(frame), bool)
        if scored:  # plans often leave their outputs empty
            labels = [find_column(frame, name, "outputs") for name in self.outputs]
            filled = frame[labels].notna().all(axis=1).to_numpy()
            frame = frame.copy()
            frame[labels] = frame[labels].astype(object).where(frame[labels].notna(), 0)
        x, y = self._read(frame, outputs=scored)
        best = np.linalg.norm(table.to_numpy() / self.output_scales, axis=1)
        table = table.rename(columns="attainable_{}".format)
        if filled.any():
            table["score"] = np.where(filled, polar(y, self.output_scales)[0] / best, np.nan)
        return table.assign(outside_range=((x < self.lowest) | (x > self.highest)).any(axis=1))

    def _read(self, frame: pd.DataFrame, outputs: bool) -> tuple[Floats, Floats]:
        names = self.inputs + self.bads + (self.outputs if outputs else ())
        values, problems = matrix_of(frame, names, "the frontier's variables"), Problems()
        for name, column in zip(names, values.T, strict=True):
            if column.min() < 0:
                where = cells(column < 0, data_row)
                problems.add(f"{name} is negative {where}. A frontier needs zero or more.")
        problems.raise_any()
        x, y = np.hsplit(values, [len(self.lowest)])
        return x, y if outputs else np.ones((len(x), 1))
