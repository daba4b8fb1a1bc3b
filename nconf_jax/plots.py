"""Plots. Each takes results and optionally an Axes, and returns the Axes."""

import itertools

import xarray as xr
from matplotlib import pyplot as plt
from matplotlib.axes import Axes

from nconf_jax.results import require
from nconf_jax.summary import mean_and_margin

__all__ = ["regret"]

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = ("#D55E00", "#0072B2", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_DASHES = (":", "--", "-", "-.")
_LINEAR_UP_TO = 10  # times the smallest final regret


def regret(results: xr.Dataset, ax: Axes | None = None, *, confidence: float = 0.95, log: bool | None = None) -> Axes:
    """Mean cumulative regret per learner, with a confidence band over seeds.

    The regret axis is logarithmic if `log`, and by default where one learner would flatten another's curve.
    """
    mean, margin = mean_and_margin(require(results, "regret")["regret"], confidence)
    ax = plt.subplots(layout="constrained")[1] if ax is None else ax
    labels, lines = mean["learner"].values, []
    for label, colour, dashes in zip(labels, itertools.cycle(_COLOURS), itertools.cycle(_DASHES)):
        centre, half = mean.sel(learner=label), margin.sel(learner=label)
        lines += ax.plot(mean["episode"], centre, color=colour, linestyle=dashes, label=label)
        ax.fill_between(mean["episode"], centre - half, centre + half, color=colour, alpha=0.25, linewidth=0)
    final = mean.isel(episode=-1)
    if log or (log is None and 0 < _LINEAR_UP_TO * final.min() < final.max()):
        ax.set_yscale("log")
    ax.set(xlabel="Episode", ylabel="Cumulative regret")
    for text in ax.legend(lines, list(labels), frameon=False).get_texts():
        text.set_parse_math(False)
    return ax
