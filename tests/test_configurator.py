import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import nconf_jax as nc
from tests import cases
from tests.cases import name_of, simulate
from tests.learners import replays


def configurator_for(learner, problem, **options):
    known = (problem.transitions, problem.configurator_reward, problem.initial, problem.horizon)
    ranges = {"agent_reward_range": problem.agent_reward_range, "rewards_per_action": problem.agent_reward.ndim == 2}
    return nc.Configurator(learner, *known, available=problem.available, **ranges | options)


@pytest.mark.parametrize(
    ("learner", "noise"),
    [
        (nc.RfOCL(), 0.02),
        (nc.RewardSampling(), 0.3),
        (nc.RewardSampling(), "bernoulli"),
        (nc.InverseRL(steps=2), 0.1),  # a long fit magnifies rounding
        (nc.StochasticOCL(bonus="pooled"), 0.1),
        (nc.KLUCB(c=3), 0.1),
    ],
    ids=name_of,
)
def test_it_proposes_what_a_simulation_played(learner, noise):
    problem = cases.plain() if noise == "bernoulli" else cases.rich()
    run = simulate(problem, learner, 40, [7], reward_noise=noise, record=["index"], trajectories=True).squeeze()
    configurator = configurator_for(learner, problem, reward_noise=noise, seed=7)
    rewards = run["observed_reward"].values if "observed_reward" in run else [None] * 40
    for index, *episode in zip(run["index"].values, *replays.history(run), rewards, strict=True):
        assert configurator.propose() == configurator.propose() == episode[0]
        assert_allclose(configurator.indices, index, atol=1e-4)
        configurator.observe(*episode)
    assert configurator.episodes == 40


def test_it_draws_as_a_simulation_does():
    run = simulate(cases.rich(), nc.EXP3(), 40, [7], trajectories=True).squeeze()
    configurator = configurator_for(nc.EXP3(), cases.rich(), seed=7)
    for episode in zip(*replays.history(run), strict=True):
        assert configurator.propose() == episode[0]
        configurator.observe(*episode)
    for name in ("indices", "plausible"):
        with pytest.raises(ValueError, match="EXP3 does not show"):
            getattr(configurator, name)
    assert configurator.contradictions == 0


@pytest.mark.parametrize("learner", [nc.AfOCL(), nc.InverseRL()], ids=name_of)
def test_it_learns_from_a_log_that_it_did_not_choose(learner):
    problem = cases.rich()
    log = simulate(problem, nc.EXP3(rate=0), 300, trajectories=True).squeeze()
    configurator = configurator_for(learner, problem)
    for episode in list(zip(*replays.history(log), strict=True))[:-1]:
        configurator.observe(*episode)
    counts = replays.action_counts(problem, log)[-1]
    plausible = np.where(counts.any(-1, keepdims=True), counts > 0, problem.available)
    assert_array_equal(configurator.plausible, plausible)
    least, most = (replays.extreme_values(problem, plausible, pick) for pick in (np.nanmin, np.nanmax))
    assert ((least - 1e-4 <= configurator.indices) & (configurator.indices <= most + 1e-4)).all()
    assert configurator.propose() == nc.solve(problem).best


def shop(learner=None, **changes):
    """The aisle can be reached only when it is open, and nobody waits in it."""
    door, aisle = np.eye(2)
    arguments = {
        "transitions": [[[door, aisle], [aisle, door]], [[door, door], [aisle, door]]],
        "configurator_reward": [10, 30],
        "initial": door,
        "horizon": 3,
        "available": [[True, True], [False, True]],
        "agent_reward_range": (-1, 1),
        "state_names": ["door", "aisle"],
        "action_names": ["wait", "walk"],
        "config_names": ["open", "shut"],
    }
    return nc.Configurator(learner or nc.RfOCL(), **arguments | changes)


VISIT = {"config": "open", "states": ["door", "door", "door"], "actions": ["wait", "wait", "walk"], "rewards": [0] * 3}


def test_names_stand_for_numbers():
    named, numbered = shop(), shop()
    assert named.indices.tolist() == [50, 30]
    named.observe(**VISIT)
    numbered.observe(0, np.zeros(3, int), (0, 0, 1), np.zeros(3))
    assert named.indices.tolist() == numbered.indices.tolist() == [30, 30]
    assert_array_equal(named.plausible, numbered.plausible)
    assert named.plausible[0, :, 0].tolist() == [[True, False], [True, False], [False, True]]


