"""Gathering finished pieces into the one dataset of an experiment."""

import json
import math
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from nconf_jax import checks, results
from nconf_jax.sweeps.experiment import Experiment
from nconf_jax.sweeps.pieces import Piece

_UNSET = -1  # in integers, until it is known whether they need NaN


class Collector:
    """Each variable is allocated once and filled in place, so that memory holds the results once."""

    def __init__(self, experiment: Experiment) -> None:
        self.experiment, jobs = experiment, experiment.jobs.values()
        lengths = {job.request.episodes: job.request for job in jobs}
        self.coords: dict[str, Any] = {
            **{name: axis.labels for name, axis in experiment.axes.items()},
            "learner": experiment.labels,
            "seed": experiment.seeds,
            "episode": np.unique(np.concatenate([request.recorded for request in lengths.values()])),
            "config": np.arange(max(job.problem.num_configs for job in jobs)),
        }
        self.jobs_entered: set[str] = set()
        self._seed_rows = pd.Index(experiment.seeds)
        self._arrays: dict[str, np.ndarray] = {}
        self._provenance: dict[str, set[Any]] = {}

    @property
    def bytes_needed(self) -> int:
        *runs, episodes, configs = map(len, self.coords.values())
        per_episode = 16 if "episodes" in self.coords else 12  # padding with NaN takes a copy of `choice`
        return math.prod(runs) * (per_episode * episodes + 16 * configs + 24)

    def require_memory(self) -> None:
        checks.require_memory(
            "holding the results", self.bytes_needed, "name fewer record_episodes, or use fewer seeds"
        )

    def enter(self, key: str, piece: Piece) -> None:
        job = self.experiment.jobs[key]
        self.jobs_entered.add(key)
        where = {
            "seed": self._seed_rows.get_indexer(piece.seeds),
            "episode": np.searchsorted(self.coords["episode"], job.request.recorded),
            "config": np.arange(job.problem.num_configs),
        }
        for name, array in (piece.rows | piece.truth).items():
            dims = results.SCHEMA[name][0]
            if name not in self._arrays:
                shape = [len(self.coords[dim]) for dim in (*self.experiment.axes, *dims)]
                self._arrays[name] = np.full(shape, np.nan if array.dtype.kind == "f" else _UNSET, array.dtype)
            block = _block([where[dim] for dim in dims if dim != "learner"])
            for cell in job.cells:
                self._arrays[name][(*(cell if "learner" in dims else cell[:-1]), *block)] = array
        for name, value in piece.provenance.items():
            self._provenance.setdefault(name, set()).add(value)

    def dataset(self) -> xr.Dataset:
        variables = {
            name: xr.Variable((*self.experiment.axes, *dims), _padded(self._arrays[name]), {"long_name": description})
            for name, (dims, description) in results.SCHEMA.items()
            if name in self._arrays
        }
        names = {job.problem.config_names for job in self.experiment.jobs.values()}
        shared_names = names.pop() if len(names) == 1 else None
        coords = self.coords | ({"config_name": ("config", list(shared_names))} if shared_names else {})
        return xr.Dataset(variables, coords, self._attributes())

    def _attributes(self) -> dict[str, Any]:
        jobs, labels = self.experiment.jobs.values(), self.experiment.labels
        learners = {
            label: _merged(job.request.learner.description for job in jobs if row in {cell[-1] for cell in job.cells})
            for row, label in enumerate(labels)
        }
        attributes = {
            "format_version": results.FORMAT_VERSION,
            "episodes": _merged(job.request.episodes for job in jobs),
            "reward_noise": _merged(job.request.reward_noise for job in jobs),
            "agent": _merged(job.request.agent.description for job in jobs),
            "learners": json.dumps(learners),
            "problem": _merged(job.problem.description for job in jobs),
            "problem_hash": _merged(job.problem.fingerprint for job in jobs),
            "experiment": self.experiment.settings_as_json(),
            **{name: _merged(sorted(values)) for name, values in self._provenance.items()},
        }
        return {name: value for name, value in attributes.items() if name not in self.coords}


def _block(positions: list[np.ndarray]) -> tuple[Any, ...]:
    """An index for the product of `positions`. Slices, where they serve, copy many times faster."""
    if all((np.diff(each) == 1).all() for each in positions):
        return tuple(slice(each[0], each[-1] + 1) for each in positions)
    return np.ix_(*positions)


def _padded(array: np.ndarray) -> np.ndarray:
    if array.dtype.kind == "f" or array.min() > _UNSET:
        return array
    padded = array.astype(f"f{array.itemsize}")
    padded[array == _UNSET] = np.nan
    return padded


def _merged(values: Iterable[Any]) -> Any:
    """The one value, or all the different ones as text."""
    distinct = list(dict.fromkeys(values))
    return distinct[0] if len(distinct) == 1 else "; ".join(map(str, distinct))
