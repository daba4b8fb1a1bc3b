"""What holds for every learner that is not in the paper."""

import dataclasses

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import nconf_jax as nc
from nconf_jax.learners import Episode, View
from tests import cases
from tests.cases import simulate

PLANNERS = {
    "RewardSampling": nc.RewardSampling(),
    "InverseRL": nc.InverseRL(),
    "StochasticOCL": nc.StochasticOCL(),
    "pooled": nc.StochasticOCL(bonus="pooled"),
}
LEARNERS = PLANNERS | {"Thompson": nc.Thompson(), "KLUCB": nc.KLUCB(), "EXP3": nc.EXP3()}
SHOWN = {name: ["index"] for name in LEARNERS} | {"Thompson": [], "EXP3": ["probability"]}
EACH = pytest.mark.parametrize("name", LEARNERS)


def of_shape(make=cases.plain_arrays, **sizes):
    return nc.Problem.from_arrays(**make(0, **sizes))


@EACH
def test_one_configuration_and_one_state(name):
    assert_array_equal(simulate(of_shape(configs=1, states=1), LEARNERS[name], 20, 2)["choice"], 0)


@pytest.mark.parametrize("name", PLANNERS)
def test_with_one_action_a_planner_knows_every_value(name):
    results = simulate(of_shape(actions=1), PLANNERS[name], 50, 2, record=["index"])
    assert results["gap"].max() > 0
    assert_array_equal(results["regret"], 0)
    assert np.abs(results["index"] - results["value"]).max(skipna=False) < 1e-5


@EACH
def test_one_step_is_enough_to_learn_from(name):
    results = simulate(of_shape(cases.rich_arrays, states=3, horizon=1), LEARNERS[name], 3000, 4)
    assert (results["regret"].isel(episode=-1) < 0.5 * 3000 * results["gap"].mean()).all()


@EACH
def test_a_constant_reward_for_the_configurator(name):
    shown = SHOWN[name]
    results = simulate(cases.plain(configurator_reward=np.full(5, 7)), LEARNERS[name], 50, 2, record=shown)
    assert_array_equal(results["regret"], 0)
    assert not any(results[entry].isnull().any() for entry in shown)


@pytest.mark.parametrize("name", PLANNERS)
def test_a_constant_reward_for_the_agent(name):
    results = simulate(cases.plain(agent_reward=np.full(5, 7)), PLANNERS[name], 3000, 2)
    assert (results["regret"].isel(episode=-1) < 0.5 * 3000 * results["gap"].mean()).all()


@pytest.mark.parametrize("arrays", [cases.plain_arrays, cases.rich_arrays], ids=cases.name_of)
@pytest.mark.parametrize(("factor", "shift"), [(1e6, 0), (1, 1000), (1e-6, 0)])
def test_units_change_no_choice(arrays, factor, shift):
    def run(given, factor, shift):
        names = given.keys() & {"agent_reward", "configurator_reward", "agent_reward_range"}
        problem = nc.Problem.from_arrays(**given | {name: np.array(given[name]) * factor + shift for name in names})
        tuned = {"sigma": nc.RewardSampling(sigma=0.5 * factor), "prior": nc.Thompson(prior_deviation=2 * factor)}
        return simulate(problem, LEARNERS | tuned, 200, 2, reward_noise=0.1 * factor)

    assert_array_equal(run(arrays(0), factor, shift)["choice"], run(arrays(0), 1, 0)["choice"])


@EACH
def test_the_batched_path_makes_the_same_choices(name):
    learner = nc.InverseRL(steps=2) if name == "InverseRL" else LEARNERS[name]  # a long fit magnifies rounding
    batched = type("Batched", (type(learner),), {})(**dataclasses.asdict(learner))  # `native` is not inherited
    agent, shown = nc.agents.EpsilonGreedy(0.1) if learner.feedback == "action" else None, SHOWN[name]
    results = simulate(cases.rich(), [learner, batched], 30, 3, agent=agent, record=shown)
    assert_array_equal(*results["choice"])
    for entry in shown:
        assert_allclose(*results[entry], atol=1e-3)


@EACH
def test_float64_mode_leaves_the_state_in_float32(name):
    learner, steps, rewards = LEARNERS[name], np.zeros(5, np.int32), np.zeros(5, np.float32)

    def states(view, key):
        state = learner.init(view, key)
        episode = Episode(np.int32(1), learner.select(view, state, key), steps, steps, rewards, rewards)
        return state, learner.update(view, state, jax.tree.map(jnp.asarray, episode), key)

    with jax.enable_x64():
        shapes = jax.eval_shape(states, View.of(cases.rich(), 0.1, batched=False), jax.random.key(0))
    assert {leaf.dtype.name for leaf in jax.tree.leaves(shapes)} <= {"bool", "int8", "int32", "float32"}


@pytest.mark.parametrize(
    ("learner", "settings", "message"),
    [
        (nc.RewardSampling, {"sigma": -1}, "sigma must be a finite number of at least 0"),
        (nc.RewardSampling, {"patience": np.inf}, "patience must be a finite number"),
        (nc.InverseRL, {"patience": -1}, "patience must be a finite number"),
        (nc.InverseRL, {"steps": 0}, "steps must be a whole number from 1"),
        (nc.StochasticOCL, {"bonus": "poled"}, "did you mean 'pooled'"),
        (nc.Thompson, {"prior_deviation": np.nan}, "prior_deviation must be a finite number"),
        (nc.KLUCB, {"c": "3"}, "c must be a finite number"),
        (nc.EXP3, {"rate": -1}, "rate must be a finite number"),
    ],
)
def test_bad_settings(learner, settings, message):
    with pytest.raises(ValueError, match=message):
        learner(**settings)
