import numpy as np

from nconf_jax import checks
from nconf_jax.domains._tensor import blank_transitions, generator
from nconf_jax.problem import Problem


def dense_random(
    num_configs: int = 30, states: int = 16, actions: int = 4, horizon: int = 10, seed: int = 0
) -> Problem:
    """Dirichlet(0.3) transitions and uniform rewards. Every policy visits every state, as RfOCL's bound assumes."""
    states, actions = checks.whole_number("states", states), checks.whole_number("actions", actions)
    rows, random = blank_transitions(num_configs, states, actions).shape[:-1], generator(seed)
    transitions = random.dirichlet(np.full(states, 0.3), rows)
    return Problem.from_arrays(
        transitions, random.random(states), random.random(states), np.full(states, 1 / states), horizon
    )
