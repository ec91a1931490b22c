"""One browser tab's temporary folder: its uploads, and the study file that its forms make."""

import json
import re
import shutil
from collections.abc import AsyncIterator, Iterator, Mapping
from pathlib import Path, PureWindowsPath
from tempfile import NamedTemporaryFile, TemporaryDirectory
from threading import Lock
from typing import Any

import tomli_w

from ecofrontier.app.forms import Field, forms
from ecofrontier.app.running import Run
from ecofrontier.data.errors import DataError, Problems
from ecofrontier.data.files import MOST_BYTES
from ecofrontier.data.wording import say
from ecofrontier.study.demo import write_demo
from ecofrontier.study.source import FileKeys, RegionKeys
from ecofrontier.study.toml import read_toml

Sections = dict[str, Any]
_READING_KEYS = {*FileKeys.model_fields, *RegionKeys.model_fields}
_DEVICE = re.compile(r"^(?=(con|prn|aux|nul|(com|lpt)[\d¹²³]|conin\$|conout\$) *(\.|$))", re.I)


class Workspace:
    def __init__(self, root: Path) -> None:
        self.root, self.folder = root, root / "files"
        self.folder.mkdir(parents=True)
        self.runs: list[Run] = []
        self.turn = Lock()  # the tab's requests share one draft

    @property
    def uploads(self) -> list[str]:
        return sorted(path.name for path in self.folder.iterdir() if path.suffix != ".toml")

    async def receive(self, name: str, content: AsyncIterator[bytes]) -> dict[str, Any]:
        """Keep an upload under a name that any system can store. A study file fills the forms."""
        name = re.sub(r'[\x00-\x1f<>:"|?*]', "_", PureWindowsPath(name).name).strip(". ")
        path = self.folder / _DEVICE.sub("_", name[-80:] or "file")
        with NamedTemporaryFile(dir=self.root, delete=False) as partial:
            async for block in content:
                partial.write(block)
        if path.suffix.lower() == ".toml":
            study = read_toml(Path(partial.name).replace(self.root / path.name))
            # JSON has no dates and no infinity, and the schema reads both from text.
            return {"study": json.loads(json.dumps(study, default=str), parse_constant=str)}
        return {"name": Path(partial.name).replace(path).name}

    def demo(self, rural: bool) -> Sections:
        with TemporaryDirectory(dir=self.root) as folder:
            study = read_toml(write_demo(Path(folder), rural))
            for path in Path(folder).iterdir():
                if path.suffix != ".toml":
                    path.replace(self.folder / path.name)
        return study

    def write(self, sections: Sections, name: str = "draft.toml") -> Path:
        """The study file, which may name no file but the uploads."""
        problems, uploads = Problems(), self.uploads
        for title, section in sections.items():
            step = title if title in ("data", "report") else _step_of(title, section)
            for file in _files(forms().get(step, {}) | {"kind": "group"}, section):
                if file not in uploads:
                    problems.add(say("The study needs {file}. Add that file first.", file=file))
        problems.raise_any()
        heading = "# To repeat this study, keep its data beside it and run: ecofrontier run "
        (self.folder / name).write_bytes(f"{heading}{name}\n\n{tomli_w.dumps(sections)}".encode())
        return self.folder / name

    def start(self, sections: Sections) -> None:
        """Start a run. The latest that finished stays, in case this one does not."""
        self.stop()
        finished = [run for run in self.runs if run.state["status"] == "done"][-1:]
        for run in set(self.runs) - set(finished):
            shutil.rmtree(run.out, ignore_errors=True)
        self.runs = [*finished, Run(self.write(sections, "study.toml"), self.root)]

    def stop(self) -> None:
        for run in self.runs:
            run.cancel()


def require_size(name: str, size: int) -> None:
    if size > MOST_BYTES:
        limit = MOST_BYTES // 10**6
        raise DataError(say("{file} is over the limit of {limit} MB.", file=name, limit=limit))


def _step_of(title: str, section: Any) -> str:
    return str(section.get("step", title)) if isinstance(section, Mapping) else title


def _files(field: Field, value: Any) -> Iterator[str]:
    """Every text in `value` that the study could take for a file's name."""
    if isinstance(value, list):
        for item in value:
            yield from _files(field["item"] if field["kind"] == "list" else field, item)
    elif isinstance(value, Mapping):
        if field["kind"] == "file" and field["table"] and "file" in value:
            yield from _files(field, value["file"])
            value = {k: v for k, v in value.items() if k not in _READING_KEYS}
        known = {each["key"]: each for each in field.get("fields", ())}
        for key, item in value.items():
            inner = field if field["kind"] == "file" else known.get(key, field.get("item"))
            yield from _files(inner, item) if inner else ()
    elif isinstance(value, str) and field["kind"] == "file" and re.search(r"[./\\:*]", value):
        yield value  # a plain word is a built-in table's name, or a file in this folder
