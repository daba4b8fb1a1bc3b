"""A problem itself: what each configuration is worth, and what the agent does in one."""

import itertools

import numpy as np
import xarray as xr
from matplotlib.axes import Axes

from nconf_jax import checks, planning
from nconf_jax.agents import Agent
from nconf_jax.plots import _canvas, _map
from nconf_jax.plots._picking import at, one_run, require_problem, showing
from nconf_jax.plots._style import styles
from nconf_jax.problem import Problem
from nconf_jax.solution import solve

_TIME = "Expected steps in the state"
_ACTION_COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#888888")
_ACTION_HATCHES = ("", "///", "...", "xx")


def values(problem: Problem, ax: Axes | None = None, *, agent: Agent | None = None) -> Axes:
    """What each configuration is worth to the configurator, with its best and the agent's marked."""
    truth, ax = solve(problem, agent), _canvas.axes(ax)
    ax.plot(truth.values, "o", color="0.45", markersize=3.5)
    marks = [
        ax.plot(config, truth.values[config], marker, color=colour, fillstyle="none", ms=11, mew=1.5, label=label)[0]
        for config, marker, colour, label in [
            (truth.best, "o", "#0072B2", "best for the configurator"),
            (truth.cooperative_best, "s", "#D55E00", "best for the agent"),
        ]
    ]
    ax.set(ylabel="Configurator's return", ymargin=0.1)
    _canvas.name_ticks(ax.xaxis, "Configuration", problem.config_names)
    _canvas.legend(ax, marks)
    return ax


def domain(
    problem: Problem,
    ax: Axes | None = None,
    *,
    config: int | str | None = None,
    step: int = 1,
    agent: Agent | None = None,
) -> Axes:
    """Where the agent spends an episode of `config` (a number or a name; by default the best), and what it does there.

    A problem with `state_positions` is drawn as a map, with arrows for the policy at `step`. Any other gets a bar for
    each state, split by the actions taken over the whole episode.
    """
    truth = solve(problem, agent)
    config = truth.best if config is None else _config_number(problem, config)
    step, policy = checks.whole_number("step", step, 1, problem.horizon), truth.policy[config]
    visits = np.asarray(planning.occupancy(problem.transitions, truth.policy, problem.initial))  # [M, H, S]
    ax = _canvas.axes(ax)
    if problem.state_positions is None:
        _stack_actions(ax, problem, np.einsum("hs,hsa->as", visits[config], policy))
    else:
        steps = visits.sum(1)  # all configurations share one scale, so that their maps can be compared
        ax.figure.colorbar(_map.cells(ax, problem, steps[config], steps.max()), ax=ax, label=_TIME, shrink=0.8)
        _map.arrows(ax, problem, policy[step - 1], "black")
    title = f"{_config_name(problem, config)}, worth {truth.values[config]:.3g}"
    ax.set_title(title, fontsize="medium", parse_math=False)
    return ax


def plausible_actions(
    results: xr.Dataset,
    problem: Problem,
    ax: Axes | None = None,
    *,
    config: int | str | None = None,
    step: int = 1,
    learner: str | None = None,
    seed: int | None = None,
    episode: int | None = None,
) -> Axes:
    """The actions that a learner holds plausible in each state, at one `step` of `config` (by default the best).

    The other defaults are as in `indices`. Needs `record=["plausible"]`.
    """
    results = showing(one_run(results, "plausible"), "plausible")
    require_problem(problem, results)
    config = int(results["gap"].values.argmin()) if config is None else _config_number(problem, config)
    run = at(results, config=config, step=step, learner=learner, seed=seed, episode=episode)
    label, mask = run["learner"].item(), run["plausible"].values
    ax, colour = _canvas.axes(ax), styles([label])[label]["color"]
    if problem.state_positions is None:
        ax.plot(*np.nonzero(mask), "s", color=colour)
        ax.set(xlim=(-0.5, problem.num_states - 0.5), ylim=(-0.5, problem.num_actions - 0.5))
        _canvas.name_ticks(ax.xaxis, "State", problem.state_names)
        _canvas.name_ticks(ax.yaxis, "Plausible action", problem.action_names)
    else:
        _map.cells(ax, problem, np.zeros(problem.num_states))
        _map.arrows(ax, problem, mask, colour)
    title = f"{label} before episode {int(run['episode']):,}\n{_config_name(problem, config)}, step {step}"
    ax.set_title(title, fontsize="medium", parse_math=False)
    return ax


def _config_number(problem: Problem, config: int | str) -> int:
    return checks.position("config", config, problem.num_configs, problem.config_names)


def _config_name(problem: Problem, config: int) -> str:
    return problem.config_names[config] if problem.config_names else f"Configuration {config}"


def _stack_actions(ax: Axes, problem: Problem, taken: np.ndarray) -> None:  # taken: [A, S]
    names = problem.action_names or [f"action {action}" for action in range(problem.num_actions)]
    states, floors = np.arange(problem.num_states), taken.cumsum(0) - taken
    looks = zip(itertools.cycle(_ACTION_COLOURS), itertools.cycle(_ACTION_HATCHES))
    bars = {
        name: ax.bar(states, height, bottom=floor, color=colour, hatch=hatch, edgecolor="white", linewidth=0)
        for name, height, floor, (colour, hatch) in zip(names, taken, floors, looks, strict=False)
    }
    ax.set(ylabel=_TIME, ylim=(0, 1.05 * taken.sum(0).max()))
    _canvas.name_ticks(ax.xaxis, "State", problem.state_names)
    _canvas.legend(ax, bars)
