"""Ready-made problems: the thesis's three, and a random one that mixes well."""

from collections.abc import Callable

from nconf_jax.domains._dense_random import dense_random
from nconf_jax.domains._gridworld import gridworld
from nconf_jax.domains._marketplace import marketplace
from nconf_jax.domains._student_teacher import student_teacher
from nconf_jax.problem import Problem

BY_NAME: dict[str, Callable[..., Problem]] = {
    domain.__name__: domain for domain in (gridworld, student_teacher, marketplace, dense_random)
}

__all__ = ["BY_NAME", "dense_random", "gridworld", "marketplace", "student_teacher"]
