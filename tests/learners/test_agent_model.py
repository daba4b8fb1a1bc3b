"""InverseRL's hand-written gradient, against finite differences of the plain formula in float64."""

import jax
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import logsumexp

import nconf_jax as nc
from nconf_jax.learners import View, agent_model
from nconf_jax.learners.agent_model import AgentModel
from tests import cases

CONFIG = 2
gradient = jax.jit(agent_model.gradient)


def misfit(problem, utility, lapse, weights):
    """-Σ weights·log(chance of the action), for `utility[S, A or 1]` and `weights[H, S, A]`."""
    later, total, available = np.zeros(problem.num_states), 0, problem.available
    for step in reversed(range(problem.horizon)):
        q = np.where(available, utility + problem.transitions[CONFIG] @ later, -np.inf)
        later = logsumexp(q, 1)
        chances = (1 - lapse) * np.exp(q - later[:, None]) + lapse / available.sum(1, keepdims=True)
        total -= weights[step][available] @ np.log(chances[available])
    return total


def slope(function, step=1e-6):
    return (function(step) - function(-step)) / (2 * step)


def packed(array):
    """`[..., S, A]` as `[..., A, L]`."""
    return np.pad(array.mT, [(0, 0)] * (array.ndim - 1) + [(0, -array.shape[-2] % 16)]).astype("f")


@pytest.mark.parametrize("batched", [False, True])
@pytest.mark.parametrize(
    "problem",
    [cases.plain(), cases.rich(), nc.Problem.from_arrays(**cases.plain_arrays(0, states=16, actions=2))],
    ids=repr,
)
@pytest.mark.parametrize(("sharpness", "lapse"), [(1, 0.3), (30, 0.02), (5, 1e-20)])
def test_the_gradient(problem, batched, sharpness, lapse):
    random = np.random.default_rng(0)
    utility = sharpness * random.random(problem.scaled_agent_reward.shape)
    weights = random.poisson(1, (problem.horizon, *problem.available.shape)) * problem.available
    model = AgentModel(packed(utility), np.float32(lapse))
    found = gradient(View.of(problem, 0.1, batched=batched), model, CONFIG, packed(weights))

    axes = np.eye(utility.size).reshape(-1, *utility.shape)
    slopes = [slope(lambda x, axis=axis: misfit(problem, utility + x * axis, lapse, weights)) for axis in axes]
    assert np.abs(slopes).max() > 0.1
    assert_allclose(found.utility, packed(np.reshape(slopes, utility.shape)), atol=2e-4)
    if lapse > 1e-6:  # a lesser one is not fitted
        assert_allclose(found.lapse, slope(lambda x: misfit(problem, utility, lapse + x, weights)), rtol=1e-4)
