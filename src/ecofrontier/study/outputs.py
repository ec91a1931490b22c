"""The content of the files that a run writes."""

import platform
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import PureWindowsPath
from typing import Any

from ecofrontier import __version__
from ecofrontier.data.errors import counted
from ecofrontier.data.result import Result
from ecofrontier.data.wording import say
from ecofrontier.lp.progress import watcher
from ecofrontier.report.export import saved_bytes, trained_model
from ecofrontier.report.page import Chapter, chart_library, page, svg
from ecofrontier.report.spreadsheets import csv_bytes, workbook_bytes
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
    # Bundling and drawing happen outside Python, so they can go on beside the writing of tables.
    with ThreadPoolExecutor(1) as beside:
        beside.submit(chart_library)
        chapters = [Chapter.of(name, result, study.boundaries) for name, result in results.items()]
        figures = {
            f"figures/{chapter.name}_{name}.svg": beside.submit(svg, specification)
            for chapter in chapters
            for name, specification in chapter.specifications.items()
        }
        for step, result in results.items():
            files |= {f"tables/{step}_{n}.csv": csv_bytes(t) for n, t in result.tables.items()}
            if model := trained_model(result):
                files[f"models/{step}.efmodel"] = saved_bytes(model)
            progress.advance(1)
        files["results.xlsx"] = workbook_bytes(results, data.simulated)
        progress.advance(1)
        files |= {name: drawn.result().encode() for name, drawn in figures.items()}
    files["report.html"] = page(
        chapters,
        title=report.title or say("A study of {name}", name=source.stem),
        subtitle=say("{rows} from {file}", rows=counted(len(study.table), "row"), file=source.name),
        simulated=data.simulated,
    ).encode()
    progress.advance(1)
    versions = {"ecofrontier": __version__, "python": platform.python_version()}
    return files, {
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
        "versions": versions | {name: version(name) for name in _NUMERICAL_LIBRARIES},
        "data": data.model_dump(),
        "seeds": {n: r.settings["seed"] for n, r in results.items() if "seed" in r.settings},
        "steps": {name: _record(result) for name, result in results.items()},
    }


def _record(result: Result) -> dict[str, Any]:
    solver = {"solver": result.solver} if hasattr(result, "solver") else {}
    return {"method": result.name, "settings": result.specification, "notes": result.notes} | solver
