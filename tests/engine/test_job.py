"""How seeds and episodes are divided up changes nothing."""

import math

import jax
import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

import nconf_jax as nc
from nconf_jax import native
from nconf_jax.engine import job
from tests import cases
from tests.cases import BATCHED, PUBLISHED, simulate

LEARNERS = PUBLISHED + BATCHED


def test_a_seed_is_the_same_alone_and_in_any_batch():
    problem = cases.plain()
    together = simulate(problem, LEARNERS, 150, 70, trajectories=True)
    for seeds in ([41], [69, 0, 33], range(60, 5, -3)):
        xr.testing.assert_identical(
            simulate(problem, LEARNERS, 150, seeds, trajectories=True), together.sel(seed=seeds)
        )
    assert len(np.unique(together["state"].values[0], axis=0)) == 70


@pytest.mark.parametrize("cores", [1, 5])
def test_any_number_of_cores(cores, monkeypatch):
    expected = simulate(cases.plain(), LEARNERS, 150, 37)
    monkeypatch.setattr(native, "cores", lambda: cores)
    xr.testing.assert_identical(simulate(cases.plain(), LEARNERS, 150, 37), expected)


@pytest.mark.parametrize(("seconds", "episodes"), [(0, 150), (1e-3, 4200)])
def test_any_block_length(seconds, episodes, monkeypatch):
    learners = PUBLISHED + BATCHED[:2]
    expected = simulate(cases.plain(), learners, episodes, 3)
    monkeypatch.setattr(job, "SECONDS_PER_CALL", seconds)
    xr.testing.assert_identical(simulate(cases.plain(), learners, episodes, 3), expected)


@pytest.mark.parametrize("promises", [{"native": True}, {"native": True, "lockstep": True}], ids=["alone", "lockstep"])
def test_a_kernel_holds_any_state(promises):
    members = {
        "init": lambda self, view, key: (key, jax.numpy.zeros(0), None),
        "select": lambda self, view, state, key: jax.random.randint(state[0], (), 0, view.num_configs),
        "update": lambda self, view, state, episode, key: (key, *state[1:]),
    }
    batched, kernel = (type("Keeper", (), members | more)() for more in ({}, promises))
    expected = simulate(cases.plain(), batched, 40, 11)["choice"]
    assert len(np.unique(expected)) == 6
    assert_array_equal(simulate(cases.plain(), kernel, 40, 11)["choice"], expected)


def test_a_short_run_is_the_start_of_a_long_one_and_recording_changes_nothing():
    short = simulate(cases.rich(), PUBLISHED, 45, 3, record=["index"])
    assert_array_equal(short["regret"], simulate(cases.rich(), PUBLISHED, 500, 3)["regret"][..., :45])


def test_a_million_episodes_leave_regret_exact():
    results = simulate(cases.plain(), nc.UCB1(c=1000), 10**6, 2).isel(learner=0)
    assert (results["plays"].sum("config") == 10**6).all()
    exact = [math.fsum(plays * results["gap"].values) for plays in results["plays"].values]
    assert min(exact) > 10**4
    assert_allclose(results["regret"][:, -1], exact, rtol=1e-12)


@pytest.fixture
def compilations():
    events = []

    def listen(event, duration, **details):
        if event.endswith("backend_compile_duration"):
            events.append(details)

    jax.monitoring.register_event_duration_secs_listener(listen)
    yield events
    jax.monitoring.unregister_event_duration_listener(listen)


def test_other_seeds_episodes_noise_settings_and_problems_compile_nothing(compilations):
    simulate(cases.plain(0), LEARNERS, 20, 2, trajectories=True)
    compilations.clear()
    others = [nc.UCB1(c=2), nc.AfOCL(), nc.RfOCL(sigma=0.3), cases.BatchedRfOCL(sigma=1)]
    agent = nc.agents.BestResponse("first")
    simulate(cases.plain(1), others, 333, range(100, 150), reward_noise=0, agent=agent, trajectories=True)
    simulate(cases.tied(2), others, 7, [2**32 - 1], reward_noise=2, record_episodes=[3])
    assert compilations == []
    jax.jit(lambda x: x + 1)(0)
    assert len(compilations) == 1


def test_float64_mode_changes_no_choice(fresh_python, tmp_path):
    script = """
        import sys, jax
        jax.config.update("jax_enable_x64", True)
        import nconf_jax as nc
        from tests.cases import BATCHED, PUBLISHED, plain, simulate
        nc.save(simulate(plain(), PUBLISHED + BATCHED[2:], 200, 7, trajectories=True), sys.argv[1])
    """
    fresh_python(script, tmp_path / "run.nc")
    expected = simulate(cases.plain(), PUBLISHED + BATCHED[2:], 200, 7, trajectories=True)
    xr.testing.assert_equal(nc.load(tmp_path / "run.nc"), expected)


def test_seven_seeds_on_three_devices(fresh_python, tmp_path):
    script = """
        import sys, jax
        jax.config.update("jax_platforms", "cpu")
        jax.config.update("jax_num_cpu_devices", 3)
        import nconf_jax as nc
        from tests.cases import BATCHED, PUBLISHED, plain, simulate
        nc.save(simulate(plain(), [PUBLISHED[2], BATCHED[1]], 500, 7), sys.argv[1])
    """
    fresh_python(script, tmp_path / "run.nc")
    spread = nc.load(tmp_path / "run.nc")
    assert spread.attrs["device"] == "3 x cpu"
    with jax.default_device("cpu"):
        xr.testing.assert_equal(spread, simulate(cases.plain(), [PUBLISHED[2], BATCHED[1]], 500, 7))
