"""The mask of plausible actions, for learners that take the agent to be deterministic."""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from nconf_jax import planning
from nconf_jax.learners.contract import Episode, View
from nconf_jax.native import at, put

UNSEEN = -1


class Sightings(NamedTuple):
    plausible: Array  # bool[M, H, A, L]: the action last seen in a cell, or all available ones
    known: Array  # int[M, H, L]: the one plausible action, or UNSEEN. Checking a step takes one read of it, not A
    contradictions: Array  # int32[], how often a cell showed another action than before
    news: Array  # int32[], the last step (from 1) at which the latest episode can have changed a value, or 0


def nothing_seen(view: View) -> Sightings:
    available, cells = view.packed.available, (view.num_configs, view.horizon)
    numbers = jnp.arange(view.num_actions, dtype=np.min_scalar_type(-view.num_actions))[:, None]
    lowest = planning.over_actions(jnp.minimum, jnp.where(available, numbers, numbers[-1]))
    highest = planning.over_actions(jnp.maximum, jnp.where(available, numbers, 0))
    plausible, known = (
        jnp.broadcast_to(each, cells + each.shape) for each in (available, jnp.where(lowest == highest, lowest, UNSEEN))
    )
    return Sightings(plausible, known, jnp.int32(0), jnp.int32(0))


def along(cells: Array, episode: Episode) -> Array:
    """The `[H, ...]` entries of `cells[M, H, ..., L]` that `episode` passed through."""
    path = cells.at[episode.config, jnp.arange(len(episode.states), dtype=jnp.int32), ..., episode.states]
    return path.get(mode="promise_in_bounds", wrap_negative_indices=False)


def observe(view: View, seen: Sightings, episode: Episode) -> Sightings:
    config, steps = episode.config, jnp.arange(1, view.horizon + 1, dtype=jnp.int32)
    before = along(seen.known, episode)

    def keep_only_seen(step: Array, seen: Sightings) -> Sightings:
        state, action, expected = (at(each, step) for each in (episode.states, episode.actions, before))
        only = jnp.arange(view.num_actions, dtype=jnp.int32)[:, None] == action
        # Under state rewards the last action has no effect.
        matters = (expected != action) & (view.pays_per_action | (step + 1 < view.horizon))
        return Sightings(
            put(seen.plausible, only, config, step, 0, state),
            put(seen.known, action, config, step, state),
            seen.contradictions + ((expected != action) & (expected != UNSEEN)).astype(jnp.int32),
            jnp.where(matters, step + 1, seen.news),
        )

    last_change = jnp.where(before != episode.actions, steps, 0).max()
    return lax.fori_loop(jnp.int32(0), last_change, keep_only_seen, seen._replace(news=jnp.int32(0)))


def best_of(q: Array, predicted: Array, unrefuted: Array) -> Array:
    """The best `q[A, L]` among the actions that are `predicted` and `unrefuted`. A seen action overrides a prediction.

    In a cell that has been observed `worst` is the action seen, and elsewhere it is never the greater. So the result
    never falls as `predicted` grows.
    """
    return jnp.maximum(planning.best(q, predicted & unrefuted), planning.worst(q, unrefuted))
