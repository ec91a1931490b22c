"""What the page can ask for."""

import tomllib
from collections.abc import Callable
from importlib.resources import files
from typing import Any

from ecofrontier.app.forms import forms
from ecofrontier.app.preview import located, preview, proposal, sheets
from ecofrontier.app.workspace import Sections, Workspace
from ecofrontier.data.errors import DataError
from ecofrontier.data.files import MOST_BYTES
from ecofrontier.data.wording import catalogue
from ecofrontier.regions.files import ENDINGS, SHAPEFILE_PARTS
from ecofrontier.study.runner import check_study

Answer = dict[str, Any]


def setup() -> Answer:
    return {
        "forms": forms(),
        "chinese": catalogue(),
        "limit": MOST_BYTES,
        "mapEndings": ENDINGS,
        "mapParts": SHAPEFILE_PARTS,
    }


def _propose(tab: Workspace, study: Sections) -> Answer:
    with tab.turn:
        return proposal(tab.write(study))


def _sheets(tab: Workspace, data: dict[str, str]) -> Answer:
    return {"sheets": sheets(tab.folder / data["file"]) if data["file"] in tab.uploads else []}


def _preview(tab: Workspace, study: Sections) -> Answer:
    with tab.turn:
        return {"table": preview(tab.write(study))}


def _demo(tab: Workspace, choice: dict[str, bool]) -> Answer:
    names = tomllib.loads(files("ecofrontier.app").joinpath("demo_names.toml").read_text("utf-8"))
    chinese = names["rural" if choice["rural"] else "province"]
    return {"study": tab.demo(choice["rural"]), "chinese": chinese}


def _check(tab: Workspace, study: Sections) -> Answer:
    with tab.turn:
        path = tab.write(study)
        try:
            check_study(path)
        except DataError as error:
            return {"problems": located(error.problems, path)}
    return {}


def _run(tab: Workspace, study: Sections) -> Answer:
    with tab.turn:
        tab.start(study)
    return _progress(tab, None)


def _progress(tab: Workspace, _: Any) -> Answer:
    return {"run": tab.runs[-1].state if tab.runs else None}


def _cancel(tab: Workspace, _: Any) -> Answer:
    tab.stop()
    return _progress(tab, None)


ACTIONS: dict[str, Callable[[Workspace, Any], Answer]] = {
    "propose": _propose,
    "sheets": _sheets,
    "preview": _preview,
    "demo": _demo,
    "check": _check,
    "run": _run,
    "progress": _progress,
    "cancel": _cancel,
}
