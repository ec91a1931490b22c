"""The columns of a regression, read from a table and checked."""

from collections.abc import Mapping
from itertools import combinations_with_replacement

import numpy as np
import pandas as pd

from ecofrontier.data.columns import Describe, Names, as_names, cells, find_column, numbers
from ecofrontier.data.errors import DataError, Problems, listing
from ecofrontier.lp.problem import Floats

INTERCEPT = "intercept"


def read_columns(
    frame: pd.DataFrame, names: Names, role: str, describe: Describe, logs: bool = False
) -> dict[str, Floats]:
    """The named columns, or their logarithms, under the names of their terms."""
    problems, columns = Problems(), {}
    if not as_names(names):
        problems.add(f"{role} is empty. Name at least one column.")
    for name in as_names(names):
        with problems.collect():
            label = find_column(frame, name, role)
            values = numbers(frame, label, describe)
            if logs and values.min() <= 0:
                raise DataError(
                    f"{label} is not positive {cells(values <= 0, describe, values.item)}, so it "
                    "has no logarithm. Correct those cells, or leave form out if the columns are "
                    "logarithms already."
                )
            term = f"ln({label})" if logs else str(label)
            if term in columns:
                raise DataError(f"{label} is named twice in {role}. Keep one.")
            columns[term] = np.log(values) if logs else values
    problems.raise_any()
    return columns


def translog(logs: Mapping[str, Floats]) -> dict[str, Floats]:
    """With the logarithms centred, first-order terms are elasticities at the geometric mean."""
    terms = {name: values - values.mean() for name, values in logs.items()}
    for first, second in combinations_with_replacement(logs, 2):
        product = terms[first] * terms[second]
        if first == second:
            terms[f"0.5 {first}^2"] = product / 2
        else:
            terms[f"{first} * {second}"] = product
    return terms


def design(columns: Mapping[str, Floats], role: str, intercept: bool = True) -> Floats:
    """The columns side by side, or an error that names one that adds nothing to the others."""
    matrix = np.column_stack(list(columns.values()))
    if intercept:
        matrix = np.column_stack([np.ones(len(matrix)), matrix])
    names = ["a constant"] * intercept + list(columns)
    new = np.abs(np.diag(np.linalg.qr(matrix, mode="r")))
    for i in np.flatnonzero(new <= 1e-9 * np.linalg.norm(matrix, axis=0)[: len(new)]):
        cause = f"follows exactly from {listing(names[:i])}"
        if np.ptp(matrix[:, i]) == 0:
            cause = "is the same in every row"
        raise DataError(f"{role}: {names[i]} {cause}. Remove it, or correct its cells.")
    return matrix


def fits_exactly(y: Floats, x: Floats) -> bool:
    basis = np.linalg.qr(x)[0]
    return bool(np.linalg.norm(y - basis @ (basis.T @ y)) <= 1e-9 * np.linalg.norm(y))
