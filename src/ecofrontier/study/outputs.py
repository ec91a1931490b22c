"""The content of the files that a run writes."""

import json
import platform
import warnings
from collections.abc import Mapping
from concurrent.futures import Future
from contextlib import ExitStack
from contextvars import copy_context
from datetime import UTC, datetime
from functools import partial
from importlib.metadata import version
from pathlib import PureWindowsPath
from typing import Any, Self

from ecofrontier import __version__
from ecofrontier.data.columns import matching
from ecofrontier.data.errors import DataWarning, counted, suggestion
from ecofrontier.data.result import Result
from ecofrontier.data.wording import say, speaking
from ecofrontier.lp.progress import watcher
from ecofrontier.report.export import saved_bytes, trained_model
from ecofrontier.report.page import Chapter, page
from ecofrontier.report.pictures import (
    Call,
    Painter,
    Picture,
    chart_library,
    font_advice,
    lacks_font,
    picture,
)
from ecofrontier.report.spreadsheets import csv_bytes, workbook_bytes
from ecofrontier.report.word import word_bytes
from ecofrontier.study.cache import Cache
from ecofrontier.study.study import Study

_NUMERICAL_LIBRARIES = ("numpy", "pandas", "scipy", "numba", "highspy")


class Writer:
    """Takes results as they come, so that figures are drawn while later steps run."""

    def __init__(self, study: Study, cache: Cache) -> None:
        self._study, self._cache, self._report = study, cache, study.plan.report
        self._formats = {*self._report.figures, *(["png"] if self._report.word else [])}
        self._chapters: dict[str, Chapter] = {}
        self._pictures: dict[str, Future[Picture]] = {}
        self._painter = Painter()
        # Like compiled code, it depends on nothing of the study's, so even a fresh run reuses it.
        self._library = self._painter.start(
            lambda call: Cache().made(partial(chart_library, call), "library")[0]
        )
        # The report's voice lasts from one result to the next, and must not reach the steps.
        self._aside, self._voice = copy_context(), ExitStack()
        voice = speaking(self._report.language, study.display_names)
        self._aside.run(self._voice.enter_context, voice)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._painter.close()
        self._aside.run(self._voice.close)

    def add(self, name: str, result: Result) -> None:
        chapter = self._aside.run(Chapter.of, name, result, self._study.boundaries)
        self._chapters[name] = chapter
        for figure, chart in chapter.files.items() if self._formats else ():
            self._pictures[figure] = self._painter.start(partial(self._picture, chart))

    def files(self, results: Mapping[str, Result]) -> dict[str, bytes]:
        """Each file by its path in the results folder."""
        return self._aside.run(self._files, results, [self._chapters[name] for name in results])

    def _files(self, results: Mapping[str, Result], chapters: list[Chapter]) -> dict[str, bytes]:
        progress, report, study = watcher(), self._report, self._study
        progress.expect(len(results) + 2)
        source = PureWindowsPath(study.file)
        rows = counted(len(study.table), "row")
        front: dict[str, Any] = {
            "title": report.title or say("A study of {name}", name=source.stem),
            "subtitle": say("{rows} from {file}", rows=rows, file=source.name),
            "simulated": study.data.simulated,
        }
        files: dict[str, bytes] = {}
        for step, result in results.items():
            files |= {f"tables/{step}_{n}.csv": csv_bytes(t) for n, t in result.tables.items()}
            if model := trained_model(result):
                files[f"models/{step}.efmodel"] = saved_bytes(model)
            progress.advance(1)
        files["results.xlsx"] = workbook_bytes(results, study.data.simulated)
        progress.advance(1)
        files["report.html"] = page(chapters, library=self._library.result(), **front).encode()
        pictures = {name: drawn.result() for name, drawn in self._pictures.items()}
        if any(self._formats - made.keys() for made in pictures.values()):
            warnings.warn(font_advice(), DataWarning, stacklevel=2)
        for name in sorted(pictures):
            kinds = [kind for kind in report.figures if kind in pictures[name]]
            files |= {f"figures/{name}.{kind}": pictures[name][kind] for kind in kinds}
        if report.word:
            files["report.docx"] = word_bytes(chapters, pictures, **front)
        progress.advance(1)
        return files

    def _picture(self, chart: dict[str, Any], call: Call) -> Picture:
        text, formats = json.dumps(chart, ensure_ascii=False), sorted(self._formats)
        draw = partial(picture, chart, formats, call)
        return self._cache.made(draw, text, formats, lacks_font(text))[0]


def record_of(results: Mapping[str, Result], study: Study) -> dict[str, Any]:
    versions = {"ecofrontier": __version__, "python": platform.python_version()}
    return {
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
        "versions": versions | {name: version(name) for name in _NUMERICAL_LIBRARIES},
        "data": study.data.model_dump(),
        "seeds": {n: r.settings["seed"] for n, r in results.items() if "seed" in r.settings},
        "steps": {name: _record(result) for name, result in results.items()},
        "reused": study.reused,
        "inputs": study.folder.hashes,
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
