"""Checking and running a study."""

import inspect
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from ecofrontier.data.checking import only_checking
from ecofrontier.data.errors import DataError, DataWarning, Problems, counted, listing
from ecofrontier.data.panel import Panel
from ecofrontier.data.result import Result
from ecofrontier.lp.progress import watcher
from ecofrontier.study.outputs import study_files
from ecofrontier.study.plan import KEY_COLUMNS, Plan, Task, read_plan
from ecofrontier.study.publishing import Destination
from ecofrontier.study.source import DataKeys, Folder, load_table
from ecofrontier.study.steps import STEPS


@dataclass(frozen=True)
class Study:
    """A study that has passed every check."""

    plan: Plan
    data: DataKeys
    table: pd.DataFrame
    folder: Folder

    def run(self, task: Task, results: Mapping[str, Result] | None) -> Result:
        """Run one step. Without `results`, other steps' columns hold stand-ins, for checking."""
        frame = self.table
        keys = {role: getattr(self.data, role) for role in KEY_COLUMNS}
        borrowed = {f"{name}.{column}": (name, column) for name, column in self.plan.borrowed(task)}
        for position, (label, (name, column)) in enumerate(borrowed.items()):
            values = np.random.default_rng(position).uniform(0.1, 0.9, len(frame))
            if results is not None:
                offered = STEPS[self.plan.steps[name]].table(results[name])
                on = [key for key in (keys["unit"], keys["period"]) if key in offered]
                values = (frame[on].merge(offered, on=on, how="left") if on else offered)[column]
            frame = frame.assign(**{label: np.asarray(values)})
        known = frame[list(borrowed)].notna().all(axis=1)
        frame = frame if known.all() else frame[known]

        parameters = inspect.signature(task.function).parameters
        if task.roles is not None:
            self._require("unit", keys["unit"])
            result = task.function(Panel(frame, **keys, **task.roles), **task.keywords)
        else:
            keys = {role: name for role, name in keys.items() if role in parameters}
            for role, name in keys.items():
                if parameters[role].default is inspect.Parameter.empty:
                    self._require(role, name)
            result = task.function(frame, **keys, **task.keywords)
        if known.all():
            return result
        note = (
            f"This step leaves out the {counted(int((~known).sum()), 'row')} that lack "
            f"{listing(borrowed, last='or')}."
        )
        return replace(result, notes=(*result.notes, note))

    @staticmethod
    def _require(role: str, name: str | None) -> None:
        if name is None:
            raise DataError(f'{role} is missing from [data]. Name its column: {role} = "...".')


def check_study(path: str | PathLike[str]) -> Study:
    """Read the study and its data and run nothing. One `DataError` lists all their problems."""
    path, problems = Path(path), Problems()
    plan, folder = read_plan(path, problems), Folder(path)
    folder.find(path.name)
    study = None
    if plan.data is not None:
        with problems.collect("[data] "):
            study = Study(plan, plan.data, load_table(plan.data, folder), folder)
    sections: dict[str, list[str]] = {}  # a problem that several steps meet is told once
    for task in plan.tasks if study else ():
        found = Problems()
        with found.collect(), only_checking(), warnings.catch_warnings(action="ignore"):
            assert study
            study.run(task, None)
        for problem in found.found:
            sections.setdefault(problem, []).append(f"[{task.name}]")
    for problem, names in sections.items():
        problems.add(f"{' '.join(names)} {problem}")
    problems.raise_any()
    assert study
    return study


def run_study(path: str | PathLike[str], *, out: str | PathLike[str]) -> dict[str, Result]:
    """Run a study file, and write its report, workbook, tables, figures and record into `out`.

    Returns each step's result under its section's name. A run that fails leaves earlier results
    as they were, and no run replaces a file that an earlier run did not write.
    """
    watcher().begin("Reading and checking")
    study = check_study(path)
    destination = Destination(Path(out))
    results: dict[str, Result] = {}
    for task in study.plan.tasks:
        watcher().begin(f"Running {task.name}")
        problems = Problems()
        # What a method warns of is also in its notes, which the report shows.
        quiet = warnings.catch_warnings(action="ignore", category=DataWarning)
        with problems.collect(f"[{task.name}] "), quiet:
            results[task.name] = study.run(task, results)
        problems.raise_any()
    results = {name: results[name] for name in study.plan.steps}
    watcher().begin("Writing the report")
    files, record = study_files(results, study.plan.report, study.data, study.table)
    destination.publish(files, record | {"inputs": study.folder.hashes})
    return results
