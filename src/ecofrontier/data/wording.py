"""What we write, in the reader's language and with the reader's names for the columns.

English is the source. The files in `zh` are one catalogue from English to Chinese. Fixed text
needs only its entry there, since the report passes whatever it shows through `spoken`. A sentence
with parts that vary is made by `say`, and its entry is its template.

A user's column can be called "Water", as one of our land classes is. So a report is told the
user's words with `keep_as_typed`, and an error wraps them in `typed`. Where a word of ours is a
likely name for a column, such as "year", `ours` has it translated all the same.
"""

import re
import tomllib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, partial
from importlib.resources import files
from typing import Any, Literal, Self, get_args

Language = Literal["en", "zh"]
_CHINESE = "[\u4e00-\u9fff]"
_VOICE: ContextVar[tuple[Language, dict[str, str]]] = ContextVar("voice")


class Text(str):
    """A string that can be worded again, so that a result's notes suit any later report."""

    word: Callable[[], str]

    def __new__(cls, word: Callable[[], str]) -> Self:
        text = super().__new__(cls, word())
        text.word = word
        return text

    def __add__(self, other: str) -> "Text":
        return Text(partial(_joined, self, other)) if isinstance(other, str) else NotImplemented

    def __radd__(self, other: str) -> "Text":
        return Text(partial(_joined, other, self))

    def __reduce__(self) -> tuple[Any, ...]:
        return Text, (self.word,)


def say(template: str, /, **parts: Any) -> Text:
    """`template.format(**parts)`, through the catalogue. The template must be a literal.

    >>> note = say("{name} is {value:.1f}.", name="gdp", value=2)
    >>> with speaking("en", {"gdp": "GDP (yuan)"}):
    ...     spoken(note)
    'GDP (yuan) is 2.0.'
    """
    return Text(partial(_filled, template, parts))


def typed(text: object) -> Text:
    """The user's text, which no language changes."""
    return Text(partial(str, text))


def ours(word: str) -> Text:
    """Our own word, even if the user has a column or a unit of that name."""
    return Text(partial(_translated, word))


def keep_as_typed(words: Iterable[object]) -> None:
    """Have `spoken` leave the user's words alone, until the present `speaking` ends."""
    if language() == "zh":
        names = _VOICE.get()[1]
        for word in words:
            if isinstance(word, str) and word.strip() in catalogue():
                names.setdefault(word, word)


def spoken(text: Any) -> Any:
    """A `Text` worded anew, a column's display name, or fixed text translated; else unchanged."""
    if isinstance(text, Text):
        return str(text.word())
    if not isinstance(text, str):
        return text
    return _VOICE.get(("en", {}))[1].get(text) or _translated(text)


def in_both(text: str) -> dict[Language, str]:
    """A message by language, for a page that can change its language while showing it."""
    worded: dict[Language, str] = {}
    for chosen in get_args(Language):
        with speaking(chosen):
            worded[chosen] = spoken(text)
    return worded


def language() -> Language:
    return _VOICE.get(("en", {}))[0]


@contextmanager
def speaking(chosen: Language, names: Mapping[str, str] | None = None) -> Iterator[None]:
    token = _VOICE.set((chosen, dict(names or {})))
    try:
        yield
    finally:
        _VOICE.reset(token)


@cache
def catalogue() -> dict[str, str]:
    parts = sorted(files("ecofrontier.data").joinpath("zh").iterdir(), key=lambda part: part.name)
    return {k: v for part in parts for k, v in tomllib.loads(part.read_text("utf-8")).items()}


def _translated(english: str) -> str:
    # Chinese has no spaces between sentences, so an entry serves with or without them.
    return catalogue().get(english.strip(), english) if language() == "zh" else english


def spaced(*pieces: str) -> str:
    """Pieces of Chinese text, with a space only where a character meets a letter or a figure.

    >>> spaced("按", "stage", "分组是 ", "经济")
    '按 stage 分组是经济'
    """
    text = ""
    for piece in pieces:
        seam = f"{text.rstrip()[-1:]}{piece.lstrip()[:1]}"
        if re.fullmatch(f"{_CHINESE}{{2}}", seam):
            text = f"{text.rstrip()}{piece.lstrip()}"
        elif re.fullmatch(f"{_CHINESE}[A-Za-z0-9]|[A-Za-z0-9%]{_CHINESE}", seam):
            text = f"{text.rstrip()} {piece.lstrip()}"
        else:
            text = f"{text}{piece}"
    return text


def _filled(template: str, parts: Mapping[str, Any]) -> str:
    words = {name: spoken(part) for name, part in parts.items()}
    if language() == "en":
        return template.format(**words)
    pieces = re.split(r"((?<!\{)\{\w[^{}]*\})", _translated(template))
    return spaced(*(piece.format(**words) for piece in pieces))


def _joined(first: str, second: str) -> str:
    parts = spoken(first), spoken(second)
    return "".join(part for part in parts if part != " " or language() == "en")
