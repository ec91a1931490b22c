"""What earlier runs computed, kept in the user's own cache folder.

An entry is named by a digest of everything that went into it: the arguments by content, this
package's source, Python's version and every installed library's. So an entry is never out of date,
only no longer asked for. A cache that cannot be read or written costs time and nothing else.
"""

import glob
import hashlib
import os
import pickle
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import fields, is_dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TypeVar
from uuid import uuid4

import pandas as pd
from platformdirs import user_cache_path

from ecofrontier.data.files import file_digest

MOST_BYTES = 10**9
MOST_DAYS = 30
_ENDING = ".efcache"
# Files of other kinds, such as a virtual raster, can point to further files anywhere.
_SELF_CONTAINED = {".tif", ".tiff", ".nc", ".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods"}

Kept = TypeVar("Kept")


def _installation() -> list[Any]:
    package = Path(__file__).parents[1]
    files = (path for path in package.rglob("*.*") if "__pycache__" not in path.parts)
    libraries = (found.name for folder in sys.path for found in Path(folder).glob("*.*-info"))
    return [sys.version, sorted(set(libraries)), [file_digest(path) for path in sorted(files)]]


_INSTALLATION = _installation()  # as it is on import, so that it describes the code that runs


class _Digest(pickle.Pickler):
    """Digests values by content alone. A plain pickle also depends on how they came about."""

    def __init__(self) -> None:
        self.found = hashlib.sha256()
        super().__init__(SimpleNamespace(write=self.found.update), protocol=5)
        self.fast = True

    def reducer_override(self, value: Any) -> Any:
        content: Any
        if isinstance(value, pd.DataFrame):
            content = value.columns, value.index, [column for _, column in value.items()]
        elif isinstance(value, pd.Series | pd.Index):
            labels = value.index if isinstance(value, pd.Series) else value.names
            crs = getattr(value, "crs", None) if value.dtype.name == "geometry" else None
            content = labels, value.dtype, crs, value.to_numpy()
        elif isinstance(value, Path):
            content = _with_companions(value)
        elif is_dataclass(value) and not isinstance(value, type):
            content = [getattr(value, field.name) for field in fields(value)]
        else:
            return NotImplemented
        return tuple, ([type(value).__name__, content],)


def _with_companions(path: Path) -> Any:
    """A file and those of its name, such as the .tfw that places a raster.

    The times tell of a file that changed while it was read, and was then changed back.
    """
    if path.suffix.lower() not in _SELF_CONTAINED:
        return uuid4()
    files = sorted(
        each for each in path.parent.glob(f"{glob.escape(path.stem)}.*") if each.is_file()
    )
    return str(path), [(each.name, each.stat().st_mtime_ns, file_digest(each)) for each in files]


class Cache:
    def __init__(self, reuse: bool = True) -> None:
        chosen = os.environ.get("ECOFRONTIER_CACHE")
        self._folder = Path(chosen) if chosen else user_cache_path("ecofrontier", appauthor=False)
        self._off = chosen == "off"
        self._reuse = reuse and not self._off

    def key(self, *parts: Any) -> str:
        digest = _Digest()
        digest.dump((_INSTALLATION, parts))
        return digest.found.hexdigest()

    def get(self, key: str) -> Any:
        """What was kept under the key, or None."""
        path = self._folder / f"{key}{_ENDING}"
        with suppress(OSError):
            stored = path.read_bytes() if self._reuse else b""
            if stored[:32] == hashlib.sha256(stored[32:]).digest():
                os.utime(path)
                return pickle.loads(stored[32:])
        return None

    def put(self, key: str, value: Any) -> None:
        if self._off or len(content := pickle.dumps(value, protocol=5)) > MOST_BYTES // 4:
            return
        with suppress(OSError):
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            # Whatever is cut short or mixed with another run's writing fails its checksum.
            (self._folder / f"{key}{_ENDING}").write_bytes(
                hashlib.sha256(content).digest() + content
            )

    def made(self, make: Callable[[], Kept], *parts: Any) -> tuple[Kept, bool]:
        """`make()`, which depends on `parts` alone, and whether it was kept from before."""
        key = self.key(*parts)
        if (found := self.get(key)) is not None:
            return found, True
        found = make()
        self.put(key, found)
        return found, False

    def tidy(self) -> None:
        """Drop what has long gone unused, and then the least recently used until the rest fits."""
        room, oldest = MOST_BYTES, time.time() - MOST_DAYS * 86_400
        with suppress(OSError):
            entries = [(path.stat(), path) for path in self._folder.glob(f"*{_ENDING}")]
            for status, path in sorted(entries, key=lambda entry: -entry[0].st_mtime):
                room -= status.st_size
                if room < 0 or status.st_mtime < oldest:
                    path.unlink()
