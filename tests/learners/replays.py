"""What learners should know after a recorded run, worked out in float64 NumPy."""

import numpy as np
from scipy.special import rel_entr


def kl_bound(mean, budget):
    """The greatest q with kl(mean, q) <= budget, by bisection."""
    mean, budget = np.broadcast_arrays(np.asarray(mean, float), np.asarray(budget, float))
    low, high = mean, np.ones(mean.shape)
    for _ in range(60):
        middle = (low + high) / 2
        inside = rel_entr(mean, middle) + rel_entr(1 - mean, 1 - middle) <= budget
        low, high = np.where(inside, middle, low), np.where(inside, high, middle)
    return low


def history(run):
    """The configurations `[K]`, states `[K, H]` and actions `[K, H]` of one learner and seed."""
    return tuple(run[name].values for name in ("choice", "state", "action"))


def configurator_reward(problem):
    """`[M, S, A]`, in the user's units."""
    reward = problem.configurator_reward
    return np.broadcast_to(reward[:, None] if reward.ndim == 1 else reward, problem.transitions.shape[:3])


def scaled_returns(problem, run):
    """The configurator's, `[K]`, from 0 for H of its least reward to 1 for H of its greatest."""
    (configs, states, actions), reward = history(run), configurator_reward(problem)
    return (reward[configs[:, None], states, actions].mean(1) - reward.min()) / np.ptp(reward)


def klucb_indices(problem, run, c=0):
    """KL-UCB's indices before each episode, `[K, M]`, in the user's units."""
    played, reward = np.eye(problem.num_configs)[run["choice"].values], configurator_reward(problem)
    plays, sums = (terms.cumsum(0) - terms for terms in (played, played * scaled_returns(problem, run)[:, None]))
    log, count = np.log(run["episode"].values)[:, None], np.maximum(plays, 1)
    bound = kl_bound(sums / count, (log + c * np.log(np.maximum(log, 1))) / count)
    return np.where(plays > 0, problem.horizon * (reward.min() + np.ptp(reward) * bound), np.inf)


def action_counts(problem, run):
    """Before each episode, `[K, M, H, S, A]`."""
    configs, states, actions = history(run)
    seen = np.zeros((len(configs), problem.num_configs, problem.horizon, *problem.available.shape))
    seen[np.arange(len(configs))[:, None], configs[:, None], np.arange(problem.horizon), states, actions] = 1
    return seen.cumsum(0) - seen


def extreme_values(problem, plausible, pick):
    """The configurator's values `[..., M]` if `pick`, np.nanmin or np.nanmax, chooses among `[..., M, H, S, A]`."""
    values = np.zeros((*plausible.shape[:-3], problem.num_states))
    for step in reversed(range(problem.horizon)):
        q = configurator_reward(problem) + np.einsum("msat,...mt->...msa", problem.transitions, values)
        values = pick(np.where(plausible[..., step, :, :], q, np.nan), -1)
    return values @ problem.initial
