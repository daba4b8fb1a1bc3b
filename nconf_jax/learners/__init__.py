"""The configurator's algorithms, and the contract for writing another."""

from nconf_jax.learners.afocl import AfOCL
from nconf_jax.learners.choosing import choose
from nconf_jax.learners.contract import Episode, Learner, View
from nconf_jax.learners.rfocl import RfOCL
from nconf_jax.learners.ucb1 import UCB1

BY_NAME: dict[str, type] = {learner.__name__: learner for learner in (UCB1, AfOCL, RfOCL)}

__all__ = ["BY_NAME", "UCB1", "AfOCL", "Episode", "Learner", "RfOCL", "View", "choose"]
