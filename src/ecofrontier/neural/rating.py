"""Rating plans from their indicators, as learned from past plans and their scores."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, get_args

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.special import stdtrit

from ecofrontier.data.checking import checks_passed
from ecofrontier.data.columns import (
    Names,
    as_names,
    data_row,
    find_column,
    matching,
    numbers,
    require_table,
)
from ecofrontier.data.errors import DataError, Problems, counted, require_choice
from ecofrontier.data.keys import Keys, labelled
from ecofrontier.data.result import Result
from ecofrontier.data.wording import say
from ecofrontier.lp.parallel import spread
from ecofrontier.lp.problem import Flags, Floats, Integers
from ecofrontier.neural import rating_methods as methods
from ecofrontier.neural.fitting import Fit, Recipe
from ecofrontier.neural.rating_methods import LINEAR, PAPER, Method
from ecofrontier.neural.rating_model import RatingModel, stretch
from ecofrontier.neural.regressor import NetworkRegressor
from ecofrontier.neural.trained import matrix_of
from ecofrontier.neural.training.kernel import trainer

FEWEST_ROWS, MOST_ROWS = 10, 20_000
NAMES = {"bayes": "Bayesian-regularised LM network", "paper": "LM-BP network, the paper's protocol"}
_OVERRULED = (
    "With hidden units, the Bayesian network predicted left-out plans worse than a linear model, "
    "so it keeps its linear path alone."
)


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Rating(Result):
    comparison: pd.DataFrame  # method, rmse, mae, r2, used: all cross-validated
    importance: pd.DataFrame  # indicator, weight, lowest, highest, direction, and paper_ the same
    fitted: pd.DataFrame  # keys, actual, fitted, cross_validated, split
    ratings: pd.DataFrame | None  # of `new`: keys, rating, lower, upper, outside
    history: pd.DataFrame  # epoch, training, validation
    model: RatingModel
    converged: bool
    linear: bool  # the data did not support more than the linear path

    def predict(self, frame: pd.DataFrame) -> Floats:
        """The rating of each row. `model.table(frame)` adds intervals."""
        return self.model.predict(frame)


def rating(
    frame: pd.DataFrame,
    *,
    indicators: Names,
    target: str,
    unit: str | None = None,
    period: str | None = None,
    new: pd.DataFrame | None = None,
    method: Method = "bayes",
    hidden: int | Sequence[int] | None = None,
    confidence: float = 0.9,
    folds: int = 10,
    seed: int = 0,
) -> Rating:
    """Learn the `target` score from past plans' `indicators`, and rate the `new` plans.

    `method="paper"` is the LM-BP paper's protocol. Either way, the error in cross-validation stands
    beside the mean's, ridge regression's and the other method's. See docs/rating.md.

    >>> from ecofrontier.simulation.villages import INDICATORS, simulate_plans
    >>> result = rating(simulate_plans(20), indicators=INDICATORS, target="score")
    >>> result.comparison["method"].tolist()
    ['bayes', 'paper', 'ridge', 'mean']
    """
    require_choice("method", method, get_args(Method))
    require_table(frame)
    if unit is None and period is not None:
        raise DataError(f'period="{period}" needs unit too: the column that names each plan.')
    keys = None if unit is None else Keys(frame, unit=unit, period=period)
    names, target, X, y = _read(frame, as_names(indicators), target, keys)
    recipes = _recipes(method, hidden, len(names), seed)
    if not 0.5 <= confidence < 1:
        raise DataError(f"confidence must be at least 0.5 and below 1, not {confidence}.")
    if not isinstance(folds, int | np.integer) or folds < 3:
        raise DataError(f"folds must be a whole number of at least 3, not {folds}.")
    if new is not None:
        problems = Problems()
        with problems.collect("new: "):
            matrix_of(new, names, "indicators")
        problems.raise_any()
    checks_passed()

    fold, together = _folds(np.column_stack([X, y]), keys, folds, seed)
    order = np.argsort(keys.period_codes, kind="stable") if keys else np.arange(len(y))
    trainer()  # compiled here, where the user hears of it

    def trial(k: int) -> _Trial:
        rows = order[fold[order] != k]
        fits = {m: methods.learn(X[rows], y[rows], m, r, seed + k + 1) for m, r in recipes.items()}
        return _Trial(fold == k, fits)

    whole, *trials = spread(trial, range(-1, fold.max() + 1))
    held_out, overruled = _held_out(X, y, trials), False
    # The evidence takes rows as independent. Given similar years, it learns units by heart.
    if not whole.fits["bayes"].linear:
        network, ridge = (np.sum((y - held_out[name]) ** 2) for name in ("bayes", "ridge"))
        if overruled := bool(network > ridge):
            recipes["bayes"] = LINEAR
            whole, *trials = spread(trial, range(-1, fold.max() + 1))
            held_out = _held_out(X, y, trials)
    fit = whole.fits[method]
    model = _model(fit, names, target, X, y - held_out[method], confidence)
    columns = {"actual": y, "fitted": fit.network.predict(X), "cross_validated": held_out[method]}
    columns["split"] = _splits(method, order)
    comparison = _comparison(y, held_out, method)
    ratings = None if new is None else _rated(model, new, keys)
    return Rating(
        name=NAMES[method],
        settings={"indicators": names, "target": target, "method": method}
        | {"hidden": recipes[method].hidden, "confidence": confidence}
        | {"folds": len(trials), "seed": seed},
        notes=_notes(fit, comparison, method, ratings)
        + together
        + ((_OVERRULED,) if overruled else ()),
        comparison=comparison,
        importance=_importance(names, X, [whole, *trials], method),
        fitted=keys.table(columns) if keys else pd.DataFrame(columns, index=frame.index),
        ratings=ratings,
        history=fit.history,
        model=model,
        converged=fit.converged,
        linear=fit.linear,
    )


class _Trial(NamedTuple):
    left_out: Flags
    fits: dict[Method, Fit]


def _read(
    frame: pd.DataFrame, indicators: tuple[str, ...], target: str, keys: Keys | None
) -> tuple[tuple[str, ...], str, Floats, Floats]:
    problems, columns = Problems(), {}
    describe = keys.describe if keys else data_row
    if not indicators:
        problems.add("indicators is empty. Name at least one column.")
    if not FEWEST_ROWS <= len(frame) <= MOST_ROWS:
        raise DataError(
            f"rating needs {FEWEST_ROWS} to {MOST_ROWS:,} scored plans, and the table has "
            f"{counted(len(frame), 'row')}. "
            + ("Add past plans." if len(frame) < FEWEST_ROWS else "Use a sample of them.")
        )
    for role, name in [*(("indicators", name) for name in indicators), ("target", target)]:
        with problems.collect():
            label = find_column(frame, name, role)
            if label in columns:
                raise DataError(f"{label} is named twice in indicators and target. Name it once.")
            columns[label] = values = numbers(frame, label, describe)
            if np.ptp(values) == 0:
                fix = "Remove it from indicators." if role == "indicators" else "Check the scores."
                raise DataError(f"{label} is constant: it is {values[0]:g} in every row. {fix}")
    problems.raise_any()
    *names, target = map(str, columns)
    *inputs, y = columns.values()
    return tuple(names), target, np.column_stack(inputs), y


def _recipes(
    method: Method, hidden: int | Sequence[int] | None, inputs: int, seed: int
) -> dict[Method, Recipe]:
    asked = NetworkRegressor(hidden, seed=seed).recipe(inputs)
    if method == "bayes" or hidden is None:
        return {"bayes": asked, "paper": PAPER}
    return {
        "bayes": NetworkRegressor().recipe(inputs),
        "paper": replace(PAPER, hidden=asked.hidden),
    }


def _folds(
    rows: Floats, keys: Keys | None, folds: int, seed: int
) -> tuple[Integers, tuple[str, ...]]:
    """Each row's fold, and notes. Its copies, and its unit's other years, would give it away."""
    count = len(rows)
    _, first, kind = np.unique(rows, axis=0, return_index=True, return_inverse=True)
    twins = first[kind.ravel()]
    copies = "Cross-validation leaves out rows with the same indicators and score together."
    notes: tuple[str, ...] = (copies,) if len(first) < count else ()
    attempts = [(np.unique(twins, return_inverse=True)[1], notes)]
    if keys and len(keys.units) < count:
        codes, units = keys.unit_codes, len(keys.units)
        links = coo_array((np.ones(count), (codes, codes[twins])), shape=(units, units))
        periods = ("Cross-validation leaves out all of a unit's periods together.",)
        linked = connected_components(links, directed=False)[1][codes]
        attempts = [(linked, periods + notes), (codes, periods), *attempts]
    for groups, said in attempts:
        fold = np.random.default_rng(seed).permutation(groups.max() + 1)[groups] % folds
        if groups.max() >= 2 and np.bincount(fold).max() <= count / 2:
            return fold, said
    return np.random.default_rng(seed).permutation(count) % folds, ()


def _held_out(X: Floats, y: Floats, trials: list[_Trial]) -> dict[str, Floats]:
    predicted = {name: np.empty(len(y)) for name in ("bayes", "paper", "ridge", "mean")}
    for out, fits in trials:
        for method, fit in fits.items():
            predicted[method][out] = fit.network.predict(X[out])
        predicted["ridge"][out] = methods.ridge_predictions(X[~out], y[~out], X[out])
        predicted["mean"][out] = y[~out].mean()
    return predicted


def _comparison(y: Floats, held_out: dict[str, Floats], method: Method) -> pd.DataFrame:
    errors = y - np.array(list(held_out.values()))
    mse = (errors**2).mean(axis=1)
    columns = {"method": list(held_out), "rmse": np.sqrt(mse), "mae": np.abs(errors).mean(axis=1)}
    table = pd.DataFrame(columns | {"r2": 1 - mse / y.var()})
    return table.assign(used=table["method"] == method)


def _model(
    fit: Fit, names: tuple[str, ...], target: str, X: Floats, errors: Floats, confidence: float
) -> RatingModel:
    """Intervals are Student's t times the cross-validated error, stretched by leverage."""
    middle = X.mean(axis=0)
    z = (X - middle) / fit.network.scale
    precision = np.linalg.inv(z.T @ z + np.diag(np.maximum(z.var(axis=0), 1e-12)))
    typical = np.sqrt(np.mean((errors / stretch(X, fit.network, precision, middle)) ** 2))
    return RatingModel(
        indicators=names,
        target=target,
        network=fit.network,
        lowest=X.min(axis=0),
        highest=X.max(axis=0),
        middle=middle,
        precision=precision,
        margin=typical * stdtrit(len(X) - 1, (1 + confidence) / 2),
        confidence=confidence,
    )


