"""Leaving rows out, by a condition or because they are incomplete."""

from typing import Literal

import numpy as np
import pandas as pd

from ecofrontier.data.columns import Names, as_names, find_column
from ecofrontier.data.errors import DataError, counted, listing, require_choice
from ecofrontier.data.keys import Keys
from ecofrontier.data.wording import say
from ecofrontier.preparation.expressions import as_condition, evaluate
from ecofrontier.preparation.prepared import Prepared, entries, one_log


def filter_rows(
    frame: pd.DataFrame, *, unit: str, period: str | None = None, keep: str
) -> Prepared:
    """Keep the rows where the condition `keep` holds, such as "year >= 2010 and city != 'Lhasa'".

    A row is dropped too where missing data leave the condition undecided, and the log says so.
    """
    keys = Keys(frame, unit=unit, period=period)
    holds = as_condition(evaluate(keep, frame, keys)).to_numpy()
    if not (holds == 1).any():
        raise DataError(f'No row meets the condition "{keep}".')
    undecided = np.isnan(holds)
    note = say(
        '"{condition}" drops {rows} that lack the data to test it.',
        condition=keep,
        rows=counted(int(undecided.sum()), "row"),
    )
    log = [
        entries(keys, holds == 0, "row filtered out"),
        entries(keys, undecided, "row dropped: the filter lacks data"),
    ]
    return Prepared(
        name=say("Rows where {condition}", condition=keep),
        settings={"keep": keep},
        notes=(note,) if undecided.any() else (),
        frame=frame[holds == 1].copy(),
        log=one_log(keys, log),
    )


def drop_incomplete(
    frame: pd.DataFrame,
    *,
    unit: str,
    period: str | None = None,
    columns: Names | None = None,
    by: Literal["rows", "units"] = "rows",
) -> Prepared:
    """Drop what has a missing value in `columns`: by default all, or in a study those it uses.

    `by="units"` drops every row of a unit that lacks a value or a whole period, and so leaves a
    balanced panel.
    """
    require_choice("by", by, ("rows", "units"))
    keys = Keys(frame, unit=unit, period=period)
    names = frame.columns if columns is None else as_names(columns)
    names = [find_column(frame, name, "columns") for name in names]
    missing = {name: frame[name].isna().to_numpy() for name in names}
    log = [entries(keys, rows, "row dropped: missing", name) for name, rows in missing.items()]
    dropped = frame[names].isna().any(axis=1).to_numpy()
    if by == "units":
        complete = np.bincount(keys.unit_codes, ~dropped) == len(keys.periods)
        log.append(
            entries(keys, ~complete[keys.unit_codes] & ~dropped, "row dropped with its unit")
        )
        dropped = ~complete[keys.unit_codes]
    if dropped.all():
        counts = [
            f"{name} in {counted(int(m.sum()), 'row')}" for name, m in missing.items() if m.any()
        ]
        lacking = f"Missing are {listing(counts)}." if counts else "No unit has every period."
        raise DataError(f"Nothing would be left. {lacking} Use fewer columns or fewer periods.")
    lost = [keys.units[code] for code in np.setdiff1d(keys.unit_codes, keys.unit_codes[~dropped])]
    note = say(
        "No row is left of {units}: {names}.",
        units=counted(len(lost), "unit"),
        names=listing(lost, most=12),
    )
    return Prepared(
        name="Incomplete rows dropped" if by == "rows" else "Incomplete units dropped",
        settings={"columns": names, "by": by},
        notes=(note,) if lost else (),
        frame=frame[~dropped].copy(),
        log=one_log(keys, log),
    )
