"""`fill_gaps`: missing values, from the same unit's other periods."""

from typing import Literal, get_args

import numpy as np
import pandas as pd

from ecofrontier.data.columns import Names, as_names, find_column, numbers
from ecofrontier.data.errors import DataError, counted, listing, require_choice
from ecofrontier.data.keys import Keys
from ecofrontier.data.wording import say
from ecofrontier.lp.problem import Flags, Floats
from ecofrontier.preparation.prepared import Prepared, entries, one_log
from ecofrontier.preparation.timeline import enclosed, to_grid, to_rows

Method = Literal["linear", "geometric", "previous"]


def fill_gaps(
    frame: pd.DataFrame,
    *,
    unit: str,
    period: str,
    columns: Names | None = None,
    method: Method = "linear",
    longest: int | None = None,
    extrapolate: bool = False,
    add_rows: bool = False,
) -> Prepared:
    """Fill each missing value that lies between two known ones of the same unit.

    Args:
        columns: by default every numeric column, or in a study those that it uses.
        method: along a straight line in time, at a constant rate of growth ("geometric"), or
            with the previous value.
        longest: leave gaps of more periods than this.
        extrapolate: also repeat a unit's first and last known values outwards.
        add_rows: first add a row for each of the table's periods that a unit skips.

    >>> rows = pd.DataFrame({"city": "A", "year": [1, 2, 4, 5], "gdp": [1, None, 7, None]})
    >>> fill_gaps(rows, unit="city", period="year").frame["gdp"].tolist()
    [1.0, 3.0, 7.0, nan]
    """
    require_choice("method", method, get_args(Method))
    if longest is not None and longest < 1:
        raise DataError(f"longest cannot be {longest}. Give a number of periods, 1 or more.")
    keys = Keys(frame, unit=unit, period=period)
    keys.require_time_order("Filling gaps")
    names = frame.select_dtypes("number").columns if columns is None else as_names(columns)
    names = [find_column(frame, name, "columns") for name in names]
    names = [name for name in names if name not in keys.names]
    log, left = [], []
    if add_rows:
        given, frame = len(frame), _with_skipped_rows(frame, keys, extrapolate)
        keys = Keys(frame, unit=unit, period=period)
        log.append(entries(keys, np.arange(len(frame)) >= given, "row added"))
    frame = frame.copy()
    for name in names:
        old = numbers(frame, name, keys.describe, gaps=True)
        if not np.isnan(old).any():
            continue
        grid = to_grid(keys, old)
        inside = to_rows(keys, enclosed(~np.isnan(grid)))
        filled, too_long = _filled(grid, keys.times, method, longest or len(keys.periods))
        wanted = (inside | extrapolate) & ~to_rows(keys, too_long)
        new = np.where(np.isnan(old) & wanted, to_rows(keys, filled), old)
        changed = np.isnan(old) & ~np.isnan(new)
        log.append(entries(keys, changed & inside, f"filled: {method}", name, old, new))
        log.append(entries(keys, changed & ~inside, "filled: extrapolated", name, old, new))
        frame[name] = new
        if np.isnan(new).any():
            left.append(
                say("{name} in {rows}", name=name, rows=counted(int(np.isnan(new).sum()), "row"))
            )
    return Prepared(
        name=say("Gaps filled within units ({method})", method=method),
        settings={"columns": names, "method": method, "longest": longest}
        | {"extrapolate": extrapolate, "add_rows": add_rows},
        notes=(say("Filling leaves missing: {columns}.", columns=listing(left)),) if left else (),
        frame=frame,
        log=one_log(keys, log),
    )


def _filled(grid: Floats, times: Floats, method: Method, longest: int) -> tuple[Floats, Flags]:
    """A value for every cell, the nearest one at the ends, and which cells lie in long gaps."""
    count, known = len(times), ~np.isnan(grid)
    before = np.maximum.accumulate(np.where(known, np.arange(count), -1), axis=1)
    after = np.minimum.accumulate(np.where(known, np.arange(count), count)[:, ::-1], axis=1)[
        :, ::-1
    ]
    too_long = after - before - 1 > longest
    before, after = np.where(before < 0, after, before), np.where(after == count, before, after)
    before, after = before.clip(0, count - 1), after.clip(0, count - 1)
    start, end = np.take_along_axis(grid, before, 1), np.take_along_axis(grid, after, 1)
    span = times[after] - times[before]
    share = np.where(span > 0, times - times[before], 0) / np.where(span > 0, span, 1)
    if method == "geometric":
        # Growth at a constant rate has no meaning at or below zero, so such gaps stay.
        ratio = np.where(start * end > 0, end, np.nan) / np.where(start != 0, start, np.nan)
        return start * ratio**share, too_long
    return start + (end - start) * (share if method == "linear" else 0), too_long


def _with_skipped_rows(frame: pd.DataFrame, keys: Keys, ends: bool) -> pd.DataFrame:
    present = ~np.isnan(to_grid(keys, np.zeros(len(keys))))
    units, periods = np.nonzero(~present if ends else enclosed(present))
    new = pd.DataFrame({keys.unit: keys.units.take(units), keys.period: keys.periods.take(periods)})
    # What never changes within any unit, such as its region, holds in the new rows too.
    by_unit = frame.drop(columns=keys.period).groupby(keys.unit, observed=True)
    fixed = (by_unit.nunique() <= 1).all() & (
        by_unit.count() == by_unit.size().to_numpy()[:, None]
    ).all()
    new = new.join(by_unit.first().loc[:, fixed], on=keys.unit)
    return pd.concat([frame, new], ignore_index=True) if len(new) else frame
