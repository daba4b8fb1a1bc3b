"""InverseRL: a reward drawn to explain the actions seen, which carries them over to other configurations."""

import dataclasses
from typing import ClassVar, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from nconf_jax import checks
from nconf_jax.learners import agent_fit, agent_model, sampling
from nconf_jax.learners.agent_fit import Evidence, Parameters
from nconf_jax.learners.choosing import choose
from nconf_jax.learners.contract import Episode, View
from nconf_jax.learners.counts import add_counts, no_counts, smoothed
from nconf_jax.learners.evaluation import evaluate
from nconf_jax.learners.sampling import Draw, History, Sampler
from nconf_jax.native import at, put, when

_MODEL_VISITS = 10  # in a cell, the model's prediction counts as this many visits
_MODEL_ERROR = 0.02  # times H: the deviation of the value of a configuration not yet played


class State(NamedTuple):
    history: History
    evidence: Evidence
    parameters: Parameters
    draw: Draw


@dataclasses.dataclass(frozen=True, kw_only=True)
class InverseRL(Sampler):
    """Draws a reward that explains the agent's actions, and plays the configuration that would then be best.

    It sees no rewards. While the agent has never contradicted itself, a draw is used as `RewardSampling` uses one.
    After that, the agent's temperature and rate of random actions are fitted too, and the predicted policy is
    blended with the counts.

    Each draw takes `steps` steps of Adam from the last one. `patience` is as in `RewardSampling`.
    """

    steps: int = 50

    feedback: ClassVar = "action"
    native: ClassVar = True
    traced: ClassVar = ("patience", "steps")

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.whole_number("steps", self.steps, 1, 10**6)

    def init(self, view: View, key: Array) -> State:
        history, parameters = sampling.no_history(view), agent_fit.from_prior(view, key)
        evidence = Evidence(no_counts(view), jnp.zeros(view.num_configs, jnp.int32), jnp.int32(0), jnp.bool(False))
        draw = self._hold(history, *sampling.best_under(view, history, parameters.scaled_reward), jnp.int32(0))
        return State(history, evidence, parameters, draw)

    def update(self, view: View, state: State, episode: Episode, key: Array) -> State:
        history, known = sampling.add_episode(view, state.history, episode), state.evidence
        first_play = at(history.plays, episode.config) == 1
        listed = jnp.where(first_play, episode.config, at(known.configs, known.num_configs))
        evidence = Evidence(
            counts=add_counts(view, known.counts, episode),
            configs=put(known.configs, listed, known.num_configs),
            num_configs=known.num_configs + first_play.astype(jnp.int32),
            erratic=history.seen.contradictions > 0,
        )

        def redraw(_: tuple[Parameters, Draw]) -> tuple[Parameters, Draw]:
            fit_key, error_key = jax.random.split(key)
            parameters = agent_fit.refit(
                view, state.parameters, evidence, jnp.asarray(self.steps, jnp.float32), fit_key
            )
            values, choice = lax.cond(
                evidence.erratic,
                lambda: _best_against_erratic(view, history, evidence, parameters, error_key),
                lambda: sampling.best_under(view, history, parameters.scaled_reward),
            )
            return parameters, self._hold(history, values, choice, episode.number)

        # An erratic agent shows something new in nearly every episode.
        due = ((history.seen.news > 0) & ~evidence.erratic) | (episode.number >= state.draw.expires)
        return State(history, evidence, *when(due, redraw, (state.parameters, state.draw)))


def _best_against_erratic(
    view: View, history: History, evidence: Evidence, parameters: Parameters, key: Array
) -> tuple[Array, Array]:
    model = parameters.model(evidence.erratic)

    def value(config: Array) -> Array:
        predicted = agent_model.with_lapses(view, agent_model.soft_policy(view, model.utility, config), model.lapse)
        return evaluate(
            view, config, smoothed(at(evidence.counts, config).astype(jnp.float32), predicted, _MODEL_VISITS)
        )[0]

    error = _MODEL_ERROR * view.horizon / jnp.sqrt(history.plays.astype(jnp.float32) + 1)
    values = view.over_configs(value) + error * jax.random.normal(key, error.shape, jnp.float32)
    return values, choose(view, values)
