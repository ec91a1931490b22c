"""A trained network as plain numbers."""

from typing import Literal, Self

import numpy as np
import pandas as pd
from pydantic import model_validator

from ecofrontier.lp.problem import Floats
from ecofrontier.neural.trained import Array, Stored, Trained, matrix_of


class Network(Stored):
    """f(x) = target_centre + target_scale (v tanh(W z + b) + u z + c), z = (x - centre) / scale."""

    centre: Array
    scale: Array
    input_weights: Array  # W, a row for each hidden unit
    hidden_biases: Array  # b
    output_weights: Array  # v
    skip_weights: Array  # u
    output_bias: float  # c
    target_centre: float
    target_scale: float

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        by_input = {part.shape for part in (self.centre, self.scale, self.skip_weights)}
        by_unit = {part.shape for part in (self.hidden_biases, self.output_weights)}
        shape = self.input_weights.shape
        if len(shape) != 2 or by_unit != {shape[:1]} or by_input != {shape[1:]}:
            raise ValueError("the network's weights do not fit together")
        finite = np.isfinite([self.output_bias, self.target_centre, self.target_scale]).all()
        if not finite or (self.scale <= 0).any():
            raise ValueError("the network's scales must be positive and its numbers finite")
        return self

    def predict(self, X: Floats) -> Floats:
        """The network's output for each row of X, in the target's own units."""
        z = (X - self.centre) / self.scale
        units = np.tanh(z @ self.input_weights.T + self.hidden_biases)
        output = units @ self.output_weights + z @ self.skip_weights + self.output_bias
        return self.target_centre + self.target_scale * output

    def slopes(self, X: Floats) -> Floats:
        """The derivative of the output by each input, at each row of X."""
        units = np.tanh((X - self.centre) / self.scale @ self.input_weights.T + self.hidden_biases)
        scaled = ((1 - units**2) * self.output_weights) @ self.input_weights + self.skip_weights
        return scaled * self.target_scale / self.scale


class RegressorModel(Trained):
    """A fitted `NetworkRegressor`. Columns without names are called x0, x1 and so on."""

    kind: Literal["network"] = "network"
    inputs: tuple[str, ...]
    network: Network

    @model_validator(mode="after")
    def _names_fit(self) -> Self:
        if len(self.inputs) != len(self.network.centre):
            raise ValueError("the inputs do not match the network")
        return self

    def predict(self, frame: pd.DataFrame | Floats) -> Floats:
        if isinstance(frame, np.ndarray) and frame.shape[1:] == (len(self.inputs),):
            frame = pd.DataFrame(frame, columns=self.inputs)
        return self.network.predict(matrix_of(frame, self.inputs, "inputs"))

    def table(self, frame: pd.DataFrame) -> pd.DataFrame:
        return pd.DataFrame({"predicted": self.predict(frame)}, index=frame.index)
