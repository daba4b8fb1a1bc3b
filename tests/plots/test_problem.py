import dataclasses
import io
import itertools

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
    assert ax.get_title() == f"AfOCL before episode {episode}\nConfiguration 6, step 1"


def test_a_configuration_that_does_not_exist_is_refused(grid, ax):
    with pytest.raises(ValueError, match="config must be a whole number from 0 to 9"):
        plots.domain(grid, ax, config=-1)


def named(count):
    return dataclasses.replace(nc.domains.gridworld(count), config_names=tuple(f"gate {m}" for m in range(count)))


def test_a_configuration_can_be_picked_by_name(ax):
    assert plots.domain(named(10), ax, config="gate 3").get_title().startswith("gate 3, worth")
    with pytest.raises(ValueError, match="did you mean 'gate 3'"):
        plots.domain(named(10), ax, config="gate3")


@pytest.mark.parametrize(("inches", "all_fit"), [(5, False), (14, True)])
def test_names_are_thinned_until_they_fit(ax, inches, all_fit):
    ax.figure.set_figwidth(inches)
    plots.values(named(32), ax).figure.draw_without_rendering()
    labels = ax.get_xticklabels()
    assert [label.get_text() for label in labels] == [f"gate {place}" for place in ax.get_xticks()]
    assert not any(a.get_window_extent().overlaps(b.get_window_extent()) for a, b in itertools.pairwise(labels))
    assert (len(labels) == 32) == all_fit


def test_the_maps_of_a_problem_share_a_scale_that_is_pale_enough_for_black_text(grid):
    first, second = (plots.domain(grid, config=config).collections[0] for config in (0, 7))
    assert first.get_clim() == second.get_clim() == (0, first.get_array().max())
    assert np.dot(first.cmap(1.0)[:3], [0.3, 0.59, 0.11]) > 0.65
