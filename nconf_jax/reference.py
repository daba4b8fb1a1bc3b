"""The published learners, transcribed in NumPy float64, to check the compiled ones against.

It shares no planning code with them on purpose. It is slow, and nothing but checks uses it.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import xarray as xr

from nconf_jax.learners import UCB1, AfOCL, RfOCL
from nconf_jax.problem import Problem

# Float32 rounding may move a comparison by this much, times H or the largest index. The tolerance is 1e-6·H.
BAND = 3e-7


def action_values(transitions: np.ndarray, reward: np.ndarray, allowed: np.ndarray) -> np.ndarray:
    """Q `[M, H, S, A]` when only the actions `allowed[M, H, S, A]` may be taken; -inf for the others."""
    q, later = np.empty(allowed.shape), np.zeros(transitions.shape[:2])
    for step in reversed(range(allowed.shape[1])):
        q[:, step] = np.where(allowed[:, step], reward + np.einsum("msat,mt->msa", transitions, later), -np.inf)
        later = q[:, step].max(-1)
    return q


def index_brackets(problem: Problem, learner: Any, run: xr.Dataset) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Before each episode of one seed's `run`, the least and the most that each scaled index `[M]` can be.

    They differ only where rounding could decide whether RfOCL prunes an action.
    """
    if not isinstance(learner, UCB1 | AfOCL | RfOCL):
        raise ValueError(f"the replay knows UCB1, AfOCL and RfOCL, not {type(learner).__name__}")
    if run["episode"][-1] != run.sizes["episode"]:
        raise ValueError("the replay needs every episode from the first, and this run is thinned")
    (configs, states, actions, _), horizon = problem.transitions.shape, problem.horizon
    reward, steps = problem.scaled_configurator_reward, np.arange(horizon)
    available = np.broadcast_to(problem.available, (configs, horizon, states, actions))
    seen = np.full((configs, horizon, states), -1)
    plays, returns = np.zeros(configs), np.zeros(configs)
    visits, sums = np.zeros(problem.scaled_agent_reward.shape), np.zeros(problem.scaled_agent_reward.shape)

    def optimistic(unrefuted: np.ndarray) -> np.ndarray:
        plausible = np.where(seen[..., None] >= 0, seen[..., None] == np.arange(actions), unrefuted)
        return action_values(problem.transitions, reward, plausible)[:, 0].max(-1) @ problem.initial

    def ucb(episode: int) -> np.ndarray:
        c = horizon if learner.c is None else learner.c / problem.configurator_scale.unit
        count = np.maximum(plays, 1)
        return np.where(plays > 0, returns / count + c * np.sqrt(2 * np.log(episode) / count), np.inf)

    def margins(episode: int, assumed: float | None) -> np.ndarray:
        """Q_up(a) - max Q_low, for the deviation that the learner has `assumed`."""
        noise, (low, high) = run.attrs["reward_noise"], problem.agent_reward_range
        declared = (high - low) / 2 if noise == "bernoulli" else noise
        sigma = (declared if assumed is None else assumed) / problem.agent_scale.unit
        count = np.maximum(visits, 1)
        radius = np.where(visits > 0, 2 * sigma * np.sqrt(np.log(visits.size * horizon * episode**3.0) / count), np.inf)
        q_low, q_up = (
            action_values(problem.transitions, np.clip(sums / count + side * radius, 0, float(high > low)), available)
            for side in (-1, 1)
        )
        return q_up - q_low.max(-1, keepdims=True)

    history = zip(*(run[name].values for name in ("choice", "state", "action")), strict=True)
    for k, (config, path, taken) in enumerate(history):
        if isinstance(learner, UCB1):
            least = most = ucb(k + 1)
        elif isinstance(learner, RfOCL):
            margin = margins(k + 1, learner.sigma)
            least, most = (optimistic(margin >= (-1e-6 + side * BAND) * horizon) for side in (1, -1))
        else:
            least = most = optimistic(available)
        cap = ucb(k + 1) if getattr(learner, "cap_with_ucb", False) else np.inf
        yield np.minimum(least, cap), np.minimum(most, cap)

        seen[config, steps, path] = taken
        plays[config] += 1
        returns[config] += np.broadcast_to(reward, (configs, states, actions))[config, path, taken].sum()
        if isinstance(learner, RfOCL):
            cells = (path, taken if problem.agent_reward.ndim == 2 else 0)
            np.add.at(visits, cells, 1)
            np.add.at(sums, cells, problem.agent_scale.shrink(run["observed_reward"].values[k]))


def unexplained_choices(problem: Problem, learner: Any, run: xr.Dataset) -> list[int]:
    """The episodes of one seed's `run`, recorded in full with trajectories, whose choice rounding cannot explain."""
    unexplained, tolerance = [], 1e-6 * problem.horizon
    brackets = index_brackets(problem, learner, run)
    for episode, (config, (least, most)) in enumerate(zip(run["choice"].values, brackets, strict=True), start=1):
        band = BAND * most.max(where=np.isfinite(most), initial=problem.horizon)
        good_enough = most[config] >= least.max() - tolerance - band
        if not (good_enough and (least[:config] < most.max() - tolerance + band).all()):
            unexplained.append(episode)
    return unexplained
