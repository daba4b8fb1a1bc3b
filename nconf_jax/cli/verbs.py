"""What each verb does. Each returns the exit status."""

import os
from argparse import Namespace
from pathlib import Path

import jax

from nconf_jax import agents, catalog, description, domains, files, learners, report, results, selfcheck
from nconf_jax.defaults import DEFAULTS
from nconf_jax.problem import Problem
from nconf_jax.report import FIGURE, RESULTS
from nconf_jax.simulation import simulate


def run(options: Namespace) -> int:
    target = Path(options.target)
    name = (
        target.stem
        if target.suffix.lower() in (".toml", ".npz")
        else options.target.partition("(")[0].rpartition(":")[2].strip()
    )
    folder = options.out or Path("out", name)
    if target.suffix.lower() == ".toml":
        from nconf_jax.cli import sweep  # so that a plain run does not wait for its imports

        return sweep.run(options, folder)
    for flag in ("dry_run", "scheduler", "seeds_per_task"):
        if getattr(options, flag):
            raise ValueError(f"--{flag.replace('_', '-')} applies to an experiment's .toml file, not {options.target}")
    problem = _problem(options)
    settings = {
        name: default if getattr(options, name) is None else getattr(options, name)
        for name, default in DEFAULTS.items()
    }
    named = catalog.parse("learner", ",".join(text.strip(", ") for text in settings["learners"]), learners.BY_NAME)
    if len(dict(named)) < len(named):
        raise ValueError(
            f"--learners gives one label twice: {', '.join(label for label, _ in named)}; "
            "an experiment file can label learners apart"
        )
    _require_writable([folder / name for name in report.WRITERS], options.overwrite)

    settings["learners"] = dict(named)
    dataset = simulate(problem, **settings, agent=_agent(options))
    print(report.as_text(dataset))
    for name, write in report.WRITERS.items():
        write(dataset, folder / name, overwrite=options.overwrite)
    print(report.wrote(folder))
    return 0


def describe(options: Namespace) -> int:
    print(description.describe(_problem(options), _agent(options)))
    return 0


def plot(options: Namespace) -> int:
    source = options.results / RESULTS if options.results.is_dir() else options.results
    dataset, target = results.load(source), options.out or source.with_name(FIGURE)
    _require_writable([target], options.overwrite)
    report.write_figure(dataset, target, overwrite=options.overwrite)
    print(f"Wrote {target}")
    return 0


def check(options: Namespace) -> int:
    print(f"jax {jax.__version__} on {jax.devices()[0].device_kind}")
    failures = 0
    for finding in selfcheck.run_checks():
        print(f"{'ok  ' if finding.passed else 'FAIL'} {finding.what}: {finding.error:.2g} (limit {finding.limit:.2g})")
        failures += not finding.passed
    return 1 if failures else 0


def _problem(options: Namespace) -> Problem:
    target = Path(options.target)
    if target.suffix.lower() == ".npz":
        if options.configs is not None:
            raise ValueError(f"--configs applies to a domain, and {target} has its own configurations")
        return Problem.load(target)
    size = {} if options.configs is None else {"num_configs": options.configs}
    return catalog.parse_one("target, unless it is an .npz file,", options.target, domains.BY_NAME, **size)


def _agent(options: Namespace) -> agents.Agent | None:
    return None if options.agent is None else catalog.parse_one("agent", options.agent, agents.BY_NAME)


def _require_writable(paths: list[Path], overwrite: bool) -> None:
    """Fail now, not after the work is done."""
    for path in paths:
        if not overwrite:
            files.refuse_existing(path, "add --overwrite")
        nearest = next(folder for folder in path.absolute().parents if folder.exists())
        if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
            raise ValueError(f"--out: {nearest} is not a folder that can be written to")
