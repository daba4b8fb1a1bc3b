"""What RewardSampling and InverseRL share: turning a guess at the agent's reward into a choice."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array, lax

from nconf_jax import planning
from nconf_jax.learners.choosing import choose, highest
from nconf_jax.learners.contract import View
from nconf_jax.learners.sightings import Sightings, best_of
from nconf_jax.native import at, put, when


class Draw(NamedTuple):
    values: Array  # float32[M], under the reward that was drawn
    choice: Array  # int32[]
    expires: Array  # int32[], the last episode that it serves


class Brackets(NamedTuple):
    """What each configuration can be worth against a deterministic agent, whatever its reward."""

    least: Array  # float32[M]
    most: Array  # float32[M], AfOCL's index


def _bracket(view: View, seen: Sightings, config: Array) -> Brackets:
    def step(later: tuple[Array, Array], number: Array) -> tuple[tuple[Array, Array], None]:
        low, high = (planning.backup(view.expectation(config), view.reward_in(config), values) for values in later)
        plausible = at(seen.plausible, config, number)
        return (planning.worst(low, plausible), planning.best(high, plausible)), None

    end = jnp.zeros_like(view.packed.initial)
    return Brackets(*map(view.from_start, lax.scan(step, (end, end), jnp.arange(view.horizon), reverse=True)[0]))


def first_brackets(view: View, seen: Sightings) -> Brackets:
    return view.over_configs(lambda config: _bracket(view, seen, config))


def updated_brackets(view: View, brackets: Brackets, seen: Sightings, played: Array) -> Brackets:
    def replan(brackets: Brackets) -> Brackets:
        return Brackets(*(put(*pair, played) for pair in zip(brackets, _bracket(view, seen, played), strict=True)))

    return when(seen.news > 0, replan, brackets)


def choose_among_contenders(view: View, brackets: Brackets, values: Array) -> Array:
    """The best by `values[M]`, leaving out any configuration whose most is below another's least."""
    return choose(view, jnp.where(brackets.most >= highest(brackets.least) - view.tolerance, values, -jnp.inf))


def values_under(view: View, seen: Sightings, reward: Array, slack: Array | float) -> Array:  # float32[M]
    """Each configuration's value if the agent maximised `reward[R, L]`, except where it was seen to do otherwise.

    Actions within `slack` of its best tie, in the configurator's favour: a hope is tested by playing, a fear never.
    """

    def value(config: Array) -> Array:
        def step(later: tuple[Array, Array], number: Array) -> tuple[tuple[Array, Array], None]:
            pairs = zip((reward, view.reward_in(config)), later, strict=True)
            own, q = lax.optimization_barrier([planning.backup(view.expectation(config), *pair) for pair in pairs])
            top = planning.best(own, view.packed.available)
            return (top, best_of(q, own >= top[None] - slack, at(seen.plausible, config, number))), None

        end = jnp.zeros_like(view.packed.initial)
        return view.from_start(lax.scan(step, (end, end), jnp.arange(view.horizon), reverse=True)[0][1])

    return view.over_configs(value)


def next_draw(episode: Array, patience: float) -> Array:
    """The episode after which a guess made after `episode` is replaced, even if nothing has told against it."""
    return episode + 1 + jnp.minimum(patience * jnp.sqrt(episode.astype(jnp.float32)), 2**19).astype(jnp.int32)
