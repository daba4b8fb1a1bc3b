"""Seeds in tiles: how the one-seed loop is spread over a device's lanes and over the devices.

A tile has a fixed width, so one compiled program serves any number of seeds, and a seed's arithmetic does not
depend on its neighbours. Within a device, a tile runs in one of three ways, its `Mode`.
"""

import enum
import functools
import math
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.sharding import AxisType, Mesh, NamedSharding, PartitionSpec

from nconf_jax import native
from nconf_jax.engine import loop, settings
from nconf_jax.learners.contract import Learner

_DEVICES = "devices"
_SPLIT, _SHARED = PartitionSpec(_DEVICES), PartitionSpec()
_ABREAST = 8  # seeds in lockstep


class Mode(enum.Enum):
    BATCHED = enum.auto()
    """Under `vmap`, so that every product covers all the seeds: on accelerators, and unless a learner is `native`."""

    ONE_BY_ONE = enum.auto()
    """Each seed as a single piece of machine code, so that its tables stay in cache and it takes its own branches."""

    LOCKSTEP = enum.auto()
    """A few seeds in one such piece, so that their waits for memory overlap."""

    @classmethod
    def of(cls, learner: Learner, device: Any) -> "Mode":
        if device.platform != "cpu" or not settings.own(learner, "native", False):
            return cls.BATCHED
        return cls.LOCKSTEP if settings.own(learner, "lockstep", False) else cls.ONE_BY_ONE


def devices() -> tuple[Any, ...]:
    """This host's devices, or just the one that `jax.default_device` names."""
    chosen = jax.default_device.value
    if chosen is None or isinstance(chosen, str):
        return tuple(jax.local_devices(backend=chosen))
    return (chosen,)


@functools.cache
def _mesh(devices: tuple[Any, ...]) -> Mesh:
    return Mesh(np.array(devices), (_DEVICES,), axis_types=(AxisType.Auto,))


def share(tree: Any, devices: tuple[Any, ...]) -> Any:
    """Put a copy of `tree` on each device."""
    return jax.device_put(tree, NamedSharding(_mesh(devices), _SHARED))


def width(bytes_per_seed: int, device: Any, mode: Mode) -> int:
    """Seeds per device in a tile: a power of two that depends on shapes alone."""
    if device.platform != "cpu":
        most, budget = 4096, 2**29
    elif mode is Mode.BATCHED:
        most, budget = 32, 2**26
    else:
        most, budget = 32, 2**23  # enough to hide the cost of a call; empty lanes are skipped
    return 1 << (min(most, max(1, budget // bytes_per_seed)).bit_length() - 1)


@functools.cache
def compiled(
    function: Callable[..., Any], devices: tuple[Any, ...], mode: Mode, *, consumes: bool = False
) -> Callable[..., Any]:
    """One seed's `function(setup, own, *shared)` for a tile, to be called as `f(setup, own, used, *shared)`.

    Only the first `used` lanes of each device are sure to be computed. A function that `consumes` the tile's `own`
    arrays returns their successors first, and these are written over them.
    """

    def on_one_device(setup: loop.Setup, own: Any, used: Array, shared: tuple[Any, ...]) -> Any:
        abreast = jax.vmap(function, (None, 0, *[None] * len(shared)), axis_name=loop.SEED_AXIS)
        if mode is Mode.BATCHED:
            return abreast(setup, own, *shared), None
        kernel = native.as_one_kernel(abreast if mode is Mode.LOCKSTEP else function)
        group = (min(_ABREAST, _length(own)),) if mode is Mode.LOCKSTEP else ()
        groups = jax.tree.map(lambda leaf: leaf.reshape(len(leaf) // math.prod(group), *group, *leaf.shape[1:]), own)
        results, receipts = _map_first(
            lambda own: kernel(setup, own, *shared), groups, -(-used // math.prod(group)), consumes=consumes
        )
        return jax.tree.map(lambda leaf: leaf.reshape(_length(own), *leaf.shape[1 + len(group) :]), results), receipts

    def on_all_devices(setup: loop.Setup, own: Any, used: Array, *shared: Any) -> Any:
        return _on_each(on_one_device, devices, (_SHARED, _SPLIT, _SHARED, _SHARED), _SPLIT)(setup, own, used, shared)

    options = None if mode is Mode.BATCHED else native.COMPILER_OPTIONS
    jitted = jax.jit(on_all_devices, donate_argnums=(1,) if consumes else (), compiler_options=options)
    return lambda *arguments: jitted(*arguments)[0]  # without the kernel's receipt


@functools.cache
def compiled_for_all(function: Callable[..., Any], devices: tuple[Any, ...]) -> Callable[..., Any]:
    """`function` as one CPU kernel, for work that all seeds share."""
    sharded = _on_each(native.as_one_kernel(function), devices, _SHARED, _SHARED)
    jitted = jax.jit(sharded, compiler_options=native.COMPILER_OPTIONS)
    return lambda *arguments: jitted(*arguments)[0]


def _on_each(function: Callable[..., Any], devices: tuple[Any, ...], takes: Any, gives: Any) -> Callable[..., Any]:
    return jax.shard_map(function, mesh=_mesh(devices), in_specs=takes, out_specs=gives, check_vma=False)


def _map_first(kernel: Callable[[Any], Any], rows: Any, count: Array, *, consumes: bool) -> Any:
    """As `lax.map`, but over the first `count` rows only. The others' results are 0, or those rows themselves."""
    shapes = jax.eval_shape(lambda: kernel(native.entry(rows, count)))
    blank, receipts = jax.tree.map(lambda leaf: jnp.zeros((_length(rows), *leaf.shape), leaf.dtype), shapes)

    def compute(row: Array, filled: tuple[Any, Array]) -> tuple[Any, Array]:
        own = native.entry(filled[0][0] if consumes else rows, row)
        return jax.tree.map(lambda many, one: lax.dynamic_update_index_in_dim(many, one, row, 0), filled, kernel(own))

    return lax.fori_loop(jnp.int32(0), count, compute, ((rows, *blank[1:]) if consumes else blank, receipts))


def _length(arrays: Any) -> int:
    return len(jax.tree.leaves(arrays)[0])
