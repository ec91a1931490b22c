"""Checking and running a study."""

import warnings
from os import PathLike
from pathlib import Path

from ecofrontier.data.errors import DataError, DataWarning, Problems, prefixed, told_in
from ecofrontier.data.executors import AnyExecutor
from ecofrontier.data.result import Result
from ecofrontier.lp.progress import watcher
from ecofrontier.study.cache import Cache
from ecofrontier.study.outputs import Writer, record_of, unknown_names
from ecofrontier.study.plan import read_plan
from ecofrontier.study.publishing import Destination
from ecofrontier.study.source import Folder
from ecofrontier.study.study import Study


def check_study(path: str | PathLike[str]) -> Study:
    """Read the study, prepare its data and run nothing. One `DataError` lists all the problems."""
    path, problems = Path(path), Problems()
    plan, folder = read_plan(path, problems), Folder(path)
    folder.find(path.name)
    study = None
    with problems.collect():
        study = plan.data and Study(plan, plan.data, folder)
    if study is None:
        with told_in(plan.report.language):
            raise DataError(*problems.found)
    for problem in unknown_names(study):
        problems.add(problem)
    sections: dict[str, list[str]] = {}  # a problem that several steps meet is told once
    for task in plan.tasks:
        found = Problems()
        with found.collect(), warnings.catch_warnings(action="ignore"):
            study.check(task)
        for problem in found.found:
            sections.setdefault(problem, []).append(f"[{task.name}]")
    for problem, names in sections.items():
        problems.add(prefixed(f"{' '.join(names)} ", problem))
    with told_in(plan.report.language):
        problems.raise_any()
    return study


def run_study(
    path: str | PathLike[str],
    *,
    out: str | PathLike[str],
    fresh: bool = False,
    executor: AnyExecutor = None,
) -> dict[str, Result]:
    """Run a study file, and write its report, workbook, tables, figures and record into `out`.

    Returns each analysis's result under its section's name, and the prepared table's summary
    under "data". A run that fails leaves earlier results as they were, and no run replaces a
    file that an earlier run did not write. Steps and figures that an earlier run made from the
    same data and settings are reused, unless `fresh`. `executor` goes to the steps that take one.
    """
    watcher().begin("Reading and checking")
    study = check_study(path)
    destination, cache = Destination(Path(out), study.plan.report.word), Cache(reuse=not fresh)
    results: dict[str, Result] = {}
    with Writer(study, cache) as writer:
        for task in study.plan.tasks:
            watcher().begin(f"Running {task.name}")
            problems = Problems()
            # What a method warns of is also in its notes, which the report shows.
            quiet = warnings.catch_warnings(action="ignore", category=DataWarning)
            with problems.collect(f"[{task.name}] "), quiet:
                results[task.name] = study.run(task, results, cache, executor)
            with told_in(study.plan.report.language):
                problems.raise_any()
            writer.add(task.name, results[task.name])
        watcher().begin("Writing the report")
        results = {name: results[name] for name in study.plan.steps} | {"data": study.summary()}
        writer.add("data", results["data"])
        files = writer.files(results)
    destination.publish(files, record_of(results, study))
    cache.tidy()
    return results
