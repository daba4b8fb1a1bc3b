import csv

import numpy as np
import pytest
import xarray as xr
from scipy import stats

import nconf_jax as nc
from nconf_jax.summary import write_csv
from tests import cases


@pytest.fixture(scope="module")
def results():
    return cases.simulate(cases.plain(), {"=1+1": nc.UCB1(c=2), "a, b": nc.AfOCL()}, 60, 9)


@pytest.mark.parametrize("confidence", [0.5, 0.95])
def test_the_columns(results, confidence):
    run, gaps = results.isel(learner=0), results["gap"].values
    final = run["regret"].values[:, -1]
    low, high = stats.ttest_1samp(final, 0).confidence_interval(confidence)
    expected = {
        "regret": final.mean(),
        "regret_low": low,
        "regret_high": high,
        "share_best": np.mean(run["choice"].values[:, -1] == gaps.argmin()),
        "last_wrong_episode": run["last_wrong_episode"].values.mean(),
        "random_regret": 60 * gaps.mean(),
        "agent_return": run["agent_return"].values.mean(),
    }
    assert nc.summarize(results, confidence=confidence).loc["=1+1"].to_dict() == pytest.approx(expected)


def test_selections_can_be_summarised(results):
    assert nc.summarize(results.sel(learner="a, b")).equals(nc.summarize(results).loc[["a, b"]])
    assert nc.summarize(results.sel(episode=30)).equals(nc.summarize(results.sel(episode=slice(30))))


def test_one_seed_has_no_interval(results):
    table = nc.summarize(results.sel(seed=4))
    assert table["regret"].tolist() == results["regret"].sel(seed=4, episode=60).values.tolist()
    assert table[["regret_low", "regret_high"]].isna().all(axis=None)


def test_labels_stay_text_in_the_csv(results, tmp_path):
    write_csv(table := nc.summarize(results), tmp_path / "summary.csv")
    rows = list(csv.DictReader((tmp_path / "summary.csv").read_text().splitlines()))
    assert [row["learner"] for row in rows] == ["'=1+1", "a, b"]
    assert [float(row["agent_return"]) for row in rows] == table["agent_return"].tolist()


def test_bad_arguments(results):
    with pytest.raises(ValueError, match="confidence must"):
        nc.summarize(results, confidence=95)
    with pytest.raises(ValueError, match="results has no regret"):
        nc.summarize(results.drop_vars("regret"))
    with pytest.raises(ValueError, match="results must be the dataset"):
        nc.summarize(results["regret"])
    with pytest.raises(ValueError, match="results has no episodes"):
        nc.summarize(results.sel(episode=slice(100, 200)))


def test_runs_of_different_lengths_are_each_summarised_at_their_own_end(results):
    short = results.sel(episode=slice(5))
    swept = xr.concat([short, results], "episodes", data_vars="all", join="outer").assign_coords(episodes=[5, 60])
    for episodes, alone in [(5, short), (60, results)]:
        assert nc.summarize(swept).loc[episodes].equals(nc.summarize(alone))
        assert nc.summarize(swept.sel(episodes=episodes)).equals(nc.summarize(alone))
    assert nc.summarize(swept.sel(episode=slice(30)))["episode"].tolist() == [5, 5, 30, 30]
    assert nc.summarize(swept.sel(episode=30))["regret"].isna().tolist() == [True, True, False, False]


@pytest.mark.parametrize("lost", [[0], [8], range(9)], ids=str)
def test_a_run_that_lacks_seeds_gives_nan_and_leaves_the_others_alone(results, lost):
    kept = (results["learner"] == "a, b") | ~results["seed"].isin(list(lost))
    table = nc.summarize(results.map(lambda array: array.where(kept) if "seed" in array.dims else array))
    assert table.loc["=1+1"].isna().all()
    assert table.loc[["a, b"]].equals(nc.summarize(results).loc[["a, b"]])


def test_it_gives_the_columns_that_the_variables_allow(results):
    whole = nc.summarize(results)
    sweep = xr.concat([results[["regret"]]] * 2, xr.DataArray([0.1, 1.0], dims="reward_noise"))
    assert nc.summarize(sweep).loc[0.1].equals(whole[["regret", "regret_low", "regret_high"]])
    assert nc.summarize(results.drop_vars("choice")).equals(whole.drop(columns="share_best"))
    assert nc.summarize(results.drop_vars("gap")).equals(whole.drop(columns=["share_best", "random_regret"]))
    assert nc.summarize(results.isel(config=0)).equals(whole.drop(columns=["share_best", "random_regret"]))
