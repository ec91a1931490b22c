"""`score_network`: the BP-DEA paper's network that learns DEA scores."""

import warnings
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning

from ecofrontier.data.checking import checks_passed
from ecofrontier.data.errors import DataError, Problems, counted, require_choice
from ecofrontier.data.keys import Keys
from ecofrontier.data.panel import Panel
from ecofrontier.data.result import Result
from ecofrontier.data.wording import say
from ecofrontier.dea.efficiency import efficiency
from ecofrontier.dea.model import (
    Disposability,
    Frontier,
    Measure,
    Orientation,
    Returns,
    choose_model,
)
from ecofrontier.dea.outside import score_against
from ecofrontier.dea.technology import reference_sets
from ecofrontier.lp.problem import Flags, Floats, Integers
from ecofrontier.neural.regressor import NetworkRegressor
from ecofrontier.neural.score_model import Features, ScoreModel

ACCEPTABLE = 0.05  # the paper's limit on the largest relative training error
FEWEST_ROWS = 10
_PAPER: dict[str, Any] = {
    "trainer": "backprop",
    "scaling": "minmax",
    "hidden": (4, 5, 6),
    "learning_rate": tuple(rate / 100 for rate in range(1, 9)),
    "epochs": 1000,
    "goal": 0.001,
    "skip": False,
}
_OURS: dict[str, Any] = {"trainer": "lm", "epochs": 100, "restarts": 1, "skip": True}
_OURS |= {"validation_share": 0.0, "goal": 0.0}
_EXTRA_POINTS, _NETWORKS = 3000, 3
_FARTHEST = 1.5  # extra points that score more lie too far beyond the frontier to matter


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class ScoreNetwork(Result):
    """The result of `score_network`. Its tables are described in docs/score-network.md."""

    scores: pd.DataFrame
    comparison: pd.DataFrame
    history: pd.DataFrame
    accepted: bool
    model: ScoreModel
    panel: Panel

    def predict(self, frame: pd.DataFrame) -> pd.DataFrame:
        """New rows' `predicted` score, with their exact DEA `score` and `outside_training`."""
        return self.model.predict(frame)


