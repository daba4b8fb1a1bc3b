"""What is known about UCB1, AfOCL and RfOCL: their regrets, their invariants and their bound."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import nconf_jax as nc
from nconf_jax.domains import gridworld, marketplace, student_teacher
from tests import cases
from tests.cases import PUBLISHED, name_of, simulate

ROUNDING = 2e-5  # of a float32 index, in the units of these problems
BOTH_SHAPES = pytest.mark.parametrize("make", [cases.plain, cases.rich], ids=name_of)


@pytest.mark.parametrize(
    ("problem", "episodes", "best", "value", "means", "errors"),
    [  # Final regrets and their standard errors, from experiments/baselines/numba_loops.py
        (gridworld(10), 3000, 6, 2.595080, (2566, 18.7, 15.0), (3, 0.2, 0.2)),
        (gridworld(30), 3000, 20, 2.738929, (3488, 68.1, 40.4), (2, 0.5, 0.5)),
        (gridworld(100), 3000, 68, 2.720795, (3735, 240.5, 87.1), (1, 0.9, 1.1)),
        (gridworld(3, slip=0), 1000, 1, 1.996094, (463, 3.0, 3.0), (1, 0.01, 0.01)),
        (student_teacher(100, seed=1), 4000, 16, 1.459008, (2534, 1072, 295), (1, 2, 1)),
        (marketplace(30, seed=0), 4000, 5, 4.268345, (4634, 706, 309), (1, 3, 7)),
    ],
    ids=["gridworld-10", "gridworld-30", "gridworld-100", "gridworld-3", "student_teacher", "marketplace"],
)
def test_reference_regrets(problem, episodes, best, value, means, errors):
    results = simulate(problem, PUBLISHED, episodes, seeds=64)
    assert (results["gap"].values.argmin(), results["value"].values.max().round(6)) == (best, value)
    final = results["regret"].values[..., -1]
    error = np.hypot(errors, final.std(1, ddof=1) / np.sqrt(64))
    assert (np.abs(final.mean(1) - means) < 4 * error).all(), final.mean(1)


@BOTH_SHAPES
@pytest.mark.parametrize("seed", range(8))
def test_afocls_index_never_rises_and_never_falls_below_the_value(make, seed):
    problem = make(seed)
    results = simulate(problem, nc.AfOCL(), 120, 3, record=["index", "plausible"])
    assert (results["index"].diff("episode") <= 0).all()
    assert (results["index"] >= results["value"] - ROUNDING).all()
    assert (results["plausible"].values >= nc.solve(problem).policy).all()
    assert results["regret"].max() <= nc.describe(problem).afocl_bound


def afocl_indices(problem, run):
    """AfOCL's index before each episode `[K, M]`, on another learner's history."""
    plausible = np.tile(problem.available, (run.sizes["episode"], problem.num_configs, problem.horizon, 1, 1))
    history = zip(*(run[name].values for name in ("choice", "state", "action")), strict=True)
    for k, (config, states, actions) in enumerate(history):
        plausible[k + 1 :, config, np.arange(problem.horizon), states] = np.eye(problem.num_actions)[actions]
    values = nc.planning.optimistic_values(problem.transitions, problem.configurator_reward, plausible)
    return np.asarray(values)[:, :, 0] @ problem.initial


@BOTH_SHAPES
def test_rfocls_index_lies_between_the_value_and_afocls_while_its_intervals_hold(make):
    record, pruned = ["reward_low", "reward_high", "index"], []
    for problem in map(make, range(8)):
        run = simulate(problem, nc.RfOCL(), 120, reward_noise=0.01, record=record, trajectories=True).squeeze()
        low, high, index = (run[name].values for name in record)
        assert ((low - 1e-6 <= problem.agent_reward) & (problem.agent_reward <= high + 1e-6)).all()
        ceiling = afocl_indices(problem, run)
        assert ((run["value"].values - ROUNDING <= index) & (index <= ceiling + ROUNDING)).all()
        pruned.append((index < ceiling - 0.01).any())
    assert np.mean(pruned) > 0.5


@pytest.mark.parametrize(("noise", "sigma"), [(0.1, 0.1), ("bernoulli", 3.5 / 2)])
def test_rfocls_intervals_in_the_users_units(noise, sigma):
    episodes, record = 10_000, ["reward_low", "reward_high"]
    run = simulate(cases.rich(), nc.RfOCL(), episodes, reward_noise=noise, trajectories=True).squeeze()
    last = simulate(cases.rich(), nc.RfOCL(), episodes, reward_noise=noise, record=record, record_episodes=[]).squeeze()
    states, actions, rewards = (run[name].values[:-1] for name in ("state", "action", "observed_reward"))
    for state, action in np.ndindex(19, 3):
        seen, ends = rewards[(states == state) & (actions == action)], np.array([-2.5, 1])
        if len(seen):
            radius = 2 * sigma * np.sqrt(np.log(19 * 3 * 5 * episodes**3) / len(seen))
            ends = np.clip(seen.mean() + np.array([-radius, radius]), *ends)
        assert_allclose([last[name][state, action] for name in record], ends, atol=2e-6)


@pytest.mark.parametrize("arrays", [cases.plain_arrays, cases.rich_arrays], ids=name_of)
@pytest.mark.parametrize(("factor", "shift"), [(1e6, 0), (1, 1000), (1e-6, 0), (3, -1000)])
def test_units_change_no_choice(arrays, factor, shift):
    def run(given, factor, shift):
        names = given.keys() & {"agent_reward", "configurator_reward", "agent_reward_range"}
        problem = nc.Problem.from_arrays(**given | {name: np.array(given[name]) * factor + shift for name in names})
        tuned = {"c": nc.UCB1(c=0.5 * factor), "sigma": nc.RfOCL(sigma=0.003 * factor)}
        return simulate(problem, {str(x): x for x in PUBLISHED} | tuned, 300, 4, reward_noise=0.01 * factor)

    for seed in range(3):
        before, after = run(arrays(seed), 1, 0), run(arrays(seed), factor, shift)
        assert_array_equal(after["choice"], before["choice"])
        assert_allclose(after["regret"], factor * before["regret"], rtol=1e-9)


def test_units_settle_none_of_gridworlds_ties():
    problem = gridworld(10)
    rewards = (problem.agent_reward * 0.1 + 1000, problem.configurator_reward * 1e6 + 1000)
    moved = nc.Problem.from_arrays(problem.transitions, *rewards, problem.initial, problem.horizon)
    assert_array_equal(nc.solve(moved).policy, nc.solve(problem).policy)
    assert_array_equal(
        simulate(moved, PUBLISHED, 500, 8, reward_noise=0.01)["choice"], simulate(problem, PUBLISHED, 500, 8)["choice"]
    )


def test_ucb1_plays_each_configuration_once_first():
    assert simulate(cases.plain(), nc.UCB1(), 6)["choice"].values.ravel().tolist() == list(range(6))


@pytest.mark.parametrize("learner", [nc.AfOCL(), nc.RfOCL()], ids=name_of)
def test_contradictions_are_counted(learner):
    results = simulate(cases.plain(), learner, 100, 2, agent=nc.agents.EpsilonGreedy(0.3), trajectories=True)
    for seed in range(2):
        run, last, changes = results.isel(learner=0, seed=seed), {}, 0
        for (k, step), action in np.ndenumerate(run["action"].values):
            cell = (run["choice"].values[k], step, run["state"].values[k, step])
            changes += last.get(cell, action) != action
            last[cell] = action
        assert run["contradictions"] == changes > 0
    assert nc.summarize(results)["contradictions"].item() == results["contradictions"].mean()


@pytest.mark.parametrize(
    ("learner", "settings", "message"),
    [
        (nc.UCB1, {"c": -1}, "c must be a finite number of at least 0"),
        (nc.RfOCL, {"sigma": np.nan}, "sigma must be a finite number"),
        (nc.AfOCL, {"c": 1}, "needs cap_with_ucb=True"),
        (nc.AfOCL, {"cap_with_ucb": "no"}, "cap_with_ucb must be True or False"),
    ],
)
def test_bad_settings(learner, settings, message):
    with pytest.raises(ValueError, match=message):
        learner(**settings)
