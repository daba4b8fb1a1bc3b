"""`simulate`: learners against an agent, over many seeds."""

import json
import math
import threading
from collections.abc import Iterable
from typing import Any

import jax
import numpy as np
import xarray as xr
from tqdm import tqdm

from nconf_jax import __version__, arguments, checks, results
from nconf_jax.agents import Agent, BestResponse
from nconf_jax.engine import replay, tiles
from nconf_jax.engine.job import Job, Stage
from nconf_jax.engine.tally import Ledger
from nconf_jax.engine.world import World
from nconf_jax.learners.contract import View, feedback_of
from nconf_jax.problem import Problem
from nconf_jax.solution import solve

ALGORITHM_VERSION = 2  # raise it whenever a seed's choices change, so that stored work is not reused


def simulate(
    problem: Problem,
    learners: arguments.Learners,
    episodes: int,
    seeds: int | Iterable[int] = 1,
    *,
    agent: Agent | None = None,
    reward_noise: float | str = 0.1,
    trajectories: bool = False,
    record: Iterable[str] = (),
    record_episodes: Iterable[int] | None = None,
    shortcuts: bool = True,
    progress: bool = True,
) -> xr.Dataset:
    """Run each learner for `episodes` episodes on every seed. docs/interface.md describes the dataset.

    Args:
        learners: one learner, a list (labelled by class name), or a mapping from labels to learners.
        seeds: a count, or the seed numbers. A seed's run is the same alone and in any batch.
        agent: by default `BestResponse(ties="pessimistic")`.
        reward_noise: the deviation of Gaussian noise on reward feedback, in the user's units, or "bernoulli".
        trajectories: also keep the states, actions and observed rewards of the recorded episodes.
        record: also keep these of a learner's `inspect` entries, as they stood before each recorded episode.
        record_episodes: which episodes to record. By default all, up to 10,000, and a thinned set beyond.
        shortcuts: False computes every index in every episode, and makes the same choices.
        progress: show a bar once the run has taken two seconds.

    >>> import nconf_jax as nc
    >>> run = simulate(nc.domains.gridworld(3, slip=0), nc.AfOCL(), episodes=100, seeds=4)
    >>> round(float(run["regret"].sel(learner="AfOCL", episode=100).mean()), 1)
    3.0
    """
    simulation = Simulation(
        problem, learners, episodes, seeds, agent, reward_noise, trajectories, record, record_episodes, shortcuts
    )
    advice = "use fewer seeds, or name fewer record_episodes"
    checks.require_memory("this simulation", simulation.bytes_needed, advice)
    ledger = simulation.blank_ledger()
    total, lock = len(simulation.jobs) * len(simulation.seeds) * simulation.episodes, threading.Lock()
    with tqdm(total=total, unit=" episodes", unit_scale=True, delay=2, leave=False, disable=not progress) as bar:

        def report(played: int) -> None:
            with lock:
                bar.update(played)

        for row, job in enumerate(simulation.jobs):
            bar.set_description(job.label, refresh=False)
            job.run(simulation.seeds, ledger.rows(row), report)
    return simulation.dataset(ledger)


