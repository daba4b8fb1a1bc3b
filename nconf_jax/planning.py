"""Bellman backups: arrays in, arrays out.

The public functions can be jitted and vmapped. They take `transitions[..., S, A, S]`, so one call plans a single
model or all M configurations, and rewards shaped `[S]`, `[S, A]` or `[..., S, A]`. A return has H rewards.

Underneath, action values are laid out `[..., A, S]`, which keeps states on the fast axis, and a model is an
`Expectation`. The learners build on that layer, with a packed table in place of the tensor.
"""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import chex
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.typing import ArrayLike

from nconf_jax import native

__all__ = ["Plan", "occupancy", "optimistic_values", "policy_evaluation", "soft_policy", "value_iteration"]

Expectation = Callable[[Array], Array]
"""Maps next-step values `[..., S]` to their mean after each action in each state, `[..., A, S]`."""


class Plan(NamedTuple):
    values: Array  # [..., H, S]
    action_values: Array  # [..., H, S, A]; -inf where the action is ruled out


def value_iteration(
    transitions: ArrayLike,  # [..., S, A, S]
    reward: ArrayLike,  # [S], [S, A] or [..., S, A]
    horizon: int,
    available: ArrayLike | None = None,  # bool[S, A]
) -> Plan:
    """Optimal values at every step, by backward induction. `horizon` must be static under `jit`.

    >>> stay_or_leave = [[[1.0, 0.0], [0.0, 1.0]], [[0.0, 1.0], [0.0, 1.0]]]
    >>> value_iteration(jnp.array(stay_or_leave), jnp.array([1.0, 2.0]), horizon=3).values[0].tolist()
    [5.0, 6.0]
    """
    return _plan(transitions, reward, _at_every_step(available, transitions, horizon), best)


def policy_evaluation(
    transitions: ArrayLike,  # [..., S, A, S]
    reward: ArrayLike,  # [S], [S, A] or [..., S, A]
    policy: ArrayLike,  # [..., H, S, A] probabilities
) -> Array:  # [..., H, S]
    """The expected return from every step and state."""
    return _plan(transitions, reward, jnp.asarray(policy), average).values


def optimistic_values(
    transitions: ArrayLike,  # [..., S, A, S]
    reward: ArrayLike,  # [S], [S, A] or [..., S, A]
    plausible: ArrayLike,  # bool[..., H, S, A]
) -> Array:  # [..., H, S]
    """The highest return from every step and state, if only plausible actions are taken. Each cell needs one."""
    return _plan(transitions, reward, jnp.asarray(plausible, bool), best).values


def soft_policy(
    transitions: ArrayLike,  # [..., S, A, S]
    reward: ArrayLike,  # [S], [S, A] or [..., S, A]
    horizon: int,
    temperature: ArrayLike,
    available: ArrayLike | None = None,  # bool[S, A]
) -> Array:  # [..., H, S, A] probabilities
    """The policy proportional to exp(Q / temperature), where V = temperature · log Σ exp(Q / temperature)."""

    rules = _at_every_step(available, transitions, horizon)
    q = _plan(transitions, reward, rules, lambda q, allowed: soft_best(q, allowed, temperature)).action_values.mT
    return softmax(q, jnp.broadcast_to(rules.mT, q.shape), temperature).mT


def occupancy(
    transitions: ArrayLike,  # [..., S, A, S]
    policy: ArrayLike,  # [..., H, S, A] probabilities
    initial: ArrayLike,  # [S]
) -> Array:  # [..., H, S]
    """The chance of being in each state at each step."""
    transitions, policy = jnp.asarray(transitions), jnp.asarray(policy)

    def step(here: Array, rule: Array) -> tuple[Array, Array]:
        return jnp.einsum("...s,...sa,...sat->...t", here, rule, transitions, precision="highest"), here

    shape = jnp.broadcast_shapes(transitions.shape[:-3], policy.shape[:-3]) + transitions.shape[-1:]
    start = jnp.broadcast_to(jnp.asarray(initial, jnp.result_type(transitions, policy, float)), shape)
    return jnp.moveaxis(lax.scan(step, start, jnp.moveaxis(policy, -3, 0))[1], 0, -2)


