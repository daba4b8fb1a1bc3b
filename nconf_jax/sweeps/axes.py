"""The swept keys of an experiment, as dimensions of its results."""

import collections
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from nconf_jax import results
from nconf_jax.sweeps.document import Key

_RENAMED: dict[Key, str] = {("problem", "seed"): "instance", ("agent", "name"): "agent"}
_SUMMARY_COLUMNS = {"regret_low", "regret_high", "share_best", "random_regret"}
_TAKEN = {*results.RESERVED, *_SUMMARY_COLUMNS}


class Axis(NamedTuple):
    key: Key
    values: list[Any]
    labels: np.ndarray

    @classmethod
    def of(cls, key: Key, values: list[Any], labels: Sequence[Any]) -> "Axis":
        """Numbers stay numbers, and flags flags. A mixture, or a list of lists, becomes text."""
        kinds = {type(label) for label in labels}
        plain = list(labels) if kinds <= {int, float} or kinds == {bool} else [str(label) for label in labels]
        label, count = collections.Counter(plain).most_common(1)[0]
        if count > 1:
            raise ValueError(f"it holds {label!r} more than once")
        return cls(key, values, np.array(plain))


def by_dimension(axes: Sequence[Axis]) -> dict[str, Axis]:
    """Each axis under its key's last name or, if that is not free, under its last two: `agent_epsilon`."""
    short = [_RENAMED.get(axis.key, axis.key[-1]) for axis in axes]
    named: dict[str, Axis] = {}
    for name, axis in zip(short, axes, strict=True):
        if name in _TAKEN or short.count(name) > 1:
            name = re.sub(r"[\W_]+", "_", "_".join(axis.key[-2:]))
        if name in _TAKEN or name in named:
            raise ValueError(f"{'.'.join(axis.key)} would be the dimension {name}, which is taken")
        named[name] = axis
    return named
