"""Running the study's experiment files."""

import dataclasses
import json
import tomllib
from pathlib import Path
from typing import Any

import xarray as xr

import nconf_jax as nc

FILES = Path(__file__).with_name("files")

_SAMPLING = ["RewardSampling", "InverseRL"]
_NEW = {"learners": [*_SAMPLING, "StochasticOCL", "StochasticOCL(bonus=pooled)"]}
_BANDITS = [*(f"UCB1(c={c})" for c in (0.1, 0.2, 0.5, 1, 2)), "Thompson"]
SHORT_RUN = 4000  # episodes
# The learners that cost most are run apart: each entry runs its file again, with those changes.
COSTLY: dict[str, list[dict[str, Any]]] = {
    "gridworld": [_NEW],
    "no_slip": [_NEW],
    "student_teacher": [_NEW],
    "marketplace": [_NEW | {"episodes": SHORT_RUN}],
    "well_mixing": [_NEW],
    "scaling": [{"learners": _SAMPLING, "episodes": SHORT_RUN, "seeds": 32}],
    "scaling_largest": [
        {"learners": _SAMPLING, "episodes": SHORT_RUN, "seeds": 4},
        {"learners": _BANDITS, "seeds": 16},
    ],
    "noise": [{"learners": ["RewardSampling"]}],
    "stochastic": [_NEW | {"seeds": 128}],
    "deceptive": [{"learners": _SAMPLING}],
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
        if not self.quick or "instance" not in runs[0].dims:  # each domain is compiled anew
            runs += [self._run(path, self.work / f"{name}_{n}", changes) for n, changes in enumerate(COSTLY[name], 1)]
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
