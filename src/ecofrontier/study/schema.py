"""Checking one section of a study file against its declared keys."""

import inspect
from collections.abc import Callable, Collection, Mapping
from typing import Any, TypeVar, get_args, get_type_hints

from pydantic import BaseModel, ConfigDict, ValidationError, create_model

from ecofrontier.data.errors import Problems, listing, suggestion


class Schema(BaseModel):
    """The base of every section's schema."""

    model_config = ConfigDict(extra="forbid", frozen=True, arbitrary_types_allowed=True)


Checked = TypeVar("Checked", bound=Schema)


def schema_of(
    function: Callable[..., Any], supplied: Collection[str] = (), **more: Any
) -> type[Schema]:
    """The function's keywords as a schema, without those that the study has `supplied`.

    Nor is `executor` among them: where a study runs is no part of it.
    """
    hints = get_type_hints(function)
    fields: dict[str, Any] = {
        name: (hints[name], ... if keyword.default is keyword.empty else keyword.default)
        for name, keyword in inspect.signature(function).parameters.items()
        if name not in (*supplied, "panel", "frame", "path", "executor")
    }
    return create_model(function.__name__, __base__=Schema, **(fields | more))


def checked(
    schema: type[Checked], section: Mapping[str, Any], problems: Problems, name: str
) -> Checked | None:
    """The section without its faulty keys, so that checking can go on, or None if it needs them."""
    try:
        return schema.model_validate(section)
    except ValidationError as invalid:
        errors = invalid.errors()
    reported = set()
    for error in errors:
        owner, path = _locate(schema, error["loc"])
        # A key that allows several types fails once for each.
        if path not in reported:
            reported.add(path)
            problems.add(f"[{name}] {_problem(owner, path, error)}")
    faulty = {path[0] for path in reported}
    if faulty - section.keys() or any(len(path) > 1 for path in reported):
        return None
    rest = {key: value for key, value in section.items() if key not in faulty}
    return checked(schema, rest, Problems(), name)


def _locate(
    schema: type[Schema], location: tuple[Any, ...]
) -> tuple[type[Schema], tuple[str, ...]]:
    """The innermost schema on an error's path, and the keys that lead to its faulty key."""
    key, *rest = location or ("",)
    field = schema.model_fields.get(key)
    for inner in _schemas_in(field.annotation if field else None):
        for skipped, step in enumerate(rest):
            if isinstance(step, str) and (step in inner.model_fields or skipped == len(rest) - 1):
                owner, path = _locate(inner, tuple(rest[skipped:]))
                entries = [f"{e + 1}" if isinstance(e, int) else e for e in rest[:skipped]]
                return owner, (key, *entries, *path)
    return schema, (key,)


def _schemas_in(annotation: Any) -> list[type[Schema]]:
    if not get_args(annotation) and isinstance(annotation, type) and issubclass(annotation, Schema):
        return [annotation]
    return [schema for argument in get_args(annotation) for schema in _schemas_in(argument)]


def _problem(owner: type[Schema], path: tuple[str, ...], error: Any) -> str:
    key, kind = ".".join(path), error["type"]
    if kind == "missing":
        return f"{key} is missing. Add it."
    if kind == "extra_forbidden":
        return f'There is no key "{key}". {suggestion(path[-1], owner.model_fields)}'
    if kind == "literal_error":
        choices = error["ctx"]["expected"].replace(" or ", ", ").replace("'", "").split(", ")
        allowed = listing((f'"{choice}"' for choice in choices), most=20, last="or")
        hint = suggestion(error["input"], choices)
        hint = f"{hint} " if hint.startswith("Did") else ""
        return f'{key} cannot be "{error["input"]}". {hint}It takes {allowed}.'
    expected = error["msg"].replace("Input should", "It should").removeprefix("Value error, ")
    return f"{key} cannot be {error['input']!r}. {expected}."
