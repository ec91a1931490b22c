"""A study file, read and checked: its data, and its steps in the order that they need."""

import inspect
import re
import tomllib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any, Literal

import ecofrontier
from ecofrontier.data.columns import Names
from ecofrontier.data.errors import DataError, Problems, listing, require_choice, suggestion
from ecofrontier.data.files import decode, read_bytes
from ecofrontier.study.schema import Schema, checked, schema_of
from ecofrontier.study.source import DataKeys
from ecofrontier.study.steps import STEPS

ROLES = ("inputs", "outputs", "bads")
KEY_COLUMNS = ("unit", "period", "group")


class ReportKeys(Schema):
    title: str | None = None
    language: Literal["en"] = "en"


@dataclass(frozen=True)
class Task:
    """One section that runs a step."""

    name: str
    step: str
    keywords: dict[str, Any]
    roles: dict[str, Any] | None  # the panel's inputs, outputs and bads, if the step takes one

    @property
    def function(self) -> Callable[..., Any]:
        return getattr(ecofrontier, self.step)

    @property
    def words(self) -> list[str]:
        """Every text among its settings, and so every column that it names."""
        return list(dict.fromkeys(_texts([self.keywords, self.roles])))


@dataclass(frozen=True)
class Plan:
    data: DataKeys | None  # None if [data] has problems
    report: ReportKeys
    tasks: list[Task]  # those without problems
    steps: dict[str, str]  # each section's step, by the section's name

    def borrowed(self, task: Task) -> list[tuple[str, str]]:
        """The (section, column) of each other step's column that the task names."""
        parts = (word.partition(".") for word in task.words)
        return [(name, column) for name, _, column in parts if column and name in self.steps]


def read_plan(path: Path, problems: Problems) -> Plan:
    """As much of the study as is sound. What is not goes into `problems`."""
    sections = {}
    for name, section in _read_toml(path).items():
        if isinstance(section, dict):
            sections[name] = section
        else:
            problems.add(f'"{name}" must stand under one section heading, such as [data].')
    data, report = None, ReportKeys()
    with problems.collect("[data] "):
        data = checked(DataKeys, sections.get("data", {}))
    with problems.collect("[report] "):
        report = checked(ReportKeys, sections.get("report", {}))
    steps: dict[str, str] = {}
    tasks = []
    for name, section in sections.items():
        if name not in ("data", "report"):
            with problems.collect(f"[{name}] "):
                steps[name] = _step_of(name, section, steps)
                tasks.append(_task(name, steps[name], sections, data))
    if not sections.keys() - {"data", "report"}:
        problems.add(f"The study has no step. Add a section such as [{next(iter(STEPS))}].")
    return _in_order(Plan(data, report, tasks, steps), problems)


def _read_toml(path: Path) -> dict[str, Any]:
    raw = read_bytes(path)
    if path.suffix.lower() in (".csv", ".tsv", ".xlsx", ".xls", ".ods", ".dta", ".parquet"):
        raise DataError(f"{path.name} is a table. Give the study file (.toml) that describes it.")
    text = decode(raw, path.name)
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        place = re.search(r"at line (\d+)", str(error))
        line = text.rstrip().split("\n")[int(place[1]) - 1 if place else -1].strip()
        fix = 'Text needs straight quotes, as in unit = "city".'
        if "\\" in line:
            fix = "Write paths with / in place of \\, or put them in 'single quotes'."
        elif typed := re.search("[“”‘’，＝【】［］　]", line):
            fix = f"Retype {typed[0]!r} as its plain, half-width form."
        elif "twice" in str(error) or "overwrite" in str(error):
            fix = 'To repeat a step, give it another name: [second], with step = "efficiency".'
        elif not line.split("=")[0].isascii():
            fix = 'A name that is not in Latin letters needs quotes, as in "北京" = "北京市".'
        raise DataError(f"{path.name} is not valid TOML: {error}.\n  {line}\n  {fix}") from None


def _step_of(name: str, section: Mapping[str, Any], earlier: Mapping[str, str]) -> str:
    if "step" not in section and name not in STEPS:
        raise DataError(
            f"is not a step. {suggestion(name, [*STEPS, 'data', 'report'])} A section with a name "
            'of its own says which step it runs, as in step = "efficiency".'
        )
    require_choice("step", section.get("step", name), STEPS)
    if not re.fullmatch(r"\w[\w-]{0,39}", name) or name.casefold() in map(str.casefold, earlier):
        raise DataError(
            "cannot name this step's files. Use up to 40 letters, digits and underscores, "
            "differing from the other sections in more than case."
        )
    return section.get("step", name)


def _task(name: str, step: str, sections: Mapping[str, Any], data: DataKeys | None) -> Task:
    function = getattr(ecofrontier, step)
    parameters = inspect.signature(function).parameters
    takes_panel = "panel" in parameters
    more = dict.fromkeys(ROLES, (Names, ())) if takes_panel else {}
    schema = schema_of(function, KEY_COLUMNS, step=(str, step), **more)
    given = checked(schema, sections[name])
    keywords = {key: getattr(given, key) for key in sections[name] if key != "step"}
    roles = None
    if takes_panel:
        roles = {role: keywords.pop(role, getattr(data, role, ())) for role in ROLES}
    if "model" in parameters and "model" not in keywords and "efficiency" in sections:
        # Problems with [efficiency]'s own keys are reported there.
        with Problems().collect():
            lead = checked(
                schema_of(ecofrontier.efficiency), _without_roles(sections["efficiency"])
            )
            followed = [key for key in STEPS[step].follows if key in parameters]
            keywords = {key: getattr(lead, key) for key in followed} | keywords
    return Task(name, step, keywords, roles)


def _without_roles(section: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in section.items() if key not in (*ROLES, "step")}


def _in_order(plan: Plan, problems: Problems) -> Plan:
    needs = {}
    for task in plan.tasks:
        needs[task.name] = [name for name, _ in plan.borrowed(task)]
        for name, column in plan.borrowed(task):
            offered = [f"{name}.{each}" for each in STEPS[plan.steps[name]].offers]
            if f"{name}.{column}" not in offered:
                hint = suggestion(f"{name}.{column}", offered) if offered else "It offers none."
                problems.add(f'[{task.name}] [{name}] has no column "{column}". {hint}')
    try:
        order = list(TopologicalSorter(needs).static_order())
    except CycleError as error:
        circle = listing(f"[{name}]" for name in error.args[1][1:])
        problems.add(f"{circle} cannot run: a step needs its own results. Break the circle.")
        return plan
    tasks = sorted(plan.tasks, key=lambda task: order.index(task.name))
    return Plan(plan.data, plan.report, tasks, plan.steps)


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping):
        yield from _texts(list(value.items()))
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _texts(item)
