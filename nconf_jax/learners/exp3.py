"""EXP3: a bandit that assumes nothing about how returns arise."""

import dataclasses
import math
from typing import ClassVar, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from nconf_jax import checks
from nconf_jax.learners.choosing import first, highest
from nconf_jax.learners.contract import Episode, View
from nconf_jax.learners.sums import Sum
from nconf_jax.native import at


class State(NamedTuple):
    losses: Sum  # [M], each divided by the chance that it was seen
    logits: Array  # float32[M], of the next choice; the highest is 0


@dataclasses.dataclass(frozen=True, kw_only=True)
class EXP3:
    """Exponential weights on estimated losses (Auer, Cesa-Bianchi, Freund and Schapire, 2002), for any run length.

    A loss is the return's shortfall, scaled to [0, 1]. The learning rate in episode k is `rate`·sqrt(ln M / (M·k)).
    """

    rate: float = 1.0

    feedback: ClassVar = "return"
    native: ClassVar = True
    traced: ClassVar = ("rate",)

    def __post_init__(self) -> None:
        checks.real_number("rate", self.rate)

    def init(self, view: View, key: Array) -> State:
        return State(Sum.zeros(view.num_configs), jnp.zeros(view.num_configs, jnp.float32))

    def select(self, view: View, state: State, key: Array) -> Array:
        noisy = state.logits + jax.random.gumbel(key, state.logits.shape, jnp.float32)
        return first(noisy == highest(noisy))

    def update(self, view: View, state: State, episode: Episode, key: Array) -> State:
        # Only a replayed log can hold a choice whose chance is below the floor.
        chance = jnp.maximum(jnp.exp(at(state.logits, episode.config)) / jnp.exp(state.logits).sum(), 1e-12)
        losses = state.losses.plus_at(episode.config, (1 - episode.configurator_rewards.mean()) / chance)
        rate = self.rate * jnp.sqrt(
            math.log(view.num_configs) / view.num_configs / (episode.number + 1).astype(jnp.float32)
        )
        return State(losses, -rate * (losses.total + highest(-losses.total)))

    def inspect(self, view: View, state: State) -> dict[str, Array]:
        return {"probability": jax.nn.softmax(state.logits)}
