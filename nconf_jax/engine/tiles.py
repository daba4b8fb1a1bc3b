"""Seeds in tiles: how the one-seed loop is spread over a device's lanes and over the devices.

A tile has a fixed width, so one compiled program serves any number of seeds, and a seed's arithmetic does not
depend on its neighbours. Within a device, a tile runs in one of two ways:

- *batched*, under `vmap`, so that every product covers all its seeds: on accelerators, and for any learner that
  does not declare `native`;
- *one seed at a time*, each as a single piece of machine code: on a CPU, where a seed's tables then stay in cache
  and it takes only its own branches.
"""

import functools
from collections.abc import Callable
from typing import Any

import jax
import numpy as np
from jax import lax
from jax.sharding import AxisType, Mesh, NamedSharding, PartitionSpec

from nconf_jax import native
from nconf_jax.engine import loop

_DEVICES = "devices"
_SPLIT, _SHARED = PartitionSpec(_DEVICES), PartitionSpec()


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


def width(bytes_per_seed: int, device: Any, batched: bool) -> int:
    """Seeds per device in a tile: a power of two that depends on shapes alone."""
    if device.platform != "cpu":
        most, budget = 4096, 2**29
    elif batched:
        most, budget = 32, 2**26
    else:
        most, budget = 16, 2**21  # just enough to hide the cost of a call
    return 1 << (min(most, max(1, budget // bytes_per_seed)).bit_length() - 1)


@functools.cache
def compiled(
    function: Callable[..., Any], devices: tuple[Any, ...], batched: bool, *, consumes: bool = False
) -> Callable[..., Any]:
    """One seed's `function(setup, *own, *shared)` for a tile, to be called as `f(setup, own, *shared)`.

    If it `consumes` the tile's `own` arrays, it writes its results over them.
    """

    def on_one_device(setup: loop.Setup, per_seed: tuple[Any, ...], shared: tuple[Any, ...]) -> Any:
        if batched:
            return jax.vmap(lambda own: function(setup, *own, *shared), axis_name=loop.SEED_AXIS)(per_seed), None
        return lax.map(lambda own: native.as_one_kernel(function)(setup, *own, *shared), per_seed)

    def on_all_devices(setup: loop.Setup, per_seed: tuple[Any, ...], *shared: Any) -> Any:
        specs = (_SHARED, _SPLIT, _SHARED)
        sharded = jax.shard_map(on_one_device, mesh=_mesh(devices), in_specs=specs, out_specs=_SPLIT, check_vma=False)
        return sharded(setup, per_seed, shared)

    options = None if batched else native.COMPILER_OPTIONS
    jitted = jax.jit(on_all_devices, donate_argnums=(1,) if consumes else (), compiler_options=options)
    return lambda *arguments: jitted(*arguments)[0]  # without the kernel's receipt
