"""A column of cells as numbers, names, codes or dates."""

import datetime
import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ecofrontier.data.errors import DataError, counted, listing
from ecofrontier.data.reading.cells import BLANKS, is_missing, number, tidy
from ecofrontier.data.reading.request import Request
from ecofrontier.data.wording import say, typed

Cells = NDArray[Any]

_SAMPLE = 1000
LONG_CODE = 16  # digits, more than a float is sure to keep
# Most typed numbers need none of the care that `number` takes.
_ORDINARY = {
    mark: re.compile(
        rf"-?(?:[1-9]\d{{0,2}}(?:[{other}]\d\d\d){{1,4}}|[1-9]\d{{0,14}}|0)(?:[{mark}]\d+)?", re.A
    ).fullmatch
    for mark, other in (".,", ",.")
}
_NAMES_COUNTRIES = re.compile(r"code|iso|country|geo|代码|国家", re.I)


def sample(cells: Cells) -> list[Any]:
    """Cells from all along a column, without the empty ones."""

    def spread(cells: Cells) -> list[Any]:
        return [cell for cell in cells[:: len(cells) // _SAMPLE + 1].tolist() if tidy(cell)]

    some = spread(cells)
    return some if 10 * len(some) > _SAMPLE else spread(cells[(cells != "") & pd.notna(cells)])


def proofs(cells: Iterable[Any]) -> Counter[str]:
    """How many typed numbers can be read only with a decimal point, or only with a comma."""
    found = [number(text) for c in cells if isinstance(c, str) and not is_missing(text := tidy(c))]
    if 2 * found.count(None) > len(found):
        return Counter()
    return Counter(next(iter(each.values)) for each in found if each and len(each.values) == 1)


def prevailing(proved: Counter[str]) -> str | None:
    """The decimal mark that the proofs agree on, but for a few slips."""
    return next((mark for mark in proved if proved[mark] >= 0.8 * proved.total()), None)


def compact(values: Cells) -> Cells:
    """Whole numbers with no gaps as integers."""
    if values.dtype.kind != "f" or not (values[:50] == np.trunc(values[:50])).all():
        return values
    whole = (values == np.trunc(values)).all() and (np.abs(values) < 2**53).all()
    return values.astype(np.int64) if whole else values


def without_rows(columns: list[Cells], rows: list[int] | Cells) -> list[Cells]:
    kept = np.ones(len(columns[0]), dtype=bool)
    kept[rows] = False
    return [column[kept] for column in columns]


def as_text(cells: Cells) -> Cells:
    positions, kinds = pd.factorize(cells)
    typed = kinds.tolist()
    texts = [np.nan if (text := tidy(cell)) in BLANKS else text for cell in typed]
    if cells.dtype == object:
        return np.array([*texts, np.nan], dtype=object)[positions]
    if texts == typed:
        return cells
    return pd.array([*texts, np.nan], dtype=cells.dtype).take(positions)


def parse_column(
    cells: Cells, name: str, mark: str | None, plain_point: bool, request: Request
) -> Cells:
    """A column's values. `mark` is the decimal mark, if it is known.

    With `plain_point`, 1.234 is not in doubt even when the mark is unknown.
    """
    if cells.dtype != object:
        return as_text(cells) if cells.dtype.kind == "O" else cells
    some = sample(cells)
    present = [cell for cell in some if not is_missing(tidy(cell))]
    if not present and some and set(some) == {"NA"} and _NAMES_COUNTRIES.search(name):
        return as_text(cells)
    if present and all(isinstance(cell, datetime.date) for cell in present):
        dates = pd.to_datetime(as_text(cells), errors="coerce", format="ISO8601")
        if dates.notna().sum() == pd.notna(as_text(cells)).sum():
            return dates.to_numpy()
    if present and all(tidy(cell).lower() in ("true", "false") for cell in present):
        answers = pd.Series(as_text(cells)).str.lower()
        if answers.isin(["true", "false"]).all():
            return (answers == "true").to_numpy(dtype=bool)
    if 2 * sum(bool(number(tidy(cell))) for cell in present) < len(present):
        return as_text(cells)
    if 4 * len(set(some)) < len(some):
        positions, kinds = pd.factorize(cells, use_na_sentinel=False)
    else:
        positions, kinds = np.arange(len(cells)), cells
    return _as_numbers(kinds, positions, name, mark, plain_point, request)


def _as_numbers(
    kinds: Cells, positions: Cells, name: str, mark: str | None, plain_point: bool, request: Request
) -> Cells:
    values = _ordinary_numbers(kinds.tolist(), mark)
    left = np.flatnonzero(np.isnan(values) & pd.notna(kinds)).tolist()
    texts = {k: text for k in left if not is_missing(text := tidy(kinds[k]))}
    if _are_codes(list(texts.values()), values):
        codes = as_text(kinds)
        codes[[k for k in left if k not in texts]] = np.nan
        return codes[positions]
    numbers = {k: found for k, text in texts.items() if (found := number(text))}
    mark = mark or prevailing(proofs(texts.values()))
    units = Counter(found.unit for found in numbers.values())
    units[""] += int(np.isfinite(values).sum())
    unit = units.most_common(1)[0][0]
    if unit and units[""]:
        unit = ""  # 12% beside 0.12 could be on either scale
    flagged = {}
    for k, found in numbers.items():
        in_doubt = mark is None and len(set(found.values.values())) > 1
        if in_doubt and not (plain_point and "." in texts[k]):
            raise DataError(
                say(
                    '{name} in {file} has "{text}", which can mean {point:g} or {comma:g}. Say '
                    'which mark starts the decimals, with decimal="." or decimal=",".',
                    name=typed(name),
                    file=request.name,
                    text=texts[k],
                    point=found.values["."],
                    comma=found.values[","],
                )
            )
        if (mark or ".") in found.values and found.unit == unit:
            values[k] = found.values[mark or "."]
            del texts[k]
            if found.flag:
                flagged[k] = found.flag
    if flagged:
        count = counted(int(np.isin(positions, list(flagged)).sum()), "number")
        flags = listing(sorted(set(flagged.values())))
        request.notes.append(
            say(
                "Flags ({flags}) were removed from {numbers} in {name}.",
                flags=flags,
                numbers=count,
                name=name,
            )
        )
    if unit:
        request.notes.append(
            say(
                "The sign {sign} was removed from {name}; its figures are as typed.",
                sign=unit,
                name=name,
            )
        )
    if not texts:
        return values[positions]
    mixed = np.array([int(v) if v.is_integer() else v for v in values.tolist()], dtype=object)
    mixed[list(texts)] = list(texts.values())
    return mixed[positions]


def _ordinary_numbers(cells: list[Any], mark: str | None) -> Cells:
    ordinary = _ORDINARY[mark] if mark else re.compile(r"-?[1-9][0-9]{0,14}|0").fullmatch
    grouping, nan = "." if mark == "," else ",", np.nan
    return np.array(
        [
            (float(cell.replace(grouping, "").replace(",", ".")) if ordinary(cell) else nan)
            if type(cell) is str
            else (cell if type(cell) in (float, int) else nan)
            for cell in cells
        ],
        dtype=float,
    )


def _are_codes(texts: list[str], values: Cells) -> bool:
    """Digits that would not survive as numbers: with leading zeros, or all of one great length."""
    known = values[~np.isnan(values)]
    if not texts or (known != np.trunc(known)).any() or any("." in t or "," in t for t in texts):
        return False
    digits = [text for text in texts if text.isdecimal()]
    if any(len(text) > 1 and text[0] == "0" for text in digits):
        return True
    lengths = set(map(len, digits))
    return not len(known) and len(lengths) == 1 and min(lengths) >= LONG_CODE
