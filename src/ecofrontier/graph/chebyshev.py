"""The scaled Laplacian of an undirected graph, and Chebyshev convolution on it."""

from collections.abc import Sequence
from dataclasses import replace

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from scipy import sparse

from ecofrontier.graph.compressed import Compressed, Rows

DENSE_NODES = 400


class Operator(eqx.Module):
    """The scaled Laplacian 2 L / largest - I, with L = I - D^-1/2 A D^-1/2.

    `edges` holds each undirected edge once, and `weights` its entry of 2 (L - I) / largest.
    """

    edges: jax.Array
    weights: jax.Array
    matrix: jax.Array | None
    nodes: int = eqx.field(static=True)
    diagonal: float = eqx.field(static=True)
    rows: Rows | None = None  # in place of `matrix`, on a large graph
    entry_edges: jax.Array | None = None  # the edge behind each entry of `rows`

    def __call__(self, x: jax.Array) -> jax.Array:
        """Multiply `x`, whose first axis is the nodes."""
        flat = x.reshape(self.nodes, -1)
        matrix = self.matrix if self.rows is None else Compressed(self.rows, self.rows)
        assert matrix is not None
        product = matrix @ flat
        if self.diagonal:
            product += self.diagonal * flat
        return product.reshape(x.shape)

    def masked(self, mask: jax.Array) -> "Operator":
        """Scale each edge's messages by its entry of `mask`, differentiably. Degrees stay."""
        weights = self.weights * mask
        if self.rows is None:
            return replace(self, weights=weights, matrix=_matrix(self.edges, weights, self.nodes))
        rows = replace(self.rows, data=weights[self.entry_edges])
        return replace(self, weights=weights, rows=rows)


def scaled_laplacian(
    adjacency: sparse.sparray, *, largest: float = 2.0, dense: bool | None = None
) -> Operator:
    """The operator of a symmetric, non-negative adjacency matrix, whose diagonal is ignored.

    `largest` is the Laplacian's largest eigenvalue, which never exceeds 2. Islands get no messages.
    """
    nodes = adjacency.shape[0]
    upper = sparse.triu(sparse.csr_array(adjacency, dtype=float), k=1, format="csr")
    upper.eliminate_zeros()
    upper = upper.tocoo()
    degree = upper.sum(axis=0) + upper.sum(axis=1)
    edges = jnp.asarray(np.column_stack([upper.row, upper.col]), jnp.int32)
    scaled = -2 / largest * upper.data / np.sqrt(degree[upper.row] * degree[upper.col])
    weights = jnp.asarray(scaled, jnp.float32)
    diagonal = 2 / largest - 1
    if nodes <= DENSE_NODES if dense is None else dense:
        upper.data = scaled
        matrix = jnp.asarray((upper + upper.T).toarray(), jnp.float32)
        return Operator(edges, weights, matrix, nodes, diagonal)
    upper.data = np.arange(1, len(scaled) + 1)  # from 1, since a sum drops zeros
    both = sparse.csr_array(upper + upper.T)
    entry_edges = both.data - 1
    both.data = scaled[entry_edges]
    return Operator(edges, weights, None, nodes, diagonal, Rows.of(both), jnp.asarray(entry_edges))


def _matrix(edges: jax.Array, weights: jax.Array, nodes: int) -> jax.Array:
    upper = jnp.zeros((nodes, nodes), weights.dtype).at[edges[:, 0], edges[:, 1]].set(weights)
    return upper + upper.T


class Chebyshev(eqx.Module):
    """The sum over k from 0 to `order` of T_k(operator) x weight[k], plus a bias.

    `x` has shape (nodes, ..., in_features). Order 0 ignores the graph.
    """

    weight: jax.Array
    bias: jax.Array

    def __init__(self, in_features: int, out_features: int, order: int, *, key: jax.Array):
        bound = (6 / (in_features + out_features)) ** 0.5
        shape = (order + 1, in_features, out_features)
        self.weight = jax.random.uniform(key, shape, minval=-bound, maxval=bound)
        self.bias = jnp.zeros(out_features)

    def __call__(self, x: jax.Array | Compressed, operator: Operator) -> jax.Array:
        count, in_features, out_features = self.weight.shape
        # The operator commutes with the weights, so it goes on the narrower side.
        if out_features < in_features or isinstance(x, Compressed):
            mixed = x @ jnp.concatenate(list(self.weight), axis=1)
            return series(jnp.split(mixed, count, axis=-1), operator) + self.bias
        terms = [x]
        for k in range(1, count):
            terms.append(operator(x) if k == 1 else 2 * operator(terms[-1]) - terms[-2])
        stacked = self.weight.reshape(-1, out_features)
        return jnp.concatenate(terms, axis=-1) @ stacked + self.bias


def series(coefficients: Sequence[jax.Array], operator: Operator) -> jax.Array:
    """The sum of T_k(operator) coefficients[k], by Clenshaw's recurrence."""
    current, previous = coefficients[-1], jnp.zeros(())
    for k in reversed(range(len(coefficients) - 1)):
        step = 2 * operator(current) if k else operator(current)
        current, previous = coefficients[k] + step - previous, current
    return current
