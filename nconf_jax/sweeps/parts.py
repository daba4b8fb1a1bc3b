"""The problems, agents and learners that an experiment file names."""

import dataclasses
import functools
import inspect
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, Self

from nconf_jax import catalog, checks
from nconf_jax.own_code import OwnCode, explain, frames_in_own_code
from nconf_jax.sweeps.document import spelling


@dataclasses.dataclass(frozen=True)
class Maker:
    """A class or function: ours, or the user's own."""

    name: str
    source: Callable[..., Any] | OwnCode

    @classmethod
    def named(cls, kind: str, name: Any, ours: catalog.Makers, folder: Path) -> Self:
        if isinstance(name, str) and {":", "."} & set(name):
            code = OwnCode.find(name, folder)
            return cls(code.name, code)
        name = catalog.one_of_ours(kind, name, ours)
        return cls(name, ours[name])

    def load(self) -> Callable[..., Any]:
        return self.source.load() if isinstance(self.source, OwnCode) else self.source

    @functools.cached_property
    def parameters(self) -> tuple[str, ...]:
        names = tuple(inspect.signature(self.load()).parameters)
        if alike := [name for name in names if checks.one_of("", name, names) != name]:
            raise ValueError(f"{self.name} has another setting that differs from {alike[0]} only in case; rename one")
        return names


@dataclasses.dataclass(frozen=True)
class Recipe:
    """A maker with its settings."""

    maker: Maker
    settings: tuple[tuple[str, Any], ...]

    @classmethod
    def of(cls, maker: Maker, settings: Mapping[str, Any]) -> Self:
        """The recipe with those of `settings` that `maker` takes."""
        taken = {name: _frozen(value) for key, value in settings.items() if (name := spelling(key, maker.parameters))}
        return cls(maker, tuple(sorted(taken.items())))

    def make(self) -> Any:
        try:
            return catalog.build(self.maker.load(), dict(self.settings))
        except Exception as error:  # a missing file, or anything at all from the user's code
            if isinstance(error, ValueError) and not frames_in_own_code(error):
                raise
            raise ValueError(f"{self.maker.name} raised {explain(error)}") from error


@dataclasses.dataclass(frozen=True)
class Part:
    """A learner or an agent, in a form that a worker without the user's files can use."""

    description: str  # the same only for the same settings and code
    content: Any  # ours, ready made; or a recipe for the user's

    @classmethod
    def of(cls, recipe: Recipe) -> Self:
        made, code = recipe.make(), recipe.maker.source
        if not isinstance(code, OwnCode):
            return cls(repr(made), made)
        settings = ", ".join(f"{key}={value!r}" for key, value in recipe.settings)
        return cls(f"{code.module}:{code.name}({settings}), source {code.digest[:16]}", recipe)

    @property
    def is_own(self) -> bool:
        return isinstance(self.content, Recipe)

    def get(self) -> Any:
        return self.content.make() if self.is_own else self.content


def setting_name(written: str, makers: Iterable[Maker], *others: str) -> str:
    """The setting that `written` spells. At least one of `makers` must take it, unless it is among `others`."""
    makers = list(makers)
    whose = " or ".join(dict.fromkeys(maker.name for maker in makers))
    options = [*others, *(name for maker in makers for name in maker.parameters)]
    if not options:
        raise ValueError(f"{whose} has no settings, but is given {written}")
    return checks.one_of(f"each key for {whose}" if whose else "each key", written, options)


def _frozen(value: Any) -> Any:
    if isinstance(value, dict):
        raise ValueError(f"a setting must be a number, text, true, false or a list, not the table {value!r}")
    return tuple(map(_frozen, value)) if isinstance(value, list | tuple) else value
