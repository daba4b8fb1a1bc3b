import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import nconf_jax as nc
from experiments.baselines import workloads
from nconf_jax.domains import dense_random, gridworld, marketplace, student_teacher


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("gridworld", {}),
        ("gridworld", {"slip": 0, "horizon": 6}),
        ("student_teacher", {}),
        ("student_teacher", {"seed": 2, "exercises": 7}),
        ("marketplace", {}),
        ("marketplace", {"seed": 3, "slip": 0.3}),
        ("dense_random", {"states": 7, "actions": 3, "horizon": 5, "seed": 1}),
    ],
)
def test_domains_and_their_solutions_equal_the_baselines(name, settings):
    problem, arrays = nc.domains.BY_NAME[name](10, **settings), getattr(workloads, name)(10, **settings)
    for field, expected in arrays._asdict().items():
        assert_allclose(getattr(problem, field), expected, rtol=0, atol=1e-15)
    truth, (actions, values) = nc.solve(problem), workloads.solve(arrays)
    assert_array_equal(truth.policy.argmax(-1)[:, :-1], actions)
    assert_allclose(truth.values, values, atol=1e-12)


def test_the_documented_layouts_are_the_defaults():
    assert gridworld(layout="... SCG ...").fingerprint == gridworld().fingerprint
    assert marketplace(layout=["S.P.", ".P..", "P..W", ".P.E"]).fingerprint == marketplace().fingerprint


def test_walls_are_not_states_and_stop_the_agent():
    problem = gridworld(3, slip=0, layout="SCG .#.")
    assert problem.state_names == ("0,0 S", "0,1 C", "0,2 G", "1,0", "1,2")
    down, right = problem.transitions[1, 1, :2]
    assert (down.tolist(), right.tolist()) == ([0, 1, 0, 0, 0], [0, 0.5, 0.5, 0, 0])


def test_a_corridor_has_the_value_of_a_truncated_geometric_wait():
    values = nc.solve(gridworld(3, slip=0, size=(1, 3)), nc.agents.BestResponse("optimistic")).values
    assert_allclose(values, [sum(p**step for step in range(9)) for p in (0, 0.5, 1)])


@pytest.mark.parametrize(("size", "states"), [(2, 4), (6, 36), ((3, 5), 15)])
def test_the_customer_cannot_stand_still_on_the_wanted_product(size, states):
    problem = marketplace(2, size=size)
    (wanted,) = np.flatnonzero(problem.agent_reward > 0)
    assert problem.num_states == states
    assert not problem.transitions[:, wanted, :, wanted].any()


@pytest.mark.parametrize(
    ("domain", "settings", "message"),
    [
        (gridworld, {"num_configs": 0}, "num_configs must be a whole number"),
        (gridworld, {"num_configs": 10**12}, "needs about .* GB of memory"),
        (gridworld, {"slip": 1.5}, "slip must be a finite number from 0 to 1"),
        (gridworld, {"size": 2}, "size must be a whole number from 3"),
        (gridworld, {"size": (3, 3, 3)}, "size must be a side or"),
        (gridworld, {"layout": "SCG .."}, "layout must be rows of text of one length"),
        (gridworld, {"layout": "SCG .x."}, "layout has 'x' in row 1, column 1"),
        (gridworld, {"layout": "SSCG"}, "layout must have one S, not 2"),
        (gridworld, {"layout": ""}, "layout must have one S, not 0"),
        (gridworld, {"layout": "SCG", "size": 5}, "size or layout, not both"),
        (marketplace, {"layout": "SW."}, "layout must have at least one E"),
        (marketplace, {"layout": "SWE", "size": 5}, "size or layout, not both"),
        (marketplace, {"seed": -1}, "seed must be a whole number of at least 0"),
        (student_teacher, {"exercises": 0}, "exercises must be a whole number"),
        (dense_random, {"horizon": 0}, "horizon must be a whole number"),
    ],
)
def test_bad_settings(domain, settings, message):
    with pytest.raises(ValueError, match=message):
        domain(**settings)
