"""What a study's data look like, what was done to them, and what looks mistyped."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ecofrontier.data.keys import Keys, labelled
from ecofrontier.data.result import Result
from ecofrontier.lp.problem import Flags, Floats
from ecofrontier.preparation.prepared import Prepared, one_log
from ecofrontier.preparation.timeline import to_grid, to_rows

JUMP = 8  # a slipped decimal point is tenfold, less the year's real change
OUT_OF_PROPORTION = 50


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class DataSummary(Result):
    indicators: pd.DataFrame
    table: pd.DataFrame  # as the steps received it
    log: pd.DataFrame | None
    suspects: pd.DataFrame | None
    keys: Keys | None  # None if the study names no unit
    preparations: tuple[str, ...]


def summarise(
    table: pd.DataFrame,
    keys: Keys | None,
    roles: Mapping[str, str],
    preparations: Sequence[Prepared],
    settings: Mapping[str, object],
    notes: Sequence[str],
) -> DataSummary:
    """`roles` says what each column that the study uses is used as."""
    numeric = table[list(roles)].apply(pd.to_numeric, errors="coerce").astype(float)
    numeric = numeric.loc[:, numeric.notna().any()]
    statistics = {
        "indicator": numeric.columns,
        "role": [roles[name] for name in numeric],
        "count": numeric.count(),
        "missing": numeric.isna().sum(),
        "zeros": (numeric == 0).sum(),
        **{name: numeric.agg(name) for name in ("mean", "std", "min", "median", "max")},
    }
    logs = [prepared.log for prepared in preparations]
    return DataSummary(
        name="The table as analysed",
        settings=settings,
        notes=(*notes, *(note for prepared in preparations for note in prepared.notes)),
        indicators=pd.DataFrame(statistics).reset_index(drop=True),
        table=table,
        log=None if keys is None else one_log(keys, logs),
        suspects=None if keys is None else suspects(numeric, keys),
        keys=keys,
        preparations=tuple(prepared.name for prepared in preparations),
    )


def suspects(numeric: pd.DataFrame, keys: Keys) -> pd.DataFrame:
    """Likely typing errors, the most glaring first. Series that change sign are not judged."""
    sizes = numeric.loc[:, ~(numeric < 0).any() & (numeric.nunique() > 2)]
    found = [
        _listed(keys, "", np.zeros(len(keys)), np.zeros(len(keys)), np.zeros(len(keys), bool), "")
    ]
    typical = _in_proportion(sizes) if len(keys.periods) == 1 else None
    for name, column in sizes.items():
        values = column.to_numpy()
        if typical is not None:
            odd = np.abs(np.log(_ratio(values, typical[name].to_numpy()))) > np.log(
                OUT_OF_PROPORTION
            )
            reason = "out of proportion to the unit's other indicators"
            found.append(_listed(keys, name, values, typical[name].to_numpy(), odd, reason))
            continue
        grid = np.pad(to_grid(keys, values), ((0, 0), (1, 1)), constant_values=np.nan)
        before, now, after = grid[:, :-2], grid[:, 1:-1], grid[:, 2:]
        rise, next_rise = np.log(_ratio(now, before)), np.log(_ratio(after, now))
        jump = np.abs(rise) > np.log(JUMP)
        spike = jump & (np.abs(next_rise) > np.log(JUMP) / 2) & (rise * next_rise < 0)
        back = np.pad(spike[:, :-1], ((0, 0), (1, 0)))
        for cells, reason in (
            (spike, "far from the periods before and after"),
            (jump & ~spike & ~back, "jumps from the period before"),
            ((now == 0) & (before > 0) & (after > 0), "zero between positive values"),
        ):
            found.append(
                _listed(keys, name, values, to_rows(keys, before), to_rows(keys, cells), reason)
            )
    table = pd.concat([part for part in found if len(part)] or found[:1], ignore_index=True)
    glaring = (
        np.log(table["ratio"].clip(lower=1e-300)).abs().sort_values(ascending=False, kind="stable")
    )
    return table.loc[glaring.index].reset_index(drop=True)


def _ratio(values: Floats, others: Floats) -> Floats:
    return np.where(values > 0, values, np.nan) / np.where(others > 0, others, np.nan)


def _in_proportion(sizes: pd.DataFrame) -> pd.DataFrame:
    """What each cell would be, given its column's median and its row's usual multiple of that."""
    logs = np.log(sizes.where(sizes > 0))
    level = (logs - logs.median()).median(axis=1) if sizes.shape[1] > 2 else np.nan
    return pd.DataFrame(
        {name: np.exp(level + 0 * logs[name] + logs[name].median()) for name in logs}
    )


def _listed(
    keys: Keys, name: str, values: Floats, expected: Floats, odd: Flags, reason: str
) -> pd.DataFrame:
    rows = np.flatnonzero(odd)
    columns = {"column": name, "value": values[rows], "compared_with": expected[rows]}
    columns |= {"ratio": values[rows] / expected[rows], "reason": reason}
    return labelled({key: keys.column(key, rows) for key in keys.names}, columns)
