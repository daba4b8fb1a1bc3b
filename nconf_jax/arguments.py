"""`simulate`'s arguments, checked and put in one form."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from nconf_jax import checks
from nconf_jax.learners import BY_NAME
from nconf_jax.learners.contract import Learner, feedback_of

MAX_SEED = 2**32 - 1  # a seed is one word of the generator's key
MAX_STEPS = 2**31 - 2**20  # episodes times horizon; visits are counted in int32
ALL_RECORDED = 10_000  # longer runs are thinned to at most this many episodes

Learners = Learner | Iterable[Learner] | Mapping[str, Learner]


def labelled(learners: Learners) -> dict[str, Learner]:
    pairs: list[tuple[Any, Any]]
    if isinstance(learners, Mapping):
        pairs = list(learners.items())
    else:
        several = isinstance(learners, Iterable) and not isinstance(learners, str) and not hasattr(learners, "select")
        pairs = [(type(learner).__name__, learner) for learner in (learners if several else [learners])]  # type: ignore[union-attr]
    if not pairs:
        raise ValueError("learners is empty; give at least one, such as nc.RfOCL()")
    by_label = {}
    for label, learner in pairs:
        if isinstance(learner, type):
            raise ValueError(
                f"learners holds the class {learner.__name__}; write {learner.__name__}() to make a learner"
            )
        if isinstance(learner, str):
            name = next((name for name in BY_NAME if learner.casefold().startswith(name.casefold())), "RfOCL")
            raise ValueError(
                f"learners holds the text {learner!r}, which is not a learner; give one such as nc.{name}()"
            )
        if missing := [name for name in ("init", "select", "update") if not callable(getattr(learner, name, None))]:
            raise ValueError(f"learners holds {learner!r}, which is not a learner: it has no {', '.join(missing)}")
        if not isinstance(label, str) or not label:
            raise ValueError(f"learners' labels must be non-empty strings, not {label!r}")
        if label in by_label:
            raise ValueError(f"learners holds two labelled {label!r}; pass a mapping from distinct labels to learners")
        feedback_of(learner)
        by_label[label] = learner
    return by_label


def episode_count(episodes: Any, horizon: int) -> int:
    return checks.whole_number("episodes", episodes, 1, MAX_STEPS // horizon)


def seed_numbers(seeds: int | Iterable[int]) -> np.ndarray:
    """`seeds`, a count or the numbers themselves, as int64[B]."""
    if isinstance(seeds, str) or not np.iterable(seeds):
        seeds = range(checks.whole_number("seeds", seeds, 1, MAX_SEED))
    if isinstance(seeds, range) and seeds:
        ends = [checks.whole_number("each of seeds", end, 0, MAX_SEED) for end in (seeds[0], seeds[-1])]
        checks.require_memory(f"a run of {len(seeds):,} seeds", 64 * len(seeds), "use fewer seeds")
        return ends[0] + seeds.step * np.arange(len(seeds))
    numbers = np.array([checks.whole_number("each of seeds", seed, 0, MAX_SEED) for seed in seeds], np.int64)
    if not len(numbers):
        raise ValueError("seeds is empty; give a count or at least one seed number")
    unique, counts = np.unique(numbers, return_counts=True)
    if counts.max() > 1:
        raise ValueError(f"seeds holds {unique[counts.argmax()]} more than once; a repeated seed repeats its run")
    return numbers


def recorded_episodes(episodes: int, wanted: Iterable[int] | None) -> np.ndarray:
    """The episodes to record, ascending. The last is always among them."""
    if wanted is not None:
        if not np.iterable(wanted):
            raise ValueError(f"record_episodes must be a list of episode numbers, not {wanted!r}")
        return np.unique([*(checks.whole_number("each of record_episodes", k, 1, episodes) for k in wanted), episodes])
    if episodes <= ALL_RECORDED:
        return np.arange(1, episodes + 1)
    # Most learning happens early, so the first tenth of the record is unthinned. The rest falls on round numbers.
    early = ALL_RECORDED // 10
    least = episodes / (ALL_RECORDED - early - 1)
    stride = next(step for digit in (1, 2, 5, 10) if (step := digit * 10 ** math.floor(math.log10(least))) >= least)
    later = np.arange(stride * (early // stride + 1), episodes, stride)
    return np.concatenate([np.arange(1, early + 1), later, [episodes]])


def noise(reward_noise: float | str) -> float | str:
    if isinstance(reward_noise, str):
        return checks.one_of("reward_noise, unless it is a number,", reward_noise, ["bernoulli"])
    return checks.real_number("reward_noise", reward_noise)


def record_names(record: str | Iterable[str]) -> tuple[str, ...]:
    names = [record] if isinstance(record, str) or not np.iterable(record) else list(record)
    if not all(isinstance(name, str) for name in names):
        raise ValueError(f'record must be a list of names, such as ["index"], not {record!r}')
    return tuple(dict.fromkeys(names))
