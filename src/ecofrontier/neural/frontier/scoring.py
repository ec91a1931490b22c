"""`neural_frontier`: scores and ranks against a learned frontier."""

import warnings
from dataclasses import dataclass
from numbers import Integral
from typing import get_args

import numpy as np
import pandas as pd

from ecofrontier.data.checking import checks_passed
from ecofrontier.data.columns import cells
from ecofrontier.data.errors import DataWarning, Problems, counted, require_choice
from ecofrontier.data.panel import Panel, require_panel
from ecofrontier.data.ranking import ranks_within
from ecofrontier.data.result import Result
from ecofrontier.data.wording import say
from ecofrontier.lp.problem import Floats
from ecofrontier.neural.frontier.curves import shape_tables
from ecofrontier.neural.frontier.evidence import comparison, intervals
from ecofrontier.neural.frontier.model import FrontierModel, polar
from ecofrontier.neural.frontier.posterior import default_steps
from ecofrontier.neural.frontier.training import Fit, Method, Rows, dea_scores, train

PAPER_EPOCHS = 1000
_NAMES = {
    "monotone": "Neural frontier: monotone networks with noise and inefficiency",
    "paper": "Neural frontier (BP-DEA): a backpropagation network fitted to DEA's targets",
}


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class NeuralFrontier(Result):
    """The result of `neural_frontier`. Its tables are described in docs/neural-frontier.md."""

    scores: pd.DataFrame
    curves: pd.DataFrame
    marginal_products: pd.DataFrame
    returns: pd.DataFrame
    comparison: pd.DataFrame
    panel: Panel
    model: FrontierModel
    converged: bool

    def predict(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The best attainable outputs for each row's inputs and bads.

        With several good outputs the frame needs those too: they grow in proportion.
        """
        return self.model.predict(frame)


def neural_frontier(
    panel: Panel,
    *,
    method: Method = "monotone",
    hidden: int | None = None,
    steps: int | None = None,
    seed: int = 0,
) -> NeuralFrontier:
    """Learn the best attainable output for any inputs, and score each row against it.

    A score is actual over attainable output: 1 on the frontier, and above 1 where luck or an
    error of measurement carried a row past it. So the units that DEA ties at 1 get ranks.
    All periods share one frontier, and bads count as inputs do.

    Args:
        method: "monotone" averages networks that cannot fall with an input, and gives 95%
            intervals. "paper" fits a plain backpropagation network to DEA's targets.
        hidden: the number of hidden units: by default 3, or for "paper" the best of 4, 5 and 6.
        steps: the length of training: by default 40,000 steps, and fewer above 150 rows, or for
            "paper" 1,000 epochs.

    >>> x = np.linspace(1, 9, 40)
    >>> towns = pd.DataFrame({"town": range(40), "labour": x, "gdp": x**0.5 * ([1, 0.9] * 20)})
    >>> found = neural_frontier(Panel(towns, unit="town", inputs=["labour"], outputs=["gdp"]))
    >>> found.predict(pd.DataFrame({"labour": [4]}))["gdp"].round().tolist()
    [2.0]
    """
    require_panel(panel)
    _check(panel, method, hidden, steps, seed)
    checks_passed()
    everyone = Rows.of(panel)
    rows = everyone.take(np.flatnonzero(everyone.y.any(axis=1)))
    paper = method == "paper"
    steps = steps or (PAPER_EPOCHS if paper else default_steps(len(rows.x)))
    fit = train(rows, method, hidden, steps, seed)
    # A fold needs only the mean frontier, which settles long before the intervals do.
    brief = steps if paper else max(steps // 8, min(steps, 1200))
    held_out = comparison(rows, lambda seen: train(seen, method, hidden, brief, seed).model, seed)
    scores = _scores(fit.model, rows, seed)
    return NeuralFrontier(
        name=_NAMES[method],
        settings={"method": method, "hidden": hidden, "steps": steps, "seed": seed},
        notes=tuple(_notes(panel, fit, scores, steps)),
        scores=scores,
        **shape_tables(fit.model, everyone.x, rows.y),
        comparison=held_out,
        panel=panel,
        model=fit.model,
        converged=fit.converged,
    )


def _check(panel: Panel, method: Method, hidden: int | None, steps: int | None, seed: int) -> None:
    problems = Problems()
    with problems.collect():
        require_choice("method", method, get_args(Method))
    limits = (("hidden", hidden, 1, 20), ("steps", steps, 40, 10**6), ("seed", seed, 0, 2**32 - 1))
    for keyword, value, least, most in limits:
        if value is not None and not (isinstance(value, Integral) and least <= int(value) <= most):
            problems.add(f"{keyword} must be a whole number from {least} to {most:,}, not {value}.")
    producing = int(Rows.of(panel).y.any(axis=1).sum())
    needed = max(15, 3 * len(panel.variables))
    if producing < needed:
        problems.add(
            f"Too few rows: a neural frontier of {len(panel.variables)} variables needs at least "
            f"{needed} rows with some output, and there are {producing}. Add units or periods, or "
            "use efficiency instead."
        )
    for name, column in zip(panel.variables, panel.values.T, strict=True):
        if column.min() < 0:
            problems.add(
                f"{name} is negative {cells(column < 0, panel.keys.describe)}. A neural frontier "
                "needs zero or more: correct those cells."
            )
        elif len(panel) > 1 and np.ptp(column) <= 1e-9 * column.max():
            problems.add(
                f"{name} is constant ({column[0]:g} in every row), so nothing can be learned of "
                "its effect. Leave it out."
            )
    problems.raise_any()


def _scores(model: FrontierModel, rows: Rows, seed: int) -> pd.DataFrame:
    keys = rows.panel.keys

    def placed(values: Floats, idle: float | Floats = 0.0) -> Floats:
        """In the panel's order, with `idle` for the rows that have no output."""
        column = np.full(len(keys), idle)
        column[rows.positions] = values
        return column

    length, mix = polar(rows.y, model.output_scales)
    score, dea = placed(length / model.lengths(rows.x, mix)), placed(dea_scores(rows, rows))
    rank = ranks_within(score, keys.period_codes)
    columns = {"score": score, "rank": rank}
    if model.ensemble:
        found = intervals(model, rows, seed)
        columns |= {
            "lower": np.minimum(placed(found["lower"]), score),
            "upper": np.maximum(placed(found["upper"]), score),
            "rank_lower": np.minimum(placed(found["rank_lower"], rank), rank),
            "rank_upper": np.maximum(placed(found["rank_upper"], rank), rank),
            "efficiency": placed(found["efficiency"]),
        }
    return keys.table(columns | {"dea_score": dea, "dea_tied": dea == 1})


def _notes(panel: Panel, fit: Fit, scores: pd.DataFrame, steps: int) -> list[str]:
    notes: list[str] = []
    if not fit.converged:
        notes.append(
            say(
                "Training did not converge in {steps:,} steps, so another seed may give other "
                "scores. Raise steps.",
                steps=steps,
            )
        )
        warnings.warn(notes[0], DataWarning, stacklevel=3)
    for rows, what, consequence in (
        (scores["score"] == 0, "There is no output", "Such rows score 0 and shape no frontier."),
        (scores["score"].isna(), "The network's frontier is not positive", "There is no score."),
    ):
        if rows.any():
            named = panel.keys.describe_all(rows.to_numpy())
            notes.append(
                say(
                    "{fault} in {rows}: {names}. {consequence}",
                    fault=what,
                    rows=counted(int(rows.sum()), "row"),
                    names=named,
                    consequence=consequence,
                )
            )
    if fit.model.network:
        notes.append("The paper's network can fall as an input rises, and gives no intervals.")
    elif (scores["score"] > 1).mean() > 0.15:
        notes.append(
            say(
                "{share:.0%} of rows lie above the frontier: the data hold about as much noise as "
                "inefficiency, or more. The frontier's height is uncertain, and differences "
                "between scores may be luck or omitted inputs.",
                share=(scores["score"] > 1).mean(),
            )
        )
    return notes
