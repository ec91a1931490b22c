"""Why a blend of networks gave one node its class: an edge mask, and integrated gradients."""

from functools import partial

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import optax

from ecofrontier.graph.chebyshev import Operator
from ecofrontier.graph.node_networks import Features, Network, reweighted

_MASK_STEPS, _PATH_POINTS = 40, 32


class Blend(eqx.Module):
    """Trained networks, their shares in the prediction, and the graph that they read."""

    networks: list[Network]
    shares: jax.Array
    x: Features
    operator: Operator

    def log_odds(self, node: int, label: int, edges: jax.Array, features: jax.Array) -> jax.Array:
        """Of that class at that node, with each edge and feature multiplied by its mask."""
        operator = self.operator.masked(edges)
        logits = jnp.stack([reweighted(n, features)(self.x, operator)[node] for n in self.networks])
        logs = jax.nn.logsumexp(jax.nn.log_softmax(logits) + jnp.log(self.shares)[:, None], axis=0)
        return logs[label] - jax.nn.logsumexp(logs, where=jnp.arange(len(logs)) != label)

    @property
    def whole(self) -> tuple[jax.Array, jax.Array]:
        """The masks that hide no edge and no feature."""
        return jnp.ones(len(self.operator.edges)), jnp.ones(self.networks[0].first.weight.shape[-2])


@jax.jit
def probability(blend: Blend, node: int, label: int, *masks: jax.Array) -> jax.Array:
    return jax.nn.sigmoid(blend.log_odds(node, label, *masks))


@jax.jit
def edge_mask(blend: Blend, node: int, label: int, within: jax.Array, budget: int) -> jax.Array:
    """The mask over the edges `within` reach, summing to under `budget`, that best keeps the class.

    After GNNExplainer (Ying et al. 2019), with a fixed budget in place of its two penalties.
    """
    adam = optax.adam(0.3, eps=1e-6)

    def mask(scores: jax.Array) -> jax.Array:
        return jnp.tanh(budget * jax.nn.softmax(scores, where=within))

    def step(_: int, carried: tuple) -> tuple:
        scores, state = carried
        slope = jax.grad(lambda s: -blend.log_odds(node, label, mask(s), blend.whole[1]))(scores)
        change, state = adam.update(slope, state)
        return scores + change, state

    start = jnp.zeros(len(within))
    return mask(jax.lax.fori_loop(0, _MASK_STEPS, step, (start, adam.init(start)))[0])


@jax.jit
def integrated_gradients(blend: Blend, node: int, label: int) -> jax.Array:
    """Each feature's part in the log odds, over all nodes, against features of zero.

    Sundararajan et al. (2017). The path's points crowd near zero, where ReLU networks bend most.
    """
    edges, features = blend.whole
    slope = jax.grad(partial(blend.log_odds, node, label, edges))
    roots, weights = np.polynomial.legendre.leggauss(_PATH_POINTS)
    roots = (roots + 1) / 2
    return (weights * roots) @ jax.lax.map(lambda root: slope(root**2 * features), roots)
