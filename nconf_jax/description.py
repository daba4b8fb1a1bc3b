"""What makes a problem easy or hard to learn."""

import dataclasses

import jax
import numpy as np

from nconf_jax import planning
from nconf_jax.agents import Agent
from nconf_jax.problem import Problem
from nconf_jax.solution import Solution, solve


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Description:
    """Rewards are in the user's units. RfOCL's bound grows as the smallest action gap and the rarest visits shrink."""

    problem: Problem
    truth: Solution
    smallest_action_gap: float  # between the agent's best action and its best untied one; infinite if all tie
    tied_share: float  # of (configuration, step, state) cells in which the agent's best actions tie
    rarest_state: int
    rarest_config: int
    rarest_visits: float  # expected, per episode
    afocl_bound: float  # M·H³·S², times the range of the configurator's reward

    def __repr__(self) -> str:
        problem, truth = self.problem, self.truth

        def named(number: int, names: tuple[str, ...] | None) -> str:
            return f"{number} ({names[number]})" if names else str(number)

        def valued(config: int) -> str:
            return f"{named(config, problem.config_names)}, value {truth.values[config]:.7g} to the configurator"

        gaps, rarest = truth.gaps[truth.gaps > 0], named(self.rarest_state, problem.state_names)
        spread = f"; the others from {gaps.min():.4g} to {gaps.max():.4g}, mean {gaps.mean():.4g}" if len(gaps) else ""
        rows = {
            "sizes": f"M={problem.num_configs}, S={problem.num_states}, A={problem.num_actions}, H={problem.horizon}",
            "best configuration": valued(truth.best),
            "best for the agent": valued(truth.cooperative_best),
            "gaps": f"{len(truth.gaps) - len(gaps)} at 0{spread}",
            "smallest action gap": f"{self.smallest_action_gap:.4g} ({self.tied_share:.0%} of cells have a tie)",
            "rarest state": f"{rarest} in config {self.rarest_config}, {self.rarest_visits:.3g} visits an episode",
            "AfOCL regret bound": f"{self.afocl_bound:.4g}",
        }
        return "\n".join(f"{name:<21}{text}" for name, text in rows.items())


def describe(problem: Problem, agent: Agent | None = None) -> Description:
    """Sizes, gaps, and the quantities in the learners' bounds."""
    truth = solve(problem, agent)
    with jax.enable_x64(True):
        plan = planning.value_iteration(
            problem.transitions, problem.scaled_agent_reward, problem.horizon, problem.available
        )
        visits = np.asarray(planning.occupancy(problem.transitions, truth.policy, problem.initial)).sum(1)
    behind = np.asarray(plan.values)[..., None] - np.asarray(plan.action_values)
    tied = behind <= problem.tie_tolerance
    config, state = np.unravel_index(visits.argmin(), visits.shape)
    low, high = problem.configurator_scale
    return Description(
        problem=problem,
        truth=truth,
        smallest_action_gap=float(behind.min(where=~tied, initial=np.inf)) * problem.agent_scale.unit,
        tied_share=float((tied.sum(-1) > 1).mean()),
        rarest_state=int(state),
        rarest_config=int(config),
        rarest_visits=float(visits.min()),
        afocl_bound=problem.num_configs * problem.horizon**3 * problem.num_states**2 * (high - low),
    )
