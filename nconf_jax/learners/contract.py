"""What a learner is, what it may know, and what it is shown."""

import dataclasses
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol, Self, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from nconf_jax import checks, native, planning
from nconf_jax.problem import INDEX_TOLERANCE, Problem

T = TypeVar("T")

# The fields of an episode that each kind of feedback hides.
_HIDDEN = {"return": ("states", "actions", "agent_rewards"), "action": ("agent_rewards",), "reward": ()}

NAN_HINT = "; `choose` gives that if an index is NaN"  # for a choice of M


class Episode(NamedTuple):
    """One episode, as a learner is shown it. Rewards are scaled to [0, 1]."""

    number: Array  # int32[], from 1
    config: Array  # int32[]
    states: Array  # int32[H]; hidden under "return" feedback
    actions: Array  # int32[H]; hidden under "return" feedback
    configurator_rewards: Array  # float32[H]
    agent_rewards: Array  # float32[H], with noise; hidden except under "reward" feedback

    def __getattribute__(self, name: str) -> Any:
        # A hidden field is stored as None, which must not get out: as an index it would silently add an axis.
        value = object.__getattribute__(self, name)
        if value is None and name in self._fields:
            showing = " or ".join(repr(feedback) for feedback, hidden in _HIDDEN.items() if name not in hidden)
            raise AttributeError(f"episode.{name} is hidden from a learner unless its feedback is {showing}")
        return value

    def under(self, feedback: str) -> Self:
        hidden: dict[str, Any] = dict.fromkeys(_HIDDEN[feedback])
        return self._replace(**hidden)


class Packed(NamedTuple):
    """The problem as the built-in learners plan on it: states last, padded to L with unreachable ones."""

    transitions: Array  # from planning.pack
    configurator_reward: Array  # float32[M or 1, A or 1, L]
    initial: Array  # float32[L]
    available: Array  # bool[A, L]


