"""What a hectare of each class provides in a year."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ecofrontier.data.columns import matching
from ecofrontier.data.errors import DataError, listing, require_choice, suggestion
from ecofrontier.ecosystem import catalogue
from ecofrontier.ecosystem.legends import Choice, Legend, choice_name, is_built_in, own_table
from ecofrontier.preparation.joining import as_text

TOTAL = "total"
_KEYS = ("code", "label", "ecosystem")


@dataclass(frozen=True, eq=False)
class Values:
    source: str
    currency: str
    services: pd.DataFrame  # for each class of the legend, with NaN where it has no value
    known: tuple[str, ...]  # the table's own rows

    def require(self, classes: pd.DataFrame) -> None:
        """Refuse those of the legend's `classes` that have no value."""
        lacking = classes[self.services.loc[classes.index].isna().any(axis=1)]
        if len(lacking):
            named = listing(f"{row.ecosystem} (code {row.code})" for row in lacking.itertuples())
            raise DataError(
                f"values: {self.source} has no value for {named}. Give each a value, 0 if need "
                f"be, or another ecosystem. {suggestion(lacking['ecosystem'].iloc[0], self.known)}"
            )


def read_values(
    choice: Choice, legend: Legend, unit_value: float | None, currency: str | None
) -> Values:
    name, key, factor = choice_name(choice), "ecosystem", 1.0
    source, money = name if name[0] != "(" else "your own table", "the value table's currency"
    if not is_built_in(choice):
        key, table = _own_values(choice)
    elif name == "xie2015":
        table = pd.DataFrame(catalogue.XIE_EQUIVALENTS, catalogue.XIE_ECOSYSTEMS)
        table.loc["built_up"] = table.loc["sea"] = 0.0
        source, factor = catalogue.XIE_SOURCE, catalogue.XIE_UNIT_VALUE
        money = "CNY of 2010" if unit_value is None else "the currency of unit_value"
    else:
        require_choice("values", name, ["xie2015", *catalogue.COSTANZA_PAPERS])
        if unit_value is not None:
            raise DataError(f"{name} is in dollars, so it takes no unit_value. Use correction.")
        paper = list(catalogue.COSTANZA_PAPERS).index(name)
        worth = {k: both[paper] for both, kinds in catalogue.COSTANZA_BIOMES for k in kinds}
        table = pd.Series(worth, dtype=float).to_frame(TOTAL)
        source, money = catalogue.COSTANZA_PAPERS[name]
    if unit_value is not None and not 0 < unit_value < np.inf:
        raise DataError(f"unit_value cannot be {unit_value}. Give a positive amount of money.")
    for whole, kinds in catalogue.KINDS.items():
        if not matching(table.index, whole) and set(kinds) <= set(table.index):
            table.loc[whole] = table.loc[list(kinds)].mean()

    def row_of(kind: Any) -> Any:
        names = [str(kind.code)] if key == "code" else [kind.ecosystem]
        if key != "code" and not is_built_in(choice):
            names = [str(kind.code), kind.label, *names]
        return next((row for text in names for row in matching(table.index, text)), None)

    services = table.reindex([row_of(kind) for kind in legend.classes.itertuples()])
    services = services.reset_index(drop=True) * (unit_value or factor)
    return Values(source, currency or money, services, tuple(table.index))


def _own_values(choice: Any) -> tuple[str, pd.DataFrame]:
    """What the rows are named by, and a column of numbers for each service."""
    if isinstance(choice, Mapping):
        rows = [v if isinstance(v, Mapping) else {TOTAL: v} for v in choice.values()]
        choice = pd.DataFrame(rows).assign(ecosystem=list(choice))
    table = own_table(choice)
    keys = {key: found[0] for key in _KEYS if (found := matching(table.columns, key))}
    if not keys:
        raise DataError(
            f'values: the table needs a column "ecosystem" or "code". It has {listing(table)}.'
        )
    key = next(iter(keys))
    names = pd.Index(as_text(table[keys[key]]))
    if names.has_duplicates:
        twice = listing(names[names.duplicated()].unique())
        raise DataError(f"values: {twice} appears more than once. Keep one row for each.")
    cells = table.drop(columns=list(keys.values())).set_axis(names)
    numbers = cells.apply(pd.to_numeric, errors="coerce").astype(float).dropna(axis=1, how="all")
    if numbers.shape[1] > 1:  # a total beside its parts would count twice
        totals = [c for word in (TOTAL, "合计", "总计") for c in matching(numbers.columns, word)]
        numbers = numbers.drop(columns=totals)
    if numbers.empty:
        raise DataError("values: the table has no column of numbers. Give a value per hectare.")
    for row, column in np.argwhere(~np.isfinite(numbers.to_numpy()))[:1]:
        service = numbers.columns[column]
        raise DataError(
            f"values: {service} is not a number for {names[row]} ({cells[service].iloc[row]}). "
            "Write 0 where there is no value."
        )
    return key, numbers
