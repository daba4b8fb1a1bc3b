import dataclasses
from fractions import Fraction

import jax.numpy as jnp
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import nconf_jax as nc
from tests import cases

ARRAYS = cases.plain_arrays(0)
P = ARRAYS["transitions"]


def edited(array, index, value):
    array = np.array(array)
    array[index] = value
    return array


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("transitions", edited(P, (2, 4, 1), 0.18), r"transitions\[m=2, s=4, a=1\] sums to 0.9, not 1"),
        ("transitions", edited(P, (2, 4, 1), 0), r"transitions\[m=2, s=4, a=1\] sums to 0, not 1; .*`available`"),
        ("transitions", edited(P, (1, 0, 2), [1.5, -0.5, 0, 0, 0]), r"transitions\[m=1, s=0, a=2, t=1\] is -0.5"),
        ("transitions", edited(P, (0, 3, 0, 4), np.nan), r"transitions\[m=0, s=3, a=0, t=4\] is nan"),
        ("transitions", P.swapaxes(1, 2), r"not \(6, 3, 5, 5\); the axes look like the \(A, S, S\) order"),
        ("transitions", P[0].swapaxes(0, 1), r"\(A, S, S\) order.*one \[S, A, S\] model per configuration"),
        ("transitions", P[0], r"transitions must have shape \[M, S, A, S\].*P\[None\]"),
        ("transitions", P[:0], "no axis may be empty"),
        ("transitions", [[[[1.0]], [[0.5, 0.5]]]], "transitions must be a rectangular array"),
        ("transitions", "P", "transitions must hold real numbers"),
        ("transitions", P + 0j, "transitions must hold real numbers"),
        ("agent_reward", np.ones(4), r"agent_reward must have shape \[S\] = \(5,\) or \[S, A\] = \(5, 3\)"),
        ("agent_reward", np.ones((3, 5)), "agent_reward .* looks transposed"),
        ("agent_reward", np.ones((6, 5, 3)), "agent_reward must have shape"),
        ("agent_reward", [0, 0, np.inf, 0, 0], r"agent_reward\[s=2\] is inf"),
        ("agent_reward", [0, 0, None, 0, 0], r"agent_reward\[s=2\] is nan"),
        ("agent_reward", [-1e308, 0, 1e308, 0, 0], "agent_reward spans .* rescale"),
        ("configurator_reward", [0, 0, 1e39, 0, 0], "configurator_reward spans .* rescale"),
        ("configurator_reward", edited(np.ones((6, 5, 3)), (5, 1, 2), np.nan), r"reward\[m=5, s=1, a=2\] is nan"),
        ("initial", [0.5, 0, 0, 0, 0], "initial sums to 0.5, not 1"),
        ("initial", [2, -1, 0, 0, 0], r"initial\[s=1\] is -1"),
        ("initial", 0, r"initial must have shape \[S\]"),
        ("horizon", 0, "horizon must be a whole number of at least 1, not 0"),
        ("horizon", 2.5, "horizon must be a whole number"),
        ("horizon", True, "horizon must be a whole number"),
        ("available", edited(np.ones((5, 3)), 3, 0), r"available\[s=3\] leaves the state with no action"),
        ("available", np.full((5, 3), 2), r"available\[s=0, a=0\] is 2"),
        ("agent_reward_range", (5, 6), r"agent_reward\[s=0\] is .*, outside agent_reward_range \(5, 6\)"),
        ("agent_reward_range", (1, -2), "agent_reward_range must be two finite numbers"),
        ("agent_reward_range", (-1e39, 1e39), "agent_reward_range spans .* rescale"),
        ("tie_tolerance", -1, "tie_tolerance must be a finite number of at least 0"),
        ("state_names", "abcde", "state_names must be a list of 5 names"),
        ("action_names", ["a", "b", "a"], "action_names holds 'a' more than once"),
        ("action_names", ["a", ["b", "c"]], "action_names must be a list of 3 names"),
        ("config_names", ["a"], "config_names must be a list of 6 names"),
        ("state_positions", np.ones((5, 3)), "state_positions must have shape"),
    ],
)
def test_bad_arrays_are_refused_by_name_and_place(name, value, message):
    with pytest.raises(ValueError, match=message):
        cases.plain(**{name: value})


