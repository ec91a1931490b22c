"""Stata and Parquet files, whose columns already have names and types."""

import io
import struct
import warnings

import numpy as np
import pandas as pd

from ecofrontier.data.errors import DataError
from ecofrontier.data.files import decode
from ecofrontier.data.reading.cells import tidy, year
from ecofrontier.data.reading.layout import distinct
from ecofrontier.data.reading.request import Request
from ecofrontier.data.reading.values import compact, parse_column, prevailing, proofs, sample

_UNICODE_STATA = (b"118", b"119", b"120", b"121")


def read_stata(raw: bytes, request: Request) -> pd.DataFrame:
    try:
        with pd.read_stata(io.BytesIO(raw), iterator=True) as file:
            columns = len(file.variable_labels())
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            frame = pd.read_stata(io.BytesIO(raw), convert_categoricals=False)
    except (ValueError, LookupError, struct.error, OverflowError, MemoryError):
        raise _damaged("Stata", request) from None
    request.require_size(len(frame), columns)
    for name, column in frame.items():
        if column.dtype.kind == "M" and column.dt.is_year_start.all():
            frame[name] = column.dt.year  # Stata's yearly dates
    # Old files do not state their encoding, and pandas takes each byte for a Latin-1 letter.
    if raw[28:31] not in _UNICODE_STATA or any(w.category is UnicodeWarning for w in caught):
        frame = _decoded(frame, request)
    return _finished(frame, request)


def read_parquet(raw: bytes, request: Request) -> pd.DataFrame:
    try:
        from pyarrow import ArrowException, parquet
    except ImportError:
        raise DataError(
            f'{request.name} is a Parquet file, which needs pyarrow: pip install ".[parquet]"'
        ) from None
    try:
        file = parquet.ParquetFile(io.BytesIO(raw))
        request.require_size(file.metadata.num_rows, file.metadata.num_columns)
        frame = file.read().to_pandas()
    except (ArrowException, OSError):
        raise _damaged("Parquet", request) from None
    return _finished(frame.reset_index(drop=not any(frame.index.names)), request)


def _damaged(kind: str, request: Request) -> DataError:
    return DataError(
        f"{request.name} is a damaged {kind} file, or of too new a version. Download it again, "
        "or export it as CSV."
    )


def _decoded(frame: pd.DataFrame, request: Request) -> pd.DataFrame:
    texts = [name for name, column in frame.items() if column.dtype.kind == "O"]
    words = dict.fromkeys([*frame.columns, *(w for name in texts for w in frame[name].unique())])
    garbled = [w for w in words if not w.isascii() and max(w) <= "\xff"]
    if not garbled:
        return frame
    right = decode("\n\n\n".join(garbled).encode("latin-1"), request.name, request.encoding)
    spelled = {word: word for word in words} | dict(
        zip(garbled, right.split("\n\n\n"), strict=False)
    )
    for name in texts:
        frame[name] = frame[name].map(spelled)
    return frame.rename(columns=spelled)


def _finished(frame: pd.DataFrame, request: Request) -> pd.DataFrame:
    names = distinct([year(tidy(name)) or tidy(name) for name in frame.columns], request)
    columns = {}
    for name, (_, column) in zip(names, frame.items(), strict=True):
        if column.dtype.kind in "iu" and not column.hasnans:
            columns[name] = column.to_numpy(np.int64)
        elif column.dtype.kind in "fiu":
            columns[name] = compact(column.to_numpy(float, na_value=np.nan))
        elif column.dtype.kind == "O":
            cells = column.to_numpy(object, na_value=None)
            if not all(map(pd.api.types.is_scalar, cells[:100])):
                columns[name] = cells
                continue
            mark = request.decimal or prevailing(proofs(sample(cells)))
            columns[name] = compact(parse_column(cells, name, mark, True, request))
        else:
            columns[name] = column.array
    return pd.DataFrame(columns)
