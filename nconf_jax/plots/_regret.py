"""Regret: over the episodes, against a swept setting, and for a whole sweep."""

import itertools
import math
from collections.abc import Callable, Mapping

import numpy as np
import xarray as xr
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nconf_jax import checks
from nconf_jax.plots import _canvas
from nconf_jax.plots._picking import refuse_swept, swept
from nconf_jax.plots._style import styles
from nconf_jax.results import require
from nconf_jax.summary import mean_and_margin

_LINEAR_UP_TO = 10  # times the smallest value
_MOST_TICKS, _MOST_PANELS = 8, 48
_AXIS_TITLES = {"num_configs": "Configurations, M", "reward_noise": "Reward noise, σ", "instance": "Instance"}


def regret(results: xr.Dataset, ax: Axes | None = None, *, confidence: float = 0.95, log: bool | None = None) -> Axes:
    """Mean cumulative regret per learner, with a confidence band over seeds. A sweep's instances are averaged.

    A band stops at the least and the greatest seed.
    The regret axis is logarithmic if `log`, and by default where one learner would flatten another's curve.
    """
    curves = _curves(results)
    refuse_swept(swept(curves))
    mean, ends = _over_seeds(curves, confidence)
    ax, lines = _canvas.axes(ax), []
    for number, (label, style) in enumerate(styles(mean["learner"].values.tolist()).items()):
        centre = mean.sel(learner=label).dropna("episode")
        episodes, band = centre["episode"].values, ends.sel(learner=label, episode=centre["episode"])
        # Staggered, so that curves which coincide still show their markers.
        spots = (np.arange(4) + (number + 1) / mean.sizes["learner"]) / 4 * episodes.max(initial=0)
        marked = np.searchsorted(episodes, spots).tolist() if len(episodes) else None
        lines += ax.plot(episodes, centre, label=label, markevery=marked, **style)
        ax.fill_between(episodes, *band.values, color=style["color"], alpha=0.2, linewidth=0)
    ax.set(xlabel="Episode", ylabel="Cumulative regret", xmargin=0.02)
    ax.locator_params(axis="x", nbins=5, integer=True)
    _canvas.plain_numbers(ax.xaxis)
    _scale_regret_axis(ax, mean.max("episode").values, log, below=5)
    _canvas.legend(ax, lines)
    return ax


def regret_against(
    results: xr.Dataset, setting: str, ax: Axes | None = None, *, confidence: float = 0.95, log: bool | None = None
) -> Axes:
    """Mean final regret per learner against a swept `setting`, such as "num_configs", with intervals over seeds.

    Instances are averaged, unless `setting` is "instance". `log` is as in `regret`.
    """
    if not (settings := swept(require(results, "regret")["regret"])):
        raise ValueError(f"results is not from a sweep, so there is no {setting!r} to plot against")
    setting = checks.one_of("setting", setting, settings)
    final = _curves(results, keep=setting).max("episode")  # the last that was run, since regret never falls
    refuse_swept([axis for axis in swept(final) if axis != setting])
    numeric = _is_numeric(final[setting])
    mean, ends = _over_seeds(final.sortby(setting) if numeric else final, confidence)
    values, learners = mean[setting].values, mean["learner"].values.tolist()
    ax, lines = _canvas.axes(ax), []
    for number, (label, style) in enumerate(styles(learners).items()):
        # Categories have no order, so their points stand side by side and are not joined.
        x = values if numeric else np.arange(len(values)) + _canvas.side_by_side(number, len(learners))
        centre = mean.sel(learner=label)
        style["linestyle"] = style["linestyle"] if numeric else "none"
        lines += ax.plot(x, centre, label=label, clip_on=False, **style)
        ax.vlines(x, *ends.sel(learner=label).values, color=style["color"], linewidth=1, zorder=1)
    title = _AXIS_TITLES.get(setting, setting)
    if numeric:
        _scale_setting_axis(ax, values)
    else:
        _canvas.name_ticks(ax.xaxis, title, [str(value) for value in values])
    ax.set_xlabel(title, parse_math=False)
    ax.set_ylabel(
        "Final regret" if "episodes" in settings else f"Regret after {int(results['episode'].max()):,} episodes"
    )
    _scale_regret_axis(ax, mean.values, log, below=1.5)
    _canvas.legend(ax, lines)
    return ax


def overview(results: xr.Dataset) -> Figure:
    """One figure for any results, made without pyplot.

    For a simulation it holds the regret curves. For a sweep it holds final regret against the numeric setting with
    the most values, in a panel for each combination of the other settings. Instances are averaged.
    """
    curves = _curves(results)
    numeric = [axis for axis in swept(curves) if _is_numeric(curves[axis])]
    along = max(numeric, key=curves.sizes.__getitem__, default=None)
    facets = [axis for axis in swept(curves) if axis != along]
    grid = list(itertools.product(*(curves[axis].values.tolist() for axis in facets)))
    # Beyond that a figure cannot be read, and a large sweep should not fail at its last step.
    note = f"The first {_MOST_PANELS} of {len(grid):,} combinations" if len(grid) > _MOST_PANELS else None
    parts = [dict(zip(facets, labels, strict=True)) for labels in grid[:_MOST_PANELS]]
    figure = panels(
        {
            "\n".join(f"{axis} = {label}" for axis, label in part.items()): curves.sel(part).to_dataset()
            for part in parts
        },
        regret if along is None else lambda part, ax: regret_against(part, along, ax),
    )
    if note:
        figure.suptitle(note)
    return figure


