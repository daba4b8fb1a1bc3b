"""Two learners compared seed by seed."""

import pandas as pd
import xarray as xr

from nconf_jax import checks
from nconf_jax.results import require
from nconf_jax.summary import mean_and_margin


def compare(results: xr.Dataset, first: str, second: str, *, confidence: float = 0.95) -> pd.DataFrame:
    """`first`'s regret minus `second`'s at the last episode in `results`; a sweep gets a row for each point.

    A seed gives both learners the same draws, so the difference is taken per seed. `difference` is its mean, between
    `difference_low` and `difference_high` (Student's paired interval). `share_lower` and `share_higher` are the
    shares of seeds in which `first` has the lower and the higher regret.

    >>> import nconf_jax as nc
    >>> run = nc.simulate(nc.domains.gridworld(10), [nc.UCB1(), nc.AfOCL()], episodes=300, seeds=8, progress=False)
    >>> bool(compare(run, "AfOCL", "UCB1")["difference_high"].item() < 0)
    True
    """
    final = require(results, "regret")["regret"].max("episode")  # the last that was run, since regret never falls
    labels = final["learner"].values.tolist()
    first, second = (
        label if label in labels else checks.one_of(name, label, labels)
        for name, label in [("first", first), ("second", second)]
    )
    if first == second:
        raise ValueError(f"first and second are both {first!r}; name two learners")
    difference = final.sel(learner=first, drop=True) - final.sel(learner=second, drop=True)
    mean, margin = mean_and_margin(difference, confidence)
    columns = {
        "difference": mean,
        "difference_low": mean - margin,
        "difference_high": mean + margin,
        "share_lower": (difference < 0).mean("seed").where(mean.notnull()),
        "share_higher": (difference > 0).mean("seed").where(mean.notnull()),
    }
    table = xr.Dataset(columns).reset_coords(drop=True).expand_dims(comparison=[f"{first} - {second}"])
    return table.to_dataframe(dim_order=["comparison", *mean.dims])
