"""Finding the columns that the user names, and reading them as numbers."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ecofrontier.data.errors import DataError, counted, suggestion
from ecofrontier.data.wording import say, typed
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
        raise DataError(say("The table has no rows."))


def folded(name: object) -> str:
    """A name without its case, its spacing and the width of its characters."""
    plain = unicodedata.normalize("NFKC", str(name)).casefold()
    return re.sub(r"[\s_\u200b-\u200d\u2060\ufeff]", "", plain)


def matching(labels: Iterable[Any], name: object) -> list[Any]:
    """The labels that `name` can mean: those equal to it, or else those equal when `folded`."""
    labels = list(labels)
    exact = [label for label in labels if label == name]
    return exact or [label for label in labels if folded(label) == folded(name)]


def find_column(frame: pd.DataFrame, name: str, role: str) -> str:
    """The label of the one column that `name` means. `role` is the keyword that gave the name."""
    labels = frame.columns.tolist()
    matches = matching(labels, name)
    if len(matches) == 1:
        return matches[0]
    parts = {"role": typed(role), "name": typed(name)}
    if matches:
        raise DataError(
            say(
                '{role}: the table has {count} columns named "{name}". Rename one.',
                count=len(matches),
                **parts,
            )
        )
    hint = suggestion(name, labels)
    raise DataError(say('{role}: the table has no column "{name}". {hint}', hint=hint, **parts))


def data_row(row: int) -> str:
    """A `Describe` for rows that have no keys to go by."""
    return say("data row {number}", number=row + 1)


def cells(wrong: Flags, describe: Describe, shown: Callable[[int], object] | None = None) -> str:
    """Where a column is wrong: "for Datong in 2014 (-3.2), and in 2 more rows"."""
    first, count = int(wrong.argmax()), int(wrong.sum())
    value = say(" ({shown})", shown=typed(shown(first))) if shown else ""
    more = say(", and in {rows}", rows=counted(count - 1, "more row")) if count > 1 else ""
    return say("for {place}{value}{more}", place=describe(first), value=value, more=more)


def numbers(frame: pd.DataFrame, name: str, describe: Describe, gaps: bool = False) -> Floats:
    """A column as finite numbers, or an error that names the cells that are not.

    With `gaps`, a missing cell is NaN.
    """
    column = frame[name]
    if column.dtype.kind in "mM":
        raise DataError(
            say(
                "{name} holds dates or times, not numbers. Format the column as numbers.",
                name=typed(name),
            )
        )
    parsed = column if column.dtype.kind in "fiub" else pd.to_numeric(column, errors="coerce")
    values = parsed.to_numpy(dtype=float, na_value=np.nan)
    if np.isfinite(values).all():
        return values
    missing = column.isna().to_numpy()
    unreadable = ~np.isfinite(values) & ~missing
    problems = []
    if missing.any() and not gaps:
        problems.append(
            say(
                "{name} is missing {where}. Fill those cells, by hand or with fill_gaps, or remove "
                "those rows with drop_incomplete.",
                name=typed(name),
                where=cells(missing, describe),
            )
        )
    if unreadable.any():
        where = cells(unreadable, describe, lambda row: f'"{column.iloc[row]}"')
        problems.append(
            say(
                "{name} is not a number {where}. Correct those cells.",
                name=typed(name),
                where=where,
            )
        )
    if problems:
        raise DataError(*problems)
    return values
