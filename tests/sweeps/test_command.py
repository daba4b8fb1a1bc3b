"""`nconf-jax run FILE.toml`."""

import contextlib
import resource

import pandas as pd
import pytest
import xarray as xr

import nconf_jax as nc
from nconf_jax.cli import main
from tests.sweeps.small import assert_holds, contents, problem, run, write, write_faulty_learner, write_own_learner


def command(path, *options):
    return main(["run", str(path), "--out", str(path.parent / "out"), *options])


@contextlib.contextmanager
def files_of_at_most(size):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_it_prints_the_summary_and_writes_three_files(tmp_path, capsys):
    path = write(tmp_path, tables="[sweep]\nlearners.c = [0.001, 1]")
    assert command(path, "--seeds", "2", "--episodes", "3e1", "--agent", "EpsilonGreedy(0.2)") == 0
    header, first, *_ = capsys.readouterr().out.splitlines()
    expected = nc.simulate(problem(), nc.UCB1(c=0.001), 30, 2, agent=nc.agents.EpsilonGreedy(0.2))
    assert header.split()[:3] == ["c", "learner", "regret"]
    assert first.split()[:3] == ["0.001", "UCB1", f"{float(expected['regret'][0, :, -1].mean()):.2f}"]
    assert_holds(nc.load(tmp_path / "out/results.nc").sel(c=0.001), expected)
    assert {file.name for file in (tmp_path / "out").iterdir()} == {"results.nc", "summary.csv", "regret.png", "work"}
    assert main(["plot", str(tmp_path / "out"), "--out", str(tmp_path / "sweep.svg")]) == 0
    assert "<svg" in (tmp_path / "sweep.svg").read_text()


def test_a_dry_run_lists_what_is_left_and_writes_nothing(tmp_path, capsys, played):
    run(write(tmp_path))
    path = write(tmp_path, tables="[sweep]\nproblem.seed = [0, 1]", seeds=6)
    before = contents(tmp_path)
    played.clear()
    assert command(path, "--dry-run") == 0
    header, first, second, total = capsys.readouterr().out.splitlines()
    assert "megabytes" in header
    assert first.strip().startswith("UCB1 at instance = 0")
    assert (first.split()[-1], second.split()[-1]) == ("50%", "0%")
    assert total.startswith("Jobs: 2, of which 2 to run.")
    assert contents(tmp_path) == before
    assert not played


def test_a_failing_job_keeps_the_others_and_sets_the_exit_status(tmp_path, capsys, played):
    write_own_learner(tmp_path, top=3)  # there is no configuration 3
    path = write(tmp_path, learners='[{name = "dice:Dice"}, "UCB1"]')
    assert command(path) == 1
    assert "1 of 2 jobs failed; all other work is kept\n  Dice: ValueError: Dice chose" in capsys.readouterr().err
    results = nc.load(tmp_path / "out/results.nc")
    assert_holds(results, nc.simulate(problem(), nc.UCB1(), 40, 3))
    assert results[["regret", "choice", "plays"]].sel(learner="Dice").to_dataarray().isnull().all()
    summary = pd.read_csv(tmp_path / "out/summary.csv", index_col="learner")
    assert summary.loc["Dice"].isna().all()
    assert summary.loc["UCB1"].to_dict() == pytest.approx(nc.summarize(results.sel(learner="UCB1")).iloc[0].to_dict())
    with pytest.raises(nc.JobsFailed) as failed:
        run(path)
    xr.testing.assert_equal(failed.value.results, results)

    write_own_learner(tmp_path, top=2)
    played.clear()
    assert command(path) == 0
    assert sum(played) == 3 * 40


def test_a_job_that_fails_on_a_rerun_does_not_displace_its_earlier_result(tmp_path, monkeypatch):
    path = write(tmp_path, tables="[sweep]\nepisodes = [5, 40]")
    earlier = run(path)
    (lost,) = (tmp_path / "out/work").glob("*/40-*.npz")
    lost.unlink()
    monkeypatch.setattr("nconf_jax.sweeps.work.Order.carry_out", lambda order: 1 / 0)
    with pytest.raises(FileExistsError, match="does not have results for"):
        run(path)
    xr.testing.assert_equal(nc.load(tmp_path / "out/results.nc"), earlier)


