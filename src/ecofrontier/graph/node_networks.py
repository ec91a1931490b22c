"""The networks that classify nodes, and their training by cross-entropy and Adam."""

from typing import Any, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import optax
from numpy.polynomial.chebyshev import poly2cheb
from numpy.random import Generator
from scipy import sparse

from ecofrontier.graph.chebyshev import Chebyshev, Operator, series
from ecofrontier.graph.compressed import Compressed
from ecofrontier.graph.nodes import Recipe
from ecofrontier.lp.problem import Floats, Integers

Features = jax.Array | Compressed
STRETCH, PATIENCE = 5, 6  # epochs between validations, and validations without a gain
_DENSE_SHARE = 0.15  # of features that are not zero, above which a dense product is faster
_FEATURES_KEPT = 0.7


class PaperNetwork(eqx.Module):
    """Two Chebyshev convolutions, with a ReLU and dropout between them."""

    first: Chebyshev
    second: Chebyshev

    def __init__(self, sizes: tuple[int, int, int], recipe: Recipe, seed: int):
        keys = jax.random.split(jax.random.key(seed))
        self.first = Chebyshev(*sizes[:2], recipe.orders[0], key=keys[0])
        self.second = Chebyshev(*sizes[1:], recipe.orders[1], key=keys[1])

    def __call__(self, x: Features, operator: Operator, key: jax.Array | None = None) -> jax.Array:
        return self.second(_dropout(jax.nn.relu(self.first(x, operator)), key), operator)


class Separable(eqx.Module):
    """A convolution whose terms share one matrix, with a Chebyshev filter for each output.

    Each filter starts as a mean over random walks that stop with chance `stop` at every step.
    """

    weight: Any
    start: Any
    change: Any
    bias: Any

    def __init__(self, sizes: tuple[int, ...], order: int, stop: float, random: Generator):
        # In NumPy, since JAX would compile each of these lines.
        walks = np.append(np.full(order, stop), 1) * (stop - 1.0) ** np.arange(order + 1)
        self.weight = random.normal(0, np.clip(sizes[0] ** -0.5, 0.1, 0.2), sizes).astype("f")
        self.start = poly2cheb(walks).astype("f")
        self.change = np.zeros((order + 1, sizes[1]), "f")
        self.bias = np.zeros(sizes[1], "f")

    def __call__(self, x: Features, operator: Operator) -> jax.Array:
        mixed = x @ self.weight
        # The filters learn more slowly than the weights.
        filters = jax.lax.stop_gradient(self.start)[:, None] + 0.3 * self.change
        return series([mixed * term for term in filters], operator) + self.bias


class SmoothNetwork(eqx.Module):
    """Two separable convolutions, with dropout of whole features and of hidden units."""

    first: Separable
    second: Separable

    def __init__(self, sizes: tuple[int, int, int], recipe: Recipe, seed: int):
        random = np.random.default_rng(seed)
        self.first = Separable(sizes[:2], recipe.orders[0], recipe.stop, random)
        self.second = Separable(sizes[1:], recipe.orders[1], recipe.stop, random)

    def __call__(self, x: Features, operator: Operator, key: jax.Array | None = None) -> jax.Array:
        first = self.first
        if key is not None:
            key, other = jax.random.split(key)
            kept = jax.random.bernoulli(other, _FEATURES_KEPT, first.weight.shape[:1])
            first = reweighted(self, kept / _FEATURES_KEPT).first
        return self.second(_dropout(jax.nn.relu(first(x, operator)), key), operator)


Network = PaperNetwork | SmoothNetwork


def reweighted(network: Any, factors: jax.Array) -> Any:
    """The network that sees each feature multiplied by its factor."""
    return eqx.tree_at(lambda n: n.first.weight, network, network.first.weight * factors[:, None])


def _dropout(hidden: jax.Array, key: jax.Array | None) -> jax.Array:
    """Drop half of the entries, drawing one random bit for each and not a whole number."""
    if key is None:
        return hidden
    nodes, width = hidden.shape
    bits = jax.random.bits(key, (nodes, -(-width // 32), 1)) >> jnp.arange(32, dtype=jnp.uint32) & 1
    return 2 * hidden * bits.reshape(nodes, -1)[:, :width]


def on_device(features: sparse.csr_array) -> Features:
    if features.nnz > _DENSE_SHARE * np.prod(features.shape):
        return jnp.asarray(features.toarray(), jnp.float32)
    return Compressed.of(features)


class Lesson(NamedTuple):
    """What training may see: the labels of the training nodes, and no others."""

    x: Features
    operator: Operator
    nodes: Integers
    labels: Integers


class Trained(NamedTuple):
    network: Network
    probabilities: Floats
    epochs: int


def untrained(sizes: tuple[int, int, int], recipe: Recipe, seed: int) -> tuple[Network, Any]:
    """A network of (features, hidden units, classes), and Adam's state for it."""
    form = PaperNetwork if recipe.form == "paper" else SmoothNetwork
    network = form(sizes, recipe, seed)
    state = jax.eval_shape(optax.adam(recipe.rate).init, network)
    return network, jax.tree.map(lambda part: np.zeros(part.shape, part.dtype), state)


@jax.jit
def stretch(
    network: Network, state: Any, lesson: Lesson, rate: float, decay: float, key: jax.Array
) -> tuple[Network, Any, jax.Array]:
    """`STRETCH` epochs of training, and then every node's probabilities."""

    def loss(network: Network, key: jax.Array) -> jax.Array:
        logits = network(lesson.x, lesson.operator, key)[lesson.nodes]
        size = (network.first.weight**2).sum() + (network.second.weight**2).sum()
        errors = optax.softmax_cross_entropy_with_integer_labels(logits, lesson.labels)
        return errors.mean() + decay / 2 * size

    def epoch(carried: tuple, key: jax.Array) -> tuple[tuple, None]:
        network, state = carried
        steps, state = optax.adam(rate).update(jax.grad(loss)(network, key), state)
        return (optax.apply_updates(network, steps), state), None

    (network, state), _ = jax.lax.scan(epoch, (network, state), jax.random.split(key, STRETCH))
    return network, state, jax.nn.softmax(network(lesson.x, lesson.operator))


def train(
    recipe: Recipe,
    sizes: tuple[int, int, int],
    lesson: Lesson,
    validation: tuple[Integers, Integers],
    epochs: int,
    seed: int,
) -> Trained:
    """The network at its least Brier score on the `validation` nodes and labels."""
    network, state = untrained(sizes, recipe, seed)
    truth = np.eye(sizes[2])[validation[1]]
    least, best = np.inf, Trained(network, np.empty(0), 0)
    for done in range(STRETCH, epochs + STRETCH, STRETCH):
        key = jax.random.fold_in(jax.random.key(seed), done)
        network, state, found = stretch(network, state, lesson, recipe.rate, recipe.decay, key)
        probabilities = np.asarray(found, float)
        error = ((probabilities[validation[0]] - truth) ** 2).sum(axis=1).mean()
        if error < least - 1e-4:
            least, best = error, Trained(network, probabilities, done)
        if done - best.epochs >= STRETCH * PATIENCE:
            break
    return best
