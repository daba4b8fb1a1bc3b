"""RfOCL: AfOCL, plus what the agent's rewards rule out in every configuration."""

import dataclasses
from typing import Any, ClassVar, NamedTuple

import jax.numpy as jnp
from jax import Array, lax

from nconf_jax import checks, planning
from nconf_jax.learners import lazy, rewards
from nconf_jax.learners.choosing import choose
from nconf_jax.learners.contract import Episode, View, setting_or
from nconf_jax.learners.optimism import Optimist
from nconf_jax.learners.returns import Returns
from nconf_jax.learners.sightings import Sightings, best_of, nothing_seen, observe
from nconf_jax.native import at


class State(NamedTuple):
    seen: Sightings
    returns: Returns | None
    observations: rewards.Observations
    intervals: Array  # float32[2, R, L], lower and upper ends
    bounds: lazy.Bounds | None  # the shortcut's


def _plan(view: View, seen: Sightings, config: Array, intervals: Array) -> tuple[Array, Array]:
    """One configuration's optimistic value and plausible actions `[H, A, L]`. Neither shrinks as `intervals` widen."""
    expect, available = view.expectation(config), view.packed.available
    reward = (*intervals, view.reward_in(config))

    def step(later: tuple[Array, ...], number: Array) -> tuple[tuple[Array, ...], Array]:
        backups = planning.backups(expect, reward, later)
        q_low, q_up, q = lax.optimization_barrier(backups)  # or XLA recomputes them at each use
        low, up = planning.best(q_low, available), planning.best(q_up, available)
        unrefuted = at(seen.plausible, config, number)
        predicted = q_up >= low[None] - view.tolerance
        plausible = jnp.where((predicted & unrefuted).any(0, keepdims=True), predicted & unrefuted, unrefuted)
        return (low, up, best_of(q, predicted, unrefuted)), plausible

    end: tuple[Array, ...] = (jnp.zeros_like(view.packed.initial),) * 3
    (_, _, values), plausible = lax.scan(step, end, jnp.arange(view.horizon), reverse=True)
    return view.from_start(values), plausible


@dataclasses.dataclass(frozen=True, kw_only=True)
class RfOCL(Optimist):
    """Reward-feedback optimistic configuration learning (Ramponi, Metelli, Concetti and Restelli, 2021).

    It keeps a confidence interval for the agent's reward, and in cells that it has not observed drops every action
    whose highest possible value for the agent is below another's lowest. The published radius is ours at σ = 1/2.

    `sigma` is the deviation that the intervals assume, in the units of the agent's reward; by default the declared
    noise. With `cap_with_ucb`, the index is the smaller of the optimistic value and `UCB1(c=c)`'s index.
    """

    sigma: float | None = None

    feedback: ClassVar = "reward"
    native: ClassVar = True
    same_start: ClassVar = True
    traced: ClassVar = ("c", "sigma")

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.optional_number("sigma", self.sigma)

    def init(self, view: View, key: Array) -> State:
        observations = rewards.no_observations(view)
        intervals = self._intervals(view, observations, jnp.int32(1))
        return State(nothing_seen(view), self._no_returns(view), observations, intervals, None)

    def select(self, view: View, state: State, key: Array) -> Array:
        return choose(view, self.inspect(view, state)["index"])

    def update(self, view: View, state: State, episode: Episode, key: Array) -> State:
        observations = rewards.add_observations(view, state.observations, episode)
        intervals = self._intervals(view, observations, episode.number + 1)
        return State(
            observe(view, state.seen, episode), self._add_return(state, episode), observations, intervals, state.bounds
        )

    def inspect(self, view: View, state: State) -> dict[str, Array]:
        values, plausible = view.over_configs(lambda config: _plan(view, state.seen, config, state.intervals))
        ends = view.unpadded(state.intervals)
        low, high = ends if view.rewards_per_action else ends[..., 0]
        index = self._capped(view, state, values)
        return {"index": index, "plausible": view.unpadded(plausible), "reward_low": low, "reward_high": high}

    def shortcut(self, view: View) -> Any:
        # Under vmap every seed would wait for the longest search, so one product over all configurations serves better.
        return self if view.batched else LazyRfOCL(**vars(self))

    def _intervals(self, view: View, observations: rewards.Observations, episode: Array) -> Array:
        sigma = setting_or(self.sigma, view.agent_unit, view.reward_noise)
        return rewards.confidence_intervals(view, observations, sigma, episode)


class LazyRfOCL(RfOCL):
    """RfOCL's choices, planning only the configurations that could win. `lazy` has the argument."""

    def init(self, view: View, key: Array) -> State:
        state = super().init(view, key)
        choice = super().select(view, state, key)
        return state._replace(bounds=lazy.no_bounds(view, state.intervals)._replace(choice=choice))

    def select(self, view: View, state: Any, key: Array) -> Array:
        return state.bounds.choice

    def update(self, view: View, state: Any, episode: Episode, key: Array) -> State:
        state = super().update(view, state, episode, key)
        seen = state.seen
        bounds = lazy.decide(
            view,
            state.bounds,
            lambda config, intervals: _plan(view, seen, config, intervals)[0],
            state.intervals,
            played=episode.config,
            news=seen.news > 0,
            cap=self._cap(view, state),
        )
        return state._replace(bounds=bounds)
