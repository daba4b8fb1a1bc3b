"""The ground truth: what every configuration is worth against a given agent."""

import dataclasses

import numpy as np

from nconf_jax import checks, display
from nconf_jax.agents import Agent, BestResponse
from nconf_jax.problem import Problem


@dataclasses.dataclass(frozen=True, eq=False)
class Solution:
    """The Stackelberg solution, in float64 and in the user's units."""

    policy: np.ndarray = dataclasses.field(repr=False)  # [M, H, S, A], the agent's action probabilities
    values: np.ndarray  # [M], the configurator's expected return
    agent_values: np.ndarray  # [M], the agent's
    gaps: np.ndarray  # [M], max(values) - values; exactly 0 within the tie tolerance
    best: int  # the first configuration with gap 0
    cooperative_best: int  # the first configuration that is best for the agent
    agent_gain: float | None  # what deceiving wins the agent at `best`, against honest play; None if it does not try
    configurator_loss: float | None  # and what it costs the configurator

    def _repr_html_(self) -> str:
        return display.solution_html(self)


def solve(problem: Problem, agent: Agent | None = None) -> Solution:
    """Solve `problem` exactly against `agent`, by default `BestResponse(ties="pessimistic")`.

    >>> from nconf_jax.domains import gridworld
    >>> truth = solve(gridworld(10))
    >>> truth.best, round(float(truth.values.max()), 6)
    (6, 2.59508)
    """
    if not isinstance(problem, Problem):
        raise ValueError(f"problem must be a Problem, such as nc.domains.gridworld(), not {type(problem).__name__}")
    agent = BestResponse() if agent is None else agent
    if isinstance(agent, type) or not isinstance(agent, Agent):
        raise ValueError(f"agent must be an agent, such as nc.agents.BestResponse(), not {agent!r}")
    cells = problem.num_configs * problem.horizon * problem.available.size
    checks.require_memory("the agent's policy", 16 * cells, "use a shorter horizon or fewer configurations")
    response = agent.respond(problem)

    def gaps(values: np.ndarray) -> np.ndarray:
        behind = values.max() - values
        return np.where(behind <= problem.tie_tolerance, 0.0, behind)

    best, gain, loss = int(gaps(response.values).argmin()), None, None
    if honest := response.honest:
        otherwise = gaps(honest.values).argmin()
        gain = float(response.agent_values[best] - honest.agent_values[otherwise]) * problem.agent_scale.unit
        loss = float(honest.values[otherwise] - response.values[best]) * problem.configurator_scale.unit
    return Solution(
        policy=response.policy,
        values=problem.configurator_scale.restore(response.values, problem.horizon),
        agent_values=problem.agent_scale.restore(response.agent_values, problem.horizon),
        gaps=gaps(response.values) * problem.configurator_scale.unit,
        best=best,
        cooperative_best=int(gaps(response.agent_values).argmin()),
        agent_gain=gain,
        configurator_loss=loss,
    )