def _splits(method: Method, order: Integers) -> np.ndarray:
    split = np.full(len(order), "training", dtype=object)
    if method == "paper":
        validation, test = methods.paper_split(len(order))
        split[order[validation]], split[order[test]] = "validation", "test"
    return split


def _importance(
    names: tuple[str, ...], X: Floats, trials: list[_Trial], method: Method
) -> pd.DataFrame:
    """The first trial's weights, with their range over all trials: other rows and other starts."""
    networks = [trial.fits[method].network for trial in trials]
    ours = np.array([methods.sensitivity_weights(network, X) for network in networks])
    paper = np.array([methods.paper_weights(trial.fits["paper"].network) for trial in trials])
    slopes = networks[0].slopes(X)
    lean = slopes.mean(axis=0) / np.maximum(np.abs(slopes).mean(axis=0), 1e-300)

    def spread_of(weights: Floats, prefix: str) -> dict[str, Floats]:
        ends = {"weight": weights[0], "lowest": weights.min(axis=0), "highest": weights.max(axis=0)}
        return {prefix + name: values for name, values in ends.items()}

    return pd.DataFrame(
        {"indicator": names}
        | spread_of(paper if method == "paper" else ours, "")
        | {"direction": np.select([lean > 0.6, lean < -0.6], ["raises", "lowers"], "mixed")}
        | (spread_of(ours, "sensitivity_") if method == "paper" else spread_of(paper, "paper_"))
    )


