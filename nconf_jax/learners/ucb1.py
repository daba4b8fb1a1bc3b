"""UCB1: configurations as the arms of a bandit."""

import dataclasses
from typing import ClassVar

import jax.numpy as jnp
from jax import Array

from nconf_jax import checks
from nconf_jax.learners.contract import View, setting_or
from nconf_jax.learners.returns import IndexBandit, Returns


def ucb_indices(view: View, known: Returns, c: float | None) -> Array:  # float32[M]
    scale = setting_or(c, view.configurator_unit, view.horizon)
    return known.mean + scale * jnp.sqrt(2 * known.log_episode) * known.spread


@dataclasses.dataclass(frozen=True, kw_only=True)
class UCB1(IndexBandit):
    """Plays each configuration once, then maximises mean + c·sqrt(2 ln k / n) (Auer, Cesa-Bianchi and Fischer, 2002).

    `c` is in the units of the configurator's reward. The default, H times that reward's range, is what the
    guarantee needs, and explores far more than a tuned value does.
    """

    c: float | None = None

    native: ClassVar = True
    lockstep: ClassVar = True
    traced: ClassVar = ("c",)

    def __post_init__(self) -> None:
        checks.optional_number("c", self.c)

    def indices(self, view: View, known: Returns) -> Array:
        return ucb_indices(view, known, self.c)
