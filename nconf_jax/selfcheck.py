"""This installation against float64 references. Miscompilations depend on size, so these run at full size."""

from collections.abc import Iterator
from typing import NamedTuple

import jax
import numpy as np

from nconf_jax import domains, planning, reference
from nconf_jax.learners import UCB1, AfOCL, RfOCL
from nconf_jax.simulation import simulate
from nconf_jax.solution import solve


class Finding(NamedTuple):
    what: str
    error: float
    limit: float

    @property
    def passed(self) -> bool:
        return bool(self.error <= self.limit)


def run_checks() -> Iterator[Finding]:
    yield from _planning()
    yield from _learners()


def _planning() -> Iterator[Finding]:
    problem, seeds = domains.gridworld(1000), 256
    available = np.broadcast_to(problem.available, (problem.num_configs, problem.horizon, *problem.available.shape))

    def exact(reward: np.ndarray) -> np.ndarray:  # [M, S]
        return reference.action_values(problem.transitions, reward[:, None], available)[:, 0].max(-1)

    error = np.abs(solve(problem).agent_values - exact(problem.agent_reward) @ problem.initial).max()
    yield Finding("solve, 1,000 configurations: largest error", error, 1e-10)

    rewards = np.random.default_rng(0).random((seeds, problem.num_states), np.float32)
    plan = jax.vmap(
        lambda model, reward: planning.value_iteration(model, reward, problem.horizon).values[:, 0], (None, 0)
    )
    values = np.asarray(jax.jit(plan)(problem.transitions.astype(np.float32), rewards))
    error = np.max([np.abs(row - exact(reward)).max() for row, reward in zip(values, rewards, strict=True)])
    yield Finding("float32 planning, 1,000 configurations x 256 rewards: largest error", error, 1e-6 * problem.horizon)


def _learners() -> Iterator[Finding]:
    episodes, seeds = 150, 256
    for problem in (domains.gridworld(30), domains.dense_random(6, states=64, actions=8, horizon=20)):
        for learner in (UCB1(), AfOCL(), RfOCL()):
            runs = simulate(problem, learner, episodes, seeds, trajectories=True, progress=False).isel(learner=0)
            wrong = sum(len(reference.unexplained_choices(problem, learner, runs.isel(seed=seed))) for seed in (0, -1))
            yield Finding(f"{type(learner).__name__} on {problem}: choices that a replay does not confirm", wrong, 0)
