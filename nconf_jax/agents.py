"""How the agent answers each configuration. Every agent is a table of action probabilities with exact values."""

import dataclasses
import hashlib
import os
from typing import Any, NamedTuple, Protocol, runtime_checkable

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from nconf_jax import checks, planning, validation
from nconf_jax.problem import INDEX_TOLERANCE, Problem

__all__ = ["BY_NAME", "Agent", "BestResponse", "Deceptive", "EpsilonGreedy", "FixedPolicy", "Response", "Softmax"]

# How much the agent cares for the configurator's return when it breaks a tie.
_GOODWILL = {"pessimistic": -1.0, "optimistic": 1.0, "first": 0.0}


class Response(NamedTuple):
    """A policy and what it earns, in float64 and with rewards scaled to [0, 1]."""

    policy: np.ndarray  # [M, H, S, A] probabilities
    agent_values: np.ndarray  # [M]
    values: np.ndarray  # [M], the configurator's
    honest: "Response | None" = None  # what an agent that deceives would otherwise do


@runtime_checkable
class Agent(Protocol):
    def respond(self, problem: Problem) -> Response: ...


@dataclasses.dataclass(frozen=True)
class BestResponse:
    """The agent that maximises its own return.

    Among tied actions, `ties="pessimistic"` takes the worst for the configurator, `"optimistic"` the best and
    `"first"` the lowest-numbered. What still ties goes to the lowest number.
    """

    ties: str = "pessimistic"

    def __post_init__(self) -> None:
        object.__setattr__(self, "ties", checks.one_of("ties", self.ties, _GOODWILL))

    def respond(self, problem: Problem) -> Response:
        rewards = problem.scaled_agent_reward, problem.scaled_configurator_reward
        return Response(*_maximise(problem, *rewards, _GOODWILL[self.ties]))


@dataclasses.dataclass(frozen=True)
class Softmax:
    """Takes actions in proportion to exp(Q / temperature), with Q from soft backward induction.

    `temperature` is in the units of the agent's reward.
    """

    temperature: float

    def __post_init__(self) -> None:
        if checks.real_number("temperature", self.temperature) == 0:
            raise ValueError("temperature must be above 0; BestResponse is the agent with none")

    def respond(self, problem: Problem) -> Response:
        temperature = self.temperature / problem.agent_scale.unit
        with jax.enable_x64(True):
            policy = _soft_policy(
                problem.transitions, problem.scaled_agent_reward, problem.horizon, temperature, problem.available
            )
        return _evaluate(problem, np.asarray(policy))


@dataclasses.dataclass(frozen=True)
class EpsilonGreedy:
    """Follows `BestResponse(ties)`, but with chance `epsilon` takes an available action at random."""

    epsilon: float
    ties: str = "pessimistic"

    def __post_init__(self) -> None:
        checks.real_number("epsilon", self.epsilon, 0, 1)
        object.__setattr__(self, "ties", BestResponse(self.ties).ties)

    def respond(self, problem: Problem) -> Response:
        greedy = BestResponse(self.ties).respond(problem).policy
        uniform = problem.available / problem.available.sum(-1, keepdims=True)
        return _evaluate(problem, (1 - self.epsilon) * greedy + self.epsilon * uniform)


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class FixedPolicy:
    """Plays a given `table` of action probabilities: an array, or the path of an `.npy` file.

    It is `[M, H, S, A]`; `[H, S, A]` serves for every configuration, and `[S, A]` for every step too.
    """

    table: Any

    def __post_init__(self) -> None:
        table = self.table
        if isinstance(table, str | os.PathLike):
            with open(table, "rb") as file:
                try:
                    table = np.lib.format.read_array(file)
                except ValueError as error:
                    raise ValueError(f"table: {table} is truncated, damaged or not an .npy file") from error
        table = validation.numbers("table", table)
        if not (2 <= table.ndim <= 4 and table.size):
            raise ValueError(f"table must have shape [M, H, S, A], [H, S, A] or [S, A], not {table.shape}")
        validation.distributions("table", "mhsa"[-table.ndim :], table)
        table.flags.writeable = False
        object.__setattr__(self, "table", table)

    def __repr__(self) -> str:
        return f"FixedPolicy(shape={self.table.shape}, sha256={hashlib.sha256(self.table.data).hexdigest()[:16]})"

    def respond(self, problem: Problem) -> Response:
        shape = (problem.num_configs, problem.horizon, *problem.available.shape)
        axes = validation.require_shape("table", self.table, dict(zip("mhsa", shape, strict=True)), "mhsa", "hsa", "sa")
        validation.refuse(
            "table", axes, (self.table > 0) & ~problem.available, "is {}, for an unavailable action", self.table
        )
        return _evaluate(problem, np.broadcast_to(self.table, shape))


