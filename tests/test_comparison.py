import numpy as np
import pytest
import xarray as xr
from scipy import stats

import nconf_jax as nc


@pytest.fixture
def results():
    regret = np.random.default_rng(0).random((2, 3, 12, 5)).cumsum(-1)
    regret[:, 1, 0] = regret[:, 0, 0]  # a tied seed
    coords = {"num_configs": [10, 30], "learner": ["a", "A", "b"], "seed": range(12), "episode": range(1, 6)}
    return xr.Dataset({"regret": (tuple(coords), regret)}, coords)


def test_it_is_scipys_paired_test_at_each_point_of_a_sweep(results):
    table = nc.compare(results, "a", "A", confidence=0.9)
    for size in (10, 30):
        first, second, _ = results["regret"].sel(num_configs=size, episode=5).values
        row = table.loc["a - A", size]
        interval = stats.ttest_rel(first, second).confidence_interval(0.9)
        assert [row["difference_low"], row["difference_high"]] == pytest.approx(list(interval))
        assert row["difference"] == pytest.approx(first.mean() - second.mean())
        assert row["share_lower"] == np.mean(first < second)
        assert row["share_lower"] + row["share_higher"] == pytest.approx(11 / 12)


def test_an_earlier_episode_can_be_selected(results):
    early = results.sel(num_configs=10, episode=2)
    first, _, second = early["regret"].values
    assert nc.compare(early, "a", "b")["difference"].item() == pytest.approx((first - second).mean())


def test_one_seed_gives_no_interval(results):
    assert nc.compare(results.sel(seed=3), "a", "b")["difference_low"].isna().all()


@pytest.mark.parametrize(("labels", "message"), [(("a", "c"), "second must be one of"), (("b", "b"), "two learners")])
def test_bad_labels_are_refused(results, labels, message):
    with pytest.raises(ValueError, match=message):
        nc.compare(results, *labels)