def _at_every_step(available: ArrayLike | None, transitions: ArrayLike, horizon: int) -> Array:  # bool[H, S, A]
    allowed = jnp.asarray(True if available is None else available, bool)
    return jnp.broadcast_to(allowed, (horizon, *jnp.asarray(transitions).shape[-3:-1]))


def _plan(transitions: ArrayLike, reward: ArrayLike, rules: Array, value_of: Callable[[Array, Array], Array]) -> Plan:
    """Backward induction in which `value_of(q, rules[..., h, :, :])` gives the values at step h."""
    transitions, reward = jnp.asarray(transitions), jnp.asarray(reward)
    *_, states, actions, _ = transitions.shape
    chex.assert_shape(transitions, (..., states, actions, states), exception_type=ValueError)
    chex.assert_shape(rules, (..., None, states, actions), exception_type=ValueError)
    chex.assert_shape(reward, (states,) if reward.ndim == 1 else (..., states, {1, actions}), exception_type=ValueError)
    reward = reward[None] if reward.ndim == 1 else reward.mT
    shape = (*jnp.broadcast_shapes(transitions.shape[:-3], reward.shape[:-2], rules.shape[:-3]), states)

    def step(later: Array, rule: Array) -> tuple[Array, tuple[Array, Array]]:
        q = backup(tensor_expectation(transitions), reward, later)
        rule = jnp.broadcast_to(rule, q.shape)
        values = value_of(q, rule).astype(later.dtype)
        return values, (values, jnp.where(rule, q, -jnp.inf))

    end = jnp.zeros(shape, jnp.result_type(transitions, reward, float))
    values, q = lax.scan(step, end, jnp.moveaxis(rules.mT, -3, 0), reverse=True)[1]
    return Plan(jnp.moveaxis(values, 0, -2), jnp.moveaxis(q, 0, -3).mT)


# The backup, in the [..., A, S] layout.


def backup(expect: Expectation, reward: Array, later: Array) -> Array:
    """Q(s, a) = r(s, a) + Σ p(s' | s, a) V(s'), from `reward[..., A or 1, S]` and `later[..., S]`."""
    return _action_values(reward, expect(later))


def backups(expect: Expectation, rewards: Sequence[Array], later: Sequence[Array]) -> list[Array]:
    """A `backup` for each of several rewards `[A or 1, S]` and their values `[S]`, in one pass over the model."""
    small = len(later[0]) <= native.LANES  # then stacking costs more than reading the model again
    futures = map(expect, later) if small else expect(jnp.stack(later))
    return [_action_values(*pair) for pair in zip(rewards, futures, strict=True)]


def _action_values(reward: Array, future: Array) -> Array:
    return jnp.broadcast_to(reward, future.shape) + future


def over_actions(combine: Callable[[Any, Any], Any], q: Array) -> Array:
    """Reduce `q[..., A, S]` to `[..., S]`. Unrolled, so that it fuses with the backup around it."""
    return functools.reduce(combine, jnp.unstack(q, axis=-2))


def _masked(q: Array, allowed: Array, otherwise: float) -> list[Array]:
    """Each action's values `[..., S]`, masked one by one: XLA does not vectorise a mask over all of a small `q`."""
    pairs = zip(jnp.unstack(allowed, axis=-2), jnp.unstack(q, axis=-2), strict=True)
    return [jnp.where(*pair, otherwise) for pair in pairs]


def best(q: Array, allowed: Array) -> Array:
    return functools.reduce(jnp.maximum, _masked(q, allowed, -jnp.inf))


def worst(q: Array, allowed: Array) -> Array:
    return functools.reduce(jnp.minimum, _masked(q, allowed, jnp.inf))


def average(q: Array, probabilities: Array) -> Array:
    return over_actions(jnp.add, q * probabilities)


def _boltzmann(q: Array, allowed: Array, temperature: ArrayLike) -> tuple[Array, Array]:
    top = best(q, allowed)
    return top, jnp.where(allowed, jnp.exp((q - top[..., None, :]) / temperature), 0)


def soft_best(q: Array, allowed: Array, temperature: ArrayLike = 1.0) -> Array:
    top, weights = _boltzmann(q, allowed, temperature)
    return top + temperature * jnp.log(over_actions(jnp.add, weights))


