"""The app's forms, read from the schemas of the study file's sections.

A field's `kind` says which control draws it. `labels.toml` words the steps, keys and choices that
it knows, and any other appears under its own name.
"""

import inspect
import tomllib
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files
from os import PathLike
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

import pandas as pd

import ecofrontier
from ecofrontier.data.columns import Names
from ecofrontier.ecosystem.catalogue import COSTANZA_PAPERS, LEGENDS
from ecofrontier.study.plan import FROM_DATA, PLACES, ROLES
from ecofrontier.study.report_keys import ReportKeys
from ecofrontier.study.schema import Schema, schema_of
from ecofrontier.study.source import DataKeys
from ecofrontier.study.steps import STEPS

Field = dict[str, Any]
_BUILT_IN = {"legend": list(LEGENDS), "values": ["xie2015", *COSTANZA_PAPERS]}


@cache
def labels() -> dict[str, Any]:
    return tomllib.loads(files("ecofrontier.app").joinpath("labels.toml").read_text("utf-8"))


@cache
def forms() -> dict[str, dict[str, Any]]:
    """The form of [data], of [report] and of each step."""
    own: dict[str, type[Schema]] = {"data": DataKeys, "report": ReportKeys}
    sections = {name: {"fields": _fields(schema, name)} for name, schema in own.items()}
    order = [step for step in labels()["steps"] if step in STEPS]
    return sections | {step: _step(step) for step in dict.fromkeys([*order, *STEPS])}


def _step(name: str) -> dict[str, Any]:
    function, step = getattr(ecofrontier, name), STEPS[name]
    parameters = inspect.signature(function).parameters
    scores_panel = "panel" in parameters
    required = [key for key, each in parameters.items() if each.default is each.empty]
    needs = [key for key in required if key in (*FROM_DATA, *PLACES)]
    more = dict.fromkeys(ROLES if scores_panel else (), (Names, ()))
    fields = _fields(schema_of(function, FROM_DATA, **more), name, step.paths)
    keys = {field["key"] for field in fields}
    if not step.prepares and "data" not in keys:
        fields.append({"key": "data", "kind": "section", "label": labels()["keys"]["data"]})
    unlabelled = [
        labels()["headings"]["preparation" if step.prepares else "other"],
        _plain(name),
        (inspect.getdoc(function) or "").partition("\n")[0],
    ]
    heading, title, about = labels()["steps"].get(name, unlabelled)
    return {
        "heading": labels()["headings"].get(heading, heading),
        "title": title,
        "about": about,
        "fields": fields,
        "needs": needs + (["unit", "inputs", "outputs"] if scores_panel else []),  # from [data]
        "prepares": step.prepares,
        "offers": step.offers,
        "offersKeysOf": step.offers_keys_of,
        "passesOn": step.passes_on is not None,
        "follows": step.follows if "model" in keys and name != "efficiency" else (),
    }


def _fields(schema: type[Schema], section: str, paths: Sequence[str] = ()) -> list[Field]:
    found, words = [], labels()["keys"]
    for key, declared in schema.model_fields.items():
        control = _control(declared.annotation, key, key in ("file", *paths, *PLACES))
        if control["kind"] == "text" and {key, f"{section}.{key}"} & {*labels()["columns"]}:
            control = {"kind": "column"}
        simple = isinstance(declared.default, str | int | float | tuple | list)
        required = declared.is_required() and key not in PLACES  # [data]'s map serves
        found.append(
            control
            | {
                "key": key,
                "label": words.get(f"{section}.{key}") or words.get(key) or _plain(key),
                "default": declared.default if simple else None,
                "required": required,
                "main": required or f"{section}.{key}" in labels()["main"],
            }
        )
    return found


def _control(hint: Any, key: str, file: bool = False) -> Field:
    options = get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)
    options = tuple(option for option in options if option is not NoneType)
    inner = {get_origin(option) or option: get_args(option) for option in options}
    classes = [option for option in inner if isinstance(option, type)]
    many = inner.get(Sequence) or inner.get(list) or inner.get(tuple)
    mapping = inner.get(Mapping) or inner.get(dict)
    if mapping and len(options) == 1:
        return {"kind": "map", "item": _control(mapping[1], key, file)}
    if file or Any in inner or any(issubclass(c, pd.DataFrame | PathLike) for c in classes):
        # A table or a map can also be given as { file = ..., sheet = ... }.
        table = key in PLACES or (pd.DataFrame in inner and not file)
        choices = [
            (name, name.upper() if key == "legend" else name) for name in _BUILT_IN.get(key, ())
        ]
        return {"kind": "file", "many": bool(many), "table": table, "choices": choices}
    if many and get_origin(many[0]) is Literal:
        return {"kind": "choices", "choices": _choices(get_args(many[0]), key)}
    if Literal in inner:
        return {"kind": "choice", "choices": _choices(inner[Literal], key)}
    if mapping:
        return {"kind": "number" if float in inner else "map", "item": _control(mapping[1], key)}
    if bool in inner:
        return {"kind": "flag"}
    if many and (len(many) == 1 or many[1] is Ellipsis):
        item = _control(many[0], key)
        kinds = {"text": "columns", "number": "numbers"}
        return {"kind": kinds.get(item["kind"], "list"), "item": item}
    if many:
        return {"kind": "row", "items": [_control(part, key) for part in many]}
    if schemas := [option for option in classes if issubclass(option, Schema)]:
        return {"kind": "group", "fields": _fields(schemas[0], key)}
    if int in inner or float in inner:
        return {"kind": "number"}  # other text is kept as typed, for the study's check to judge
    return {"kind": "text"}


def _choices(values: Sequence[Any], key: str) -> list[tuple[Any, str]]:
    words = labels()["choices"]
    return [(v, words.get(f"{key}.{v}") or words.get(v) or str(v)) for v in values]


def _plain(name: str) -> str:
    return name.replace("_", " ").capitalize()
