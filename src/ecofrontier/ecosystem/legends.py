"""What a raster's codes mean."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from ecofrontier.data.columns import find_column, matching
from ecofrontier.data.errors import DataError, listing, require_choice
from ecofrontier.ecosystem.catalogue import EMPTY_CODES, LEGENDS

# A built-in name, or the user's own table.
Choice: TypeAlias = str | Path | Mapping[Any, Any] | pd.DataFrame
NO_DATA = 0
MOST_CLASSES = 254
_BYTES = np.arange(256, dtype=np.uint8)


@dataclass(frozen=True, eq=False)
class Legend:
    """Cells are read as bytes: `NO_DATA`, then 1 and up for the `classes`, then `unknown`."""

    name: str
    classes: pd.DataFrame  # code, label and ecosystem, by rising code
    numbers: pd.Series  # the byte for each code that a file may hold, by rising code

    @property
    def unknown(self) -> int:
        return len(self.classes) + 1

    def classify(self, values: Any, nodata: float | None) -> Any:
        if values.dtype.itemsize == 1:
            # Some files declare signed bytes where codes above 127 are meant.
            table = self._looked_up(_BYTES.view(values.dtype), nodata)
            table = np.where(table == self.unknown, self._looked_up(_BYTES, nodata), table)
            classes = bytearray(values.data).translate(table.tobytes())
            return np.frombuffer(classes, np.uint8).reshape(values.shape)
        # Land cover comes in patches, so only the first cell of each stretch is looked up.
        flat = values.ravel()
        firsts = np.append(0, 1 + np.flatnonzero(flat[1:] != flat[:-1]))
        classes = self._looked_up(flat[firsts], nodata)
        return np.repeat(classes, np.diff(firsts, append=len(flat))).reshape(values.shape)

    def _looked_up(self, values: Any, nodata: float | None) -> Any:
        codes = self.numbers.index.to_numpy()
        places = np.searchsorted(codes[:-1], values)
        classes = np.where(codes[places] == values, self.numbers.to_numpy()[places], self.unknown)
        classes[np.isnan(values) | (values == (np.nan if nodata is None else nodata))] = NO_DATA
        return classes.astype(np.uint8)


def read_legend(source: Choice, nodata: Sequence[float] = ()) -> Legend:
    name = choice_name(source)
    if is_built_in(source):
        require_choice("legend", name, LEGENDS)
        rows = [(c, text, kind) for kind, part in LEGENDS[name].items() for c, text in part.items()]
        classes = pd.DataFrame(rows, columns=["code", "label", "ecosystem"])
    elif isinstance(source, Mapping):
        classes = _own_classes(pd.DataFrame(source.items(), columns=["code", "ecosystem"]))
    else:
        classes = _own_classes(own_table(source))
    classes = classes.sort_values("code", ignore_index=True)
    numbers: dict[float, int] = {code: place + 1 for place, code in enumerate(classes["code"])}
    if name == "corine":  # its rasters hold either the code or its place among the 44
        numbers |= {place: place for place in numbers.values()}
    if name == "esa-cci":  # signed bytes that were widened afterwards
        numbers |= {code - 256: place for code, place in numbers.items() if code > 127}
    numbers |= dict.fromkeys((*EMPTY_CODES.get(name, ()), *nodata), NO_DATA)
    return Legend(name, classes, pd.Series(numbers).sort_index())


def is_built_in(source: Choice) -> bool:
    return isinstance(source, str) and "." not in source


def choice_name(source: Choice) -> str:
    if is_built_in(source):
        return str(source).strip().casefold().replace("_", "-")
    return Path(source).name if isinstance(source, str | Path) else "(your own)"


def own_table(source: Any) -> pd.DataFrame:
    from ecofrontier.data.reading import read_table

    return source if isinstance(source, pd.DataFrame) else read_table(source)


def _own_classes(table: pd.DataFrame) -> pd.DataFrame:
    written = table[find_column(table, "code", "legend")]
    codes = pd.to_numeric(written, errors="coerce")
    if (wrong := codes.isna() | (codes % 1 != 0)).any():
        raise DataError(f"legend: codes must be whole numbers, not {listing(written[wrong])}.")
    codes = codes.astype(np.int64)
    if codes.duplicated().any():
        twice = listing(codes[codes.duplicated()].unique())
        raise DataError(f"legend: the code {twice} appears more than once. Keep one row for each.")
    if not 0 < len(codes) <= MOST_CLASSES:
        raise DataError(f"legend: it has {len(codes):,} classes. Give 1 to {MOST_CLASSES}.")
    label, ecosystem = (
        table[found[0]]
        if (found := matching(table.columns, name))
        else pd.Series(None, table.index)
        for name in ("label", "ecosystem")
    )
    labels = [
        next(str(name).strip() for name in names if not pd.isna(name))
        for names in zip(label, ecosystem, codes, strict=True)
    ]
    kinds = [b if pd.isna(a) else str(a).strip() for a, b in zip(ecosystem, labels, strict=True)]
    return pd.DataFrame({"code": codes.to_numpy(), "label": labels, "ecosystem": kinds})
