"""The distribution on u >= 0 whose density is proportional to exp(a u - b u^2 / 2).

It is the normal with mean a / b and variance 1 / b cut off at zero, and for b = 0 the exponential.
Inefficiency has this form both before and after the residuals are seen.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import erfcx

_TAIL = -30.0  # below this, the moments come from a continued fraction, free of cancellation
_CERTAIN = 8.0  # above this, the normal's distribution function is 1 in double precision


class Moments(NamedTuple):
    log_mass: Any  # the logarithm of the integral of exp(a u - b u^2 / 2)
    mean: Any
    square: Any  # E[u^2]


def moments(a: Any, b: Any) -> Moments:
    """For arrays or numbers, with b > 0 throughout or b = 0 and a < 0.

    >>> round(float(moments(0.0, 1.0).mean), 6), float(moments(-2.0, 0.0).mean)
    (0.797885, 0.5)
    """
    if np.ndim(b) == 0 and b == 0:
        return Moments(-np.log(-a), -1 / a, 2 / a**2)
    root = np.sqrt(b)
    t = a / root
    near = np.minimum(t, _CERTAIN)
    log_mills = np.log(np.sqrt(np.pi / 2) * erfcx(near / -np.sqrt(2))) + (t - near) * (t + near) / 2
    mean = t + np.exp(-log_mills)
    square = 1 + t * mean
    if t.min() < _TAIL:
        x, rest = -np.minimum(t, _TAIL), 0.0
        for k in range(8, 1, -1):
            rest = k / (x + rest)
        mean = np.where(t < _TAIL, 1 / (x + rest), mean)
        square = np.where(t < _TAIL, rest / (x + rest), square)
    return Moments(log_mills - np.log(root), mean / root, square / b)
