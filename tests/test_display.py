from xml.etree import ElementTree

import numpy as np

import nconf_jax as nc


def read(thing):
    page = ElementTree.fromstring(f"<div>{thing._repr_html_()}</div>")
    rows = [[cell.text or "" for cell in row] for row in page.iterfind(".//tbody/tr")]
    return rows, " ".join("".join(paragraph.itertext()) for paragraph in page.iter("p"))


def test_a_problem_lists_its_states_with_names_as_text_and_only_available_actions():
    problem = nc.Problem.from_arrays(
        np.full((1, 2, 2, 2), 0.5),
        agent_reward=[[1, 3], [2, 99]],
        configurator_reward=[5, 6],
        initial=[1, 0],
        horizon=4,
        available=[[True, True], [True, False]],
        state_names=["<b>shop", "a & b"],
        action_names=["stay", "go"],
    )
    rows, text = read(problem)
    assert rows == [["<b>shop", "1", "1 to 3", "5", "stay, go"], ["a & b", "0", "2", "6", "stay"]]
    assert "M = 1, S = 2, A = 2, H = 4" in text


def test_a_solution_ranks_the_best_and_always_shows_the_agents_favourite():
    rows, text = read(nc.solve(nc.domains.gridworld(30)))
    assert (rows[0][:3], rows[0][-1]) == (["20", "2.739", "0"], "best")
    assert (rows[-1][0], rows[-1][-1]) == ("0", "best for the agent")
    assert f"and {30 - len(rows)} more configurations" in text


def test_a_deceptive_agents_gain_is_shown():
    truth = nc.solve(nc.domains.gridworld(30), nc.agents.Deceptive())
    assert f"wins the agent {truth.agent_gain:.4g}" in read(truth)[1]
