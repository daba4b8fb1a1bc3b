"""Reading an experiment file: its syntax, its keys and the form of its tables."""

import contextlib
import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, ClassVar

import pydantic

from nconf_jax import agents, catalog, checks, learners
from nconf_jax.defaults import DEFAULTS

Key = tuple[str, ...]  # a dotted key's parts

_COMMA_OUTSIDE_BRACKETS = re.compile(r",(?![^(]*\))")
_EXPECTED = {
    "model_type": "must be a table",
    "dict_type": "must be a table",
    "list_type": "must be a list, as repeated [[double brackets]] make",
    "string_type": "must be text in quotes",
    "string_too_short": "must hold something",
    "too_short": "must hold something",
}


def spelling(written: str, options: Iterable[str]) -> str | None:
    """The option that `written` spells, if any."""
    if written in (options := list(options)):
        return written
    with contextlib.suppress(ValueError):
        return checks.one_of("", written, options)
    return None


class _Table(pydantic.BaseModel, extra="allow"):
    """Keys may be in any letter case. Those that are not fields are settings, which `parts` checks."""

    takes_settings: ClassVar = True

    @pydantic.model_validator(mode="before")
    @classmethod
    def _respell(cls, table: Any) -> Any:
        if not isinstance(table, dict):
            return table
        respelt: dict[str, Any] = {}
        for key, value in table.items():
            field = spelling(key, cls.model_fields) or key
            if not cls.takes_settings:
                checks.one_of("each top-level key", key, cls.model_fields)
            if spelling(field, respelt):
                raise ValueError(f"{field} is given twice")
            respelt[field] = value
        return respelt

    @property
    def settings(self) -> dict[str, Any]:
        return self.model_extra or {}


class ProblemTable(_Table):
    domain: str | None = None
    file: str | None = None


class AgentTable(_Table):
    name: str = "BestResponse"


class LearnerTable(_Table):
    name: str | None = None
    label: str | None = pydantic.Field(default=None, min_length=1)

    @property
    def shown_as(self) -> str:
        """Its label, or else its name without any module."""
        return self.label or re.split("[:.]", self.name or "")[-1]


class Document(_Table):
    """An experiment file. Numbers are left to the checks that `simulate` uses."""

    takes_settings: ClassVar = False

    episodes: Any = DEFAULTS["episodes"]
    seeds: Any = DEFAULTS["seeds"]
    reward_noise: Any = DEFAULTS["reward_noise"]
    record_episodes: Any = None
    problem: ProblemTable = ProblemTable()
    agent: AgentTable = AgentTable()
    learners: list[LearnerTable] = pydantic.Field([LearnerTable(name=n) for n in DEFAULTS["learners"]], min_length=1)
    sweep: dict[str, Any] = {}

    @pydantic.field_validator("agent", mode="before")
    @classmethod
    def _agent_as_table(cls, agent: Any) -> Any:
        if not isinstance(agent, str):
            return agent
        call, *others = catalog.read("agent", agent, agents.BY_NAME)
        if others:
            raise ValueError(f"give one agent, not {agent!r}")
        return _as_table(call.settings, name=call.name)

    @pydantic.field_validator("learners", mode="before")
    @classmethod
    def _learners_as_tables(cls, given: Any) -> Any:
        if not isinstance(given, list):
            return given
        tables = []
        for entry in given:
            if isinstance(entry, str):
                calls = catalog.read("learner", entry, learners.BY_NAME)
                tables += [_as_table(call.settings, name=call.name, label=call.label) for call in calls]
            else:
                tables.append(entry)
        return tables


def _as_table(settings: dict[str, Any], **own_keys: str) -> dict[str, Any]:
    if taken := sorted(settings.keys() & own_keys.keys()):
        raise ValueError(f"{own_keys['name']} cannot be given a setting called {taken[0]}, a key that its table uses")
    return own_keys | settings


def read(path: Path, changes: Mapping[str, Any]) -> tuple[Document, dict[Key, Any]]:
    """The file and its sweep, after `changes` have replaced some keys, whether those were fixed or swept."""
    try:
        document = _validated(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except UnicodeDecodeError:
        raise ValueError("it is not UTF-8 text; save it as UTF-8") from None
    sweep: dict[Key, Any] = {}
    for key, values in _flattened(document.sweep):
        if sweep.setdefault(key, values) is not values:
            raise ValueError(f"sweep {'.'.join(key)}: it is given twice")
    replaced: list[Key]
    for written, value in changes.items():
        dotted, before = written.casefold(), document
        document = _changed(document, dotted, value)
        if dotted == "learners":
            were, are = ([table.shown_as for table in each.learners] for each in (before, document))
            replaced = [key for key in sweep if len(key) == 3 and spelling(key[1], [*were, *are]) not in [*are, None]]
        else:
            replaced = [key for key in sweep if spelling(dotted, [".".join(key), key[0]])]
        sweep = {key: values for key, values in sweep.items() if key not in replaced}
    return document, sweep


@contextlib.contextmanager
def place(where: object) -> Iterator[None]:
    """Say where a ValueError arose."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{where}: {error}") from error.__cause__


def _validated(tables: dict[str, Any]) -> Document:
    try:
        return Document.model_validate(tables)
    except pydantic.ValidationError as errors:
        error = errors.errors()[0]
    where = " ".join(f"#{part + 1}" if isinstance(part, int) else part for part in error["loc"])
    if error["type"] == "value_error":
        raise ValueError(f"{where}: {error['ctx']['error']}".removeprefix(": "))
    raise ValueError(f"{where} {_EXPECTED.get(error['type'], error['msg'])}, not {error['input']!r}")


def _changed(document: Document, dotted: str, value: Any) -> Document:
    tables = document.model_dump(exclude_none=True)
    table, _, key = dotted.rpartition(".")
    target = tables[checks.one_of("a changed table", table, ["problem", "agent"])] if table else tables
    if dotted == "learners":  # a label picks that learner from the file, with its settings
        by_label = {table.shown_as: entry for table, entry in zip(document.learners, tables["learners"], strict=True)}
        entries: list[Any] = []
        for entry in [value] if isinstance(value, str) else value:
            whole = not isinstance(entry, str) or spelling(entry, by_label)
            entries += [entry] if whole else filter(None, map(str.strip, _COMMA_OUTSIDE_BRACKETS.split(entry)))
        value = [by_label[label] if (label := spelling(entry, by_label)) else entry for entry in entries]
    target[spelling(key, target) or key] = value
    return _validated(tables)


def _flattened(table: dict[str, Any], above: Key = ()) -> Iterator[tuple[Key, Any]]:
    for name, value in table.items():
        key = (*above, name) if above else tuple(name.split("."))  # "problem.seed" may be in quotes
        if isinstance(value, dict):
            yield from _flattened(value, key)
        else:
            yield key, value
