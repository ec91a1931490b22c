"""Agreed goals: matched with the panel's rows, and pulled back to what is possible."""

import numpy as np
import pandas as pd

from ecofrontier.data.columns import cells, matching, numbers, require_table
from ecofrontier.data.errors import DataError, listing
from ecofrontier.data.keys import Keys
from ecofrontier.data.panel import Panel
from ecofrontier.dea.model import Model
from ecofrontier.dea.technology import Technology, places_of, reference_sets
from ecofrontier.lp.batch import solve
from ecofrontier.lp.problem import NOBODY, Floats, Programmes
from ecofrontier.preparation.joining import as_text


def goals_by_row(goals: pd.DataFrame, panel: Panel) -> Floats:
    """Each row's goal for each variable, or NaN. Goals without periods hold in every period."""
    require_table(goals)
    dated = panel.period is not None and bool(matching(goals.columns, panel.period))
    keys = Keys(goals, unit=panel.unit, period=panel.period if dated else None)
    theirs = pd.MultiIndex.from_arrays([as_text(goals[name]) for name in keys.names])
    ours = pd.MultiIndex.from_arrays(
        [as_text(panel.frame[n]) for n in panel.keys.names[: 1 + dated]]
    )
    if not theirs.isin(ours).all():
        raise DataError(f"goals: the data have no row for {keys.describe_all(~theirs.isin(ours))}.")
    table = np.full((len(goals) + 1, len(panel.variables)), np.nan)
    for position, name in enumerate(panel.variables):
        for label in matching(goals.columns, name)[:1]:
            table[:-1, position] = values = numbers(goals, label, keys.describe, gaps=True)
            if (values < 0).any():
                raise DataError(f"goals: {label} is negative {cells(values < 0, keys.describe)}.")
    if np.isnan(table).all():
        raise DataError(f"goals has no value for {listing(panel.variables, last='or')}.")
    return table[theirs.get_indexer(ours)]


def attainable(goals: Floats, panel: Panel, model: Model) -> Floats:
    """The goals, all eased by the least common proportion that puts them within the frontier.

    Variables without a goal stay at their actual values meanwhile.
    """
    values, stated = panel.values, ~np.isnan(goals)
    sizes = np.where(goals > 0, goals, np.abs(values).mean(axis=0))
    easing = np.where(stated, -model.better * sizes, 0.0)
    sets, reference = reference_sets(panel.keys.period_codes, model.frontier)
    columns = Technology(values, model, sets, places_of(values)).columns(model.rts)
    extra = ((0, 0), (0, len(columns.senses) - values.shape[1]))
    programmes = Programmes(
        own=-np.pad(easing, extra)[:, None, :],
        cost=np.ones((len(values), 1)),
        rhs=np.pad(np.where(stated, goals, values), extra, constant_values=1.0),
        reference=reference,
        excluded=np.full(len(values), NOBODY),
    )
    share = solve(columns, programmes).own
    return np.maximum(goals + np.where(share < 1e-9, 0.0, share) * easing, 0.0)
