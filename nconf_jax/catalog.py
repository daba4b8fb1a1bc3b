"""Learners, agents and domains by name, for the command line and for files."""

import ast
import inspect
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from nconf_jax import checks
from nconf_jax.own_code import OwnCode

Makers = Mapping[str, Callable[..., Any]]


class Call(NamedTuple):
    """A name with its settings."""

    label: str
    name: str  # ours, or an import path
    settings: dict[str, Any]


def build(maker: Callable[..., Any], settings: Mapping[str, Any]) -> Any:
    """`maker(**settings)`, with a ValueError for a setting that is unknown or missing."""
    return maker(**_bind(maker, (), settings, inspect.Signature.bind))


def one_of_ours(kind: str, name: Any, makers: Makers) -> str:
    try:
        return checks.one_of(kind, name, makers)
    except ValueError as error:
        raise ValueError(f"{error}; write your own as module:Name") from None


def read(kind: str, text: str, makers: Makers) -> list[Call]:
    """The calls in `text`: for example "UCB1(c=1), RfOCL, mine:Greedy(n=3)". Settings are read, never run."""
    try:
        written = [_read_call(node) for node in _entries(text)]
    except (SyntaxError, ValueError):
        raise ValueError(
            f"{kind} must be written as NAME, module:Name or either with (setting=value), not {text!r}"
        ) from None
    calls = []
    for spelt, positional, settings in written:
        if ":" not in spelt:
            name = one_of_ours(kind, spelt, makers)
            named = _bind(makers[name], positional, settings, inspect.Signature.bind_partial)
        elif positional:
            raise ValueError(f"give each setting of {spelt} by name, as in {spelt}(setting={positional[0]!r})")
        else:
            name, named = spelt, settings
        shown = ", ".join([*map(repr, positional), *(f"{key}={value!r}" for key, value in settings.items())])
        calls.append(Call(name.rpartition(":")[2] + (f"({shown})" if shown else ""), name, named))
    return calls


def parse(kind: str, text: str, makers: Makers, **more_settings: Any) -> list[tuple[str, Any]]:
    """What `text` names, each with a label. An import path is looked for in the working folder."""
    made = []
    for label, name, settings in read(kind, text, makers):
        if twice := settings.keys() & more_settings.keys():
            raise ValueError(f"{name} is given {twice.pop()} twice")
        maker = makers.get(name) or OwnCode.find(name, Path()).load()
        made.append((label, build(maker, settings | more_settings)))
    return made


def parse_one(kind: str, text: str, makers: Makers, **more_settings: Any) -> Any:
    made = parse(kind, text, makers, **more_settings)
    if len(made) != 1:
        raise ValueError(f"give one {kind}, not {text!r}")
    return made[0][1]


def _bind(
    maker: Callable[..., Any],
    positional: Sequence[Any],
    settings: Mapping[str, Any],
    bind: Callable[..., inspect.BoundArguments],
) -> dict[str, Any]:
    signature, name = inspect.signature(maker), getattr(maker, "__name__", repr(maker))
    named = {checks.one_of(f"each setting of {name}", key, signature.parameters): settings[key] for key in settings}
    try:
        return bind(signature, *positional, **named).arguments
    except TypeError as error:
        raise ValueError(f"{name}: {error}; it takes {', '.join(signature.parameters)}") from None


def _entries(text: str) -> list[ast.expr]:
    subscript = f"_[{text.strip().rstrip(',')},]"  # in square brackets, Python reads module:Name as a slice
    match ast.parse(subscript, mode="eval").body:
        case ast.Subscript(ast.Name(), ast.Tuple(entries)):
            return entries
    raise SyntaxError


def _read_call(node: ast.expr) -> tuple[str, list[Any], dict[str, Any]]:
    if isinstance(node, ast.Slice) and node.lower and node.upper and not node.step:
        name, positional, settings = _read_call(node.upper)
        return f"{ast.unparse(node.lower)}:{name}", positional, settings
    if not isinstance(node, ast.Call):
        return ast.unparse(node).replace(" ", ""), [], {}
    settings = {str(keyword.arg): _read_value(keyword.value) for keyword in node.keywords}
    return ast.unparse(node.func), [_read_value(argument) for argument in node.args], settings


def _read_value(node: ast.expr) -> Any:
    if isinstance(node, ast.Name):  # a shell eats quotes, so a bare word is text
        return {"true": True, "false": False}.get(node.id, node.id)
    return ast.literal_eval(node)
