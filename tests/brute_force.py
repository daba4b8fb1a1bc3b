"""Answers found by listing every policy or every trajectory, with no backward induction."""

import itertools

import numpy as np

import nconf_jax as nc


def tiny_problem(seed, per_action=False):
    """Chances in tenths and rewards in whole numbers, so that ties abound and rounding could break them."""
    random = np.random.default_rng(seed)
    rows = np.array([[1, 0, 0], [0.1, 0.6, 0.3], [0.7, 0, 0.3], [0.1, 0.2, 0.7], [0.3, 0, 0.7]])
    transitions = random.permuted(rows[random.integers(len(rows), size=(4, 3, 2))], axis=-1)
    available = np.ones((3, 2), bool)
    if per_action:
        available[random.integers(3), random.integers(2)] = False
        agent, configurator = random.integers(-1, 1, (3, 2)), random.integers(2, 6, (4, 3, 2))
    else:
        agent, configurator = random.permutation([-1, -1, 2]), random.permutation([2, 3, 7])
    return nc.Problem.from_arrays(transitions, agent, configurator, [0.2, 0.3, 0.5], 3, available=available)


def rewards(problem, config):
    """The agent's and the configurator's, `[2, S, A]`."""
    shape = problem.transitions.shape[:-1]
    both = (problem.agent_reward, problem.configurator_reward)
    return np.stack([np.broadcast_to(r[:, None] if r.ndim == 1 else r, shape)[config] for r in both])


def every_policy(problem, config):
    """All deterministic policies `[N, H, S]` in lexical order, and both returns `[2, N, H, S]` from each cell."""
    options = [np.flatnonzero(row) for row in problem.available] * problem.horizon
    policies = np.array(list(itertools.product(*options))).reshape(-1, problem.horizon, problem.num_states)
    states = np.arange(problem.num_states)
    moves, earned = problem.transitions[config][states, policies], rewards(problem, config)[:, states, policies]
    returns = np.zeros(earned.shape)
    for start in range(problem.horizon):
        reach = np.eye(problem.num_states)
        for step in range(start, problem.horizon):
            returns[:, :, start] += (reach @ earned[:, :, step, :, None])[..., 0]
            reach = reach @ moves[:, step]
    return policies, returns


def best_response(problem, config, ties):
    """The policy `[H, S]`, the agent's value and the configurator's."""
    policies, (own, other) = every_policy(problem, config)
    kept = (own > own.max(0) - 1e-9).all((1, 2))
    liking = {"pessimistic": -1, "optimistic": 1, "first": 0}[ties] * other
    kept &= (liking > liking[kept].max(0) - 1e-9).all((1, 2))
    first = np.flatnonzero(kept)[0]
    return policies[first], own[first, 0] @ problem.initial, other[first, 0] @ problem.initial


def expected_returns(problem, policy):
    """The agent's and the configurator's `[2, M]`, under action probabilities `[M, H, S, A]`."""
    steps = np.arange(problem.horizon)
    cells = list(itertools.product(range(problem.num_states), range(problem.num_actions)))
    totals = np.zeros((2, problem.num_configs))
    for config, path in itertools.product(range(problem.num_configs), itertools.product(cells, repeat=len(steps))):
        s, a = np.array(path).T
        moves = problem.transitions[config, s[:-1], a[:-1], s[1:]]
        chance = problem.initial[s[0]] * policy[config, steps, s, a].prod() * moves.prod()
        totals[:, config] += chance * rewards(problem, config)[:, s, a].sum(1)
    return totals


def inventory():
    """Puterman's inventory problem (Markov Decision Processes, section 3.2): stock s, order a, with s + a <= 3."""
    by_order = [[0, -1, -2, -5], [5, 0, -3], [6, -1], [5]]
    next_stock = np.array([[4, 0, 0, 0], [3, 1, 0, 0], [1, 2, 1, 0], [0, 1, 2, 1]]) / 4
    transitions, reward = np.zeros((4, 4, 4)), np.full((4, 4), np.nan)
    for stock, row in enumerate(by_order):
        transitions[stock, : len(row)], reward[stock, : len(row)] = next_stock[stock:], row
    return transitions, reward, ~np.isnan(reward)


INVENTORY_VALUES, INVENTORY_ORDERS = np.array([67, 129, 194, 227]) / 16, [3, 0, 0, 0]
