"""How often each action has been seen in each cell, for learners that allow for a stochastic agent."""

import jax.numpy as jnp
from jax import Array, lax

from nconf_jax.learners.contract import Episode, View
from nconf_jax.learners.sightings import along
from nconf_jax.native import at, put


def no_counts(view: View) -> Array:  # int32[M, H, A, L]
    return jnp.zeros((view.num_configs, view.horizon, *view.packed.available.shape), jnp.int32)


def add_counts(view: View, counts: Array, episode: Episode) -> Array:
    after = along(counts, episode) + (jnp.arange(view.num_actions)[None] == episode.actions[:, None]).astype(jnp.int32)

    def write(step: Array, counts: Array) -> Array:
        return put(counts, at(after, step)[:, None], episode.config, step, 0, at(episode.states, step))

    return lax.fori_loop(0, view.horizon, write, counts)


def smoothed(counts: Array, prior: Array, weight: Array | float) -> Array:
    """The action frequencies in `counts[..., A, L]`, after `weight` imagined visits that follow `prior`."""
    return (counts + weight * prior) / (counts.sum(-2, keepdims=True) + weight)
