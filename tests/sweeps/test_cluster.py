"""A real Dask scheduler and workers, each in its own process and bound to loopback."""

import contextlib
import json
import socket
import subprocess
import sys
import time
from typing import NamedTuple

import dask.config
import pytest
import xarray as xr
from distributed import Client

import nconf_jax as nc
from nconf_jax.cli import main
from nconf_jax.sweeps.store import Store
from tests.sweeps.small import assert_holds, problem, run, write, write_faulty_learner, write_own_learner

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Cluster(NamedTuple):
    address: str
    scheduler: subprocess.Popen
    workers: list[subprocess.Popen]


@pytest.fixture
def cluster(tmp_path_factory):
    """Its folder is not the experiment's, so the workers cannot import the user's code."""
    folder = tmp_path_factory.mktemp("cluster")
    with contextlib.ExitStack() as stack:

        def start(*arguments):
            process = stack.enter_context(subprocess.Popen([sys.executable, "-m", "dask", *arguments], cwd=folder))
            stack.callback(process.kill)
            return process

        scheduler = start("scheduler", *LOOPBACK, "--port", "0", "--scheduler-file", "scheduler.json")
        worker = ["worker", *LOOPBACK, "--scheduler-file", "scheduler.json", "--nthreads", "1", "--no-nanny"]
        workers = [start(*worker, "--name", name, "--local-directory", name) for name in ("a", "b")]
        while not (folder / "scheduler.json").exists() or not (folder / "scheduler.json").read_text():
            assert scheduler.poll() is None
            time.sleep(0.1)
        yield Cluster(json.loads((folder / "scheduler.json").read_text())["address"], scheduler, workers)


def after_each_save(monkeypatch, action):
    save = Store.save
    monkeypatch.setattr(Store, "save", lambda *arguments: (save(*arguments), action()))


def test_a_worker_killed_mid_run_changes_nothing(tmp_path, cluster, monkeypatch, played, capsys):
    write_own_learner(tmp_path)
    path = write(tmp_path, tables="[sweep]\nproblem.seed = [0, 1]", learners='["RfOCL", {name = "dice:Dice"}]', seeds=5)
    with Client(cluster.address, set_as_default=False) as client, monkeypatch.context() as patch:
        client.wait_for_workers(2, timeout=120)
        address = {worker["name"]: at for at, worker in client.scheduler_info()["workers"].items()}["a"]

        def kill_if_busy():
            if cluster.workers[0].poll() is None and client.processing()[address]:
                cluster.workers[0].kill()
                cluster.workers[0].wait()

        after_each_save(patch, kill_if_busy)
        remote = run(path, "remote", client=client, save_every=0, seeds_per_task=2)
        assert len(client.nthreads()) == 1
    assert not played
    xr.testing.assert_identical(remote, run(path, "local"))

    write_own_learner(tmp_path, top=3)  # the worker must run the new code, which fails
    arguments = ["run", str(path), "--out", str(tmp_path / "changed"), "--scheduler", cluster.address]
    assert main(arguments) == 1
    assert "Dice at instance = 1: ValueError: Dice chose configuration 3" in capsys.readouterr().err
    assert_holds(nc.load(tmp_path / "changed/results.nc").sel(instance=0), nc.simulate(problem(), nc.RfOCL(), 40, 5))

    report = write_faulty_learner(tmp_path)
    write(tmp_path, learners='["dice:Dice"]')
    assert main([*arguments, "--overwrite"]) == 1
    assert report in capsys.readouterr().err

    after_each_save(monkeypatch, cluster.scheduler.kill)
    path = write(tmp_path, learners='["RfOCL"]')
    with (
        dask.config.set({"distributed.comm.timeouts.connect": "2s"}),
        Client(cluster.address, set_as_default=False) as client,
        pytest.raises(ConnectionError, match="lost the Dask scheduler"),
    ):
        run(path, client=client, save_every=0)
    assert 0 < nc.list_jobs(path, tmp_path / "out")["stored"].item() < 1


def test_an_unreachable_scheduler_is_named(tmp_path, capsys):
    with socket.socket() as ours, dask.config.set({"distributed.comm.timeouts.connect": "0.3s"}):
        ours.bind(("127.0.0.1", 0))  # and not listening
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        assert main(["run", str(write(tmp_path)), "--out", str(tmp_path / "out"), "--scheduler", address]) == 2
    assert f"could not reach a Dask scheduler at {address}" in capsys.readouterr().err
