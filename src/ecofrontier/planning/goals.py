"""Agreed goals: matched with the panel's rows, and pulled back to what is possible."""

import numpy as np
import pandas as pd

from ecofrontier.data.columns import cells, matching, require_table
from ecofrontier.data.errors import DataError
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
    table = panel.stated_in(goals, keys, "goals")
    for name, values in zip(panel.variables, table.T, strict=True):
        if (values < 0).any():
            raise DataError(f"goals: {name} is negative {cells(values < 0, keys.describe)}.")
    return np.vstack([table, np.full(table.shape[1], np.nan)])[theirs.get_indexer(ours)]


def attainable(goals: Floats, panel: Panel, model: Model) -> Floats:
    """The goals, all eased by the least common proportion that puts them within the frontier.

    Variables without a goal stay at their actual values meanwhile. No goal is eased past the
    actual value, or one impossible goal would earn rewards on all the others.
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
    eased = goals + np.where(share > 1e-9, share, 0.0) * easing
    return np.clip(values, np.minimum(goals, eased), np.maximum(goals, eased))
