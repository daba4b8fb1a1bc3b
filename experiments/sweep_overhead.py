"""What a sweep costs over its own `simulate` calls, in time and memory: `python -m experiments.sweep_overhead`.

Every measurement has a fresh process, so both sides pay for their compilation. Imports are not timed.
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import jax

from experiments.benchmark.measure import in_fresh_process, peak_gigabytes
from nconf_jax import RfOCL, domains, run_experiment, simulate
from nconf_jax.learners import UCB1

SIZES, LEARNERS = (10, 30), (UCB1, RfOCL)
JOBS_PER_INSTANCE = len(SIZES) * len(LEARNERS)


class Load(NamedTuple):
    jobs: int
    episodes: int
    seeds: int


class Cost(NamedTuple):
    seconds: float
    compilations: int
    peak_megabytes: float
    results_megabytes: float


def by_simulate(load: Load) -> int:
    """The jobs as a plain loop, which keeps and writes nothing."""
    for size in SIZES:
        for instance in range(load.jobs // JOBS_PER_INSTANCE):
            problem = domains.marketplace(size, seed=instance)
            for learner in LEARNERS:
                simulate(problem, learner(), load.episodes, load.seeds, progress=False)
    return 0


def by_sweep(load: Load) -> int:
    """The same jobs from a file, to the finished results.nc, summary.csv and regret.png."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "sweep.toml")
        path.write_text(f"""
            episodes = {load.episodes}
            seeds = {load.seeds}
            learners = {[learner.__name__ for learner in LEARNERS]}
            problem.domain = "marketplace"
            sweep.problem.num_configs = {list(SIZES)}
            sweep.problem.seed = {list(range(load.jobs // JOBS_PER_INSTANCE))}
        """)
        return run_experiment(path, folder, progress=False).nbytes


def _measure_here(way: Callable[[Load], int], load: Load) -> Cost:
    events: list[str] = []
    jax.monitoring.register_event_duration_secs_listener(lambda event, *_, **__: events.append(event))
    began = time.perf_counter()
    kept = way(load)
    seconds, peak = time.perf_counter() - began, 1000 * peak_gigabytes()
    return Cost(seconds, events.count("/jax/core/compile/backend_compile_duration"), peak, kept / 1e6)


def measure(way: Callable[[Load], int], load: Load) -> Cost:
    cost = in_fresh_process(_measure_here, way, load)
    print(
        f"{way.__name__:11} {load.jobs:4} jobs: {cost.seconds:5.1f} s, {cost.compilations} compilations, "
        f"peak {cost.peak_megabytes:.0f} MB, of which results {cost.results_megabytes:.0f} MB",
        flush=True,
    )
    return cost


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in {"jobs": 200, "episodes": 1000, "seeds": 32, "repeats": 3}.items():
        parser.add_argument(f"--{name}", type=int, default=default, help=f"default {default}")
    options = parser.parse_args()
    load = Load(options.jobs, options.episodes, options.seeds)
    pairs = [(measure(by_simulate, load), measure(by_sweep, load)) for _ in range(options.repeats)]
    ratios = [sweep.seconds / loop.seconds for loop, sweep in pairs]
    print(f"Sweep over loop: median {statistics.median(ratios):.2f}, from {min(ratios):.2f} to {max(ratios):.2f}")
    few, many = measure(by_sweep, load._replace(jobs=load.jobs // 5)), pairs[-1][1]
    print(
        f"Five times the jobs add {many.peak_megabytes - few.peak_megabytes:.0f} MB to the peak, "
        f"and {many.results_megabytes - few.results_megabytes:.0f} MB to the results"
    )


if __name__ == "__main__":
    main()
