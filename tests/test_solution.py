import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import nconf_jax as nc
from nconf_jax.agents import BestResponse
from tests import brute_force, cases

TIES = ("pessimistic", "optimistic", "first")


@pytest.mark.parametrize("per_action", [False, True])
@pytest.mark.parametrize("ties", TIES)
def test_solve_matches_enumeration(ties, per_action):
    for seed in range(15):
        problem = brute_force.tiny_problem(seed, per_action)
        truth = nc.solve(problem, BestResponse(ties))
        answers = [brute_force.best_response(problem, config, ties) for config in range(problem.num_configs)]
        actions, agent_values, values = map(np.array, zip(*answers, strict=True))
        assert_array_equal(truth.policy, np.eye(2)[actions])
        assert_allclose(truth.values, values, atol=1e-12)
        assert_allclose(truth.agent_values, agent_values, atol=1e-12)
        assert_allclose(truth.gaps, values.max() - values, atol=1e-12)
        assert truth.best == values.round(9).argmax()
        assert truth.cooperative_best == agent_values.round(9).argmax()


@pytest.mark.parametrize("per_action", [False, True])
def test_the_enumerated_problems_tell_the_tie_rules_apart(per_action):
    problems = [brute_force.tiny_problem(seed, per_action) for seed in range(15)]
    worst, best, first = (sum(nc.solve(p, BestResponse(ties)).values.sum() for p in problems) for ties in TIES)
    assert worst + 0.1 < first < best - 0.1


def test_putermans_inventory():
    transitions, reward, available = brute_force.inventory()
    for stock, value in enumerate(brute_force.INVENTORY_VALUES):
        problem = nc.Problem.from_arrays([transitions], reward, reward, np.eye(4)[stock], 3, available=available)
        truth = nc.solve(problem)
        assert_allclose([truth.agent_values, truth.values], value, rtol=1e-14)
        assert truth.policy[0, 0].argmax(-1).tolist() == brute_force.INVENTORY_ORDERS


@pytest.mark.parametrize("per_action", [False, True])
@pytest.mark.parametrize("ties", TIES)
def test_float32_rounding_settles_no_tie(ties, per_action):
    for seed in range(15):
        exact = brute_force.tiny_problem(seed, per_action)
        arrays = (exact.transitions, exact.agent_reward, exact.configurator_reward, exact.initial)
        rounded = nc.Problem.from_arrays(*(a.astype(np.float32) for a in arrays), 3, available=exact.available)
        assert_array_equal(*(nc.solve(problem, BestResponse(ties)).policy for problem in (rounded, exact)))


def test_a_float32_start_leaves_tied_configurations_tied():
    initial = np.array([0.1, 0.2, 0.3, 0.4], np.float32)
    reward = np.array([[1, 1, 0, 0], [0, 0, 1, 0]])[..., None]
    problem = nc.Problem.from_arrays(np.full((2, 4, 1, 4), 0.25), np.zeros(4), reward, initial, 1)
    assert nc.solve(problem).gaps.tolist() == [0, 0]


def test_the_tie_tolerance_can_be_set():
    def value(**tolerance):
        problem = nc.Problem.from_arrays(
            np.ones((1, 1, 2, 1)), [[1, 0.999]], [[5, 2]], [1], 1, agent_reward_range=(0, 1), **tolerance
        )
        return nc.solve(problem).values[0]

    assert (value(), value(tie_tolerance=0.01)) == (5, 2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["gridworld"], "problem must be a Problem"),
        ([cases.plain(), BestResponse], "agent must be an agent"),
        ([cases.plain(), "softmax"], "agent must be an agent"),
        ([cases.plain(horizon=10**12)], "the agent's policy needs about .* GB"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(ValueError, match=message):
        nc.solve(*arguments)
