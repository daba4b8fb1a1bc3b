"""A conformance test for learners."""

import contextlib
from collections.abc import Iterator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from nconf_jax import arguments, checks, domains
from nconf_jax.engine.settings import Settings, own
from nconf_jax.engine.world import World
from nconf_jax.learners.contract import NAN_HINT, View, feedback_of, require_like
from nconf_jax.problem import Problem
from nconf_jax.simulation import simulate
from nconf_jax.solution import Solution, solve

__all__ = ["check_learner"]


def check_learner(learner: Any, problem: Problem | None = None, *, episodes: int = 40) -> None:
    """Raise an AssertionError that says what is wrong with `learner`, if anything is.

    It is run on `problem`, or by default on two small ones: with state rewards, and with state-action rewards and
    an unavailable action.
    """
    episodes = checks.whole_number("episodes", episodes)
    truths = [(case, solve(case)) for case in (_small_problems() if problem is None else [problem])]
    try:
        arguments.labelled([learner])
        Settings.of(learner, own(learner, "traced", ()))
        for case, truth in truths:
            _check_steps(learner, case, truth, episodes)
            _check_runs(learner, case, episodes)
    except ValueError as error:
        raise AssertionError(str(error)) from error


def _small_problems() -> list[Problem]:
    random, available = np.random.default_rng(0), np.ones((5, 2), bool)
    available[1, 0] = False
    transitions, rewards = random.dirichlet(np.ones(5), (3, 5, 2)), (random.random((5, 2)), random.random((3, 5, 2)))
    return [
        domains.gridworld(6, horizon=7),
        Problem.from_arrays(transitions, *rewards, np.full(5, 0.2), 4, available=available),
    ]


@contextlib.contextmanager
def _blaming(learner: Any, method: str) -> Iterator[None]:
    name = f"{type(learner).__name__}.{method}"
    try:
        yield
    except (jax.errors.JAXTypeError, jax.errors.JAXIndexError) as error:
        raise AssertionError(
            f"{name} cannot be compiled: it treats a traced array as a Python or NumPy value. Use jax.numpy, "
            f"and jnp.where in place of `if`.\n{error}"
        ) from error
    except Exception as error:
        raise AssertionError(f"{name} failed with {type(error).__name__}: {error}") from error


def _check_steps(learner: Any, problem: Problem, truth: Solution, episodes: int) -> None:
    """Call the functions one at a time, so that a fault is pinned on the right one."""
    world = World.of(problem, truth, 0.1 * problem.agent_scale.unit)
    view, name, settings = View.of(problem, 0.1), type(learner).__name__, Settings.of(learner)
    keys = iter(jax.random.split(jax.random.key(0), 2 * episodes + 1))
    other_keys = jax.random.split(jax.random.key(1), 16)
    methods = {
        method: getattr(learner, method)
        for method in ("init", "select", "update", "inspect")
        if hasattr(learner, method)
    }
    jitted = {
        method: jax.jit(lambda *inputs, function=function: function(*inputs)) for method, function in methods.items()
    }
    play = jax.jit(
        lambda w, k, config: w.play(w.roll(jnp.uint32(0), k - 1, 1), jnp.int32(0), k, config, feedback_of(learner))
    )

    def call(method: str, *inputs: Any) -> Any:
        with _blaming(learner, method):
            result = jitted[method](view, *inputs)
        if (
            Settings.of(learner).constants != settings.constants
            or Settings.of(learner).data.keys() != settings.data.keys()
        ):
            raise AssertionError(f"{name}.{method} changes the learner itself; keep whatever changes in the state")
        # Traced afresh, it gives another answer if it draws on anything but its arguments.
        if (method == "init" or number == 1) and not _same(
            result, jax.jit(lambda *x: methods[method](*x))(view, *inputs)
        ):
            raise AssertionError(f"{name}.{method} is not pure: it gave two answers to one input. Draw only from `key`")
        return result

    state = call("init", next(keys))
    if own(learner, "same_start") and not all(_same(state, jitted["init"](view, key)) for key in other_keys):
        raise AssertionError(f"{name} promises same_start, but its init depends on the key")
    for number in range(1, episodes + 1):
        config = call("select", state, next(keys))
        if not (isinstance(config, jax.Array) and config.shape == () and jnp.issubdtype(config.dtype, jnp.integer)):
            raise AssertionError(f"{name}.select must return one integer, not {config!r}")
        if not 0 <= config < problem.num_configs:
            raise AssertionError(
                f"{name}.select chose {config} in episode {number}, outside 0 to {problem.num_configs - 1}"
                + NAN_HINT * bool(config == problem.num_configs)
            )
        if "inspect" in methods and not isinstance(call("inspect", state), dict):
            raise AssertionError(f"{name}.inspect must return a dict from names to arrays")
        after = call("update", state, play(world, jnp.int32(number), config.astype(jnp.int32)), next(keys))
        _check_state(f"{name}.update", state, after, number)
        state = after


def _same(first: Any, second: Any) -> bool:
    return all(
        bool(((a == b) | (a != a)).all()) for a, b in zip(jax.tree.leaves(first), jax.tree.leaves(second), strict=True)
    )


def _check_state(name: str, before: Any, after: Any, number: int) -> None:
    require_like(name, before, after)
    for path, leaf in jax.tree.leaves_with_path(after):
        if jnp.issubdtype(leaf.dtype, jnp.floating) and np.isnan(leaf).any():
            raise AssertionError(f"{name} leaves NaN in state{jax.tree_util.keystr(path)} after episode {number}")


def _check_runs(learner: Any, problem: Problem, episodes: int) -> None:
    def choices(seeds: list[int], shortcuts: bool = True) -> np.ndarray:
        return simulate(problem, learner, episodes, seeds, shortcuts=shortcuts, progress=False)["choice"].values[0]

    name, together = type(learner).__name__, choices([3, 1, 4])
    if not np.array_equal(choices([4]), together[2:]):
        raise AssertionError(f"{name} chooses differently for a seed alone and in a batch")
    if not np.array_equal(choices([3, 1, 4], shortcuts=False), together):
        raise AssertionError(f"{name}.shortcut changes the choices")
