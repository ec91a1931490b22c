"""A study file, read and checked: its data, and its steps in the order that they need."""

import inspect
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any, Literal, get_args, get_origin, get_type_hints

import pandas as pd

import ecofrontier
from ecofrontier.data.columns import Names
from ecofrontier.data.errors import DataError, Problems, listing, require_choice, suggestion
from ecofrontier.study.following import followed
from ecofrontier.study.report_keys import ReportKeys
from ecofrontier.study.schema import checked, schema_of
from ecofrontier.study.source import DataKeys, FileKeys, RegionKeys
from ecofrontier.study.steps import STEPS
from ecofrontier.study.toml import read_toml

ROLES = ("inputs", "outputs", "bads")
FROM_DATA = ("unit", "period", "group", "names")
PLACES = ("regions", "zones")  # [data]'s regions, unless a step names its own


@dataclass(frozen=True)
class Task:
    """One section that runs a step."""

    name: str
    step: str
    keywords: dict[str, Any]  # a table is given as its `FileKeys`
    roles: dict[str, Any] | None  # the panel's inputs, outputs and bads, if the step takes one
    source: str | None  # the section whose table it takes in place of the study's own

    @property
    def function(self) -> Callable[..., Any]:
        return getattr(ecofrontier, self.step)

    @property
    def words(self) -> dict[str, str]:
        """The free text among its settings, and so every column that it names, with the key."""
        hints = get_type_hints(self.function)
        files = (*STEPS[self.step].paths, *PLACES)
        free = {k: v for k, v in self.keywords.items() if not (_is_choice(hints[k]) or k in files)}
        return {word: k for k, v in (free | (self.roles or {})).items() for word in _texts(v)}


@dataclass(frozen=True)
class Plan:
    data: DataKeys | None  # None if [data] or a preparation is beyond use
    report: ReportKeys
    preparations: list[Task]  # as written
    tasks: list[Task]  # in an order that can run
    steps: dict[str, str]  # each analysis's step, by its section's name, as written

    def borrowed(self, task: Task) -> list[tuple[str, str]]:
        """The (section, column) of each other step's column that the task names."""
        parts = (word.partition(".") for word in task.words)
        return [(name, column) for name, _, column in parts if column and name in self.steps]


def read_plan(path: Path, problems: Problems) -> Plan:
    """As much of the study as is sound. What is not goes into `problems`."""
    sections = {}
    for name, section in read_toml(path).items():
        if isinstance(section, dict):
            sections[name] = section
        else:
            problems.add(f'"{name}" must stand under one section heading, such as [data].')
    data = checked(DataKeys, sections.get("data", {}), problems, "data")
    report = checked(ReportKeys, sections.get("report", {}), problems, "report") or ReportKeys()
    steps: dict[str, str] = {}
    for name, section in sections.items():
        if name not in ("data", "report"):
            with problems.collect(f"[{name}] "):
                steps[name] = _step_of(name, section, steps)
    if not sections.keys() - {"data", "report"}:
        problems.add("The study has no step. Add a section such as [efficiency].")
    tasks = {name: _task(name, step, sections, data, problems) for name, step in steps.items()}
    analyses = {name: step for name, step in steps.items() if not STEPS[step].prepares}
    preparations = [task for name, task in tasks.items() if name not in analyses]
    plan = Plan(
        data=data if all(preparations) else None,
        report=report,
        preparations=[task for task in preparations if task],
        tasks=[task for name, task in tasks.items() if task and name in analyses],
        steps=analyses,
    )
    return _in_order(plan, problems)


