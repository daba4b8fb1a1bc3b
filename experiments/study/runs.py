"""Running the study's experiment files."""

import dataclasses
import json
import tomllib
from pathlib import Path
from typing import Any

import xarray as xr

import nconf_jax as nc

FILES = Path(__file__).with_name("files")

_SAMPLING = {"learners": ["RewardSampling", "InverseRL"], "seeds": 32}
# These learners cost too much for a file's own seeds, so the file is run a second time with these changes.
COSTLY: dict[str, dict[str, Any]] = {
    "gridworld": _SAMPLING | {"seeds": 128},
    "no_slip": _SAMPLING | {"seeds": 128},
    "student_teacher": _SAMPLING,
    "marketplace": _SAMPLING | {"episodes": 4000},
    "well_mixing": _SAMPLING,
    "noise": _SAMPLING | {"learners": ["RewardSampling"]},
    "stochastic": {"learners": ["StochasticOCL", "StochasticOCL(bonus=pooled)", *_SAMPLING["learners"]], "seeds": 8},
    "deceptive": _SAMPLING | {"seeds": 8},
}
_QUICK = {"episodes": 40, "seeds": 2, "problem.num_configs": 10}
_RECORDED = [*range(1, 10), *range(10, 100, 10), *range(100, 1000, 50), *range(1000, 25_000, 250)]
_KEPT = ["regret", "gap", "value", "agent_gain", "configurator_loss"]


@dataclasses.dataclass(frozen=True)
class Runner:
    work: Path
    quick: bool = False

    def results(self, name: str) -> xr.Dataset:
        """The results of files/`name`.toml and its costly learners, always over domain, num_configs and instance."""
        path = FILES / f"{name}.toml"
        runs = [self._run(path, self.work / name, {})]
        if name in COSTLY and (not self.quick or "instance" not in runs[0].dims):  # each domain is compiled anew
            runs.append(self._run(path, self.work / f"{name}_costly", COSTLY[name]))
        results = joined(*runs)
        problem = json.loads(results.attrs["experiment"])["problem"]
        fixed = {"domain": problem.pop("domain", None), "num_configs": problem.pop("num_configs", None), "instance": 0}
        results = results.expand_dims({axis: [label] for axis, label in fixed.items() if axis not in results.dims})
        return results.assign_attrs(problem_settings=problem)

    def _run(self, path: Path, out: Path, changes: dict[str, Any]) -> xr.Dataset:
        document = tomllib.loads(path.read_text(encoding="utf-8"))
        if self.quick:
            sweeps_domains = "domain" in document["sweep"]["problem"]
            changes = changes | ({"problem": {"domain": "gridworld"}} if sweeps_domains else {}) | _QUICK
        recorded = [episode for episode in _RECORDED if episode < (document | changes)["episodes"]]
        changes = changes | {"record_episodes": recorded}
        results = nc.run_experiment(path, out, changes=changes, overwrite=True, figure=False)
        return results[[variable for variable in _KEPT if variable in results]]


def joined(*results: xr.Dataset) -> xr.Dataset:
    """Different learners on the same problems. What a learner did not run is NaN."""
    return xr.concat(results, "learner", data_vars="minimal", coords="minimal", compat="override", join="outer")