def softmax(q: Array, allowed: Array, temperature: ArrayLike = 1.0) -> Array:  # [..., A, S]
    _, weights = _boltzmann(q, allowed, temperature)
    return weights / over_actions(jnp.add, weights)[..., None, :]


# Two ways to take the expectation.


def tensor_expectation(transitions: Array) -> Expectation:
    """By a matrix product with `transitions[..., S, A, S]`, which `vmap` widens into a batched one.

    A GPU's default precision would lose more than the gaps between configurations.
    """
    *leading, states, actions, _ = transitions.shape
    rows = transitions.reshape(*leading, states * actions, states)

    def expect(later: Array) -> Array:
        means = jnp.einsum("...rt,...t->...r", rows, later, precision="highest")
        return means.reshape(*means.shape[:-1], states, actions).mT

    return expect


def pack(transitions: np.ndarray) -> np.ndarray:
    """Lay `[M, S, A, S]` out in the order in which `packed_expectation` reads it.

    That is `float32[M, groups of next states, runs of (action, padded state), next states per group, run]`.
    """
    configs, states, actions, _ = transitions.shape
    # A small model is one sum, which XLA fuses into the backup. It does not vectorise longer sums than that, so a
    # large model is read in groups of a few rows, which the cache can keep up with.
    group, run = (states, actions * native.LANES) if states <= native.LANES else (4, native.padded(states))
    table = np.zeros((configs, native.padded(states, group), actions, native.padded(states)), np.float32)
    table[:, :states, :, :states] = transitions.transpose(0, 3, 2, 1)
    table = table.reshape(configs, table.shape[1] // group, group, -1, run)
    return np.ascontiguousarray(table.swapaxes(2, 3))


def unpack(table: Array, actions: int) -> Array:
    """The tensor `[..., padded S, A, padded S]` in a packed table, or in one configuration's part of it."""
    *leading, groups, _, group, _ = table.shape
    tensor = table.swapaxes(-3, -2).reshape(*leading, groups * group, actions, -1).swapaxes(-1, -3)
    return jnp.pad(tensor, [(0, 0)] * (tensor.ndim - 1) + [(0, tensor.shape[-3] - groups * group)])


def packed_expectation(table: Array, actions: int, config: Array) -> Expectation:
    """By adding up the next states' terms from a packed table, always in the same order.

    The result depends on nothing else in the batch, and rounding never makes it fall when a value rises.
    The exact shortcuts rest on both.
    """
    _, groups, runs, group, run = table.shape

    def expect(later: Array) -> Array:
        grouped = later[..., : groups * group].reshape(-1, groups, group)

        def add_group(number: Array | int, total: Array) -> Array:
            values = native.at(grouped, native.ALL, number)
            for member in range(group):  # one read each: XLA would copy a slice that they shared
                total += values[:, member, None, None] * native.at(table, config, number, native.ALL, member)[None]
            return total

        return _add_up(add_group, groups, (len(grouped), runs, run)).reshape(*later.shape[:-1], actions, -1)

    return expect


def packed_flow(table: Array, config: Array, mass: Array) -> Array:
    """Where `mass[A, padded S]` lands after one step, `[padded S]`: the transpose of `packed_expectation`."""
    _, groups, runs, group, run = table.shape
    states, mass = mass.shape[-1], lax.optimization_barrier(mass.reshape(runs, run))

    def add_run(number: Array | int, total: Array) -> Array:
        return total + native.at(table, config, native.ALL, number) * native.at(mass, number)[None, None]

    total = _add_up(add_run, runs, (groups, group, run))
    # XLA does not vectorise a sum along the last axis, so that is left with one register's worth.
    landed = lax.optimization_barrier(sum(jnp.split(total, run // native.LANES, -1))).sum(-1)
    return jnp.pad(landed.ravel(), (0, states - groups * group))


def _add_up(add: Callable[[Array | int, Array], Array], count: int, shape: tuple[int, ...]) -> Array:
    if count == 1:
        return add(0, jnp.zeros(shape, jnp.float32))
    zeros = lax.optimization_barrier(jnp.zeros(math.prod(shape), jnp.float32))  # flat, or XLA writes them one by one
    return lax.fori_loop(0, count, add, zeros.reshape(shape))
