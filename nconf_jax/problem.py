"""A non-cooperative configurable MDP, and its file."""

import dataclasses
import hashlib
import inspect
import zipfile
import zlib
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from nconf_jax import checks, display, files, validation

FORMAT_VERSION = 1
INDEX_TOLERANCE = 1e-6  # times H, in scaled units: to a learner, indices this close tie


class Scale(NamedTuple):
    """The map between a reward in the user's units and in [0, 1], where all planning is done."""

    low: float
    high: float

    @property
    def unit(self) -> float:
        return self.high - self.low or 1.0  # a constant reward becomes 0

    def shrink(self, reward: np.ndarray) -> np.ndarray:
        return (reward - self.low) / self.unit

    def deviation(self, reward_noise: float | str) -> float:
        """The scaled deviation of reward feedback. A Bernoulli draw's is at most 1/2."""
        return 0.5 if isinstance(reward_noise, str) else reward_noise / self.unit

    def restore(self, scaled: ArrayLike, steps: int = 1) -> np.ndarray:
        """A sum of `steps` scaled rewards, in the user's units."""
        return np.asarray(scaled, np.float64) * self.unit + steps * self.low


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Problem:
    """M transition models, two rewards, a start and a horizon. Build one with `from_arrays` or `load`."""

    transitions: np.ndarray  # float64[M, S, A, S]
    agent_reward: np.ndarray  # float64[S] or [S, A]
    configurator_reward: np.ndarray  # float64[S], [S, A] or [M, S, A]
    initial: np.ndarray  # float64[S]
    horizon: int
    available: np.ndarray  # bool[S, A]
    agent_reward_range: tuple[float, float]
    tie_tolerance: float  # in scaled units
    state_names: tuple[str, ...] | None
    action_names: tuple[str, ...] | None
    config_names: tuple[str, ...] | None
    state_positions: np.ndarray | None  # float64[S, 2], (x, y) for drawings
    fingerprint: str = dataclasses.field(init=False)  # SHA-256 of all the above

    def __post_init__(self) -> None:
        digest = hashlib.sha256()
        for name, value in self._arguments().items():
            array = np.ascontiguousarray(value)
            array.flags.writeable = False  # or the fingerprint could go stale
            digest.update(f"{name}{array.shape}".encode())
            digest.update(array.data)
        object.__setattr__(self, "fingerprint", digest.hexdigest())

    @classmethod
    def from_arrays(
        cls,
        transitions: ArrayLike,  # [M, S, A, S]
        agent_reward: ArrayLike,  # [S] or [S, A]
        configurator_reward: ArrayLike,  # [S], [S, A] or [M, S, A]
        initial: ArrayLike,  # [S]
        horizon: int,
        *,
        available: ArrayLike | None = None,  # bool[S, A]
        agent_reward_range: tuple[float, float] | None = None,
        tie_tolerance: float | None = None,
        state_names: Sequence[str] | None = None,
        action_names: Sequence[str] | None = None,
        config_names: Sequence[str] | None = None,
        state_positions: ArrayLike | None = None,  # [S, 2]
    ) -> Self:
        """Check and copy the arrays. Whatever they hold for unavailable actions is ignored.

        `agent_reward_range` is what the configurator knows of the agent's reward: by default its least and
        greatest entry. Values within `tie_tolerance` tie, with rewards scaled to [0, 1]: by default 1e-12·H,
        or 1e-7·H if the input was rounded to float32.
        """
        model = validation.numbers("transitions", transitions)
        sizes = validation.transition_sizes(model)
        horizon = checks.whole_number("horizon", horizon)
        allowed = validation.availability(available, sizes)
        correction = validation.distributions("transitions", "msat", model, allowed)
        start = validation.numbers("initial", initial)
        validation.require_shape("initial", start, sizes, "s")
        correction = max(correction, validation.distributions("initial", "s", start))
        agent = validation.reward("agent_reward", agent_reward, sizes, allowed, "s", "sa")
        configurator = validation.reward("configurator_reward", configurator_reward, sizes, allowed, "s", "sa", "msa")
        if tie_tolerance is None:
            dtypes = [np.asarray(given).dtype for given in (transitions, agent_reward, configurator_reward, initial)]
            tie_tolerance = horizon * (1e-7 if np.float32 in dtypes or correction > 1e-12 else 1e-12)
        return cls(
            transitions=model,
            agent_reward=agent,
            configurator_reward=configurator,
            initial=start,
            horizon=horizon,
            available=allowed,
            agent_reward_range=validation.reward_range(agent_reward_range, agent, allowed),
            tie_tolerance=checks.real_number("tie_tolerance", tie_tolerance),
            state_names=validation.names("state_names", state_names, sizes["s"]),
            action_names=validation.names("action_names", action_names, sizes["a"]),
            config_names=validation.names("config_names", config_names, sizes["m"]),
            state_positions=validation.positions(state_positions, sizes["s"]),
        )

    @property
    def num_configs(self) -> int:
        return self.transitions.shape[0]

    @property
    def num_states(self) -> int:
        return self.transitions.shape[1]

    @property
    def num_actions(self) -> int:
        return self.transitions.shape[2]

    @property
    def agent_scale(self) -> Scale:
        return Scale(*self.agent_reward_range)

    @property
    def configurator_scale(self) -> Scale:
        return Scale(float(self.configurator_reward.min()), float(self.configurator_reward.max()))

    @property
    def scaled_agent_reward(self) -> np.ndarray:  # [S, A or 1]
        return self.agent_scale.shrink(self.agent_reward).reshape(self.num_states, -1)

    @property
    def scaled_configurator_reward(self) -> np.ndarray:  # [M or 1, S, A or 1]
        reward = self.configurator_scale.shrink(self.configurator_reward)
        return reward if reward.ndim == 3 else reward.reshape(1, self.num_states, -1)

    def __repr__(self) -> str:
        return f"Problem(M={self.num_configs}, S={self.num_states}, A={self.num_actions}, H={self.horizon})"

    def _repr_html_(self) -> str:
        return display.problem_html(self)

    def _arguments(self) -> dict[str, Any]:
        given = (field.name for field in dataclasses.fields(self) if field.init)
        return {name: getattr(self, name) for name in given if getattr(self, name) is not None}

    def save(self, path: files.PathLike, *, overwrite: bool = False) -> None:
        """Write an `.npz` file whose keys are `from_arrays`' arguments, and `format_version`."""
        with files.writing(path, overwrite=overwrite) as scratch, scratch.open("wb") as file:
            np.savez_compressed(file, format_version=FORMAT_VERSION, **self._arguments())

    @classmethod
    def load(cls, path: files.PathLike) -> Self:
        """Read a file from `save`, or from `np.savez` with `from_arrays`' arguments as keys."""
        try:
            arrays = _read_npz(path)
            version = checks.whole_number("format_version", arrays.pop("format_version", FORMAT_VERSION))
            if version > FORMAT_VERSION:
                raise ValueError(f"it has format version {version}, which needs a newer nconf_jax")
            parameters = inspect.signature(cls.from_arrays).parameters
            for key in arrays.keys() - parameters.keys():
                checks.one_of("each key", key, parameters)
                raise ValueError(f"the key {key!r} must be in lower case, with underscores")
            missing = [
                name for name, given in parameters.items() if given.default is given.empty and name not in arrays
            ]
            if missing:
                raise ValueError(f"it lacks {', '.join(missing)}")
            return cls.from_arrays(**arrays)
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None


def _read_npz(path: files.PathLike) -> dict[str, Any]:
    try:
        with zipfile.ZipFile(path) as members:
            checks.require_memory("loading it", 3 * sum(m.file_size for m in members.infolist()), "use a smaller one")
        with np.load(path, allow_pickle=False) as archive:
            return {name: _read_member(archive, name) for name in archive}
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise ValueError(f"it is truncated, damaged or not an .npz file ({error})") from None


def _read_member(archive: np.lib.npyio.NpzFile, name: str) -> Any:
    try:
        return archive[name]
    except ValueError as error:
        raise ValueError(f"{name} holds Python objects or is damaged; store numbers or text ({error})") from None
