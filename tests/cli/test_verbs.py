import json
import signal
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from matplotlib.image import imread

import nconf_jax as nc
from nconf_jax import reference, selfcheck
from nconf_jax.cli import main
from tests import cases
from tests.sweeps.small import write_own_learner

QUICK = ["run", "plain.npz", "--episodes", "20", "--seeds", "2", "--out", "out"]


@pytest.fixture(autouse=True)
def _in_a_folder_with_problems(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cases.plain().save("plain.npz")
    np.savez("sums.npz", **cases.plain_arrays(0) | {"transitions": np.full((6, 5, 3, 5), 0.1)})
    (tmp_path / "cut.npz").write_bytes((tmp_path / "plain.npz").read_bytes()[:500])


def test_the_main_job_prints_the_summary_and_writes_three_files(tmp_path, capsys):
    assert main(["run", "gridworld", "--configs", "30", "--episodes", "3000", "--seeds", "256", "--out", "out"]) == 0
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["regret.png", "results.nc", "summary.csv"]
    results, table, printed = nc.load("out/results.nc"), pd.read_csv("out/summary.csv"), capsys.readouterr().out
    assert results["regret"].shape == (3, 256, 3000)
    assert table["regret"].tolist() == pytest.approx(results["regret"].values[..., -1].mean(1))
    assert all(f"{regret:.2f}" in printed for regret in table["regret"])
    assert imread("out/regret.png").std() > 0


def test_options_mean_what_they_do_in_python():
    options = ["--learners", "UCB1(c=1)", "rfocl", "--agent", "EpsilonGreedy(0.3)", "--reward-noise", "0.5"]
    assert main(QUICK + options) == 0
    learners, agent = {"UCB1(c=1)": nc.UCB1(c=1), "RfOCL": nc.RfOCL()}, nc.agents.EpsilonGreedy(0.3)
    expected = cases.simulate(cases.plain(), learners, 20, 2, agent=agent, reward_noise=0.5)
    xr.testing.assert_equal(nc.load("out/results.nc"), expected)


def test_a_finished_result_is_replaced_only_on_request(capsys):
    assert main([*QUICK, "--learners", "UCB1"]) == 0
    assert main([*QUICK, "--learners", "AfOCL"]) == 2
    assert "add --overwrite" in capsys.readouterr().err
    assert list(json.loads(nc.load("out/results.nc").attrs["learners"])) == ["UCB1"]
    assert main([*QUICK, "--learners", "AfOCL", "--overwrite"]) == 0
    assert list(json.loads(nc.load("out/results.nc").attrs["learners"])) == ["AfOCL"]


def test_plot_redraws_saved_results(tmp_path):
    nc.save(cases.simulate(cases.plain(), nc.UCB1(), 20), "out/results.nc")
    assert main(["plot", "out", "--out", "curves.pdf"]) == 0
    assert (tmp_path / "curves.pdf").read_bytes().startswith(b"%PDF")
    assert main(["plot", "out/results.nc", "--out", "curves.pdf"]) == 2


def test_own_code_is_found_in_the_working_folder(tmp_path, capsys):
    write_own_learner(tmp_path)
    (tmp_path / "shops.py").write_text("from nconf_jax.domains import gridworld as shop")
    assert main(["describe", "shops:shop(slip=0)", "--configs", "3"]) == 0
    assert "1, value 1.996094" in capsys.readouterr().out
    assert main(["run", "shops:shop", "--learners", "dice:Dice(low=2)", "--episodes", "9", "--seeds", "2"]) == 0
    assert (nc.load("out/shop/results.nc")["choice"].sel(learner="Dice(low=2)") == 2).all()


@pytest.mark.parametrize("error", ["ValueError", "KeyError"])
@pytest.mark.parametrize("words", [["describe", "shops:shop"], ["run", "shops.toml", "--dry-run"]], ids=" ".join)
def test_an_error_in_own_code_gives_its_place(tmp_path, capsys, error, words):
    (tmp_path / "shops.py").write_text(f"def shop():\n    raise {error}(7)")
    (tmp_path / "shops.toml").write_text('problem.domain = "shops:shop"')
    assert main(words) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert f"{error}: 7 (" in line
    assert line.endswith("shops.py, line 2, in shop)")


def test_a_partial_function_can_be_a_domain(tmp_path, capsys):
    (tmp_path / "shops.py").write_text(
        "import functools, nconf_jax\nshop = functools.partial(nconf_jax.domains.gridworld, 3)"
    )
    assert main(["describe", "shops:shop(slip=0)"]) == 0
    assert "1, value 1.996094" in capsys.readouterr().out


def test_describe(capsys):
    assert main(["describe", "gridworld(slip=0)", "--configs", "3"]) == 0
    assert "1, value 1.996094" in capsys.readouterr().out


def test_this_installation_passes_the_full_size_check(capsys):
    assert main(["check"]) == 0, capsys.readouterr().out
    assert capsys.readouterr().out.count("\nok ") >= 8


def test_the_check_fails_when_the_reference_disagrees(monkeypatch, capsys):
    action_values = reference.action_values
    monkeypatch.setattr(reference, "action_values", lambda *arguments: action_values(*arguments) + 1e-6)
    monkeypatch.setattr(selfcheck, "run_checks", lambda run=selfcheck.run_checks: [next(run())])
    assert main(["check"]) == 1
    assert "FAIL solve" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("run gridwrld", "did you mean 'gridworld'"),
        ("run gridworld(slipp=0)", "did you mean 'slip'"),
        ("run gridworld(slip=print(1))", "must be written as NAME"),
        ("run gridworld --configs 0", "num_configs must be a whole number"),
        ("run gridworld --configs 1e12", "GB of memory"),
        ("run plain.npz --episodes 0", "episodes must be a whole number"),
        ("run plain.npz --episodes many", "--episodes"),
        ("run plain.npz --seeds 1e7", "GB of memory"),
        ("run plain.npz --learners UCB1 ucb1", "twice"),
        ("run plain.npz --learners RFCL", "did you mean 'RfOCL'"),
        ("run plain.npz --agent Softmax", "temperature"),
        ("run plain.npz --configs 3", "--configs applies to a domain"),
        ("run plain.npz --out plain.npz/here", "is not a folder"),
        ("describe absent:shop", "there is no module absent"),
        ("run missing.npz", "missing.npz"),
        ("run cut.npz", "cut.npz: it is truncated"),
        ("describe sums.npz", "sums.npz: transitions[m=0, s=0, a=0] sums to 0.5"),
        ("plot cut.npz", "cut.npz is truncated"),
        ("fly", "invalid choice"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(command, message, capsys, tmp_path):
    with pytest.raises(SystemExit, match=r"^2$"):
        sys.exit(main(command.split()))
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert not (tmp_path / "out").exists()


def test_help_loads_no_jax(fresh_python):
    script = """
        import contextlib, sys
        from nconf_jax.cli import main
        for words in (["--help"], ["run", "--help"]):
            with contextlib.suppress(SystemExit):
                main(words)
        assert not {"jax", "numpy"} & sys.modules.keys()
    """
    assert "--episodes" in fresh_python(script)


def test_ctrl_c_stops_a_run_of_days_and_writes_nothing(tmp_path):
    # A shell starts its background jobs with SIGINT ignored, which children inherit.
    script = "from signal import *; signal(SIGINT, default_int_handler); from nconf_jax.cli import main; exit(main())"
    words = ["run", "plain.npz", "--learners", "UCB1", "--episodes", "5e8", "--seeds", "1000", "--out", "out"]
    with subprocess.Popen([sys.executable, "-c", script, *words], stderr=subprocess.PIPE, text=True) as process:
        try:
            assert any(" episodes" in line for line in process.stderr), "no progress bar appeared"
            process.send_signal(signal.SIGINT)
            assert process.wait(timeout=120) == 130
            assert process.stderr.read().endswith("nconf-jax: interrupted\n")
        finally:
            process.kill()
    assert not (tmp_path / "out").exists()
