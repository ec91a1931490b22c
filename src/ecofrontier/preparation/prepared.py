"""What every preparation returns: the new table, and a log of what changed in it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ecofrontier.data.columns import matching
from ecofrontier.data.errors import DataError
from ecofrontier.data.keys import Keys, labelled
from ecofrontier.data.result import Result
from ecofrontier.lp.problem import Flags


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Prepared(Result):
    """`frame` is the whole new table. `log` has a row for each cell that was computed or filled,
    and for each row that was added or dropped: column, action, before and after.
    """

    frame: pd.DataFrame
    log: pd.DataFrame


def entries(
    keys: Keys, rows: Flags, action: str, column: Any = "", before: Any = None, after: Any = None
) -> pd.DataFrame:
    """The log of one action on some rows. `before` and `after` hold a value for every row."""
    chosen = np.flatnonzero(rows)

    def values(given: Any) -> Any:
        return np.nan if given is None else np.asarray(given)[chosen]

    columns = {"column": column, "action": action, "before": values(before), "after": values(after)}
    return labelled({name: keys.column(name, chosen) for name in keys.names}, columns)


def one_log(keys: Keys, parts: list[pd.DataFrame]) -> pd.DataFrame:
    nothing = entries(keys, np.zeros(len(keys), bool), "")
    return pd.concat([part for part in parts if len(part)] or [nothing], ignore_index=True)


def require_new(frame: pd.DataFrame, name: str, keyword: str) -> None:
    if matching(frame.columns, name):
        raise DataError(f'The table already has a column "{name}". Give another {keyword}.')
