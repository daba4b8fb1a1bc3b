"""One episode: the agent and the dice, which no learner sees."""

import dataclasses
from typing import Any, NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from nconf_jax import draws
from nconf_jax.draws import Purpose
from nconf_jax.engine import alias
from nconf_jax.learners.contract import Episode
from nconf_jax.native import at, put
from nconf_jax.problem import Problem
from nconf_jax.solution import Solution


class Dice(NamedTuple):
    """The draws for N consecutive episodes. They are flat, because XLA does not vectorise short rows."""

    states: Array  # uint32[N·H]
    actions: Array  # uint32[N·H]
    noise: Array  # float32[N·H]: standard normal, or uniform for Bernoulli feedback


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class World:
    start: Array  # alias table of [S]
    moves: Array  # alias table of [M, S, A, S]
    policy: Array  # uint[M, H, S] actions if the agent is deterministic, else the alias table of [M, H, S, A]
    agent_reward: Array  # float32[S, A or 1], scaled
    configurator_reward: Array  # float32[M or 1, S, A or 1], scaled
    noise: Array  # float32[], the scaled deviation of reward feedback
    optimal: Array  # bool[M]
    bernoulli: bool = dataclasses.field(metadata={"static": True})

    @classmethod
    def of(cls, problem: Problem, truth: Solution, reward_noise: float | str) -> Self:
        deterministic = np.count_nonzero(truth.policy) == truth.policy[..., 0].size
        arrays: dict[str, Any] = {
            "start": alias.tabulate(problem.initial),
            "moves": alias.tabulate(problem.transitions, used=sum(truth.policy.swapaxes(0, 1)) > 0),
            "policy": truth.policy.argmax(-1).astype(np.min_scalar_type(problem.num_actions))
            if deterministic
            else alias.tabulate(truth.policy),
            "agent_reward": problem.scaled_agent_reward.astype(np.float32),
            "configurator_reward": problem.scaled_configurator_reward.astype(np.float32),
            "noise": np.float32(problem.agent_scale.deviation(reward_noise)),
            "optimal": truth.gaps == 0,
        }
        return cls(**arrays, bernoulli=reward_noise == "bernoulli")

    @property
    def deterministic(self) -> bool:
        return self.policy.ndim == 3

    @property
    def horizon(self) -> int:
        return self.policy.shape[1]

    def roll(self, seed: Array, played: Array, count: int) -> Dice:
        """The dice for the `count` episodes after the first `played`. XLA drops those that nothing reads."""
        positions = (played * self.horizon).astype(jnp.uint32) + jnp.arange(count * self.horizon, dtype=jnp.uint32)
        states, actions, noise = (
            draws.threefry(seed, purpose, positions)[0] for purpose in (Purpose.STATE, Purpose.ACTION, Purpose.NOISE)
        )
        return Dice(states, actions, draws.uniform(noise) if self.bernoulli else draws.normal(noise))

    def play(self, dice: Dice, row: Array, number: Array, config: Array, feedback: str) -> Episode:
        """Episode `number` in `config`, using one row of `dice`, with all that `feedback` hides left out."""
        first = row * self.horizon

        def action_at(h: Array, state: Array) -> Array:
            if self.deterministic:
                return at(self.policy, config, h, state).astype(jnp.int32)
            return alias.draw(self.policy, at(dice.actions, first + h), config, h, state)

        def move(h: Array, states: Array) -> Array:
            state, word = at(states, h), at(dice.states, first + h + 1)
            return put(states, alias.draw(self.moves, word, config, state, action_at(h, state)), h + 1)

        def outcome(h: Array, state: Array) -> tuple[Array, Array, Array]:
            # Reads are clamped, so a reward's axes of size 1 stand for every configuration or action.
            action, noise = action_at(h, state), at(dice.noise, first + h)
            reward = at(self.agent_reward, state, action)
            observed = (noise < reward).astype(jnp.float32) if self.bernoulli else reward + self.noise * noise
            return action, at(self.configurator_reward, config, state, action), observed

        # Each state waits for the one before, so the loop does nothing else.
        start = put(jnp.zeros(self.horizon, jnp.int32), alias.draw(self.start, at(dice.states, first)), 0)
        states = lax.fori_loop(0, self.horizon - 1, move, start)
        outcomes = jax.vmap(outcome)(jnp.arange(self.horizon, dtype=jnp.int32), states)
        return Episode(number, config, states, *outcomes).under(feedback)
