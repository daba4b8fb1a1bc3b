import itertools

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import nconf_jax as nc
from nconf_jax.learners import choose
from nconf_jax.testing import check_learner
from tests import cases


@pytest.mark.parametrize("kind", nc.learners.BY_NAME.values())
def test_built_in_learners_pass(kind):
    check_learner(kind(), cases.rich(), episodes=12)


class Uniform:
    def init(self, view, key):
        return {"total": jnp.float32(0)}

    def select(self, view, state, key):
        return jax.random.randint(key, (), 0, view.num_configs)

    def update(self, view, state, episode, key):
        return {"total": state["total"] + episode.agent_rewards.sum()}


def test_a_learner_of_three_functions_passes_on_the_built_in_problems():
    check_learner(Uniform())


def faulty(**members):
    return type("Faulty", (Uniform,), members)()


def counts_on_itself(self, view, state, episode, key):
    self.calls = getattr(self, "calls", 0) + 1
    return state


def keeps_a_list(self):
    self.history = []


_outside = itertools.count()


@pytest.mark.parametrize(
    ("learner", "message"),
    [
        (Uniform, r"write Uniform\(\)"),
        (faulty(update=None), "it has no update"),
        (faulty(feedback="rewards"), "Faulty.feedback must be one of"),
        (faulty(feedback="action"), "Faulty.update failed .*episode.agent_rewards is hidden .* is 'reward'"),
        (
            faulty(feedback="return", update=lambda self, view, state, episode, key: view.initial[episode.states]),
            "episode.states is hidden from a learner unless its feedback is 'action' or 'reward'",
        ),
        (faulty(select=lambda self, view, state, key: choose(view, view.initial[:2])), "one index for each of 6"),
        *[
            (
                faulty(select=lambda self, view, state, key, nan=nan: choose(view, jnp.ones(6).at[2].set(nan))),
                "chose 6 in episode 1, .* if an index is NaN",
            )
            for nan in (np.nan, -np.nan)
        ],
        (faulty(__init__=keeps_a_list), "Faulty.history is a list"),
        (faulty(init=lambda self, view: 0), "Faulty.init failed with TypeError"),
        (faulty(init=lambda self, view, key: view.agent_reward), "Faulty.init failed with AttributeError"),
        (faulty(init=lambda self, view, key: {"total": 1.0 * next(_outside)}), "Faulty.init is not pure"),
        (faulty(select=lambda self, view, state, key: int(state["total"] > 0)), "Faulty.select cannot be compiled"),
        (faulty(select=lambda self, view, state, key: np.argmax(np.asarray(view.initial))), "cannot be compiled"),
        (faulty(select=lambda self, view, state, key: 1.0), "Faulty.select must return one integer"),
        (faulty(select=lambda self, view, state, key: jnp.zeros(1, int)), "Faulty.select must return one integer"),
        (faulty(select=lambda self, view, state, key: view.num_configs), "chose 6 in episode 1, outside 0 to 5"),
        (faulty(update=lambda *_: None), "Faulty.update must return a state like"),
        (
            faulty(update=lambda *_: {"total": jnp.zeros(2)}),
            r"changes state\['total'\] from float32\[\] to float32\[2\]",
        ),
        (faulty(update=lambda *_: {"total": jnp.int32(0)}), r"from float32\[\] to int32\[\]"),
        (faulty(update=lambda *_: {"total": jnp.float32(np.nan)}), "leaves NaN in .* after episode 1"),
        (faulty(update=counts_on_itself), "Faulty.update changes the learner itself"),
        (faulty(inspect=lambda self, view, state: state["total"]), "Faulty.inspect must return a dict"),
        (
            faulty(same_start=True, init=lambda self, view, key: {"total": 1.0 * jax.random.bernoulli(key)}),
            "Faulty promises same_start, but its init depends on the key",
        ),
        (faulty(shortcut=lambda self, view: faulty(select=lambda *_: 0)), "Faulty.shortcut changes the choices"),
    ],
)
def test_faults_are_named(learner, message):
    with pytest.raises(AssertionError, match=message):
        check_learner(learner, cases.plain(), episodes=5)


def test_simulate_too_names_an_update_that_changes_the_state_layout():
    with pytest.raises(ValueError, match=r"Faulty.update changes state\['total'\] from float32\[\] to float32\[2\]"):
        cases.simulate(cases.plain(), faulty(update=lambda *_: {"total": jnp.zeros(2)}), 3)


def test_a_state_may_start_as_a_python_number():
    check_learner(faulty(init=lambda *_: {"total": 0}), cases.plain(), episodes=20)


def test_without_shortcuts_no_seed_shares_its_start():
    drawn = {
        "init": lambda self, view, key: jax.random.key_data(key)[0] % view.num_configs,
        "select": lambda self, view, state, key: state,
        "update": lambda self, view, state, episode, key: state,
    }
    learners = {"plain": faulty(**drawn), "promised": faulty(**drawn, native=True, same_start=True)}
    plain, promised = cases.simulate(cases.plain(), learners, 1, 8, shortcuts=False)["choice"].values
    assert len(np.unique(plain)) > 1
    assert np.array_equal(promised, plain)


@pytest.mark.parametrize(
    ("options", "message"), [({"episodes": 0}, "episodes must be"), ({"problem": "gridworld"}, "problem must be")]
)
def test_a_bad_argument_is_not_blamed_on_the_learner(options, message):
    with pytest.raises(ValueError, match=message):
        check_learner(Uniform(), **options)
