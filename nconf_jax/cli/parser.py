"""The command line's grammar."""

import argparse
from pathlib import Path
from typing import NoReturn

from nconf_jax import __version__
from nconf_jax.defaults import DEFAULTS, SEEDS_PER_TASK


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"nconf-jax: error: {message} (see {self.prog} --help)\n")


def number(text: str) -> float:
    value = float(text)
    return int(value) if value.is_integer() else value


def number_or_name(text: str) -> float | str:
    return text if text.isalpha() else float(text)


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="nconf-jax", description="Simulate learners in non-cooperative configurable MDPs.")
    parser.add_argument("--version", action="version", version=f"nconf-jax {__version__}")
    verbs = parser.add_subparsers(dest="verb", required=True)

    def verb(name: str, summary: str) -> argparse.ArgumentParser:
        return verbs.add_parser(name, help=summary, description=summary)

    run = verb("run", "simulate, print the summary, and write results.nc, summary.csv and regret.png")
    describe = verb("describe", "print a problem's sizes, best configuration, gaps and bounds")
    for each, also in ((run, "an experiment's .toml file, "), (describe, "")):
        each.add_argument(
            "target",
            help=f"{also}a problem's .npz file, or a domain: gridworld, student_teacher, marketplace, "
            'dense_random or your own module:name, with any settings as in "marketplace(seed=3)"',
        )
        each.add_argument(
            "--configs", type=number, metavar="M", help="a domain's number of configurations (default 30)"
        )
        each.add_argument("--agent", help='such as "Softmax(0.1)" or Deceptive (default BestResponse)')

    run.add_argument("--out", type=Path, metavar="DIR", help="the folder to write to (default out/NAME)")
    run.add_argument("--episodes", type=number, metavar="K", help=f"default {DEFAULTS['episodes']}")
    run.add_argument("--seeds", type=number, metavar="B", help=f"how many (default {DEFAULTS['seeds']})")
    run.add_argument(
        "--learners", nargs="+", metavar="NAME", help='such as RfOCL "UCB1(c=1)" module:Name (default UCB1 AfOCL RfOCL)'
    )
    run.add_argument(
        "--reward-noise",
        type=number_or_name,
        metavar="SIGMA",
        help=f"or bernoulli (default {DEFAULTS['reward_noise']})",
    )
    sweep = run.add_argument_group("for an experiment file", "The options above replace what the file says.")
    sweep.add_argument("--dry-run", action="store_true", help="check the file, and list its jobs and their memory")
    sweep.add_argument("--scheduler", metavar="ADDRESS", help="run on the workers of this Dask scheduler")
    sweep.add_argument(
        "--seeds-per-task",
        type=number,
        metavar="B",
        help=f"the most that a worker takes at once (default {SEEDS_PER_TASK})",
    )

    plot = verb("plot", "draw the regret curves of saved results")
    plot.add_argument("results", type=Path, help="a results.nc file, or the folder that holds one")
    plot.add_argument(
        "--out", type=Path, metavar="FILE", help="a .png, .pdf or .svg (default regret.png beside the results)"
    )
    for each in (run, plot):
        each.add_argument("--overwrite", action="store_true", help="replace files that are already there")

    verb("check", "check this installation against float64 references")
    return parser
