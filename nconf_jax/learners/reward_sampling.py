"""RewardSampling: posterior sampling of the agent's reward."""

import dataclasses
from typing import Any, ClassVar, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from nconf_jax import checks
from nconf_jax.learners import rewards, sampling, sightings
from nconf_jax.learners.contract import Episode, View, setting_or
from nconf_jax.native import when


_IMAGINED_STATES = 2  # how many rewards, uniform over the range, the prior starts from


class State(NamedTuple):
    seen: sightings.Sightings
    brackets: sampling.Brackets
    observations: rewards.Observations
    draw: Any  # sampling.Draw


def _draw_reward(view: View, known: rewards.Observations, sigma: Array, key: Array) -> Array:  # float32[R, L]
    """A draw from a Gaussian posterior, whose prior has the mean and variance of the rewards met so far."""
    visited, count = known.visits > 0, jnp.maximum(known.visits, 1).astype(jnp.float32)
    mean, met = known.rewards.total / count, visited.sum(dtype=jnp.float32) + _IMAGINED_STATES
    bounded = jnp.clip(mean, 0, 1)
    centre = (jnp.where(visited, bounded, 0).sum() + _IMAGINED_STATES / 2) / met
    variance = ((jnp.where(visited, bounded - centre, 0) ** 2).sum() + _IMAGINED_STATES / 12) / met
    noise = sigma**2 / count
    doubt = jnp.where(visited, noise / (variance + noise), 1)
    drawn = (
        mean + doubt * (centre - mean) + jnp.sqrt(doubt * variance) * jax.random.normal(key, mean.shape, jnp.float32)
    )
    return jnp.clip(drawn, 0, view.agent_top)


@dataclasses.dataclass(frozen=True, kw_only=True)
class RewardSampling:
    """Draws the agent's reward from its posterior, and plays the configuration that would then be best.

    Actions that have been seen override the drawn agent's, and a configuration that they prove worse than another is
    never played. Both assume a fixed, deterministic agent.

    `sigma` is as in `RfOCL`. A draw made after episode k is kept until a new action is seen, or for at most
    1 + `patience`·sqrt(k) episodes; with 0, every episode has its own.
    """

    sigma: float | None = None
    patience: float = 0.25

    feedback: ClassVar = "reward"
    native: ClassVar = True
    traced: ClassVar = ("sigma", "patience")

    def __post_init__(self) -> None:
        checks.real_number("patience", self.patience)
        if self.sigma is not None:
            checks.real_number("sigma", self.sigma)

    def init(self, view: View, key: Array) -> State:
        seen = sightings.nothing_seen(view)
        state = State(seen, sampling.first_brackets(view, seen), rewards.no_observations(view), None)
        return state._replace(draw=self._draw(view, state, jnp.int32(0), key))

    def select(self, view: View, state: State, key: Array) -> Array:
        return state.draw.choice

    def update(self, view: View, state: State, episode: Episode, key: Array) -> State:
        seen = sightings.observe(view, state.seen, episode)
        brackets = sampling.updated_brackets(view, state.brackets, seen, episode.config)
        state = State(seen, brackets, rewards.add_observations(view, state.observations, episode), state.draw)
        due = (seen.news > 0) | (episode.number >= state.draw.expires)
        return state._replace(draw=when(due, lambda _: self._draw(view, state, episode.number, key), state.draw))

    def inspect(self, view: View, state: State) -> dict[str, Array]:
        return {"index": state.draw.values, "plausible": view.unpadded(state.seen.plausible)}

    def contradictions(self, state: State) -> Array:
        return state.seen.contradictions

    def _draw(self, view: View, state: State, played: Array, key: Array) -> sampling.Draw:
        reward = _draw_reward(view, state.observations, setting_or(self.sigma, view.agent_unit, view.reward_noise), key)
        values = sampling.values_under(view, state.seen, reward, view.tolerance)
        choice = sampling.choose_among_contenders(view, state.brackets, values)
        return sampling.Draw(values, choice, sampling.next_draw(played, self.patience))
