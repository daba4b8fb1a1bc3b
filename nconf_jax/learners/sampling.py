"""What RewardSampling and InverseRL share: turning a guess at the agent's reward into a choice, and keeping it."""

import dataclasses
from typing import Any, NamedTuple

import jax.numpy as jnp
from jax import Array, lax

from nconf_jax import checks, planning
from nconf_jax.learners.choosing import choose, highest
from nconf_jax.learners.contract import Episode, View
from nconf_jax.learners.sightings import Sightings, best_of, nothing_seen, observe
from nconf_jax.native import at, put, when


class History(NamedTuple):
    seen: Sightings
    plays: Array  # int32[M]
    least: Array  # float32[M], what a configuration is worth at worst against a deterministic agent
    most: Array  # float32[M], and at best: AfOCL's index


class Draw(NamedTuple):
    values: Array  # float32[M], under the reward that was drawn
    choice: Array  # int32[]
    expires: Array  # int32[], the last episode that it serves


def _least_and_most(view: View, seen: Sightings, config: Array) -> tuple[Array, Array]:
    expect = view.expectation(config)

    def step(later: tuple[Array, Array], number: Array) -> tuple[tuple[Array, Array], None]:
        low, high = planning.backups(expect, [view.reward_in(config)] * 2, later)
        plausible = at(seen.plausible, config, number)
        return (planning.worst(low, plausible), planning.best(high, plausible)), None

    end = jnp.zeros_like(view.packed.initial)
    (low, high), _ = lax.scan(step, (end, end), jnp.arange(view.horizon), reverse=True)
    return view.from_start(low), view.from_start(high)


def no_history(view: View) -> History:
    seen, plays = nothing_seen(view), jnp.zeros(view.num_configs, jnp.int32)
    return History(seen, plays, *view.over_configs(lambda config: _least_and_most(view, seen, config)))


def add_episode(view: View, history: History, episode: Episode) -> History:
    seen, config = observe(view, history.seen, episode), episode.config

    def replan(ends: tuple[Array, Array]) -> tuple[Array, Array]:
        least, most = _least_and_most(view, seen, config)
        return put(ends[0], least, config), put(ends[1], most, config)

    plays = put(history.plays, at(history.plays, config) + 1, config)
    return History(seen, plays, *when(seen.news > 0, replan, (history.least, history.most)))


def best_under(view: View, history: History, reward: Array) -> tuple[Array, Array]:
    """The values `[M]` if the agent maximised `reward[R, L]` wherever it has not been seen, and the best of them.

    Its ties go the configurator's way: playing tests a hope, and nothing tests a fear. A configuration whose most
    is below another's least is never the best.
    """

    def value(config: Array) -> Array:
        expect = view.expectation(config)

        def step(later: tuple[Array, Array], number: Array) -> tuple[tuple[Array, Array], None]:
            own, q = lax.optimization_barrier(planning.backups(expect, (reward, view.reward_in(config)), later))
            top = planning.best(own, view.packed.available)
            return (
                top,
                best_of(q, own >= top[None] - view.tolerance, at(history.seen.plausible, config, number)),
            ), None

        end = jnp.zeros_like(view.packed.initial)
        return view.from_start(lax.scan(step, (end, end), jnp.arange(view.horizon), reverse=True)[0][1])

    values = view.over_configs(value)
    return values, choose(view, jnp.where(history.most >= highest(history.least) - view.tolerance, values, -jnp.inf))


@dataclasses.dataclass(frozen=True, kw_only=True)
class Sampler:
    """Its state has the fields `history` and `draw`."""

    patience: float = 0.25

    def __post_init__(self) -> None:
        checks.real_number("patience", self.patience)

    def select(self, view: View, state: Any, key: Array) -> Array:
        return state.draw.choice

    def inspect(self, view: View, state: Any) -> dict[str, Array]:
        return {"index": state.draw.values, "plausible": view.unpadded(state.history.seen.plausible)}

    def contradictions(self, state: Any) -> Array:
        return state.history.seen.contradictions

    def _hold(self, history: History, values: Array, choice: Array, played: Array) -> Draw:
        """A draw lasts the longer, the more familiar its choice: an experiment gets one episode."""
        extra = self.patience * jnp.sqrt(at(history.plays, choice).astype(jnp.float32))
        return Draw(values, choice, played + 1 + jnp.minimum(extra, 2**19).astype(jnp.int32))
