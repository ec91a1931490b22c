"""`join`: one panel from two tables, with nothing guessed and nothing lost."""

import json
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ecofrontier.data.columns import find_column, matching, require_table
from ecofrontier.data.errors import DataError, Problems, counted, listing
from ecofrontier.data.keys import Keys
from ecofrontier.data.wording import say, typed
from ecofrontier.preparation.names import likely_matches
from ecofrontier.preparation.prepared import Prepared, entries, one_log

_YEAR_NAME = re.compile(r"years?|period|年|年份|年度|时间", re.I)


def join(
    frame: pd.DataFrame,
    *,
    other: pd.DataFrame,
    unit: str,
    period: str | None = None,
    on: str | None = None,
    names: Mapping[str, str | int] | None = None,
) -> Prepared:
    """Add the columns and the rows of `other`, matched by unit and period.

    A column in both tables is merged, and they must agree wherever both have a value. If `other`
    has no period column, its values are repeated in every period. Names found on one side only
    are kept and listed; but if one resembles a name that only the other side has, `names` must
    settle whether they are the same.

    Args:
        on: match on this column in place of the unit, such as each city's province.
        names: spellings to replace in both tables, such as {"北京": "北京市"}. A name mapped to
            itself is declared to be a place of its own.

    >>> gdp = pd.DataFrame({"city": ["北京市"], "gdp": [5]})
    >>> so2 = pd.DataFrame({"city": ["北京"], "so2": [2]})
    >>> join(gdp, other=so2, unit="city", names={"北京": "北京市"}).frame.values.tolist()
    [['北京市', 5, 2]]
    """
    require_table(frame)
    require_table(other)
    names = names or {}
    unit = find_column(frame, unit, "unit")
    period = period and find_column(frame, period, "period")
    key = unit if on is None else find_column(frame, on, "on")
    same = {found: label for label in frame for found in matching(other.columns, label)[:1]}
    other = other.rename(columns=same)
    find_column(other, key, "on" if on else "unit")
    by = [key, period] if period is not None and period in other else [key]
    if period is not None:
        _require_comparable_periods(frame[period], other)
    frame, other = respelled(frame, key, names), respelled(other, key, names)
    for name in by:
        if (frame[name].dtype.kind in "iuf") != (other[name].dtype.kind in "iuf"):
            frame, other = (part.assign(**{name: as_text(part[name])}) for part in (frame, other))
    Keys(frame, unit=unit, period=period)
    Keys(other, unit=key, period=period if len(by) > 1 else None)

    added = [name for name in other if name not in frame]
    ours, theirs = (as_text(part[key].drop_duplicates().dropna()) for part in (frame, other))
    only_ours, only_theirs = ours[~ours.isin(theirs)].tolist(), theirs[~theirs.isin(ours)].tolist()
    require_settled(only_theirs, only_ours, names)
    if len(only_theirs) == len(theirs) and added:
        raise DataError(
            f"No {key} is in both tables: one has {listing(only_ours, 3)}, and the other "
            f"{listing(only_theirs, 3)}. Join on a column that they share, or map the names."
        )

    whole = by == [name for name in (unit, period) if name]  # other's rows can stand in the panel
    joined = _merged(frame, other, by, whole)
    keys = Keys(joined, unit=unit, period=period)
    new = np.arange(len(joined)) >= len(frame)
    notes = []
    if period is not None and period not in by and added:
        notes.append(
            say(
                "The table with {column} has no {period}, so its values are repeated in every "
                "one. If they are one year's, say which with year.",
                column=added[0],
                period=period,
            )
        )
    if only_ours and added:
        notes.append(
            say(
                "No {columns} is given for {names}.",
                columns=listing(added, 3, "or"),
                names=_named(only_ours, key),
            )
        )
    if only_theirs and added:
        fate = "Their rows are added" if whole else "The panel has no row that uses them"
        notes.append(
            say(
                "Only the table with {column} has {names}. {fate}.",
                column=added[0],
                names=_named(only_theirs, key),
                fate=fate,
            )
        )
    return Prepared(
        name=say("Join of {columns}", columns=listing(added, 4) or "more rows"),
        settings={"on": by, "names": dict(names)},
        notes=tuple(notes),
        frame=joined,
        log=one_log(keys, [entries(keys, new, "row added by a join")]),
    )


