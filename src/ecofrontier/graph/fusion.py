"""The fused graph: neighbours that move alike, and distant regions that move very much alike."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from ecofrontier.lp.problem import Flags, Floats

MOST_DISTANT = 3  # ties that a region makes beyond its neighbours
_BLOCK = 2_000_000  # correlations held at once


def grid_adjacency(cells: Floats) -> Any:
    """Ties between cells, given as (row, column), and the eight around each.

    >>> int(grid_adjacency(np.indices((3, 3)).reshape(2, -1).T).sum(axis=1)[4])
    8
    """
    start, end = KDTree(cells).query_pairs(1, p=np.inf, output_type="ndarray").T
    return undirected(start, end, len(cells))


def undirected(start: Any, end: Any, nodes: int) -> Any:
    half = sparse.csr_array((np.ones(len(start)), (start, end)), shape=(nodes, nodes))
    return ((half + half.T) > 0).astype(float)


def profiles(series: Floats, known: Flags) -> Floats:
    """A row for each region. Two rows' product is their correlation, averaged over variables.

    `series` is (periods, regions, variables). What is not `known` counts as the series' mean.
    """
    mean = (series * known).sum(axis=0) / np.maximum(known.sum(axis=0), 1)
    centred = np.where(known, series - mean, 0.0)
    length = np.linalg.norm(centred, axis=0)
    scaled = centred / np.where(length > 1e-9, length, np.inf) / np.sqrt(series.shape[2])
    return scaled.transpose(1, 0, 2).reshape(series.shape[1], -1)


def fuse(adjacency: Any, rows: Floats, near: float, far: float, most: int = MOST_DISTANT) -> Any:
    """Equation 13: adjacent pairs with a similarity of `near` or more, and others with `far`.

    A region makes only its `most` strongest distant ties. Otherwise one shared recession would
    tie every region to every other.
    """
    nodes = len(rows)
    adjacency = sparse.csr_array((nodes, nodes) if adjacency is None else adjacency)
    start, end = adjacency.nonzero()
    alike = np.einsum("ij,ij->i", rows[start], rows[end]) >= near
    starts, ends = [start[alike]], [end[alike]]
    size, rows = max(_BLOCK // nodes, 1), rows.astype(np.float32)
    for first in range(0, nodes, size):
        block = rows[first : first + size] @ rows.T
        own = np.arange(len(block))
        block[own, own + first] = block[adjacency[first : first + size].nonzero()] = -np.inf
        for _ in range(most):
            best = block.argmax(axis=1)
            alike = block[own, best] >= far
            if not alike.any():
                break
            starts.append(own[alike] + first)
            ends.append(best[alike])
            block[own, best] = -np.inf
    return undirected(np.concatenate(starts), np.concatenate(ends), nodes)
