"""One learner on one problem: the host's loop over tiles of seeds and blocks of episodes."""

import dataclasses
import math
import threading
import time
from collections.abc import Callable, Iterable
from concurrent import futures
from typing import Any, TypeVar

import jax
import numpy as np

from nconf_jax import native
from nconf_jax.engine import loop, tiles
from nconf_jax.engine.settings import Settings, own
from nconf_jax.engine.tally import Ledger, Tally
from nconf_jax.engine.tiles import Mode
from nconf_jax.engine.world import World
from nconf_jax.learners.contract import NAN_HINT, Learner, View

T = TypeVar("T")

SECONDS_PER_CALL = 0.1  # compiled code cannot be interrupted, so this is how long Ctrl-C takes

_start, _inspect = jax.jit(loop.start), jax.jit(loop.inspect)  # for their shapes, which JAX then remembers


@dataclasses.dataclass(frozen=True)
class Stage:
    """What the jobs of one simulation share."""

    view: View
    world: World
    gaps: np.ndarray  # float64[M]
    recorded: np.ndarray  # int64[E], ascending; the last is the number of episodes
    record: tuple[str, ...]  # the names to keep from `inspect`
    shortcuts: bool
    devices: tuple[Any, ...]


class Job:
    """A learner, sized for a stage. Nothing is compiled until a tile starts."""

    def __init__(self, stage: Stage, label: str, learner: Learner) -> None:
        self.stage, self.label = stage, label
        device = stage.devices[0]
        self.mode = Mode.of(learner, device)
        view = dataclasses.replace(stage.view, batched=self.mode is not Mode.ONE_BY_ONE)
        traced = own(learner, "traced", ())
        # Under vmap, what does not depend on the seed is computed once unaided.
        self.same_start = stage.shortcuts and self.mode is Mode.ONE_BY_ONE and own(learner, "same_start", False)
        self.common_state = None
        if stage.shortcuts and (shortcut := own(learner, "shortcut")):
            learner = shortcut(view)
        # A settled learner's choices stop changing, but what `inspect` shows does not.
        self.setup = loop.Setup(Settings.of(learner, traced), view, stage.world, np.bool_(not stage.record))  # type: ignore[arg-type]
        self.counts_contradictions = hasattr(learner, "contradictions") and not stage.world.deterministic

        run = _start.eval_shape(self.setup, (np.uint32(0), np.False_))
        self.offers = _inspect.eval_shape(self.setup, run) if stage.record and hasattr(learner, "inspect") else {}
        self.inspected = [name for name in stage.record if name in self.offers]
        plans = 16 * view.num_configs * view.packed.available.size if self.mode is Mode.BATCHED else 0
        held = sum(leaf.size * leaf.dtype.itemsize for leaf in jax.tree.leaves((run, self.offers)))
        per_seed = 4 * loop.BLOCK + plans + held
        self.width = tiles.width(per_seed, device, self.mode)
        self.threads = max(1, native.cores() // len(stage.devices)) if device.platform == "cpu" else 1
        self.working_bytes = 4 * per_seed * self.width * len(stage.devices) * self.threads
        self.opening_length = 8  # of a tile's first call; later tiles learn it from earlier ones

    def split(self, seeds: int) -> list[slice]:
        """The seeds of each tile: as even as they can be, with work for every thread."""
        rounds = math.ceil(seeds / (self.width * len(self.stage.devices) * self.threads))
        size = math.ceil(seeds / (rounds * self.threads))
        return [slice(first, first + size) for first in range(0, seeds, size)]

    def run(self, seeds: np.ndarray, ledger: Ledger, report: Callable[[int], Any]) -> None:
        """Fill `ledger` for `seeds`, telling `report` of each batch of seed-episodes played."""

        def work(rows: slice, stop: threading.Event) -> None:
            tile = Tile(self, seeds[rows], ledger.rows(rows))
            while not (tile.finished or stop.is_set()):
                report(tile.advance())

        self.for_each(self.split(len(seeds)), work)

    def for_each(self, parts: Iterable[T], work: Callable[[T, threading.Event], None]) -> None:
        """Ready the devices, and run `work` on every part. Its event is set once one fails or the user interrupts."""
        self.setup = tiles.share(self.setup, self.stage.devices)
        if self.same_start:
            self.common_state = tiles.compiled_for_all(loop.init, self.stage.devices)(self.setup, np.uint32(0))
        stop, pool = threading.Event(), futures.ThreadPoolExecutor(self.threads, "nconf-jax")
        try:
            for task in futures.as_completed([pool.submit(work, part, stop) for part in parts]):
                task.result()
        finally:
            stop.set()
            pool.shutdown(cancel_futures=True)


class Tile:
    """Some seeds of a job, part-way through their episodes."""

    def __init__(self, job: Job, seeds: np.ndarray, ledger: Ledger) -> None:
        self.job, self.seeds, self.length = job, seeds, job.opening_length
        self.timed_episodes, self.timed_seconds = 0, 0.0
        self.tally = Tally(ledger, job.stage.gaps, job.stage.recorded)
        devices = len(job.stage.devices)
        slot, device = np.divmod(np.arange(len(seeds)), devices)
        self.lanes = device * job.width + slot
        numbers, padding = np.zeros(devices * job.width, np.uint32), np.ones(devices * job.width, bool)
        numbers[self.lanes], padding[self.lanes] = seeds, False
        self.used = np.int32(slot[-1] + 1)
        self.runs = self._call(loop.start, (numbers, padding), job.common_state)

    @property
    def finished(self) -> bool:
        return bool(self.tally.played == self.job.stage.recorded[-1])

    def advance(self) -> int:
        """Play for about `SECONDS_PER_CALL`, and return the number of seed-episodes."""
        job, tally, played = self.job, self.tally, self.tally.played
        count = min(self.length, loop.BLOCK - played % loop.BLOCK, self._pause() - played)
        began = time.perf_counter()
        self.runs, *outcome = self._call(loop.advance, self.runs, np.int32(played), np.int32(count), consumes=True)
        choices, done, settled = (np.asarray(array) for array in (*outcome, self.runs.settled))
        self._set_pace(count, time.perf_counter() - began)

        choices = choices[self.lanes, : done.max()]
        self._refuse_bad(choices)
        tally.add(choices)
        if settled[self.lanes].all():
            tally.finish_with(choices[:, -1])
        if self.finished and job.counts_contradictions:
            tally.ledger.contradictions[:] = np.asarray(self._call(loop.contradictions, self.runs))[self.lanes]
        return len(self.seeds) * (tally.played - played)

    def _call(self, function: Callable[..., Any], own: Any, *shared: Any, consumes: bool = False) -> Any:
        compiled = tiles.compiled(function, self.job.stage.devices, self.job.mode, consumes=consumes)
        return compiled(self.job.setup, own, self.used, *shared)

    def _set_pace(self, count: int, seconds: float) -> None:
        """Size the next call from one of `count` episodes, and later tiles' first calls from this tile's opening."""
        self.length = max(1, int(count * SECONDS_PER_CALL / seconds))
        opening = self.timed_episodes == self.tally.played < loop.BLOCK  # not so in a tile that was restored
        self.timed_episodes, self.timed_seconds = self.timed_episodes + count, self.timed_seconds + seconds
        if opening:
            seconds_if_full = self.timed_seconds * self.job.width / self.used
            self.job.opening_length = max(1, int(self.timed_episodes * SECONDS_PER_CALL / seconds_if_full))

    def _pause(self) -> int:
        """Inspect the learner if the coming episode is recorded. Returns the episode after which to stop next."""
        recorded, column = self.job.stage.recorded, self.tally.next_column
        if self.job.inspected and recorded[column] == self.tally.played + 1:
            shown = self._call(loop.inspect, self.runs)
            for name in self.job.inspected:
                self.tally.ledger.inspected[name][:, column] = np.asarray(shown[name])[self.lanes]
            column += 1
        return int(recorded[column] - 1 if self.job.inspected and column < len(recorded) else recorded[-1])

    def _refuse_bad(self, choices: np.ndarray) -> None:
        configs = len(self.job.stage.gaps)
        if choices.min() < 0 or choices.max() >= configs:
            episode, row = np.argwhere(((choices < 0) | (choices >= configs)).T)[0]
            hint = NAN_HINT if choices[row, episode] == configs else ""
            raise ValueError(
                f"{self.job.label} chose configuration {choices[row, episode]} in episode "
                f"{self.tally.played + episode + 1} of seed {self.seeds[row]}, "
                f"but they run from 0 to {configs - 1}{hint}"
            )
