"""Why trained SC-LSTMs gave one series its next value: integrated gradients, and an edge mask."""

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import optax

from ecofrontier.graph.chebyshev import Operator, scaled_laplacian
from ecofrontier.graph.sclstm import SCLSTM, Fit

_MASK_STEPS, _PATH_POINTS = 40, 32


class Probe(eqx.Module):
    """One output of the networks, as a function of masks over the series and over the edges."""

    models: SCLSTM
    x: jax.Array
    operator: Operator
    place: jax.Array  # region and variable

    @classmethod
    def of(cls, fit: Fit, region: int, variable: int) -> "Probe":
        x, place = jnp.asarray(fit.inputs[:, 1:]), jnp.array([region, variable])
        return cls(fit.models, x, scaled_laplacian(fit.graph), place)

    @property
    def whole(self) -> tuple[jax.Array, jax.Array]:
        """The masks that hide nothing."""
        return jnp.ones_like(self.x[:, 0]), jnp.ones(len(self.operator.edges))

    @jax.jit
    def output(self, series: jax.Array, edges: jax.Array) -> jax.Array:
        x, operator = self.x * series[:, None], self.operator.masked(edges)
        outputs = jax.vmap(lambda model: model(x, operator))(self.models)
        return outputs[:, self.place[0], -1, self.place[1]].mean()

    @jax.jit
    def integrated_gradients(self) -> jax.Array:
        """Each series' part in the output, against inputs of zero (Sundararajan et al. 2017)."""
        series, edges = self.whole
        points = (np.arange(_PATH_POINTS) + 0.5) / _PATH_POINTS
        return jax.lax.map(lambda t: jax.grad(self.output)(t * series, edges), points).mean(axis=0)

    @jax.jit
    def edge_mask(self, budget: int) -> jax.Array:
        """The edges whose loss, `budget` of them in all, would move the output most."""
        series, edges = self.whole
        whole, adam = self.output(series, edges), optax.adam(0.3, eps=1e-12)

        def lost(scores: jax.Array) -> jax.Array:
            return jnp.tanh(budget * jax.nn.softmax(scores))

        def step(_: int, carried: tuple) -> tuple:
            scores, state = carried
            slope = jax.grad(lambda s: -jnp.abs(self.output(series, 1 - lost(s)) - whole))(scores)
            change, state = adam.update(slope, state)
            return scores + change, state

        start = jnp.zeros_like(edges)
        return lost(jax.lax.fori_loop(0, _MASK_STEPS, step, (start, adam.init(start)))[0])
