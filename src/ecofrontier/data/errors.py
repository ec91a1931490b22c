"""Errors and warnings about the user's data, and the phrases that they share."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from functools import partial

from ecofrontier.data.wording import Language, Text, language, say, spaced, speaking, spoken, typed


class DataError(ValueError):
    """The data or the settings cannot be used. Each of `problems` names a cause and its fix."""

    language: Language = "en"  # of the error as printed

    def __init__(self, *problems: str) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        with speaking(self.language):
            told = [spoken(problem) for problem in self.problems]
            heading = say("{count} problems:", count=len(told))
        return told[0] if len(told) == 1 else "\n".join([heading, *(f"- {p}" for p in told)])


@contextmanager
def told_in(chosen: Language) -> Iterator[None]:
    """Have a `DataError` that leaves the block print in that language."""
    try:
        yield
    except DataError as error:
        error.language = chosen
        raise


class DataWarning(UserWarning):
    """The result is computed, but the data are too weak to bear much weight."""


class Problems:
    """Collects problems, so that the user hears of all of them at once."""

    def __init__(self) -> None:
        self.found: list[str] = []

    def add(self, problem: str) -> None:
        if problem not in self.found:
            self.found.append(problem)

    @contextmanager
    def collect(self, prefix: str = "") -> Iterator[None]:
        """Keep the problems of a `DataError` raised inside the block, and carry on after it."""
        try:
            yield
        except DataError as error:
            for problem in error.problems:
                self.add(prefixed(prefix, problem))

    def raise_any(self) -> None:
        if self.found:
            raise DataError(*self.found)


def prefixed(prefix: str, problem: str) -> str:
    """A problem behind its place in the study, which can still be told in either language."""
    return typed(prefix) + problem


def listing(names: Iterable[object], most: int = 8, last: str = "and") -> str:
    """Names in a sentence.

    >>> listing(["a", "b", "c"]), listing(range(5), most=2)
    ('a, b and c', '0, 1 and 3 more')
    """
    return Text(partial(_listed, list(names), most, last))


def typed_listing(names: Iterable[object], most: int = 8, last: str = "and") -> str:
    """A `listing` of the user's words, for an error."""
    return listing(map(typed, names), most, last)


def _listed(names: list[object], most: int, last: str) -> str:
    words = [str(spoken(name)) for name in (names[:most] if len(names) > most + 1 else names)]
    if len(words) < len(names):
        words.append(say("{count:,} more", count=len(names) - most))
    if len(words) < 2:
        return "".join(words)
    if language() == "zh":
        return spaced("、".join(words[:-1]), "或" if last == "or" else "和", words[-1])
    return f"{', '.join(words[:-1])} {last} {words[-1]}"


def clauses(parts: Iterable[str]) -> str:
    """A `listing` of clauses, which Chinese joins with commas."""
    return Text(partial(_clauses, list(parts)))


def _clauses(parts: list[object]) -> str:
    return (
        "，".join(map(spoken, parts)) if language() == "zh" else _listed(parts, len(parts), "and")
    )


def counted(number: int, noun: str, plural: str = "") -> str:
    """A number with its noun.

    >>> counted(1, "row"), counted(1200, "row")
    ('1 row', '1,200 rows')
    """
    return Text(partial(_counted, number, noun, plural or f"{noun}s"))


def _counted(number: int, noun: str, plural: str) -> str:
    word = noun if number == 1 or language() == "zh" else plural
    return spoken("{count:,} " + word).format(count=number)


def suggestion(name: object, known: Iterable[object]) -> str:
    """A sentence that offers the known name closest to `name`, or else lists the known ones."""
    spelled = {str(option).casefold(): str(option) for option in known}
    close = get_close_matches(str(name).casefold(), spelled, n=1)
    if close:
        return say('Did you mean "{name}"?', name=typed(spelled[close[0]]))
    return say("Choose from {names}.", names=typed_listing(spelled.values(), most=30, last="or"))


def require_choice(keyword: str, value: object, allowed: Collection[object]) -> None:
    if value not in tuple(allowed):
        raise DataError(
            say(
                '{key} cannot be "{value}". {hint}',
                key=typed(keyword),
                value=typed(value),
                hint=suggestion(value, allowed),
            )
        )
