"""The formulas, settings and references of exactly the models that were run.

Each kind of result has a file here, named after its class. It lists passages, each with a `text`
or with the name of another file to `include`, and with any of these:

    when      facts that must all hold: a value, a list of values, or true or false for any or none
    unless    facts that must not all hold
    formulas  lines of Unicode, with _{subscripts} and ^{superscripts}
    cite      keys of references.toml

A fact is a setting, or `result.NAME` for an attribute of the result.
In a text, `{NAME}` stands for a setting.
"""

import re
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from numbers import Real
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd

from ecofrontier.data.result import Result
from ecofrontier.data.wording import language, say, spoken


@dataclass(frozen=True)
class Passage:
    text: str
    formulas: tuple[str, ...] = ()
    cited: tuple[str, ...] = ()


@dataclass(frozen=True)
class Method:
    passages: list[Passage]
    settings: dict[str, str]  # under their keys in a study file


def methods_of(
    results: Mapping[str, Result], headings: Mapping[str, str]
) -> tuple[dict[str, Method], list[str]]:
    """Each step's method, and the references that they cite. A shared model is stated once."""
    methods: dict[str, Method] = {}
    stated: dict[tuple[Passage, ...], str] = {}
    for name, result in results.items():
        passages: list[Passage] = []
        family = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", type(result).__name__).lower()
        for group in _groups(family, result):
            first = stated.setdefault(group, name) if len(group) > 1 else name
            again = say("The model is as stated under “{heading}”.", heading=headings[first])
            passages += group if first == name else [Passage(again)]
        settings = {k: setting_text(v) for k, v in result.specification.items() if _is_set(v)}
        methods[name] = Method(_paragraphs(passages), settings)
    cited = {key for method in methods.values() for each in method.passages for key in each.cited}
    return methods, sorted((part("references")[key] for key in cited), key=str.casefold)


def _paragraphs(passages: list[Passage]) -> list[Passage]:
    """The passages run together, up to each formula."""
    joined: list[Passage] = []
    for passage in passages:
        if joined and not joined[-1].formulas:
            last = joined[-1]
            text = (" " if language() == "en" else "").join(map(spoken, (last.text, passage.text)))
            joined[-1] = Passage(text, passage.formulas, last.cited + passage.cited)
        else:
            joined.append(passage)
    return joined


def pieces(formula: str) -> list[tuple[str, str]]:
    """Each stretch of a formula, with "sub", "sup" or nothing for where it stands.

    >>> pieces("x_{i} + 1")
    [('x', ''), ('i', 'sub'), (' + 1', '')]
    """
    places = {"_{": "sub", "^{": "sup"}
    return [
        (text[2:-1], places[text[:2]]) if text[:2] in places else (text, "")
        for text in re.split(r"([_^]\{[^}]*\})", formula)
        if text
    ]


def setting_text(value: object, inner: bool = False) -> str:
    """A setting as people write it.

    >>> setting_text({"a": ("x", 1 / 3), "b": {"c": True}})
    'a: x, 0.333333; b: (c: true)'
    """
    if isinstance(value, pd.DataFrame):
        return f"{len(value):,} × {value.shape[1]:,}"
    if isinstance(value, Mapping | pd.Series):
        text = "; ".join(f"{key}: {setting_text(item, True)}" for key, item in value.items())
        return f"({text})" if inner and text else text or "none"
    if isinstance(value, list | tuple | range | np.ndarray | pd.Index):
        nested = (list, tuple, np.ndarray)
        items = [
            f"({setting_text(v)})" if isinstance(v, nested) else setting_text(v, True)
            for v in value
        ]
        return ", ".join(items) or "none"
    if value is None or isinstance(value, bool | np.bool_):
        return str(value).lower()
    if isinstance(value, Real):
        return str(int(float(value))) if float(value).is_integer() else f"{value:.6g}"
    return value.name if isinstance(value, PurePath) else str(value)


@cache
def part(name: str) -> dict[str, Any]:
    file = files(__name__).joinpath(f"{name}.toml")
    return tomllib.loads(file.read_text("utf-8")) if file.is_file() else {}


def _groups(family: str, result: Result) -> Iterator[tuple[Passage, ...]]:
    """The passages that apply: the family's own one by one, and an included file's together."""
    for entry in part(family).get("passage", ()):
        if not _holds(entry.get("when", {}), result):
            continue
        if "unless" in entry and _holds(entry["unless"], result):
            continue
        if "include" in entry:
            yield tuple(each for group in _groups(entry["include"], result) for each in group)
            continue
        settings = {key: setting_text(value) for key, value in result.settings.items()}
        text = spoken(entry["text"]).format_map(settings)
        yield (Passage(text, tuple(entry.get("formulas", ())), tuple(entry.get("cite", ()))),)


def _holds(facts: Mapping[str, Any], result: Result) -> bool:
    def holds(key: str, wanted: Any) -> bool:
        found = result.specification.get(key)
        if key.startswith("result."):
            found = getattr(result, key.removeprefix("result."))
        if isinstance(wanted, bool):
            return (_is_set(found) and found is not False) == wanted
        allowed = wanted if isinstance(wanted, list) else [wanted]
        values = found if isinstance(found, tuple | list) else [found]
        return any(isinstance(value, str) and value in allowed for value in values)

    return all(holds(key, wanted) for key, wanted in facts.items())


def _is_set(value: Any) -> bool:
    return value is not None and not (hasattr(value, "__len__") and len(value) == 0)
