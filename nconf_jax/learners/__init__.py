"""The configurator's algorithms, and the contract for writing another."""

from nconf_jax.learners.afocl import AfOCL
from nconf_jax.learners.choosing import choose
from nconf_jax.learners.contract import Episode, Learner, View
from nconf_jax.learners.exp3 import EXP3
from nconf_jax.learners.inverse_rl import InverseRL
from nconf_jax.learners.klucb import KLUCB
from nconf_jax.learners.reward_sampling import RewardSampling
from nconf_jax.learners.rfocl import RfOCL
from nconf_jax.learners.stochastic_ocl import StochasticOCL
from nconf_jax.learners.thompson import Thompson
from nconf_jax.learners.ucb1 import UCB1

BY_NAME: dict[str, type] = {
    learner.__name__: learner
    for learner in (UCB1, AfOCL, RfOCL, RewardSampling, InverseRL, StochasticOCL, Thompson, KLUCB, EXP3)
}

__all__ = [
    "BY_NAME",
    "EXP3",
    "KLUCB",
    "UCB1",
    "AfOCL",
    "Episode",
    "InverseRL",
    "Learner",
    "RewardSampling",
    "RfOCL",
    "StochasticOCL",
    "Thompson",
    "View",
    "choose",
]
