"""`deflate`: money at the prices of one period."""

from collections.abc import Mapping
from typing import Literal, get_args

import numpy as np
import pandas as pd

from ecofrontier.data.columns import Names, as_names, cells, find_column, matching, numbers
from ecofrontier.data.errors import DataError, listing, require_choice
from ecofrontier.data.keys import Keys
from ecofrontier.data.wording import say
from ecofrontier.lp.problem import Floats
from ecofrontier.preparation.joining import as_text, require_settled, respelled
from ecofrontier.preparation.prepared import Prepared, entries, one_log, require_new
from ecofrontier.preparation.reshaping import to_long, year_columns
from ecofrontier.preparation.timeline import to_grid, to_rows

Form = Literal["fixed-base", "previous-year"]


def deflate(
    frame: pd.DataFrame,
    *,
    unit: str,
    period: str,
    columns: Names,
    index: str,
    form: Form,
    base: int | str | None = None,
    measures: Literal["prices", "volume"] = "prices",
    indices: pd.DataFrame | None = None,
    by: str | None = None,
    names: Mapping[str, str | int] | None = None,
    suffix: str = "_real",
) -> Prepared:
    """Add each of `columns` at the prices of the `base` period, by default the first.

    Args:
        index: the column of index numbers.
        form: whether the index has a fixed base, or is 100 in each previous year.
        measures: "volume" for an index of real growth, such as the GDP index of Chinese
            yearbooks. The real series is then the base period's value carried along the index.
        indices: a table that holds the index, long or with years across the top. By default the
            index is in `frame`.
        by: the column that says whose index a row uses, such as its province. By default the
            unit. If `indices` has neither column, its one index serves every row.
        names: spellings to replace in `by`, as in `join`.

    >>> rows = pd.DataFrame({"city": "A", "year": [1, 2, 3], "gdp": 121, "cpi": [103, 110, 110]})
    >>> real = deflate(rows, unit="city", period="year", columns="gdp", index="cpi",
    ...                form="previous-year")
    >>> real.frame["gdp_real"].round(6).tolist()
    [121.0, 110.0, 100.0]
    """
    require_choice("form", form, get_args(Form))
    require_choice("measures", measures, ("prices", "volume"))
    keys = Keys(frame, unit=unit, period=period)
    period = str(keys.period)
    owner = keys.unit if by is None else find_column(frame, by, "by")
    owners = respelled(frame, owner, names or {})[owner]
    if indices is None:
        table = frame[[period, find_column(frame, index, "index")]].assign(**{owner: owners})
    else:
        # A lone row serves every unit, unless it is one unit's own.
        own = as_text(respelled(indices, indices.columns[0], names or {}).iloc[:, 0])
        wide = not matching(indices.columns, period)
        named = by is not None or (wide and own.isin(as_text(owners.drop_duplicates())).any())
        table = _long(indices, owner, period, index, named)
    if owner not in table:
        table, owners = table.assign(**{owner: "all"}), pd.Series("all", frame.index)
    table, owners = respelled(table, owner, names or {}), as_text(owners)
    table = table.assign(**{owner: as_text(table[owner])})
    ours, theirs = set(owners.dropna()), set(table[owner].dropna())
    require_settled(sorted(theirs - ours), sorted(ours - theirs), names or {})

    base = keys.periods[0] if base is None else base
    label = find_column(table, index, "index")
    levels = _levels(table[table[owner].isin(ours)], owner, period, label, form, str(base))
    wanted = pd.MultiIndex.from_arrays([owners, as_text(frame[period])])
    level = levels.reindex(wanted).to_numpy()
    frame, log = frame.copy(), []
    for name in (find_column(frame, name, "columns") for name in as_names(columns)):
        require_new(frame, f"{name}{suffix}", "suffix")
        nominal = numbers(frame, name, keys.describe, gaps=True)
        real = nominal / level if measures == "prices" else _in_base(keys, nominal, base) * level
        lost = np.isnan(real) & ~np.isnan(nominal)
        if lost.any():
            years = "in every year between that and" if form == "previous-year" else "then and in"
            also = f", and {name} itself in {base}" if measures == "volume" else ""
            raise DataError(
                f"{name} cannot be deflated {cells(lost, keys.describe)}. That needs {label} "
                f"{years} the base ({base}){also}. Fill those gaps, leave out those rows, or use "
                "a wider region's index with by."
            )
        frame[f"{name}{suffix}"] = real
        log.append(entries(keys, ~np.isnan(real), "deflated", f"{name}{suffix}", nominal, real))
    return Prepared(
        name=say(
            "{columns} at {base} prices, by {index}",
            columns=listing(as_names(columns)),
            base=base,
            index=label,
        ),
        settings={"columns": as_names(columns), "index": label, "form": form, "base": base}
        | {"measures": measures, "by": owner},
        frame=frame,
        log=one_log(keys, log),
    )


