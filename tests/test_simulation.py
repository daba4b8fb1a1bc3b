import dataclasses
import json

import jax.numpy as jnp
import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

import nconf_jax as nc
from nconf_jax import reference
from tests import cases
from tests.cases import PUBLISHED, simulate


def test_the_dataset_agrees_with_its_choices():
    problem = cases.plain(config_names=list("abcdef"))
    results, truth = simulate(problem, PUBLISHED, 5000, [7, 2]), nc.solve(problem)
    assert results["regret"].dims == results["choice"].dims == ("learner", "seed", "episode")
    assert results["learner"].values.tolist() == ["UCB1", "AfOCL", "RfOCL"]
    assert results["seed"].values.tolist() == [7, 2]
    assert results["config_name"].values.tolist() == list("abcdef")
    assert_array_equal(results["episode"], np.arange(1, 5001))
    assert_array_equal([results["value"], results["gap"]], [truth.values, truth.gaps])
    choice = results["choice"].values
    assert_allclose(results["regret"], truth.gaps[choice].cumsum(-1), rtol=1e-12)
    assert_array_equal(results["plays"], (choice[..., None] == np.arange(6)).sum(-2))
    assert_array_equal(results["last_wrong_episode"], ((truth.gaps[choice] > 0) * np.arange(1, 5001)).max(-1))
    assert_allclose(results["agent_return"], truth.agent_values[choice].mean(-1))


def test_attributes_hold_the_settings():
    attributes = simulate(cases.plain(), {"tuned": nc.UCB1(c=2)}, 5, reward_noise=0.3).attrs
    assert json.loads(attributes["learners"]) == {"tuned": "UCB1(c=2)"}
    assert (attributes["episodes"], attributes["reward_noise"]) == (5, 0.3)
    assert attributes["agent"] == "BestResponse(ties='pessimistic')"
    assert attributes["problem_hash"] == cases.plain().fingerprint
    assert attributes["nconf_jax_version"] == nc.__version__


def test_thinning_drops_episodes_and_nothing_else():
    full = simulate(cases.plain(), PUBLISHED, 12_345, 2, record_episodes=range(1, 12_346))
    thinned = simulate(cases.plain(), PUBLISHED, 12_345, 2)
    assert thinned.sizes["episode"] <= 10_000
    assert thinned["episode"].values[[0, -1]].tolist() == [1, 12_345]
    xr.testing.assert_identical(thinned, full.sel(episode=thinned["episode"]))


def test_named_episodes_keep_their_trajectories_and_indices():
    options = {"trajectories": True, "record": ["index", "plausible"]}
    named = simulate(cases.plain(), PUBLISHED[1:], 60, 2, record_episodes=[40, 1, 2, 40], **options)
    full = simulate(cases.plain(), PUBLISHED[1:], 60, 2, **options)
    xr.testing.assert_identical(named, full.sel(episode=[1, 2, 40, 60]))


@pytest.mark.parametrize("episodes", [10_000, 10_001, 17_999, 18_000, 44_995, 89_990, 10**5, 10**6 + 1, 10**8])
def test_at_most_ten_thousand_episodes_are_recorded(episodes):
    recorded = simulate(cases.plain(), nc.AfOCL(), episodes)["episode"].values
    assert 3000 < len(recorded) <= 10_000
    assert recorded[-1] == episodes
    assert (np.diff(recorded) > 0).all()


@pytest.mark.parametrize("sizes", [{"configs": 1}, {"actions": 1, "states": 1}, {"horizon": 1}], ids=str)
def test_axes_of_size_one(sizes):
    problem = nc.Problem.from_arrays(**cases.rich_arrays(0, **{"states": 3} | sizes))
    results = simulate(problem, PUBLISHED, 40, trajectories=True)
    for row, learner in enumerate(PUBLISHED):
        assert reference.unexplained_choices(problem, learner, results.isel(learner=row, seed=0)) == []
    assert np.isfinite(nc.summarize(results)["regret"]).all()


def test_a_constant_configurator_reward_costs_nothing():
    results = simulate(cases.plain(configurator_reward=[4] * 5), PUBLISHED, 50, 2)
    assert (results["value"] == 16).all()
    assert not results["regret"].any()


def test_a_constant_agent_reward_teaches_rfocl_nothing():
    choice = simulate(cases.plain(agent_reward=[-3] * 5), PUBLISHED[1:], 200, 4)["choice"]
    assert_array_equal(choice.sel(learner="RfOCL"), choice.sel(learner="AfOCL"))