def test_nothing_is_written_if_every_job_fails(tmp_path):
    write_own_learner(tmp_path, top=3)
    assert command(write(tmp_path, learners='[{name = "dice:Dice"}]')) == 1
    assert [file.name for file in (tmp_path / "out").iterdir()] == ["work"]


def test_a_piece_that_cannot_be_written_is_named_and_the_others_are_kept(tmp_path):
    path = write(tmp_path, tables="[sweep]\nepisodes = [5, 200]")
    message = r"could not write .*npz: File too large\. The work stored so far is kept"
    with files_of_at_most(5000), pytest.raises(OSError, match=message):  # enough for the first job's piece alone
        run(path)
    assert nc.list_jobs(path, tmp_path / "out")["stored"].tolist() == [1, 0]


def test_results_that_do_not_fit_on_the_disk_can_be_written_later(tmp_path, capsys, played):
    with files_of_at_most(10_000):  # enough for the piece
        assert command(write(tmp_path)) == 2
    assert "results.nc: File too large. The work stored so far is kept" in capsys.readouterr().err
    assert [file.name for file in (tmp_path / "out").iterdir()] == ["work"]
    assert command(write(tmp_path)) == 0
    assert sum(played) == 3 * 40


def test_without_a_scheduler_it_needs_no_dask_and_no_socket(tmp_path, fresh_python):
    script = """
        import sys
        from importlib.machinery import PathFinder
        find = PathFinder.find_spec
        PathFinder.find_spec = lambda name, *more: None if name in ("dask", "distributed") else find(name, *more)
        sys.addaudithook(lambda event, _: event in ("socket.bind", "socket.connect") and print("SOCKET"))
        from nconf_jax.cli import main
        arguments = ["run", sys.argv[1], "--out", sys.argv[2]]
        sys.stderr = sys.stdout
        print("status", main(arguments), main([*arguments, "--scheduler", "tcp://127.0.0.1:1"]))
    """
    printed = fresh_python(script, write(tmp_path), tmp_path / "out")
    assert "SOCKET" not in printed
    assert "install nconf-jax[cluster]" in printed
    assert printed.endswith("status 0 2\n")


def test_sweep_options_are_refused_for_a_domain(capsys):
    assert main(["run", "gridworld", "--dry-run"]) == 2
    assert "--dry-run applies to an experiment's .toml file" in capsys.readouterr().err


def test_brackets_in_a_path_do_not_send_two_experiments_to_one_folder(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    run(write(tmp_path), "out/study (1)")
    for name, stored in [("study (1).toml", "100%"), ("study (2).toml", " 0%")]:
        write(tmp_path).rename(name)
        assert main(["run", name, "--dry-run"]) == 0
        assert stored in capsys.readouterr().out


def test_a_dry_run_passes_over_a_piece_that_vanishes_once_listed(tmp_path):
    run(path := write(tmp_path))
    next(tmp_path.rglob("*.npz")).with_name("8-0.npz").symlink_to("gone")
    assert nc.list_jobs(path, tmp_path / "out")["stored"].tolist() == [1]


def test_a_short_import_path_shares_its_work_with_the_table_form(tmp_path, played):
    write_own_learner(tmp_path)
    tables = run(
        write(tmp_path, learners='[{name = "dice:Dice"}, {name = "dice:Dice", low = 1, label = "Dice(low=1)"}]')
    )
    played.clear()
    xr.testing.assert_equal(run(write(tmp_path, learners='["dice:Dice", "dice:Dice(low=1)"]')), tables)
    assert command(write(tmp_path), "--learners", "dice:Dice", "dice:Dice(low=1)") == 0
    assert not played


@pytest.mark.parametrize(("options", "status"), [([], 1), (["--dry-run"], 2)])
def test_a_bug_in_a_learner_is_reported_with_its_place(tmp_path, capsys, options, status):
    report = write_faulty_learner(tmp_path)
    assert command(write(tmp_path, learners='["dice:Dice"]'), *options) == status
    assert report in capsys.readouterr().err


def test_a_dry_run_passes_sound_learners_of_either_kind(tmp_path):
    write_own_learner(tmp_path)
    (tmp_path / "kernels.py").write_text("from nconf_jax import RfOCL")
    path = write(tmp_path, learners='["dice:Dice", "kernels:RfOCL"]')
    assert nc.list_jobs(path, tmp_path / "out")["job"].tolist() == ["Dice", "RfOCL"]
