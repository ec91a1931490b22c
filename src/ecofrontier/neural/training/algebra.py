"""Cholesky's method on matrices so small that a call to LAPACK would cost more than the work."""

import numpy as np

from ecofrontier.lp.compiling import inner
from ecofrontier.lp.problem import Floats
from ecofrontier.neural.training.layers import add_multiple


@inner
def factorise(gram: Floats, ridge: Floats, damping: float, upper: Floats) -> bool:
    """U with U'U = gram + diag(ridge) + damping I. False if that is not positive definite."""
    size = len(ridge)
    for p in range(size):
        row, source = upper[p][p:], gram[p][p:]
        for q in range(size - p):
            row[q] = source[q]
        row[0] += ridge[p] + damping
        for k in range(p):
            add_multiple(row, -upper[k, p], upper[k][p:])
        if not row[0] > 0:
            return False
        scale = 1 / np.sqrt(row[0])
        for q in range(size - p):
            row[q] *= scale
    return True


@inner
def solve_lower(upper: Floats, b: Floats, first: int) -> None:
    """Overwrite b, which is 0 before `first`, with the solution of U'z = b."""
    for p in range(first, len(b)):
        b[p] /= upper[p, p]
        add_multiple(b[p + 1 :], -b[p], upper[p][p + 1 :])


@inner
def solve(upper: Floats, b: Floats) -> None:
    """Overwrite b with the solution of U'U z = b."""
    solve_lower(upper, b, 0)
    for p in range(len(b) - 1, -1, -1):
        total = b[p]
        for q in range(p + 1, len(b)):
            total -= upper[p, q] * b[q]
        b[p] = total / upper[p, p]


@inner
def inverse_diagonal(upper: Floats, p: int, spare: Floats) -> float:
    """Element (p, p) of the inverse of U'U."""
    for q in range(p, len(spare)):
        spare[q] = 1.0 if q == p else 0.0
    solve_lower(upper, spare, p)
    total = 0.0
    for q in range(p, len(spare)):
        total += spare[q] * spare[q]
    return total
