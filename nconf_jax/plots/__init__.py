"""Plots. Each draws on an Axes, a new one by default, and returns it. `overview` and `panels` return a Figure."""

from nconf_jax.plots._learning import choices, indices, plausible, reward_intervals
from nconf_jax.plots._problem import domain, plausible_actions, values
from nconf_jax.plots._regret import overview, panels, regret, regret_against
from nconf_jax.plots._style import styles

__all__ = [
    "choices",
    "domain",
    "indices",
    "overview",
    "panels",
    "plausible",
    "plausible_actions",
    "regret",
    "regret_against",
    "reward_intervals",
    "styles",
    "values",
]
