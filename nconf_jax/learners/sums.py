"""Running sums that do not drift in float32."""

from typing import NamedTuple, Self

import jax.numpy as jnp
from jax import Array

from nconf_jax.native import entry, put_entry


class Sum(NamedTuple):
    """Kahan's compensated sum: its error stays at one rounding, however many terms are added."""

    total: Array  # float32[...]
    excess: Array  # float32[...], what rounding has added to the total

    @classmethod
    def zeros(cls, *shape: int) -> Self:
        return cls(jnp.zeros(shape, jnp.float32), jnp.zeros(shape, jnp.float32))

    def plus(self, term: Array) -> "Sum":
        corrected = term - self.excess
        total = self.total + corrected
        return Sum(total, (total - self.total) - corrected)

    def plus_at(self, index: Array, term: Array) -> "Sum":
        return put_entry(self, entry(self, index).plus(term), index)
