"""Formulas over a table's columns. They are parsed and walked here, and never run as Python."""

import ast
import operator
import re
import unicodedata
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from ecofrontier.data.columns import find_column, numbers
from ecofrontier.data.errors import DataError, suggestion
from ecofrontier.data.keys import Keys
from ecofrontier.preparation.joining import as_text
from ecofrontier.preparation.timeline import to_grid, to_rows

LONGEST = 2000  # characters
_QUOTED = re.compile(r"""(`[^`]*`|"[^"]*"|'[^']*'|“[^”]*”|‘[^’]*’)""")
_SPELLINGS = str.maketrans(
    {"^": "**", "×": "*", "÷": "/", "≥": ">=", "≤": "<=", "≠": "!=", "\n": " "}
)
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.FloorDiv: np.floor_divide,
    ast.Mod: np.mod,
    ast.Pow: np.power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
}
_COMPARISONS: dict[type, Callable[..., Any]] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
}
_NUMERIC = {"ln": np.log, "log10": np.log10, "exp": np.exp, "sqrt": np.sqrt, "abs": np.abs}
_ARGUMENTS = dict.fromkeys([*_NUMERIC, "missing", "lag"], 1) | {"min": 2, "max": 2, "where": 3}


def evaluate(formula: str, frame: pd.DataFrame, keys: Keys) -> pd.Series:
    """The formula's value in each row. A condition is 1, 0, or missing where its data are."""
    if len(formula) > LONGEST:
        raise DataError(f"A formula can have {LONGEST:,} characters at most. Split this one.")
    walker = _Walker(frame, keys)
    try:
        tree = ast.parse(walker.prepared(formula), mode="eval")
        with np.errstate(all="ignore"):
            return walker.value(tree.body).set_axis(frame.index)
    except DataError as error:
        raise DataError(*(f'In "{formula}": {problem}' for problem in error.problems)) from None
    except (SyntaxError, ValueError, RecursionError, MemoryError, OverflowError):
        raise DataError(
            f'"{formula}" is not a formula. Compare with ==, put text in quotes, and put a column '
            "name that has spaces or brackets between backticks, as in `GDP (yuan)` / 10000."
        ) from None


