"""One small network as a scikit-learn estimator."""

import warnings
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any, Self, get_args

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted, validate_data

from ecofrontier.data.errors import DataError, require_choice
from ecofrontier.lp.problem import Floats
from ecofrontier.neural.fitting import Recipe, Scaling, Trainer, fit_network, last_rows
from ecofrontier.neural.network import RegressorModel

MOST_WEIGHTS, MOST_EPOCHS = 2000, 1_000_000
_HIDDEN = {"bayes": (4, 8), "lm": (2, 4, 8), "backprop": (4, 5, 6)}
_RATES = (0.01, 0.02, 0.04, 0.08)


class NetworkRegressor(RegressorMixin, BaseEstimator):
    """A network with one hidden tanh layer and one linear output.

    trainer: "bayes" is Levenberg-Marquardt with Bayesian regularisation (MacKay 1992), averaged
        over restarts. "lm" is plain Levenberg-Marquardt and "backprop" is batch gradient descent;
        both keep the restart and the epoch with the lowest validation error.
    hidden, learning_rate: one value, several to search, or None for the usual search.
    epochs: the limit for each start. Reaching it warns, and makes `converged_` false.
    goal: a mean squared error of the scaled target that ends training. With a goal, fresh weights
        are drawn only when the epoch limit passes.
    restarts: how many times training starts from fresh weights.
    validation_share: of the rows, held out at random, or from the end without `shuffle`. By
        default 0.2, and none for "bayes", which needs none.
    patience: the consecutive rises in validation error that end training.
    scaling: "standard", or "minmax" for 0 to 1. It is fitted on the training rows alone.
    skip: add a linear path from the inputs to the output. By default only "bayes" does, and it
        keeps that path alone, with `hidden_` 0, unless the evidence for hidden units is strong.

    >>> x = np.linspace(-2, 2, 40)[:, None]
    >>> fitted = NetworkRegressor(goal=1e-6).fit(x, x[:, 0] ** 2)
    >>> fitted.predict([[1.5]]).round(2)
    array([2.25])
    """

    def __init__(
        self,
        hidden: int | Sequence[int] | None = None,
        *,
        trainer: Trainer = "bayes",
        learning_rate: float | Sequence[float] | None = None,
        epochs: int = 1000,
        goal: float = 0.0,
        restarts: int = 3,
        validation_share: float | None = None,
        shuffle: bool = True,
        patience: int = 6,
        scaling: Scaling = "standard",
        skip: bool | None = None,
        seed: int = 0,
    ) -> None:
        self.hidden = hidden
        self.trainer = trainer
        self.learning_rate = learning_rate
        self.epochs = epochs
        self.goal = goal
        self.restarts = restarts
        self.validation_share = validation_share
        self.shuffle = shuffle
        self.patience = patience
        self.scaling = scaling
        self.skip = skip
        self.seed = seed

    def fit(self, X: Any, y: Any) -> Self:
        """Sets `network_`, `hidden_`, `learning_rate_`, `converged_` and `stop_`."""
        # On a few dozen rows, scikit-learn's conversion takes longer than the training.
        wanted = {"dtype": np.float64, "y_numeric": True, "ensure_min_samples": 2}
        X, y = validate_data(self, X, y, skip_check_array=_ready(X, y), **wanted)
        y = y.astype(float)
        recipe = self.recipe(X.shape[1])
        held = last_rows(len(y), self._share())
        if self.shuffle and held.any():
            held = np.random.default_rng(self.seed).permutation(held)
        self._fit = fit = fit_network(X, y, held, recipe, self.seed)
        self._rows = (y, fit.network.predict(X), held)
        self.network_, self.converged_, self.stop_ = fit.network, fit.converged, fit.stop
        schedule = fit.runs[0].schedule
        self.hidden_, self.learning_rate_ = schedule.hidden, schedule.rate or None
        if not fit.converged:
            message = f"Training had not converged after {recipe.epochs:,} epochs. Raise epochs."
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return self

    def predict(self, X: Any) -> Floats:
        check_is_fitted(self)
        return self.network_.predict(validate_data(self, X, dtype=np.float64, reset=False))

    @property
    def model_(self) -> RegressorModel:
        """What `save` stores."""
        check_is_fitted(self)
        names = getattr(self, "feature_names_in_", [f"x{k}" for k in range(self.n_features_in_)])
        return RegressorModel(inputs=tuple(names), network=self.network_)

    @property
    def history_(self) -> pd.DataFrame:
        """The training and validation RMSE of the best start at each epoch, in y's units."""
        return self._fit.history

    @property
    def search_(self) -> pd.DataFrame:
        """Each size and rate that was tried, with its log evidence or its RMSE in validation."""
        tried = pd.DataFrame(self._fit.search, columns=["hidden", "learning_rate", "error"])
        tried["learning_rate"] = tried["learning_rate"].where(tried["learning_rate"] > 0)
        if self.trainer == "bayes":
            return tried.rename(columns={"error": "log_evidence"})
        return tried.assign(error=np.sqrt(tried["error"]) * self.network_.target_scale)

    @property
    def fitted_(self) -> pd.DataFrame:
        """The actual and predicted value of each row given to `fit`, and its split."""
        actual, predicted, held = self._rows
        split = np.where(held, "validation", "training")
        return pd.DataFrame({"actual": actual, "predicted": predicted, "split": split})

    def recipe(self, inputs: int) -> Recipe:
        """The settings for so many inputs, with defaults filled in, or a `DataError`."""
        require_choice("trainer", self.trainer, get_args(Trainer))
        require_choice("scaling", self.scaling, get_args(Scaling))
        sizes = _several("hidden", self.hidden, _HIDDEN[self.trainer])
        hidden = tuple(_whole("hidden", size, 1) for size in sizes)
        if (weights := max(hidden) * (inputs + 2)) > MOST_WEIGHTS:
            raise DataError(
                f"{max(hidden):,} hidden units on {inputs:,} inputs make {weights:,} weights, and "
                f"the limit is {MOST_WEIGHTS:,}. Use fewer of either."
            )
        rates = _several("learning_rate", self.learning_rate, _RATES)
        if not all(isinstance(rate, Real) and 0 < float(rate) < np.inf for rate in rates):
            raise DataError(f"learning_rate must be above 0, not {self.learning_rate!r}.")
        if not (isinstance(self.goal, Real) and self.goal >= 0):
            raise DataError(f"goal must be 0 or more, not {self.goal!r}.")
        epochs = _whole("epochs", self.epochs, 1)
        if epochs > MOST_EPOCHS:
            raise DataError(f"epochs can be at most {MOST_EPOCHS:,}, not {epochs:,}.")
        _whole("seed", self.seed, 0)
        return Recipe(
            trainer=self.trainer,
            hidden=hidden,
            rates=tuple(map(float, rates)) if self.trainer == "backprop" else (0.0,),
            epochs=epochs,
            goal=float(self.goal),
            restarts=_whole("restarts", self.restarts, 1),
            patience=_whole("patience", self.patience, 1),
            scaling=self.scaling,
            skip=self.trainer == "bayes" if self.skip is None else bool(self.skip),
        )

    def _share(self) -> float:
        share = self.validation_share
        if share is None:
            return 0.0 if self.trainer == "bayes" else 0.2
        if not (isinstance(share, Real) and 0 <= share < 1):
            raise DataError(f"validation_share must be at least 0 and below 1, not {share!r}.")
        return share


def _ready(X: Any, y: Any) -> bool:
    """Whether these are already finite arrays of the right type and shapes."""
    if not all(type(part) is np.ndarray and part.dtype == np.float64 for part in (X, y)):
        return False
    shaped = X.ndim == 2 and y.shape == X.shape[:1] and len(y) > 1 and X.size > 0
    return bool(shaped and np.isfinite(X).all() and np.isfinite(y).all())


def _several(keyword: str, given: Any, usual: tuple[Any, ...]) -> tuple[Any, ...]:
    values = usual if given is None else tuple(np.ravel(given).tolist())
    if not values:
        raise DataError(f"{keyword} is empty. Give at least one value, or leave it out.")
    return values


def _whole(keyword: str, value: Any, least: int) -> int:
    if not isinstance(value, Integral) or int(value) < least:
        raise DataError(f"{keyword} must be a whole number of at least {least}, not {value!r}.")
    return int(value)
