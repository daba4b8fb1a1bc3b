"""KL-UCB: a bandit whose bounds are as tight as a bounded return allows."""

import dataclasses
from typing import ClassVar

import jax.numpy as jnp
from jax import Array

from nconf_jax import checks
from nconf_jax.learners import kl
from nconf_jax.learners.contract import View
from nconf_jax.learners.returns import IndexBandit, Returns
from nconf_jax.native import in_whole_registers


def kl_indices(view: View, known: Returns, c: float = 0.0) -> Array:  # float32[M]
    level = known.log_episode + c * jnp.log(jnp.maximum(known.log_episode, 1))
    bound = in_whole_registers(kl.upper_bound, jnp.minimum(known.mean / view.horizon, 1), level * known.spread**2)
    return jnp.where(known.plays > 0, view.horizon * bound, jnp.inf)


@dataclasses.dataclass(frozen=True, kw_only=True)
class KLUCB(IndexBandit):
    """Maximises the greatest q with n·kl(mean, q) ≤ ln k + c·ln ln k, on returns scaled to [0, 1].

    Garivier and Cappé (2011) prove its bound for c = 3 and advise c = 0.
    """

    c: float = 0.0

    native: ClassVar = True
    traced: ClassVar = ("c",)

    def __post_init__(self) -> None:
        checks.real_number("c", self.c)

    def indices(self, view: View, known: Returns) -> Array:
        return kl_indices(view, known, self.c)
