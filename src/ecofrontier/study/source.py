"""[data]: where the study's table comes from, and what its columns are."""

import hashlib
from pathlib import Path

import pandas as pd

from ecofrontier.data.columns import Names
from ecofrontier.data.files import read_bytes
from ecofrontier.data.reading import read_table
from ecofrontier.study.schema import Schema


class DataKeys(Schema):
    file: str
    sheet: str | None = None
    encoding: str | None = None
    unit: str | None = None
    period: str | None = None
    group: str | None = None
    inputs: Names = ()
    outputs: Names = ()
    bads: Names = ()
    simulated: bool = False


class Folder:
    """Finds the files that a study names, and remembers each one's hash."""

    def __init__(self, study: Path) -> None:
        self._folder = study.parent
        self.hashes: dict[str, str] = {}

    def find(self, name: str) -> Path:
        # A study written on Windows also runs elsewhere.
        path = self._folder / name.replace("\\", "/")
        self.hashes[name] = hashlib.sha256(read_bytes(path)).hexdigest()
        return path


def load_table(data: DataKeys, folder: Folder) -> pd.DataFrame:
    return read_table(folder.find(data.file), sheet=data.sheet, encoding=data.encoding)
