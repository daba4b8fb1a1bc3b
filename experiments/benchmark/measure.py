"""Timing one learner on one workload, ours and the baselines' in turn, in a process of their own."""

import dataclasses
import functools
import multiprocessing
import resource
import statistics
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any, NamedTuple

import numpy as np

import nconf_jax as nc
from experiments.baselines import workloads

Runner = Callable[[int], np.ndarray]  # episodes -> cumulative regret [seeds, recorded episodes]
_PAUSE = 0.05  # seconds before each run: the threads of the one before spin for a while, and would take its cores


@dataclasses.dataclass(frozen=True)
class Workload:
    name: str
    build: Callable[[], workloads.Arrays]
    episodes: int
    seeds: int = 256

    @classmethod
    def of(cls, name: str, domain: str, *sizes: int, episodes: int, seeds: int = 256) -> "Workload":
        return cls(name, functools.partial(getattr(workloads, domain), *sizes), episodes, seeds)


class Timing(NamedTuple):
    rate: float  # seed-episodes a second
    episodes: int  # in the run that was timed
    regret: np.ndarray  # [seeds], at its end


def ours(arrays: workloads.Arrays, learner: Any, seeds: int, *, shortcuts: bool = True) -> Runner:
    problem = nc.Problem.from_arrays(*arrays)  # it caches nothing: every call solves it and builds its tables
    return lambda episodes: nc.simulate(problem, learner, episodes, seeds, shortcuts=shortcuts, progress=False)[
        "regret"
    ].values[0]


def seconds(function: Callable[[], Any]) -> tuple[float, Any]:
    began = time.perf_counter()
    result = function()
    return time.perf_counter() - began, result


def affordable(run: Runner, episodes: int, budget: float) -> int:
    """The longest run, up to `episodes`, that takes about `budget` seconds. For costs that do not change with time."""
    count = 2  # XLA would spend minutes folding a scan of one episode into a constant
    while True:
        run(count)  # plain JAX compiles for each length
        taken, _ = seconds(functools.partial(run, count))
        longer = min(episodes, int(count * budget / taken))
        if taken > budget / 20 or longer <= count:
            return max(count, longer)
        count = min(longer, 50 * count)


def side_by_side(runs: dict[str, tuple[Runner, int]], budget: float) -> dict[str, Timing]:
    """Each run's median rate. They take turns, so that a drift in the machine's speed falls on all alike."""
    times: dict[str, list[float]] = {name: [] for name in runs}
    final = {}
    for _ in range(21):
        for name, (run, episodes) in runs.items():
            if sum(times[name]) < budget:
                time.sleep(_PAUSE)
                taken, regret = seconds(functools.partial(run, episodes))
                times[name].append(taken)
                final[name] = regret[:, -1].copy()
    return {
        name: Timing(len(final[name]) * episodes / statistics.median(times[name]), episodes, final[name])
        for name, (_, episodes) in runs.items()
    }


def standard_errors_apart(first: np.ndarray, second: np.ndarray) -> float:
    error = np.sqrt(first.var(ddof=1) / len(first) + second.var(ddof=1) / len(second))
    return float(abs(first.mean() - second.mean()) / (error + 1e-9))


def peak_gigabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e9 if sys.platform == "darwin" else 1e9 / 1024)


def in_fresh_process(function: Callable[..., Any], *arguments: Any) -> Any:
    """So that compile times and peak memory are the measured job's alone."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()
