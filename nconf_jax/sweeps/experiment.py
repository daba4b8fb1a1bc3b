"""An experiment file, checked in full and spelt out as jobs."""

import dataclasses
import difflib
import functools
import hashlib
import json
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from nconf_jax import agents, arguments, catalog, checks, domains, files, learners, own_code, simulation
from nconf_jax.problem import Problem
from nconf_jax.sweeps import axes, document, store
from nconf_jax.sweeps.axes import Axis
from nconf_jax.sweeps.document import Key, place, spelling
from nconf_jax.sweeps.parts import Maker, Part, Recipe, setting_name
from nconf_jax.sweeps.work import Request

MAX_JOBS = 100_000

_NAMING: dict[Key, catalog.Makers] = {("problem", "domain"): domains.BY_NAME, ("agent", "name"): agents.BY_NAME}


class Outline(NamedTuple):
    """What is kept of a problem. A grid's problems need not fit in memory together."""

    recipe: Recipe
    description: str
    fingerprint: str
    num_configs: int
    horizon: int
    config_names: tuple[str, ...] | None

    def build(self) -> Problem:
        problem = self.recipe.make()
        if problem.fingerprint != self.fingerprint:
            raise ValueError("the problem is not what it was at the start; a domain must depend on its settings alone")
        return problem


@dataclasses.dataclass(frozen=True)
class Job:
    """One learner at one point of the grid. It fills several cells if some swept setting does not concern it."""

    name: str
    problem: Outline
    request: Request
    cells: list[tuple[int, ...]]  # an index into each swept dimension, then the learner's

    def explain(self, error: Exception) -> str:
        """One line on an error of this job, with its place in the user's code."""
        return f"{self.name}: {own_code.explain(error)}".splitlines()[0]


