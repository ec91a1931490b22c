"""The edges and features behind one node's class, and a test of them against random choices."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import dijkstra

from ecofrontier.data.result import Result
from ecofrontier.graph.nodes import Nodes
from ecofrontier.lp.problem import Floats, Integers

if TYPE_CHECKING:
    from ecofrontier.graph.node_explainers import Blend

_REACH = 3  # edges that end this many steps from the node, or fewer, can explain it
_DRAWS = 10


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class NodeExplanation(Result):
    """The result of `explain`. Its tables are described in docs/node-classification.md."""

    edges: pd.DataFrame
    features: pd.DataFrame
    fidelity: pd.DataFrame
    node: Any
    predicted: Any
    probability: float


def explanation(
    blend: "Blend", nodes: Nodes, node: int, label: int, size: int, seed: int
) -> NodeExplanation:
    from ecofrontier.graph import node_explainers as explainers

    pairs = np.asarray(blend.operator.edges)
    steps = dijkstra(nodes.adjacency, indices=node, unweighted=True, limit=_REACH)
    nearer_end = steps[pairs].min(axis=1)
    within = nearer_end < _REACH
    mask = np.zeros(len(pairs))
    if within.any():
        mask = np.asarray(explainers.edge_mask(blend, node, label, within, size), float)
    parts = np.asarray(explainers.integrated_gradients(blend, node, label), float)
    edges, features = _ranked(mask, within), _ranked(parts, parts != 0)

    def probability(kind: int, chosen: Integers, kept: bool) -> float:
        masks = [np.ones(len(mask), "f"), np.ones(len(parts), "f")]
        masks[kind][:] = not kept
        masks[kind][chosen] = kept
        return float(explainers.probability(blend, node, label, *masks))

    whole, random, tests = probability(0, edges[:0], False), np.random.default_rng(seed), []
    # Random choices come from next to the node: far ones would be too easy to beat.
    pools = np.flatnonzero(nearer_end <= 1), np.unique(nodes.features[steps <= 1].indices)
    for kind, (name, ranked) in enumerate({"edges": edges, "features": features}.items()):
        # Choosing all of a few would test nothing.
        count = min(size, len(pools[kind]) // 2, len(ranked))
        for kept in (False, True) if count else ():
            draws = [random.choice(pools[kind], count, replace=False) for _ in range(_DRAWS)]
            by_chance = np.mean([probability(kind, drawn, kept) for drawn in draws])
            found = probability(kind, ranked[:count], kept)
            tests.append((name, "kept" if kept else "removed", count, whole, found, by_chance))
    ends = np.take_along_axis(pairs[edges], steps[pairs[edges]].argsort(axis=1), axis=1)
    return NodeExplanation(
        name="Edge mask and integrated gradients",
        settings={"node": nodes.names[node], "size": size, "seed": seed},
        edges=pd.DataFrame(
            {"near": nodes.names[ends[:, 0]], "far": nodes.names[ends[:, 1]], "weight": mask[edges]}
        ),
        features=pd.DataFrame({"feature": nodes.columns[features], "attribution": parts[features]}),
        fidelity=pd.DataFrame(
            tests, columns=["part", "test", "count", "probability", "explained", "random"]
        ),
        node=nodes.names[node],
        predicted=nodes.classes[label],
        probability=whole,
    )


def _ranked(values: Floats, among: Any) -> Integers:
    chosen = np.flatnonzero(among)
    return chosen[np.argsort(-values[chosen], kind="stable")]
