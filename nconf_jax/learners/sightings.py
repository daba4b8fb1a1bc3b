"""The mask of plausible actions, for learners that take the agent to be deterministic."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array, lax

from nconf_jax import planning
from nconf_jax.learners.contract import Episode, View
from nconf_jax.native import at, put


class Sightings(NamedTuple):
    plausible: Array  # bool[M, H, A, L]: the action last seen in a cell, or all available ones
    contradictions: Array  # int32[], how often a cell showed another action than before
    news: Array  # int32[], the last step (from 1) at which the latest episode can have changed a value, or 0


def nothing_seen(view: View) -> Sightings:
    available = view.packed.available
    plausible = jnp.broadcast_to(available, (view.num_configs, view.horizon, *available.shape))
    return Sightings(plausible, jnp.int32(0), jnp.int32(0))


def along(cells: Array, episode: Episode) -> Array:
    """The `[H, A]` entries of `cells[M, H, A, L]` that `episode` passed through."""
    path = cells.at[episode.config, jnp.arange(len(episode.states), dtype=jnp.int32), :, episode.states]
    return path.get(mode="promise_in_bounds", wrap_negative_indices=False)


def observe(view: View, seen: Sightings, episode: Episode) -> Sightings:
    actions, steps = jnp.arange(view.num_actions, dtype=jnp.int32), jnp.arange(1, view.horizon + 1, dtype=jnp.int32)
    before = along(seen.plausible, episode)
    changed = jnp.where(before != (actions[None] == episode.actions[:, None]), steps[:, None], 0)

    def keep_only_seen(step: Array, seen: Sightings) -> Sightings:
        action = at(episode.actions, step)
        plausible = put(seen.plausible, actions[:, None] == action, episode.config, step, 0, at(episode.states, step))
        # Under state rewards the last action has no effect.
        matters = (at(changed, step) > 0).any() & (view.pays_per_action | (step + 1 < view.horizon))
        contradictions = seen.contradictions + (~at(before, step, action)).astype(jnp.int32)
        return Sightings(plausible, contradictions, jnp.where(matters, step + 1, seen.news))

    return lax.fori_loop(jnp.int32(0), changed.max(), keep_only_seen, seen._replace(news=jnp.int32(0)))


def best_of(q: Array, predicted: Array, unrefuted: Array) -> Array:
    """The best `q[A, L]` among the actions that are `predicted` and `unrefuted`. A seen action overrides a prediction.

    In a cell that has been observed `worst` is the action seen, and elsewhere it is never the greater. So the result
    never falls as `predicted` grows.
    """
    return jnp.maximum(planning.best(q, predicted & unrefuted), planning.worst(q, unrefuted))
