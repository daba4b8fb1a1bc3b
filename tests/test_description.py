import numpy as np
import pytest

import nconf_jax as nc
from tests import cases


def test_a_problem_small_enough_to_work_out():
    # In state 0, "go" reaches state 1 with chance 1/4 or 1/2, and "wait" stays. State 1 is absorbing.
    transitions = [[[[1 - p, p], [1, 0]], [[0, 1], [0, 1]]] for p in (0.25, 0.5)]
    names = {"state_names": ["home", "away"], "config_names": ["hard", "easy"]}
    found = nc.describe(nc.Problem.from_arrays(transitions, [-4, 4], [3, 1], [1, 0], 2, **names))
    assert found.smallest_action_gap == pytest.approx(0.25 * 8)
    assert found.tied_share == 3 / 4
    assert (found.rarest_config, found.rarest_state, found.rarest_visits) == (0, 1, 0.25)
    assert found.afocl_bound == 2 * 2**3 * 2**2 * 2
    for text in ("M=2, S=2, A=2, H=2", "0 (hard), value 5.5", "1 (easy), value 5", "from 0.5 to 0.5", "1 (away)"):
        assert text in repr(found)


def test_constant_rewards_have_no_gaps():
    found = nc.describe(cases.plain(agent_reward=np.ones(5), configurator_reward=np.ones(5)))
    assert (found.smallest_action_gap, found.tied_share, found.afocl_bound) == (np.inf, 1, 0)
    assert "6 at 0\n" in repr(found)
