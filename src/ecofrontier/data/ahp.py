"""Weights from pairwise comparisons: Saaty's analytic hierarchy process."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from ecofrontier.data.columns import folded
from ecofrontier.data.errors import DataError, listing
from ecofrontier.lp.problem import Floats

# (a, b, k): a is k times as important as b.
Comparison = tuple[str, str, float]
CONSISTENT = 0.1  # the usual limit on the consistency ratio
# Saaty's mean consistency index of random matrices of order 3, 4, ...
_RANDOM = (0.58, 0.90, 1.12, 1.24, 1.32, 1.41, 1.45, 1.49, 1.51, 1.54, 1.56, 1.57, 1.59)


def comparison_matrix(names: Sequence[str], comparisons: Sequence[Comparison]) -> Floats:
    """The reciprocal matrix of `names`, every two of which must be compared once."""
    place = {folded(name): position for position, name in enumerate(names)}
    matrix = np.where(np.eye(len(names)), 1.0, np.nan)
    for first, second, times in comparisons:
        if folded(first) in place and folded(second) in place:
            i, j = place[folded(first)], place[folded(second)]
            if not np.isnan(matrix[i, j]) or not 0 < times < np.inf:
                raise DataError(f"Compare {first} with {second} once, by a number above 0.")
            matrix[i, j], matrix[j, i] = times, 1 / times
    pairs = combinations(range(len(names)), 2)
    if absent := [f"{names[i]} with {names[j]}" for i, j in pairs if np.isnan(matrix[i, j])]:
        raise DataError(f'comparisons must also compare {listing(absent)}, as in ["a", "b", 3].')
    return matrix


def priorities(matrix: Floats) -> tuple[Floats, float]:
    """The principal eigenvector, summing to 1, and the consistency ratio.

    >>> weights, ratio = priorities(np.array([[1, 2, 4], [1 / 2, 1, 2], [1 / 4, 1 / 2, 1]]))
    >>> (7 * weights).round(9).tolist(), round(ratio, 9)
    ([4.0, 2.0, 1.0], 0.0)
    """
    count = len(matrix)
    if count > len(_RANDOM) + 2:
        raise DataError(f"AHP compares at most {len(_RANDOM) + 2} items at a time. Group them.")
    values, vectors = np.linalg.eig(matrix)
    vector = np.abs(vectors[:, values.real.argmax()])
    excess = max(0.0, float(values.real.max()) - count)
    return vector / vector.sum(), excess / (count - 1) / _RANDOM[count - 3] if count > 2 else 0.0
