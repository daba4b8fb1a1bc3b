"""InverseRL's model of the agent: soft-optimal for some reward, with occasional lapses into a random action.

It holds `Softmax` (no lapses), `EpsilonGreedy` (very sharp) and `BestResponse` (both).
"""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array, lax

from nconf_jax import planning
from nconf_jax.learners.contract import View


class AgentModel(NamedTuple):
    utility: Array  # float32[R, L], the reward divided by the temperature
    lapse: Array  # float32[], the chance of a random action


def soft_policy(view: View, utility: Array, config: Array) -> Array:  # float32[H, A, L]
    expect, available = view.expectation(config), view.packed.available

    def step(later: Array, _: None) -> tuple[Array, Array]:
        q = lax.optimization_barrier(planning.backup(expect, utility, later))
        return planning.soft_best(q, available), q

    _, q = lax.scan(step, jnp.zeros_like(view.packed.initial), length=view.horizon, reverse=True)
    return planning.softmax(q, available[None])


def with_lapses(view: View, policy: Array, lapse: Array) -> Array:
    return (1 - lapse) * policy + lapse * view.uniform_policy[None]


def gradient(view: View, model: AgentModel, config: Array, weights: Array) -> AgentModel:
    """The gradient of -Σ weights·log(chance of the action), for `weights[H, A, L]` in one configuration.

    It is written out because automatic differentiation through the packed table is several times slower.
    """
    policy = soft_policy(view, model.utility, config)
    # The part of each weight that the soft-optimal policy, and not a lapse, accounts for.
    meant = weights * (1 - model.lapse) * policy / (with_lapses(view, policy, model.lapse) + 1e-30)

    def step(carry: tuple[Array, Array], at_step: tuple[Array, Array]) -> tuple[tuple[Array, Array], None]:
        (by_value, by_reward), (policy, meant) = carry, at_step
        by_q = lax.optimization_barrier(policy * (by_value + planning.over_actions(jnp.add, meant))[None] - meant)
        return (view.flow(config, by_q), by_reward + by_q), None

    (_, by_reward), _ = lax.scan(step, (jnp.zeros_like(policy[0, 0]), jnp.zeros_like(policy[0])), (policy, meant))
    by_lapse = (meant / (1 - model.lapse) - (weights - meant) / model.lapse).sum()
    return AgentModel(by_reward if view.rewards_per_action else by_reward.sum(0, keepdims=True), by_lapse)
