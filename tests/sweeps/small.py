"""One small problem for all the sweep tests, so that they share what is compiled."""

import numpy as np

import nconf_jax as nc

PROBLEM = """
[problem]
domain = "dense_random"
num_configs = 3
states = 4
actions = 2
horizon = 3
"""

# It keeps a random key in its state, and takes a constant from a second file.
OWN_LEARNER = """
import dataclasses

import jax

from limits import TOP


@dataclasses.dataclass(frozen=True)
class Dice:
    low: int = 0

    def init(self, view, key):
        return key

    def select(self, view, state, key):
        return jax.random.randint(state, (), self.low, TOP + 1)

    def update(self, view, state, episode, key):
        return jax.random.split(state)[0]
"""


def problem(num_configs=3, seed=0):
    return nc.domains.dense_random(num_configs, states=4, actions=2, horizon=3, seed=seed)


def write(folder, top="", tables="", *, episodes=40, seeds=3, learners='["UCB1"]'):
    path = folder / "study.toml"
    listed = f"learners = {learners}" if learners else ""
    path.write_text(f"episodes = {episodes}\nseeds = {seeds}\n{listed}\n{top}\n{PROBLEM}\n{tables}", encoding="utf-8")
    return path


def write_own_learner(folder, top=2):
    (folder / "dice.py").write_text(OWN_LEARNER)
    (folder / "limits.py").write_text(f"TOP = {top}")


def write_faulty_learner(folder):
    """Returns how its fault should be reported."""
    write_own_learner(folder)
    (folder / "dice.py").write_text(OWN_LEARNER.replace("jax.random.split(state)[0]", "{}['m']"))
    return f"Dice: KeyError: 'm' ({folder / 'dice.py'}, line {len(OWN_LEARNER.splitlines())}, in update)"


def run(path, out="out", **options):
    return nc.run_experiment(path, path.parent / out, **{"figure": False, "progress": False} | options)


def assert_holds(part, expected):
    """`part` of a sweep's results has exactly what `simulate` gave."""
    for name, array in expected.data_vars.items():
        np.testing.assert_array_equal(part[name].sel({axis: array[axis].values for axis in array.dims}), array, name)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
