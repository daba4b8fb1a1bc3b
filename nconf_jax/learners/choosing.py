"""The rule by which indices become a choice."""

import jax.numpy as jnp
from jax import Array, lax

from nconf_jax.learners.contract import View


def highest(values: Array) -> Array:
    """`values.max()` for float32, taken on the bits, because XLA vectorises only integer maxima. NaN is highest."""

    def flip_negatives(bits: Array) -> Array:
        return bits ^ ((bits >> 31) & 0x7FFFFFFF)

    # Less this, the keys of negative NaNs wrap round to the top.
    turn = 0x7FFFFF
    top = (flip_negatives(lax.bitcast_convert_type(values, jnp.int32)) - turn).max() + turn
    return lax.bitcast_convert_type(flip_negatives(top), jnp.float32)


def first(mask: Array) -> Array:
    """The position of the first true entry. With none it is `len(mask)`, which the engine reports as a bad choice."""
    return jnp.where(mask, jnp.arange(len(mask), dtype=jnp.int32), len(mask)).min()


def choose(view: View, indices: Array) -> Array:
    """The lowest-numbered configuration whose index is within the tolerance of the highest of `indices[M]`."""
    if jnp.shape(indices) != (view.num_configs,):
        raise ValueError(
            f"choose needs one index for each of {view.num_configs} configurations, not {jnp.shape(indices)}"
        )
    indices = indices.astype(jnp.float32)
    return first(indices >= highest(indices) - view.tolerance)
