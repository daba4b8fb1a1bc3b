"""AfOCL: optimism over the actions that the agent has not ruled out."""

import dataclasses
from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple

import jax.numpy as jnp
from jax import Array, lax

from nconf_jax import planning
from nconf_jax.learners.choosing import choose
from nconf_jax.learners.contract import Episode, View
from nconf_jax.learners.optimism import Optimist
from nconf_jax.learners.returns import Returns
from nconf_jax.learners.sightings import Sightings, nothing_seen, observe
from nconf_jax.native import at, put, when


def _step_back(view: View, config: Array, later: Array, plausible: Array) -> Array:
    """Optimistic values `[L]` one step earlier, over `plausible[A, L]`."""
    expect = planning.packed_expectation(view.packed.transitions, view.num_actions, config)
    return planning.best(planning.backup(expect, view.reward_in(config), later), plausible)


def _plan(view: View, config: Array, plausible_at: Callable[[Array], Array]) -> tuple[Array, Array]:
    """One configuration's optimistic value, and the values `[H, L]` that follow each step."""

    def step(later: Array, number: Array) -> tuple[Array, Array]:
        return _step_back(view, config, later, plausible_at(number)), later

    values, following = lax.scan(step, jnp.zeros_like(view.packed.initial), jnp.arange(view.horizon), reverse=True)
    return view.from_start(values), following


def _plan_all(view: View, seen: Sightings) -> tuple[Array, Array]:
    return view.over_configs(lambda config: _plan(view, config, lambda step: at(seen.plausible, config, step)))


class State(NamedTuple):
    seen: Sightings
    returns: Returns | None


@dataclasses.dataclass(frozen=True, kw_only=True)
class AfOCL(Optimist):
    """Action-feedback optimistic configuration learning (Ramponi, Metelli, Concetti and Restelli, 2021).

    A configuration's index is the most that the configurator could earn there if the agent took only plausible
    actions. Seeing an action leaves it the only plausible one for that configuration, step and state. This
    assumes a fixed, deterministic agent; against any other, a cell keeps the action seen last.

    With `cap_with_ucb`, the index is the smaller of that value and `UCB1(c=c)`'s index.
    """

    feedback: ClassVar = "action"
    native: ClassVar = True
    same_start: ClassVar = True
    traced: ClassVar = ("c",)

    def init(self, view: View, key: Array) -> Any:
        return State(nothing_seen(view), self._no_returns(view))

    def select(self, view: View, state: Any, key: Array) -> Array:
        return choose(view, self._indices(view, state))

    def update(self, view: View, state: Any, episode: Episode, key: Array) -> Any:
        return State(observe(view, state.seen, episode), self._add_return(state, episode))

    def inspect(self, view: View, state: Any) -> dict[str, Array]:
        return {"index": self._indices(view, state), "plausible": view.unpadded(state.seen.plausible)}

    def shortcut(self, view: View) -> "IncrementalAfOCL":
        return IncrementalAfOCL(**vars(self))

    def _indices(self, view: View, state: Any) -> Array:  # float32[M]
        return self._capped(view, state, _plan_all(view, state.seen)[0])


class Plans(NamedTuple):
    values: Array  # float32[M], optimistic
    following: Array  # float32[M, H, L], the optimistic values after each step
    choice: Array  # int32[], the best by `values`


class IncrementalState(NamedTuple):
    seen: Sightings
    returns: Returns | None
    plans: Plans


class IncrementalAfOCL(AfOCL):
    """AfOCL's choices, with only what changed replanned.

    An episode changes the mask of the played configuration alone, and values depend only on later steps. So that
    configuration is replanned from the last step that showed a new action, and nothing is replanned without one.
    """

    def init(self, view: View, key: Array) -> IncrementalState:
        seen = nothing_seen(view)
        values, following = _plan_all(view, seen)
        return IncrementalState(seen, self._no_returns(view), Plans(values, following, choose(view, values)))

    def select(self, view: View, state: IncrementalState, key: Array) -> Array:
        return super().select(view, state, key) if self.cap_with_ucb else state.plans.choice

    def update(self, view: View, state: IncrementalState, episode: Episode, key: Array) -> IncrementalState:
        seen, config = observe(view, state.seen, episode), episode.config

        def step(done: Array, carry: tuple[Array, Array]) -> tuple[Array, Array]:
            (later, following), number = carry, seen.news - 1 - done
            earlier = _step_back(view, config, later, at(seen.plausible, config, number))
            return earlier, put(following, later, config, number)

        def replan(plans: Plans) -> Plans:
            unchanged = at(plans.following, config, seen.news - 1)
            start, following = lax.fori_loop(jnp.int32(0), seen.news, step, (unchanged, plans.following))
            values = put(plans.values, view.from_start(start), config)
            return Plans(values, following, choose(view, values))

        return IncrementalState(seen, self._add_return(state, episode), when(seen.news > 0, replan, state.plans))

    def settled(self, view: View, state: IncrementalState, config: Array, actions: Array) -> Array:
        """Whether `config` is played for good, if the agent always takes `actions[H, S]` there.

        Those actions stay plausible, so the index never falls below their value, and no other index moves while
        `config` is played. If it would be chosen even at that value, it always will be. UCB1's index does move.
        """
        if self.cap_with_ucb:
            return jnp.bool(False)
        actions = jnp.pad(actions, [(0, 0), (0, len(view.packed.initial) - view.num_states)])
        floor, _ = _plan(view, config, lambda step: jnp.arange(view.num_actions)[:, None] == at(actions, step)[None])
        return choose(view, jnp.where(jnp.arange(view.num_configs) == config, floor, state.plans.values)) == config

    def _indices(self, view: View, state: IncrementalState) -> Array:
        return self._capped(view, state, state.plans.values)
