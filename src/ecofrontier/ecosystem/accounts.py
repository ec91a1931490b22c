"""From class areas to the tables of values, diversity and change."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ecofrontier.data.keys import labelled
from ecofrontier.ecosystem.overlay import Changes, Pair
from ecofrontier.lp.problem import Floats, Integers

SENSITIVITY_STEP = 0.5


def interpolated(years: Integers, hectares: Floats, whole: Floats) -> tuple[Any, Floats, Floats]:
    """Every year from the first to the last. Next to a year without data, there are none."""
    every = np.arange(years[0], years[-1] + 1)
    before, after = np.searchsorted(years, every, "right") - 1, np.searchsorted(years, every)
    share = (every - years[before]) / np.maximum(years[after] - years[before], 1)
    mapped = hectares.sum(axis=2, keepdims=True) > 0
    between = hectares[:, before] + share[:, None] * (hectares[:, after] - hectares[:, before])
    totals = whole[:, before] + share * (whole[:, after] - whole[:, before])
    return every, between * (mapped[:, before] & mapped[:, after]), totals


@dataclass(frozen=True, eq=False)
class Accounts:
    unit: str
    period: str
    units: Any
    years: Integers
    classes: pd.DataFrame
    hectares: Floats  # (zones, years, classes)
    worth: pd.DataFrame  # of a hectare: classes by services
    corrections: Floats  # (zones,)

    @cached_property
    def _mapped(self) -> Floats:
        """(zones, years), with NaN where no cell has data."""
        total = self.hectares.sum(axis=2)
        return np.where(total > 0, total, np.nan)

    @cached_property
    def _shares(self) -> Floats:
        return self.hectares / self._mapped[..., None]

    @cached_property
    def _esv(self) -> Floats:
        return self.hectares * self.worth.sum(axis=1).to_numpy() * self.corrections[:, None, None]

    def _table(self, zones: Any, years: Any, **columns: Any) -> pd.DataFrame:
        # Regions are often identified by a column called code, which keeps its name.
        renamed = {self.unit: f"class_{self.unit}"} if self.unit in ("code", "label") else {}
        columns = {renamed.get(name, name): values for name, values in columns.items()}
        return labelled({self.unit: self.units.take(zones), self.period: years}, columns)

    def _of_classes(self, column: str, positions: Any) -> Any:
        return self.classes[column].array.take(positions)

    def indicators(self, whole: Floats, observed: Sequence[int]) -> pd.DataFrame:
        zones, years = np.indices(whole.shape).reshape(2, -1)
        shares, mapped = self._shares, self._mapped
        shdi = np.abs((shares * np.log(np.where(shares > 0, shares, 1))).sum(axis=2))
        esv = np.where(mapped > 0, self._esv.sum(axis=2), np.nan)
        gap = 1 - np.nan_to_num(mapped) / whole
        columns = {
            "esv": esv,
            "esv_per_hectare": esv / mapped,
            "shdi": shdi,
            # With one class, evenness is 0, as in FRAGSTATS.
            "evenness": shdi / np.log(np.maximum((shares > 0).sum(axis=2), 2)),
            "hectares": np.nan_to_num(mapped),
            "nodata_share": np.where(gap > 1e-12, gap, 0),
        }
        table = self._table(zones, self.years[years], **{n: c.ravel() for n, c in columns.items()})
        return table.assign(interpolated=~np.isin(self.years[years], observed))

    def areas(self) -> pd.DataFrame:
        zones, years, classes = present = np.nonzero(self.hectares)
        return self._table(
            zones,
            self.years[years],
            code=self._of_classes("code", classes),
            label=self._of_classes("label", classes),
            hectares=self.hectares[present],
            share=self._shares[present],
            esv=self._esv[present],
        )

    def services(self) -> pd.DataFrame:
        esv = self.hectares @ self.worth.fillna(0).to_numpy() * self.corrections[:, None, None]
        zones, years, services = rows = np.nonzero(np.ones_like(esv) * self._mapped[..., None] > 0)
        names = self.worth.columns.array.take(services)
        return self._table(zones, self.years[years], service=names, esv=esv[rows])

    def sensitivity(self) -> pd.DataFrame:
        """Kreuter et al.'s (2001) elasticity of ESV to one ecosystem's value per hectare."""
        kinds, names = pd.factorize(self.classes["ecosystem"])
        members = np.eye(len(names))[kinds]
        zones, years, ecosystems = rows = np.nonzero(self.hectares @ members)
        own, total = (self._esv @ members)[rows], self._esv.sum(axis=2)[zones, years]
        return self._table(
            zones,
            self.years[years],
            ecosystem=names.array.take(ecosystems),
            coefficient=own / np.where(total != 0, total, np.nan),
            esv_low=total - SENSITIVITY_STEP * own,
            esv_high=total + SENSITIVITY_STEP * own,
        )

    def transitions(self, changes: Mapping[Pair, Changes]) -> pd.DataFrame:
        rows = [np.empty((6, 0))]
        rows += [np.array(np.broadcast_arrays(*pair, *part)) for pair, part in changes.items()]
        table = np.concatenate(rows, axis=1)
        table = table[:, np.argsort(table[2], kind="stable")]
        start, end, zones, before, after = table[:5].astype(np.int64)
        return self._table(
            zones,
            end,
            from_year=start,
            from_code=self._of_classes("code", before),
            to_code=self._of_classes("code", after),
            from_label=self._of_classes("label", before),
            to_label=self._of_classes("label", after),
            hectares=table[5],
        )
