"""The `run` verb for an experiment file."""

import contextlib
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from nconf_jax import report, sweeps
from nconf_jax.defaults import SEEDS_PER_TASK

_KEYS = {name: name for name in ("episodes", "seeds", "reward_noise", "learners", "agent")}
_KEYS["configs"] = "problem.num_configs"


def run(options: Namespace, folder: Path) -> int:
    changes = {key: getattr(options, flag) for flag, key in _KEYS.items() if getattr(options, flag) is not None}
    if options.dry_run:
        return _list_jobs(options.target, folder, changes)
    try:
        with _client(options.scheduler) as client:
            dataset = sweeps.run_experiment(
                options.target,
                folder,
                client=client,
                changes=changes,
                overwrite=options.overwrite,
                seeds_per_task=SEEDS_PER_TASK if options.seeds_per_task is None else options.seeds_per_task,
            )
    except sweeps.JobsFailed as failed:
        if failed.results is not None:
            print(report.as_text(failed.results), report.wrote(folder), sep="\n")
        print(f"nconf-jax: error: {failed}", file=sys.stderr)
        return 1
    print(report.as_text(dataset), report.wrote(folder), sep="\n")
    return 0


def _list_jobs(path: str, folder: Path, changes: dict[str, Any]) -> int:
    jobs = sweeps.list_jobs(path, folder, changes=changes)
    print(jobs.to_string(index=False, formatters={"megabytes": "{:,.1f}".format, "stored": "{:.0%}".format}))
    print(
        f"Jobs: {len(jobs):,}, of which {(jobs['stored'] < 1).sum():,} to run. "
        f"Memory: {jobs['megabytes'].max():,.1f} MB for the largest, "
        f"and {jobs.attrs['results_megabytes']:,.1f} MB for the results."
    )
    return 0


def _client(address: str | None) -> contextlib.AbstractContextManager[Any]:
    if address is None:
        return contextlib.nullcontext()
    try:
        from nconf_jax.sweeps import cluster
    except ModuleNotFoundError as error:
        raise ValueError(f"--scheduler needs Dask ({error}); install nconf-jax[cluster]") from None
    return cluster.connect(address)
