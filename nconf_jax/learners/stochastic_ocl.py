"""StochasticOCL: optimism over the action probabilities that the counts have not ruled out."""

import dataclasses
import math
from typing import ClassVar, NamedTuple

import jax.numpy as jnp
from jax import Array, lax

from nconf_jax import checks, planning
from nconf_jax.learners import kl
from nconf_jax.learners.choosing import choose
from nconf_jax.learners.contract import Episode, View
from nconf_jax.learners.counts import add_counts, no_counts, smoothed
from nconf_jax.learners.evaluation import evaluate, occupancy
from nconf_jax.learners.klucb import kl_indices
from nconf_jax.learners.returns import Returns, add_return, no_returns
from nconf_jax.native import at, put, when

_IMAGINED_VISITS = 2


class State(NamedTuple):
    counts: Array  # int32[M, H, A, L]
    returns: Returns
    values: Array  # float32[M]: optimistic, or plug-in under the pooled bonus
    variances: Array  # float32[M], of the plug-in values; 0 without the pooled bonus


def _optimistic_value(view: View, counts: Array, config: Array, level: Array) -> Array:
    """The most that `config` can be worth if each action's chance is within its KL interval at `level`."""
    expect, available, actions = view.expectation(config), view.packed.available, jnp.arange(view.num_actions)
    seen = at(counts, config).astype(jnp.float32)
    visits = jnp.broadcast_to(seen.sum(1, keepdims=True), seen.shape)
    share, budget = seen / jnp.maximum(visits, 1), level / jnp.maximum(visits, 1)
    high = jnp.where(available[None], jnp.where(visits > 0, kl.upper_bound(share, budget), 1), 0)
    low = 1 - kl.upper_bound(1 - share, budget)

    def step(later: Array, bounds: tuple[Array, Array]) -> tuple[Array, None]:
        q = lax.optimization_barrier(planning.backup(expect, view.reward_in(config), later))
        # Every action gets its least chance, and what is left goes to the best actions first.
        least, room = bounds[0], bounds[1] - bounds[0]
        ahead = (q[None] > q[:, None]) | ((q[None] == q[:, None]) & (actions[None] < actions[:, None])[..., None])
        left = 1 - least.sum(0, keepdims=True) - planning.over_actions(jnp.add, jnp.where(ahead, room[None], 0))
        return planning.average(q, least + jnp.clip(left, 0, room)), None

    return view.from_start(lax.scan(step, jnp.zeros_like(view.packed.initial), (low, high), reverse=True)[0])


def _plug_in(view: View, counts: Array, config: Array) -> tuple[Array, Array]:
    """The value of `config` under the smoothed frequencies, and Σ d(h, s)²·Var_π(Q) / (n + 2)."""
    seen = at(counts, config).astype(jnp.float32)
    policy = smoothed(seen, view.uniform_policy[None], _IMAGINED_VISITS)
    value, advantages = evaluate(view, config, policy)
    variances = planning.average(advantages**2, policy) / (seen.sum(1) + _IMAGINED_VISITS)
    return value, (occupancy(view, config, policy) ** 2 * variances).sum()


@dataclasses.dataclass(frozen=True, kw_only=True)
class StochasticOCL:
    """Optimistic configuration learning against any fixed stochastic agent, from its actions.

    With `bonus="kl"`, each action's chance in each cell has a KL confidence interval. The index is the most that a
    configuration can be worth within them, capped by KL-UCB's index. It is an upper bound with high probability.

    With `bonus="pooled"`, it is the plug-in value plus sqrt(2 ln k · Σ d(h, s)²·Var_π(Q) / (n + 2)), where d is the
    occupancy and n the cell's count. That is much tighter, and unproved.
    """

    bonus: str = "kl"

    feedback: ClassVar = "action"
    native: ClassVar = True

    def __post_init__(self) -> None:
        object.__setattr__(self, "bonus", checks.one_of("bonus", self.bonus, ["kl", "pooled"]))

    def init(self, view: View, key: Array) -> State:
        counts = no_counts(view)
        return State(counts, no_returns(view), *view.over_configs(lambda config: self._plan(view, counts, config, 1)))

    def select(self, view: View, state: State, key: Array) -> Array:
        return choose(view, self.inspect(view, state)["index"])

    def update(self, view: View, state: State, episode: Episode, key: Array) -> State:
        counts, config, coming = add_counts(view, state.counts, episode), episode.config, episode.number + 1
        value, variance = self._plan(view, counts, config, coming)
        plans = put(state.values, value, config), put(state.variances, variance, config)
        if self.bonus == "kl":
            doubled = (coming & episode.number) == 0
            plans = when(
                doubled, lambda _: view.over_configs(lambda each: self._plan(view, counts, each, coming)), plans
            )
        return State(counts, add_return(state.returns, episode), *plans)

    def inspect(self, view: View, state: State) -> dict[str, Array]:
        if self.bonus == "kl":
            return {"index": jnp.minimum(state.values, kl_indices(view, state.returns))}
        return {"index": state.values + jnp.sqrt(2 * state.returns.log_episode * state.variances)}

    def _plan(self, view: View, counts: Array, config: Array, episode: Array | int) -> tuple[Array, Array]:
        if self.bonus == "pooled":
            return _plug_in(view, counts, config)
        # ln(2·S·A·H·k), for both ends of every interval. Rounding k up to a power of two leaves the configurations
        # that were not played unchanged, except when k doubles.
        doublings = (32 - lax.clz(jnp.asarray(episode, jnp.int32))).astype(jnp.float32)
        level = math.log(2 * view.num_states * view.num_actions * view.horizon) + math.log(2) * doublings
        return _optimistic_value(view, counts, config, level), jnp.float32(0)
