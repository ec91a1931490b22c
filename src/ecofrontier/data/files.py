"""A user's file as bytes or as text."""

from pathlib import Path

import chardet

from ecofrontier.data.errors import DataError, suggestion

MOST_BYTES = 500 * 10**6
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "cp1252"]


def read_bytes(path: Path) -> bytes:
    try:
        if (size := path.stat().st_size) > MOST_BYTES:
            raise DataError(
                f"{path.name} is {size / 1e6:,.0f} MB, and the limit is {MOST_BYTES / 1e6:,.0f} "
                "MB. Keep only the rows and columns that the study needs."
            )
        return path.read_bytes()
    except FileNotFoundError:
        alike = [other.name for other in path.parent.glob(f"*{path.suffix}")]
        hint = suggestion(path.name, alike) if alike else "Check the path."
        raise DataError(f"There is no file {path}. {hint}") from None
    except OSError as error:
        raise DataError(f"Cannot read {path}: {error.strerror}. Check the path.") from None


def decode(raw: bytes, name: str, encoding: str | None = None) -> str:
    if encoding is None:
        # The first letter beyond ASCII may be in the last row.
        enough = 1000 if raw.isascii() else len(raw)
        found = chardet.detect(raw, include_encodings=_ENCODINGS, max_bytes=enough)
        encoding = found["encoding"] or "utf-8"
    try:
        return raw.decode(encoding).removeprefix("\ufeff")
    except (UnicodeError, LookupError):
        raise DataError(
            f"{name} is not text in the encoding {encoding}. Save it as UTF-8, or name its "
            'encoding, as in encoding="gbk".'
        ) from None