def panels(
    parts: Mapping[str, xr.Dataset], plot: Callable[[xr.Dataset, Axes], Axes] = regret, *, columns: int | None = None
) -> Figure:
    """A figure, made without pyplot, with `plot(results, ax)` for each title in `parts` and one legend for all."""
    if not parts:
        raise ValueError("parts is empty; give a mapping from titles to results")
    if columns is None:
        columns = len(parts) if len(parts) <= 3 else math.ceil(math.sqrt(len(parts)))
    rows = math.ceil(len(parts) / checks.whole_number("columns", columns))
    size = (7.2, 4.2) if len(parts) == 1 else (3.4 * columns + 2, 3.0 * rows)
    figure = Figure(figsize=size, layout="constrained")
    entries: dict[str, Artist | None] = {}
    for number, (title, part) in enumerate(parts.items(), start=1):
        ax = plot(part, figure.add_subplot(rows, columns, number))
        ax.set_title(title, fontsize="medium", parse_math=False)
        if own := ax.get_legend():
            entries |= {text.get_text(): line for text, line in zip(own.get_texts(), own.legend_handles, strict=True)}
            own.remove()
    _canvas.legend(figure, entries)
    return figure


def _curves(results: xr.Dataset, keep: str | None = None) -> xr.DataArray:
    """Regret, averaged over instances and without the settings that took one value, except for `keep`."""
    curves = require(results, "regret")["regret"]
    if "seed" not in curves.dims:
        raise ValueError("results has no seed dimension; pass it whole, since the plot takes the mean itself")
    if "instance" in curves.dims and keep != "instance":
        curves = curves.mean("instance", skipna=False)
    # Where results have been joined, a curve ends with its shortest seed: a mean over changing seeds could fall.
    known = curves.notnull()
    curves = curves.where(known.sum("seed") == known.any("episode").sum("seed"))
    return curves.squeeze([axis for axis in swept(curves) if curves.sizes[axis] == 1 and axis != keep])


def _over_seeds(values: xr.DataArray, confidence: float) -> tuple[xr.DataArray, xr.DataArray]:
    """Each point's mean and interval over the seeds that it ran, which differ where results have been joined."""
    mean, margin = mean_and_margin(values, confidence, skipna=True)
    # One stuck seed among a few takes Student's interval below zero, where it would flood a logarithmic axis.
    ends = xr.concat([mean - margin, mean + margin], "end")
    return mean, ends.clip(values.min("seed"), values.max("seed")).transpose("end", ...)


def _is_numeric(labels: xr.DataArray) -> bool:
    return labels.dtype.kind in "iuf" and labels.name != "instance"


def _scale_regret_axis(ax: Axes, finals: np.ndarray, log: bool | None, below: float) -> None:
    """Show every one of `finals`, and on a logarithmic axis a factor `below` under the least."""
    positive, zeros = finals[finals > 0], (finals == 0).any()
    if log is None:
        log = positive.size > 0 and positive.max() > _LINEAR_UP_TO * positive.min()
    if not (checks.flag("log", log) and positive.size):
        ax.set_ylim(bottom=-0.03 * ax.get_ylim()[1] if zeros else 0)  # zeros stand clear of the axis line
    else:
        top = max(1.5 * positive.max(), 1.05 * ax.dataLim.y1)  # with the intervals
        ax.set_ylabel(f"{ax.get_ylabel()}\n(log scale)")
        if zeros:  # which a logarithmic axis would hide
            linear_below = 10 ** math.floor(math.log10(positive.min()))
            ax.set_yscale("symlog", linthresh=linear_below, linscale=0.5)
            ax.set_ylim(-0.25 * linear_below, top)
        else:
            ax.set(yscale="log", ylim=(positive.min() / below, top))
    _canvas.plain_numbers(ax.yaxis)
    ax.grid(axis="y", color="0.92", linewidth=0.8)
    ax.set_axisbelow(True)


def _scale_setting_axis(ax: Axes, values: np.ndarray) -> None:
    positive = values[values > 0]
    if positive.size and values.min() >= 0 and positive.max() >= _LINEAR_UP_TO * positive.min():
        if values.min() > 0:
            ax.set_xscale("log")
        else:
            ax.set_xscale("symlog", linthresh=positive.min(), linscale=0.5)
    _canvas.plain_numbers(ax.xaxis)
    places = ax.xaxis.get_transform().transform(values.astype(float))
    if (_MOST_TICKS * np.diff(places) >= np.ptp(places)).all():  # there is room to label each value
        ax.set_xticks(values)
        ax.set_xticks([], minor=True)
