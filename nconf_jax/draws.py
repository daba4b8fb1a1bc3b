"""Random draws. Each follows by Threefry-2x32 from (seed, purpose) and a position in the run, and from nothing else."""

import enum
import math

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.typing import ArrayLike

_ROTATIONS = ((13, 15, 26, 6), (17, 29, 16, 24))


class Purpose(enum.IntEnum):
    STATE = 0
    ACTION = 1
    NOISE = 2
    INIT = 3
    SELECT = 4
    UPDATE = 5


def threefry(seed: Array, purpose: Purpose | Array, position: ArrayLike) -> tuple[Array, Array]:
    """The two words that JAX's generator gives for the key (seed, purpose) and the counter (position, 0).

    On a CPU JAX runs the rounds as a loop through memory; written out, they stay in vector registers.
    """
    keys = [seed, jnp.uint32(purpose), seed ^ jnp.uint32(purpose) ^ jnp.uint32(0x1BD11BDA)]
    left, right = jnp.asarray(position).astype(jnp.uint32) + keys[0], keys[1]
    for group in range(1, 6):
        for bits in _ROTATIONS[(group - 1) % 2]:
            left += right
            right = left ^ ((right << bits) | (right >> (32 - bits)))
        left, right = left + keys[group % 3], right + keys[(group + 1) % 3] + group
    return left, right


def learner_key(seed: Array, purpose: Purpose, episode: ArrayLike) -> Array:
    return jax.random.wrap_key_data(jnp.stack(threefry(seed, purpose, episode)), impl="threefry2x32")


def word_pairs(key: Array, count: int) -> tuple[Array, Array]:
    """Two arrays of `count` random uint32 from a learner's key, several times faster than by `jax.random.bits`."""
    words = jax.random.key_data(key)
    return threefry(words[0], words[1], jnp.arange(count, dtype=jnp.uint32))


def uniform(bits: Array) -> Array:
    """Strictly between 0 and 1, and symmetric about 1/2."""
    return ((bits >> 9).astype(jnp.int32).astype(jnp.float32) + 0.5) * 2.0**-23


def normal(bits: Array) -> Array:
    return math.sqrt(2) * lax.erf_inv(2 * uniform(bits) - 1)
