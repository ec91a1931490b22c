"""`to_long`: from years across the top to one row per unit and year."""

import re
import unicodedata

import numpy as np
import pandas as pd

from ecofrontier.data.columns import Names, as_names, find_column, require_table
from ecofrontier.data.errors import DataError, listing

# 2023, 2023.0, "2023年", "Y2023", "so2_2023", "2023年GDP" and the World Bank's "2023 [YR2023]".
_DIGITS = r"((?:1[6-9]|2[01])\d\d)"
_YEAR_LAST = re.compile(rf"((?:\D.*?)?){_DIGITS}(?:\.0|\s*年度?|\s*\[YR\d{{4}}\])?")
_YEAR_FIRST = re.compile(rf"{_DIGITS}(?:\s*年度?)?+(\D.*)")
_FLAG = re.compile(r"(?<=[\d年])\s*(?:[*†‡①-⑳]+|[bepr]|[(（][bepr][)）])$")


def year_columns(frame: pd.DataFrame) -> dict[int, tuple[str, int]]:
    """The indicator's name, if any, and the year of each column headed by one, by position."""
    found = {}
    for position, column in enumerate(frame.columns):
        label = unicodedata.normalize("NFKC", _FLAG.sub("", str(column).strip())).strip()
        if match := _YEAR_LAST.fullmatch(label):
            name, year = match.groups()
        elif match := _YEAR_FIRST.fullmatch(label):
            year, name = match.groups()
        if match and not re.search(r"\d{3}", name):  # not a span of years, or a code
            found[position] = (name.strip(" _-."), int(year))
    return found


def to_long(
    frame: pd.DataFrame,
    *,
    unit: str,
    period: str = "year",
    value: str | None = None,
    indicator: str | None = None,
    keep: Names = (),
) -> pd.DataFrame:
    """Turn a table with a column for each year into one with a row for each unit and year.

    Args:
        value: the name for the numbers, if the table holds one indicator.
        indicator: the column that names the indicator, if several are stacked. Each becomes a
            column. With headers such as gdp_2020 and labour_2020, give neither keyword.
        keep: other columns to repeat in each of a unit's rows, such as its region.

    >>> wide = pd.DataFrame({"city": ["A"], "2023年": [5], "2022年": [4]})
    >>> to_long(wide, unit="city", value="gdp")
      city  year  gdp
    0    A  2022    4
    1    A  2023    5
    """
    require_table(frame)
    unit = find_column(frame, unit, "unit")
    kept = [find_column(frame, name, "keep") for name in as_names(keep)]
    years = year_columns(frame)
    if not years:
        raise DataError(f"No column is headed by a year. The columns are {listing(frame.columns)}.")
    if len(set(years.values())) < len(years):
        twice = next(y for y in years.values() if list(years.values()).count(y) > 1)
        raise DataError(f"More than one column holds the year {twice[1]}. Keep one.")
    stack = None if indicator is None else find_column(frame, indicator, "indicator")
    _require_one_row_each(frame, unit, stack, [frame.columns[position] for position in years])
    prefixes = list(dict.fromkeys(prefix for prefix, _ in years.values()))
    named = value is not None or stack is not None
    if (value is not None and stack is not None) or (not named and "" in prefixes):
        raise DataError(
            'Name the numbers with value, as in value = "gdp", or else name the column that says '
            "which indicator each row holds with indicator."
        )
    if named and len(prefixes) > 1:
        raise DataError(
            f"The years are headed in several ways ({listing(map(repr, prefixes))}). If these are "
            "several indicators, leave out value and indicator. Otherwise rename the odd ones."
        )

    units = frame.drop_duplicates(unit)
    periods = sorted({year for _, year in years.values()})
    rows = np.repeat(np.arange(len(units)), len(periods))
    long = units[[unit, *kept]].iloc[rows].reset_index(drop=True).rename_axis(columns=None)
    columns = [(period, pd.Series(np.tile(periods, len(units))))]
    for name, part in frame.groupby(stack, sort=False) if stack else [(value, frame)]:
        for prefix in prefixes:
            heads = {position: year for position, (p, year) in years.items() if p == prefix}
            block = part.iloc[:, list(heads)].set_axis(list(heads.values()), axis=1)
            block = block.set_axis(part[unit]).reindex(index=units[unit], columns=periods)
            series = pd.Series(block.to_numpy().ravel()).infer_objects()
            columns.append((prefix if name is None else str(name), series))
    for position, (name, series) in enumerate(columns):
        if name in long:
            raise DataError(f'The long table would have two columns named "{name}". Rename one.')
        long.insert(long.shape[1] if position else 1, name, series)
    return long.set_axis(list(long.columns), axis=1)  # the labels' type forgets any numeric years


def _require_one_row_each(
    frame: pd.DataFrame, unit: str, stack: str | None, years: list[str]
) -> None:
    keys = [unit] if stack is None else [unit, stack]
    for key in keys:
        if frame[key].isna().any():
            row = frame[key].isna().to_numpy().argmax() + 1
            raise DataError(f"{key} is empty in data row {row}. Every row needs one.")
    repeated = frame[frame.duplicated(keys)]
    if len(repeated):
        others = [name for name in frame if name != unit and name not in years]
        telling = [name for name in others if not frame.duplicated([unit, name]).any()]
        fix = "Keep one row for each."
        if telling and stack is None:
            fix = f'If the table stacks several indicators, set indicator = "{telling[0]}".'
        raise DataError(f"{listing(repeated[keys].iloc[0])} has more than one row. {fix}")
