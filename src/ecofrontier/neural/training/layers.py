"""The network's errors and their derivatives, a block of rows at a time."""

import numpy as np

from ecofrontier.lp.compiling import inlined, inner
from ecofrontier.lp.problem import Floats


@inlined
def tanh(z: float) -> float:
    """Lambert's continued fraction at z / 32, doubled five times. Unlike libm's, it vectorises."""
    t = min(max(z, -20.0), 20.0) / 32
    s = t * t
    p = t * (1 + s * (17325 / 135135 + s * (378 / 135135 + s * (1 / 135135))))
    q = 1 + s * (62370 / 135135 + s * (3150 / 135135 + s * (28 / 135135)))
    for _ in range(5):
        p, q = 2 * p * q, p * p + q * q
    return p / q


@inner
def add_multiple(total: Floats, factor: float, row: Floats) -> None:
    for i in range(len(row)):
        total[i] += factor * row[i]


@inner
def forward(x: Floats, y: Floats, w: Floats, a: Floats, e: Floats) -> float:
    """Fill a, (h, n), with the activations and e with y - f. Returns the sum of squared errors."""
    (m, n), h = x.shape, len(a)
    for i in range(n):
        e[i] = y[i]
    for k in range(h):
        unit = a[k]
        for i in range(n):
            unit[i] = 0.0
        for j in range(m):
            add_multiple(unit, w[k * m + j], x[j])
        for i in range(n):
            unit[i] = tanh(unit[i])
        add_multiple(e, -w[h * m + k], unit)
    for p in range(h * m + h, len(w)):
        add_multiple(e, -w[p], x[m - len(w) + p])
    total = 0.0
    for i in range(n):
        total += e[i] * e[i]
    return total


@inner
def jacobian(x: Floats, w: Floats, a: Floats, e: Floats, start: int, block: Floats) -> None:
    """Fill block with df/dw of the rows from `start`, over their errors. Spare columns are 0."""
    (m, n), h = x.shape, len(a)
    stop = min(start + block.shape[1], n)
    count = stop - start
    for k in range(h):
        unit, slope, v = a[k][start:stop], block[k * m + m - 1], w[h * m + k]
        for i in range(count):
            slope[i] = v * (1 - unit[i] * unit[i])
        for j in range(m - 1):
            row, inputs = block[k * m + j], x[j][start:stop]
            for i in range(count):
                row[i] = slope[i] * inputs[i]
    for p in range(h * m, len(block)):
        whole = a[p - h * m] if p < h * m + h else x[m - len(w) + p] if p < len(w) else e
        row, source = block[p], whole[start:stop]
        for i in range(count):
            row[i] = source[i]
    for p in range(len(block)):
        for i in range(count, block.shape[1]):
            block[p, i] = np.float64(0)
