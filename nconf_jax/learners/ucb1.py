"""UCB1: configurations as the arms of a bandit."""

import dataclasses
from typing import ClassVar, NamedTuple

import jax.numpy as jnp
from jax import Array

from nconf_jax import checks
from nconf_jax.learners.choosing import choose
from nconf_jax.learners.contract import Episode, View, setting_or
from nconf_jax.learners.sums import Sum
from nconf_jax.native import at, put


class Returns(NamedTuple):
    """What a bandit knows."""

    episodes: Array  # int32[], played so far
    plays: Array  # int32[M]
    returns: Sum  # [M]
    mean: Array  # float32[M]; infinite until played, so that each is played once
    spread: Array  # float32[M], 1 / sqrt(plays); 0 until played


def no_returns(view: View) -> Returns:
    zeros = jnp.zeros(view.num_configs, jnp.float32)
    return Returns(jnp.int32(0), zeros.astype(jnp.int32), Sum.zeros(view.num_configs), zeros + jnp.inf, zeros)


def add_return(known: Returns, episode: Episode) -> Returns:
    config = episode.config
    plays = at(known.plays, config) + 1
    returns = Sum(*(at(part, config) for part in known.returns)).plus(episode.configurator_rewards.sum())
    count = plays.astype(jnp.float32)
    return Returns(
        episodes=known.episodes + 1,
        plays=put(known.plays, plays, config),
        returns=Sum(*(put(part, new, config) for part, new in zip(known.returns, returns, strict=True))),
        mean=put(known.mean, returns.total / count, config),
        spread=put(known.spread, 1 / jnp.sqrt(count), config),
    )


def ucb_indices(view: View, known: Returns, c: float | None) -> Array:  # float32[M]
    log_episode = jnp.log((known.episodes + 1).astype(jnp.float32))
    return known.mean + setting_or(c, view.configurator_unit, view.horizon) * jnp.sqrt(2 * log_episode) * known.spread


@dataclasses.dataclass(frozen=True, kw_only=True)
class UCB1:
    """Plays each configuration once, then maximises mean + c·sqrt(2 ln k / n) (Auer, Cesa-Bianchi and Fischer, 2002).

    `c` is in the units of the configurator's reward. The default, H times that reward's range, is what the
    guarantee needs, and explores far more than a tuned value does.
    """

    c: float | None = None

    feedback: ClassVar = "return"
    native: ClassVar = True
    traced: ClassVar = ("c",)

    def __post_init__(self) -> None:
        if self.c is not None:
            checks.real_number("c", self.c)

    def init(self, view: View, key: Array) -> Returns:
        return no_returns(view)

    def select(self, view: View, state: Returns, key: Array) -> Array:
        return choose(view, ucb_indices(view, state, self.c))

    def update(self, view: View, state: Returns, episode: Episode, key: Array) -> Returns:
        return add_return(state, episode)

    def inspect(self, view: View, state: Returns) -> dict[str, Array]:
        return {"index": ucb_indices(view, state, self.c)}
