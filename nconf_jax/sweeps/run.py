"""Running an experiment: do what is missing, store it as it comes, and write the results."""

import contextlib
import dataclasses
import traceback
from collections.abc import Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
import xarray as xr
from tqdm import tqdm

from nconf_jax import checks, files, report
from nconf_jax.defaults import SEEDS_PER_TASK
from nconf_jax.engine import loop
from nconf_jax.sweeps.collector import Collector
from nconf_jax.sweeps.experiment import Experiment, Job
from nconf_jax.sweeps.outputs import Outputs
from nconf_jax.sweeps.pieces import Piece, batches
from nconf_jax.sweeps.store import Store
from nconf_jax.sweeps.work import Order, Outcome

if TYPE_CHECKING:
    from distributed import Client


class JobsFailed(RuntimeError):
    """Some jobs raised an error. `results` has the others, with NaN for these; it is None if no work finished."""

    def __init__(self, errors: list[tuple[Job, Exception]], jobs: int, results: xr.Dataset | None) -> None:
        lines = [job.explain(error) for job, error in errors]
        super().__init__("\n  ".join([f"{len(errors):,} of {jobs:,} jobs failed; all other work is kept", *lines]))
        self.errors, self.results = {job.name: error for job, error in errors}, results


def run_experiment(
    path: files.PathLike,
    out: files.PathLike,
    *,
    client: "Client | None" = None,
    changes: Mapping[str, Any] | None = None,
    overwrite: bool = False,
    figure: bool = True,
    progress: bool = True,
    save_every: float = 20.0,
    seeds_per_task: int = SEEDS_PER_TASK,
) -> xr.Dataset:
    """Run what the folder `out` lacks of the experiment file at `path`. docs/sweeps.md describes the file.

    Writes results.nc, summary.csv and regret.png, and returns the results. If some jobs fail, it does the others,
    writes those, and raises `JobsFailed`. A file that names code by import path runs that code.

    Args:
        client: a Dask client, whose workers then do the work.
        changes: values that replace the file's, fixed or swept: `{"seeds": 8, "problem.num_configs": 10}`.
        overwrite: replace those three files even if they hold something that this experiment does not.
        figure: False leaves regret.png out.
        progress: show a bar once the run has taken two seconds.
        save_every: the seconds of work after which an unfinished job is stored.
        seeds_per_task: the most seeds of one job that one Dask worker takes at once.
    """
    seconds = checks.real_number("save_every", save_every)
    seeds_per_task = checks.whole_number("seeds_per_task", seeds_per_task)
    experiment = Experiment(path, changes or {})
    collector, store = Collector(experiment), Store(Path(out))
    collector.require_memory()
    outputs = Outputs(Path(out), experiment.jobs, experiment.seeds, overwrite)
    names = [name for name in report.WRITERS if figure or name != report.FIGURE]
    total = len(experiment.seeds) * sum(job.request.episodes for job in experiment.jobs.values())
    with store.locked():
        outputs.require_replaceable(*names)
        bar = tqdm(total=total, unit=" episodes", unit_scale=True, delay=2, leave=False, disable=not progress)
        with bar, contextlib.closing(_Sweep(experiment, store, collector, bar)) as sweep:
            if client is None:
                sweep.run_here(seconds)
            else:
                from nconf_jax.sweeps import cluster  # Dask is optional

                cluster.carry_out(client, sweep.orders(seconds, seeds_per_task), sweep.receive)
        dataset = collector.dataset()
        if dataset.data_vars:
            outputs.write(dataset, collector.jobs_entered, names)
    if sweep.errors:
        errors = [(experiment.jobs[key], error) for key, error in sweep.errors.items()]
        _, first = errors[0]
        raise JobsFailed(errors, len(experiment.jobs), dataset if dataset.data_vars else None) from first
    return dataset


