"""A user's file as bytes or as text."""

import codecs
import hashlib
import io
import re
from itertools import islice
from pathlib import Path

import chardet

from ecofrontier.data.errors import DataError, suggestion
from ecofrontier.data.wording import say

MOST_BYTES = 500 * 10**6
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "cp1252"]
# Letters of four bytes (GB18030), of one or two, and the small Latin letters around them.
_WORD = re.compile(rb"(?:(?:[\x81-\xfe]\d){2}|[\x80-\xff][@-\xff]?|[a-z])+")
_BLOCK = 2**15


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


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def decode(raw: bytes, name: str, encoding: str | None = None) -> str:
    return as_utf8(raw, name, encoding).decode()


def as_utf8(raw: bytes, name: str, encoding: str | None = None) -> bytes:
    """The text without a byte-order mark: `raw` itself, if it is that already."""
    if encoding is None:
        encoding = chardet.detect(_evidence(raw), include_encodings=_ENCODINGS)["encoding"]
    encoding = encoding or "utf-8"
    try:
        if codecs.lookup(encoding).name in ("utf-8", "utf-8-sig"):
            blocks = (raw[k : k + _BLOCK] for k in range(0, len(raw), _BLOCK))
            for _ in codecs.iterdecode(() if raw.isascii() else blocks, "utf-8"):
                pass
        else:
            raw = raw.decode(encoding).encode()
    except (UnicodeError, LookupError):
        raise DataError(
            say(
                "{name} is not text in the encoding {encoding}. Save it as UTF-8, or name its "
                'encoding, as in encoding="gbk".',
                name=name,
                encoding=encoding,
            )
        ) from None
    return raw.removeprefix(codecs.BOM_UTF8)


def _evidence(raw: bytes) -> bytes:
    """Each word beyond ASCII once, wherever it is. Figures and repeats mislead the detector."""
    if b"\x00" in raw[:200] or raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return raw  # UTF-16 is known by its start, and cannot be cut into words as bytes
    source = io.BytesIO(b"" if raw.isascii() else raw)
    blocks = iter(lambda: source.read(_BLOCK) + source.readline(), b"")
    telling = islice((block for block in blocks if not block.isascii()), 4)
    words = (word for block in telling for word in _WORD.findall(block))
    return b" ".join(word for word in dict.fromkeys(words) if not word.isascii())
