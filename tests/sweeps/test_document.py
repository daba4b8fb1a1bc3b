"""Experiment files as people write them, well and badly."""

import pytest
import xarray as xr

from nconf_jax.cli import main
from tests.sweeps.small import run, write

GRID = 'problem.domain = "gridworld"\n'
SIXTY = list(range(1, 61))


def test_a_file_from_windows_in_any_case_means_the_same(tmp_path):
    plain = write(tmp_path, tables="[sweep]\nproblem.seed = [0, 1]\nlearners.c = [1, 2]")
    text = (
        'Episodes = 4e1\nSEEDS = 3.0\n[Problem]\nDomain = "Dense-Random"\nNum-Configs = 3\nStates = 4\nACTIONS = 2\n'
        'Horizon = 3\n[[Learners]]\nName = "ucb1"\n[SWEEP]\n"Problem.Seed" = [0, 1]\nLearners.C = [1, 2]\n'
    )
    odd = tmp_path / "mon étude.TOML"
    odd.write_text(text, encoding="utf-8-sig", newline="\r\n")
    xr.testing.assert_equal(run(odd, "résultats 2"), run(plain))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("episodes = ", r"line 1|end of document"),
        (GRID + "epsiodes = 5", r"not 'epsiodes' \(did you mean 'episodes'\?\)"),
        (GRID + "seeds = 1\nSeeds = 2", "seeds is given twice"),
        (GRID + 'episodes = "many"', "episodes must be a whole number from 1 to .*, not 'many'"),
        (GRID + "episodes = 1.5", "episodes must be a whole number"),
        (GRID + "seeds = [1, 1]", "seeds holds 1 more than once"),
        (GRID + "reward_noise = -1", "reward_noise must be a finite number of at least 0"),
        (GRID + "record_episodes = [9999]", "each of record_episodes must be a whole number from 1 to 3,000"),
        ("", "problem: it needs a domain or a file"),
        ('problem = "gridworld"', "problem must be a table, not 'gridworld'"),
        ('problem.domian = "gridworld"', r"problem: .*not 'domian' \(did you mean 'domain'\?\)"),
        ('problem.domain = "gridwold"', r"problem: domain .*did you mean 'gridworld'"),
        ("problem.domain = 3", "problem domain must be text in quotes, not 3"),
        (GRID + "problem.slipp = 0.1", r"problem: .*did you mean 'slip'"),
        (GRID + "problem.seeds = 4", r"problem: each key for gridworld must be one of .*not 'seeds'"),
        (GRID + "problem.slip = 2", "problem: slip must be a finite number from 0 to 1, not 2"),
        (GRID + "problem.slip = {a = 1}", "problem: a setting must be a number"),
        (GRID + 'problem.file = "a.npz"', "problem: give a domain or a file, not both"),
        ('problem.file = "absent.npz"', "problem: there is no file .*absent.npz"),
        ('problem = {file = "a.npz", slip = 0}', "problem: a file has no settings, but is given slip"),
        ('problem.domain = "absent:shop"', "problem: there is no module absent"),
        (GRID + 'agent.name = "Softmx"', "agent: .*did you mean 'Softmax'"),
        (GRID + 'agent.name = "Softmax"', "agent: Softmax: missing .* 'temperature'"),
        (GRID + "learners = []", "learners must hold something"),
        (GRID + '[learners]\nname = "UCB1"', r"learners must be a list, as repeated \[\[double brackets"),
        (GRID + 'learners = [{name = "UCB1"}, {name = "RfOLC"}]', "learners #2: .*did you mean 'RfOCL'"),
        (GRID + 'learners = [{name = "ETC"}]', "learners #1: .*not 'ETC'; write your own as module:Name"),
        (GRID + 'learners = ["ETC"]', "not 'ETC'; write your own as module:Name"),
        (GRID + 'learners = ["mine:ETC(3)"]', "give each setting of mine:ETC by name"),
        (GRID + 'learners = ["UCB1][AfOCL"]', "must be written as NAME, module:Name"),
        (GRID + 'learners = [{nme = "UCB1"}]', "learners #1: .*did you mean 'name'"),
        (GRID + 'learners = [{name = "RfOCL", sigm = 1}]', "learners #1: .*did you mean 'sigma'"),
        (GRID + 'learners = [{name = "UCB1", lable = "a"}]', "learners #1: .*did you mean 'label'"),
        (GRID + 'learners = [{name = "UCB1", c = -1}]', "learner UCB1: c must be a finite number"),
        (GRID + 'learners = ["UCB1", "ucb1"]', "learners #2: another learner is labelled 'UCB1'"),
        (GRID + "sweep.episodes = 5", "sweep episodes: it must be a list"),
        (GRID + "sweep.episodes = []", "sweep episodes: it must be a list of at least one"),
        (GRID + "sweep.episodes = [10, 1e1]", "sweep episodes: it holds 10 more than once"),
        (GRID + "sweep.seeds = [1, 2]", "sweep seeds: its first name must be one of"),
        (GRID + "sweep.problem = [1, 2]", "sweep problem: a swept key must be"),
        (GRID + "sweep.problem.num_config = [2]", "sweep problem.num_config: .*did you mean 'num_configs'"),
        (GRID + "sweep.problem.slip = [0]\nsweep.problem.SLIP = [1]", "it is given twice"),
        (GRID + '[sweep]\nproblem.slip = [0]\n"problem.slip" = [1]', "sweep problem.slip: it is given twice"),
        (GRID + "sweep.problem.slip = [0, 0.1, 7]", "problem at slip = 7.0: slip must be"),
        (GRID + "sweep.learners.RfOLC.c = [1]", "sweep learners.RfOLC.c: .*did you mean 'RfOCL'"),
        (GRID + 'learners = ["UCB1(c=1)"]\nsweep.learners.c = [2]', "every learner that takes c sets its own"),
        (GRID + f"[sweep]\nepisodes = {SIXTY}\nproblem.horizon = {SIXTY}\nlearners.c = {SIXTY}", "648,000 jobs"),
    ],
)
def test_a_mistake_is_named_with_its_place_before_any_work(tmp_path, text, message):
    path = tmp_path / "bad.toml"
    path.write_text(text)
    with pytest.raises(ValueError, match=rf"bad\.toml: .*({message})"):
        run(path)
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("def shop(m=1, M=2): ...", "shop has another setting that differs from m only in case"),
        ("import nconf_jax\nnconf_jax.list_jobs(__file__[:-2] + 'toml', 'out')", "importing it starts an experiment"),
    ],
)
def test_own_code_that_cannot_be_used_is_refused(tmp_path, code, message):
    (tmp_path / "shops.py").write_text(code)
    (tmp_path / "shops.toml").write_text('problem = {domain = "shops:shop", m = 5}')
    with pytest.raises(ValueError, match=message):
        run(tmp_path / "shops.toml")


@pytest.mark.parametrize(
    "line", ['learners = ["mine:G(name=UCB1)"]', 'learners = ["mine:G(label=z)"]', 'agent = "mine:G(name=Softmax)"']
)
def test_a_setting_in_a_short_form_cannot_replace_the_name_or_label(tmp_path, line):
    (tmp_path / "a.toml").write_text(f"{line}\n{GRID}")
    with pytest.raises(ValueError, match="mine:G cannot be given a setting called"):
        run(tmp_path / "a.toml")


def test_results_too_large_for_memory_are_refused(tmp_path):
    with pytest.raises(ValueError, match="holding the results needs about"):
        run(write(tmp_path, tables=f"[sweep]\nlearners.c = {SIXTY}", episodes=10_000, seeds=10**6))


def test_text_in_another_encoding_is_refused(tmp_path, capsys):
    (tmp_path / "a.toml").write_text(GRID, encoding="utf-16")
    assert main(["run", str(tmp_path / "a.toml"), "--dry-run"]) == 2
    assert "save it as UTF-8" in capsys.readouterr().err