def test_another_action_in_a_cell_is_counted_and_not_refused():
    configurator = shop()
    configurator.observe(**VISIT)
    configurator.observe(**VISIT | {"states": ["door", "door", "aisle"], "actions": ["wait", "walk", "walk"]})
    assert configurator.contradictions == 1


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"states": [1, 0, 0]}, "step 1 is impossible: the start never leads to state 'aisle'"),
        ({"states": [0, 0, 1]}, "step 3 is impossible: action 'wait' in state 'door' never leads to state 'aisle'"),
        ({"config": 1, "states": [0, 1, 0], "actions": [1, 1, 1]}, "step 2 is impossible: .* configuration 'shut'"),
        ({"states": [0, 1, 1], "actions": [1, 0, 1]}, "step 2 is impossible: action 'wait' is not available in"),
        ({"states": [0, 2, 0]}, "step 2 of states must be a whole number from 0 to 1, not 2"),
        ({"actions": [0, 0, -1]}, "step 3 of actions must be a whole number from 0 to 1, not -1"),
        ({"actions": [0, 0.5, 0]}, "step 2 of actions must be a whole number"),
        ({"states": ["door", "dor", "door"]}, "step 2 of states must be one of door, aisle.*did you mean 'door'"),
        ({"states": [0, 0, 0, 1]}, "states must list 3 entries"),
        ({"actions": "run"}, "actions must list 3 entries"),
        ({"actions": None}, "actions must list 3 entries"),
        ({"config": 2}, "config must be a whole number from 0 to 1"),
        ({"config": "ajar"}, "config must be one of open, shut"),
        ({"rewards": None}, "observe needs rewards"),
        ({"rewards": [0, 0]}, r"rewards must have shape \[H\]"),
        ({"rewards": [0, np.nan, 0]}, "step 2 of rewards is nan"),
        ({"rewards": [0, 0, -np.inf]}, "step 3 of rewards is -inf"),
    ],
)
def test_a_bad_episode_is_refused_and_changes_nothing(changes, message):
    configurator, untouched = shop(nc.RewardSampling()), shop(nc.RewardSampling())
    with pytest.raises(ValueError, match=message):
        configurator.observe(**VISIT | changes)
    assert configurator.episodes == 0
    for _ in range(2):
        assert_array_equal(configurator.plausible, untouched.plausible)
        assert_array_equal(configurator.indices, untouched.indices)
        configurator.observe(**VISIT)
        untouched.observe(**VISIT)


def test_without_names_a_refusal_gives_numbers():
    with pytest.raises(ValueError, match="step 2 is impossible: action 0 in state 0 never leads to state 1 in conf"):
        shop(state_names=None, action_names=None, config_names=None).observe(0, [0, 1, 0], [0, 1, 0], [0, 0, 0])


def test_a_nan_index_is_named():
    class Lost(nc.AfOCL):
        def select(self, view, state, key):
            return nc.learners.choose(view, np.nan * view.initial)

    with pytest.raises(ValueError, match=r"chose configuration 2, .* if an index is NaN"):
        shop(Lost()).propose()


@pytest.mark.parametrize("noise", [0, "bernoulli"])
def test_only_gaussian_noise_explains_a_reward_outside_the_range(noise):
    outside = VISIT | {"rewards": [-1, 1, 1.2]}
    shop().observe(**outside)
    with pytest.raises(ValueError, match=r"step 3 of rewards is 1\.2, which agent_reward_range and reward_noise rule"):
        shop(reward_noise=noise).observe(**outside)
    shop(reward_noise=noise, agent_reward_range=(1000, 1000.2)).observe(**VISIT | {"rewards": np.float32([1000.2] * 3)})


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"learner": nc.AfOCL}, r"write AfOCL\(\)"),
        ({"agent_reward_range": None}, "RfOCL learns from the agent's rewards, so it needs agent_reward_range"),
        ({"agent_reward_range": (1, 0)}, "agent_reward_range must be two finite numbers"),
        ({"transitions": np.eye(2)}, r"transitions must have shape \[M, S, A, S\]"),
        ({"reward_noise": -1}, "reward_noise must be a finite number"),
        ({"rewards_per_action": "yes"}, "rewards_per_action must be True or False"),
        ({"seed": -1}, "seed must be a whole number"),
    ],
)
def test_bad_arguments(changes, message):
    with pytest.raises(ValueError, match=message):
        shop(**changes)
