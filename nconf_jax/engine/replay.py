"""Trajectories, played again from the choices. Draws depend only on seed and episode, so none need be kept."""

import functools

import jax
import numpy as np
from jax import Array

from nconf_jax.engine.world import World
from nconf_jax.learners.contract import Episode

_STEPS_AT_ONCE = 2**16


@jax.jit
@functools.partial(jax.vmap, in_axes=(None, 0, 0, 0))
def _play(world: World, seed: Array, number: Array, config: Array) -> Episode:
    return world.play(world.roll(seed, number - 1, 1), np.int32(0), number, config, "reward")  # type: ignore[arg-type]


def replay(
    world: World,
    seeds: np.ndarray,  # [B]
    episodes: np.ndarray,  # [E]
    choice: np.ndarray,  # [B, E]
    out: dict[str, np.ndarray],  # fields of Episode: contiguous [B, E, H]
) -> None:
    batch = max(1, _STEPS_AT_ONCE // world.horizon)
    for first in range(0, choice.size, batch):
        row, column = np.divmod(np.minimum(first + np.arange(batch), choice.size - 1), len(episodes))
        played = _play(world, seeds[row].astype(np.uint32), episodes[column].astype(np.int32), choice[row, column])
        for field, array in out.items():
            array.reshape(-1, world.horizon)[first : first + batch] = np.asarray(getattr(played, field))[
                : choice.size - first
            ]
