"""Running again does only what is missing, whatever stopped the run before."""

import os
import shutil
import signal
import subprocess
import sys

import numpy as np
import pytest
import xarray as xr

import nconf_jax as nc
from nconf_jax import simulation
from nconf_jax.sweeps.store import Store
from tests.sweeps.small import assert_holds, contents, problem, run, write, write_own_learner

TWO_INSTANCES = "[sweep]\nproblem.seed = [0, 1]"

# Stops dead just before it renames or removes a file whose name ends so for the n-th time, and waits to be killed.
HALTING_RUN = """
import sys, time
import nconf_jax as nc

path, out, action, ending, count = sys.argv[1:]
left = int(count)

def halt(event, arguments):
    global left
    if event == action and str(arguments[0]).endswith(ending) and not (left := left - 1):
        print("halted", flush=True)
        time.sleep(600)

sys.addaudithook(halt)
nc.run_experiment(path, out, save_every=0, progress=False, figure=False)
"""


def test_a_sweep_killed_at_several_moments_ends_as_one_never_interrupted(tmp_path, played):
    path = write(tmp_path, tables=TWO_INSTANCES, learners='["RfOCL"]', episodes=80)
    expected, stored = run(path, "whole"), []
    moments = [
        ("os.rename", ".npz", 4),  # a snapshot is written, but not yet in place
        ("os.remove", ".npz", 5),  # it is in place, and so is the one before
        ("os.rename", "results.nc", 1),  # the results and their receipt are written
        ("os.rename", "summary.csv", 1),  # the results are in place, and the summary is not
    ]
    for moment in moments:
        command = [sys.executable, "-c", HALTING_RUN, path, tmp_path / "out", *map(str, moment)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
            try:
                assert child.stdout.readline() == "halted\n"
                with pytest.raises(ValueError, match="another run is using"):
                    run(path)
            finally:
                child.kill()
        assert child.returncode == -signal.SIGKILL
        stored.append(nc.list_jobs(path, tmp_path / "out")["stored"].mean())

        copy = shutil.copytree(tmp_path / "out", tmp_path / f"copy{len(stored)}")
        played.clear()
        xr.testing.assert_identical(run(path, copy), expected)
        assert sum(played) == round((1 - stored[-1]) * 2 * 80 * 3)
        assert (copy / "summary.csv").read_text() == (tmp_path / "whole/summary.csv").read_text()
        assert not list(copy.rglob(".writing-*"))
        assert all(piece.name.startswith("80-") for piece in copy.rglob("*.npz"))
    assert 0 < stored[0] < stored[1] < 0.5  # work inside the first job was kept
    assert stored[2:] == [1, 1]


def test_more_seeds_learners_and_points_run_only_themselves(tmp_path, played):
    run(write(tmp_path, seeds=[1, 3]))
    played.clear()
    path = write(tmp_path, tables=TWO_INSTANCES, seeds=40, learners='["RfOCL", "UCB1"]')
    grown = run(path)
    assert sum(played) == 40 * (2 * 2 * 40 - 2)
    played.clear()
    xr.testing.assert_identical(run(path), grown)
    assert not played
    xr.testing.assert_identical(nc.load(tmp_path / "out/results.nc"), run(path, "afresh"))


def test_paused_seeds_resume_in_a_run_with_other_seeds(tmp_path, monkeypatch, played):
    save = Store.save

    def save_then_interrupt(store, key, piece):
        save(store, key, piece)
        if piece.played >= 16:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(Store, "save", save_then_interrupt)
        run(write(tmp_path, seeds=6), save_every=0)
    played.clear()
    results = run(write(tmp_path, seeds=[9, 4, 1]))
    assert sum(played) < 3 * 40
    xr.testing.assert_equal(results, nc.simulate(problem(), nc.UCB1(), 40, [9, 4, 1]))
    xr.testing.assert_equal(run(write(tmp_path, seeds=10)), nc.simulate(problem(), nc.UCB1(), 40, 10))


@pytest.mark.parametrize(
    "changes",
    [{"episodes": 41}, {"reward_noise": 0.2}, {"problem.seed": 1}, {"agent": "Deceptive"}, {"learners": ["UCB1(c=1)"]}],
    ids=str,
)
def test_other_settings_neither_reuse_nor_destroy(tmp_path, played, changes):
    path = write(tmp_path)
    first, before = run(path), contents(tmp_path)
    with pytest.raises(FileExistsError, match=r"results\.nc already exists and holds seeds, settings, code"):
        run(path, changes=changes)
    assert contents(tmp_path) == before
    played.clear()
    run(path, changes=changes, overwrite=True)
    assert sum(played) == 3 * changes.get("episodes", 40)
    played.clear()
    xr.testing.assert_identical(run(path, overwrite=True), first)
    assert not played


def test_fewer_seeds_do_not_replace_more(tmp_path):
    run(write(tmp_path, seeds=3))
    with pytest.raises(FileExistsError, match="--overwrite"):
        run(write(tmp_path, seeds=2))


def test_a_new_algorithm_version_runs_again(tmp_path, played, monkeypatch):
    run(write(tmp_path))
    monkeypatch.setattr(simulation, "ALGORITHM_VERSION", simulation.ALGORITHM_VERSION + 1)
    run(write(tmp_path), overwrite=True)
    assert sum(played) == 2 * 3 * 40


def test_a_problem_file_counts_by_its_contents(tmp_path):
    path = tmp_path / "a.toml"
    path.write_text('episodes = 40\nseeds = 3\nlearners = ["UCB1"]\nproblem.file = "shop.npz"')
    for seed in (0, 1):
        problem(seed=seed).save(tmp_path / "shop.npz", overwrite=True)
        assert_holds(run(path, overwrite=True), nc.simulate(problem(seed=seed), nc.UCB1(), 40, 3))


def test_own_code_is_run_again_once_it_changes(tmp_path, played):
    path = write(tmp_path, learners='[{name = "dice:Dice", low = 1}]')
    write_own_learner(tmp_path, top=2)
    first = run(path)
    assert np.unique(first["choice"]).tolist() == [1, 2]
    xr.testing.assert_identical(run(path, "paused", save_every=0), first)
    played.clear()
    run(path)
    assert not played
    write_own_learner(tmp_path, top=1)  # only the file that it imports changes, and not in size
    assert np.unique(run(path, overwrite=True)["choice"]).tolist() == [1]


def test_an_own_domain_in_a_package_is_read_afresh(tmp_path):
    (tmp_path / "lab").mkdir()
    (tmp_path / "lab/shops.py").write_text(
        "import nconf_jax as nc\nfrom . import dials\nshop = lambda: nc.domains.dense_random(3, 4, 2, 3, dials.SEED)"
    )
    path = tmp_path / "a.toml"
    path.write_text('episodes = 40\nseeds = 3\nlearners = ["UCB1"]\nproblem.domain = "lab.shops:shop"')
    for seed in (0, 1):
        (tmp_path / "lab/dials.py").write_text(f"SEED = {seed}")
        assert_holds(run(path, overwrite=True), nc.simulate(problem(seed=seed), nc.UCB1(), 40, 3))


@pytest.mark.parametrize("name", ["results.nc", "summary.csv"])
@pytest.mark.parametrize("ours_at_first", [False, True])
def test_a_file_from_elsewhere_or_edited_is_kept(tmp_path, name, ours_at_first):
    path = write(tmp_path)
    (tmp_path / "out").mkdir()
    if ours_at_first:
        run(path)
    (tmp_path / "out" / name).write_text("my notes")
    with pytest.raises(FileExistsError, match=f"{name} already exists and is not as an experiment"):
        run(path)
    assert (tmp_path / "out" / name).read_text() == "my notes"


@pytest.mark.parametrize(
    "damage",
    [lambda data: data[: len(data) // 2], lambda data: b"", lambda data: data[:1500] + b"\x55" + data[1501:]],
    ids=["truncated", "empty", "one byte"],
)
def test_a_damaged_piece_is_reported_set_aside_and_run_again(tmp_path, played, caplog, damage):
    path = write(tmp_path, tables=TWO_INSTANCES)
    expected, piece = run(path), min(tmp_path.rglob("*.npz"))
    piece.write_bytes(damage(piece.read_bytes()))
    played.clear()
    xr.testing.assert_identical(run(path), expected)
    assert f"{piece} is truncated or damaged" in caplog.text
    assert sum(played) == 3 * 40
    assert piece.with_suffix(".damaged").exists()


def test_a_piece_of_another_job_is_not_mixed_in(tmp_path, caplog):
    path = write(tmp_path, tables=TWO_INSTANCES)
    expected = run(path)
    os.replace(*tmp_path.rglob("*.npz"))
    xr.testing.assert_identical(run(path), expected)
    assert "belongs to another job" in caplog.text
