"""Running a JAX function on a CPU as one piece of machine code.

XLA's CPU runtime dispatches each operation separately, which costs more than a whole Bellman backup of a small
problem. It can instead compile a call, loops and branches included, into a single function. Such a call may not
contain a scatter, a sort or a library routine, so the helpers below read and write with dynamic slices.
They are ordinary JAX, and work under `vmap` and on any device too.
"""

import functools
import itertools
from collections.abc import Callable
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
import joblib
from jax import Array, lax
from jax.custom_batching import custom_vmap
from jax.experimental.xla_metadata import set_xla_metadata
from jax.typing import ArrayLike

T = TypeVar("T")

LANES = 16  # float32 values in the widest vector register
ALL = slice(None)

cores = functools.cache(joblib.cpu_count)  # it respects affinity and container quotas

# Passed to `jax.jit`, so nothing global changes.
COMPILER_OPTIONS = {
    "xla_cpu_prefer_vector_width": 32 * LANES,
    "xla_cpu_enable_fast_min_max": True,
    "xla_backend_optimization_level": 2,  # level 3 unrolls short loops before they can be vectorised
    "xla_disable_hlo_passes": ",".join(
        [
            "while-loop-invariant-code-motion",  # copies a configuration's table instead of reading it in place
            "tree_reduction_rewriter",  # turns reductions into windows, which are not vectorised
            "cpu-parallel-task-assigner",  # the cores are already busy with other seeds
            "dot-library-rewriter",  # inserts library routines
        ]
    ),
}


def as_one_kernel(function: Callable[..., T]) -> Callable[..., tuple[T, Array]]:
    """`function`, marked to be compiled whole. It also returns a receipt, which the outermost `jit` must return too.

    The receipt reads every argument, because jaxlib 0.10 aborts on such a kernel if one is unused.
    """

    @jax.jit
    def kernel(*arguments: Any) -> tuple[T, Array]:
        leaves = (bits(leaf) for leaf in jax.tree.leaves(arguments) if leaf.size)
        corners = [leaf[(0,) * leaf.ndim].astype(jnp.float32) for leaf in leaves]
        return function(*arguments), sum(corners, jnp.float32(0))

    def marked(*arguments: Any) -> tuple[T, Array]:
        result, receipt = kernel(*arguments)
        # JAX puts the mark on the operation that made the value, which is the call.
        return result, set_xla_metadata(receipt, xla_cpu_small_call="true", inlineable="false")

    return marked


def is_key(leaf: Array) -> bool:
    return jax.dtypes.issubdtype(leaf.dtype, jax.dtypes.prng_key)


def bits(leaf: Array) -> Array:
    """A random key as plain numbers, and any other array as it is."""
    return jax.random.key_data(leaf) if is_key(leaf) else leaf


def padded(size: int, multiple: int = LANES) -> int:
    return size + -size % multiple


def in_whole_registers(function: Callable[..., Array], *vectors: Array) -> Array:
    """An elementwise `function(*vectors)`, padded on the way: XLA computes what is left over one value at a time."""
    size = len(vectors[0])
    wide = lax.optimization_barrier([jnp.pad(vector, (0, padded(size) - size)) for vector in vectors])
    return lax.optimization_barrier(function(*wide))[:size]


def _corner(array: Array, index: tuple[ArrayLike, ...]) -> list[Array]:
    # Unsigned, so that no code is spent on negative indices.
    return [jnp.asarray(i).astype(jnp.uint32) for i in index + (0,) * (array.ndim - len(index))]


def at(array: Array, *index: ArrayLike | slice) -> Array:
    """`array[index]`, where each index is a scalar or `ALL`."""
    whole = [isinstance(i, slice) for i in index] + [True] * (array.ndim - len(index))
    corner = _corner(array, tuple(0 if isinstance(i, slice) else i for i in index))
    block = lax.dynamic_slice(
        array, corner, [size if kept else 1 for size, kept in zip(array.shape, whole, strict=True)]
    )
    return block.reshape(tuple(itertools.compress(array.shape, whole)))


def put(array: Array, value: ArrayLike, *index: ArrayLike) -> Array:
    """`array` with `value` written from `index` onwards, in place where XLA can."""
    block = jnp.asarray(value, array.dtype)
    return lax.dynamic_update_slice(
        array, lax.expand_dims(block, range(array.ndim - block.ndim)), _corner(array, index)
    )


def entry(arrays: T, index: Array) -> T:
    """Entry `index` of each of some arrays."""
    return jax.tree.map(lambda array: at(array, index), arrays)


def _put_entry(arrays: T, values: T, *index: Array) -> T:
    return jax.tree.map(lambda array, value: put(array, value, *index), arrays, values)


@custom_vmap
def put_entry(arrays: T, values: T, index: Array) -> T:
    """`put` in each of some vectors. Unlike `put`, it becomes no scatter under `vmap` on a CPU."""
    return _put_entry(arrays, values, index)


@put_entry.def_vmap
def _put_entry_in_each_lane(lanes: int, batched: list[Any], *arguments: Any) -> tuple[Any, Any]:
    def in_every_lane(leaf: Array, already: bool) -> Array:
        return leaf if already else lax.broadcast(leaf, (lanes,))

    def one_by_one(arrays: T, values: T, index: Array) -> T:
        def write(lane: Array, arrays: T) -> T:
            return _put_entry(arrays, entry(values, lane), lane, at(index, lane))

        return lax.fori_loop(0, lanes, write, arrays)

    arguments = jax.tree.map(in_every_lane, arguments, tuple(batched))
    written = lax.platform_dependent(*arguments, cpu=one_by_one, default=jax.vmap(_put_entry))
    return written, jax.tree.map(lambda _: True, written)


def when(condition: Array, change: Callable[[T], T], value: T) -> T:
    """`change(value)` if `condition`, else `value`. Unlike `lax.cond`, it does not copy what it leaves alone."""
    return lax.while_loop(lambda pair: pair[0], lambda pair: (jnp.bool(False), change(pair[1])), (condition, value))[1]
