"""A labelled graph, checked, scaled and split for classification."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from ecofrontier.data.columns import cells, numbers
from ecofrontier.data.errors import DataError, counted
from ecofrontier.lp.problem import Integers

Form = Literal["smooth", "paper"]
SPLITS = ("training", "validation", "test", "unlabelled")
FEWEST_LABELLED, MOST_CLASSES = 10, 200


class Recipe(NamedTuple):
    """One network to train."""

    form: Form
    orders: tuple[int, int]  # of its two layers
    rate: float  # Adam's
    decay: float  # of the weights
    stop: float = 0.0  # see `Separable`


@dataclass(frozen=True, eq=False)
class Nodes:
    features: sparse.csr_array  # scaled
    adjacency: sparse.csr_array
    codes: Integers  # each node's place in `classes`, or -1
    classes: pd.Index
    names: pd.Index
    columns: pd.Index
    groups: Integers  # nodes of one group fall in the same split

    def split(self, shares: Sequence[float], seed: int) -> Integers:
        """Each node's place in `SPLITS`, drawn at random."""
        parts = np.asarray(shares, float)
        if parts.shape != (3,) or not (parts.min() > 0 and np.isfinite(parts).all()):
            raise DataError("split must be three shares above 0: training, validation and test.")
        labelled = np.random.default_rng(seed).permutation(np.unique(self.groups[self.codes >= 0]))
        ends = (parts.cumsum() / parts.sum() * len(labelled)).round().astype(int)
        if len(labelled) < FEWEST_LABELLED or np.diff(ends, prepend=0).min() < 1:
            raise DataError(
                f"Only {counted(len(labelled), 'unit has', 'units have')} a label. Give at least "
                f"{FEWEST_LABELLED}, and enough for one in each part of the split."
            )
        places = np.zeros(self.groups.max() + 1, np.int64)
        places[labelled] = np.searchsorted(ends, np.arange(len(labelled)), side="right")
        return np.where(self.codes >= 0, places[self.groups], 3)


def feature_matrix(features: Any) -> sparse.csr_array:
    """Finite numbers, a row for each node."""
    if isinstance(features, pd.DataFrame):
        names, frame = features.index, features.set_axis(map(str, features.columns), axis=1)
        if frame.columns.has_duplicates:
            raise DataError("Two features have the same name. Rename one.")
        features = np.array([numbers(frame, n, lambda r: f"node {names[r]}") for n in frame]).T
    features = features if sparse.issparse(features) else np.asarray(features)
    if features.ndim != 2 or 0 in features.shape or features.dtype.kind not in "biuf":
        raise DataError("features must be numbers, with a row for each node and a column or more.")
    matrix = sparse.csr_array(features, dtype=float, copy=True)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    wrong = ~np.isfinite(matrix.data)
    if wrong.any():
        node, column = matrix.tocoo().coords
        where = cells(wrong, lambda k: f"node {node[k]} in column {column[k]}")
        raise DataError(f"features is empty or infinite {where}. Fill those cells.")
    return matrix


def scaled(matrix: sparse.csr_array) -> sparse.csr_array:
    """Standardise the columns that are mostly filled, and divide the others by their largest size.

    So sparse features stay sparse. The rows then get a mean square length of 1. No label is used.
    """
    matrix = matrix.copy()
    matrix.data /= abs(matrix).max(axis=0).toarray().ravel()[matrix.indices]
    full = np.bincount(matrix.indices, minlength=matrix.shape[1]) > matrix.shape[0] / 2
    if full.any():
        block = matrix[:, full].toarray()
        block = (block - block.mean(axis=0)) / np.where(np.ptp(block, axis=0), block.std(axis=0), 1)
        matrix = sparse.hstack([matrix[:, ~full], sparse.csr_array(block)], format="csr")
        matrix = matrix[:, np.argsort(np.argsort(full, kind="stable"))].sorted_indices()
    return matrix / (np.sqrt((matrix.data**2).sum() / matrix.shape[0]) or 1.0)


def adjacency_of(edges: Any, count: int) -> sparse.csr_array:
    """1 for each pair of nodes in `edges`, in either order and however often it is listed."""
    pairs = np.asarray(edges)
    pairs = pairs if pairs.size else np.empty((0, 2), int)
    if pairs.ndim != 2 or pairs.shape[1] != 2 or pairs.dtype.kind not in "iuf":
        raise DataError(
            "edges must have two columns of node numbers, with a row for each edge. Transpose "
            "an array that has two rows."
        )
    wrong = ~((pairs >= 0) & (pairs < count) & (pairs == pairs.round())).all(axis=1)
    if wrong.any():
        where = cells(wrong, lambda row: f"edge {row}", lambda row: str(pairs[row].tolist()))
        raise DataError(f"edges names no node {where}. Number the nodes from 0 to {count - 1}.")
    pairs = pairs[pairs[:, 0] != pairs[:, 1]].astype(np.int32)
    half = sparse.csr_array((np.ones(len(pairs)), tuple(pairs.T)), shape=(count, count))
    return ((half + half.T) > 0).astype(float)


def coded(labels: Any, count: int) -> tuple[Integers, pd.Index]:
    """Each node's class by number, with -1 for a label that is -1 or empty, and the classes."""
    if np.shape(labels) != (count,):
        raise DataError(
            f"labels must hold one class for each of the {count:,} nodes, with -1 for none."
        )
    values = pd.Series(np.asarray(labels, object))
    values = values.map(lambda value: value.strip() if isinstance(value, str) else value)
    codes, classes = values.mask(values.isin([-1, "-1", ""])).factorize(sort=True)
    classes = pd.Index(classes.tolist())
    if classes.dtype.kind == "f" and (classes % 1 == 0).all():
        classes = classes.astype(int)
    labelled = int((codes >= 0).sum())
    if len(classes) < 2:
        raise DataError("The labels must hold at least two classes.")
    if len(classes) > min(MOST_CLASSES, max(labelled, FEWEST_LABELLED) / 2):
        raise DataError(
            f"The labels hold {len(classes):,} classes for {labelled:,} nodes. Group them into a "
            f"few, such as low, middle and high: at most {MOST_CLASSES}, with two nodes to a class."
        )
    return codes, classes
