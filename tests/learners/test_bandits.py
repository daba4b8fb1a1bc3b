"""Thompson, KLUCB and EXP3, against their textbook formulas on recorded trajectories."""

import jax
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats

import nconf_jax as nc
from nconf_jax.learners import Episode, View
from nconf_jax.learners.thompson import student_t
from tests import cases
from tests.cases import simulate
from tests.learners import replays

DRAWS = 40_000


@pytest.mark.parametrize("freedom", [1, 2, 5, 30, 1e8])
def test_student_t_has_the_right_quantiles(freedom):
    draws = np.asarray(student_t(jax.random.key(0), np.full(DRAWS, freedom, "f")))
    levels = np.array([0.001, 0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99, 0.999])
    below = (draws[:, None] < stats.t.ppf(levels, freedom)).mean(0)
    assert (np.abs(below - levels) < 4 * np.sqrt(levels * (1 - levels) / DRAWS)).all()


def state_after(learner, view, configs, returns):
    """For `returns[K]` scaled to [0, 1]."""
    key, update = jax.random.key(0), jax.jit(learner.update)
    state = learner.init(view, key)
    for number, (config, mean) in enumerate(zip(configs, returns, strict=True), start=1):
        episode = Episode(np.int32(number), np.int32(config), None, None, np.full(view.horizon, mean, "f"), None)
        state = update(view, state, episode, key)
    return state


def assert_chooses_with(chances, learner, view, state):
    select = jax.jit(jax.vmap(learner.select, (None, None, 0)))
    choices = select(view, state, jax.random.split(jax.random.key(1), DRAWS))
    assert np.sort(chances)[-2] > 0.1
    assert_allclose(np.bincount(choices, minlength=len(chances)) / DRAWS, chances, atol=2 / np.sqrt(DRAWS))


@pytest.mark.parametrize(("setting", "prior"), [(None, np.sqrt(4 / 12)), (3, 1.5)])
def test_thompson_draws_from_the_posterior(setting, prior):
    problem, learner = cases.plain(configurator_reward=[1, 3, 2, 1.5, 2.5]), nc.Thompson(prior_deviation=setting)
    run, view = simulate(problem, learner, 40, trajectories=True).squeeze(), View.of(problem, 0.1)
    configs, returns = run["choice"].values, replays.scaled_returns(problem, run)
    assert_array_equal(configs[:6], range(6))

    state, groups = state_after(learner, view, configs, returns), [4 * returns[configs == i] for i in range(6)]
    plays, mean, variance = np.array([(len(group), group.mean(), group.var()) for group in groups]).T
    assert_allclose(state.scatter.total, plays * variance, atol=1e-5)
    posterior = stats.t(plays, mean, np.sqrt((prior**2 + plays * variance) / plays / plays))
    winners = posterior.rvs((10 * DRAWS, 6), random_state=0).argmax(1)
    assert_chooses_with(np.bincount(winners) / len(winners), learner, view, state)


@pytest.mark.parametrize("c", [0, 3])
def test_klucb_plays_the_highest_bound(c):
    problem = cases.rich()
    run = simulate(problem, nc.KLUCB(c=c), 300, record=["index"], trajectories=True).squeeze()
    indices = replays.klucb_indices(problem, run, c)
    assert_allclose(run["index"], indices, atol=5e-5)
    assert_allclose(indices[np.arange(300), run["choice"]], indices.max(1), atol=5e-5)


@pytest.mark.parametrize("rate", [0, 1, 2.5])
def test_exp3_draws_by_exponential_weights(rate):
    problem, learner = cases.rich(), nc.EXP3(rate=rate)
    run = simulate(problem, learner, 150, record=["probability"], trajectories=True).squeeze()
    configs, returns = run["choice"].values, replays.scaled_returns(problem, run)
    losses = np.zeros(5)
    for k, (config, shown) in enumerate(zip(configs, run["probability"].values, strict=True), start=1):
        chances = special.softmax(-rate * np.sqrt(np.log(5) / (5 * k)) * losses)
        assert_allclose(shown, chances, rtol=1e-4)
        losses[config] += (1 - returns[k - 1]) / shown[config]  # not `chances`, or rounding would compound

    view = View.of(problem, 0.1)
    assert_chooses_with(
        run["probability"].values[30], learner, view, state_after(learner, view, configs[:30], returns[:30])
    )


def test_exp3_survives_a_log_that_it_would_never_have_played():
    learner, view = nc.EXP3(), View.of(cases.rich(), 0.1)
    state = state_after(learner, view, [0] * 50, [0] * 50)
    assert_allclose(learner.inspect(view, state)["probability"], [0, 0.25, 0.25, 0.25, 0.25])