def _static() -> Any:
    return dataclasses.field(metadata={"static": True})


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class View:
    """All that the configurator may know: neither the agent's reward nor its policies. Rewards are scaled to [0, 1]."""

    packed: Packed
    reward_noise: Array  # float32[], the deviation of reward feedback; 1/2 if it is Bernoulli
    agent_unit: Array  # float32[], what a scaled reward of 1 spans in the user's units
    configurator_unit: Array  # float32[], the same for the configurator
    agent_top: Array  # float32[], the upper end of the agent's scaled range: 1, or 0 if the range is a point
    num_states: int = _static()
    horizon: int = _static()
    rewards_per_action: bool = _static()  # whether the agent's reward is [S, A], not [S]
    batched: bool = _static()  # whether the learner runs under vmap over seeds

    @classmethod
    def of(cls, problem: Problem, reward_noise: float, *, batched: bool = True) -> Self:
        """The view of `problem`, for `reward_noise` in scaled units."""

        def lanes(array: np.ndarray, dtype: type, fill: float = 0) -> Any:
            wide: np.ndarray = np.full((*array.shape[:-1], native.padded(problem.num_states)), fill, dtype)
            wide[..., : problem.num_states] = array
            return wide

        packed = Packed(
            transitions=planning.pack(problem.transitions),  # type: ignore[arg-type]
            configurator_reward=lanes(problem.scaled_configurator_reward.mT, np.float32),
            initial=lanes(problem.initial, np.float32),
            available=lanes(problem.available.T, bool, fill=True),
        )
        low, high = problem.agent_reward_range
        scalars = np.array([reward_noise, problem.agent_scale.unit, problem.configurator_scale.unit, high > low], "f")
        return cls(packed, *scalars, problem.num_states, problem.horizon, problem.agent_reward.ndim == 2, batched)  # type: ignore[call-arg]

    @property
    def num_configs(self) -> int:
        return self.packed.transitions.shape[0]

    @property
    def num_actions(self) -> int:
        return self.packed.available.shape[0]

    @property
    def tolerance(self) -> float:
        """Indices this close to each other tie."""
        return INDEX_TOLERANCE * self.horizon

    @property
    def transitions(self) -> Array:  # float32[M, S, A, S]
        return planning.unpack(self.packed.transitions, self.num_actions)[:, : self.num_states, :, : self.num_states]

    @property
    def configurator_reward(self) -> Array:  # float32[M, S, A]
        shape = (self.num_configs, self.num_states, self.num_actions)
        return jnp.broadcast_to(self.unpadded(self.packed.configurator_reward), shape)

    @property
    def initial(self) -> Array:  # float32[S]
        return self.packed.initial[: self.num_states]

    @property
    def available(self) -> Array:  # bool[S, A]
        return self.unpadded(self.packed.available)

    @property
    def reward_shape(self) -> tuple[int, int]:
        """`[R, L]`, of a packed agent's reward. R is A if it depends on the action, and otherwise 1."""
        return self.num_actions if self.rewards_per_action else 1, len(self.packed.initial)

    @property
    def pays_per_action(self) -> bool:
        """Whether the configurator's reward depends on the action."""
        return self.packed.configurator_reward.shape[1] > 1

    @property
    def uniform_policy(self) -> Array:  # float32[A, L], packed
        available = self.packed.available.astype(jnp.float32)
        return available / available.sum(0, keepdims=True)

    def unpadded(self, array: Array) -> Array:
        """A packed array `[..., A, L]` as `[..., S, A]`."""
        return array[..., : self.num_states].mT

    def expectation(self, config: Array) -> planning.Expectation:
        """One configuration's model, in the form that is fastest for a whole plan. Call it outside the steps."""
        if self.batched:
            model = planning.unpack(native.at(self.packed.transitions, config), self.num_actions)
            return planning.tensor_expectation(model)
        table = self.packed.transitions
        if self.num_states <= native.LANES:
            # Copied out, because JAX 0.12.2 makes no kernel of a loop in which several backups read a large array.
            table, config = native.at(table, config)[None], jnp.int32(0)
        return planning.packed_expectation(table, self.num_actions, config)

    def flow(self, config: Array, mass: Array) -> Array:  # float32[L]
        """Where packed `mass[A, L]` lands after one step in `config`."""
        return planning.packed_flow(self.packed.transitions, config, mass)

    def reward_in(self, config: Array) -> Array:  # float32[A or 1, L]
        """The configurator's packed reward in one configuration."""
        rewards = self.packed.configurator_reward
        return rewards[0] if len(rewards) == 1 else native.at(rewards, config)

    def from_start(self, values: Array) -> Array:
        """The mean of packed `values[L]` under the start distribution."""
        terms = self.packed.initial * values
        # Folded by hand: XLA may order a reduction differently in two programs, which changes its last bit.
        total = sum(jnp.unstack(terms.reshape(-1, native.LANES)), jnp.zeros(native.LANES, jnp.float32))
        while len(total) > 1:
            total = total[: len(total) // 2] + total[len(total) // 2 :]
        return total[0]

    def over_configs(self, function: Callable[[Array], T]) -> T:
        """`function(config)` for every configuration, stacked."""
        configs = jnp.arange(self.num_configs, dtype=jnp.int32)
        return jax.vmap(function)(configs) if self.batched else lax.map(function, configs)


class Learner(Protocol):
    """A frozen dataclass of settings with three pure functions, written for one seed.

    docs/learners.md lists what a learner may offer besides: `feedback`, `inspect`, and ways to run faster.
    """

    def init(self, view: View, key: Array) -> Any:
        """The state before the first episode: any pytree of arrays."""

    def select(self, view: View, state: Any, key: Array) -> Array:
        """The configuration to play next, as an integer scalar."""

    def update(self, view: View, state: Any, episode: Episode, key: Array) -> Any:
        """The state after `episode`, with the shapes and dtypes that it had."""


def feedback_of(learner: Learner) -> str:
    return checks.one_of(f"{type(learner).__name__}.feedback", getattr(learner, "feedback", "reward"), _HIDDEN)


def require_like(name: str, before: Any, after: Any) -> None:
    """Refuse the state that the function `name` returned, unless it is laid out like the one that it was given."""
    if jax.tree.structure(before) != jax.tree.structure(after):  # type: ignore[operator]
        raise ValueError(
            f"{name} must return a state like {jax.tree.structure(before)}, not {jax.tree.structure(after)}"
        )
    for (path, leaf), successor in zip(jax.tree.leaves_with_path(before), jax.tree.leaves(after), strict=True):
        old, new = jax.typeof(leaf), jax.typeof(successor)
        if old.shape != new.shape or (old.dtype != new.dtype and not old.weak_type):  # JAX promotes a Python number
            raise ValueError(
                f"{name} changes state{jax.tree_util.keystr(path)} "
                f"from {old.dtype}{list(old.shape)} to {new.dtype}{list(new.shape)}"
            )


def setting_or(setting: Any, unit: Array, default: Array | float) -> Array:
    """A setting in the user's units, scaled. Left at None (NaN once it is traced), it is `default`."""
    value = jnp.asarray(np.nan if setting is None else setting, jnp.float32)
    return jnp.where(jnp.isnan(value), default, value / unit)
