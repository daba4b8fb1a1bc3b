"""Files written by earlier versions still open, and mean what they meant."""

import json
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest

import nconf_jax as nc
from nconf_jax.sweeps import store

SAMPLES = Path(__file__).parent / "samples"


def piece(path):
    with np.load(path) as archive:
        return store.read_piece(path, json.loads(archive["header"].item())["job"])


def test_a_problem_of_version_1():
    problem, expected = nc.Problem.load(SAMPLES / "problem-v1.npz"), nc.domains.gridworld(3, slip=0)
    assert problem.horizon == 10
    for name in ("transitions", "agent_reward", "configurator_reward", "initial", "available"):
        np.testing.assert_array_equal(getattr(problem, name), getattr(expected, name), name)


def test_results_of_version_1():
    results = nc.load(SAMPLES / "results-v1.nc")
    assert dict(results["regret"].sizes) == {"c": 2, "learner": 1, "seed": 2, "episode": 20}
    np.testing.assert_allclose(results["gap"][0], nc.solve(nc.Problem.load(SAMPLES / "problem-v1.npz")).gaps)
    np.testing.assert_allclose(results["regret"], results["gap"][0].values[results["choice"]].cumsum(-1))
    assert nc.summarize(results).index.tolist() == [(0, "UCB1"), (1, "UCB1")]


def test_work_of_version_1():
    results = nc.load(SAMPLES / "results-v1.nc").sel(c=0, learner="UCB1")
    finished, paused = piece(SAMPLES / "finished-v1.npz"), piece(SAMPLES / "paused-v1.npz")
    assert (finished.finished, finished.played, finished.seeds.tolist()) == (True, 20, [0, 1])
    assert (finished.rows | finished.truth).keys() == results.data_vars.keys()
    for name, array in (finished.rows | finished.truth).items():
        np.testing.assert_array_equal(array, results[name], name)
    assert (paused.finished, paused.played, paused.seeds.tolist()) == (False, 8, [0])
    np.testing.assert_array_equal(paused.rows["regret"], results["regret"][:1, :8])


@pytest.mark.parametrize("name", ["problem-v1.npz", "finished-v1.npz", "paused-v1.npz"])
def test_an_archive_has_a_version_and_no_pickle(name):
    with np.load(SAMPLES / name, allow_pickle=False) as archive:
        assert dict(archive)["format_version"] == 1


def test_a_newer_version_is_refused(tmp_path):
    for name, read in {"problem-v1.npz": nc.Problem.load, "finished-v1.npz": piece}.items():
        with np.load(SAMPLES / name) as archive:
            np.savez(tmp_path / name, **dict(archive) | {"format_version": 99})
        with pytest.raises(ValueError, match="format version"):
            read(tmp_path / name)
    with h5py.File(shutil.copy(SAMPLES / "results-v1.nc", tmp_path), "r+") as file:
        file.attrs["format_version"] = 99
    with pytest.raises(ValueError, match="format version 99"):
        nc.load(tmp_path / "results-v1.nc")
