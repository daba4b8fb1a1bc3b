"""Thompson sampling on returns of unknown mean and variance."""

import dataclasses
import functools
import math
from typing import ClassVar, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from nconf_jax import checks, draws
from nconf_jax.learners.choosing import choose
from nconf_jax.learners.contract import Episode, View, setting_or
from nconf_jax.learners.returns import Returns, add_return, no_returns
from nconf_jax.learners.sums import Sum
from nconf_jax.native import at, in_whole_registers

_SINE_SERIES = np.array([(-1) ** n / math.factorial(2 * n + 1) for n in range(5, -1, -1)], np.float32)  # 6e-8 at π/2


class State(NamedTuple):
    returns: Returns
    scatter: Sum  # [M], of squared deviations from the mean


def student_t(key: Array, freedom: Array) -> Array:  # [M]
    """By Bailey's polar formula, which needs no rejection loop."""
    turn, radius = (draws.uniform(words) for words in draws.word_pairs(key, len(freedom)))
    angle = math.pi * (turn - 0.5)
    sine = angle * jnp.polyval(_SINE_SERIES, angle**2)  # XLA's own sine is not vectorised
    return sine * jnp.sqrt(freedom * jnp.expm1(-2 * jnp.log(radius) / freedom))


@dataclasses.dataclass(frozen=True, kw_only=True)
class Thompson:
    """Plays each configuration once, then the one whose draw from a Student-t posterior on its mean is highest.

    Each configuration's variance is learnt from its returns and one imagined return that lies `prior_deviation` from
    the mean, so that equal returns do not end its exploration. That is in the units of the configurator's reward;
    by default it is the deviation of H independent rewards that are uniform over their range.
    """

    prior_deviation: float | None = None

    feedback: ClassVar = "return"
    native: ClassVar = True
    traced: ClassVar = ("prior_deviation",)

    def __post_init__(self) -> None:
        checks.optional_number("prior_deviation", self.prior_deviation)

    def init(self, view: View, key: Array) -> State:
        return State(no_returns(view), Sum.zeros(view.num_configs))

    def select(self, view: View, state: State, key: Array) -> Array:
        prior = setting_or(self.prior_deviation, view.configurator_unit, (view.horizon / 12) ** 0.5)
        plays = jnp.maximum(state.returns.plays, 1).astype(jnp.float32)
        error = jnp.sqrt(prior**2 + state.scatter.total) / plays
        return choose(view, state.returns.mean + error * in_whole_registers(functools.partial(student_t, key), plays))

    def update(self, view: View, state: State, episode: Episode, key: Array) -> State:
        earlier = at(state.returns.plays, episode.config).astype(jnp.float32)
        surprise = jnp.where(
            earlier > 0, episode.configurator_rewards.sum() - at(state.returns.mean, episode.config), 0
        )
        scatter = state.scatter.plus_at(episode.config, surprise**2 * earlier / (earlier + 1))  # Welford's update
        return State(add_return(state.returns, episode), scatter)
