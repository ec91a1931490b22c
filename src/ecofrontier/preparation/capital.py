"""`capital_stock`: the perpetual inventory method."""

from functools import partial

import numpy as np
import pandas as pd

from ecofrontier.data.columns import cells, find_column, numbers
from ecofrontier.data.errors import DataError
from ecofrontier.data.keys import Keys
from ecofrontier.data.wording import say
from ecofrontier.lp.problem import Floats
from ecofrontier.preparation.prepared import Prepared, entries, require_new
from ecofrontier.preparation.timeline import describe_cell, enclosed, to_grid, to_rows

_GROWTH_YEARS = 10


def capital_stock(
    frame: pd.DataFrame,
    *,
    unit: str,
    period: str,
    investment: str,
    depreciation: float | str = 0.096,
    growth: float | None = None,
    initial: str | None = None,
    name: str = "capital",
) -> Prepared:
    """Add the stock K(t) = (1 - depreciation) K(t - 1) + I(t), from investment at constant prices.

    A unit's first stock is I / (growth + depreciation).

    Args:
        depreciation: a yearly rate or a column of them. 9.6% is usual for China.
        growth: of investment before the data begin. By default each unit's own mean growth over
            its first ten years, and zero if that is negative.
        initial: a column that gives each unit's first stock instead.

    >>> rows = pd.DataFrame({"city": "A", "year": [1, 2], "spent": [20, 30]})
    >>> capital_stock(rows, unit="city", period="year", investment="spent", depreciation=0.1,
    ...               growth=0.1).frame["capital"].round(6).tolist()
    [100.0, 120.0]
    """
    keys = Keys(frame, unit=unit, period=period)
    keys.require_time_order("A capital stock")
    require_new(frame, name, "name")

    def grid_of(column: str, keyword: str) -> Floats:
        label = find_column(frame, column, keyword)
        return to_grid(keys, numbers(frame, label, keys.describe, gaps=True))

    spent = grid_of(investment, "investment")
    known, describe = ~np.isnan(spent), partial(describe_cell, keys)
    _require_unbroken(keys, known, investment)
    rates = grid_of(depreciation, "depreciation") if isinstance(depreciation, str) else depreciation
    rates = np.broadcast_to(rates, spent.shape)
    wrong = known & ~((rates > 0) & (rates < 1))
    if wrong.any() or (growth is not None and not 0 <= growth < 1):
        where = f" It is not {cells(wrong.ravel(), describe, rates.item)}." if wrong.any() else ""
        raise DataError(f"depreciation and growth lie between 0 and 1: 9.6% is 0.096.{where}")
    first = known & (np.cumsum(known, axis=1) == 1)
    pace = _early_growth(spent) if growth is None else growth
    stock = spent / (pace + rates) if initial is None else grid_of(initial, "initial")
    stock = np.where(first, stock, np.nan)
    for year in range(1, stock.shape[1]):
        carried = (1 - rates[:, year]) * stock[:, year - 1] + spent[:, year]
        stock[:, year] = np.where(first[:, year], stock[:, year], carried)
    wrong = known & ~(stock > 0)
    if wrong.any():
        raise DataError(
            f"The stock is not positive {cells(wrong.ravel(), describe)}. Check "
            f"{initial or investment} there, or start in a later year."
        )
    new = to_rows(keys, stock)
    return Prepared(
        name=say(
            "{name} from {investment}, by perpetual inventory", name=name, investment=investment
        ),
        settings={"investment": investment, "depreciation": depreciation, "growth": growth}
        | {"initial": initial, "name": name},
        frame=frame.assign(**{name: new}),
        log=entries(keys, ~np.isnan(new), "accumulated", name, to_rows(keys, spent), new),
    )


def _require_unbroken(keys: Keys, known: np.ndarray, investment: str) -> None:
    skips = np.flatnonzero(np.diff(keys.times) != 1)
    if len(skips):
        raise DataError(
            f"A capital stock needs every year's investment, but the table goes from "
            f"{keys.periods[skips[0]]} to {keys.periods[skips[0] + 1]}. Compute it before "
            "leaving years out."
        )
    gaps = enclosed(known).ravel()
    if gaps.any():
        raise DataError(
            f"{investment} is missing {cells(gaps, partial(describe_cell, keys))}, and every later "
            "stock depends on it. Use fill_gaps first, with add_rows if whole rows are absent."
        )


def _early_growth(spent: Floats) -> Floats:
    known = ~np.isnan(spent)
    start = known.argmax(axis=1)[:, None]
    years = (known.sum(axis=1)[:, None] - 1).clip(0, _GROWTH_YEARS)
    first, last = np.take_along_axis(spent, start, 1), np.take_along_axis(spent, start + years, 1)
    ratio = last / np.where(first > 0, first, np.inf)
    return np.maximum(ratio, 1) ** (1 / np.maximum(years, 1)) - 1