def _long(indices: pd.DataFrame, owner: str, period: str, index: str, named: bool) -> pd.DataFrame:
    if not matching(indices.columns, period) and year_columns(indices):
        whose = (matching(indices.columns, owner) or [indices.columns[0]])[0]
        long = to_long(indices, unit=whose, period=period, value=index)
        return (
            long.rename(columns={whose: owner})
            if named or len(indices) > 1
            else long.drop(columns=whose)
        )
    found = {find_column(indices, period, "indices"): period}
    if named or matching(indices.columns, owner):
        found[find_column(indices, owner, "indices")] = owner
    return indices.rename(columns=found)


def _levels(
    table: pd.DataFrame, owner: str, period: str, index: str, form: Form, base: str
) -> pd.Series:
    """The index relative to the base, by owner and by period as text."""
    table = table[[owner, period, index]].drop_duplicates()
    table = table[table[index].notna() | ~table.duplicated([owner, period], keep=False)]
    if table.empty:
        raise DataError(f"No {owner} of the panel has a row in the table of {index}.")
    if table.duplicated([owner, period]).any():
        twice = table[table.duplicated([owner, period])].iloc[0]
        raise DataError(
            f"{index} has several values for {twice[owner]} in {twice[period]}. Name the column "
            "that tells them apart with by."
        )
    keys = Keys(table, unit=owner, period=period)
    keys.require_time_order("Deflating")
    values = numbers(table, index, keys.describe, gaps=True)
    # A yearly index this far below 100 is a rate of growth, or a ratio.
    wrong = values <= (20 if form == "previous-year" else 0)
    if wrong.any():
        raise DataError(
            f"{index} is too small {cells(wrong, keys.describe, values.item)}. An index is "
            "positive, and a previous-year index is 103 for a rise of 3%, not 3 or 1.03."
        )
    periods = as_text(pd.Series(keys.periods)).tolist()
    if base not in periods:
        raise DataError(f"base is {base}, but {index} runs from {periods[0]} to {periods[-1]}.")
    start, grid = periods.index(base), to_grid(keys, values)
    if form == "previous-year":
        steps = np.where(np.diff(keys.times, prepend=np.nan) == 1, grid / 100, np.nan)
        grid[:, start] = 1.0
        grid[:, start + 1 :] = np.cumprod(steps[:, start + 1 :], axis=1)
        grid[:, :start] = 1 / np.cumprod(steps[:, start:0:-1], axis=1)[:, ::-1]
    cells_of = pd.MultiIndex.from_product([keys.units, periods])
    return pd.Series((grid / grid[:, [start]]).ravel(), cells_of)


def _in_base(keys: Keys, values: Floats, base: object) -> Floats:
    """Each row's unit's value in the base period."""
    there = (as_text(pd.Series(keys.periods)) == str(base)).to_numpy()
    if not there.any():
        raise DataError(f"A volume index needs the values of the base period, and {base} has none.")
    grid = to_grid(keys, values)
    return to_rows(keys, np.broadcast_to(grid[:, there], grid.shape))
