"""A sparse matrix whose product with a dense one is fast in both directions of training.

JAX has a compiled kernel for compressed rows, but differentiates it through a scatter that is many
times slower. So the transpose is stored too, and the same kernel serves for both.
"""

import equinox as eqx
import jax
import jax.numpy as jnp
from jax.custom_batching import sequential_vmap
from jax.experimental.sparse import BCSR
from scipy import sparse

_LANES = 8  # the kernel is fastest on a multiple of this many columns


class Rows(eqx.Module):
    """SciPy's three arrays of compressed rows."""

    data: jax.Array
    indices: jax.Array
    indptr: jax.Array

    @classmethod
    def of(cls, matrix: sparse.sparray) -> "Rows":
        rows = sparse.csr_array(matrix)
        positions = (jnp.asarray(part, jnp.int32) for part in (rows.indices, rows.indptr))
        return cls(jnp.asarray(rows.data, jnp.float32), *positions)


class Compressed(eqx.Module):
    """A matrix and its transpose. Derivatives by its entries go to `rows.data` alone."""

    rows: Rows
    columns: Rows

    @classmethod
    def of(cls, matrix: sparse.sparray) -> "Compressed":
        return cls(Rows.of(matrix), Rows.of(matrix.T))

    def __matmul__(self, x: jax.Array) -> jax.Array:
        return _product(self.rows, self.columns, x)


@sequential_vmap
def _kernel(rows: Rows, x: jax.Array) -> jax.Array:
    shape, width = (len(rows.indptr) - 1, len(x)), x.shape[1]
    matrix = BCSR((rows.data.astype(x.dtype), rows.indices, rows.indptr), shape=shape)
    return (matrix @ jnp.pad(x, ((0, 0), (0, -width % _LANES))))[:, :width]


@jax.custom_vjp
def _product(rows: Rows, columns: Rows, x: jax.Array) -> jax.Array:
    return _kernel(rows, x)


def _forward(rows: Rows, columns: Rows, x: jax.Array) -> tuple[jax.Array, tuple]:
    return _kernel(rows, x), (rows, columns, x)


def _backward(saved: tuple, slope: jax.Array) -> tuple:
    rows, columns, x = saved
    # The compiler drops the entries' derivatives unless an explainer asks for them.
    row = jnp.zeros_like(rows.indices).at[rows.indptr[1:-1]].add(1, mode="drop").cumsum()
    by_entry = (slope[row] * x[rows.indices]).sum(axis=1).astype(rows.data.dtype)
    return Rows(by_entry, None, None), None, _kernel(columns, slope)  # type: ignore[arg-type]


_product.defvjp(_forward, _backward)
