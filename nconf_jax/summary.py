"""Statistics over seeds."""

import numpy as np
import pandas as pd
import xarray as xr
from scipy.special import stdtrit

from nconf_jax import checks, files
from nconf_jax.results import require


def mean_and_margin(
    values: xr.DataArray, confidence: float, over: str = "seed", *, skipna: bool = False
) -> tuple[xr.DataArray, xr.DataArray]:
    """The mean, and the half-width of Student's interval for it. One value gives no interval, so that is NaN."""
    if not 0 < checks.real_number("confidence", confidence, 0, 1) < 1:
        raise ValueError(f"confidence must lie strictly between 0 and 1, not {confidence!r}")
    count, mean = values.count(over), values.mean(over, skipna=skipna)
    freedom = (count - 1).where(count > 1)
    variance = ((values - mean) ** 2).sum(over, skipna=skipna) / freedom
    return mean, stdtrit(freedom, (1 + confidence) / 2) * np.sqrt(variance / count)


def summarize(results: xr.Dataset, *, confidence: float = 0.95) -> pd.DataFrame:
    """One row per learner and point of a sweep, at its last episode in `results`. A run that lacks a seed gives NaN.

    `regret` is the mean over seeds, between `regret_low` and `regret_high`. `share_best` is the share of seeds that
    end on a best configuration, `last_wrong_episode` the mean over seeds of the last episode that did not play one,
    and `random_regret` what choosing uniformly at random would cost. `agent_return` is the agent's, per episode.
    Where they apply, `contradictions` counts a learner's broken assumption, and `agent_gain` and
    `configurator_loss` compare a deceptive agent with an honest one. `episode` says where each row ends, if they
    differ and a swept `episodes` does not. Only `regret` is required: a column is left out if its variables are.
    """
    held = require(results, "regret").data_vars
    names = [
        name
        for name in ("regret", "choice", "gap", "last_wrong_episode", "agent_return", "contradictions")
        if name in held
    ]
    results = require(results, *names)
    if "config" not in results.dims:  # one configuration's gap says nothing of the others
        names = [name for name in names if name != "gap"]
    backwards = results[names].isel(episode=slice(None, None, -1))  # a sweep pads its shorter runs with NaN
    final = backwards.isel(episode=backwards["regret"].isel(seed=0).notnull().argmax("episode").variable)
    last = final["episode"].reset_coords(drop=True)
    mean, margin = mean_and_margin(final["regret"], confidence)
    columns = {"regret": mean, "regret_low": mean - margin, "regret_high": mean + margin}
    if "choice" in final and "gap" in final:
        played = final["choice"].fillna(final["config"][0].item()).astype(int)  # NaN's rows are blanked below
        columns["share_best"] = (final["gap"].sel(config=played.variable) == 0).mean("seed")
    if "last_wrong_episode" in final:
        columns["last_wrong_episode"] = final["last_wrong_episode"].mean("seed")
    if "gap" in final:
        columns["random_regret"] = last * final["gap"].mean("config")
    if "agent_return" in final:
        columns["agent_return"] = final["agent_return"].mean("seed")
    if "contradictions" in final and (final["contradictions"] > 0).any():
        columns["contradictions"] = final["contradictions"].mean("seed")
    columns |= {name: results[name] for name in ("agent_gain", "configurator_loss") if name in results}
    ends = last.where(mean.notnull())
    if ends.min() < ends.max() and (ends < results.coords.get("episodes", np.inf)).any():
        columns["episode"] = last
    table = xr.Dataset({name: column.where(mean.notnull()).reset_coords(drop=True) for name, column in columns.items()})
    return table.to_dataframe(dim_order=mean.dims)


def write_csv(table: pd.DataFrame, path: files.PathLike, *, overwrite: bool = False) -> None:
    """Write a summary. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    inert = table.reset_index().replace(r"^(?=[=+\-@\t\r])", "'", regex=True)
    with files.writing(path, overwrite=overwrite) as scratch:
        inert.to_csv(scratch, index=False)
