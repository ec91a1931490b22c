"""The monotone network: its forward pass, its prior and its likelihood, as compiled code.

The formulas are in docs/neural-frontier.md. A network is one flat vector of `weights`: the
SCALARS, then the elasticity at each knot, then the hidden units' biases, powers and input shares,
then the outputs' shares. It is made from free `parameters`, each standard normal under the prior.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ecofrontier.lp.compiling import Kernel, inlined, inner
from ecofrontier.lp.problem import Floats

SCALARS = (
    "level",
    "substitution",
    "fixed_cost",
    "least_index",
    "first_knot",
    "knot_step",
    "transformation",
    "waste_location",
    "waste_scale",
    "noise",
)
LEVEL, RHO, FIXED, LEAST, FIRST, STEP, POWER, MU, SU, SV = range(len(SCALARS))
# The free parameters. One for each knot follows, then the units' and the outputs' own.
HEIGHT, SPREAD, NOISINESS, TAIL, SCALE, BEND, ENTRY, SUBSTITUTION, VARIETY, MIX = range(10)
HEAD, KNOTS, SHARPNESS = 10, 5, 4.0
SATURATION = HEAD + KNOTS  # in the place of the first hidden unit's bias, which is always zero


class Sample(NamedTuple):
    x: Floats  # (rows, inputs): centred logarithms
    y: Floats  # (rows, outputs): logarithms, and -inf for zero
    hidden: int
    first_knot: float
    knot_step: float
    spread: float  # a first guess at the residuals' standard deviation
    worth: float  # of one row, in independent rows

    @property
    def size(self) -> int:
        """The length of both the weights and the free parameters."""
        return HEAD + KNOTS + self.hidden * (2 + self.x.shape[1]) + self.y.shape[1]


@inlined
def _shrunk(z: float) -> float:
    """Most of a standard normal lands near zero, yet its tails reach far."""
    return z * (0.15 + z * z)


@inlined
def _log_normal_cdf(z: float) -> float:
    if z > 6:
        return 0.0
    if z < -30:
        return -0.5 * z * z - math.log(-z) - 0.9189385332046727
    return math.log(0.5 * math.erfc(-z * 0.7071067811865476))


@inner
def _normalise(w: Floats, start: int, count: int) -> None:
    total = 0.0
    for j in range(start, start + count):
        total += w[j]
    for j in range(start, start + count):
        w[j] /= total


@inner
def _index(w: Floats, x: Floats, hidden: int, out: Floats, sums: Floats) -> None:
    """The soft minimum of the hidden units, each a CES function of the inputs."""
    m, rho, bias = x.shape[1], w[RHO], HEAD + KNOTS
    shares = bias + 2 * hidden
    for i in range(len(x)):
        for k in range(hidden):
            sums[k] = 0.0
        for j in range(m):
            powered = math.exp(rho * x[i, j])
            for k in range(hidden):
                sums[k] += w[shares + k * m + j] * powered
        total = 0.0
        for k in range(hidden):
            unit = w[bias + k] + w[bias + hidden + k] / rho * math.log(sums[k])
            total += math.exp(-SHARPNESS * unit)
        out[i] = -math.log(total / hidden) / SHARPNESS


@inner
def _outer(w: Floats, out: Floats) -> None:
    """Take the fixed cost off each index, then integrate a piecewise linear elasticity."""
    fixed, least, step = w[FIXED], w[LEAST], w[STEP]
    for i in range(len(out)):
        t = out[i]
        if t < least:  # the tangent, so that output stays positive below the smallest unit
            t = least + math.log1p(-fixed) + (t - least) / (1 - fixed)
        elif fixed > 0:
            t += math.log(1 - fixed * math.exp(least - t))
        t = (t - w[FIRST]) / step
        area = w[HEAD] * min(t, 0.0) + w[HEAD + KNOTS - 1] * max(t - (KNOTS - 1), 0.0)
        for k in range(KNOTS - 1):
            part = min(max(t - k, 0.0), 1.0)
            area += part * (w[HEAD + k] + 0.5 * part * (w[HEAD + k + 1] - w[HEAD + k]))
        out[i] = area * step


@inlined
def _output_index(w: Floats, y: Floats, i: int) -> float:
    s = y.shape[1]
    if s == 1:
        return y[i, 0]
    total = 0.0
    for j in range(s):
        total += w[len(w) - s + j] * math.exp(w[POWER] * y[i, j])
    return math.log(total) / w[POWER]


@inner
def _shape(p: Floats, sample: Sample, w: Floats) -> None:
    """The weights that follow from the parameters alone. At zero they give Cobb-Douglas."""
    m, s, hidden = sample.x.shape[1], sample.y.shape[1], sample.hidden
    rho = min(max(_shrunk(p[SUBSTITUTION]) * (0.8 if p[SUBSTITUTION] < 0 else 0.4), -12.0), 1.0)
    w[RHO] = rho if abs(rho) > 1e-5 else 1e-5
    w[FIXED] = (1 - 1e-6) * (1 - math.exp(-2 * max(p[ENTRY] - 0.5, 0.0) ** 2))
    w[FIRST], w[STEP] = sample.first_knot, sample.knot_step
    w[POWER] = 1 + min(math.exp(1.2 * p[MIX] - 0.3), 9.0)
    bend = _shrunk(p[BEND]) * (0.3 if p[BEND] < 0 else 0.05)  # returns seldom rise with size
    saturation = 0.6 * max(p[SATURATION], 0.0) ** 2
    for k in range(KNOTS):
        place = 2 * k / (KNOTS - 1) - 1
        # Among large units, the elasticity may fall faster and faster, as output saturates.
        fall = saturation * ((k / (KNOTS - 1)) ** 3 - 0.3)
        own = 0.04 * _shrunk(p[HEAD + k])
        w[HEAD + k] = 0.8 * math.exp(0.6 * p[SCALE] + bend * place - fall + own)
    variety, bias = 0.9 * max(p[VARIETY], 0.0), HEAD + KNOTS
    shares = bias + 2 * hidden
    reach = 0.7 - 0.4 * min(rho, 0.0)  # among complements, shares must differ more to move a kink
    for k in range(hidden):
        w[bias + k] = 0.2 * variety * p[bias + k] if k else 0.0
        w[bias + hidden + k] = math.exp(0.2 * variety * p[bias + hidden + k]) if k else 1.0
        for j in range(m):
            apart = variety * p[shares + k * m + j] if k else 0.0
            w[shares + k * m + j] = math.exp(reach * p[shares + j] + apart)
        _normalise(w, shares + k * m, m)
    for j in range(len(w) - s, len(w)):
        w[j] = math.exp(p[j])
    _normalise(w, len(w) - s, s)


@inner
def _log_likelihoods(p: Floats, sample: Sample, w: Floats, out: Floats, sums: Floats) -> None:
    """Fill `w`, and `out` with each row's log density under normal noise and truncated waste."""
    _shape(p, sample, w)
    _index(w, sample.x, sample.hidden, out, sums)
    w[LEAST] = np.inf
    for i in range(len(out)):
        w[LEAST] = min(w[LEAST], out[i])
    _outer(w, out)
    mean = 0.0
    for i in range(len(out)):
        out[i] = _output_index(w, sample.y, i) - out[i]
        mean += out[i] / len(out)

    a = -3 * max(p[TAIL] - 0.4, 0.0)  # mu / su: half-normal at 0, nearly exponential by -3
    kept = _log_normal_cdf(a)
    mills = math.exp(-0.5 * a * a - 0.9189385332046727 - kept)
    spread = 1e-4 + sample.spread * math.exp(p[SPREAD])
    ratio = 0.015 + math.exp(3 * min(p[NOISINESS], 0.0) + 0.6 * max(p[NOISINESS], 0.0) - 1.3)
    waste = spread / math.sqrt(1 + ratio * ratio)
    su, sv = waste / math.sqrt(1 - mills * (a + mills)), waste * ratio
    mu, variance = a * su, su * su + sv * sv
    w[MU], w[SU], w[SV] = mu, su, sv
    # Measured from the mean residual, the level hardly depends on the other parameters.
    w[LEVEL] = mean + su * (a + mills) + sample.spread * p[HEIGHT]
    constant, scale = -0.5 * math.log(variance) - kept, 1 / (su * sv * math.sqrt(variance))
    for i in range(len(out)):
        e = out[i] - w[LEVEL]
        inside = _log_normal_cdf((mu * sv * sv - e * su * su) * scale)
        out[i] = constant - 0.5 * (e + mu) ** 2 / variance + inside


