"""The strongly efficient faces of a technology, and the nearest point on them.

Here every variable is signed so that less is better, and a last coordinate holds the sum of the
weights, unless returns are constant. The technology is then a cone. Its generators are the rows,
a costless ray for each fixed variable and for slack in the sum, and a wasteful ray for each other
variable. A face is efficient when it holds no wasteful ray.
"""

from dataclasses import dataclass
from itertools import pairwise
from time import monotonic

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from ecofrontier.lp.batch import solve
from ecofrontier.lp.problem import (
    EQUAL,
    INFEASIBLE,
    NOBODY,
    OPTIMAL,
    Columns,
    Flags,
    Floats,
    Integers,
    Programmes,
    Solutions,
)

NO_SLACK = 1e-7
_MOST_FACETS = 600_000
_CELLS = 2**20  # rows x faces bounded at a time


@dataclass(frozen=True)
class Faces:
    members: Integers  # (faces, at most): generators, padded with NOBODY
    normals: Floats  # (faces, coordinates): zero on the face, and nowhere negative on the cone
    complete: bool


class Cone:
    def __init__(self, rows: Floats, costless: Floats, movable: Flags) -> None:
        self.movable = np.flatnonzero(movable)
        self.generators = np.vstack([costless, rows])
        self._rays = len(costless)
        # Whether weights must sum to 1, so that a face lies within the box around its rows.
        self._convex = rows.shape[1] > len(movable) and not costless[:, -1].any()
        rows = np.unique(rows, axis=0)
        self.generators = np.vstack([costless, rows[self.waste(rows) <= NO_SLACK]])

    def sizes(self, points: Floats) -> Floats:
        """What each movable variable's change is relative to. For a zero, the column's mean."""
        own = np.abs(points[:, self.movable])
        usual = np.abs(self.generators[self._rays :, self.movable]).mean(axis=0)
        return np.where(own > 0, own, np.where(usual > 0, usual, 1.0))

    def move(
        self,
        points: Floats,
        cost: Floats | float,
        sets: list[Integers] | None = None,
        chosen: Integers | None = None,
        sizes: Floats | None = None,
    ) -> Solutions:
        """The relative improvements of least `cost` that put each point in the span of its set."""
        count, depth = points.shape
        own = np.zeros((count, len(self.movable), depth))
        own[:, np.arange(len(self.movable)), self.movable] = (
            self.sizes(points) if sizes is None else sizes
        )
        everything = np.arange(len(self.generators))
        columns = Columns(self.generators, np.full(depth, EQUAL), everything, sets or [everything])
        programmes = Programmes(
            own=own,
            cost=np.broadcast_to(cost, own.shape[:2]).astype(float),
            rhs=points,
            reference=np.zeros(count, np.int64) if chosen is None else chosen,
            excluded=np.full(count, NOBODY),
        )
        return solve(columns, programmes)

    def waste(self, points: Floats) -> Floats:
        """The greatest sum of relative improvements: 0 for a strongly efficient point."""
        return self.move(points, -1.0).own.sum(axis=1)

    def verifies(self, targets: Floats, sizes: Floats) -> Flags:
        """Whether each target, reached from a point of those `sizes`, is strongly efficient."""
        # Not the target's own sizes alone: beside a zero, rounding would count as waste.
        sizes = np.maximum(sizes, np.abs(targets[:, self.movable]))
        inside = targets.copy()  # by a hair, since rounding could otherwise put it just beyond
        inside[:, self.movable] += 1e-9 * sizes
        return self.move(inside, -1.0, sizes=sizes).own.sum(axis=1) <= 1e-4

    def faces(self) -> Faces:
        """Every efficient face, or where there are too many, those that optima reveal."""
        facets = self._facets()
        if facets is None:
            return self._sampled_faces()
        members, normals = facets
        kept = []
        # Ties can put an inefficient set of generators in a facet. Its subsets are tried instead.
        while len(members):
            members, first = _distinct(members)
            normals = normals[first]
            real = members.max(axis=1) >= self._rays
            members, normals = members[real], normals[real]
            sound = self.waste(self._sums(members)) <= NO_SLACK
            kept.append((members[sound], normals[sound]))
            face, place = np.nonzero(members[~sound] != NOBODY)
            members, normals = members[~sound][face], normals[~sound][face]
            members[np.arange(len(face)), place] = NOBODY
        members, normals = (np.vstack(part) for part in zip(*kept, strict=True))
        return Faces(members, normals, complete=True)

    def _sums(self, members: Integers) -> Floats:
        """A point inside each face, to which large and small rows contribute alike."""
        lengths = np.abs(self.generators).sum(axis=1, keepdims=True)
        padded = np.vstack([self.generators / lengths, np.zeros(self.generators.shape[1])])
        return np.sum([padded[column] for column in members.T], axis=0)

    def _facets(self) -> tuple[Integers, Floats] | None:
        """Qhull's facets of a cross-section of the cone, without their wasteful rays."""
        count, depth = self.generators.shape
        if depth == 2:  # the cross-section is a line, and each generator is tried by itself
            return np.arange(count)[:, None], np.zeros((count, depth))
        rays = np.vstack([np.eye(depth)[self.movable], self.generators])
        height = _positive_on(rays)
        if height is None:
            return None
        flat = rays / (rays @ height)[:, None]
        centre = flat.mean(axis=0)
        _, spread, axes = np.linalg.svd(flat - centre, full_matrices=False)
        basis = axes[: depth - 1].T / spread[: depth - 1]
        points = (flat - centre) @ basis
        # Qhull cannot be interrupted, so growing samples first show what it would be in for.
        order = np.append(
            np.arange(depth + 1),
            np.random.default_rng(0).permutation(np.arange(depth + 1, len(rays))),
        )
        size, before = min(len(rays), depth + 8), 0
        try:
            while size < len(rays):
                found = len(ConvexHull(points[order[:size]], qhull_options="QJ").simplices)
                growth = np.log(min(len(rays) / size, 1.5)) / np.log(1.5)
                if before and found * (found / before) ** growth > _MOST_FACETS:
                    return None
                size, before = int(size * 1.5), found
            hull = ConvexHull(points, qhull_options="Qt Qx Q12")
        except QhullError:
            return None
        inward = -hull.equations[:, :-1] @ basis.T
        normals = inward - (inward @ centre + hull.equations[:, -1])[:, None] * height
        return (hull.simplices.astype(np.int64) - len(self.movable)).clip(NOBODY), normals

    def _sampled_faces(self) -> Faces:
        """The generators of an optimum under any positive prices lie on one efficient face."""
        random, rows = np.random.default_rng(0), self.generators[self._rays :]
        points = rows[random.integers(len(rows), size=(3, 20_000))].mean(axis=0)
        points[:, self.movable] += self.sizes(points) * random.uniform(0, 0.2, (len(points), 1))
        found = self.move(points, -np.exp(random.normal(0, 2, (len(points), len(self.movable)))))
        solved = found.status == OPTIMAL
        members, first = _distinct(found.used[solved])
        return Faces(members, -found.duals[solved][first], complete=False)

    def nearest(
        self, points: Floats, best: Floats, faces: Faces, deadline: float
    ) -> tuple[Floats, Flags]:
        """Improve on `best`, each point's relative changes, and say which are proved the least.

        Faces are tried in the order of a lower bound on their distance, until it passes the best.
        """
        best, proved = best.copy(), best.sum(axis=1) <= NO_SLACK
        waiting = np.flatnonzero(~proved)
        corners = self._corners(faces) if self._convex else None
        step = max(1, _CELLS // len(faces.members))
        for rows in (waiting[start : start + step] for start in range(0, len(waiting), step)):
            if monotonic() > deadline:
                break
            row, face, bound = self._candidates(points[rows], faces, corners)
            place = np.arange(len(row)) - np.searchsorted(row, row)
            settled = np.ones(len(rows), bool)
            for low, high in pairwise((0, 32, 256, 2048, len(faces.members) + 2048)):
                hopeful = (
                    (place >= low) & (place < high) & (bound < best[rows].sum(axis=1)[row] - 1e-9)
                )
                if not hopeful.any():
                    continue
                asked, (tried, chosen) = row[hopeful], np.unique(face[hopeful], return_inverse=True)
                members = faces.members[tried]
                ends, flat = np.cumsum((members >= 0).sum(axis=1)).tolist(), members[members >= 0]
                sets = [flat[start:end] for start, end in pairwise([0, *ends])]
                found = self.move(points[rows[asked]], 1.0, sets, chosen)
                settled[asked[~np.isin(found.status, (OPTIMAL, INFEASIBLE))]] = False
                distance = found.own.sum(axis=1)
                closer = np.flatnonzero(distance < best[rows[asked]].sum(axis=1) - 1e-12)
                closer = closer[np.argsort(distance[closer], kind="stable")]
                improved, first = np.unique(asked[closer], return_index=True)
                best[rows[improved]] = found.own[closer[first]]
            proved[rows] = settled & faces.complete
        return best, proved

    def _corners(self, faces: Faces) -> tuple[Floats, Floats]:
        """(variables, faces): the least and the greatest value on each face."""
        rows = np.where(
            faces.members >= self._rays, faces.members, faces.members.max(axis=1)[:, None]
        )
        values = self.generators[:, self.movable].T[:, rows]
        return values.min(axis=2), values.max(axis=2)

    def _candidates(
        self, points: Floats, faces: Faces, corners: tuple[Floats, Floats] | None
    ) -> tuple[Integers, Integers, Floats]:
        """The faces that each point might reach, in the order of a lower bound on the distance."""
        sizes, own = self.sizes(points), points[:, self.movable]
        reachable = np.ones((len(points), len(faces.members)), bool)
        for values, least in zip(own.T, corners[0] if corners else (), strict=False):
            reachable &= least <= values[:, None]
        row, face = np.nonzero(reachable)
        # It must reach the face's plane, at best by the steepest variable alone.
        normals = faces.normals[face]
        terms = normals * points[row]
        steepest = (normals[:, self.movable] * sizes[row]).max(axis=1).clip(1e-200)
        bound = (terms.sum(axis=1) - 1e-9 * np.abs(terms).sum(axis=1)) / steepest
        if corners:  # and it must reach the box around the face
            bound = np.maximum(
                bound, ((own[row] - corners[1].T[face]).clip(0) / sizes[row]).sum(axis=1)
            )
        order = np.argsort(row + bound.clip(0) / (2 + 2 * bound.clip(0)))
        return row[order], face[order], bound[order]


def _distinct(members: Integers) -> tuple[Integers, Integers]:
    return np.unique(np.sort(members, axis=1), axis=0, return_index=True)


def _positive_on(rays: Floats) -> Floats | None:
    """Prices under which every ray costs something, as evenly as can be, if there are any."""
    from scipy.optimize import linprog

    unit = rays / np.abs(rays).sum(axis=1, keepdims=True)
    found = linprog(unit.mean(axis=0), -unit, -np.ones(len(unit)), bounds=(None, None))
    return found.x if found.success else None
