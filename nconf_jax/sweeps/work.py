"""A spell of work on one job. It touches no file, so it is the same here and on a worker."""

import dataclasses
import functools
import threading
import time
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from nconf_jax import arguments, checks, results, simulation
from nconf_jax.engine import snapshot
from nconf_jax.engine.job import Job, Tile
from nconf_jax.engine.tally import Ledger
from nconf_jax.problem import Problem
from nconf_jax.simulation import Simulation
from nconf_jax.sweeps.parts import Part
from nconf_jax.sweeps.pieces import Piece, seeds_of


@dataclasses.dataclass(frozen=True)
class Request:
    """`simulate`'s arguments for one learner, but for the problem and the seeds."""

    label: str
    learner: Part
    agent: Part
    reward_noise: float | str
    episodes: int
    record_episodes: tuple[int, ...] | None
    algorithm_version: int

    @property
    def recorded(self) -> np.ndarray:
        return _recorded(self.episodes, self.record_episodes)

    def simulation(self, problem: Problem, seeds: Iterable[int]) -> Simulation:
        if self.algorithm_version != simulation.ALGORITHM_VERSION:
            raise ValueError("a worker has other algorithms than the client; install one version of nconf_jax on both")
        learner, agent = {self.label: self.learner.get()}, self.agent.get()
        return Simulation(
            problem, learner, self.episodes, seeds, agent, self.reward_noise, record_episodes=self.record_episodes
        )


_recorded = functools.lru_cache(arguments.recorded_episodes)


class Outcome(NamedTuple):
    advanced: list[Piece]
    untouched: list[Piece]


@dataclasses.dataclass(frozen=True)
class Order:
    """Pieces to advance for about `seconds`."""

    key: str
    problem: Problem
    request: Request
    pieces: list[Piece]
    seconds: float

    def carry_out(self) -> Outcome:
        run = self.request.simulation(self.problem, seeds_of(self.pieces))
        checks.require_memory("this job", run.bytes_needed, "use fewer seeds, or name fewer record_episodes")
        (job,), ledger = run.jobs, run.blank_ledger().rows(0)
        parts = _tile_sized(job, self.pieces)
        ends = np.cumsum([len(part.seeds) for part in parts])
        finished, untouched, paused = np.zeros(len(run.seeds), bool), dict(enumerate(parts)), []
        deadline = time.monotonic() + self.seconds

        def work(number: int, stop: threading.Event) -> None:
            if number >= job.threads and time.monotonic() > deadline:
                return
            part = untouched.pop(number)
            rows = slice(ends[number] - len(part.seeds), ends[number])
            tile = Tile(job, part.seeds, ledger.rows(rows))
            if part.played:
                snapshot.restore(tile, part.played, part.rows)
            while not (tile.finished or stop.is_set()):
                tile.advance()
                if time.monotonic() > deadline:
                    break
            finished[rows] = tile.finished
            if not tile.finished:
                paused.append(Piece(part.seeds, tile.tally.played, snapshot.take(tile)))

        job.for_each(range(len(parts)), work)
        done = [_results(run, ledger).only(finished)] if finished.any() else []
        return Outcome(done + paused, list(untouched.values()))


def _tile_sized(job: Job, pieces: list[Piece]) -> list[Piece]:
    """A piece that fits a tile stays whole unless a thread would be idle, or each pause would leave tiles emptier."""

    def parts(piece: Piece) -> list[Piece]:
        capacity = job.width * len(job.stage.devices)
        if piece.played or (len(piece.seeds) <= capacity and len(pieces) >= job.threads):
            return piece.split(capacity)
        return [piece.only(rows) for rows in job.split(len(piece.seeds))]

    return [part for piece in pieces for part in parts(piece)]


def _results(run: Simulation, ledger: Ledger) -> Piece:
    arrays = run.arrays(ledger)
    rows = {name: array for name, array in arrays.items() if "seed" in results.SCHEMA[name][0]}
    truth = {name: np.asarray(array) for name, array in arrays.items() if name not in rows}
    return Piece(run.seeds, run.episodes, rows, truth, run.provenance)
