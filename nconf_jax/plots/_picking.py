"""Picking out of results the part that a plot shows."""

from typing import Any

import numpy as np
import xarray as xr

from nconf_jax.problem import Problem
from nconf_jax.results import SCHEMA, require

RUN_AXES = SCHEMA["regret"][0]


def swept(array: xr.DataArray) -> list[str]:
    """The dimensions that a sweep added to `array`, which is over learner, seed and episode."""
    return [str(axis) for axis in array.dims if axis not in RUN_AXES]


def refuse_swept(axes: list[str]) -> None:
    if axes:
        raise ValueError(
            f"results also runs over {', '.join(axes)}; pick one with results.sel({axes[0]}=...), "
            "or draw them all with plots.overview"
        )


def one_run(results: xr.Dataset, *names: str) -> xr.Dataset:
    """`results`, known to come from one problem and to hold `names`, without a sweep's padding."""
    results = require(results, "choice", "value", "gap")
    if missing := [name for name in names if name not in results]:
        raise ValueError(f"results has no {', '.join(missing)}; pass record={missing} to simulate")
    results = results.squeeze([axis for axis in swept(results["choice"]) if results.sizes[axis] == 1])
    refuse_swept(swept(results["choice"]))
    for name in names:  # a selection drops the axis from these too
        lost = [axis for axis in RUN_AXES if axis not in results[name].dims]
        results = results.assign({name: results[name].expand_dims(lost)})
    return results.isel(config=results["value"].notnull().values)


def at(results: xr.Dataset, **labels: Any) -> xr.Dataset:
    """`results.sel(**labels)`. None stands for the last episode, and otherwise for the first label."""
    for axis, label in labels.items():
        held = results[axis].values.tolist()
        if label is None:
            label = held[-1 if axis == "episode" else 0]
        if label not in held:
            shown = held if len(held) <= 10 else [*held[:3], "...", held[-1]]
            raise ValueError(f"results has no {axis} {label!r}; it has {', '.join(map(str, shown))}")
        results = results.sel({axis: label})
    return results


def showing(results: xr.Dataset, name: str) -> xr.Dataset:
    """`results` for the learners that show `name`. The others' entries are all NaN, or all False."""
    entries = results[name] if results[name].dtype == np.bool else results[name].notnull()
    shown = entries.any([axis for axis in entries.dims if axis != "learner"]).values
    if not shown.any():
        raise ValueError(f"none of the learners in results shows {name}")
    return results.isel(learner=shown)


def require_problem(problem: Problem, results: xr.Dataset | None = None) -> None:
    if not isinstance(problem, Problem):
        raise ValueError(f"problem must be a Problem, not {type(problem).__name__}")
    if results is not None and results.attrs.get("problem_hash", problem.fingerprint) != problem.fingerprint:
        raise ValueError("results comes from another problem than this one")


def config_names(results: xr.Dataset) -> list[str] | None:
    return results["config_name"].values.tolist() if "config_name" in results.coords else None
