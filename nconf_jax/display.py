"""The tables that a notebook shows for a problem and a solution."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

_MOST_ROWS = 12


def problem_html(problem: Any) -> str:
    """Its sizes, then the start and the rewards state by state. A reward that varies in a state shows its range."""

    def per_state(reward: np.ndarray) -> list[str]:  # [S], [S, A] or [M, S, A]
        reward = reward[:, None] if reward.ndim == 1 else reward
        reward = np.where(problem.available, reward, np.nan).reshape(-1, *problem.available.shape)
        ends = zip(np.nanmin(reward, (0, 2)), np.nanmax(reward, (0, 2)), strict=True)
        return [f"{low:.4g}" if low == high else f"{low:.4g} to {high:.4g}" for low, high in ends]

    table = pd.DataFrame(
        {
            "state": problem.state_names or range(problem.num_states),
            "start": problem.initial,
            "agent's reward": per_state(problem.agent_reward),
            "configurator's reward": per_state(problem.configurator_reward),
        }
    )
    if not problem.available.all():
        names = np.array(problem.action_names or range(problem.num_actions), str)
        table["actions"] = [", ".join(names[allowed]) for allowed in problem.available]
    sizes = f"M = {problem.num_configs:,}, S = {problem.num_states:,}, A = {problem.num_actions}, H = {problem.horizon}"
    return _html(f"<b>Problem</b> with {sizes}", table, range(min(len(table), 3 * _MOST_ROWS)), "states")


def solution_html(solution: Any) -> str:
    """The best configurations for the configurator, in order, and the agent's favourite."""
    notes = np.full(len(solution.values), "", object)
    notes[solution.gaps == 0] = "best"
    notes[solution.cooperative_best] = "best for both" if notes[solution.cooperative_best] else "best for the agent"
    table = pd.DataFrame(
        {
            "configuration": range(len(notes)),
            "value": solution.values,
            "gap": solution.gaps,
            "agent's value": solution.agent_values,
            "": notes,
        }
    )
    heading = f"<b>Solution</b>: configuration {solution.best} is best, worth {solution.values[solution.best]:.4g}"
    if solution.agent_gain is not None:
        heading += (
            f". Deceiving wins the agent {solution.agent_gain:.4g} "
            f"and costs the configurator {solution.configurator_loss:.4g}"
        )
    ranked = np.argsort(solution.gaps, kind="stable")[:_MOST_ROWS].tolist()
    return _html(heading, table, list(dict.fromkeys([*ranked, solution.cooperative_best])), "configurations")


def _html(heading: str, table: pd.DataFrame, rows: Sequence[int], things: str) -> str:
    shown = table.iloc[list(rows)].to_html(index=False, border=0, float_format="{:.4g}".format)  # escapes names
    rest = f"<p>and {len(table) - len(rows):,} more {things}</p>" if len(rows) < len(table) else ""
    return f"<p>{heading}</p>{shown}{rest}"
