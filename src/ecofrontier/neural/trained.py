"""The base of everything that has been learned and can be saved: plain numbers and names."""

from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict, PlainSerializer, PlainValidator

from ecofrontier.data.columns import data_row, find_column, numbers, require_table
from ecofrontier.data.errors import Problems
from ecofrontier.lp.problem import Floats


def _finite(value: Any) -> Floats:
    try:
        array = np.array(value, dtype=float)
    except TypeError as error:
        raise ValueError("expected numbers") from error
    if not np.isfinite(array).all():
        raise ValueError("expected finite numbers")
    return array


Array = Annotated[Floats, PlainValidator(_finite), PlainSerializer(lambda array: array.tolist())]


class Stored(BaseModel):
    """Part of a saved model. Its fields are the file format: see docs/saved-models.md."""

    model_config = ConfigDict(extra="forbid", frozen=True)


class Trained(Stored):
    """What `save` writes and `load` returns. Each kind has a field `kind` with its own literal."""

    def predict(self, frame: pd.DataFrame) -> Any:
        """The same as the `predict` of the result that it came from."""
        raise NotImplementedError

    def table(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Everything that the model can say of each row, under the frame's index."""
        raise NotImplementedError


def matrix_of(frame: pd.DataFrame, names: tuple[str, ...], role: str) -> Floats:
    """The named columns as numbers, or an error that lists every faulty one."""
    require_table(frame)
    problems, columns = Problems(), []
    for name in names:
        with problems.collect():
            label = find_column(frame, name, role)
            columns.append(numbers(frame, label, data_row))
    problems.raise_any()
    return np.column_stack(columns)
