"""Where the table is among a file's rows: its titles, its header and its footnotes."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from typing import Any, NamedTuple

from ecofrontier.data.errors import DataError, listing, typed_listing
from ecofrontier.data.reading.cells import BLANKS, is_missing, number, tidy, year
from ecofrontier.data.reading.request import Request
from ecofrontier.data.wording import say

Rows = Sequence[Sequence[Any]]
Row = list[str]

_ROWS_SEARCHED = 120
_REMARK = re.compile(
    r"[(（]?(注释?|备注|附注|说明|单位|(数据|资料)?来源|notes?|sources?|units?|last updated?"
    r"|data (source|from \w+)|special value|available flags|footnotes?) ?\d* ?[:：]|# |©|```",
    re.I,
)
_SENTENCE = re.compile(
    r".*([:：。]|\w+ \w+ \w+ [a-z]{4,}\.$)|[*†①-⑳]|[(\[（]?(\d[)\]）.、]|\w[)\]）]) ?\D"
)
_UNIT = re.compile(r"[(（\[].*[)）\]]|(计量)?单位|units?", re.I)
_KEY_NAME = re.compile(
    r"(region|city|province|country|county|year|id|dmu|item|地区|区域|城市|省份|国家|年份|项目)?"
    r" ?(name|code|名称|代码)?",
    re.I,
)


class Header(NamedTuple):
    names: Row  # empty for a column with no name
    rows: range  # the data start at its stop


def find_header(rows: Rows, request: Request) -> Header:
    """The column names, from one row or several. The rows above go into the notes."""
    given = request.header_row
    filled = (k for k in range(len(rows)) if any(map(tidy, rows[k])))
    places = list(islice((k for k in filled if k + 1 >= (given or 0)), _ROWS_SEARCHED))
    if given and places[:1] != [given - 1]:
        raise DataError(
            say("Row {row} of {file} is empty. Correct header_row.", row=given, file=request.name)
        )
    if not places:
        raise DataError(say("{file} is empty.", file=request.name))
    width = max(len(rows[k]) for k in places)
    if given == 0:
        return Header([""] * width, range(0))
    top = [[tidy(cell) for cell in rows[k]] + [""] * (width - len(rows[k])) for k in places]
    numeric = _numeric_columns(top)
    first = 0 if given else _first_header_row(top, places, numeric, request)
    last = first
    while last - first < 3 and last + 2 < len(top) and _continues(top, last, numeric):
        last += 1
    if first and _heads_groups(top[first - 1], top[first]):
        first -= 1
    for row in rows[: places[first]]:
        _set_aside(row, request)
    names = top[first]
    for below in top[first + 1 : last + 1]:
        names = _combined(names, below, request)
    return Header([year(name) or name for name in names], range(places[first], places[last] + 1))


def count_footnotes(last_rows: Rows, request: Request) -> int:
    """How many rows at the end are not data. A name with no figures beside it is still data."""
    rows = [[tidy(cell) for cell in row] for row in last_rows]
    end = len(rows)
    while end and _may_be_footnote(rows[end - 1]):
        end -= 1
    keys = {row[0] for row in rows[:end] if row}
    longest = max(map(len, keys), default=0)
    numbered = bool(keys - {""}) and all(number(key) for key in keys if key)
    spaced = not all(map(any, rows[:end]))
    for k in range(end, len(rows)):
        text = " ".join(filter(None, rows[k]))
        if not text or (rows[k][0] and rows[k][0] in keys):
            continue
        apart = k > 0 and not any(rows[k - 1]) and not spaced and len(text) > max(longest, 14)
        prose = _SENTENCE.match(text) or len(text) > max(2 * longest, 24) or numbered or apart
        if _REMARK.match(text) or (end and prose):
            for row in rows[k:]:
                _set_aside(row, request)
            return len(rows) - k
    return 0


def distinct(names: Row, request: Request) -> Row:
    """A name of its own for each column. No repeated name is kept, so none is chosen by chance."""
    names = [name or f"column_{k}" for k, name in enumerate(names, start=1)]
    counts, taken = Counter(names), set(names)
    reached = dict.fromkeys(names, 0)
    for k, name in enumerate(names):
        while counts[name] > 1 and names[k] in taken:
            reached[name] += 1
            names[k] = f"{name} ({reached[name]})"
    request.notes.extend(
        say(
            '{count} columns are named "{name}". They are numbered, from "{name} (1)".',
            count=count,
            name=name,
        )
        for name, count in counts.items()
        if count > 1
    )
    return names


def _set_aside(row: Sequence[Any], request: Request) -> None:
    if text := " ".join(filter(None, map(tidy, row))):
        request.aside.append(text)


def _count(row: Row) -> int:
    return len(row) - row.count("")


def _may_be_footnote(row: Row) -> bool:
    texts = [text for text in row if text]
    if not texts or _REMARK.match(texts[0]):
        return True
    if any(number(text) for text in texts):
        return False
    # Commas cut a sentence into cells, and a legend has a mark beside its meaning.
    return len(texts) == 1 or (texts[0][0] in ":*†" and len(texts) == 2)


def _numeric_columns(top: list[Row]) -> list[int]:
    found = []
    for k, column in enumerate(zip(*top, strict=True)):
        present = [text for text in column[1:] if not is_missing(text)][-12:]
        if present and 3 * sum(bool(number(text)) for text in present) >= len(present):
            found.append(k)
    return found


def _is_label(text: str) -> bool:
    return not is_missing(text) and not number(text)


def _holds_figures(row: Row) -> bool:
    """Whether the row has numbers other than the years that head columns."""
    figures = [text for text in row if number(text)]
    return not all(year(text) for text in figures)


def _first_header_row(
    top: list[Row], places: list[int], numeric: list[int], request: Request
) -> int:
    width = max((_count(row) for row in top if not _REMARK.match(row[0])), default=1)
    wide = [k for k, row in enumerate(top) if 2 * _count(row) > width] or [0]
    first = next((k for k in wide if not _is_title(top, k, numeric)), wide[0])
    row = top[first]
    labels = sum(_is_label(row[k]) for k in numeric)
    figures = sum(bool(number(row[k])) and not year(row[k]) for k in numeric)
    if figures <= labels:
        # Sparse data rows can precede a full one, so the header may be further up.
        if labels or not numeric or any(year(row[k]) for k in numeric):
            return first
        if not any(row[k] for k in numeric):
            return first
    for k in reversed(range(first)):
        if any(_is_label(top[k][c]) for c in numeric) and not _holds_figures(top[k]):
            return k
    raise DataError(
        say(
            "{file} seems to have no header: row {row} holds numbers ({cells}). Add column names, "
            "or set header_row to the row that has them, or header_row=0 if there is none.",
            file=request.name,
            row=places[first] + 1,
            cells=typed_listing(filter(None, row), most=4),
        )
    )


def _is_title(top: list[Row], k: int, numeric: list[int]) -> bool:
    row = top[k]
    if k + 2 >= len(top):
        return False
    below = top[k + 1]
    if any(_REMARK.match(text) for text in row) and not _holds_figures(below):
        return True
    # A title of several cells has a fuller row of names, or more titles, under it.
    for later in top[k + 1 : k + 6]:
        if _count(later) > _count(row):
            named = [c for c in numeric if later[c]]
            return (
                bool(named and row[0] and later[0] and row[0] != later[0])
                and not _holds_figures(later)
                and not any(is_missing(later[c]) for c in named)
                and not any(year(text) for text in row[1:])
                and len(named) > (not _is_label(later[named[-1]]))
            )
    return False


def _continues(top: list[Row], k: int, numeric: list[int]) -> bool:
    """Whether the row under a header row is more header: units, or names within groups."""
    above, row = top[k], top[k + 1]
    texts = [row[c] for c in numeric if not is_missing(row[c])]
    if not texts or _holds_figures(row):
        return False
    key = next(c for c in range(len(row)) if any(later[c] for later in top[k + 1 :]))
    unnamed = row[key] in BLANKS or row[key] == above[key] or bool(_UNIT.fullmatch(row[key]))
    if any(year(text) for text in texts):
        grouped = any(not above[c] or above[c] == above[c - 1] for c in numeric if c)
        return unnamed and grouped and len(texts) > 1
    if any(re.match(r"[-+]?\d\S*$", text) and text.isascii() for text in texts):
        return False
    translated = _KEY_NAME.fullmatch(row[key]) or all(map(_UNIT.fullmatch, texts))
    return bool(unnamed or translated or (key in numeric and len(texts) == len(numeric) > 1))


def _heads_groups(above: Row, row: Row) -> bool:
    """Whether a sparse row above the header is needed to tell its columns apart."""
    if _holds_figures(above) or any(_REMARK.match(text) for text in above):
        return False
    names = [name for name in row if name]
    if len(set(names)) < len(names):
        return _count(above) > 1
    return _count(above) > 1 and bool(above[0]) and not row[0]


def _combined(above: Row, below: Row, request: Request) -> Row:
    """One name per column: the short one where that is unique, or else both rows together."""
    spread = list(above)
    for k in range(1, len(spread)):
        if not spread[k] and below[k] and below[k - 1] not in ("", above[k - 1]):
            spread[k] = spread[k - 1]
    grouped = any(
        spread[k] and spread[k] == spread[k - 1] and below[k] for k in range(1, len(spread))
    )
    pairs = [(upper, year(lower) or lower) for upper, lower in zip(spread, below, strict=True)]
    short = [
        lower if not upper or (grouped and lower and not _UNIT.fullmatch(lower)) else upper
        for upper, lower in pairs
    ]
    full = [" ".join(dict.fromkeys(filter(None, pair))) for pair in pairs]
    names = [name for name in short if name]
    if len(set(names)) < len(names):
        return full
    longer = [f'"{whole}"' for whole, name in zip(full, short, strict=True) if whole != name]
    if longer:
        request.notes.append(
            say("The header has a second row. In full: {names}.", names=listing(longer, most=30))
        )
    return short


def is_remark(text: str) -> bool:
    return bool(_REMARK.match(tidy(text)))
