"""A GPU multiplies float32 matrices at low precision unless told otherwise. A CPU cannot show it, but a jaxpr can."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import nconf_jax as nc
from nconf_jax import planning
from nconf_jax.learners import Episode, View
from tests import cases


def products(function, *arguments):
    """How many matrix products `function` has, and how many of them are at the highest precision."""
    text = str(jax.make_jaxpr(function)(*arguments))
    return text.count("dot_general["), text.count("precision=(Precision.HIGHEST, Precision.HIGHEST)")


def learner_products(learner):
    def episode(view, key):
        state, steps = learner.init(view, key), jnp.zeros(view.horizon, jnp.int32)
        shown = Episode(jnp.int32(1), learner.select(view, state, key), steps, steps, 1.0 * steps, 1.0 * steps)
        state = learner.update(view, state, shown, key)
        return state, learner.inspect(view, state) if hasattr(learner, "inspect") else None

    return products(jax.vmap(episode, (None, 0)), View.of(cases.rich(), 0.1), jax.random.split(jax.random.key(0)))


def test_the_count_sees_a_careless_product():
    assert products(jax.jit(lambda x: x @ x), np.eye(2)) == (1, 0)
    assert learner_products(nc.RfOCL())[0] > 0


@pytest.mark.parametrize("kind", nc.learners.BY_NAME.values())
def test_learners(kind):
    total, precise = learner_products(kind())
    assert total == precise


def test_planning():
    def plan(transitions, reward, initial):
        policy = planning.soft_policy(transitions, reward, 4, 0.1)
        return (
            planning.value_iteration(transitions, reward, 4),
            planning.policy_evaluation(transitions, reward, policy),
            planning.optimistic_values(transitions, reward, policy > 0),
            planning.occupancy(transitions, policy, initial),
        )

    problem = cases.plain()
    total, precise = products(plan, problem.transitions, problem.agent_reward, problem.initial)
    assert total == precise >= 5
