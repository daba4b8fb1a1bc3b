"""Observations of the agent's reward, pooled over steps and configurations."""

import math
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from nconf_jax.learners.contract import Episode, View
from nconf_jax.learners.sums import Sum

OUTWARDS = np.array([-1, 1], np.float32)[:, None, None]  # the way in which each end of an interval widens it


class Observations(NamedTuple):
    """R is A if the agent's reward depends on the action, and otherwise 1."""

    visits: Array  # int32[R, L]
    rewards: Sum  # [R, L]


def no_observations(view: View) -> Observations:
    return Observations(jnp.zeros(view.reward_shape, jnp.int32), Sum.zeros(*view.reward_shape))


def add_observations(view: View, known: Observations, episode: Episode) -> Observations:
    rows, lanes = known.visits.shape
    cells = episode.states + (lanes * episode.actions if view.rewards_per_action else 0)
    # One-hot sums, because a scatter-add is unordered on a GPU.
    hits = cells[:, None] == jnp.arange(rows * lanes, dtype=jnp.int32)[None]
    visits = hits.sum(0, dtype=jnp.int32).reshape(rows, lanes)
    rewards = jnp.where(hits, episode.agent_rewards[:, None], 0).sum(0).reshape(rows, lanes)
    return Observations(known.visits + visits, known.rewards.plus(rewards))


def confidence_intervals(view: View, known: Observations, sigma: Array, episode: Array) -> Array:  # [2, R, L]
    """The lower and upper ends of mean ± 2σ·sqrt(log(S·R·H·k³) / N) before episode k, within the reward's range."""
    log_term = math.log(view.num_states * view.reward_shape[0] * view.horizon) + 3 * jnp.log(
        episode.astype(jnp.float32)
    )
    count = jnp.maximum(known.visits, 1).astype(jnp.float32)
    mean = known.rewards.total / count
    radius = jnp.where(known.visits > 0, 2 * sigma * jnp.sqrt(log_term / count), jnp.inf)
    return jnp.clip(mean[None] + OUTWARDS * radius[None], 0, view.agent_top)
