"""Finding the columns that the user names, and reading them as numbers."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from ecofrontier.data.errors import DataError, counted, suggestion
from ecofrontier.lp.problem import Flags, Floats

Names = str | Sequence[str]
# Says which row a position is, in the user's terms: "Datong in 2014".
Describe = Callable[[int], str]


def as_names(names: Names) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


def require_table(frame: object) -> None:
    if not isinstance(frame, pd.DataFrame):
        raise DataError(
            f"The data must be a pandas DataFrame, not {type(frame).__name__}. "
            "Read a file with ecofrontier.read_table(path)."
        )
    if len(frame) == 0:
        raise DataError("The table has no rows.")


def find_column(frame: pd.DataFrame, name: str, role: str) -> str:
    """The label of the one column that `name` means. `role` is the keyword that gave the name."""
    labels = frame.columns.tolist()
    matches = [label for label in labels if label == name]
    if not matches:
        raise DataError(f'{role}: the table has no column "{name}". {suggestion(name, labels)}')
    if len(matches) > 1:
        raise DataError(f'{role}: the table has {len(matches)} columns named "{name}". Rename one.')
    return matches[0]


def cells(wrong: Flags, describe: Describe, shown: Callable[[int], object] | None = None) -> str:
    """Where a column is wrong: "for Datong in 2014 (-3.2), and in 2 more rows"."""
    first, count = int(wrong.argmax()), int(wrong.sum())
    value = f" ({shown(first)})" if shown else ""
    more = f", and in {counted(count - 1, 'more row')}" if count > 1 else ""
    return f"for {describe(first)}{value}{more}"


def numbers(frame: pd.DataFrame, name: str, describe: Describe) -> Floats:
    """A column as finite numbers, or an error that names the cells that are not."""
    column = frame[name]
    if column.dtype.kind in "mM":
        raise DataError(f"{name} holds dates or times, not numbers. Format the column as numbers.")
    parsed = column if column.dtype.kind in "fiub" else pd.to_numeric(column, errors="coerce")
    values = parsed.to_numpy(dtype=float, na_value=np.nan)
    if np.isfinite(values).all():
        return values
    missing = column.isna().to_numpy()
    unreadable = ~np.isfinite(values) & ~missing
    problems = []
    if missing.any():
        problems.append(
            f"{name} is missing {cells(missing, describe)}. Fill those cells or remove those rows."
        )
    if unreadable.any():
        where = cells(unreadable, describe, lambda row: f'"{column.iloc[row]}"')
        problems.append(f"{name} is not a number {where}. Correct those cells.")
    raise DataError(*problems)
