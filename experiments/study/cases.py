"""A case is one row of a table or one panel of a figure: a domain at one size, over its instances."""

import dataclasses
import functools
import inspect
import itertools
from collections.abc import Iterator
from typing import Self

import xarray as xr

import nconf_jax as nc
from nconf_jax.summary import mean_and_margin

TUNED = "UCB1 (tuned)"
_TUNING = "UCB1(c="
_STILL_RISING = 0.05  # the share of regret that comes in the last quarter of the run


@dataclasses.dataclass(frozen=True)
class Case:
    results: xr.Dataset  # over learner, instance, seed and episode

    @property
    def domain(self) -> str:
        return self.results["domain"].item()

    @property
    def num_configs(self) -> int:
        return self.results["num_configs"].item()

    @property
    def episodes(self) -> int:
        return int(self.results["episode"][-1])

    @property
    def title(self) -> str:
        settings = "".join(f", {name}={value}" for name, value in self.results.attrs["problem_settings"].items())
        return f"{self.domain}({self.num_configs}{settings})"

    @functools.cached_property
    def best_c(self) -> str | None:
        """The label of the UCB1 setting with the least mean regret in hindsight, which flatters the bandit."""
        return min((label for label in self._finished if label.startswith(_TUNING)), key=self.mean, default=None)

    def until(self, episode: int) -> Self:
        return dataclasses.replace(self, results=self.results.sel(episode=slice(episode)))

    def of(self, *learners: str) -> xr.Dataset:
        """The regret of those of `learners` that ran to the end. `TUNED` stands for `best_c`."""
        labels = {label: self.best_c if label == TUNED else label for label in learners}
        labels = {shown: label for shown, label in labels.items() if label in self._finished}
        regret = self.results[["regret"]].sel(learner=list(labels.values()))
        return regret.assign_coords(learner=list(labels)).dropna("seed", how="all")

    def mean(self, learner: str) -> float:
        return float(self.of(learner)["regret"].isel(episode=-1).mean())

    def cells(self, *learners: str) -> dict[str, str]:
        """Each learner's final regret as a table shows it, with an arrow if it is still rising."""
        cells = {}
        for label in self.of(*learners)["learner"].values.tolist():
            curve = self.of(label)["regret"].mean(["learner", "instance"])
            final, earlier = curve.isel(episode=-1), curve.dropna("episode").sel(episode=slice(0.75 * self.episodes))
            rising = earlier.isel(episode=-1).mean() < (1 - _STILL_RISING) * final.mean()
            cells[label] = with_margin(*map(float, mean_and_margin(final, 0.95))) + " ↑" * bool(rising)
        return cells

    def score(self, first: str, second: str) -> str:
        """The instances in which `first` has significantly less regret than `second`, and more."""
        pair = self.of(first, second)
        if pair.sizes["learner"] < 2:
            return ""
        table = nc.compare(pair.isel(episode=[-1]).dropna("seed"), first, second)
        return f"{(table['difference_high'] < 0).sum()}–{(table['difference_low'] > 0).sum()}"

    def problems(self) -> Iterator[nc.Problem]:
        build = nc.domains.BY_NAME[self.domain]
        for instance in self.results["instance"].values.tolist():
            seed = {"seed": instance} if "seed" in inspect.signature(build).parameters else {}
            yield build(self.num_configs, **seed, **self.results.attrs["problem_settings"])

    @functools.cached_property
    def _finished(self) -> list[str]:
        return self.results["regret"].isel(episode=-1).dropna("learner", how="all")["learner"].values.tolist()


def cases(results: xr.Dataset) -> list[Case]:
    points = itertools.product(results["domain"].values, results["num_configs"].values)
    return [Case(results.sel(domain=domain, num_configs=size)) for domain, size in points]


def number(value: float) -> str:
    """About three significant figures, and never an exponent."""
    decimals = 0 if abs(value) >= 100 else 1 if abs(value) >= 10 else 2
    return f"{value:,.{decimals}f}".replace("-", "−")


def with_margin(mean: float, margin: float) -> str:
    """The margin to as many decimals as the mean."""
    shown = number(mean)
    return f"{shown} ± {margin:,.{len(shown.partition('.')[2])}f}"
