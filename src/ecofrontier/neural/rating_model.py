"""A learned rating, as it is saved and applied to new plans."""

from typing import Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from ecofrontier.lp.problem import Floats
from ecofrontier.neural.network import Network
from ecofrontier.neural.trained import Array, Trained, matrix_of


def stretch(X: Floats, network: Network, precision: Floats, middle: Floats) -> Floats:
    """sqrt(1 + leverage): how much less certain a rating is, the further from the past plans."""
    z = (X - middle) / network.scale
    return np.sqrt(1 + np.abs(((z @ precision) * z).sum(axis=1)))


class RatingModel(Trained):
    kind: Literal["rating"] = "rating"
    indicators: tuple[str, ...]
    target: str
    network: Network
    lowest: Array  # of each indicator among the past plans
    highest: Array
    middle: Array
    precision: Array  # of the indicators, for `stretch`
    margin: float = Field(ge=0, allow_inf_nan=False)  # half the interval's width at `middle`
    confidence: float = Field(gt=0, lt=1)

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        count = len(self.indicators)
        parts = (self.lowest, self.highest, self.middle, self.network.centre)
        if {part.shape for part in parts} != {(count,)} or self.precision.shape != (count, count):
            raise ValueError("the indicators do not match the network")
        return self

    def predict(self, frame: pd.DataFrame) -> Floats:
        return self.network.predict(matrix_of(frame, self.indicators, "indicators"))

    def table(self, frame: pd.DataFrame) -> pd.DataFrame:
        """`rating`, its interval, and whether an indicator is `outside` the past plans' range."""
        X = matrix_of(frame, self.indicators, "indicators")
        rating = self.network.predict(X)
        margin = self.margin * stretch(X, self.network, self.precision, self.middle)
        columns = {"rating": rating, "lower": rating - margin, "upper": rating + margin}
        outside = ((self.lowest > X) | (self.highest < X)).any(axis=1)
        return pd.DataFrame(columns | {"outside": outside}, index=frame.index)
