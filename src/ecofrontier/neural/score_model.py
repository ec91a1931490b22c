"""A trained score network, with the frontier that gives the exact score beside each prediction."""

from typing import Literal

import numpy as np
import pandas as pd

from ecofrontier.data.columns import cells, data_row
from ecofrontier.data.errors import DataError
from ecofrontier.dea.evaluation import STATUSES
from ecofrontier.dea.model import Disposability, Measure, Model, Orientation, Returns
from ecofrontier.dea.outside import score_against
from ecofrontier.dea.projections import words_for
from ecofrontier.lp.problem import Flags, Floats, Integers
from ecofrontier.neural.network import Network
from ecofrontier.neural.trained import Array, Stored, Trained, matrix_of


class Features(Stored):
    """How rows become the network's inputs, and its output a score."""

    typical: Array  # each variable's usual size
    logs: bool
    sizeless: bool  # under constant returns a score ignores a row's size, so that is divided out
    timed: bool  # if each period has its own frontier, the network is told which one applies

    def of(self, values: Floats, frontiers: Integers) -> Floats:
        features = values / self.typical
        if self.sizeless:
            features = features / features.mean(axis=1, keepdims=True).clip(min=1e-300)
        if self.logs:  # a logarithm that passes through zero
            features = np.arcsinh(features * 1000)
        return np.column_stack([features, frontiers]) if self.timed else features

    def to_target(self, scores: Floats) -> Floats:
        return np.log(np.maximum(scores, 1e-4)) if self.logs else scores

    def to_scores(self, output: Floats) -> Floats:
        return np.exp(output) if self.logs else output


class ScoreModel(Trained):
    kind: Literal["score_network"] = "score_network"
    variables: tuple[str, ...]
    counts: tuple[int, int, int]
    measure: Measure
    rts: Returns
    orientation: Orientation
    disposability: Disposability
    reference: Array  # the rows of the latest frontier
    latest: int  # the number of the latest frontier that the networks were taught
    features: Features
    networks: tuple[Network, ...]
    lowest: Array  # of each variable in the training rows
    highest: Array

    def predict(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Each row's `predicted` score, with the exact DEA `score` against the latest frontier.

        Both are above 1 beyond that frontier. `outside_training` marks rows with a variable
        outside the range of the training rows.
        """
        values = matrix_of(frame, self.variables, "the model")
        wrong = (values < 0) & (self.reference >= 0).all(axis=0)
        for i in np.flatnonzero(wrong.any(axis=0))[:1]:
            where = cells(wrong[:, i], data_row, values[:, i].item)
            raise DataError(f"{self.variables[i]} is negative {where}. Correct those cells.")
        model = Model(
            self.measure,
            self.rts,
            self.orientation,
            "global",
            False,
            self.disposability,
            self.counts,
        )
        exact = score_against(self.reference, model, values)
        columns = {
            "predicted": self.scores(values, np.full(len(values), self.latest)),
            "score": exact.score,
            "status": words_for(exact.outcome, STATUSES),
            "outside_training": self.outside(values),
        }
        return pd.DataFrame(columns, index=frame.index)

    def table(self, frame: pd.DataFrame) -> pd.DataFrame:
        return self.predict(frame)

    def scores(self, values: Floats, frontiers: Integers) -> Floats:
        inputs = self.features.of(values, frontiers)
        outputs = [network.predict(inputs) for network in self.networks]
        return self.features.to_scores(np.mean(outputs, axis=0))

    def outside(self, values: Floats) -> Flags:
        return np.asarray(((values < self.lowest) | (values > self.highest)).any(axis=1))
