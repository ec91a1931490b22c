"""Which unit and period each row of a table is, and result tables labelled accordingly."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ecofrontier.data.columns import cells, data_row, find_column, require_table
from ecofrontier.data.errors import DataError, Problems, listing, typed_listing
from ecofrontier.data.wording import ours, say, typed
from ecofrontier.lp.problem import Flags, Floats, Integers


class Keys:
    """The unit, period and group columns of a table: with no row twice.

    `unit_codes` and `period_codes` number each row's entry in `units` and in `periods`, which
    are in order of first appearance and in order of time. Without a period column, every row
    has period code 0. Only a group may be empty.
    """

    def __init__(
        self, frame: pd.DataFrame, *, unit: str, period: str | None = None, group: str | None = None
    ) -> None:
        require_table(frame)
        problems = Problems()
        found: dict[str, str] = {}
        optional = {"period": period, "group": group}
        named = {"unit": unit} | {role: name for role, name in optional.items() if name is not None}
        for role, name in named.items():
            with problems.collect():
                found[role] = find_column(frame, name, role)
        problems.raise_any()
        self.unit, self.period, self.group = found["unit"], found.get("period"), found.get("group")
        if len(set(found.values())) < len(found):
            raise DataError(say("unit, period and group must be different columns."))
        self.index, self._headings = frame.index, tuple(frame.columns)
        self._columns = {name: frame[name].array.copy() for name in found.values()}

        coded = {name: column.factorize() for name, column in self._columns.items()}
        for name, (codes, _) in coded.items():
            if codes.min() < 0 and name != self.group:
                problems.add(
                    say(
                        "{name} is empty {where}. Every row needs one.",
                        name=typed(name),
                        where=cells(codes < 0, data_row),
                    )
                )
        problems.raise_any()
        self.unit_codes: Integers = coded[self.unit][0].astype(np.int64)
        self.units = coded[self.unit][1]
        self.period_codes: Integers = np.zeros(len(frame), np.int64)
        self.periods: Any = [None]
        self._dated = True
        if self.period is not None:
            codes, periods = coded[self.period]
            order = _time_order(periods)
            self._dated = order is not None
            order = np.arange(len(periods)) if order is None else order
            self.periods, self.period_codes = periods.take(order), np.argsort(order)[codes]
        self._refuse_duplicates()

    def __len__(self) -> int:
        return len(self.index)

    @property
    def names(self) -> list[str]:
        """The columns that identify a row: the unit's, and the period's if there is one."""
        return [self.unit] if self.period is None else [self.unit, self.period]

    @property
    def words(self) -> list[Any]:
        """What the user wrote that a report may show: headings, units, periods and groups."""
        groups = () if self.group is None else self._columns[self.group].unique()
        return [*self._headings, *self.units, *self.periods, *groups]

    @property
    def times(self) -> Floats:
        """Each period's place in time: its year or number if it has one, or else its position."""
        periods = pd.Index(self.periods)
        if periods.dtype.kind in "iuf":
            return periods.to_numpy(float)
        if periods.dtype.kind == "M" and periods.year.is_unique:
            return periods.year.to_numpy(float)
        figures = [re.findall(r"\d+", str(period)) for period in periods]
        if self._dated and all(len(found) == 1 for found in figures):
            return np.array([float(found[0]) for found in figures])
        return np.arange(len(periods), dtype=float)

    @property
    def yearly(self) -> bool:
        """Whether the periods are calendar years."""
        return bool(np.isin(self.times, range(1600, 2200)).all())

    def describe(self, row: int) -> str:
        """A row in the user's terms: "Datong in 2014"."""
        unit, *period = (typed(self._columns[name][row]) for name in self.names)
        return say("{unit} in {period}", unit=unit, period=period[0]) if period else unit

    def describe_all(self, rows: Flags, most: int = 5) -> str:
        chosen = np.flatnonzero(rows)
        named = [self.describe(row) for row in chosen[:most]]
        more = [say("{count:,} more", count=len(chosen) - most)] if len(chosen) > most else []
        return listing(named + more)

    def column(self, name: str, rows: Integers) -> Any:
        """The unit, period or group of the given rows."""
        return self._columns[name].take(rows)

    def table(self, columns: Mapping[str, Any], rows: Integers | None = None) -> pd.DataFrame:
        """`columns` behind the keys of `rows`, or of every row under the input's own index."""
        keys = {n: c.copy() if rows is None else c.take(rows) for n, c in self._columns.items()}
        return labelled(keys, columns, self.index if rows is None else None)

    def require_time_order(self, purpose: str) -> None:
        if self.period is None or len(self.periods) < 2:
            raise DataError(
                say(
                    "{purpose} needs at least two periods. Name the column that holds them with "
                    "period, and give rows for two periods or more.",
                    purpose=ours(purpose),
                )
            )
        if not self._dated:
            raise DataError(
                say(
                    "{purpose} needs the periods in order, but the order of {periods} in {name} is "
                    "not clear. Use numbers, such as years, or dates.",
                    purpose=ours(purpose),
                    periods=typed_listing(self.periods),
                    name=typed(self.period),
                )
            )

    def links(self) -> tuple[Integers, Integers]:
        """The rows (earlier, later) of one unit in consecutive periods, in the later's order."""
        cell = self.unit_codes * (len(self.periods) + 1) + self.period_codes
        order = np.argsort(cell)
        follows = np.diff(cell[order]) == 1
        before = np.full(len(cell), -1)
        before[order[1:][follows]] = order[:-1][follows]
        later = np.flatnonzero(before >= 0)
        return before[later], later

    def _refuse_duplicates(self) -> None:
        cell = self.unit_codes * len(self.periods) + self.period_codes
        repeats = int((np.diff(np.sort(cell)) == 0).sum())
        if repeats:
            row = int(pd.Index(cell).duplicated().argmax())
            places = listing(np.flatnonzero(cell == cell[row]) + 1)
            more = say(" {count:,} rows in all repeat an earlier one.", count=repeats)
            fix = say("Keep one row for each unit and period, or use a code if units share a name.")
            if self.period is None:
                fix = say("If these are different years, name the year column with period.")
            raise DataError(
                say(
                    "{place} appears more than once, in data rows {rows} (duplicate {keys})."
                    "{more} {fix}",
                    place=self.describe(row),
                    rows=places,
                    keys=typed_listing(self.names),
                    more=more if repeats > 1 else "",
                    fix=fix,
                )
            )


