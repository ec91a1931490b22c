"""Replacing the previous results with new ones: all or nothing, and only our own files.

run.json lists each file that a run wrote, with its hash. New files are first written in full to
a hidden folder. Then the old ones move into that folder and the new ones out of it, run.json
last. So while it still holds the new run.json, every move can be undone, even by a later run.
"""

import hashlib
import json
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ecofrontier.data.errors import DataError, listing
from ecofrontier.data.files import file_digest

RECORD = "run.json"
_STAGE = ".ecofrontier-unfinished-"


class Destination:
    """A results folder. Making one refuses early what `publish` would refuse in the end."""

    def __init__(self, folder: Path, word: bool = True) -> None:
        self._folder = folder
        with _writing_to(folder):
            for stage in folder.glob(f"{_STAGE}*"):
                self._close(stage)
            self._require_ours(["report.html", "results.xlsx", RECORD, *["report.docx"] * word])

    def publish(self, files: Mapping[str, bytes], record: Mapping[str, Any]) -> None:
        hashes = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
        text = json.dumps({**record, "files": hashes}, indent=2, ensure_ascii=False, default=str)
        files = {**files, RECORD: text.encode()}
        with _writing_to(self._folder):
            old = self._require_ours(files)
            stage = Path(tempfile.mkdtemp(prefix=_STAGE, dir=self._folder))
            try:
                for name, content in files.items():
                    _with_folder(stage / "new" / name).write_bytes(content)
                for name in old:
                    (self._folder / name).replace(_with_folder(stage / "old" / name))
                for name in files:
                    (stage / "new" / name).replace(_with_folder(self._folder / name))
            finally:
                self._close(stage)

    def _close(self, stage: Path) -> None:
        """Undo an unfinished exchange, and remove its folder."""
        if (stage / "new" / RECORD).exists():
            for name in _unchanged(self._folder, stage / "new" / RECORD):
                if not (stage / "new" / name).exists():
                    # Moved back, not deleted, so that this too can be interrupted and repeated.
                    (self._folder / name).replace(stage / "new" / name)
            for path in [path for path in (stage / "old").rglob("*") if path.is_file()]:
                path.replace(self._folder / path.relative_to(stage / "old"))
            (stage / "new" / RECORD).unlink()
        shutil.rmtree(stage)

    def _require_ours(self, names: Iterable[str]) -> list[str]:
        """The previous run's untouched files. Any other file among `names` is refused."""
        record = self._folder / RECORD
        ours = [*_unchanged(self._folder, record), *([RECORD] if _listed(record) else [])]
        foreign = [name for name in names if name not in ours and (self._folder / name).exists()]
        if foreign:
            raise DataError(
                f"{self._folder} holds {listing(foreign)}, which ecofrontier did not write or "
                "which changed afterwards. To lose nothing, rename or move that, or choose "
                "another folder for the results."
            )
        return ours


def write_new(folder: Path, files: Mapping[str, bytes]) -> None:
    """Write files that the user will go on to edit, and so never replace one."""
    with _writing_to(folder):
        there = [name for name in files if (folder / name).exists()]
        if other := [name for name in there if (folder / name).read_bytes() != files[name]]:
            raise DataError(
                f"{folder} already holds a different {listing(other)}. To lose nothing, rename or "
                "move that, or choose another place."
            )
        for name in files.keys() - there:
            _with_folder(folder / name).write_bytes(files[name])


@contextmanager
def _writing_to(folder: Path) -> Iterator[None]:
    """Make the folder, and explain a failure to write in it."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        name = f" ({Path(error.filename).name})" if error.filename else ""
        raise DataError(
            f"Cannot write to the folder {folder}: {error.strerror}{name}. Close any result that "
            "is open in Excel or Word, and check that the disk has room. Earlier results are "
            "unchanged."
        ) from None


def _with_folder(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def _listed(record: Path) -> dict[str, str]:
    """The hash of each file that a record lists, or nothing if the record is not ours."""
    try:
        content = json.loads(record.read_bytes())
        return dict(content["files"]) if "ecofrontier" in content["versions"] else {}
    except (FileNotFoundError, ValueError, LookupError, TypeError):
        return {}


def _unchanged(folder: Path, record: Path) -> list[str]:
    return [
        name
        for name, digest in _listed(record).items()
        if not Path(name).anchor
        and ".." not in Path(name).parts
        and (folder / name).is_file()
        and file_digest(folder / name) == digest
    ]
