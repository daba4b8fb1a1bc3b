"""Splitting a learner into the part that is compiled in and the part that is passed as data."""

import dataclasses
from typing import Any, Self

import jax
import numpy as np

from nconf_jax.learners.contract import Learner


def own(learner: Learner, name: str, default: Any = None) -> Any:
    """A promise about speed that the learner's class makes itself. A subclass may break its parent's promises."""
    return getattr(learner, name) if name in vars(type(learner)) else default


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Settings:
    """A learner as a pytree. Learners that differ only in `data` share one compiled program."""

    data: dict[str, Any]
    kind: type = dataclasses.field(metadata={"static": True})
    constants: tuple[tuple[str, type, Any], ...] = dataclasses.field(metadata={"static": True})

    @classmethod
    def of(cls, learner: Any, traced: tuple[str, ...] = ()) -> Self:
        if dataclasses.is_dataclass(learner):  # it may have slots
            values = {field.name: getattr(learner, field.name) for field in dataclasses.fields(learner)}
        else:
            values = {}
        data: dict[str, Any] = {}
        constants = []
        for name, value in (values | getattr(learner, "__dict__", {})).items():
            if name in traced:
                data[name] = np.float32(np.nan if value is None else value)
            elif isinstance(value, np.ndarray | jax.Array):
                data[name] = value
            else:
                try:
                    hash(value)
                except TypeError:
                    raise ValueError(
                        f"{type(learner).__name__}.{name} is a {type(value).__name__}, which can change after it is "
                        "compiled in; use a tuple or an array"
                    ) from None
                constants.append((name, type(value), value))
        return cls(data, type(learner), tuple(constants))

    def learner(self) -> Any:
        learner: Any = object.__new__(self.kind)  # not through __init__, whose checks cannot read traced values
        for name, value in [*self.data.items(), *((name, value) for name, _, value in self.constants)]:
            object.__setattr__(learner, name, value)
        return learner
