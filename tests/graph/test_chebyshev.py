import numpy as np
import pytest
from numpy.polynomial.chebyshev import chebvander
from scipy import sparse

jax = pytest.importorskip("jax")
pytest.importorskip("equinox")

from ecofrontier.graph.chebyshev import Chebyshev, scaled_laplacian  # noqa: E402
from ecofrontier.graph.compressed import Compressed  # noqa: E402

RNG = np.random.default_rng(0)
UPPER = np.triu(RNG.uniform(0.5, 2, (12, 12)) * (RNG.random((12, 12)) < 0.4), 1)
UPPER[:, [0, 5, 11]] = UPPER[[0, 5, 11]] = 0  # islands, also in the first and last rows
ADJACENCY = sparse.csr_array(UPPER + UPPER.T)
X = RNG.normal(size=(12, 2, 3)).astype("f")


def in_the_fourier_basis(layer, largest):
    root = np.sqrt(ADJACENCY.sum(axis=0)).clip(1e-9)
    values, basis = np.linalg.eigh(np.eye(12) - ADJACENCY.toarray() / np.outer(root, root))
    response = chebvander(2 * values / largest - 1, len(layer.weight) - 1)
    return np.einsum("af,fk,bf,bti,kio->ato", basis, response, basis, X, layer.weight)


@pytest.mark.parametrize("dense", [True, False])
@pytest.mark.parametrize(("width", "order", "largest"), [(2, 3, 2), (5, 3, 1.8), (2, 0, 2)])
def test_convolution_is_the_spectral_filter(dense, width, order, largest):
    layer = Chebyshev(3, width, order, key=jax.random.key(0))
    found = layer(X, scaled_laplacian(ADJACENCY, largest=largest, dense=dense))
    np.testing.assert_allclose(found, in_the_fourier_basis(layer, largest), atol=1e-5)


def test_sparse_derivatives_equal_dense_ones_also_in_a_batch():
    layer = Chebyshev(3, 2, 2, key=jax.random.key(1))
    masks = RNG.random((2, np.count_nonzero(UPPER))).astype("f")

    def slopes(dense):
        operator = scaled_laplacian(ADJACENCY, dense=dense)
        slope = jax.grad(lambda mask, x: (layer(x, operator.masked(mask)) ** 2).sum(), (0, 1))
        return jax.jit(jax.vmap(slope, (0, None)))(masks, X)

    for ours, plain in zip(slopes(False), slopes(True), strict=True):
        assert np.abs(plain).max() > 0.1
        np.testing.assert_allclose(ours, plain, atol=1e-4)


def test_a_rectangular_sparse_product_has_the_right_derivative():
    matrix = sparse.csr_array(UPPER[:, :7])
    slope = jax.grad(lambda w: ((Compressed.of(matrix) @ w) * X[:, 0]).sum())(np.ones((7, 3), "f"))
    np.testing.assert_allclose(slope, matrix.T @ X[:, 0], atol=1e-5)


@pytest.mark.parametrize("dense", [True, False])
def test_a_graph_without_edges_sends_no_messages(dense):
    assert not scaled_laplacian(sparse.eye_array(12), dense=dense)(X).any()


def test_memory_grows_with_the_edges():
    chain = sparse.diags_array([1.0, 1.0], offsets=[-1, 1], shape=(10_000, 10_000))
    assert sum(leaf.nbytes for leaf in jax.tree.leaves(scaled_laplacian(chain))) < 100 * 10_000
