"""What a learner does and believes as it learns."""

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm

from nconf_jax.plots import _canvas
from nconf_jax.plots._picking import at, config_names, one_run, require_problem, showing
from nconf_jax.plots._style import Style, styles
from nconf_jax.problem import Problem

_COLUMNS = 120
_TRUTH: Style = {"color": "black", "linestyle": "none", "marker": "_", "markersize": 11, "markeredgewidth": 1.8}


def choices(results: xr.Dataset, ax: Axes | None = None, *, learner: str | None = None) -> Axes:
    """The share of seeds in which `learner`, by default the first, plays each configuration over time."""
    run = at(one_run(results), learner=learner)
    episodes, configs = run["episode"].values, run.sizes["config"]
    # Most happens early, so columns widen geometrically. Each holds at least one recorded episode.
    ends = np.unique(np.searchsorted(episodes, np.geomspace(episodes[0], episodes[-1], _COLUMNS).round())) + 1
    columns = np.split(run["choice"].transpose("episode", "seed").values.astype(int), ends[:-1])
    shares = np.transpose([np.bincount(column.ravel(), minlength=configs) / column.size for column in columns])
    edges = np.append(episodes[0] - 0.5, episodes[ends - 1] + 0.5)
    ax = _canvas.axes(ax)
    rows = np.arange(configs + 1) - 0.5
    mesh = ax.pcolormesh(edges, rows, shares, cmap="Blues", norm=PowerNorm(0.5, 0, 1), rasterized=True)
    ax.figure.colorbar(mesh, ax=ax, label="Share of seeds")
    best = int(run["gap"].values.argmin())
    pointer = {"arrowstyle": "->"}
    ax.annotate("best", (1, best), (14, 0), ax.get_yaxis_transform(), "offset points", pointer, va="center")
    ax.set(xscale="log", xlabel="Episode")
    ax.set_title(run["learner"].item(), fontsize="medium", parse_math=False)
    _canvas.plain_numbers(ax.xaxis)
    _canvas.name_ticks(ax.yaxis, "Configuration", config_names(run))
    return ax


def indices(
    results: xr.Dataset, ax: Axes | None = None, *, seed: int | None = None, episode: int | None = None
) -> Axes:
    """The true values, and each learner's indices before `episode` (the last) in `seed` (the first).

    A ring marks the configuration then played. An infinite index sits on the top edge. Needs `record=["index"]`.
    """
    run = at(showing(one_run(results, "index"), "index"), seed=seed, episode=episode)
    ax, configs = _canvas.axes(ax), run["config"].values
    handles = ax.plot(configs, run["value"], label="true value", zorder=3, **_TRUTH)
    shown = np.append(run["index"].values, run["value"].values)
    low, high = shown[np.isfinite(shown)].min(), shown[np.isfinite(shown)].max()
    room = 0.1 * (high - low or 1)
    for number, (label, style) in enumerate(styles(run["learner"].values.tolist()).items()):
        own, x = run.sel(learner=label), configs + _canvas.side_by_side(number, run.sizes["learner"])
        index, played = np.minimum(own["index"].values, high + room), int(own["choice"])
        style["linestyle"] = "none"
        handles += ax.plot(x, index, label=label, clip_on=False, **style)
        ring = ax.plot(x[played], index[played], "ko", fillstyle="none", markersize=11, clip_on=False, label="played")
    ax.set(ylabel="Configurator's return", ylim=(low - room, high + room))
    ax.set_title(_moment(run), fontsize="medium", pad=10)
    _canvas.name_ticks(ax.xaxis, "Configuration", config_names(run))
    _canvas.legend(ax, handles + ring)
    return ax


def plausible(results: xr.Dataset, ax: Axes | None = None) -> Axes:
    """How many actions stay plausible, as a mean over seeds, configurations, steps and states.

    Needs `record=["plausible"]`.
    """
    masks = showing(one_run(results, "plausible"), "plausible")["plausible"]
    counts = masks.mean(["seed", "config", "step", "mdp_state"]).sum("mdp_action")
    ax, lines = _canvas.axes(ax), []
    for label, style in styles(counts["learner"].values.tolist()).items():
        lines += ax.plot(counts["episode"], counts.sel(learner=label), label=label, markevery=0.15, **style)
    ax.set(xscale="log", xlabel="Episode", ylabel="Plausible actions per cell", ylim=(1, None))
    _canvas.plain_numbers(ax.xaxis)
    _canvas.legend(ax, lines)
    return ax


def reward_intervals(
    results: xr.Dataset,
    problem: Problem,
    ax: Axes | None = None,
    *,
    learner: str | None = None,
    seed: int | None = None,
    episode: int | None = None,
) -> Axes:
    """A learner's intervals for the agent's reward, against the truth. The defaults are as in `indices`.

    A state's actions stand side by side if the reward depends on them. Needs `record=["reward_low", "reward_high"]`.
    """
    results = showing(one_run(results, "reward_low", "reward_high"), "reward_low")
    require_problem(problem, results)
    run = at(results, learner=learner, seed=seed, episode=episode)
    truth, label = problem.agent_reward.reshape(problem.num_states, -1), run["learner"].item()
    low, high = (run[end].values.reshape(truth.shape) for end in ("reward_low", "reward_high"))
    real = problem.available if problem.agent_reward.ndim == 2 else np.ones(truth.shape, bool)
    state, action = np.nonzero(real)
    x, colour = state + _canvas.side_by_side(action, truth.shape[1]), styles([label])[label]["color"]
    ax = _canvas.axes(ax)
    ax.use_sticky_edges = False
    bars = ax.bar(x, (high - low)[real], 0.5 / truth.shape[1], low[real], color=(colour, 0.35), edgecolor=colour)
    (marks,) = ax.plot(x, truth[real], "o", color="black", markersize=3.5)
    ax.set_ylabel("Agent's reward")
    ax.set_title(_moment(run), fontsize="medium")
    _canvas.name_ticks(ax.xaxis, "State", problem.state_names)
    _canvas.legend(ax, {"true reward": marks, f"{label}'s interval": bars})
    return ax


def _moment(run: xr.Dataset) -> str:
    return f"Before episode {int(run['episode']):,}"
