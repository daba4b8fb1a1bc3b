"""Problems and learners that many tests share. Each new shape costs a compilation, so there are few."""

import functools

import numpy as np

import nconf_jax as nc

simulate = functools.partial(nc.simulate, progress=False)


def _rows(random, shape):
    """Distributions over the last axis, about half of whose entries are 0."""
    rows = random.dirichlet(np.full(shape[-1], 0.5), shape[:-1])
    rows[rows < np.median(rows, -1, keepdims=True)] = 0
    return rows / rows.sum(-1, keepdims=True)


def plain_arrays(seed, configs=6, states=5, actions=3, horizon=4):
    """State rewards, neither of them in [0, 1]."""
    random = np.random.default_rng(seed)
    return {
        "transitions": _rows(random, (configs, states, actions, states)),
        "agent_reward": random.uniform(-2, 1, states),
        "configurator_reward": random.uniform(1, 3, states),
        "initial": _rows(random, (states,)),
        "horizon": horizon,
    }


def rich_arrays(seed, configs=5, states=19, actions=3, horizon=5):
    """State-action rewards, a cost per configuration, unavailable actions, and more states than a vector has lanes."""
    random = np.random.default_rng(seed)
    available = random.random((states, actions)) < 0.6
    available[np.arange(states), random.integers(actions, size=states)] = True
    return plain_arrays(seed, configs, states, actions, horizon) | {
        "agent_reward": random.uniform(-2, 1, (states, actions)),
        "configurator_reward": random.uniform(1, 3, (configs, states, actions)),
        "available": available,
        "agent_reward_range": (-2.5, 1),
    }


def plain(seed=0, **changes):
    return nc.Problem.from_arrays(**plain_arrays(seed) | changes)


def rich(seed=0, **changes):
    return nc.Problem.from_arrays(**rich_arrays(seed) | changes)


def tied(seed=0):
    """`plain`'s shape, with whole rewards, two actions alike, and each configuration once more, to within 1e-6."""
    arrays = plain_arrays(seed)
    model = arrays["transitions"][:3]
    model[:, :, 2] = model[:, :, 0]
    blur = np.array([0, 1e-7, 2e-6])[:, None, None, None]
    rewards = {name: arrays[name].round() for name in ("agent_reward", "configurator_reward")}
    return plain(seed, transitions=np.concatenate([model, (1 - blur) * model + blur / 5]), **rewards)


# `native` is not inherited, so these run under vmap, as every learner does on an accelerator.


class BatchedUCB1(nc.UCB1):
    traced = nc.UCB1.traced


class BatchedAfOCL(nc.AfOCL):
    traced, shortcut = nc.AfOCL.traced, nc.AfOCL.shortcut


class BatchedRfOCL(nc.RfOCL):
    traced, shortcut = nc.RfOCL.traced, nc.RfOCL.shortcut


PUBLISHED = (nc.UCB1(), nc.AfOCL(), nc.RfOCL())
BATCHED = (BatchedUCB1(), BatchedAfOCL(), BatchedRfOCL())


def name_of(value):
    """A test's id for a learner, an agent or a function."""
    return getattr(value, "__name__", type(value).__name__) if not isinstance(value, str | int | float) else None