def list_jobs(path: files.PathLike, out: files.PathLike, *, changes: Mapping[str, Any] | None = None) -> pd.DataFrame:
    """Check an experiment file, and list its jobs without running or writing anything.

    `megabytes` is the memory that a job takes while it runs, and `stored` the share of it that `out` already holds.
    `attrs["results_megabytes"]` is the memory for the results of all.
    """
    experiment, store, rows = Experiment(path, changes or {}), Store(Path(out)), []
    for key, job in experiment.jobs.items():
        try:
            simulation = job.request.simulation(job.problem.build(), experiment.seeds)
            if job.request.learner.is_own:
                _rehearse.eval_shape(simulation.jobs[0].setup, np.zeros(1, np.uint32))
        except Exception as error:  # anything at all from the user's code
            raise ValueError(f"{path}: {job.explain(error)}") from error
        needed = simulation.bytes_needed
        stored = _played(store.resume(key, experiment.seeds)) / (len(experiment.seeds) * job.request.episodes)
        rows.append({"job": job.name, "problem": job.problem.description, "megabytes": needed / 1e6, "stored": stored})
    table = pd.DataFrame(rows)
    table.attrs["results_megabytes"] = Collector(experiment).bytes_needed / 1e6
    return table


@jax.jit  # never compiled, but JAX then remembers the shapes that it has traced
def _rehearse(setup: loop.Setup, seeds: jax.Array) -> Any:
    """Go through a learner's `init`, `select` and `update` as a run does."""

    def one_episode(seed: jax.Array) -> Any:
        return loop.advance(setup, loop.start(setup, (seed, jnp.bool(False))), jnp.int32(0), jnp.int32(1))

    return jax.vmap(one_episode, axis_name=loop.SEED_AXIS)(seeds)


class _Sweep:
    """The client's side of a run: it gives orders, and files what comes of them."""

    def __init__(self, experiment: Experiment, store: Store, collector: Collector, bar: tqdm) -> None:
        self.experiment, self.store, self.collector, self.bar = experiment, store, collector, bar
        self.errors: dict[str, Exception] = {}
        self._writer = ThreadPoolExecutor(1)  # so that the next order need not wait for the disk
        self._saving: list[Future[None]] = []

    def close(self) -> None:
        self._writer.shutdown()
        self._await_saves()

    def _await_saves(self) -> None:
        while self._saving:
            self._saving.pop().result()

    def run_here(self, seconds: float) -> None:
        order: Order | None
        for order in self.orders(seconds, len(self.experiment.seeds)):
            while order:
                outcome: Outcome | Exception
                try:
                    outcome = order.carry_out()
                except Exception as error:
                    outcome = error
                order = self.receive(order, outcome)

    def orders(self, seconds: float, most_seeds: int) -> Iterator[Order]:
        """Orders for all that is not stored. What is stored goes to the collector on the way."""
        problem = None
        for key, job in self.experiment.jobs.items():
            pieces = self.store.resume(key, self.experiment.seeds)
            self.bar.update(_played(pieces))
            for batch in batches(self._unfinished(key, pieces), most_seeds):
                try:
                    if problem is None or problem.fingerprint != job.problem.fingerprint:
                        problem = job.problem.build()
                except ValueError as error:
                    self.errors[key] = error
                    break
                yield Order(key, problem, job.request, batch, seconds)

    def receive(self, order: Order, outcome: Outcome | Exception) -> Order | None:
        """Store what came of `order`, and return an order for what is left of it."""
        if isinstance(outcome, Exception):
            self.errors.setdefault(order.key, outcome)
            traceback.clear_frames(outcome.__traceback__)  # or they would keep the job's arrays alive
            return None
        self._await_saves()
        self._saving = [self._writer.submit(self.store.save, order.key, piece) for piece in outcome.advanced]
        self.bar.update(_played([*outcome.advanced, *outcome.untouched]) - _played(order.pieces))
        left = self._unfinished(order.key, outcome.advanced) + outcome.untouched
        return dataclasses.replace(order, pieces=left) if left else None

    def _unfinished(self, key: str, pieces: list[Piece]) -> list[Piece]:
        """Give the collector those of `pieces` that are finished, and return the others."""
        for piece in pieces:
            if piece.finished:
                self.collector.enter(key, piece)
        return [piece for piece in pieces if not piece.finished]


def _played(pieces: list[Piece]) -> int:
    return sum(len(piece.seeds) * piece.played for piece in pieces)