@dataclasses.dataclass(frozen=True)
class Counter:
    """A learner with the three functions alone, which plays 0, 1, 2 and so on, modulo `period`."""

    period: int

    def init(self, view, key):
        return 0

    def select(self, view, state, key):
        return state % self.period

    def update(self, view, state, episode, key):
        return episode.number


def test_three_functions_make_a_learner():
    assert simulate(cases.plain(), Counter(3), 7)["choice"].values.ravel().tolist() == [0, 1, 2, 0, 1, 2, 0]


def test_a_choice_out_of_range_is_reported_not_clamped():
    with pytest.raises(ValueError, match="Counter chose configuration 6 in episode 7 of seed 4"):
        simulate(cases.plain(), Counter(9), 20, [4])


@pytest.mark.parametrize(
    ("feedback", "hidden"),
    [("return", {"states", "actions", "agent_rewards"}), ("action", {"agent_rewards"}), ("reward", set())],
)
def test_a_learner_is_shown_only_the_feedback_that_it_declares(feedback, hidden):
    missing = []

    class Spy(Counter):
        def update(self, view, state, episode, key):
            missing.append({name for name, field in episode._asdict().items() if field is None})
            return jnp.int32(0)

    Spy.feedback = feedback
    simulate(cases.plain(), Spy(1), 1)
    assert missing[-1] == hidden


def test_the_view_does_not_depend_on_the_agents_reward():
    reversed_reward = cases.plain(agent_reward=cases.plain().agent_reward[::-1])
    views = (dataclasses.astuple(nc.learners.View.of(problem, 0.1)) for problem in (cases.plain(), reversed_reward))
    np.testing.assert_equal(*views)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"episodes": 0}, "episodes must be a whole number from 1 to"),
        ({"episodes": 10.5}, "episodes must be a whole number"),
        ({"episodes": 10**10}, "episodes must be a whole number from 1 to"),
        ({"seeds": 0}, "seeds must be a whole number from 1"),
        ({"seeds": []}, "seeds is empty"),
        ({"seeds": [1, 2, 1]}, "seeds holds 1 more than once"),
        ({"seeds": [-1]}, "each of seeds must be a whole number from 0 to 4,294,967,295, not -1"),
        ({"seeds": [2**32 + 5]}, "each of seeds must be"),
        ({"seeds": range(2**32 - 1, 2**32 + 1)}, "each of seeds must be"),
        ({"seeds": "4"}, "seeds must be a whole number"),
        ({"learners": []}, "learners is empty"),
        ({"learners": [nc.UCB1(), nc.UCB1(c=1)]}, "learners holds two labelled 'UCB1'; pass a mapping"),
        ({"learners": nc.UCB1}, r"write UCB1\(\)"),
        ({"learners": "UCB1"}, "'UCB1', which is not a learner"),
        ({"learners": ["AfOCL"]}, r"such as nc\.AfOCL\(\)"),
        ({"learners": {1: nc.UCB1()}}, "labels must be non-empty strings"),
        ({"reward_noise": -0.1}, "reward_noise must be a finite number of at least 0"),
        ({"reward_noise": "bernouli"}, "did you mean 'bernoulli'"),
        ({"record": ["indices"]}, "'indices', which no learner shows; they show index"),
        ({"record": True}, "record must be a list of names"),
        ({"record_episodes": [11]}, "each of record_episodes must be a whole number from 1 to 10"),
        ({"record_episodes": 5}, "record_episodes must be a list"),
        ({"trajectories": "yes"}, "trajectories must be True or False"),
        ({"problem": "gridworld"}, "problem must be a Problem"),
        ({"episodes": 10**4, "seeds": 10**7, "trajectories": True}, r"needs about 10,8\d\d.\d GB of memory"),
    ],
)
def test_bad_arguments(changes, message):
    with pytest.raises(ValueError, match=message):
        simulate(**{"problem": cases.plain(), "learners": nc.UCB1(), "episodes": 10} | changes)


def test_numpy_numbers_and_whole_floats_just_work():
    results = simulate(cases.plain(), iter([nc.UCB1(c=np.float32(1))]), 1e2, np.array([3, 1]), reward_noise=np.int64(0))
    xr.testing.assert_equal(results, simulate(cases.plain(), nc.UCB1(c=1), 100, [3, 1], reward_noise=0))
