"""Telling which names in two files probably mean one place. Nothing is joined on this alone."""

import re
from collections.abc import Collection
from difflib import get_close_matches

from ecofrontier.data.columns import folded

_MOST_COMPARISONS = 4_000_000


def likely_matches(names: Collection[str], others: Collection[str]) -> dict[str, str]:
    """The one of `others` that each name most resembles, if any does.

    >>> likely_matches(["北京", "广西", "山西", "Viet Nam", "007", "12"],
    ...                ["北京市", "广西壮族自治区", "陕西", "Vietnam", "7", "120"])
    {'北京': '北京市', '广西': '广西壮族自治区', 'Viet Nam': 'Vietnam', '007': '7'}
    """
    spelled = {_plain(other): other for other in others}
    words = [word for word in spelled if not re.search(r"\d", word)]  # codes are never "close"
    if len(names) * len(words) > _MOST_COMPARISONS:
        words = []
    matches = {}
    for name in names:
        plain = _plain(name)
        close = [plain] if plain in spelled else []
        close = close or [word for word in words if _contains(word, plain)]
        close = close or get_close_matches(plain, words, n=1, cutoff=0.8)
        if close:
            matches[name] = spelled[min(close, key=len)]
    return matches


def _plain(name: str) -> str:
    letters = re.sub(r"\W", "", folded(name)).lstrip("0")
    return re.sub(r"(?<=..)(省|市|地区|自治州|盟|州)$", "", letters)


def _contains(one: str, other: str) -> bool:
    short, long = sorted((one, other), key=len)
    enough = len(short) >= (4 if short.isascii() else 2)
    return enough and (long.startswith(short) or long.endswith(short))
