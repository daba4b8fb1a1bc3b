import io

import numpy as np
import pytest
import xarray as xr
from matplotlib import pyplot as plt
from scipy import stats

from nconf_jax import plots


def curves(ax):
    return {line.get_label(): line.get_ydata().tolist() for line in ax.lines}


def test_regret_draws_the_mean_and_students_band(made_up, ax):
    assert plots.regret(made_up({"a": 5, "b": 9}), ax, confidence=0.6) is ax
    assert curves(ax) == {"a": [5, 10, 15, 20], "b": [9, 18, 27, 36]}
    x, y = ax.collections[0].get_paths()[0].vertices.T
    expected = stats.ttest_1samp([16, 20, 24], 0).confidence_interval(0.6)
    assert (y[x == 4].min(), y[x == 4].max()) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("slopes", "log", "scale"),
    [
        ([2, 9], None, "linear"),
        ([2, 900], None, "log"),
        ([2, 900], False, "linear"),
        ([2, 9], True, "log"),
        ([0, 2, 900], None, "symlog"),
        ([0, 0], True, "linear"),
    ],
)
def test_no_curve_is_flattened_or_hidden(made_up, ax, slopes, log, scale):
    plots.regret(made_up(dict(zip("abc", slopes, strict=False))), ax, log=log)
    low, high = ax.get_ylim()
    assert ax.get_yscale() == scale
    assert low < 4 * min(slopes) <= 4 * max(slopes) < high
    assert ("log scale" in ax.get_ylabel()) == (scale != "linear")


@pytest.mark.parametrize("against", [False, True])
def test_an_interval_stops_at_the_least_and_greatest_seed_and_is_shown_whole(made_up, ax, against):
    results = made_up({"a": 5}, instance=[1])
    results["regret"].loc[{"seed": 2}] *= 100
    if against:
        plots.regret_against(results, "instance", ax, log=True)
    else:
        plots.regret(results, ax, log=True)
    x, y = ax.collections[0].get_paths()[0].vertices.T
    assert (y[x == x.max()].min(), y[x == x.max()].max()) == (16, 2400)
    assert ax.get_ylim()[1] > 2400


def test_one_learner_and_one_seed_can_be_selected(run, ax):
    plots.regret(run.sel(learner="AfOCL", seed=2), ax)
    assert curves(ax) == {"AfOCL": run["regret"].sel(learner="AfOCL", seed=2).values.tolist()}


def test_regret_against_sorts_the_setting_and_averages_instances(made_up, ax):
    plots.regret_against(made_up({"a": 5}, num_configs=[400, 4], instance=[1, 3]), "num_configs", ax)
    assert ax.lines[0].get_xydata().tolist() == [[4, 160], [400, 16000]]
    assert (ax.get_xscale(), ax.get_xticks().tolist()) == ("log", [4, 400])


def test_regret_against_instances_keeps_them_apart(made_up, ax):
    plots.regret_against(made_up({"a": 5}, instance=[1, 3]), "instance", ax)
    assert curves(ax) == {"a": [20, 60]}
    assert ax.get_xlabel() == "Instance"


def test_a_run_that_ended_early_counts_at_its_own_end(made_up, ax):
    results = made_up({"a": 5}, episodes=[2, 4])
    plots.regret_against(results.where(results["episode"] <= results["episodes"]), "episodes", ax)
    assert curves(ax) == {"a": [20, 80]}


def test_overview_puts_the_longest_numeric_setting_on_the_axis_and_the_rest_in_panels(made_up):
    before = plt.get_fignums()
    results = made_up({"a": 5}, reward_noise=[0.5, 2.0], num_configs=[1, 2, 3], agent=["x", "y"], horizon=[1])
    figure = plots.overview(results)
    assert plt.get_fignums() == before
    assert len(figure.axes) == 4
    assert set(figure.axes[-1].get_title().splitlines()) == {"reward_noise = 2.0", "agent = y"}
    assert curves(figure.axes[-1]) == {"a": [40, 80, 120]}
    assert [text.get_text() for text in figure.legends[0].get_texts()] == ["a"]


def test_overview_draws_curves_where_no_setting_is_numeric(made_up):
    figure = plots.overview(made_up({"a": 5}, agent=["x", "y"], instance=[1, 3]))
    assert [curves(ax) for ax in figure.axes] == [{"a": [10, 20, 30, 40]}] * 2


def test_a_learner_that_was_not_run_leaves_the_others_drawn(made_up, ax):
    plots.regret(made_up({"a": 5, "b": np.nan}), ax)
    assert curves(ax) == {"a": [5, 10, 15, 20], "b": []}


def test_a_setting_with_fewer_seeds_keeps_its_point(made_up, ax):
    runs = [made_up({"a": 5}), made_up({"a": 5}).isel(seed=[0, 1])]
    sweep = xr.concat([run[["regret"]] for run in runs], xr.DataArray([10, 100], dims="num_configs"), join="outer")
    plots.regret_against(sweep, "num_configs", ax)
    assert curves(ax) == {"a": [20, 18]}


def test_a_curve_ends_with_its_shortest_seed(made_up, ax):
    results = made_up({"a": 5})[["regret"]]
    cut = [results.isel(seed=[0]), results.isel(seed=slice(1, None), episode=[0, 1])]
    plots.regret(xr.concat(cut, "seed", join="outer"), ax)
    assert curves(ax) == {"a": [5, 10]}


def test_learners_with_different_numbers_of_seeds_can_be_joined(made_up, ax):
    plots.regret(xr.concat([made_up({"a": 5}), made_up({"b": 9}).sel(seed=[0, 1])], "learner", join="outer"), ax)
    assert curves(ax) == {"a": [5, 10, 15, 20], "b": [8.5, 17, 25.5, 34]}


@pytest.mark.parametrize("form", ["png", "pdf", "svg"])
def test_labels_stay_text_in_every_format(made_up, ax, form):
    odd = [r"$\nonsense$", "_hidden"]
    results = made_up(dict.fromkeys(odd, 2), agent=odd)
    figure = plots.overview(results)
    for each in (figure, plots.regret_against(results, "agent", ax).figure):
        each.savefig(io.BytesIO(), format=form)
    assert [text.get_text() for text in figure.legends[0].get_texts()] == odd


def test_errors_say_what_to_do(made_up, ax):
    results = made_up({"a": 5}, num_configs=[1, 2], agent=["x", "y"])
    with pytest.raises(ValueError, match=r"results\.sel\(agent=\.\.\.\)"):
        plots.regret(results, ax)
    with pytest.raises(ValueError, match="also runs over agent"):
        plots.regret_against(results, "num_configs", ax)
    with pytest.raises(ValueError, match="did you mean 'num_configs'"):
        plots.regret_against(results, "configs", ax)
    with pytest.raises(ValueError, match="not from a sweep"):
        plots.regret_against(made_up({"a": 5}), "num_configs", ax)
    with pytest.raises(ValueError, match="no seed dimension"):
        plots.regret(results.mean("seed"), ax)
    with pytest.raises(ValueError, match="ax must be a matplotlib Axes, not str"):
        plots.regret(made_up({"a": 5}), "RfOCL")
