import numpy as np
import pytest
import xarray as xr

from experiments.study.cases import TUNED, Case, number, with_margin


@pytest.fixture
def case():
    """Two instances, three seeds, and episodes 3 and 4. Only "rising" pays in the last; "short" stops before it."""
    finals = {"UCB1(c=1)": [10, 50], "UCB1(c=2)": [30, 20], "flat": [20, 10], "rising": [30, 20], "short": [1, 1]}
    regret = np.array(list(finals.values()), float)[:, :, None, None] + np.array([[-1, -1], [0, 0], [1, 1]])
    regret[3, ..., 0] /= 2
    regret[4, ..., 1] = np.nan
    coords = {"learner": list(finals), "instance": [0, 1], "seed": [0, 1, 2], "episode": [3, 4]}
    return Case(xr.Dataset({"regret": (tuple(coords), regret)}, coords))


def test_one_c_is_tuned_for_all_instances(case):
    assert case.best_c == "UCB1(c=2)"
    assert case.mean(TUNED) == 25


def test_cells_average_instances_and_mark_what_is_still_rising(case):
    # Seeds at -1, 0 and 1 give Student's margin 4.303 / sqrt(3).
    assert case.cells("flat", "rising", "short") == {"flat": "15.0 ± 2.5", "rising": "25.0 ± 2.5 ↑"}


def test_a_learner_that_stopped_early_counts_only_until_then(case):
    assert case.until(3).mean("short") == 1
    assert case.score("short", "flat") == ""


@pytest.mark.parametrize(("second", "score"), [(TUNED, "2–0"), ("UCB1(c=1)", "1–1"), ("rising", "2–0")])
def test_the_score_counts_instances_won_and_lost(case, second, score):
    assert case.score("flat", second) == score


def test_a_tie_is_neither_won_nor_lost(case):
    assert case.score("rising", TUNED) == "0–0"


def test_numbers_keep_about_three_figures():
    assert [number(value) for value in (0.126, -31.44, 2566.4)] == ["0.13", "−31.4", "2,566"]
    assert with_margin(2566.4, 5.8) == "2,566 ± 6"
