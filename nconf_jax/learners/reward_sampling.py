"""RewardSampling: posterior sampling of the agent's reward."""

import dataclasses
from typing import ClassVar, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from nconf_jax import checks
from nconf_jax.learners import rewards, sampling
from nconf_jax.learners.contract import Episode, View, setting_or
from nconf_jax.learners.sampling import Draw, History, Sampler
from nconf_jax.native import when

_IMAGINED_STATES = 2  # how many rewards, uniform over the range, the prior starts from


class State(NamedTuple):
    history: History
    observations: rewards.Observations
    draw: Draw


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
class RewardSampling(Sampler):
    """Draws the agent's reward from its posterior, and plays the configuration that would then be best.

    Actions that have been seen override the drawn agent's, and a configuration that they prove worse than another is
    never played. Both assume a fixed, deterministic agent.

    `sigma` is as in `RfOCL`. A draw is kept until a new action is seen, or for at most 1 + `patience`·sqrt(n)
    episodes if its choice has been played n times. With `patience=0`, every episode has its own.
    """

    sigma: float | None = None

    feedback: ClassVar = "reward"
    native: ClassVar = True
    traced: ClassVar = ("sigma", "patience")

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.optional_number("sigma", self.sigma)

    def init(self, view: View, key: Array) -> State:
        history, observations = sampling.no_history(view), rewards.no_observations(view)
        return State(history, observations, self._draw(view, history, observations, jnp.int32(0), key))

    def update(self, view: View, state: State, episode: Episode, key: Array) -> State:
        history = sampling.add_episode(view, state.history, episode)
        observations = rewards.add_observations(view, state.observations, episode)
        due = (history.seen.news > 0) | (episode.number >= state.draw.expires)
        draw = when(due, lambda _: self._draw(view, history, observations, episode.number, key), state.draw)
        return State(history, observations, draw)

    def _draw(self, view: View, history: History, known: rewards.Observations, played: Array, key: Array) -> Draw:
        reward = _draw_reward(view, known, setting_or(self.sigma, view.agent_unit, view.reward_noise), key)
        return self._hold(history, *sampling.best_under(view, history, reward), played)
