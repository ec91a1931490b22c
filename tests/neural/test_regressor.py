import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import BayesianRidge
from sklearn.utils.estimator_checks import check_estimator

import ecofrontier as ef
from ecofrontier.neural.network import RegressorModel
from ecofrontier.neural.training.kernel import Schedule
from ecofrontier.neural.training.runs import Rows, run
from ecofrontier.report.sections.network_regressor import section

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def curved(rows, seed=0, noise=0.01):
    random = np.random.default_rng(seed)
    X = random.uniform(-1, 1, (rows, 2))
    return X, np.sin(2 * X[:, 0]) + X[:, 1] ** 2 + random.normal(0, noise, rows)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("trainer", ["bayes", "lm", "backprop"])
def test_scikit_learns_estimator_checks_pass(trainer):
    check_estimator(ef.NetworkRegressor(3, trainer=trainer, restarts=1, epochs=100))


@pytest.mark.parametrize("rate", [0.05, 0.0])
def test_one_epoch_is_the_textbook_step(rate):
    X, y = curved(301)  # two blocks of the Jacobian, the second one short
    start = np.random.default_rng(1).normal(0, 0.7, 2 * 3 + 2 + 3)

    def f(w):
        x = np.c_[X, np.ones(len(X))]
        return np.tanh(x @ w[:6].reshape(2, 3).T) @ w[6:8] + x @ w[8:]

    J = np.column_stack([f(start + 1e-30j * unit).imag * 1e30 for unit in np.eye(len(start))])
    e = y - f(start)
    damped = (np.linalg.solve(J.T @ J + 10.0**k * np.eye(11), J.T @ e) for k in range(-3, 10))
    step = next(s for s in damped if np.sum((y - f(start + s)) ** 2) < e @ e)
    step = rate * 2 * J.T @ e / len(e) if rate else step
    done = run(
        Rows.of(X, y), Rows.of(X[:0], y[:0]), start.copy(), Schedule(2, 1, 0.0, 6, rate, 0.0)
    )
    np.testing.assert_allclose(done.weights, start + step, atol=1e-7)
    assert done.history[0, 0] == pytest.approx(e @ e / len(e), rel=1e-11)


@pytest.mark.parametrize(("trainer", "least"), [("bayes", 0.999), ("lm", 0.99), ("backprop", 0.9)])
def test_each_trainer_learns_a_curve(trainer, least):
    fitted = ef.NetworkRegressor(trainer=trainer).fit(*curved(120))
    assert fitted.score(*curved(500, 1, 0)) > least


def test_on_linear_data_the_default_is_bayesian_ridge_regression():
    random = np.random.default_rng(0)
    X = random.normal(size=(40, 4))
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    y = X @ [1, 2, 0, -1] + random.normal(size=40)
    fitted = ef.NetworkRegressor().fit(X, y)
    assert fitted.hidden_ == 0
    np.testing.assert_allclose(fitted.predict(X), BayesianRidge().fit(X, y).predict(X), atol=0.01)


def test_validation_rows_shape_neither_the_scaling_nor_the_steps():
    X, y = curved(50)
    X[-10:] *= 5
    settings = {"trainer": "lm", "shuffle": False, "scaling": "minmax", "patience": 3}
    fitted = ef.NetworkRegressor(5, restarts=1, **settings).fit(X, y)
    alone = ef.NetworkRegressor(5, restarts=1, validation_share=0, **settings).fit(X[:40], y[:40])
    np.testing.assert_array_equal(fitted.network_.scale, np.ptp(X[:40], axis=0))
    history = fitted.history_
    np.testing.assert_allclose(history["training"], alone.history_["training"][: len(history)])
    assert fitted.stop_ == "validation"
    assert (history["validation"].diff().tail(3) > 0).all()
    kept = np.sqrt(np.mean((fitted.predict(X[-10:]) - y[-10:]) ** 2))
    assert kept == pytest.approx(history["validation"].min())


def test_the_search_takes_the_lowest_validation_error():
    fitted = ef.NetworkRegressor(trainer="backprop", epochs=200).fit(*curved(60))
    best = fitted.search_.loc[fitted.search_["error"].idxmin()]
    assert len(fitted.search_) == 12
    assert (fitted.hidden_, fitted.learning_rate_) == (best["hidden"], best["learning_rate"])


def test_a_fit_that_did_not_converge_says_so():
    with pytest.warns(ConvergenceWarning, match="after 2 epochs"):
        fitted = ef.NetworkRegressor(trainer="lm", epochs=2).fit(*curved(60))
    assert not fitted.converged_
    assert "before it converged" in section(fitted).findings[-1]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"trainer": "bayse"}, 'Did you mean "bayes"'),
        ({"hidden": 0}, "hidden must be a whole number"),
        ({"hidden": 5000}, "the limit is 2,000"),
        ({"validation_share": 20}, "below 1"),
        ({"trainer": "backprop", "learning_rate": 50}, "diverged"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(ef.DataError, match=message):
        ef.NetworkRegressor(**settings).fit(*curved(30))


def test_the_stored_model_predicts_the_same_by_column_name():
    X, y = curved(50)
    frame = pd.DataFrame(X, columns=["a", "b"])
    fitted = ef.NetworkRegressor().fit(frame, y)
    model = RegressorModel.model_validate_json(fitted.model_.model_dump_json())
    np.testing.assert_allclose(model.predict(frame[["b", "a"]]), fitted.predict(frame), atol=1e-12)
    assert [figure.name for figure in section(fitted).figures] == ["predicted", "learning"]
