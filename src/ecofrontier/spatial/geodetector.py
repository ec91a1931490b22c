"""`geodetector`: how much of a variable's spatial variation each factor explains."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, get_args

import numpy as np
import pandas as pd

from ecofrontier.data.checking import checks_passed
from ecofrontier.data.columns import Names, as_names, cells, find_column, numbers, require_table
from ecofrontier.data.errors import DataError, Problems, listing, require_choice
from ecofrontier.data.keys import Keys
from ecofrontier.data.result import Result
from ecofrontier.data.seeds import require_seed
from ecofrontier.data.wording import say
from ecofrontier.lp.problem import Floats, Integers
from ecofrontier.preparation.joining import as_text
from ecofrontier.spatial import detectors
from ecofrontier.spatial.strata import Cut, breaks_of, classes_of, q_statistic

FEWEST_ROWS, MOST_STRATA, MOST_PERMUTATIONS = 8, 200, 100_000
_MOST_CODES = 10  # whole numbers with no more values than this are taken for categories
_TABLES = ("factors", "interactions", "risk", "ecological", "strata", "search")


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Geodetector(Result):
    """The result of `geodetector`. Its tables are described in docs/geodetector.md."""

    factors: pd.DataFrame
    interactions: pd.DataFrame
    risk: pd.DataFrame
    ecological: pd.DataFrame
    strata: pd.DataFrame
    search: pd.DataFrame
    keys: Keys


def geodetector(
    frame: pd.DataFrame,
    *,
    y: str,
    factors: Names,
    unit: str | None = None,
    period: str | None = None,
    categorical: Names | None = None,
    methods: Sequence[Cut] = get_args(Cut),
    classes: Sequence[int] = (3, 4, 5, 6, 7),
    permutations: int = 999,
    seed: int = 0,
) -> Geodetector:
    """The factor, interaction, risk and ecological detectors of Wang et al., period by period.

    q runs from 0 to 1: the share of the variance of `y` that lies between a factor's strata.
    A continuous factor is cut by each of `methods` into each number of `classes`, and keeps the
    cut with the highest q. Its p-value comes from permutations that repeat that search.

    Args:
        categorical: the factors that are strata already. By default those that hold text, or
            at most ten different whole numbers.

    >>> rows = pd.DataFrame({"score": [1, 2, 1, 2, 7, 8, 7, 8], "coast": list("nnnnyyyy")})
    >>> round(geodetector(rows, y="score", factors="coast").factors["q"].item(), 3)
    0.973
    """
    require_table(frame)
    named = frame if unit else frame.assign(**{"data row": np.arange(len(frame)) + 1})
    keys = Keys(named, unit=unit or "data row", period=period)
    y = find_column(frame, y, "y")
    values = numbers(frame, y, keys.describe)
    columns, given = _factor_columns(frame, factors, categorical, keys)
    for method in methods:
        require_choice("methods", method, get_args(Cut))
    if not (methods and classes and all(2 <= count <= 20 for count in classes)):
        raise DataError("Give at least one of methods, and classes from 2 to 20.")
    require_seed(seed)
    if not 19 <= permutations <= MOST_PERMUTATIONS:
        raise DataError(
            f"permutations must be from 19 to {MOST_PERMUTATIONS:,}, not {permutations}."
        )
    sections = {
        code: np.flatnonzero(keys.period_codes == code) for code in range(len(keys.periods))
    }
    usable = {c: r for c, r in sections.items() if len(r) >= FEWEST_ROWS and np.ptp(values[r]) > 0}
    needs = say("at least {count} rows, and {y} must vary among them", count=FEWEST_ROWS, y=y)
    if not usable:
        raise DataError(f"The geodetector needs {needs}{' in a period' * (period is not None)}.")
    checks_passed()

    parts = defaultdict(list)
    for code, members in usable.items():
        # In an order of their own, so that the table's moves no p-value.
        ranks = [np.unique(c[members], return_inverse=True)[1] for c in columns.values()]
        rows = members[np.lexsort([*ranks, values[members]])]
        section = {name: column[rows] for name, column in columns.items()}
        options = [(method, count) for method in methods for count in classes]
        for name, table in _detect(
            values[rows], section, given, options, permutations, seed
        ).items():
            if keys.period is not None:
                table.insert(0, keys.period, keys.periods[code])
            parts[name].append(table)
    skipped = [keys.periods[code] for code in sections if code not in usable]
    left_out = say(
        "Left out: {periods}. A period needs {needs}.", periods=listing(skipped), needs=needs
    )
    tables: dict[str, Any] = {name: pd.concat(parts[name], ignore_index=True) for name in _TABLES}
    return Geodetector(
        name=say("Geodetector of {y}", y=y),
        settings={
            "y": y,
            "factors": tuple(columns),
            "categorical": given,
            "methods": tuple(methods),
        }
        | {"classes": tuple(classes), "permutations": permutations, "seed": seed},
        notes=(left_out,) if skipped else (),
        keys=keys,
        **tables,
    )


def _factor_columns(
    frame: pd.DataFrame, factors: Names, categorical: Names | None, keys: Keys
) -> tuple[dict[str, np.ndarray], tuple[str, ...]]:
    """Each factor's values, and the factors that are strata already."""
    problems, columns, given = Problems(), {}, []
    stated = [find_column(frame, name, "categorical") for name in as_names(categorical or ())]
    for name in as_names(factors):
        with problems.collect():
            label = find_column(frame, name, "factors")
            column = frame[label]
            if column.isna().any():
                raise DataError(
                    f"{label} is missing {cells(column.isna().to_numpy(), keys.describe)}."
                )
            parsed = pd.to_numeric(column.astype(object), errors="coerce")
            codes = (
                categorical is None and column.nunique() <= _MOST_CODES and (parsed % 1 == 0).all()
            )
            if label in stated or codes or parsed.isna().all() or column.dtype == "category":
                if column.nunique() > MOST_STRATA:
                    raise DataError(f"{label} has more than {MOST_STRATA} strata. Merge some.")
                given.append(label)
                columns[label] = (parsed if parsed.notna().all() else as_text(column)).to_numpy()
            else:
                columns[label] = numbers(frame, label, keys.describe)
    if not as_names(factors):
        problems.add("factors is empty. Name at least one column.")
    problems.raise_any()
    return columns, tuple(given)