def labelled(
    keys: Mapping[str, Any], columns: Mapping[str, Any], index: Any = None
) -> pd.DataFrame:
    """A result table: the user's key columns, then ours."""
    for name in keys:
        if name in columns:
            raise DataError(
                say('The results have their own column "{name}". Rename yours.', name=typed(name))
            )
    return pd.DataFrame({**keys, **columns}, index=index, copy=False)


def _time_order(periods: Any) -> Integers | None:
    """The positions that sort periods by time, or None if their labels do not tell."""
    if isinstance(periods, pd.Categorical) and periods.ordered:
        return periods.argsort()
    if periods.dtype.kind in "iufmM" or isinstance(periods.dtype, pd.PeriodDtype):
        return periods.argsort()
    # Labels such as "2023年", "t10" or "2020Q3": one pattern, with the year first if there is more.
    labels = [str(period).strip() for period in periods]
    figures = [re.findall(r"\d+", label) for label in labels]
    one_pattern = len({re.sub(r"\d+", "0", label) for label in labels}) == 1
    if one_pattern and all(len(f) == 1 or (f and len(f[0]) == 4) for f in figures):
        times = [tuple(map(int, f)) for f in figures]
        if len(set(times)) < len(times):
            twice = next(time for time in times if times.count(time) > 1)
            ways = [repr(p) for p, time in zip(periods, times, strict=True) if time == twice]
            raise DataError(
                say("One period is written in several ways: {ways}. Use one.", ways=listing(ways))
            )
        return np.array(sorted(range(len(times)), key=times.__getitem__))
    return None
