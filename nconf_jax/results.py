"""The dataset that a simulation returns: its schema and its file."""

import io
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from nconf_jax import files
from nconf_jax.problem import Problem

FORMAT_VERSION = 1
FILE_NAME = "results.nc"  # in the folder of a run

_RUN = ("learner", "seed")
_EPISODE = (*_RUN, "episode")
# name: (dimensions, description)
SCHEMA = {
    "regret": (_EPISODE, "cumulative expected regret"),
    "choice": (_EPISODE, "configuration played"),
    "plays": ((*_RUN, "config"), "episodes played in the configuration"),
    "last_wrong_episode": (_RUN, "last episode in a configuration with a gap, or 0"),
    "contradictions": (_RUN, "times that the learner saw another action in a cell than it had before"),
    "value": (("config",), "configurator's expected return"),
    "gap": (("config",), "best value minus this one"),
    "agent_value": (("config",), "agent's expected return"),
    "agent_return": (_RUN, "agent's expected return, averaged over the episodes"),
    "agent_gain": ((), "what deceiving wins the agent in the best configuration, against honest play"),
    "configurator_loss": ((), "what that costs the configurator"),
    "state": ((*_EPISODE, "step"), "state visited"),
    "action": ((*_EPISODE, "step"), "action taken"),
    "observed_reward": ((*_EPISODE, "step"), "agent's reward as the learner saw it"),
}
# The usual entries of `inspect`. `state` and `action` name variables, so these axes cannot share their names.
_INSPECTED_AXES = {
    "index": ("config",),
    "plausible": ("config", "step", "mdp_state", "mdp_action"),
    "reward_low": ("mdp_state", "mdp_action"),
    "reward_high": ("mdp_state", "mdp_action"),
}
RESERVED = {*SCHEMA, *_EPISODE, *_INSPECTED_AXES["plausible"], "config_name"}


def assemble(
    problem: Problem,
    arrays: dict[str, np.ndarray],  # SCHEMA's
    inspected: dict[str, np.ndarray],  # [learner, seed, episode, ...], in scaled units
    coords: dict[str, Any],
    attributes: dict[str, Any],
) -> xr.Dataset:
    axes = {
        "config": np.arange(problem.num_configs),
        "step": np.arange(1, problem.horizon + 1),
        "mdp_state": np.arange(problem.num_states),
        "mdp_action": np.arange(problem.num_actions),
    }
    variables = {
        name: xr.Variable(SCHEMA[name][0], array, {"long_name": SCHEMA[name][1]}) for name, array in arrays.items()
    }
    for name, array in inspected.items():
        shape = array.shape[len(_EPISODE) :]
        own = _INSPECTED_AXES.get(name, ())[: len(shape)]
        if shape != tuple(len(axes[axis]) for axis in own):
            own = tuple(f"{name}_axis_{number}" for number in range(len(shape)))
        if name == "index":
            array = problem.configurator_scale.restore(array, problem.horizon)
        elif name in ("reward_low", "reward_high"):
            array = problem.agent_scale.restore(array)
        variables[name] = xr.Variable(_EPISODE + own, array)
    used = {axis for variable in variables.values() for axis in variable.dims}
    coords = coords | {axis: labels for axis, labels in axes.items() if axis in used}
    if problem.config_names is not None:
        coords["config_name"] = ("config", list(problem.config_names))
    return xr.Dataset(variables, coords, {"format_version": FORMAT_VERSION, **attributes})


def require(results: Any, *names: str) -> xr.Dataset:
    """`results`, once it is known to hold `names`, with any axis that a selection dropped put back."""
    if not isinstance(results, xr.Dataset):
        raise ValueError(f"results must be the dataset that simulate returns, not {type(results).__name__}")
    if missing := [name for name in names if name not in results]:
        raise ValueError(f"results has no {', '.join(missing)}")
    for axis in _EPISODE:
        if results.sizes.get(axis) == 0:
            raise ValueError(f"results has no {axis}s; the selection is empty")
        if axis in results.coords and axis not in results.dims:
            having = {
                name: results[name].expand_dims(axis) for name in names if axis in SCHEMA.get(name, (_EPISODE,))[0]
            }
            results = results.drop_vars([axis, *having]).assign(having)
    return results


def save(results: xr.Dataset, path: files.PathLike, *, overwrite: bool = False) -> None:
    """Write `results` as netCDF. The file appears whole or not at all."""
    require(results)
    packed = {"zlib": True, "complevel": 1, "shuffle": True, "fletcher32": True}
    encoding = {name: packed for name, array in results.data_vars.items() if array.ndim and array.dtype.kind in "biuf"}
    stamped = results.drop_encoding().assign_attrs(format_version=FORMAT_VERSION)
    with files.writing(path, overwrite=overwrite) as scratch:
        # By way of memory, because HDF5 crashes the process if one of its own writes fails.
        stamped.to_netcdf(image := io.BytesIO(), engine="h5netcdf", encoding=encoding)
        scratch.write_bytes(image.getvalue())


def load(path: files.PathLike) -> xr.Dataset:
    """Read a file from `save` into memory."""
    if Path(path).is_dir():
        raise IsADirectoryError(f"{path} is a folder; a run's results are in {Path(path, FILE_NAME)}")
    with open(path, "rb") as file:
        try:
            results = xr.load_dataset(file, engine="h5netcdf")
        except (OSError, ValueError, KeyError, RuntimeError) as error:
            raise ValueError(f"{path} is truncated, damaged or not a results file") from error
    version = results.attrs.get("format_version")
    if version is None:
        raise ValueError(f"{path} is not a results file: it has no format_version")
    if version != FORMAT_VERSION:
        raise ValueError(f"{path} has format version {version}, which needs a newer nconf_jax")
    return results.drop_encoding()
