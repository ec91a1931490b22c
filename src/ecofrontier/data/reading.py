"""`read_table`: a file as a DataFrame."""

import io
from os import PathLike
from pathlib import Path

import pandas as pd
from python_calamine import CalamineError

from ecofrontier.data.errors import DataError, listing, suggestion
from ecofrontier.data.files import decode, read_bytes

# Only an empty cell is missing, so that "NA" can be Namibia.
_MISSING = {"keep_default_na": False, "na_values": [""]}


def read_table(
    path: str | PathLike[str], *, sheet: str | None = None, encoding: str | None = None
) -> pd.DataFrame:
    """Read a CSV file or a sheet of a workbook, whose first row holds the column names."""
    path = Path(path)
    raw = read_bytes(path)
    try:
        if path.suffix.lower() in (".xlsx", ".xlsm", ".xls", ".ods"):
            return _read_sheet(pd.ExcelFile(io.BytesIO(raw), engine="calamine"), sheet, path)
        text = io.StringIO(decode(raw, path.name, encoding))
        return pd.read_csv(text, float_precision="round_trip", low_memory=False, **_MISSING)
    except DataError:
        raise
    except (ValueError, LookupError, CalamineError) as error:
        raise DataError(f"Cannot read {path.name} as a table: {error}") from None


def _read_sheet(book: pd.ExcelFile, sheet: str | None, path: Path) -> pd.DataFrame:
    names = book.sheet_names
    if sheet is None and len(names) > 1:
        raise DataError(f"{path.name} has the sheets {listing(names)}. Choose one with sheet.")
    if sheet is not None and sheet not in names:
        raise DataError(f'{path.name} has no sheet "{sheet}". {suggestion(sheet, names)}')
    return book.parse(sheet or 0, **_MISSING)
