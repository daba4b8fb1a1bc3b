"""The three files that `nconf-jax run` leaves."""

from collections.abc import Callable
from pathlib import Path

import xarray as xr

from nconf_jax import files, plots, results, summary

RESULTS, SUMMARY, FIGURE = results.FILE_NAME, "summary.csv", "regret.png"


def as_text(dataset: xr.Dataset) -> str:
    rounded = summary.summarize(dataset).map("{:.2f}".format)  # but not the swept values, which are in the index
    return rounded.reset_index().to_string(index=False)


def wrote(folder: Path) -> str:
    return f"Wrote {RESULTS}, {SUMMARY} and {FIGURE} in {folder}"


def write_summary(dataset: xr.Dataset, path: Path, *, overwrite: bool) -> None:
    summary.write_csv(summary.summarize(dataset), path, overwrite=overwrite)


def write_figure(dataset: xr.Dataset, path: Path, *, overwrite: bool) -> None:
    figure = plots.overview(dataset)
    with files.writing(path, overwrite=overwrite) as scratch:
        figure.savefig(scratch, dpi=150, format=path.suffix[1:] or "png")


WRITERS: dict[str, Callable[..., None]] = {RESULTS: results.save, SUMMARY: write_summary, FIGURE: write_figure}
