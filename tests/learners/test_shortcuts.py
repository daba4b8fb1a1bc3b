"""The shortcuts change no choice."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import nconf_jax as nc
from nconf_jax.engine.tally import Tally
from nconf_jax.learners import View, choose, lazy
from tests import cases
from tests.cases import BatchedAfOCL, name_of, simulate

SHORTENED = [nc.AfOCL(), BatchedAfOCL(), nc.RfOCL()]


def assert_unchanged(problem, learner, episodes=600, seeds=8, **options):
    on, off = (simulate(problem, learner, episodes, seeds, shortcuts=flag, **options) for flag in (True, False))
    for name in off:
        assert_array_equal(on[name], off[name], err_msg=name)


@pytest.mark.parametrize("make", [cases.plain, cases.rich, cases.tied], ids=name_of)
@pytest.mark.parametrize("learner", SHORTENED, ids=name_of)
def test_random_problems(learner, make):
    for seed, noise in enumerate([0.1, 0, 0.01, 1e-5, 0.02, 0, 0.01, 3]):
        assert_unchanged(make(seed), learner, reward_noise=noise)


@pytest.mark.parametrize("make", [cases.plain, cases.rich, cases.tied], ids=name_of)
@pytest.mark.parametrize("sigma", [0, 1e-3, 0.1])
def test_intervals_that_miss_the_truth(make, sigma):
    for seed in range(4):
        assert_unchanged(make(seed), nc.RfOCL(sigma=sigma), reward_noise=2)


@pytest.mark.parametrize("learner", [nc.AfOCL(), nc.RfOCL()], ids=name_of)
def test_a_stochastic_agent(learner):
    for seed, agent in enumerate([nc.agents.EpsilonGreedy(0.01), nc.agents.EpsilonGreedy(0.5), nc.agents.Softmax(0.1)]):
        assert_unchanged(cases.plain(seed), learner, agent=agent)
        assert_unchanged(cases.tied(seed), learner, agent=agent)


@pytest.mark.parametrize("learner", SHORTENED, ids=name_of)
def test_an_agent_that_ignores_its_reward(learner):
    for seed in range(4):
        arbitrary = nc.agents.FixedPolicy(np.eye(3)[np.random.default_rng(seed).integers(3, size=(6, 4, 5))])
        assert_unchanged(cases.plain(seed), learner, agent=arbitrary)
        assert_unchanged(cases.tied(seed), learner, agent=nc.agents.Deceptive())


@pytest.mark.parametrize("kind", [nc.AfOCL, nc.RfOCL])
def test_the_ucb_cap(kind):
    for seed, c in enumerate([0, 0.2, 1, None]):
        assert_unchanged(cases.rich(seed), kind(cap_with_ucb=True, c=c), reward_noise=0.01)


@pytest.mark.parametrize("learner", SHORTENED, ids=name_of)
def test_values_spaced_about_one_tolerance_apart(learner):
    """Here a configuration can tie with its neighbours but not with theirs, so the order of comparisons matters."""
    for seed in range(6):
        arrays = cases.rich_arrays(seed)
        reward = arrays["configurator_reward"][0]
        bonus = np.random.default_rng(seed).permutation(5)[:, None, None] * 0.7e-6 * np.ptp(reward)
        same = np.repeat(arrays["transitions"][:1], 5, 0)
        problem = cases.rich(seed, transitions=same, configurator_reward=reward + bonus)
        assert_unchanged(problem, learner, reward_noise=0.01)


@pytest.mark.parametrize(("slip", "noise"), [(0.1, 0.1), (0.1, 0), (0, 0.1), (0, 0)])
def test_gridworld(slip, noise):
    assert_unchanged(nc.domains.gridworld(10, slip), [nc.AfOCL(), nc.RfOCL()], 1500, 4, reward_noise=noise)


@pytest.mark.parametrize("learner", SHORTENED[:2], ids=name_of)
@pytest.mark.parametrize("make", [cases.plain, cases.tied], ids=name_of)
def test_settled_seeds_are_not_played_out(learner, make, monkeypatch):
    played, add = [], Tally.add
    monkeypatch.setattr(Tally, "add", lambda self, choices: (played.append(choices.size), add(self, choices)))
    results = simulate(make(), learner, 10**6, 4)
    assert (results["plays"].sum("config") == 10**6).all()
    assert sum(played) < 10**5


@pytest.mark.parametrize("jump", [1e-3, 0.004, 0.03, 0.3])
def test_the_lazy_search_on_arbitrary_indices_that_grow_with_the_intervals(jump):
    """Step functions that tie often, intervals that wander, and news that can raise any configuration's index."""
    view, random, steps = View.of(cases.plain(), 0.1, batched=False), np.random.default_rng(0), 20_000
    walks = np.abs((random.normal(0, jump, (steps, 2, 1, 4)).cumsum(0) + random.random((2, 1, 4))) % 2 - 1)
    intervals, played, news = np.sort(walks, 1), random.integers(6, size=steps), random.random(steps) < 0.02
    weights = 20 * random.random((6, 2, 1, 4))
    chosen, expected, certified = _lazy_and_plain(view, weights, intervals, played, news)
    assert_array_equal(chosen, expected)
    assert len(np.unique(expected)) > 3
    assert certified.any()


@jax.jit
def _lazy_and_plain(view, weights, intervals, played, news):
    def step(carry, inputs):
        (bounds, sightings), (ends, elsewhere, new) = carry, inputs
        config = jnp.where(new, elsewhere, jnp.maximum(bounds.choice, 0))
        sightings = sightings.at[config].add(new)

        def index(config, ends):
            reach = (weights[config] * jnp.stack([1 - ends[0], ends[1]])).mean()
            return (jnp.floor(reach) + (3 * sightings[config] + config) % 7) * 0.7 * view.tolerance

        bounds = lazy.decide(view, bounds, index, ends, config, new, None)
        plain = choose(view, jax.vmap(index, (0, None))(jnp.arange(6), ends))
        return (bounds, sightings), (bounds.choice, plain, jnp.isfinite(bounds.inner).all())

    start = lazy.no_bounds(view, intervals[0]), jnp.zeros(6, jnp.int32)
    return jax.lax.scan(step, start, (intervals, played, news))[1]
