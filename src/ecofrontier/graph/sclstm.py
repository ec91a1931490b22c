"""SC-LSTM, equations 14 to 18: spatial context, one LSTM for all regions, and graph convolutions.

Sequences have the shape (regions, periods, variables), and the output at a period predicts the
next period's input.
"""

from collections.abc import Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from os import cpu_count
from typing import Any, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax.flatten_util import ravel_pytree
from scipy import sparse

from ecofrontier.data.executors import share_out
from ecofrontier.graph.chebyshev import Chebyshev, Operator, scaled_laplacian
from ecofrontier.lp.problem import Floats

VALIDATION = 2  # the last periods, which choose the epoch and train nothing
_BATCH = 400  # regions x fits that are trained as one: more would overflow the processor's cache


class Settings(NamedTuple):
    paper: bool = (
        False  # a tanh output and squared errors, in place of absolute errors of residuals
    )
    hidden: int = 8
    order: int = 2
    epochs: int = 50
    rate: float = 0.02
    seeds: int = 3


class SCLSTM(eqx.Module):
    encode: Chebyshev
    decode: Chebyshev
    gates: jax.Array  # from the inputs, their context, and the hidden state
    bias: jax.Array
    mix: Chebyshev
    output: Chebyshev
    paper: bool = eqx.field(static=True)

    def __init__(self, variables: int, settings: Settings, *, key: jax.Array):
        keys, hidden, order = jax.random.split(key, 5), settings.hidden, settings.order
        self.encode = Chebyshev(variables, hidden, order, key=keys[0])
        self.decode = Chebyshev(hidden, variables, order, key=keys[1])
        self.gates = jax.random.normal(keys[2], (2 * variables + hidden, 4 * hidden)) / hidden
        self.bias = jnp.zeros(4 * hidden)
        self.mix = Chebyshev(hidden, hidden, order, key=keys[3])
        self.output = Chebyshev(hidden, variables, order, key=keys[4])
        self.paper = settings.paper

    def __call__(self, x: jax.Array, operator: Operator) -> jax.Array:
        context = self.decode(jax.nn.relu(self.encode(x, operator)), operator)
        joined = jnp.concatenate([x, context], axis=-1).swapaxes(0, 1)

        def step(state: Any, given: jax.Array) -> tuple[Any, jax.Array]:
            hidden, cell = state
            gates = jnp.concatenate([given, hidden], axis=-1) @ self.gates + self.bias
            enter, keep, new, leave = jnp.split(gates, 4, axis=-1)
            cell = _sigmoid(keep) * cell + _sigmoid(enter) * jnp.tanh(new)
            hidden = _sigmoid(leave) * jnp.tanh(cell)
            return (hidden, cell), hidden

        blank = jnp.zeros((len(x), len(self.bias) // 4))
        states = jax.lax.scan(step, (blank, blank), joined)[1].swapaxes(0, 1)
        result = self.output(jax.nn.relu(self.mix(states, operator)), operator)
        return jnp.tanh(result) if self.paper else result


def _sigmoid(x: jax.Array) -> jax.Array:
    return 0.5 + 0.5 * jnp.tanh(0.5 * x)


def starts(variables: int, settings: Settings, seed: int) -> SCLSTM:
    """One untrained network for each seed, stacked. NumPy draws them, which needs no compiling."""
    shapes = eqx.filter_eval_shape(lambda: SCLSTM(variables, settings, key=jax.random.key(0)))
    rng = np.random.default_rng(seed)

    def draw(leaf: Any) -> Any:
        bound = (6 / sum(leaf.shape[-2:]) / np.prod(leaf.shape[:-2])) ** 0.5 * (leaf.ndim > 1)
        return rng.uniform(-bound, bound, (settings.seeds, *leaf.shape)).astype(np.float32)

    models = jax.tree.map(draw, shapes)
    if not settings.paper:
        models.output.weight[:] = 0  # so that an untrained network leaves its baseline alone
    return models


@dataclass(frozen=True, eq=False)
class Fit:
    """The networks, one for each seed, that were trained on one sequence and graph."""

    models: SCLSTM
    inputs: Floats
    graph: Any
    path: Floats  # their mean outputs, when each is fed its own: (steps, regions, variables)


def train(
    sequences: Sequence[tuple[Floats, Floats, Any]],
    steps: int,
    settings: Settings,
    seed: int,
    executor: Executor | None = None,
) -> list[Fit]:
    """Fit each of (inputs, whether each is known, adjacency), all through one compiled function."""
    inputs, known, graphs = zip(*sequences, strict=True)
    operator, masks = _one_pattern(graphs)
    models = starts(inputs[0].shape[2], settings, seed)
    size = max(_BATCH // (operator.nodes * settings.seeds), 1)
    if jax.default_backend() != "cpu":
        size = max(500_000 // (operator.nodes * settings.seeds), 1)
    batches = np.array_split(np.arange(len(inputs)), -(-len(inputs) // size))
    padded = [np.resize(batch, len(batches[0])) for batch in batches]
    pieces = [[[part[i] for i in own] for part in (inputs, known, masks)] for own in padded]
    run = partial(_train_batch, models, operator, steps, settings)
    if executor is None:
        with ThreadPoolExecutor(min(cpu_count() or 1, 4)) as pool:
            trained = list(pool.map(run, pieces))
    else:
        trained = share_out(run, pieces, executor)
    return [
        Fit(jax.tree.map(lambda a, k=k: a[k], fitted), inputs[i], graphs[i], paths[k].mean(0))
        for batch, (fitted, paths) in zip(batches, trained, strict=True)
        for k, i in enumerate(batch)
    ]


def _train_batch(
    models: SCLSTM, operator: Operator, steps: int, settings: Settings, batch: Sequence[Any]
) -> Any:
    x, known, masks = (np.array(part, "f") for part in batch)
    return jax.device_get(_train(models, operator, x, known, masks, steps, settings))


def _one_pattern(graphs: Sequence[Any]) -> tuple[Operator, list[Floats]]:
    """The operator of all the graphs' edges, and the masks that turn it into each graph's own."""
    operator = scaled_laplacian((sum(graphs[1:], graphs[0]) > 0).astype(float))
    start, end = np.asarray(operator.edges).T
    masks = []
    for graph in graphs:
        degree = np.maximum(graph.sum(axis=1), 1)
        present = sparse.csr_array(graph)[start, end] if len(start) else np.zeros(0)
        masks.append(-present / np.sqrt(degree[start] * degree[end]) / np.asarray(operator.weights))
    return operator, masks


@eqx.filter_jit
def _train(
    models: SCLSTM,
    operator: Operator,
    x: Any,
    known: Any,
    masks: Any,
    steps: int,
    settings: Settings,
) -> tuple[SCLSTM, jax.Array]:
    def seeds(x: jax.Array, known: jax.Array, mask: jax.Array) -> tuple[SCLSTM, jax.Array]:
        own = operator.masked(mask)
        return jax.vmap(lambda model: _fit(model, own, x, known, steps, settings))(models)

    return jax.vmap(seeds)(x, known, masks)


def _fit(
    model: SCLSTM,
    operator: Operator,
    x: jax.Array,
    known: jax.Array,
    steps: int,
    settings: Settings,
) -> tuple[SCLSTM, jax.Array]:
    """Adam on the whole sequence, keeping the epoch that did best on its last periods."""
    weights, rebuild = ravel_pytree(model)
    optimiser, counted = optax.adam(settings.rate), known[:, :-1] * known[:, 1:]

    def loss(weights: jax.Array) -> tuple[jax.Array, jax.Array]:
        errors = rebuild(weights)(x[:, :-1], operator) - x[:, 1:]
        each = (errors**2 if settings.paper else jnp.sqrt(errors**2 + 0.01)) * counted
        sums = each.sum(axis=(0, 2))
        return sums[:-VALIDATION].sum() / jnp.maximum(counted.sum(), 1), sums[-VALIDATION:].sum()

    def epoch(carried: Any, _: None) -> tuple[Any, None]:
        weights, state, best, least = carried
        slopes, held_out = jax.grad(loss, has_aux=True)(weights)
        best, least = jnp.where(held_out < least, weights, best), jnp.fmin(held_out, least)
        change, state = optimiser.update(slopes, state)
        return (weights + change, state, best, least), None

    first = (weights, optimiser.init(weights), weights, jnp.inf)
    model = rebuild(jax.lax.scan(epoch, first, length=settings.epochs)[0][2])

    def ahead(window: jax.Array, _: None) -> tuple[jax.Array, jax.Array]:
        coming = model(window, operator)[:, -1]
        return jnp.concatenate([window[:, 1:], coming[:, None]], axis=1), coming

    return model, jax.lax.scan(ahead, x[:, 1:], length=steps)[1]
