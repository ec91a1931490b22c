"""The ways to learn a rating, and the weights of indicators that each implies."""

from typing import Literal

import numpy as np

from ecofrontier.lp.problem import Flags, Floats
from ecofrontier.neural.fitting import Fit, Recipe, fit_network, last_rows
from ecofrontier.neural.network import Network

Method = Literal["bayes", "paper"]
PAPER = Recipe(
    trainer="lm", hidden=(5,), epochs=1000, goal=1e-3, restarts=10, patience=3, scaling="minmax"
)
LINEAR = Recipe(trainer="bayes", hidden=(0,), epochs=1000, restarts=1, skip=True)
_PAPER_SHARE = 0.17  # of the rows for validation, and as many again for testing
_PENALTIES = np.logspace(-3, 3, 25)


def paper_split(count: int) -> tuple[Flags, Flags]:
    """The validation and test rows. The paper takes them in order, after the training rows.

    >>> [np.flatnonzero(rows).tolist() for rows in paper_split(18)]
    [[12, 13, 14], [15, 16, 17]]
    """
    test = last_rows(count, _PAPER_SHARE)
    return np.roll(test, -test.sum()), test


def learn(X: Floats, y: Floats, method: Method, recipe: Recipe, seed: int) -> Fit:
    if method == "bayes":
        return fit_network(X, y, np.zeros(len(y), bool), recipe, seed)
    validation, test = paper_split(len(y))
    return fit_network(X[~test], y[~test], validation[~test], recipe, seed)


def ridge_predictions(X: Floats, y: Floats, new: Floats) -> Floats:
    """Ridge regression on standardised columns, with the penalty chosen by leaving one out."""
    from sklearn.linear_model import RidgeCV

    centre, scale = X.mean(axis=0), np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), 1.0)
    return RidgeCV(_PENALTIES).fit((X - centre) / scale, y).predict((new - centre) / scale)


def sensitivity_weights(network: Network, X: Floats) -> Floats:
    """Each indicator's share of the mean absolute change in rating per standard deviation."""
    return _shares(np.abs(network.slopes(X)).mean(axis=0) * X.std(axis=0))


def paper_weights(network: Network) -> Floats:
    """r = W' g(v) and R = |g(r)|, as shares, where g(z) = (1 - e^-z) / (1 + e^-z) = tanh(z / 2)."""
    return _shares(np.abs(np.tanh(np.tanh(network.output_weights / 2) @ network.input_weights / 2)))


def _shares(sizes: Floats) -> Floats:
    return sizes / sizes.sum() if sizes.sum() > 0 else np.full(len(sizes), 1 / len(sizes))
