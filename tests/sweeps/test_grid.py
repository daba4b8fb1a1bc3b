"""Every cell of a sweep's results is what `simulate` gives for its settings."""

import itertools
import tracemalloc

import jax
import numpy as np
import pandas as pd
import pytest
import xarray as xr

import nconf_jax as nc
from tests.sweeps.small import assert_holds, problem, run, write, write_own_learner


def test_a_file_without_a_sweep_is_one_simulation(tmp_path):
    results = run(write(tmp_path, "reward_noise = 0.3", learners='["UCB1(c=1)", "RfOCL"]', seeds=[7, 2]))
    expected = nc.simulate(problem(), {"UCB1(c=1)": nc.UCB1(c=1), "RfOCL": nc.RfOCL()}, 40, [7, 2], reward_noise=0.3)
    xr.testing.assert_equal(results, expected)
    assert dict(results.dtypes) == dict(expected.dtypes)
    assert results.attrs["problem_hash"] == problem().fingerprint
    xr.testing.assert_identical(nc.load(tmp_path / "out/results.nc"), results)


def test_sizes_instances_and_episodes_are_padded_with_nan(tmp_path):
    sweep = "[sweep]\nproblem.num_configs = [3, 4]\nproblem.seed = [5, 0]\nepisodes = [20, 4e1]"
    results = run(write(tmp_path, tables=sweep), figure=True)
    assert results["regret"].dims == ("num_configs", "instance", "episodes", "learner", "seed", "episode")
    summary = pd.read_csv(tmp_path / "out/summary.csv", index_col=["num_configs", "instance", "episodes"])
    assert len(summary) == 8
    for size, instance, episodes in itertools.product([3, 4], [5, 0], [20, 40]):
        expected = nc.simulate(problem(size, instance), nc.UCB1(), episodes, 3)
        assert_holds(results.sel(num_configs=size, instance=instance, episodes=episodes), expected)
        row = nc.summarize(expected).iloc[0]
        np.testing.assert_allclose(summary.loc[size, instance, episodes][row.index].astype(float), row)
    assert results[["plays", "value", "gap"]].sel(num_configs=3, config=3).to_dataarray().isnull().all()
    assert results[["regret", "choice"]].sel(episodes=20, episode=slice(21, None)).to_dataarray().isnull().all()
    assert (tmp_path / "out/regret.png").read_bytes().startswith(b"\x89PNG")


def test_agents_by_name_take_the_settings_that_they_have(tmp_path, played):
    sweep = '[sweep]\nagent.name = ["deceptive", "EpsilonGreedy"]\nagent.epsilon = [0.1, 0.5]'
    results = run(write(tmp_path, tables=sweep))
    assert sum(played) == 3 * 40 * 3  # Deceptive has no epsilon, so it runs once
    for epsilon in (0.1, 0.5):
        for agent in (nc.agents.Deceptive(), nc.agents.EpsilonGreedy(epsilon)):
            expected = nc.simulate(problem(), nc.UCB1(), 40, 3, agent=agent)
            assert_holds(results.sel(agent=type(agent).__name__, epsilon=epsilon), expected)
    assert results["agent_gain"].sel(agent="EpsilonGreedy").isnull().all()


def test_learner_settings_go_to_those_that_leave_them_open(tmp_path):
    tables = """
        [[learners]]
        name = "UCB1"
        [[learners]]
        name = "UCB1"
        label = "tuned"
        c = 0.5
        [[learners]]
        name = "RfOCL"
        cap_with_ucb = true
        [sweep]
        learners.c = [0, 2]
        learners.RfOCL.sigma = [0.01, 1]
        reward_noise = [0, 0.5]
    """
    results = run(write(tmp_path, tables=tables, learners=None))
    for c, sigma, noise in itertools.product([0, 2], [0.01, 1], [0, 0.5]):
        learners = {
            "UCB1": nc.UCB1(c=c),
            "tuned": nc.UCB1(c=0.5),
            "RfOCL": nc.RfOCL(cap_with_ucb=True, c=c, sigma=sigma),
        }
        expected = nc.simulate(problem(), learners, 40, 3, reward_noise=noise)
        assert_holds(results.sel(c=c, sigma=sigma, reward_noise=noise), expected)


def test_values_of_mixed_kinds_are_labelled_with_text(tmp_path):
    results = run(write(tmp_path, tables='[sweep]\nreward_noise = [0.1, "Bernoulli"]'))
    assert nc.load(tmp_path / "out/results.nc")["reward_noise"].values.tolist() == ["0.1", "bernoulli"]
    expected = nc.simulate(problem(), nc.UCB1(), 40, 3, reward_noise="bernoulli")
    assert_holds(results.sel(reward_noise="bernoulli"), expected)


def test_keys_with_one_last_name_get_dimensions_of_their_own(tmp_path):
    sweep = '[sweep]\nlearners.UCB1.c = [1, 2]\nlearners."UCB1(c=3)".c = [4]'
    results = run(write(tmp_path, tables=sweep, learners='["UCB1", "UCB1(c=3)"]'))
    assert results["regret"].dims[:2] == ("UCB1_c", "UCB1_c_3_c")