def _rated(model: RatingModel, new: pd.DataFrame, keys: Keys | None) -> pd.DataFrame:
    found = {name: matching(new.columns, name) for name in (keys.names if keys else ())}
    labels = {name: new[match[0]].array for name, match in found.items() if len(match) == 1}
    table = model.table(new)
    return labelled(labels, {name: table[name].array for name in table}, new.index)


def _notes(
    fit: Fit, comparison: pd.DataFrame, method: Method, ratings: pd.DataFrame | None
) -> tuple[str, ...]:
    rmse = comparison.set_index("method")["rmse"]
    notes: list[str] = []
    if not fit.converged:
        notes.append(
            say(
                "Training had not converged after {epochs:,} epochs.",
                epochs=fit.runs[0].schedule.epochs,
            )
        )
    if rmse[method] >= 0.95 * rmse["mean"]:
        notes.append(
            "The model predicts left-out plans little or no better than their mean score does. "
            "Do not rely on its ratings or weights."
        )
    if ratings is not None and (outside := int(ratings["outside"].sum())):
        notes.append(
            say(
                "In {count:,} of {plans}, an indicator lies outside the past plans' range, so the "
                "rating is an extrapolation.",
                count=outside,
                plans=counted(len(ratings), "new plan"),
            )
        )
    return tuple(notes)
