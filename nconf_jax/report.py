"""The three files that `nconf-jax run` leaves."""

from collections.abc import Callable
from pathlib import Path

import pandas as pd
import xarray as xr

from nconf_jax import files, plots, results, summary

RESULTS, SUMMARY, FIGURE = "results.nc", "summary.csv", "regret.png"


def table(dataset: xr.Dataset) -> pd.DataFrame:
    """The summary of each run at its own last episode. Runs that failed have no row."""
    if "episodes" in dataset.dims:
        lengths = dataset["episodes"].values
        tables = {last: table(dataset.sel(episodes=last, episode=[last], drop=True)) for last in lengths}
        return pd.concat(tables, names=["episodes"])
    final = dataset.isel(episode=[-1])
    return summary.summarize(final.assign(choice=final["choice"].fillna(0).astype(int))).dropna(subset="regret")


def as_text(dataset: xr.Dataset) -> str:
    rounded = table(dataset).map("{:.2f}".format)  # but not the swept values, which are in the index
    return rounded.reset_index().to_string(index=False)


def wrote(folder: Path) -> str:
    return f"Wrote {RESULTS}, {SUMMARY} and {FIGURE} in {folder}"


def write_summary(dataset: xr.Dataset, path: Path, *, overwrite: bool) -> None:
    summary.write_csv(table(dataset), path, overwrite=overwrite)


def write_figure(dataset: xr.Dataset, path: Path, *, overwrite: bool) -> None:
    figure = plots.overview(dataset)
    with files.writing(path, overwrite=overwrite) as scratch:
        figure.savefig(scratch, dpi=150, format=path.suffix[1:] or "png")


WRITERS: dict[str, Callable[..., None]] = {RESULTS: results.save, SUMMARY: write_summary, FIGURE: write_figure}
