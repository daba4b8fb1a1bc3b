"""A guess at the agent's policy in one configuration, `float32[H, A, L]`, and what follows from it."""

import jax.numpy as jnp
from jax import Array, lax

from nconf_jax import planning
from nconf_jax.learners.contract import View


def evaluate(view: View, config: Array, policy: Array) -> tuple[Array, Array]:
    """The configurator's value, and the advantages Q - V to it, `[H, A, L]`."""
    expect = view.expectation(config)

    def step(later: Array, rule: Array) -> tuple[Array, Array]:
        q = lax.optimization_barrier(planning.backup(expect, view.reward_in(config), later))
        values = planning.average(q, rule)
        return values, q - values[None]

    values, advantages = lax.scan(step, jnp.zeros_like(view.packed.initial), policy, reverse=True)
    return view.from_start(values), advantages


def occupancy(view: View, config: Array, policy: Array) -> Array:  # float32[H, L]
    return lax.scan(lambda here, rule: (view.flow(config, here[None] * rule), here), view.packed.initial, policy)[1]
