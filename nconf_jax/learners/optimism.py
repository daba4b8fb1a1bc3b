"""What AfOCL and RfOCL share: the mask of plausible actions, and the optional cap by UCB1's index."""

import dataclasses
from typing import Any, NamedTuple

import jax.numpy as jnp
from jax import Array, lax

from nconf_jax import checks
from nconf_jax.learners.contract import Episode, View
from nconf_jax.learners.ucb1 import Returns, add_return, no_returns, ucb_indices
from nconf_jax.native import at, put


class Sightings(NamedTuple):
    """What the agent's actions have shown."""

    plausible: Array  # bool[M, H, A, L]: the action last seen in a cell, or all available ones
    contradictions: Array  # int32[], how often a cell showed another action than before
    news: Array  # int32[], the last step (from 1) at which the latest episode changed the mask, or 0
    returns: Returns | None  # kept only for the cap


@dataclasses.dataclass(frozen=True, kw_only=True)
class Optimist:
    """With `cap_with_ucb`, the index is the smaller of the optimistic value and `UCB1(c=c)`'s index."""

    cap_with_ucb: bool = False
    c: float | None = None

    def __post_init__(self) -> None:
        checks.flag("cap_with_ucb", self.cap_with_ucb)
        if self.c is not None:
            checks.real_number("c", self.c)
            if not self.cap_with_ucb:
                raise ValueError("c belongs to UCB1's index, so it needs cap_with_ucb=True")

    def contradictions(self, state: Any) -> Array:
        return state.seen.contradictions

    def _nothing_seen(self, view: View) -> Sightings:
        available = view.packed.available
        plausible = jnp.broadcast_to(available, (view.num_configs, view.horizon, *available.shape))
        return Sightings(plausible, jnp.int32(0), jnp.int32(0), no_returns(view) if self.cap_with_ucb else None)

    def _observe(self, view: View, seen: Sightings, episode: Episode) -> Sightings:
        config, steps = episode.config, jnp.arange(view.horizon, dtype=jnp.int32)
        after = jnp.arange(view.num_actions, dtype=jnp.int32)[None] == episode.actions[:, None]
        before = seen.plausible.at[config, steps, :, episode.states].get(
            mode="promise_in_bounds", wrap_negative_indices=False
        )
        news = jnp.where(before != after, steps[:, None] + 1, 0).max()

        def keep_only_seen(step: Array, carry: tuple[Array, Array]) -> tuple[Array, Array]:
            plausible, contradictions = carry
            action = at(episode.actions, step)
            only = jnp.arange(view.num_actions, dtype=jnp.int32)[:, None] == action
            plausible = put(plausible, only, config, step, 0, at(episode.states, step))
            return plausible, contradictions + (~at(before, step, action)).astype(jnp.int32)

        plausible, contradictions = lax.fori_loop(
            jnp.int32(0), news, keep_only_seen, (seen.plausible, seen.contradictions)
        )
        return Sightings(plausible, contradictions, news, seen.returns and add_return(seen.returns, episode))

    def _capped(self, view: View, seen: Sightings, values: Array) -> Array:
        return values if seen.returns is None else jnp.minimum(values, ucb_indices(view, seen.returns, self.c))