@dataclasses.dataclass(frozen=True)
class Deceptive:
    """Knows that it is being studied, and steers the configurator to a configuration that it likes.

    It can do so for any configuration whose honest value to the configurator exceeds the least that it can be
    held to in every other. It answers honestly, as `BestResponse(ties)`, in its favourite among those, and holds
    the configurator down elsewhere. If there is none, it is honest everywhere.
    """

    ties: str = "pessimistic"

    def __post_init__(self) -> None:
        object.__setattr__(self, "ties", BestResponse(self.ties).ties)

    def respond(self, problem: Problem) -> Response:
        honest = BestResponse(self.ties).respond(problem)
        # Of the ways to hold the configurator down, it takes the best for itself.
        spite, losses, returns = _maximise(
            problem, -problem.scaled_configurator_reward, problem.scaled_agent_reward, 1.0
        )
        floors = -losses
        second, first = np.sort(np.append(floors, -np.inf))[-2:].tolist()
        rivals = np.where(floors == first, second, first)
        enforceable = honest.values > rivals + INDEX_TOLERANCE * problem.horizon
        if not enforceable.any():
            return honest._replace(honest=honest)
        liking = np.where(enforceable, honest.agent_values, -np.inf)
        target = np.arange(problem.num_configs) == np.argmax(liking >= liking.max() - problem.tie_tolerance)
        policy = np.where(target[:, None, None, None], honest.policy, spite)
        return Response(
            policy, np.where(target, honest.agent_values, returns), np.where(target, honest.values, floors), honest
        )


BY_NAME: dict[str, type] = {
    agent.__name__: agent for agent in (BestResponse, Softmax, EpsilonGreedy, FixedPolicy, Deceptive)
}

_soft_policy = jax.jit(planning.soft_policy, static_argnames="horizon")
_policy_evaluation = jax.jit(planning.policy_evaluation)


def _evaluate(problem: Problem, policy: np.ndarray) -> Response:
    with jax.enable_x64(True):
        agent_values, values = (
            np.asarray(_policy_evaluation(problem.transitions, reward, policy))[:, 0] @ problem.initial
            for reward in (problem.scaled_agent_reward, problem.scaled_configurator_reward)
        )
    return Response(policy, agent_values, values)


def _maximise(
    problem: Problem, reward: np.ndarray, other: np.ndarray, goodwill: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The policy that maximises `reward`, then `goodwill * other`, and what it earns of each, `[M]`."""
    with jax.enable_x64(True):
        steps = np.arange(problem.horizon)
        actions, values = _induct(
            problem.transitions, reward, other, problem.available, steps, goodwill, problem.tie_tolerance
        )
    earned, other_earned = np.asarray(values) @ problem.initial
    return np.eye(problem.num_actions).take(np.asarray(actions), 0), earned, other_earned


@jax.jit
def _induct(
    transitions: Array,  # [M, S, A, S]
    reward: Array,  # [..., S, A or 1]
    other_reward: Array,  # [..., S, A or 1]
    available: Array,  # bool[S, A]
    steps: Array,  # [H]
    goodwill: float,
    tolerance: float,
) -> tuple[Array, Array]:  # int[M, H, S] actions; [2, M, S] first-step values of the two rewards
    configs, states, actions, _ = transitions.shape
    expect, rewards = planning.tensor_expectation(transitions), (reward.mT, other_reward.mT)
    numbers = jnp.arange(actions, dtype=jnp.int32)[None, :, None]

    def near_best(q: Array, allowed: Array) -> Array:
        return allowed & (q >= planning.best(q, allowed)[:, None] - tolerance)

    def step(later: list[Array], _: Array) -> tuple[list[Array], Array]:
        own, other = (planning.backup(expect, *pair) for pair in zip(rewards, later, strict=True))
        tied = near_best(goodwill * other, near_best(own, available.T[None]))
        action = planning.over_actions(jnp.minimum, jnp.where(tied, numbers, actions))
        return [planning.best(q, numbers == action[:, None]) for q in (own, other)], action

    values, chosen = lax.scan(step, [jnp.zeros((configs, states))] * 2, steps, reverse=True)
    return chosen.swapaxes(0, 1), jnp.stack(values)
