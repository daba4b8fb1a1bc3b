"""Running sums that do not drift in float32."""

from typing import NamedTuple, Self

import jax.numpy as jnp
from jax import Array

from nconf_jax.native import at, put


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
        entry = Sum(at(self.total, index), at(self.excess, index)).plus(term)
        return Sum(put(self.total, entry.total, index), put(self.excess, entry.excess, index))