class Simulation:
    """A checked request to `simulate`: its jobs, what they need, and the dataset that their ledger becomes."""

    def __init__(
        self,
        problem: Problem,
        learners: arguments.Learners,
        episodes: int,
        seeds: int | Iterable[int],
        agent: Agent | None,
        reward_noise: float | str,
        trajectories: bool = False,
        record: Iterable[str] = (),
        record_episodes: Iterable[int] | None = None,
        shortcuts: bool = True,
    ) -> None:
        self.learners = arguments.labelled(learners)
        self.seeds = arguments.seed_numbers(seeds)
        self.reward_noise = arguments.noise(reward_noise)
        self.trajectories = checks.flag("trajectories", trajectories)
        self.problem, self.agent = problem, BestResponse() if agent is None else agent
        self.truth = solve(problem, self.agent)
        self.episodes = arguments.episode_count(episodes, problem.horizon)
        recorded = arguments.recorded_episodes(self.episodes, record_episodes)

        checks.require_memory("tabulating this problem", _table_bytes(problem), "use a smaller problem")
        world = World.of(problem, self.truth, self.reward_noise)
        names, shortcuts = arguments.record_names(record), checks.flag("shortcuts", shortcuts)
        view = View.of(problem, float(world.noise))
        self.stage = Stage(view, world, self.truth.gaps, recorded, names, shortcuts, tiles.devices())
        self.jobs = [Job(self.stage, label, learner) for label, learner in self.learners.items()]
        self.inspected = self._inspected_shapes()

    def _inspected_shapes(self) -> dict[str, jax.ShapeDtypeStruct]:
        shapes: dict[str, jax.ShapeDtypeStruct] = {}
        for job in self.jobs:
            for name in job.inspected:
                if shapes.setdefault(name, job.offers[name]).shape != job.offers[name].shape:
                    raise ValueError(f"record holds {name!r}, which the learners show in different shapes")
        for name in self.stage.record:
            if name not in shapes:
                offered = ", ".join(sorted({name for job in self.jobs for name in job.offers})) or "nothing"
                raise ValueError(f"record holds {name!r}, which no learner shows; they show {offered}")
            if name in results.RESERVED:
                raise ValueError(f"record holds {name!r}, which is already a name in the results")
        return shapes

    @property
    def bytes_needed(self) -> int:
        """An estimate of the memory that running it takes."""
        per_episode = 12 + 24 * self.problem.horizon * self.trajectories
        per_episode += sum(shape.size * (1 if shape.dtype == bool else 20) for shape in self.inspected.values())
        per_seed = len(self.stage.recorded) * per_episode + 8 * self.problem.num_configs + 16
        return len(self.jobs) * len(self.seeds) * per_seed + max(job.working_bytes for job in self.jobs)

    def blank_ledger(self) -> Ledger:
        """A ledger with a leading axis for the learners. What a learner does not show stays NaN, or False."""
        runs = (len(self.jobs), len(self.seeds))
        episodes = (*runs, len(self.stage.recorded))
        return Ledger(
            regret=np.empty(episodes, np.float64),
            choice=np.empty(episodes, np.int32),
            plays=np.zeros((*runs, self.problem.num_configs), np.int64),
            last_wrong_episode=np.zeros(runs, np.int64),
            contradictions=np.zeros(runs, np.int64),
            inspected={
                name: np.full(episodes + shape.shape, False if shape.dtype == bool else np.nan)
                for name, shape in self.inspected.items()
            },
        )

    def arrays(self, ledger: Ledger) -> dict[str, Any]:
        """The variables of the results that follow from a full `ledger`, or from some of its rows."""
        arrays = ledger._asdict()
        del arrays["inspected"]
        arrays |= {"value": self.truth.values, "gap": self.truth.gaps, "agent_value": self.truth.agent_values}
        arrays["agent_return"] = (ledger.plays * self.truth.agent_values).sum(-1) / self.episodes
        if self.truth.agent_gain is not None:
            arrays |= {"agent_gain": self.truth.agent_gain, "configurator_loss": self.truth.configurator_loss}
        return arrays

    def dataset(self, ledger: Ledger) -> xr.Dataset:
        arrays = self.arrays(ledger)
        if self.trajectories:
            arrays |= self._trajectories(ledger.choice)
        coords = {"learner": list(self.learners), "seed": self.seeds, "episode": self.stage.recorded}
        return results.assemble(self.problem, arrays, ledger.inspected, coords, self._attributes())

    def _trajectories(self, choice: np.ndarray) -> dict[str, np.ndarray]:
        shape = (*choice.shape, self.problem.horizon)
        states, actions = np.empty(shape, np.int32), np.empty(shape, np.int32)
        rewarded = [feedback_of(learner) == "reward" for learner in self.learners.values()]
        rewards = np.full(shape if any(rewarded) else 0, np.nan, np.float32)
        for row, sees_rewards in enumerate(rewarded):
            out = {"states": states[row], "actions": actions[row]} | (
                {"agent_rewards": rewards[row]} if sees_rewards else {}
            )
            replay.replay(self.stage.world, self.seeds, self.stage.recorded, choice[row], out)
        observed = {"observed_reward": self.problem.agent_scale.restore(rewards)} if any(rewarded) else {}
        return {"state": states, "action": actions, **observed}

    def _attributes(self) -> dict[str, Any]:
        return {
            "episodes": self.episodes,
            "reward_noise": self.reward_noise,
            "agent": repr(self.agent),
            "learners": json.dumps({label: repr(learner) for label, learner in self.learners.items()}),
            "shortcuts": int(self.stage.shortcuts),
            "problem": repr(self.problem),
            "problem_hash": self.problem.fingerprint,
            **self.provenance,
        }

    @property
    def provenance(self) -> dict[str, Any]:
        """The software and hardware that run it."""
        return {
            "algorithm_version": ALGORITHM_VERSION,
            "generator": "threefry2x32",
            "nconf_jax_version": __version__,
            "jax_version": jax.__version__,
            "device": f"{len(self.stage.devices)} x {self.stage.devices[0].device_kind}",
        }


def _table_bytes(problem: Problem) -> int:
    """The packed model and the alias table, both padded, and their copies on the device."""
    padded = 2 ** math.ceil(math.log2(max(16, problem.num_states)))
    return 16 * problem.num_configs * problem.available.size * padded
