"""What one cell holds: a name, a missing mark or a number as people type it."""

import re
import unicodedata
from typing import Any, NamedTuple

_INVISIBLE = re.compile("[\u200b-\u200f\u202a-\u202e\u2060\ufeff\xad\x1a]")
_BETWEEN_HAN = re.compile("(?<=[\u3400-\u9fff]) (?=[\u3400-\u9fff])")
# A spreadsheet is told to keep text as text by a leading apostrophe, or by ="007".
_GUARDED = re.compile(r"""'(?=[-=+@\t\r]|\d+$)(.*)|="(\d*)\"""", re.S)
# Not NFKC, which would turn the footnote marks ² and ① into digits.
_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {0x2212: "-", 0x2013: "-"}

_ERRORS = ["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"]
_DASHES = ["-", "--", "---", "—", "——", "–", "－", "―", "−"]
# These are missing wherever they stand; the words are so only among numbers.
BLANKS = frozenset(["", ".", "..", "...", "…", "……", ":", "/", *_DASHES, *_ERRORS])
_WORDS = ["na", "n/a", "n.a.", "n.a", "nan", "null", "none", "<na>", "n.d.", "missing", "\\n"]
_WORDS += ["无", "缺", "缺失", "空", "暂无", "无数据"]
MISSING = BLANKS | {
    spelled for word in _WORDS for spelled in (word, word.upper(), word.title())
} | {"NaN"}  # fmt: skip
_FLAGGED_GAP = re.compile(r": ?[a-z]{1,3}")

_YEAR = re.compile(r"((?:1[89]|2[01])\d\d)(?:\.0+| ?年度?| \[YR\d{4}\])?")
_NUMBER = re.compile(
    r"""(?P<sign>[-+]?) (?P<currency>[$€£¥￥]?) \ ?
    (?P<digits>[.,]?\d(?:[\d.,'’\ ]*\d)?\.?) (?P<exponent>[eE][-+]?\d+)?
    (?P<unit>\ ?[%‰€])? (?:\ ?年度?)?
    (?P<flag>\ [bcdefnprsuzEPR]{1,3} | (?<=[.,]\d)[bepr] | (?<=[.,]\d\d)[bepr] | (?<=\d{4})[bepr]
        | \ ?(?:[*†‡①-⑳]+ | \([a-zA-Z]{1,2}\) | \[\w{1,2}\]))?""",
    re.X | re.A,
)
_DIGITS = {
    mark: re.compile(
        rf"(?:\d*|[1-9]\d{{0,2}}(?:[{other}'’ ]\d{{3}})+|[1-9]\d?(?:,\d\d)+,\d{{3}}(?![,\d]))"
        rf"(?:[{mark}]\d*)?"
    )
    for mark, other in (".,", ",.")
}


class Number(NamedTuple):
    """A typed number, with its value under each decimal mark that it can be read with."""

    values: dict[str, float]
    unit: str
    flag: str


def tidy(cell: Any) -> str:
    """A cell as text without stray spaces.

    >>> tidy("\\u3000北 京 "), tidy("New  York"), tidy(2023.0), tidy("'=1+1")
    ('北京', 'New York', '2023', '=1+1')
    """
    if not isinstance(cell, str):
        if cell is None or cell != cell:
            return ""
        return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)
    if cell.isalnum():
        return cell
    cell = unicodedata.normalize("NFC", cell)
    if guarded := _GUARDED.fullmatch(cell):
        cell = guarded[1] or guarded[2] or ""
    return _BETWEEN_HAN.sub("", " ".join(_INVISIBLE.sub("", cell).split()))


def is_missing(text: str) -> bool:
    return text in MISSING or bool(_FLAGGED_GAP.fullmatch(text))


def year(text: str) -> str | None:
    found = _YEAR.fullmatch(text.translate(_NARROW))
    return found[1] if found else None


def number(text: str) -> Number | None:
    """The readings of tidy text as a number.

    >>> number("1,234").values, number("1 234,5 p")
    ({'.': 1234.0, ',': 1.234}, Number(values={',': 1234.5}, unit='', flag='p'))
    """
    found = _NUMBER.fullmatch(text if text.isascii() else text.translate(_NARROW))
    if not found:
        return None
    values = {}
    for mark, pattern in _DIGITS.items():
        if pattern.fullmatch(found["digits"]):
            digits = re.sub(rf"[^\d{mark}]", "", found["digits"]).replace(",", ".")
            values[mark] = float(found["sign"] + digits + (found["exponent"] or ""))
    unit = found["currency"] + (found["unit"] or "").strip()
    return Number(values, unit, (found["flag"] or "").strip()) if values else None
