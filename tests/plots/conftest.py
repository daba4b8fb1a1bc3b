import numpy as np
import pytest
import xarray as xr
from matplotlib.figure import Figure

import nconf_jax as nc


@pytest.fixture
def ax():
    return Figure(layout="constrained").subplots()


@pytest.fixture(scope="session")
def grid():
    return nc.domains.gridworld(10)


@pytest.fixture(scope="session")
def run(grid):
    record = ["index", "plausible", "reward_low", "reward_high"]
    return nc.simulate(grid, [nc.UCB1(), nc.AfOCL(), nc.RfOCL()], 60, 4, record=record, progress=False)


@pytest.fixture
def made_up():
    """Makes results whose regret is (slope + seed - 1) · episode · every numeric setting."""

    def make(slopes, **settings):
        def axis(name, labels):
            return xr.DataArray(labels, {name: labels}, name)

        slope = xr.DataArray(list(slopes.values()), {"learner": list(slopes)}, "learner")
        regret = (slope + (slope > 0) * (axis("seed", [0, 1, 2]) - 1.0)) * axis("episode", [1, 2, 3, 4])
        for name, labels in settings.items():
            numeric = np.asarray(labels).dtype.kind in "if"
            regret = regret * axis(name, labels) if numeric else regret.expand_dims({name: labels})
        return xr.Dataset({"regret": regret})

    return make
