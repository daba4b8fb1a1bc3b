"""A learner outside the simulator, for episodes that really happened."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from numpy.typing import ArrayLike

from nconf_jax import arguments, checks, validation
from nconf_jax.draws import Purpose, learner_key
from nconf_jax.engine.settings import Settings, own
from nconf_jax.learners.contract import NAN_HINT, Episode, Learner, View, feedback_of
from nconf_jax.problem import Problem


@functools.partial(jax.jit, static_argnames=("method", "purpose"))
def _call(settings: Settings, method: str, purpose: Purpose | None, seed: Array, number: Array, *inputs: Any) -> Any:
    key = () if purpose is None else (learner_key(seed, purpose, number),)
    return getattr(settings.learner(), method)(*inputs, *key)


class Configurator:
    """Proposes configurations to a real agent, and learns from its trajectories. It needs no agent's reward.

    The arrays, `available` and the names are as in `Problem.from_arrays`. A learner with reward feedback also needs
    `agent_reward_range`, and is told `reward_noise` and whether the agent's reward depends on its action.

    >>> import nconf_jax as nc
    >>> stay, swap = np.eye(2), np.eye(2)[::-1]
    >>> transitions = [np.stack([stay, swap], axis=1), np.stack([stay, stay], axis=1)]
    >>> shop = Configurator(nc.AfOCL(), transitions, configurator_reward=[0, 1], initial=[1, 0], horizon=2)
    >>> shop.propose(), shop.indices.tolist()
    (0, [1.0, 0.0])
    >>> shop.observe(0, states=[0, 0], actions=[0, 0])
    >>> shop.indices.tolist()
    [0.0, 0.0]
    """

    def __init__(
        self,
        learner: Learner,
        transitions: ArrayLike,  # [M, S, A, S]
        configurator_reward: ArrayLike,  # [S], [S, A] or [M, S, A]
        initial: ArrayLike,  # [S]
        horizon: int,
        *,
        available: ArrayLike | None = None,  # bool[S, A]
        agent_reward_range: tuple[float, float] | None = None,
        reward_noise: float | str = 0.1,
        rewards_per_action: bool = False,
        state_names: Sequence[str] | None = None,
        action_names: Sequence[str] | None = None,
        config_names: Sequence[str] | None = None,
        seed: int = 0,
    ) -> None:
        (self._label,) = arguments.labelled([learner])
        self._learner, self._feedback = learner, feedback_of(learner)
        if self._feedback == "reward" and agent_reward_range is None:
            raise ValueError(f"{self._label} learns from the agent's rewards, so it needs agent_reward_range")
        sizes = validation.transition_sizes(validation.numbers("transitions", transitions))
        shape = (sizes["s"], sizes["a"]) if checks.flag("rewards_per_action", rewards_per_action) else sizes["s"]
        # A view holds only the shape and the range of the agent's reward, so any reward will do here.
        problem = Problem.from_arrays(
            transitions,
            np.zeros(shape),
            configurator_reward,
            initial,
            horizon,
            available=available,
            state_names=state_names,
            action_names=action_names,
            config_names=config_names,
        )
        ends = validation.range_ends((0, 1) if agent_reward_range is None else agent_reward_range)
        self._problem = dataclasses.replace(problem, agent_reward_range=ends)
        self._noise = arguments.noise(reward_noise)
        self._view = jax.device_put(View.of(self._problem, self._problem.agent_scale.deviation(self._noise)))
        self._settings = Settings.of(learner, own(learner, "traced", ()))
        self._seed = np.uint32(checks.whole_number("seed", seed, 0, arguments.MAX_SEED))
        self.episodes = 0  # observed so far
        self._state = self._call("init", Purpose.INIT, 0)

    def propose(self) -> int:
        """The configuration that the learner would play next. It changes only when an episode is observed."""
        choice = self._call("select", Purpose.SELECT, self.episodes + 1, self._state)
        configs = self._problem.num_configs
        if np.array_equal(choice, configs):
            raise ValueError(
                f"{self._label} chose configuration {configs}, but they run from 0 to {configs - 1}{NAN_HINT}"
            )
        return checks.whole_number(f"{self._label}'s choice", choice, 0, configs - 1)

    def observe(
        self,
        config: int | str,
        states: Sequence[int | str],  # [H]
        actions: Sequence[int | str],  # [H]
        rewards: ArrayLike | None = None,  # [H], the agent's, in the user's units
    ) -> None:
        """Learn from one episode in any configuration, given by numbers or names. A refused one changes nothing."""
        problem, number = self._problem, self.episodes + 1
        played = checks.position("config", config, problem.num_configs, problem.config_names)
        path = self._steps("states", states, problem.num_states, problem.state_names)
        taken = self._steps("actions", actions, problem.num_actions, problem.action_names)
        self._refuse_impossible(played, path, taken)
        earned = np.broadcast_to(problem.scaled_configurator_reward, problem.transitions.shape[:3])[played, path, taken]
        shown = self._agent_rewards(rewards) if self._feedback == "reward" else None
        episode = Episode(
            *jax.tree.map(jnp.asarray, (np.int32(number), np.int32(played), path, taken, earned.astype("f"), shown))
        )
        self._state = self._call("update", Purpose.UPDATE, number, self._state, episode.under(self._feedback))
        self.episodes = number

    @property
    def indices(self) -> np.ndarray:  # float64[M], in the user's units
        """What the learner ranks the configurations by."""
        return self._problem.configurator_scale.restore(self._inspect("index"), self._problem.horizon)

    @property
    def plausible(self) -> np.ndarray:  # bool[M, H, S, A]
        """The actions that the learner has not ruled out."""
        return self._inspect("plausible")

    @property
    def contradictions(self) -> int:
        """How often a cell has shown another action than before, if the learner counts that."""
        return int(getattr(self._learner, "contradictions", lambda _: 0)(self._state))

    def _call(self, method: str, purpose: Purpose | None, number: int, *inputs: Any) -> Any:
        return _call(self._settings, method, purpose, self._seed, np.int32(number), self._view, *inputs)

    def _inspect(self, name: str) -> np.ndarray:
        shown = self._call("inspect", None, 0, self._state) if hasattr(self._learner, "inspect") else {}
        if name not in shown:
            raise ValueError(f"{self._label} does not show {name!r}")
        return np.asarray(shown[name])

    def _steps(self, name: str, values: Any, count: int, names: tuple[str, ...] | None) -> np.ndarray:  # int32[H]
        if isinstance(values, str) or not np.iterable(values) or len(values := list(values)) != self._problem.horizon:
            raise ValueError(f"{name} must list {self._problem.horizon} entries, one for each step, not {values!r}")
        return np.array(
            [checks.position(f"step {h} of {name}", value, count, names) for h, value in enumerate(values, 1)], np.int32
        )

    def _refuse_impossible(self, config: int, states: np.ndarray, actions: np.ndarray) -> None:
        problem = self._problem
        chances, cause = problem.initial, "the start"
        for step, (state, action) in enumerate(zip(states, actions, strict=True), start=1):
            where, what = _named("state", state, problem.state_names), _named("action", action, problem.action_names)
            if chances[state] == 0:
                played = _named("configuration", config, problem.config_names)
                raise ValueError(f"step {step} is impossible: {cause} never leads to {where} in {played}")
            if not problem.available[state, action]:
                raise ValueError(f"step {step} is impossible: {what} is not available in {where}")
            chances, cause = problem.transitions[config, state, action], f"{what} in {where}"

    def _agent_rewards(self, rewards: ArrayLike | None) -> np.ndarray:  # float32[H], scaled
        if rewards is None:
            raise ValueError(f"{self._label} learns from the agent's rewards, so observe needs rewards")
        given = validation.numbers("rewards", rewards)
        validation.require_shape("rewards", given, {"h": self._problem.horizon}, "h")
        (low, high), scale = self._problem.agent_reward_range, self._problem.agent_scale
        # Only Gaussian noise leaves the range, by as much as float32 can add up. Otherwise allow for rounding.
        slack = 1e-6 * max(abs(low), abs(high)) if self._noise in (0, "bernoulli") else 1e30 * scale.unit
        if (bad := ~((low - slack <= given) & (given <= high + slack))).any():
            step = bad.argmax()
            raise ValueError(
                f"step {step + 1} of rewards is {given[step]}, which agent_reward_range and reward_noise rule out"
            )
        return scale.shrink(given).astype(np.float32)


def _named(kind: str, number: int, names: tuple[str, ...] | None) -> str:
    return f"{kind} {number}" if names is None else f"{kind} {names[number]!r}"
