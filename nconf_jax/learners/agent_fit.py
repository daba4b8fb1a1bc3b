"""Drawing a model of the agent that explains the actions seen, by fitting it to a randomised objective."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax
from jax import Array, lax

from nconf_jax.learners import agent_model
from nconf_jax.learners.agent_model import AgentModel
from nconf_jax.learners.contract import View
from nconf_jax.native import at

_SHARPNESS = 40  # the prior's median of 1 / temperature, for rewards in [0, 1]
_JOLT = 0.3  # the median size of the random step that a fit starts with
_DOUBT = 1.5  # a fit weighs the evidence by exp(-_DOUBT·|z|), with z standard normal
_FIRST_RATE, _LAST_RATE = 0.15, 0.03
_ADAM = optax.scale_by_adam(b1=0.7, b2=0.95)  # short memories, since a fit is a few dozen steps


class Parameters(NamedTuple):
    """An `AgentModel`, unconstrained. Each entry is standard normal under the prior."""

    reward: Array  # float32[R, L]
    sharpness: Array  # float32[]
    lapse: Array  # float32[]

    @property
    def scaled_reward(self) -> Array:  # float32[R, L]
        return jax.nn.sigmoid(self.reward)

    def model(self, erratic: Array) -> AgentModel:
        """An agent that has never contradicted itself is not excused by lapses."""
        lapse = jnp.where(erratic, jnp.clip(jax.nn.sigmoid(2 * self.lapse - 3), 1e-6, 0.999), 1e-20)
        return AgentModel(_SHARPNESS * jnp.exp(self.sharpness) * self.scaled_reward, lapse)


class Evidence(NamedTuple):
    counts: Array  # int32[M, H, A, L]
    configs: Array  # int32[M], starting with those that have been played
    num_configs: Array  # int32[], how many those are
    erratic: Array  # bool[], whether a cell has shown two actions


def from_prior(view: View, key: Array) -> Parameters:
    """A random reward, with the median sharpness and lapse."""
    return Parameters(jax.random.normal(key, view.reward_shape, jnp.float32), jnp.float32(0), jnp.float32(0))


def refit(view: View, parameters: Parameters, evidence: Evidence, steps: Array, key: Array) -> Parameters:
    """Take `steps` of Adam, one played configuration each, towards the evidence and a fresh draw from the prior.

    A full-weight fit keeps well inside the rewards that explain the actions, and the truth is often at their edge.
    So the weight of the evidence is random too, which is what lets a seed leave a wrong configuration.
    """
    anchor_key, jolt_key, sizes_key, order_key = jax.random.split(key, 4)
    anchor, sizes = from_prior(view, anchor_key), jax.random.normal(sizes_key, (2,), jnp.float32)
    jolt = jnp.minimum(_JOLT * jnp.exp(sizes[0]), 1) * from_prior(view, jolt_key).reward
    weight = evidence.num_configs.astype(jnp.float32) * jnp.exp(-_DOUBT * jnp.abs(sizes[1]))
    offset = jax.random.randint(order_key, (), 0, evidence.num_configs, jnp.int32)

    def step(number: Array, carry: tuple[Parameters, Any]) -> tuple[Parameters, Any]:
        parameters, moments = carry
        config = at(evidence.configs, (offset + number) % evidence.num_configs)
        counts = at(evidence.counts, config).astype(jnp.float32)
        visits = jnp.maximum(counts.sum(1, keepdims=True), 1)
        # Repeating itself tells nothing new of a steady agent. Of an erratic one, n visits count as sqrt(n),
        # or the configuration played most would drown out the others.
        cells = counts / jnp.where(evidence.erratic, jnp.sqrt(visits), visits)
        model, pull_back = jax.vjp(lambda parameters: parameters.model(evidence.erratic), parameters)
        (misfit,) = pull_back(agent_model.gradient(view, model, config, cells))
        gradient = jax.tree.map(lambda misfit, now, anchor: weight * misfit + now - anchor, misfit, parameters, anchor)
        direction, moments = _ADAM.update(gradient, moments)
        rate = _FIRST_RATE * (_LAST_RATE / _FIRST_RATE) ** (number.astype(jnp.float32) / steps)
        return optax.apply_updates(parameters, optax.tree.scale(-rate, direction)), moments

    start = parameters._replace(reward=parameters.reward + jolt)
    return lax.fori_loop(jnp.int32(0), steps.astype(jnp.int32), step, (start, _ADAM.init(start)))[0]