def test_lists_integers_fractions_and_jax_arrays_just_work():
    third = Fraction(1, 3)
    problem = nc.Problem.from_arrays([[[[0, 1]], [[third, 2 * third]]]], [0, 1], jnp.array([3, 6]), (1, 0), 3.0)
    assert_allclose(nc.solve(problem).values, [3 + 6 + 5])


def test_float32_rows_are_renormalised_and_widen_the_tie_tolerance():
    problem = cases.plain(transitions=P.astype(np.float32))
    assert_allclose(problem.transitions.sum(-1), 1, rtol=1e-14)
    assert problem.tie_tolerance == cases.plain(transitions=P.astype(np.float32).tolist()).tie_tolerance == 4e-7
    assert cases.plain().tie_tolerance == 4e-12


@pytest.mark.parametrize(("row", "reward"), [(0, -np.inf), (np.nan, np.nan), (7, 1e9)])
def test_entries_of_unavailable_actions_are_ignored(row, reward):
    arrays = cases.rich_arrays(0)
    for name, value in [("transitions", row), ("agent_reward", reward), ("configurator_reward", reward)]:
        arrays[name][(..., ~arrays["available"]) + (slice(None),) * (name == "transitions")] = value
    assert nc.Problem.from_arrays(**arrays).fingerprint == cases.rich(0).fingerprint


def test_a_float32_reward_may_touch_its_stated_range():
    low, high = cases.plain(agent_reward=np.float32([0, 0, 0, 0, 0.1]), agent_reward_range=(0, 0.1)).agent_reward_range
    assert (low, high) == (0, np.float32(0.1))


def test_a_problem_neither_shares_nor_changes_its_input():
    transitions = P * (1 + 1e-7)
    problem = cases.plain(transitions=transitions)
    assert_array_equal(transitions, P * (1 + 1e-7))
    assert not np.shares_memory(problem.transitions, transitions)
    for array in (problem.transitions, problem.agent_reward, problem.configurator_reward, problem.available):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 0


@pytest.mark.parametrize(
    "problem",
    [
        cases.rich(config_names=["α", "=1", "", "a b", 4]),
        nc.domains.gridworld(3),
        cases.plain(transitions=P.astype("f")),
    ],
)
def test_a_saved_problem_loads_unchanged(problem, tmp_path):
    problem.save(tmp_path / "problem.npz")
    loaded = nc.Problem.load(tmp_path / "problem.npz")
    for field in dataclasses.fields(problem):
        assert_array_equal(getattr(loaded, field.name), getattr(problem, field.name))


def test_a_file_from_savez_loads(tmp_path):
    np.savez(tmp_path / "mine.npz", **ARRAYS)
    assert nc.Problem.load(tmp_path / "mine.npz").fingerprint == cases.plain().fingerprint != cases.plain(1).fingerprint


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ({"transitions": P}, "it lacks agent_reward, configurator_reward, initial, horizon"),
        (ARRAYS | {"availabel": 1}, "did you mean 'available'"),
        (ARRAYS | {"format_version": 2}, "format version 2"),
        (ARRAYS | {"initial": np.zeros(5)}, "initial sums to 0"),
        (ARRAYS | {"state_names": np.array(list("abcde"), object)}, "state_names holds Python objects"),
    ],
)
def test_a_bad_file_is_named(contents, message, tmp_path):
    np.savez(tmp_path / "bad.npz", **contents)
    with pytest.raises(ValueError, match=f"bad.npz: .*{message}"):
        nc.Problem.load(tmp_path / "bad.npz")


@pytest.mark.parametrize("share", [0, 0.01, 0.5, 0.99])
def test_a_truncated_file_is_refused(share, tmp_path):
    cases.plain().save(path := tmp_path / "cut.npz")
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(ValueError, match=r"cut\.npz: it is truncated"):
        nc.Problem.load(path)


def test_save_does_not_overwrite_unasked(tmp_path):
    cases.plain().save(path := tmp_path / "problem.npz")
    with pytest.raises(FileExistsError, match="overwrite=True"):
        cases.rich().save(path)
    assert nc.Problem.load(path).num_states == 5
    cases.rich().save(path, overwrite=True)
    assert nc.Problem.load(path).num_states == 19
