"""Statistics over seeds."""

import numpy as np
import pandas as pd
import xarray as xr
from scipy.special import stdtrit

from nconf_jax import checks, files
from nconf_jax.results import require


def mean_and_margin(values: xr.DataArray, confidence: float, over: str = "seed") -> tuple[xr.DataArray, xr.DataArray]:
    """The mean, and the half-width of Student's interval for it. One value gives no interval, so that is NaN."""
    if not 0 < checks.real_number("confidence", confidence, 0, 1) < 1:
        raise ValueError(f"confidence must lie strictly between 0 and 1, not {confidence!r}")
    count, mean = values.sizes[over], values.mean(over, skipna=False)
    if count == 1:
        return mean, mean * np.nan
    return mean, stdtrit(count - 1, (1 + confidence) / 2) * values.std(over, ddof=1, skipna=False) / np.sqrt(count)


def summarize(results: xr.Dataset, *, confidence: float = 0.95) -> pd.DataFrame:
    """One row per learner, at the last episode in `results`.

    `regret` is the mean over seeds, between `regret_low` and `regret_high`. `share_best` is the share of seeds that
    end on a best configuration, `last_wrong_episode` the mean over seeds of the last episode that did not play one,
    and `random_regret` what choosing uniformly at random would cost. `agent_return` is the agent's, per episode.
    Where they apply, `contradictions` counts a learner's broken assumption, and `agent_gain` and
    `configurator_loss` compare a deceptive agent with an honest one.
    """
    results = require(results, "regret", "choice", "gap", "last_wrong_episode", "agent_return", "contradictions")
    final = results.isel(episode=-1)
    mean, margin = mean_and_margin(final["regret"], confidence)
    columns = {
        "regret": mean,
        "regret_low": mean - margin,
        "regret_high": mean + margin,
        "share_best": (final["gap"].sel(config=final["choice"]) == 0).mean("seed"),
        "last_wrong_episode": final["last_wrong_episode"].mean("seed"),
        "random_regret": final["episode"] * final["gap"].mean("config"),
        "agent_return": final["agent_return"].mean("seed"),
    }
    if final["contradictions"].any():
        columns["contradictions"] = final["contradictions"].mean("seed")
    columns |= {name: final[name] for name in ("agent_gain", "configurator_loss") if name in final}
    table = xr.Dataset({name: column.reset_coords(drop=True) for name, column in columns.items()})
    return table.to_dataframe(dim_order=mean.dims)


def write_csv(table: pd.DataFrame, path: files.PathLike, *, overwrite: bool = False) -> None:
    """Write a summary. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    inert = table.reset_index().replace(r"^(?=[=+\-@\t\r])", "'", regex=True)
    with files.writing(path, overwrite=overwrite) as scratch:
        inert.to_csv(scratch, index=False)