class _Walker:
    def __init__(self, frame: pd.DataFrame, keys: Keys) -> None:
        self.frame, self.keys = frame.reset_index(drop=True), keys
        self.quoted: dict[str, tuple[bool, str]] = {}  # by placeholder: is it a column, its text

    def prepared(self, formula: str) -> str:
        """The formula in Python's spelling, with a placeholder for whatever is quoted."""
        parts = _QUOTED.split(formula)
        for position, part in enumerate(parts):
            if position % 2:
                self.quoted[f"_quoted_{position}"] = part[0] == "`", part[1:-1]
                parts[position] = f" _quoted_{position} "
            else:
                parts[position] = unicodedata.normalize("NFKC", part).translate(_SPELLINGS)
        return "".join(parts).strip()

    def value(self, node: ast.expr) -> pd.Series:
        match node:
            case ast.Constant(value=int() | float() as number):
                return pd.Series(float(number), self.frame.index)
            case ast.Name(id=name):
                is_column, text = self.quoted.get(name, (True, name))
                if is_column:
                    return self.frame[find_column(self.frame, text, "name")]
                return pd.Series(text, self.frame.index, dtype=object)
            case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
                return self._computed(_OPERATORS[type(sign)], left, right)
            case ast.UnaryOp(ast.Not(), operand):
                return 1 - self._condition(operand)
            case ast.UnaryOp(sign, operand) if type(sign) in _OPERATORS:
                return self._computed(_OPERATORS[type(sign)], operand)
            case ast.BoolOp(sign, operands):
                combine = operator.and_ if isinstance(sign, ast.And) else operator.or_
                truths = [self._condition(operand).astype("boolean") for operand in operands]
                return reduce(combine, truths).astype(float)
            case ast.Compare(left, [sign], [right]):
                return self._compared(left, sign, right)
            case ast.Compare(left, signs, rights):
                pairs = zip([left, *rights], signs, rights, strict=False)
                return self.value(
                    ast.BoolOp(ast.And(), [ast.Compare(a, [s], [b]) for a, s, b in pairs])
                )
            case ast.Call(ast.Name(id=name), arguments, []):
                return self._called(name.lower(), arguments)
        raise DataError(
            "a formula can hold only columns, numbers, quoted text, + - * / ^, comparisons, "
            f"and, or, not, in, and the functions {', '.join(_ARGUMENTS)}."
        )

    def _number(self, node: ast.expr) -> pd.Series:
        value = self.value(node)
        if value.name is None and value.dtype.kind == "f":
            return value
        name = value.name or "quoted text"
        return pd.Series(numbers(value.to_frame(name), name, self.keys.describe, gaps=True))

    def _computed(self, function: Callable[..., Any], *nodes: ast.expr) -> pd.Series:
        operands = [self._number(node) for node in nodes]
        result = function(*operands)
        known = reduce(operator.and_, [operand.notna() for operand in operands])
        # Infinity marks what is undefined, so that it is told apart from what is missing.
        undefined = reduce(operator.or_, [~np.isfinite(each) for each in (result, *operands)])
        return result.where(~undefined, np.inf).where(known)

    def _condition(self, node: ast.expr) -> pd.Series:
        return as_condition(self.value(node))

    def _compared(self, left: ast.expr, sign: ast.cmpop, right: ast.expr) -> pd.Series:
        if isinstance(sign, ast.In | ast.NotIn):
            options = right.elts if isinstance(right, ast.List | ast.Tuple | ast.Set) else [right]
            tests = [self._compared(left, ast.Eq(), option) for option in options]
            found = reduce(np.maximum, tests, pd.Series(0.0, self.frame.index))
            return found if isinstance(sign, ast.In) else 1 - found
        if type(sign) not in _COMPARISONS:
            raise DataError("test for a missing value with missing(column).")
        a, b = self.value(left), self.value(right)
        if isinstance(sign, ast.Eq | ast.NotEq) and "O" in (a.dtype.kind, b.dtype.kind):
            a, b = as_text(a), as_text(b)
            for column, word in ((a, b), (b, a)):
                # A misspelt name would silently keep or drop the wrong rows.
                if (
                    column.name
                    and not word.name
                    and word.nunique() == 1
                    and not word.isin(column).any()
                ):
                    hint = suggestion(word.iloc[0], column.dropna().unique())
                    raise DataError(f'no {column.name} is "{word.iloc[0]}". {hint}')
        else:
            a, b = self._number(left), self._number(right)
        return (
            _COMPARISONS[type(sign)](a, b).astype(float).where(a.notna() & b.notna()).rename(None)
        )

    def _called(self, name: str, arguments: list[ast.expr]) -> pd.Series:
        if name == "log":
            raise DataError("log means one thing in Excel and another in Stata. Use ln or log10.")
        if name not in _ARGUMENTS:
            raise DataError(f"there is no function {name}. {suggestion(name, _ARGUMENTS)}")
        if len(arguments) != _ARGUMENTS[name]:
            raise DataError(f"{name} takes {_ARGUMENTS[name]}, not {len(arguments)}, arguments.")
        if name == "missing":
            return self.value(arguments[0]).isna().astype(float).rename(None)
        if name == "lag":
            self.keys.require_time_order("lag")
            grid = np.roll(to_grid(self.keys, self._number(arguments[0]).to_numpy()), 1, axis=1)
            grid[:, 0] = np.nan
            return pd.Series(to_rows(self.keys, grid))
        if name == "where":
            test, (yes, no) = self._condition(arguments[0]), map(self.value, arguments[1:])
            chosen = yes.astype(object).where(test == 1, no.astype(object)).where(test.notna())
            return chosen.infer_objects().rename(None)
        return self._computed({**_NUMERIC, "min": np.minimum, "max": np.maximum}[name], *arguments)


def as_condition(value: pd.Series) -> pd.Series:
    if not value.dropna().isin([0, 1]).all():
        raise DataError("a condition is needed here, such as year >= 2010.")
    return value.astype(float).rename(None)
