"""The content of the files that a run writes."""

import platform
import warnings
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import PureWindowsPath
from typing import Any

from ecofrontier import __version__
from ecofrontier.data.columns import matching
from ecofrontier.data.errors import DataWarning, counted, suggestion
from ecofrontier.data.result import Result
from ecofrontier.data.wording import say
from ecofrontier.lp.progress import watcher
from ecofrontier.report.export import saved_bytes, trained_model
from ecofrontier.report.page import Chapter, chart_library, page
from ecofrontier.report.pictures import drawing, font_advice
from ecofrontier.report.spreadsheets import csv_bytes, workbook_bytes
from ecofrontier.report.word import word_bytes
from ecofrontier.study.study import Study

_NUMERICAL_LIBRARIES = ("numpy", "pandas", "scipy", "numba", "highspy")


def study_files(
    results: Mapping[str, Result], study: Study
) -> tuple[dict[str, bytes], dict[str, Any]]:
    """Each file by its path in the results folder, and the record of the run."""
    progress, data, report = watcher(), study.data, study.plan.report
    progress.expect(len(results) + 2)
    source = PureWindowsPath(study.file)
    files: dict[str, bytes] = {}
    formats = {*report.figures, *(["png"] if report.word else [])}
    # Bundling and drawing happen outside Python, so they can go on beside the writing of tables.
    with ThreadPoolExecutor(1) as beside:
        beside.submit(chart_library)
        chapters = [Chapter.of(name, result, study.boundaries) for name, result in results.items()]
    front: dict[str, Any] = {
        "title": report.title or say("A study of {name}", name=source.stem),
        "subtitle": say(
            "{rows} from {file}", rows=counted(len(study.table), "row"), file=source.name
        ),
        "simulated": data.simulated,
    }
    figures = {name: drawn for chapter in chapters for name, drawn in chapter.files.items()}
    with drawing(figures, formats) as pictures:
        for step, result in results.items():
            files |= {f"tables/{step}_{n}.csv": csv_bytes(t) for n, t in result.tables.items()}
            if model := trained_model(result):
                files[f"models/{step}.efmodel"] = saved_bytes(model)
            progress.advance(1)
        files["results.xlsx"] = workbook_bytes(results, data.simulated)
        progress.advance(1)
        files["report.html"] = page(chapters, **front).encode()
    if any(formats - made.keys() for made in pictures.values()):
        warnings.warn(font_advice(), DataWarning, stacklevel=2)
    for name, made in pictures.items():
        files |= {f"figures/{name}.{kind}": made[kind] for kind in report.figures if kind in made}
    if report.word:
        files["report.docx"] = word_bytes(chapters, pictures, **front)
    progress.advance(1)
    versions = {"ecofrontier": __version__, "python": platform.python_version()}
    return files, {
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
        "versions": versions | {name: version(name) for name in _NUMERICAL_LIBRARIES},
        "data": data.model_dump(),
        "seeds": {n: r.settings["seed"] for n, r in results.items() if "seed" in r.settings},
        "steps": {name: _record(result) for name, result in results.items()},
    }


def unknown_names(study: Study) -> list[str]:
    """A message for each of [report]'s names and units that is for nothing in the study."""
    plan = study.plan
    known = [*study.table.columns, *(word for task in plan.tasks for word in task.words)]
    known += [name for task in plan.tasks for name in task.keywords.get("subsystems") or ()]
    return [
        f'[report] {key}: there is no column "{name}". {suggestion(name, known)}'
        for key in ("names", "units")
        for name in getattr(plan.report, key)
        if not matching(known, name) and name.partition(".")[0] not in plan.steps.keys() - {name}
    ]


def _record(result: Result) -> dict[str, Any]:
    solver = {"solver": result.solver} if hasattr(result, "solver") else {}
    return {"method": result.name, "settings": result.specification, "notes": result.notes} | solver
