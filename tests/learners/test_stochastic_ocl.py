import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import linprog

import nconf_jax as nc
from tests import cases
from tests.cases import name_of, simulate
from tests.learners import replays

ROUNDING = 1e-4  # of a float32 index, in the units of these problems
SOFTMAX, EPSILON_GREEDY = nc.agents.Softmax(0.3), nc.agents.EpsilonGreedy(0.1)


def recorded(problem, episodes, *, bonus="kl", agent=EPSILON_GREEDY, **options):
    return simulate(problem, nc.StochasticOCL(bonus=bonus), episodes, agent=agent, record=["index"], **options)


@pytest.mark.parametrize("agent", [SOFTMAX, EPSILON_GREEDY], ids=name_of)
@pytest.mark.parametrize("make", [cases.plain, cases.rich], ids=name_of)
def test_the_index_covers_the_value(make, agent):
    episodes = np.geomspace(1, 1000, 30).round()
    for problem in map(make, range(3)):
        results = recorded(problem, 1000, agent=agent, seeds=4, record_episodes=episodes)
        slack = results["index"] - results["value"]
        assert (slack >= -ROUNDING).all()
        assert slack.isel(episode=-1).mean() < slack.isel(episode=0).mean()


def best_within_intervals(problem, counts, config, level):
    """Backward induction with a linear program in every cell, for `counts[H, S, A]`."""
    visits = counts.sum(-1, keepdims=True)
    share, budget = counts / np.maximum(visits, 1), level / np.maximum(visits, 1)
    high = np.where(visits > 0, replays.kl_bound(share, budget), 1) * problem.available
    bounds = np.stack([1 - replays.kl_bound(1 - share, budget), high], -1)
    values, sums = np.zeros(problem.num_states), np.kron(np.eye(problem.num_states), np.ones(problem.num_actions))
    for step in reversed(range(problem.horizon)):
        q = replays.configurator_reward(problem)[config] + problem.transitions[config] @ values
        policy = linprog(-q.ravel(), A_eq=sums, b_eq=np.ones(len(sums)), bounds=bounds[step].reshape(-1, 2)).x
        values = sums @ (policy * q.ravel())
    return values @ problem.initial


@pytest.mark.parametrize("make", [cases.plain, cases.tied, cases.rich], ids=name_of)
def test_the_index_is_a_linear_program_capped_by_klucb(make):
    problem = make()
    run = recorded(problem, 1030, trajectories=True).squeeze()
    counts, caps = replays.action_counts(problem, run), replays.klucb_indices(problem, run)
    assert (run["index"].values <= caps + ROUNDING).all()
    assert_allclose(run["index"].values[np.arange(1030), run["choice"]], run["index"].max("config"), atol=ROUNDING)
    uncapped = 0
    for k, rounded_up in [(1, 2), (40, 64), (511, 512), (512, 1024), (1030, 2048)]:
        level = np.log(2 * problem.available.size * problem.horizon * rounded_up)
        planned = [best_within_intervals(problem, seen, config, level) for config, seen in enumerate(counts[k - 1])]
        assert_allclose(run["index"][k - 1], np.minimum(planned, caps[k - 1]), atol=ROUNDING)
        uncapped += (np.isfinite(caps[k - 1]) & (planned < caps[k - 1])).sum()
    assert uncapped > 0


def test_the_cap_binds_when_returns_say_more_than_actions():
    reward = np.zeros((5, 19, 3))
    reward[:, :, 0] = 1
    avoids_the_first = np.tile([-2, 1, 1], (19, 1))
    problem = cases.rich(configurator_reward=reward, agent_reward=avoids_the_first, available=None)
    run = recorded(problem, 100, trajectories=True).squeeze()
    assert_allclose(run["index"][-1], replays.klucb_indices(problem, run)[-1], atol=ROUNDING)


def pooled_indices(problem, counts, episodes):
    """For `counts[K, M, H, S, A]`."""
    visits, uniform = counts.sum(-1) + 2, problem.available / problem.available.sum(1, keepdims=True)
    policy = (counts + 2 * uniform) / visits[..., None]
    values, variances = np.zeros(visits[:, :, 0].shape), np.zeros(visits.shape)
    for step in reversed(range(problem.horizon)):
        q = replays.configurator_reward(problem) + np.einsum("msat,kmt->kmsa", problem.transitions, values)
        values = (policy[:, :, step] * q).sum(-1)
        variances[:, :, step] = (policy[:, :, step] * (q - values[..., None]) ** 2).sum(-1)
    here, total = np.broadcast_to(problem.initial, values.shape), 0
    for step in range(problem.horizon):
        total += (here**2 * variances[:, :, step] / visits[:, :, step]).sum(-1)
        here = np.einsum("kms,kmsa,msat->kmt", here, policy[:, :, step], problem.transitions)
    return values @ problem.initial + np.sqrt(2 * np.log(episodes)[:, None] * total)


@pytest.mark.parametrize("make", [cases.plain, cases.rich], ids=name_of)
def test_the_pooled_index(make):
    problem = make()
    run = recorded(problem, 200, bonus="pooled", trajectories=True).squeeze()
    indices = pooled_indices(problem, replays.action_counts(problem, run), run["episode"].values)
    assert_allclose(run["index"], indices, atol=ROUNDING)
    assert_allclose(indices[np.arange(200), run["choice"]], indices.max(1), atol=ROUNDING)


def test_it_beats_the_bandits_that_it_is_meant_to():
    learners = {"kl": nc.StochasticOCL(), "pooled": nc.StochasticOCL(bonus="pooled"), "KLUCB": nc.KLUCB()}
    runs = [simulate(cases.plain(seed), learners, 2000, 4, agent=EPSILON_GREEDY) for seed in range(3)]
    kl, pooled, bandit = sum(run["regret"].values[..., -1].mean(1) for run in runs)
    assert kl < 1.1 * bandit
    assert pooled < bandit / 3
