"""The figures that explain, and measure nothing: the domains, and the gallery in docs/plots.md."""

from matplotlib.figure import Figure

import nconf_jax as nc
from experiments.study.page import Exhibits
from experiments.study.runs import Runner


def pictures(runner: Runner) -> Exhibits:
    return {"domains.png": _domains(num_configs=10), "gallery.png": _gallery()}


def _domains(num_configs: int) -> Figure:
    figure = Figure(figsize=(12.2, 3.5), layout="constrained")
    names = ("gridworld", "student_teacher", "marketplace")
    for part, name in zip(figure.subfigures(1, len(names)), names, strict=True):
        nc.plots.domain(nc.domains.BY_NAME[name](num_configs), part.subplots())
        part.suptitle(f"{name}({num_configs})")
    return figure


def _gallery() -> Figure:
    problem, record = nc.domains.gridworld(10), ["index", "plausible", "reward_low", "reward_high"]
    results = nc.simulate(problem, [nc.AfOCL(), nc.RfOCL()], 200, 16, record=record, progress=False)
    drawings = {
        "values": lambda ax: nc.plots.values(problem, ax),
        "choices": lambda ax: nc.plots.choices(results, ax),
        "indices": lambda ax: nc.plots.indices(results, ax, episode=40),
        "plausible": lambda ax: nc.plots.plausible(results, ax),
        "reward_intervals": lambda ax: nc.plots.reward_intervals(results, problem, ax, episode=20),
        "plausible_actions": lambda ax: nc.plots.plausible_actions(results, problem, ax, learner="RfOCL", step=3),
    }
    figure = Figure(figsize=(11, 9.6), layout="constrained")
    for part, (name, draw) in zip(figure.subfigures(3, 2, hspace=0.05).flat, drawings.items(), strict=True):
        draw(part.subplots())
        part.suptitle(name, family="monospace", weight="bold")
    return figure
