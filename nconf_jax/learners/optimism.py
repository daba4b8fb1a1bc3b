"""What AfOCL and RfOCL share: the optional cap by UCB1's index."""

import dataclasses
from typing import Any

import jax.numpy as jnp
from jax import Array

from nconf_jax import checks
from nconf_jax.learners.contract import Episode, View
from nconf_jax.learners.returns import Returns, add_return, no_returns
from nconf_jax.learners.ucb1 import ucb_indices


@dataclasses.dataclass(frozen=True, kw_only=True)
class Optimist:
    """Its state has the fields `seen` and `returns`; the second is None without the cap."""

    cap_with_ucb: bool = False
    c: float | None = None

    def __post_init__(self) -> None:
        checks.flag("cap_with_ucb", self.cap_with_ucb)
        if checks.optional_number("c", self.c) is not None and not self.cap_with_ucb:
            raise ValueError("c belongs to UCB1's index, so it needs cap_with_ucb=True")

    def contradictions(self, state: Any) -> Array:
        return state.seen.contradictions

    def _no_returns(self, view: View) -> Returns | None:
        return no_returns(view) if self.cap_with_ucb else None

    def _add_return(self, state: Any, episode: Episode) -> Returns | None:
        return add_return(state.returns, episode) if self.cap_with_ucb else None

    def _cap(self, view: View, state: Any) -> Array | None:  # float32[M]
        return ucb_indices(view, state.returns, self.c) if self.cap_with_ucb else None

    def _capped(self, view: View, state: Any, values: Array) -> Array:
        cap = self._cap(view, state)
        return values if cap is None else jnp.minimum(values, cap)