def _detect(
    y: Floats,
    columns: dict[str, np.ndarray],
    given: tuple[str, ...],
    options: list[tuple[Cut, int]],
    permutations: int,
    seed: int,
) -> dict[str, pd.DataFrame]:
    """Every table, for one cross-section."""
    chosen, factors, searched, strata, risks = {}, [], [], [], []
    for name, values in columns.items():
        if name in given:
            names, codes = np.unique(values, return_inverse=True)
            candidates, method, labels = [codes], "given", as_text(pd.Series(names)).tolist()
        else:
            grid, candidates = _search(y, values, options)
            best = grid.loc[grid["chosen"]].iloc[0]
            codes, method = classes_of(values, best["breaks"]), best["method"]
            labels = [
                f"{low:.6g} to {high:.6g}"
                for low, high in pd.Series(values).groupby(codes).agg(["min", "max"]).to_numpy()
            ]
            grid["breaks"] = [
                ", ".join(f"{edge:.6g}" for edge in edges) for edges in grid["breaks"]
            ]
            searched.append(grid.assign(factor=name))
        chosen[name] = codes
        wang = detectors.wang_p_value(y, codes)
        shuffled = detectors.permutation_p_value(y, candidates, permutations, seed)
        row = {
            "factor": name,
            "q": q_statistic(y, codes),
            "p_value": wang if name in given else shuffled,
        }
        row |= {"wang_p_value": wang, "permutation_p_value": shuffled}
        factors.append(row | {"method": method, "strata": len(labels)})
        sizes = np.bincount(codes)
        strata.append(
            pd.DataFrame(
                {
                    "factor": name,
                    "stratum": labels,
                    "units": sizes,
                    "mean": np.bincount(codes, y) / sizes,
                }
            )
        )
        risks.append(pd.DataFrame({"factor": name, **detectors.risk(y, codes, labels)}))

    def pairwise(detector: Any, names: list[str]) -> pd.DataFrame:
        pairs = combinations(chosen, 2)
        rows = [{"factor": a, "other": b} | detector(y, chosen[a], chosen[b]) for a, b in pairs]
        return pd.DataFrame(rows, columns=["factor", "other", *names])

    searches = ["factor", "method", "classes", "breaks", "q", "eligible", "chosen"]
    return {
        "factors": pd.DataFrame(factors),
        "interactions": pairwise(detectors.interaction, ["q", "kind", "strata", "q_by_chance"]),
        "risk": pd.concat(risks),
        "ecological": pairwise(detectors.ecological, ["f", "p_value", "significant"]),
        "strata": pd.concat(strata),
        "search": pd.concat(searched)[searches] if searched else pd.DataFrame(columns=searches),
    }


def _search(
    y: Floats, values: Floats, options: list[tuple[Cut, int]]
) -> tuple[pd.DataFrame, list[Integers]]:
    """Every cut with its q, and the strata of those that may be chosen.

    A cut that gives one unit a class of its own explains that unit for free, so it is passed over
    unless every cut does.
    """
    grid = pd.DataFrame(options, columns=["method", "classes"])
    grid["breaks"] = [breaks_of(values, method, count) for method, count in options]
    cuts = [classes_of(values, breaks) for breaks in grid["breaks"]]
    grid["q"] = [q_statistic(y, codes) for codes in cuts]
    eligible = np.array([codes.max() > 0 and np.bincount(codes).min() > 1 for codes in cuts])
    grid["eligible"] = eligible | ~eligible.any()
    grid["chosen"] = grid.index == grid["q"].round(12)[grid["eligible"]].idxmax()
    return grid, [codes for codes, usable in zip(cuts, grid["eligible"], strict=True) if usable]