def _require_comparable_periods(ours: pd.Series, other: pd.DataFrame) -> None:
    if ours.name not in other:
        for name in filter(_YEAR_NAME.fullmatch, map(str, other.columns)):
            raise DataError(
                f"The table to join has no {ours.name}, but has {name}. If that is its period, "
                f'set period = "{name}" in the join. Otherwise rename it.'
            )
        return
    theirs = other[ours.name]
    if (ours.dtype.kind in "iuf") != (theirs.dtype.kind in "iuf"):
        one, two = (as_text(column.dropna().drop_duplicates()) for column in (ours, theirs))
        if not one.isin(two).any():
            raise DataError(
                f"The tables write {ours.name} differently: one has {listing(one, 2)}, and the "
                f"other {listing(two, 2)}. Write it the same way in both."
            )


def as_text(column: pd.Series) -> pd.Series:
    """Keys as they are written: 110000.0 is "110000"."""
    return column.map(_text, na_action="ignore")


def _text(value: Any) -> str:
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def respelled(frame: pd.DataFrame, key: str, names: Mapping[str, str | int]) -> pd.DataFrame:
    text = as_text(frame[key]) if names else frame[key]
    if not text.isin(list(names)).any():
        return frame
    new = text.map(lambda name: str(names.get(name, name)), na_action="ignore")
    if frame[key].dtype.kind in "iuf" and new.str.fullmatch(r"[1-9]\d*").all():
        new = pd.to_numeric(new)
    return frame.assign(**{key: new})


def require_settled(theirs: list[str], ours: list[str], names: Mapping[str, str | int]) -> None:
    """Refuse names that match nothing, but look like each other."""
    own = {name for name, meant in names.items() if name == str(meant)}
    likely = likely_matches(
        *([name for name in side if name not in own] for side in (theirs, ours))
    )
    if likely:
        lines = [
            f"    {json.dumps(name, ensure_ascii=False)} = {json.dumps(match, ensure_ascii=False)}"
            for name, match in likely.items()
        ]
        raise DataError(
            say(
                "{names} {fail} to match, and nothing is joined by guess. Check each likely match "
                "below, then put the lines under [data.names] in the study (in Python, pass them "
                "as names). If two are different places, map one to itself.",
                names=counted(len(likely), "name"),
                fail="fails" if len(likely) == 1 else "fail",
            )
            + typed("\n" + "\n".join(lines))
        )


def _named(names: list[str], key: str) -> str:
    return say(
        "{count} in {key}: {names}",
        count=counted(len(names), "name"),
        key=key,
        names=listing(names, most=12),
    )


def _merged(frame: pd.DataFrame, other: pd.DataFrame, by: list[str], whole: bool) -> pd.DataFrame:
    theirs = pd.MultiIndex.from_frame(other[by])
    if whole:
        extra = other.loc[~theirs.isin(pd.MultiIndex.from_frame(frame[by])), by]
        frame = pd.concat([frame, extra], ignore_index=True) if len(extra) else frame
    aligned = other.set_axis(theirs).reindex(pd.MultiIndex.from_frame(frame[by]))
    aligned = aligned.set_axis(frame.index).drop(columns=by)
    joined, problems = frame.copy(), Problems()
    for name, new in aligned.items():
        if name not in frame:
            joined[name] = new
            continue
        old = frame[name]
        clash = (old.notna() & new.notna() & (old.astype(object) != new.astype(object))).to_numpy()
        if clash.any():
            row = clash.argmax()
            problems.add(
                f"Both tables have {name}, and they differ in {counted(int(clash.sum()), 'row')}, "
                f"such as {' in '.join(str(frame[key].iloc[row]) for key in by)} ({old.iloc[row]} "
                f"and {new.iloc[row]}). Rename one of the columns, or leave it out."
            )
        joined[name] = old.astype(object).where(old.notna(), new.astype(object)).infer_objects()
    problems.raise_any()
    return joined
