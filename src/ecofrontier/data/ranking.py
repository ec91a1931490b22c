"""Ranks within periods."""

import numpy as np

from ecofrontier.lp.problem import Floats, Integers


def ranks_within(scores: Floats, period_codes: Integers) -> Floats:
    """1 for each period's highest score. Scores equal to nine digits share the best rank.

    >>> ranks_within(np.array([0.5, 1.0, 1.0, np.nan, 0.2]), np.array([0, 0, 0, 0, 1])).tolist()
    [3.0, 1.0, 1.0, nan, 1.0]
    """
    order = np.lexsort((-scores, period_codes))
    ordered, position = scores[order], np.arange(len(scores))
    new_period = np.diff(period_codes[order], prepend=-1) != 0
    lower = ~(np.abs(np.diff(ordered, prepend=np.inf)) <= 1e-9 * np.abs(ordered))
    first_of_tie = np.maximum.accumulate(position * (new_period | lower))
    ranks = np.empty(len(scores))
    ranks[order] = 1 + first_of_tie - np.maximum.accumulate(position * new_period)
    return np.where(np.isnan(scores), np.nan, ranks)
