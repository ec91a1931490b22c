"""A user's file as bytes or as text."""

from pathlib import Path

import chardet

from ecofrontier.data.errors import DataError, suggestion

_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "gb18030", "cp1252"]


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        alike = [other.name for other in path.parent.glob(f"*{path.suffix}")]
        hint = suggestion(path.name, alike) if alike else "Check the path."
        raise DataError(f"There is no file {path}. {hint}") from None
    except OSError as error:
        raise DataError(f"Cannot read {path}: {error.strerror}. Check the path.") from None


def decode(raw: bytes, name: str, encoding: str | None = None) -> str:
    encoding = encoding or chardet.detect(raw, include_encodings=_ENCODINGS)["encoding"] or "utf-8"
    try:
        return raw.decode(encoding)
    except (UnicodeError, LookupError):
        raise DataError(
            f"{name} is not text in the encoding {encoding}. Save it as UTF-8."
        ) from None
