import io

import numpy as np
import pytest

import nconf_jax as nc
from nconf_jax import plots


def headings(ax):
    arrows = ax.collections[-1]
    return np.sign([arrows.U, arrows.V]).T.tolist()


def corridor(**labels):
    """Two states. The agent leaves the first at once, by its second action, and cannot leave the second."""
    return nc.Problem.from_arrays([[[[1, 0], [0, 1]], [[0, 1], [0, 1]]]], [0, 1], [1, 0], [1, 0], 3, **labels)


def test_values_marks_both_favourites(grid, ax):
    _, best, cooperative = plots.values(grid, ax).lines
    assert best.get_xydata().tolist() == [[6, pytest.approx(2.59508)]]
    assert cooperative.get_xdata().tolist() == [0]


def test_an_open_gridworld_is_crossed_in_two_steps(ax):
    plots.domain(nc.domains.gridworld(10, slip=0), ax, config=0)
    assert ax.collections[0].get_array().tolist() == [0, 0, 0, 1, 1, 8, 0, 0, 0]
    assert headings(ax)[3:6] == [[1, 0], [1, 0], [0, 0]]


def test_an_action_without_a_compass_name_points_where_it_leads(ax):
    plots.domain(corridor(state_positions=[(0, 0), (0, -5)]), ax)
    assert headings(ax) == [[0, -1], [0, 0]]


def test_without_positions_time_is_split_by_action(ax):
    plots.domain(corridor(), ax)
    assert [[bar.get_height() for bar in bars] for bars in ax.containers] == [[0, 2], [1, 0]]


@pytest.mark.parametrize("positions", [None, [(0, 0), (1, 0)]])
def test_names_stay_text(ax, positions):
    odd = [r"$\nonsense$", "_b"]
    problem = corridor(state_names=odd, action_names=odd, config_names=odd[:1], state_positions=positions)
    plots.domain(problem, ax).figure.savefig(io.BytesIO())
    assert [text.get_text() for text in ax.texts or ax.get_xticklabels()] == odd


@pytest.mark.parametrize(("episode", "count"), [(1, 4), (60, 1)])
def test_plausible_actions_in_the_start_state_shrink_to_one(run, grid, ax, episode, count):
    plots.plausible_actions(run, grid, ax, episode=episode)
    assert len(headings(ax)) == 8 * 4 + count


def test_a_configuration_that_does_not_exist_is_refused(grid, ax):
    with pytest.raises(ValueError, match="config must be a whole number from 0 to 9"):
        plots.domain(grid, ax, config=-1)
