"""RewardSampling and InverseRL."""

import jax
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import nconf_jax as nc
from nconf_jax.domains import gridworld
from nconf_jax.learners import View, sampling
from tests import cases
from tests.cases import name_of, simulate
from tests.learners import replays

ROUNDING = 5e-5  # of a float32 value and the learners' tolerance, in the units of these problems
BOTH = pytest.mark.parametrize("learner", [nc.RewardSampling(), nc.InverseRL()], ids=name_of)


def final_regrets(*arguments, **options):  # [learner, seed]
    return simulate(*arguments, **options)["regret"].values[..., -1]


@pytest.mark.parametrize("make", [cases.plain, cases.tied, cases.rich], ids=name_of)
def test_the_true_reward_gives_the_values_of_an_agent_that_breaks_ties_kindly(make):
    problem = make()
    view = View.of(problem, 0.1, batched=False)
    reward = np.pad(problem.scaled_agent_reward.T, [(0, 0), (0, -problem.num_states % 16)]).astype("f")
    values, _ = values_under(view, reward)
    truth = nc.solve(problem, nc.agents.BestResponse(ties="optimistic"))
    assert_allclose(problem.configurator_scale.restore(values, problem.horizon), truth.values, atol=ROUNDING)


@jax.jit
def values_under(view, reward):
    return sampling.best_under(view, sampling.no_history(view), reward)


@BOTH
@pytest.mark.parametrize("make", [cases.plain, cases.rich], ids=name_of)
def test_a_configuration_that_is_proved_worse_is_never_played(learner, make):
    proved = 0
    for problem in map(make, range(6)):
        run = simulate(problem, learner, 100, record=["index", "plausible"], trajectories=True).squeeze()
        counts = replays.action_counts(problem, run)
        plausible = np.where(counts.any(-1, keepdims=True), counts > 0, problem.available)
        assert_array_equal(run["plausible"], plausible)
        least, most = (replays.extreme_values(problem, plausible, pick) for pick in (np.nanmin, np.nanmax))
        worse, index, played = most < least.max(1, keepdims=True) - ROUNDING, run["index"].values, run["choice"].values
        assert not worse[np.arange(100), played].any()
        assert ((least - ROUNDING <= index) & (index <= most + ROUNDING)).all()
        assert_allclose(index[np.arange(100), played], index.max(1), atol=ROUNDING)
        proved += worse.sum()
    assert proved > 0


def test_without_noise_a_draw_is_the_truth_once_every_state_is_seen():
    for problem in map(cases.plain, range(4)):
        run = simulate(problem, nc.RewardSampling(), 60, reward_noise=0, record=["index"], trajectories=True).squeeze()
        assert len(np.unique(run["state"][:40])) == problem.num_states
        assert_allclose(run["index"][-1], run["value"], atol=ROUNDING)


def test_patience_keeps_a_draw():
    def redraws(patience):
        learner = nc.RewardSampling(patience=patience, sigma=100)
        index = simulate(cases.rich(), learner, 800, record=["index"], record_episodes=range(700, 800))["index"]
        return (index.diff("episode") != 0).any("config").mean()

    assert redraws(0) > 0.95
    assert redraws(100) < 0.5


@pytest.mark.parametrize("noise", [0, "bernoulli"])
def test_reward_sampling_learns_under_any_noise(noise):
    for problem in map(cases.plain, range(3)):
        results = simulate(problem, nc.RewardSampling(), 1000, 4, reward_noise=noise)
        assert (results["gap"][results["choice"].isel(episode=slice(900, None))] == 0).mean() > 0.95


def test_they_pay_a_fraction_of_their_rivals_regret_on_gridworld():
    learners = [nc.RewardSampling(), nc.RfOCL(), nc.InverseRL(), nc.AfOCL()]
    sampled, rfocl, inverse, afocl = final_regrets(gridworld(100), learners, 1000, 8).mean(1)
    assert sampled < min(30, rfocl / 3)
    assert inverse < afocl / 3


@BOTH
def test_no_seed_is_left_on_a_wrong_configuration(learner):
    for problem in map(cases.plain, range(6)):
        results = simulate(problem, learner, 2000, 4)
        assert_array_equal(results["gap"][results["plays"].argmax("config")], 0)


@pytest.mark.parametrize("agent", [nc.agents.Softmax(0.1), nc.agents.EpsilonGreedy(0.1)], ids=name_of)
def test_inverse_rl_beats_thompson_against_a_stochastic_agent(agent):
    learners = [nc.InverseRL(), nc.Thompson()]
    inverse, bandit = sum(final_regrets(cases.plain(seed), learners, 1000, 4, agent=agent).mean(1) for seed in range(4))
    assert inverse < bandit
