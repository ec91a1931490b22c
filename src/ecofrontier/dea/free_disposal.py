"""The free disposal hull, where a row is compared with one other row and never with a mix.

That is not a linear programme: the radial model is solved by trying every reference row
(Deprins, Simar and Tulkens 1984), scaled as the returns allow (Kerstens and Vanden Eeckaut 1999).
"""

import numpy as np

from ecofrontier.dea.model import Model
from ecofrontier.lp.parallel import spread
from ecofrontier.lp.problem import (
    INFEASIBLE,
    NOBODY,
    OPTIMAL,
    UNBOUNDED,
    Columns,
    Flags,
    Floats,
    Integers,
    Programmes,
    Solutions,
)

_SCALES = {"vrs": (1.0, 1.0), "crs": (0.0, np.inf), "nirs": (0.0, 1.0), "ndrs": (1.0, np.inf)}
_PAIRS = 2**16  # compared at a time, so that they stay in the processor's cache
_TIE = 1 + 1e-12


def best_single_rows(
    columns: Columns, programmes: Programmes, points: Floats, model: Model
) -> Solutions:
    """The solutions of the radial `programmes` for `points`, with one weight above 0."""
    out = Solutions.blank(programmes)
    rows = columns.matrix[:, : points.shape[1]]
    # Negative values occur only where a shift changes nothing.
    shift = np.minimum(np.minimum(rows.min(axis=0), points.min(axis=0)), 0.0)
    rows, points = rows - shift, points - shift

    def search(chosen: Integers, members: Integers) -> None:
        with np.errstate(all="ignore"):
            distance, scale = _distances(points[chosen], rows[members], model)
            distance[programmes.excluded[chosen, None] == members] = np.inf
            least = distance.min(axis=1, initial=np.inf)
            found = least < np.inf
            out.status[chosen] = np.where(found, OPTIMAL, INFEASIBLE)
            out.status[chosen[least == -np.inf]] = UNBOUNDED
            found &= least > -np.inf
            if not found.any():
                return
            best = distance.argmin(axis=1)
            if programmes.slack_weights.size:  # among the ties, the row that leaves most slack
                worth = programmes.slack_weights[chosen, : len(shift)] * model.better
                tied = distance <= (least + np.abs(least) * (_TIE - 1))[:, None]
                best = np.where(tied, worth @ rows[members].T * scale, -np.inf).argmax(axis=1)
        out.own[chosen[found], 0] = np.abs(least[found])
        out.used[chosen[found], 0] = members[best[found]]
        out.weights[chosen[found], 0] = scale[found, best[found]]

    jobs = []
    for number in np.unique(programmes.reference):
        chosen, members = np.flatnonzero(programmes.reference == number), columns.sets[number]
        if (programmes.excluded[chosen] == NOBODY).all():
            members = _undominated(rows * model.better, members)
        parts = min(len(chosen), 1 + len(chosen) * len(members) // _PAIRS)
        jobs += [(part, members) for part in np.array_split(chosen, parts)]
    spread(lambda job: search(*jobs[job]), range(len(jobs)))
    return out


def _undominated(goodness: Floats, members: Integers, tries: int = 64) -> Integers:
    """The members, less those that one of the most promising is at least as good as."""
    kept = goodness[members].T
    order = np.argsort(-kept.argsort(axis=1).argsort(axis=1).sum(axis=0))
    members, kept = members[order], kept[:, order]
    for k in range(tries):
        if k >= len(members):
            break
        stays = np.asarray((kept > kept[:, [k]]).any(axis=0))
        stays[: k + 1] = True
        members, kept = members[stays], kept[:, stays]
    return members


def _distances(points: Floats, rows: Floats, model: Model) -> tuple[Floats, Floats]:
    """For each point and row: theta or -phi, or infinity if they do not compare, and the scale."""
    outputs, measured = model.roles[1], model.oriented
    low, high = _SCALES[model.rts]

    def binding(variables: Flags, of_outputs: bool) -> Floats:
        """The row's least ratio to the point among outputs, or greatest among the others."""
        ratio = np.full((len(points), len(rows)), np.inf if of_outputs else 0.0)
        for i in np.flatnonzero(variables & (outputs == of_outputs)):
            (np.fmin if of_outputs else np.fmax)(ratio, rows[:, i] / points[:, [i]], out=ratio)
        return ratio

    least = np.maximum(low, 1 / binding(~measured, True))
    most = np.minimum(high, 1 / binding(~measured, False))
    if model.orientation == "input":
        scale, distance = least, least * binding(measured, False)
    else:
        scale, distance = most, -most * binding(measured, True)
    comparable = (least <= most * _TIE) & ~np.isnan(distance)
    return np.where(comparable, distance, np.inf), scale
