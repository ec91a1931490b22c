"""`derive`: new columns from formulas."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ecofrontier.data.columns import cells, matching
from ecofrontier.data.errors import DataError, listing
from ecofrontier.data.keys import Keys
from ecofrontier.preparation.expressions import evaluate
from ecofrontier.preparation.prepared import Prepared, entries, one_log


def derive(
    frame: pd.DataFrame, *, unit: str, period: str | None = None, formulas: Mapping[str, str]
) -> Prepared:
    """Compute columns in turn, each from the others. A column that exists is replaced.

    The formulas' language is described in docs/preparation.md.

    >>> cities = pd.DataFrame({"city": ["A"], "staff": [3], "private": [2]})
    >>> derive(cities, unit="city", formulas={"labour": "staff + private"}).frame["labour"].item()
    5.0
    """
    keys = Keys(frame, unit=unit, period=period)
    frame, log = frame.copy(), []
    for name, formula in formulas.items():
        label = next(iter(matching(frame.columns, name)), name)
        if label in keys.names:
            raise DataError(f"{label} identifies the rows, so a formula cannot replace it.")
        new = evaluate(formula, frame, keys)
        undefined = new.isin([np.inf, -np.inf]).to_numpy()
        if undefined.any():
            raise DataError(
                f'{label} = "{formula}" has no value {cells(undefined, keys.describe)}. It divides '
                "by zero, overflows, or takes the root or logarithm of too small a number."
            )
        old = frame[label] if label in frame else pd.Series(np.nan, frame.index)
        changed = (old.astype(object) != new.astype(object)) & (old.notna() | new.notna())
        action = "replaced" if label in frame else "computed"
        log.append(entries(keys, changed.to_numpy(), action, label, old, new))
        frame[label] = new
    return Prepared(
        name=listing(f"{name} = {formula}" for name, formula in formulas.items()),
        settings={"formulas": dict(formulas)},
        frame=frame,
        log=one_log(keys, log),
    )