def _step_of(name: str, section: Mapping[str, Any], earlier: Mapping[str, str]) -> str:
    if "step" not in section and name not in STEPS:
        raise DataError(
            f"is not a step. {suggestion(name, [*STEPS, 'data', 'report'])} A section with a name "
            'of its own says which step it runs, as in step = "efficiency".'
        )
    require_choice("step", section.get("step", name), STEPS)
    taken = [other.casefold() for other in (*earlier, "data")]
    if not re.fullmatch(r"\w[\w-]{0,39}", name) or name.casefold() in taken:
        raise DataError(
            "cannot name this step's files. Use up to 40 letters, digits and underscores, "
            "differing from the other sections in more than case."
        )
    return section.get("step", name)


def _task(
    name: str, step: str, sections: Mapping[str, Any], data: DataKeys | None, problems: Problems
) -> Task | None:
    function = getattr(ecofrontier, step)
    parameters = inspect.signature(function).parameters
    hints = get_type_hints(function)
    types = {key: (hints[key], *get_args(hints[key])) for key in list(parameters)[1:]}
    tables = [key for key in types if pd.DataFrame in types[key] and key not in STEPS[step].paths]
    more: dict[str, Any] = dict.fromkeys(tables, (FileKeys, None))
    more |= {key: (str | RegionKeys | None, None) for key in PLACES if key in parameters}
    more |= dict.fromkeys(ROLES, (Names, ())) if "panel" in parameters else {}
    more |= {} if STEPS[step].prepares else {"data": (str | None, None)}
    section = {
        key: {"file": value} if key in tables and isinstance(value, str) else value
        for key, value in sections[name].items()
    }
    given = checked(
        schema_of(function, FROM_DATA, step=(str, step), **more), section, problems, name
    )
    if given is None:
        return None
    keywords = {key: getattr(given, key) for key in section if key in given.model_fields_set}
    keywords.pop("step", None)
    source, roles = keywords.pop("data", None), None
    if "panel" in parameters:
        roles = {role: keywords.pop(role, getattr(data, role, ())) for role in ROLES}
    if "model" in parameters and "model" not in keywords and "efficiency" in sections:
        # Problems with [efficiency]'s own keys are reported there.
        lead = checked(schema_of(ecofrontier.efficiency), sections["efficiency"], Problems(), "")
        try:
            keywords = followed(lead, STEPS[step].follows, hints, keywords)
        except DataError as error:
            problems.add(f"[{name}] {error}")
            return None
    return Task(name, step, keywords, roles, source)


def _in_order(plan: Plan, problems: Problems) -> Plan:
    needs = {}
    for task in plan.tasks:
        needs[task.name] = [name for name, _ in plan.borrowed(task)]
        if task.source is not None:
            needs[task.name].append(task.source)
            givers = [name for name, step in plan.steps.items() if STEPS[step].passes_on]
            if task.source not in givers:
                steps = listing(
                    (f"[{n}]" for n, step in STEPS.items() if step.passes_on), last="or"
                )
                hint = suggestion(task.source, givers) if givers else f"Add {steps}."
                problems.add(
                    f'[{task.name}] data: no section "{task.source}" gives a table. {hint}'
                )
        for name, column in plan.borrowed(task):
            step = STEPS[plan.steps[name]]
            own = [t.keywords.get(step.offers_keys_of, ()) for t in plan.tasks if t.name == name]
            offered = [f"{name}.{each}" for names in (step.offers, *own) for each in names]
            if f"{name}.{column}" not in offered:
                hint = suggestion(f"{name}.{column}", offered) if offered else "It offers none."
                problems.add(f'[{task.name}] [{name}] has no column "{column}". {hint}')
    try:
        order = list(TopologicalSorter(needs).static_order())
    except CycleError as error:
        circle = listing(f"[{name}]" for name in error.args[1][1:])
        problems.add(f"{circle} cannot run: a step needs its own results. Break the circle.")
        return plan
    return replace(plan, tasks=sorted(plan.tasks, key=lambda task: order.index(task.name)))


def _is_choice(hint: Any) -> bool:
    return any(get_origin(option) is Literal for option in (hint, *get_args(hint)))


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping):
        yield from _texts(list(value.items()))
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _texts(item)