@pytest.mark.parametrize("name", ["gap", "config", "step", "share_best"])
def test_a_dimension_never_takes_a_name_from_the_results(tmp_path, name):
    (tmp_path / "shops.py").write_text(
        f"from nconf_jax.domains import dense_random\ndef shop({name}):\n    return dense_random(3, 4, 2, 3, {name})"
    )
    path = tmp_path / "study.toml"
    path.write_text(f'problem.domain = "shops:shop"\nsweep.problem.{name} = [0, 1]')
    results = run(path, changes={"episodes": 40, "seeds": 3, "learners": ["UCB1"]})
    assert_holds(results.sel({f"problem_{name}": 1}), nc.simulate(problem(seed=1), nc.UCB1(), 40, 3))


def test_files_are_relative_to_the_experiment_and_can_be_swept(tmp_path):
    folder = tmp_path / "études et essais"
    for seed in (0, 1):
        problem(seed=seed).save(folder / f"café {seed}.npz")
    np.save(folder / "policy.npy", np.full((4, 2), 0.5))
    (folder / "a.toml").write_text(
        'episodes = 40\nseeds = 3\nlearners = ["UCB1"]\nagent = {name = "FixedPolicy", table = "policy.npy"}\n'
        'sweep.problem.file = ["café 0.npz", "café 1.npz"]',
        encoding="utf-8",
    )
    expected = nc.simulate(problem(seed=1), nc.UCB1(), 40, 3, agent=nc.agents.FixedPolicy(np.full((4, 2), 0.5)))
    assert_holds(run(folder / "a.toml").sel(file="café 1.npz"), expected)


def test_named_episodes_are_cut_to_each_length(tmp_path):
    results = run(write(tmp_path, "record_episodes = [5, 30]", "[sweep]\nepisodes = [20, 40]"))
    assert results["episode"].values.tolist() == [5, 20, 30, 40]
    assert_holds(results.sel(episodes=40), nc.simulate(problem(), nc.UCB1(), 40, 3, record_episodes=[5, 30]))


def test_changes_replace_fixed_and_swept_values(tmp_path):
    tables = '[[learners]]\nname = "UCB1"\nlabel = "tuned"\nc = 0.5\n[sweep]\nproblem.num_configs = [7, 8]'
    changes = {"seeds": 2, "problem.num_configs": 3, "learners": ["tuned", "RfOCL"]}
    results = run(write(tmp_path, tables=tables, learners=None), changes=changes)
    xr.testing.assert_equal(results, nc.simulate(problem(), {"tuned": nc.UCB1(c=0.5), "RfOCL": nc.RfOCL()}, 40, 2))


@pytest.mark.parametrize("chosen", [["Dice", "ucb1"], ["Dice,", "UCB1"], "Dice, UCB1"], ids=str)
def test_learners_picked_from_the_file_keep_their_settings_and_sweeps(tmp_path, chosen):
    write_own_learner(tmp_path)
    learners = '[{name = "UCB1", c = 0.01}, {name = "dice:Dice"}, "RfOCL"]'
    path = write(tmp_path, tables="[sweep]\nlearners.RfOCL.sigma = [1, 2]\nlearners.Dice.low = [2]", learners=learners)
    results = run(path, changes={"learners": chosen})
    assert results["regret"].dims == ("low", "learner", "seed", "episode")
    assert (results["choice"].sel(learner="Dice") == 2).all()
    assert_holds(results.sel(low=2), nc.simulate(problem(), nc.UCB1(c=0.01), 40, 3))


def test_labels_that_differ_only_in_case_pick_their_own_learner(tmp_path):
    path = write(tmp_path, learners='[{name = "UCB1", label = "c", c = 0.01}, {name = "UCB1", label = "C", c = 9}]')
    assert_holds(run(path, changes={"learners": ["c"]}), nc.simulate(problem(), {"c": nc.UCB1(c=0.01)}, 40, 3))


def test_an_own_agent_gets_its_text_as_written(tmp_path):
    (tmp_path / "guests.py").write_text("import nconf_jax as nc\nguest = lambda table: nc.agents.BestResponse(table)")
    results = run(write(tmp_path, 'agent = {name = "guests:guest", table = "first"}'))
    assert_holds(results, nc.simulate(problem(), nc.UCB1(), 40, 3, agent=nc.agents.BestResponse("first")))


@pytest.fixture
def compilations():
    events = []

    def listen(event, *_, **__):
        if event.endswith("backend_compile_duration"):
            events.append(event)

    jax.monitoring.register_event_duration_secs_listener(listen)
    yield events
    jax.monitoring.unregister_event_duration_listener(listen)


def test_a_sweep_compiles_once_for_each_shape(tmp_path, compilations):
    nc.simulate(problem(num_configs=13, seed=9), nc.UCB1(), 40)
    for_the_shape = len(compilations)
    path = write(tmp_path, tables="[sweep]\nproblem.seed = [0, 1]\nlearners.c = [1, 2]\nreward_noise = [0, 1]")
    run(path, changes={"problem.num_configs": 13}, save_every=0)
    assert len(compilations) == for_the_shape > 0


def test_memory_grows_only_by_the_results(tmp_path):
    def peak_beyond_results(instances):
        path = write(tmp_path, tables=f"[sweep]\nproblem.seed = {list(range(instances))}", episodes=2000, seeds=32)
        tracemalloc.start()
        try:
            results = run(path, f"out{instances}")
            compressed = (tmp_path / f"out{instances}/results.nc").stat().st_size
            return tracemalloc.get_traced_memory()[1] - results.nbytes - compressed
        finally:
            tracemalloc.stop()

    run(write(tmp_path))  # compiles
    one_job = 2000 * 32 * 12
    assert peak_beyond_results(20) < peak_beyond_results(4) + 2 * one_job