class Experiment:
    def __init__(self, path: files.PathLike, changes: Mapping[str, Any]) -> None:
        self.path = Path(path)
        self._outline, self._part = functools.cache(_outline), functools.cache(Part.of)
        with place(path):
            self.document, sweep = document.read(self.path, changes)
            self.seeds = arguments.seed_numbers(self.document.seeds)
            sweep = _checked_sweep(sweep, len(self.document.learners))
            self._learners = self._find_learners()
            with place("problem"):
                self._problems = self._find_problems(sweep)
            with place("agent"):
                self._agents = self._find_makers(("agent", "name"), self.document.agent, sweep)
            swept = []
            for key, values in sweep.items():
                with place(f"sweep {'.'.join(key)}"):
                    swept.append(self._axis(key, values))
            with place("sweep"):
                self.axes = axes.by_dimension(swept)
            self.jobs = self._spell_out()

    @property
    def labels(self) -> list[str]:
        return list(self._learners)

    def settings_as_json(self) -> str:
        """The file as it was run: with its defaults, and after any changes."""
        sweep = {".".join(axis.key): axis.labels.tolist() for axis in self.axes.values()}
        return json.dumps(self.document.model_dump(exclude_none=True) | {"sweep": sweep}, default=str)

    def _find_learners(self) -> dict[str, tuple[Maker, dict[str, Any]]]:
        found = {}
        for number, table in enumerate(self.document.learners, 1):
            with place(f"learners #{number}"):
                if table.name is None:
                    _refuse_nameless(table.settings, "name")
                maker = Maker.named("name", table.name, learners.BY_NAME, self.path.parent)
                label = table.label or maker.name
                if label in found:
                    raise ValueError(f"another learner is labelled {label!r}; give each its own label")
                found[label] = maker, {setting_name(k, [maker], "label"): v for k, v in table.settings.items()}
        return found

    def _find_problems(self, sweep: dict[Key, list[Any]]) -> list[Maker]:
        table = self.document.problem
        paths = sweep.get(("problem", "file"), [] if table.file is None else [table.file])
        if not paths:
            return self._find_makers(("problem", "domain"), table, sweep)
        if table.domain is not None or ("problem", "domain") in sweep:
            raise ValueError("give a domain or a file, not both")
        if table.settings:
            raise ValueError(f"a file has no settings, but is given {', '.join(table.settings)}")
        return [Maker(str(path), _ProblemFile(self.path.parent / str(path))) for path in paths]

    def _find_makers(self, key: tuple[str, str], table: Any, sweep: dict[Key, list[Any]]) -> list[Maker]:
        """The maker that `table` names under `key`, or those that the sweep does."""
        names = sweep.get(key, [getattr(table, key[1])])
        if names == [None]:
            _refuse_nameless(table.settings, *type(table).model_fields)
        makers = [Maker.named(key[1], name, _NAMING[key], self.path.parent) for name in names]
        for written in table.settings:
            setting_name(written, makers)
        return makers

    def _axis(self, key: Key, values: list[Any]) -> Axis:
        match key:
            case ["episodes"]:
                values = [checks.whole_number("each value", value) for value in values]
            case ["reward_noise"]:
                values = [arguments.noise(value) for value in values]
            case ["problem", "domain" | "file"] | ["agent", "name"]:
                makers = self._problems if key[0] == "problem" else self._agents
                return Axis.of(key, makers, [maker.name for maker in makers])
            case ["problem", written]:
                key = "problem", setting_name(written, self._problems, "domain", "file")
            case ["agent", written]:
                key = "agent", setting_name(written, self._agents, "name")
            case ["learners", written]:
                key = "learners", setting_name(written, (maker for maker, _ in self._learners.values()))
                if all(key[1] in own or key[1] not in maker.parameters for maker, own in self._learners.values()):
                    raise ValueError(f"every learner that takes {key[1]} sets its own; remove it from one")
            case ["learners", label, written]:
                label = label if label in self._learners else checks.one_of("the label", label, self._learners)
                key = "learners", label, setting_name(written, [self._learners[label][0]])
            case _:
                raise ValueError(
                    "a swept key must be episodes, reward_noise, problem.SETTING, agent.SETTING, learners.SETTING "
                    "or learners.LABEL.SETTING"
                )
        return Axis.of(key, values, values)

    def _spell_out(self) -> dict[str, Job]:
        """The jobs by the key of their stored work, with those on one problem together."""
        by_problem: dict[str, dict[str, Job]] = {}
        for index in np.ndindex(*(len(axis.values) for axis in self.axes.values())):
            picks = list(zip(self.axes.items(), index, strict=True))
            point = {axis.key: axis.values[i] for (_, axis), i in picks}
            where = ", ".join(f"{name} = {axis.labels[i]}" for (name, axis), i in picks)
            at = f" at {where}" if where else ""
            problem, requests = self._requests(point, at)
            jobs = by_problem.setdefault(problem.fingerprint, {})
            for row, request in enumerate(requests):
                job = jobs.setdefault(_key(problem, request), Job(request.label + at, problem, request, []))
                job.cells.append((*index, row))
        return {key: job for jobs in by_problem.values() for key, job in jobs.items()}

    def _requests(self, point: dict[Key, Any], at: str) -> tuple[Outline, list[Request]]:
        """The problem at one point of the grid, and what each learner is to do on it."""

        def swept(*table: str) -> dict[str, Any]:
            return {key[-1]: value for key, value in point.items() if key[:-1] == table}

        with place(f"problem{at}"):
            settings = self.document.problem.settings | swept("problem")
            maker = settings.pop("domain", None) or self._problems[0]
            if isinstance(settings.get("file"), Maker):
                maker = settings.pop("file")
            problem = self._outline(Recipe.of(maker, settings))
        with place(f"agent{at}"):
            settings = self.document.agent.settings | swept("agent")
            maker = settings.pop("name", self._agents[0])
            if maker.source is agents.FixedPolicy:
                settings = self._beside_file(settings)
            agent = self._part(Recipe.of(maker, settings))
            if not isinstance(agent.get(), agents.Agent):
                raise ValueError(f"{agent.description} is not an agent: it has no respond")
        episodes = arguments.episode_count(point.get(("episodes",), self.document.episodes), problem.horizon)
        noise = arguments.noise(point.get(("reward_noise",), self.document.reward_noise))
        recorded = self._named_episodes(episodes)
        requests = []
        for label, (maker, own) in self._learners.items():
            with place(f"learner {label}{at}"):
                learner = self._part(Recipe.of(maker, swept("learners") | own | swept("learners", label)))
                arguments.labelled({label: learner.get()})
            requests.append(Request(label, learner, agent, noise, episodes, recorded, simulation.ALGORITHM_VERSION))
        return problem, requests

    def _beside_file(self, settings: dict[str, Any]) -> dict[str, Any]:
        """A fixed policy's file is relative to the experiment's, as a problem's is."""
        return {
            key: str(self.path.parent / value) if spelling(key, ["table"]) and isinstance(value, str) else value
            for key, value in settings.items()
        }

    @functools.cached_property
    def _named(self) -> np.ndarray:
        longest = max(self.axes["episodes"].values) if "episodes" in self.axes else self.document.episodes
        return arguments.recorded_episodes(int(longest), self.document.record_episodes)

    def _named_episodes(self, episodes: int) -> tuple[int, ...] | None:
        """Those of the file's `record_episodes` that come before the end of a run."""
        return None if self.document.record_episodes is None else tuple(self._named[self._named < episodes].tolist())


