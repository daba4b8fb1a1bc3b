"""Every choice of the published learners, on both paths, against the float64 replay."""

import dataclasses

import numpy as np
import pytest

import nconf_jax as nc
from nconf_jax import reference
from tests import cases
from tests.cases import BATCHED, PUBLISHED, BatchedAfOCL, BatchedRfOCL, BatchedUCB1, name_of, simulate

EPISODES = 200
QUIET = 0.01  # noise at which RfOCL prunes early, even with a reward to learn for every state and action


def runs_of(problem, learner, seeds=2, reward_noise=QUIET, **options):
    results = simulate(problem, learner, EPISODES, seeds, reward_noise=reward_noise, trajectories=True, **options)
    return [results.isel(learner=0, seed=seed) for seed in range(seeds)]


def assert_confirmed(problem, learner, **options):
    for run in runs_of(problem, learner, **options):
        assert reference.unexplained_choices(problem, learner, run) == []


@pytest.mark.parametrize("make", [cases.plain, cases.rich, cases.tied], ids=name_of)
@pytest.mark.parametrize("learner", PUBLISHED + BATCHED, ids=name_of)
def test_the_replay_confirms_every_choice(learner, make):
    for seed, noise in enumerate([QUIET, QUIET, 0, 0.1]):
        assert_confirmed(make(seed), learner, reward_noise=noise)


@pytest.mark.parametrize(
    ("learner", "options"),
    [
        (nc.UCB1(c=0.3), {}),
        (BatchedUCB1(c=0), {}),
        (nc.RfOCL(sigma=0.03), {}),
        (nc.RfOCL(sigma=0.01), {"reward_noise": 2}),
        (BatchedRfOCL(sigma=0.01), {"reward_noise": 2}),
        (nc.RfOCL(sigma=0.02), {"reward_noise": "bernoulli"}),
        (BatchedRfOCL(sigma=0.02), {"reward_noise": "bernoulli"}),
        (nc.AfOCL(cap_with_ucb=True, c=0.2), {}),
        (nc.RfOCL(cap_with_ucb=True, c=0.2), {}),
        (nc.RfOCL(cap_with_ucb=True), {}),
        (BatchedAfOCL(cap_with_ucb=True, c=0.2), {}),
        (BatchedRfOCL(cap_with_ucb=True, c=0.2), {}),
    ],
    ids=str,
)
def test_every_option(learner, options):
    for seed in range(3):
        assert_confirmed(cases.rich(seed), learner, **options)


@pytest.mark.parametrize("learner", PUBLISHED, ids=name_of)
def test_a_stochastic_agent(learner):
    assert_confirmed(cases.plain(), learner, agent=nc.agents.EpsilonGreedy(0.3))


@pytest.mark.parametrize("learner", [*PUBLISHED, BatchedRfOCL()], ids=name_of)
def test_recorded_indices_lie_in_the_replays_brackets_which_are_narrow(learner):
    problem = cases.rich()
    (run,) = runs_of(problem, learner, seeds=1, record=["index"])
    brackets = np.array(list(reference.index_brackets(problem, learner, run))).swapaxes(0, 1)
    reward = problem.configurator_reward
    least, most = brackets * np.ptp(reward) + problem.horizon * reward.min()
    assert ((least - 1e-4 <= run["index"]) & (run["index"] <= most + 1e-4)).all()
    assert (least == most).mean() > 0.99


@pytest.mark.parametrize("learner", PUBLISHED, ids=name_of)
def test_the_replay_notices_one_changed_choice(learner):
    problem = cases.rich()
    (run,) = runs_of(problem, learner, seeds=1)
    run["choice"][50] = (run["choice"][50] + 1) % problem.num_configs
    assert reference.unexplained_choices(problem, learner, run)[0] == 51


@pytest.mark.parametrize(
    ("played", "claimed"),
    [
        (nc.UCB1(c=1), nc.UCB1(c=1.02)),
        (nc.RfOCL(), nc.RfOCL(sigma=1.2 * QUIET)),
        (nc.RfOCL(), nc.AfOCL()),
        (nc.AfOCL(), nc.AfOCL(cap_with_ucb=True, c=0.2)),
    ],
    ids=str,
)
def test_the_replay_tells_near_relatives_apart(played, claimed):
    runs = ((problem, run) for problem in map(cases.rich, range(4)) for run in runs_of(problem, played))
    assert any(reference.unexplained_choices(problem, claimed, run) for problem, run in runs)


def test_the_replay_notices_a_tie_that_goes_to_the_higher_number():
    problem = cases.tied()
    (run,) = runs_of(problem, nc.AfOCL(), seeds=1)
    run["choice"][0] = run["choice"][0] % 3 + 3
    assert reference.unexplained_choices(problem, nc.AfOCL(), run)[0] == 1


def test_the_replay_refuses_what_it_cannot_follow():
    @dataclasses.dataclass
    class Other:
        pass

    problem = cases.plain()
    (run,) = runs_of(problem, nc.AfOCL(), seeds=1)
    with pytest.raises(ValueError, match="UCB1, AfOCL and RfOCL, not Other"):
        reference.unexplained_choices(problem, Other(), run)
    with pytest.raises(ValueError, match="every episode"):
        reference.unexplained_choices(problem, nc.AfOCL(), run.isel(episode=slice(None, None, 2)))
