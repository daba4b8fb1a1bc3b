import numpy as np

from nconf_jax import checks
from nconf_jax.domains._tensor import blank_transitions, generator
from nconf_jax.problem import Problem


def student_teacher(num_configs: int = 30, seed: int = 0, exercises: int = 10, horizon: int = 10) -> Problem:
    """A student answers an exercise or skips to an easier one; both want hard ones, but disagree on which those are.

    The teacher earns an exercise's difficulty, evenly spaced in [0, 1], and the student a random shuffle of it.
    A configuration is a random law for the exercise that follows an answer.
    """
    exercises, random = checks.whole_number("exercises", exercises), generator(seed)
    transitions = blank_transitions(num_configs, exercises, 2)
    difficulty = np.linspace(0, 1, exercises)
    perceived = random.permutation(difficulty)
    transitions[:, :, 0] = random.dirichlet(np.full(exercises, 0.3), transitions.shape[:2])
    for exercise in range(exercises):
        easier = max(exercise, 1)  # the easiest leads to itself
        transitions[:, exercise, 1, :easier] = 1 / easier
    start = np.full(exercises, 1 / exercises)
    return Problem.from_arrays(transitions, perceived, difficulty, start, horizon, action_names=["answer", "skip"])
