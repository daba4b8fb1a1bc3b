"""What a bandit knows: the configurator's own returns."""

import abc
from typing import ClassVar, NamedTuple

import jax.numpy as jnp
from jax import Array

from nconf_jax.learners.choosing import choose
from nconf_jax.learners.contract import Episode, View
from nconf_jax.learners.sums import Sum
from nconf_jax.native import entry, put_entry


class Returns(NamedTuple):
    episodes: Array  # int32[], played so far
    plays: Array  # int32[M]
    sums: Sum  # [M]
    mean: Array  # float32[M]; infinite until played, so that each is played once
    spread: Array  # float32[M], 1 / sqrt(plays); 0 until played

    @property
    def log_episode(self) -> Array:
        """ln k, for the coming episode k."""
        return jnp.log((self.episodes + 1).astype(jnp.float32))


def no_returns(view: View) -> Returns:
    zeros = jnp.zeros(view.num_configs, jnp.float32)
    return Returns(jnp.int32(0), zeros.astype(jnp.int32), Sum.zeros(view.num_configs), zeros + jnp.inf, zeros)


def add_return(known: Returns, episode: Episode) -> Returns:
    plays, sums = entry((known.plays, known.sums), episode.config)
    plays, sums = plays + 1, sums.plus(episode.configurator_rewards.sum())
    count = plays.astype(jnp.float32)
    played = (plays, sums, sums.total / count, 1 / jnp.sqrt(count))
    return Returns(known.episodes + 1, *put_entry(known[1:], played, episode.config))


class IndexBandit(abc.ABC):
    """A learner that plays the highest of some function of its returns."""

    feedback: ClassVar = "return"

    @abc.abstractmethod
    def indices(self, view: View, known: Returns) -> Array:  # float32[M]
        ...

    def init(self, view: View, key: Array) -> Returns:
        return no_returns(view)

    def select(self, view: View, state: Returns, key: Array) -> Array:
        return choose(view, self.indices(view, state))

    def update(self, view: View, state: Returns, episode: Episode, key: Array) -> Returns:
        return add_return(state, episode)

    def inspect(self, view: View, state: Returns) -> dict[str, Array]:
        return {"index": self.indices(view, state)}
