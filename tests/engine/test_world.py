"""Episodes follow the model. Counts are compared with their expectations, to within five deviations."""

import numpy as np
import pytest

import nconf_jax as nc
from tests import cases
from tests.cases import simulate


def assert_drawn_from(probabilities, *indices):
    counts = np.zeros(probabilities.shape)
    np.add.at(counts, tuple(np.broadcast_arrays(*indices)), 1)
    expected = counts.sum(-1, keepdims=True) * probabilities
    assert not counts[probabilities == 0].any()
    assert (np.abs(counts - expected) <= 5 * np.sqrt(expected * (1 - probabilities)) + 3).all()


@pytest.mark.parametrize(
    ("problem", "agent"), [(cases.rich(), None), (cases.plain(), nc.agents.Softmax(1))], ids=["best", "softmax"]
)
def test_starts_actions_and_moves(problem, agent):
    results = simulate(problem, nc.UCB1(), 2000, 32, agent=agent, trajectories=True)
    config, states, actions = results["choice"].values[..., None], results["state"].values, results["action"].values
    assert_drawn_from(problem.initial, states[..., 0])
    assert_drawn_from(nc.solve(problem, agent).policy, config, np.arange(problem.horizon), states, actions)
    assert_drawn_from(problem.transitions, config, states[..., :-1], actions[..., :-1], states[..., 1:])
    assert "observed_reward" not in results


def observed_and_true(noise):
    problem = cases.rich()
    results = simulate(problem, nc.RfOCL(), 1000, 16, reward_noise=noise, trajectories=True).isel(learner=0)
    return results["observed_reward"].values, problem.agent_reward[results["state"].values, results["action"].values]


@pytest.mark.parametrize("deviation", [0, 0.4])
def test_gaussian_noise_is_in_the_users_units(deviation):
    noise = np.subtract(*observed_and_true(deviation))
    margin = 5 * deviation / np.sqrt(noise.size) + 1e-6
    assert (noise.mean(), noise.std()) == pytest.approx((0, deviation), abs=margin)


def test_noise_is_independent_between_seeds_episodes_and_steps():
    noise = np.subtract(*observed_and_true(1))
    for axis in range(3):
        assert abs((noise * np.roll(noise, 1, axis)).mean()) < 5 / np.sqrt(noise.size)


def test_bernoulli_feedback_is_an_end_of_the_range_and_unbiased():
    observed, true = observed_and_true("bernoulli")
    assert set(np.unique(observed)) == {-2.5, 1}
    for part in (true < np.median(true), true >= np.median(true)):
        assert abs((observed - true)[part].mean()) < 5 * 1.75 / np.sqrt(part.sum())
