import numpy as np
import pytest

import nconf_jax as nc
from nconf_jax import plots


def line(ax, label):
    return next(line for line in ax.lines if line.get_label() == label)


def test_choices_shows_ucb1_trying_each_configuration_in_turn(run, ax):
    shares = plots.choices(run, ax, learner="UCB1").collections[0].get_array()
    np.testing.assert_array_equal(shares[:, :10], np.eye(10))
    np.testing.assert_allclose(shares.sum(0), 1)


def test_choices_covers_a_thinned_record(run, ax):
    mesh = plots.choices(run.sel(episode=[2, 7, 60], learner="UCB1"), ax).collections[0]
    assert mesh.get_coordinates()[0, :, 0].tolist() == [1.5, 2.5, 7.5, 60.5]
    assert mesh.get_array().argmax(0)[:2].tolist() == [1, 6]


def test_indices_lie_above_the_values_and_the_highest_is_ringed(run, grid, ax):
    plots.indices(run.sel(learner="AfOCL"), ax, seed=1, episode=5)
    index, values = line(ax, "AfOCL").get_ydata(), line(ax, "true value").get_ydata()
    np.testing.assert_array_equal(values, nc.solve(grid).values)
    assert (index >= values).all()
    assert line(ax, "played").get_ydata() == pytest.approx([index.max()], abs=1e-4)


def test_infinite_indices_sit_on_the_top_edge(run, ax):
    plots.indices(run, ax, episode=4)
    assert (line(ax, "UCB1").get_ydata() == ax.get_ylim()[1]).tolist() == [False] * 3 + [True] * 7


def test_plausible_starts_at_every_action_and_leaves_out_the_bandit(run, ax):
    plots.plausible(run, ax)
    assert [line.get_label() for line in ax.lines] == ["AfOCL", "RfOCL"]
    # An episode settles one cell a step, so 10 of the 900 cells lose three of their four actions.
    assert ax.lines[0].get_ydata()[:2].tolist() == pytest.approx([4, 4 - 3 * 10 / 900])


def test_reward_intervals_start_as_the_whole_range_and_end_round_the_truth(run, grid, ax):
    plots.reward_intervals(run, grid, ax, episode=1)
    plots.reward_intervals(run, grid, ax)
    low, high = np.array([(bar.get_y(), bar.get_y() + bar.get_height()) for bar in ax.patches]).T.reshape(2, 2, 9)
    assert (low[0].tolist(), high[0].tolist()) == ([-1] * 9, [0] * 9)
    assert ((low[1] <= grid.agent_reward) & (grid.agent_reward <= high[1])).all()
    assert high[1, 3] + 1 < 2 * 0.2 * np.sqrt(np.log(9 * 10 * 60**3) / 59)  # every episode visits the start


def test_a_sweeps_padding_is_left_out(run, ax):
    plots.indices(run[["index", "choice", "value", "gap"]].reindex(config=range(15)), ax)
    assert len(line(ax, "true value").get_xdata()) == 10


def test_errors_say_what_to_do(run, grid, ax):
    with pytest.raises(ValueError, match=r"pass record=\['index'\] to simulate"):
        plots.indices(run.drop_vars("index"), ax)
    with pytest.raises(ValueError, match=r"no episode 61; it has 1, 2, 3, \.\.\., 60"):
        plots.indices(run, ax, episode=61)
    with pytest.raises(ValueError, match="no learner 'mine'; it has UCB1, AfOCL, RfOCL"):
        plots.choices(run, ax, learner="mine")
    with pytest.raises(ValueError, match="none of the learners in results shows plausible"):
        plots.plausible(run.sel(learner="UCB1"), ax)
    with pytest.raises(ValueError, match="another problem"):
        plots.reward_intervals(run, nc.domains.gridworld(10, slip=0), ax)
