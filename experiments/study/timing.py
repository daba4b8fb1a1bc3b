"""Run time against the number of configurations. Run it on an otherwise idle machine."""

import os
import platform
import time

import jax
from matplotlib.figure import Figure

import nconf_jax as nc
from experiments.study.page import Exhibits
from experiments.study.runs import Runner

SIZES, SEEDS, EPISODES = (10, 100, 1000, 10_000), 32, 1000
LEARNERS = ("UCB1", "Thompson", "AfOCL", "RfOCL", "RewardSampling", "InverseRL")


def timing(runner: Runner) -> Exhibits:
    sizes, seeds, episodes = (SIZES[:1], 2, 40) if runner.quick else (SIZES, SEEDS, EPISODES)
    seconds = {name: {size: _seconds(name, size, seeds, episodes) for size in sizes} for name in LEARNERS}
    figure = Figure(figsize=(7.2, 4.2), layout="constrained")
    ax = figure.subplots()
    for name, style in nc.plots.styles(seconds).items():
        ax.plot(list(seconds[name]), list(seconds[name].values()), label=name, **style)
    machine = f"{os.cpu_count()} {platform.machine()} cores, {jax.default_backend()} backend, jax {jax.__version__}"
    ax.set_title(f"gridworld, {seeds} seeds of {episodes:,} episodes\n{machine}", fontsize="medium")
    ax.set(xscale="log", yscale="log", xlabel="Configurations, M", ylabel="Run time, seconds")
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter("{x:,g}")
    ax.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside right center", frameon=False, handlelength=3.2, fontsize=9)
    return {"timing.png": figure}


def _seconds(name: str, size: int, seeds: int, episodes: int) -> float:
    problem, learner = nc.domains.gridworld(size), nc.learners.BY_NAME[name]()
    nc.simulate(problem, learner, episodes=1, progress=False)  # compiles
    start = time.perf_counter()
    nc.simulate(problem, learner, episodes, seeds, progress=False)
    return time.perf_counter() - start
