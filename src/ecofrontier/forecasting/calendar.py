"""Periods as places on an evenly spaced axis, and the names of those to come."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from ecofrontier.data.errors import DataError, listing
from ecofrontier.data.keys import Keys
from ecofrontier.lp.problem import Floats, Integers


def calendar(keys: Keys, horizon: int) -> tuple[Integers, pd.Index]:
    """Each period's place, counting those that no row has, and the next `horizon` periods."""
    times, later = _clock(keys)
    spans = np.diff(times)
    step = np.gcd.reduce(spans.astype(int)) if (spans % 1 == 0).all() else spans.min()
    places = (times - times[0]) / step if step > 0 else np.full(len(times), np.inf)
    if places[-1] >= 3 * len(times) or not np.allclose(places, places.round(), atol=0.01):
        raise DataError(
            f"A forecast needs evenly spaced periods, with few missing, but {keys.period} has "
            f"{listing(keys.periods, 12)}. Keep those that are equally far apart, and write "
            "months or quarters as dates."
        )
    coming = [later(step.item() * ahead) for ahead in range(1, horizon + 1)]
    return places.round().astype(np.int64), pd.Index(coming)


def _clock(keys: Keys) -> tuple[Floats, Callable[[Any], Any]]:
    """The periods as numbers, and a function that names the period so much after the last."""
    periods = pd.Index(np.asarray(keys.periods))
    last = periods[-1]
    if isinstance(periods, pd.PeriodIndex):
        return np.array([p.ordinal for p in periods], float), lambda span: last + span
    if isinstance(periods, pd.DatetimeIndex):
        months = periods.year * 12 + periods.month
        if not months.is_unique:
            days = ((periods - periods[0]) / pd.Timedelta(days=1)).to_numpy(float)
            return days, lambda span: last + pd.Timedelta(days=span)
        if periods.is_month_end.all():
            return months.to_numpy(float), lambda span: last + pd.offsets.MonthEnd(span)
        return months.to_numpy(float), lambda span: last + pd.DateOffset(months=span)
    if periods.dtype.kind in "iuf":
        return keys.times, lambda span: last.item() + span
    figures = [[int(f) for f in re.findall(r"\d+", str(period))] for period in periods]

    def written(*numbers: int) -> str:
        each = iter(numbers)
        return re.sub(r"\d+", lambda old: str(next(each)).zfill(len(old[0]) * padded), str(last))

    padded = any(re.search(r"(?<!\d)0\d", str(period)) for period in periods)
    if all(len(found) == 1 for found in figures):
        return keys.times, lambda span: written(figures[-1][0] + span)
    if all(len(found) == 2 and 1 <= found[1] <= 12 for found in figures):
        cycle = max(part for _, part in figures)
        cycle = cycle if cycle in (2, 4) else 12
        parts = [year * cycle + part - 1 for year, part in figures]
        return np.array(parts, float), lambda span: written(
            (parts[-1] + span) // cycle, (parts[-1] + span) % cycle + 1
        )
    return np.arange(len(periods), dtype=float), lambda span: f"{last} + {span}"