def score_network(
    panel: Panel,
    *,
    method: Literal["augmented", "paper"] = "augmented",
    train_share: float = 0.7,
    model: Measure = "radial",
    rts: Returns = "crs",
    orientation: Orientation | None = None,
    frontier: Frontier = "global",
    super_efficiency: bool = False,
    disposability: Disposability | None = None,
    seed: int = 0,
) -> ScoreNetwork:
    """Learn DEA scores from a row's variables in the earlier periods, and test on the later ones.

    Args:
        method: "paper" is the paper's protocol: backpropagation on min-max scaled values.
            "augmented" works in logarithms, by Levenberg-Marquardt, and also learns from extra
            points around the training rows that DEA scores against the same frontier.
        train_share: of the periods, or in a cross-section of randomly chosen rows.

    >>> from ecofrontier.simulation.province import simulate_province
    >>> panel = Panel(simulate_province(cities=10, years=4), unit="city", period="year",
    ...               inputs=["capital", "labour"], outputs=["gdp"])
    >>> score_network(panel).accepted
    True
    """
    require_choice("method", method, ("augmented", "paper"))
    choices: dict[str, Any] = {"model": model, "rts": rts, "orientation": orientation}
    choices |= {"frontier": frontier, "disposability": disposability}
    chosen = choose_model(panel, super_efficiency=super_efficiency, **choices)
    NetworkRegressor(seed=seed).recipe(len(panel.variables))  # checks the seed
    random, keys, values = np.random.default_rng(seed), panel.keys, panel.values
    training = _training_rows(keys, train_share, random)
    _require_learnable(panel, training)
    checks_passed()
    dea = efficiency(panel, super_efficiency=super_efficiency, **choices)
    exact = dea.summary_scores.to_numpy()
    sets, frontiers = reference_sets(keys.period_codes, frontier)
    taught = np.flatnonzero(training & ~np.isnan(exact))
    if np.ptp(exact[taught]) == 0:
        raise DataError("Every training row has the same score, so there is nothing to learn.")

    augmented = method == "augmented"
    # A network cannot guess a frontier that no example was scored against.
    latest = len(sets) - 1 if augmented else int(frontiers[taught].max())
    features = Features(
        typical=np.abs(values[taught]).mean(axis=0),
        logs=augmented,
        sizeless=augmented and rts == "crs",
        timed=len(sets) > 1,
    )
    inputs, targets = (
        features.of(values[taught], frontiers[taught]),
        features.to_target(exact[taught]),
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # see `_notes`
        if augmented:
            periods, points = _points_around(values, keys, taught, random)
            against = periods.clip(max=latest)
            scored = score_against(values, chosen, points, sets, against).score
            near = (scored > 0) & (scored < _FARTHEST)
            extra = (
                features.of(points[near], against[near]),
                features.to_target(scored[near]),
            )
            learners = _fit_in_turn(inputs, targets, *extra, seed)
        else:
            learners = [NetworkRegressor(seed=seed, **_PAPER).fit(inputs, targets)]
    learner = learners[0]
    trained = ScoreModel(
        variables=panel.variables,
        counts=chosen.counts,
        measure=model,
        rts=rts,
        orientation=chosen.orientation,
        disposability=chosen.disposability,
        reference=values[sets[-1]],
        latest=latest,
        features=features,
        networks=tuple(each.network_ for each in learners),
        lowest=values[taught].min(axis=0),
        highest=values[taught].max(axis=0),
    )
    # These rows are part of the frontier's data, so none can lie beyond it.
    ceiling = np.inf if super_efficiency else 1.0
    predicted = np.minimum(trained.scores(values, frontiers.clip(max=latest)), ceiling)
    baselines = _baselines(values, exact, taught, ceiling)
    comparison = _comparison({"network": predicted} | baselines, exact, training)
    accepted = bool(comparison["training_largest"].iloc[0] < ACCEPTABLE)
    columns = {
        "score": exact,
        "predicted": predicted,
        "split": np.where(training, "train", "test"),
        "relative_error": _relative(predicted, exact),
        "outside_training": trained.outside(values),
    }
    return ScoreNetwork(
        name=say("Score network ({method}) for {model}", method=method, model=dea.name),
        settings=chosen.settings
        | {"method": method, "train_share": train_share, "seed": seed}
        | {"hidden": learner.hidden_, "learning_rate": learner.learning_rate_},
        notes=(*dea.notes, *_notes(accepted, cut_short=not (augmented or learner.converged_))),
        scores=keys.table(columns),
        comparison=comparison,
        history=learner.history_,
        accepted=accepted,
        model=trained,
        panel=panel,
    )


def _fit_in_turn(
    inputs: Floats, targets: Floats, extra_inputs: Floats, extra_targets: Floats, seed: int
) -> list[NetworkRegressor]:
    """Networks to average, each of which dwells on the real rows that those before it miss most.

    The misses lie at the frontier's corners, which a smooth network rounds off.
    """
    learners: list[NetworkRegressor] = []
    attention, hidden = np.ones(len(targets)), min(32, 6 * inputs.shape[1] + 2)
    for turn in range(_NETWORKS):
        # Repeated, the real rows keep their say however few they are.
        repeats = 1 + (attention / attention.sum() * len(extra_targets)).astype(int)
        rows = np.vstack([inputs.repeat(repeats, axis=0), extra_inputs])
        wanted = np.append(targets.repeat(repeats), extra_targets)
        learners.append(NetworkRegressor(hidden, seed=seed + turn, **_OURS).fit(rows, wanted))
        misses = np.mean([each.predict(inputs) for each in learners], axis=0) - targets
        attention = (misses / (np.abs(misses).max() + 1e-12)) ** 2 + 0.05
    return learners


def _training_rows(keys: Keys, share: float, random: np.random.Generator) -> Flags:
    if not 0 < share < 1:
        raise DataError(f"train_share must lie between 0 and 1, not {share}.")
    codes = random.permutation(len(keys))
    if len(keys.periods) > 1:
        keys.require_time_order("Testing on later periods")
        codes = keys.period_codes
    return codes < np.clip(round(share * (codes.max() + 1)), 1, codes.max())


def _require_learnable(panel: Panel, training: Flags) -> None:
    if training.sum() < FEWEST_ROWS:
        raise DataError(
            f"Too few rows: {counted(int(training.sum()), 'row')} would train the network, and it "
            f"needs {FEWEST_ROWS}. Add units or periods, or raise train_share."
        )
    problems = Problems()
    for i in np.flatnonzero(np.ptp(panel.values[training], axis=0) == 0):
        problems.add(
            f"{panel.variables[i]} is constant in the training rows, so the network cannot learn "
            "its effect. Leave it out."
        )
    problems.raise_any()


def _points_around(
    values: Floats, keys: Keys, taught: Integers, random: np.random.Generator
) -> tuple[Integers, Floats]:
    """Training rows moved on along the trends of the training periods, and jostled.

    Returns the period that each has reached too. No later row has a say in where the points lie.
    """
    earlier, later = keys.links()
    seen = np.isin(later, taught)
    before, after = values[earlier[seen]], values[later[seen]]
    growth = np.log(
        np.where(before * after > 0, after, 1) / np.where(before * after > 0, before, 1)
    )
    growth = growth.clip(-0.5, 0.5)
    drift = np.zeros((len(keys.units), values.shape[1]))
    np.add.at(drift, keys.unit_codes[later[seen]], growth)
    drift /= np.bincount(keys.unit_codes[later[seen]], minlength=len(drift)).clip(1)[:, None]
    recency = 1.0 + keys.period_codes[taught]
    origins = random.choice(taught, _EXTRA_POINTS, p=recency**2 / (recency**2).sum())
    ahead = random.uniform(
        0, len(keys.periods) - keys.period_codes[taught].max() + 1, (len(origins), 1)
    )
    spread = random.choice([0.05, 0.15, 0.4], (len(origins), 1))
    moves = ahead * drift[keys.unit_codes[origins]] + spread * random.normal(
        size=values[origins].shape
    )
    periods = keys.period_codes[origins] + ahead[:, 0].astype(int)
    return periods, values[origins] * np.exp(moves)


def _baselines(
    values: Floats, exact: Floats, taught: Integers, ceiling: float
) -> dict[str, Floats]:
    features = Features(
        typical=np.abs(values[taught]).mean(axis=0), logs=True, sizeless=False, timed=False
    )
    design = np.column_stack([np.ones(len(values)), features.of(values, taught)])
    slopes = np.linalg.lstsq(design[taught], features.to_target(exact[taught]))[0]
    return {
        "log-linear regression": np.minimum(features.to_scores(design @ slopes), ceiling),
        "training mean": np.full(len(values), exact[taught].mean()),
    }


def _relative(predicted: Floats, exact: Floats) -> Floats:
    return predicted / np.where(exact > 0, exact, np.nan) - 1


def _comparison(predictions: dict[str, Floats], exact: Floats, training: Flags) -> pd.DataFrame:
    errors = pd.DataFrame({name: np.abs(_relative(p, exact)) for name, p in predictions.items()})
    columns = {
        f"{split}_{name}": errors[rows].agg(statistic)
        for split, rows in (("training", training), ("test", ~training))
        for name, statistic in (("mean", "mean"), ("largest", "max"))
    }
    return pd.DataFrame(columns).rename_axis("model").reset_index()


def _notes(accepted: bool, cut_short: bool) -> list[str]:
    """Only the paper's method has a goal to fall short of. Ours always takes all of its epochs."""
    notes: list[str] = []
    if not accepted:
        notes.append(
            say(
                "The network fails the paper's check: its largest training error is not under "
                "{limit:.0%}. Use the exact scores.",
                limit=ACCEPTABLE,
            )
        )
    if cut_short:
        notes.append(
            say(
                "Training stopped at the paper's limit of {epochs:,} epochs, short of its error "
                "goal. The errors shown are those of the network as it stands.",
                epochs=_PAPER["epochs"],
            )
        )
    return notes
