"""Confidence bounds from the relative entropy of two coins."""

import jax.numpy as jnp
from jax import Array

_TINY = 1e-30
_ALMOST_ONE = 1 - 1e-6


def upper_bound(mean: Array, budget: Array) -> Array:
    """The greatest q in [mean, 1] with kl(mean, q) ≤ `budget`, elementwise and from above.

    It starts from the least of three closed-form bounds. kl is convex in q, so Newton's steps never go below q.
    """
    p = jnp.clip(mean, _TINY, _ALMOST_ONE)
    pinsker, near_zero = p + jnp.sqrt(budget / 2), p + budget + jnp.sqrt(budget * (budget + 2 * p))
    near_one = 1 - (1 - p) * jnp.exp((p * jnp.log(p) - budget) / (1 - p))
    q = start = jnp.minimum(jnp.minimum(pinsker, near_zero), near_one)
    for _ in range(3):
        inside = jnp.clip(q, _TINY, _ALMOST_ONE)
        excess = p * jnp.log(p / inside) + (1 - p) * jnp.log((1 - p) / (1 - inside)) - budget
        step = excess * inside * (1 - inside) / jnp.maximum(inside - p, _TINY)
        q -= jnp.where(q < _ALMOST_ONE, jnp.maximum(step, 0), 0)
    # With a small budget, rounding in the logarithms outweighs what a step can gain. Then use
    # kl ≥ (q - p)² / 2v, where v is the greatest variance of a coin between p and q.
    fairest = jnp.clip(0.5, p, start)
    by_variance = jnp.minimum(start, p + jnp.sqrt(2 * budget * fairest * (1 - fairest)))
    return jnp.clip(jnp.where(budget > 1e-4, q, by_variance), mean, 1)
