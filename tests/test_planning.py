import jax
import numpy as np
import pytest
from numpy.testing import assert_allclose

from nconf_jax import planning
from tests import brute_force

PROBLEM = brute_force.tiny_problem(2, per_action=True)


def test_putermans_inventory_under_jit():
    transitions, reward, available = brute_force.inventory()
    plan = jax.jit(planning.value_iteration, static_argnums=2)(transitions, reward, 3, available)
    assert_allclose(plan.values[0], brute_force.INVENTORY_VALUES, rtol=1e-6)
    assert plan.action_values[0].argmax(-1).tolist() == brute_force.INVENTORY_ORDERS
    assert (np.isneginf(plan.action_values) == ~available).all()


@pytest.mark.parametrize("wrap", [lambda function: function, jax.vmap], ids=["leading axis", "vmap"])
def test_optimistic_values_are_the_best_over_plausible_policies(wrap):
    plausible = (np.random.default_rng(0).random((4, 3, 3, 2)) < 0.6) & PROBLEM.available
    plausible |= ~plausible.any(-1, keepdims=True) & PROBLEM.available
    values = jax.jit(wrap(planning.optimistic_values))(PROBLEM.transitions, PROBLEM.configurator_reward, plausible)
    for config in range(4):
        policies, (_, returns) = brute_force.every_policy(PROBLEM, config)
        kept = plausible[config, np.arange(3)[:, None], np.arange(3), policies].all((1, 2))
        assert_allclose(values[config], returns[kept].max(0), rtol=1e-6)


def test_policy_evaluation_and_occupancy_match_the_sum_over_trajectories():
    policy = np.random.default_rng(0).random((4, 3, 3, 2)) * PROBLEM.available
    policy /= policy.sum(-1, keepdims=True)
    _, expected = brute_force.expected_returns(PROBLEM, policy)
    values = jax.jit(jax.vmap(planning.policy_evaluation))(PROBLEM.transitions, PROBLEM.configurator_reward, policy)
    assert_allclose(np.asarray(values[:, 0]) @ PROBLEM.initial, expected, rtol=1e-6)
    visits = np.asarray(jax.jit(planning.occupancy)(PROBLEM.transitions, policy, PROBLEM.initial))
    assert_allclose(np.einsum("mhs,mhsa,msa->m", visits, policy, PROBLEM.configurator_reward), expected, rtol=1e-6)


def test_a_return_has_h_rewards():
    assert planning.value_iteration(np.ones((1, 1, 1), int), np.array([2]), horizon=4).values.ravel().tolist() == [
        8,
        6,
        4,
        2,
    ]


@pytest.mark.parametrize("states", [1, 9, 16, 17, 24, 41])
def test_the_packed_table_holds_the_same_model(states):
    random = np.random.default_rng(states)
    transitions = random.dirichlet(np.ones(states), (2, states, 3))
    table, later = planning.pack(transitions), random.random(states + -states % 16, np.float32)
    means = jax.jit(lambda table, later: planning.packed_expectation(table, 3, 1)(later))(table, later)
    assert_allclose(means[:, :states].T, transitions[1] @ later[:states], rtol=1e-6)
    rewards, both = random.random((2, 1, len(later)), np.float32), (later, 1 - later)
    together = jax.jit(lambda table, *x: planning.backups(planning.packed_expectation(table, 3, 1), *x))
    for q, reward, values in zip(together(table, rewards, both), rewards, both, strict=True):
        assert_allclose(q[:, :states].T, reward.T[:states] + transitions[1] @ values[:states], rtol=1e-6)
    assert_allclose(planning.unpack(table, 3)[:, :states, :, :states], transitions, rtol=1e-7)


@pytest.mark.parametrize(("transitions", "reward"), [((2, 3, 3), (3,)), ((3, 2, 3), (2,)), ((3, 2, 3), (2, 3))])
def test_wrong_shapes_are_refused(transitions, reward):
    with pytest.raises(ValueError, match="shape"):
        planning.value_iteration(np.ones(transitions), np.ones(reward), 2)