@dataclasses.dataclass(frozen=True)
class _ProblemFile:
    path: Path

    def __call__(self) -> Problem:
        if not self.path.is_file():
            raise ValueError(f"there is no file {self.path}")
        return Problem.load(self.path)


def _checked_sweep(sweep: dict[Key, Any], num_learners: int) -> dict[Key, list[Any]]:
    checked: dict[Key, list[Any]] = {}
    for key, values in sweep.items():
        with place(f"sweep {'.'.join(key)}"):
            if not (isinstance(values, list) and values):
                raise ValueError(f"it must be a list of at least one value, not {values!r}")
            table = checks.one_of(
                "its first name", key[0], ["episodes", "reward_noise", "problem", "agent", "learners"]
            )
            key = (table, *(spelling(name, ["domain", "file", "name"]) or name for name in key[1:]))
            if spelling(".".join(key), map(".".join, checked)):
                raise ValueError("it is given twice")
            checked[key] = values
    if (jobs := num_learners * math.prod(map(len, checked.values()))) > MAX_JOBS:
        raise ValueError(f"the sweep has {jobs:,} jobs, and at most {MAX_JOBS:,} are allowed; split it into files")
    return checked


def _refuse_nameless(settings: Mapping[str, Any], *naming: str) -> None:
    near = [(key, name) for key in settings for name in difflib.get_close_matches(key.casefold(), naming, 1)]
    hint = "".join(f", not {key!r} (did you mean {name!r}?)" for key, name in near[:1])
    raise ValueError(f"it needs a {' or a '.join(naming)}{hint}")


def _outline(recipe: Recipe) -> Outline:
    problem = recipe.make()
    if not isinstance(problem, Problem):
        raise ValueError(f"{recipe.maker.name} must return a Problem, not {type(problem).__name__}")
    return Outline(
        recipe, repr(problem), problem.fingerprint, problem.num_configs, problem.horizon, problem.config_names
    )


def _key(problem: Outline, request: Request) -> str:
    """A hash of all that decides a seed's results. Labels and the other seeds do not."""
    decisive = [
        store.FORMAT_VERSION,
        request.algorithm_version,
        problem.fingerprint,
        request.learner.description,
        request.agent.description,
        request.reward_noise,
        request.episodes,
        request.record_episodes,
    ]
    return hashlib.sha256(json.dumps(decisive).encode()).hexdigest()[:32]