def _build_walk(stamp: int) -> Callable[..., Any]:
    def walk(
        sample: Sample, path: Floats, bars: Floats, weights: Floats, rows: Floats, sums: Floats
    ) -> int:
        """Metropolis steps. `path` holds the start and then the moves, and becomes the chain.

        A move is taken if the log posterior gains more than its bar. `rows` is left with the last
        proposal's log likelihoods. Returns the number of moves taken.
        """
        taken, current = 0 * stamp, -np.inf
        for t in range(len(path)):
            p, proposed = path[t], 0.0
            for j in range(len(p)):
                p[j] += path[t - 1, j] if t else 0.0
                proposed -= 0.5 * p[j] * p[j]
            _log_likelihoods(p, sample, weights[t], rows, sums)
            for i in range(len(rows)):
                proposed += sample.worth * rows[i]
            if t == 0 or proposed - current > bars[t]:
                taken, current = taken + (t > 0), proposed
            else:
                for j in range(len(p)):
                    p[j], weights[t, j] = path[t - 1, j], weights[t - 1, j]
        return taken

    return walk


def _build_forward(stamp: int) -> Callable[..., Any]:
    def forward(weights: Floats, x: Floats, y: Floats, sums: Floats, out: Floats) -> int:
        for d in range(len(weights)):
            w = weights[d]
            _index(w, x, len(sums), out[d], sums)
            _outer(w, out[d])
            for i in range(len(x)):
                out[d, i] += w[LEVEL] - _output_index(w, y, i)
        return stamp

    return forward


_WALK = Kernel("the frontier network's training", _build_walk)
_FORWARD = Kernel("the frontier network", _build_forward)


class Walk(NamedTuple):
    parameters: Floats  # (steps, size)
    weights: Floats
    accepted: float  # the share of moves
    rows: Floats  # log likelihoods under the last proposal


def walk(sample: Sample, start: Floats, moves: Floats, bars: Floats) -> Walk:
    """A Metropolis chain from `start`. With no moves, it evaluates `start`."""
    path = np.vstack([start, moves])
    weights, rows = np.empty_like(path), np.empty(len(sample.x))
    arguments = (sample, path, np.append(0.0, bars), weights, rows, np.empty(sample.hidden))
    taken = _WALK.ready_for(lambda: arguments)(*arguments)
    return Walk(path, weights, taken / max(len(moves), 1), rows)


def headroom(weights: Floats, hidden: int, x: Floats, y: Floats) -> Floats:
    """(networks, rows): the logarithm of attainable over actual output."""
    out = np.empty((len(weights), len(x)))
    arrays = [np.array(array, order="C") for array in (weights, x, y)]
    arguments = (*arrays, np.empty(hidden), out)
    _FORWARD.ready_for(lambda: arguments)(*arguments)
    return out
