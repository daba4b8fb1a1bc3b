"""Learners, agents and domains by name, for the command line and for files."""

import ast
import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from nconf_jax import checks

Makers = Mapping[str, Callable[..., Any]]


class Call(NamedTuple):
    """A name with its settings."""

    label: str
    name: str
    settings: dict[str, Any]


def build(maker: Callable[..., Any], settings: Mapping[str, Any]) -> Any:
    """`maker(**settings)`, with a ValueError for a setting that is unknown or missing."""
    return maker(**_bind(maker, (), settings, inspect.Signature.bind))


def read(kind: str, text: str, makers: Makers) -> list[Call]:
    """The calls in `text`: for example "UCB1(c=1), RfOCL". Settings are read, never run."""
    try:
        tree = ast.parse(text.strip(), mode="eval").body
        written = [_read_call(node) for node in (tree.elts if isinstance(tree, ast.Tuple) else [tree])]
    except (SyntaxError, ValueError):
        raise ValueError(f"{kind} must be written as NAME or NAME(setting=value), not {text!r}") from None
    calls = []
    for spelt, positional, settings in written:
        name = checks.one_of(kind, spelt, makers)
        shown = ", ".join([*map(repr, positional), *(f"{key}={value!r}" for key, value in settings.items())])
        named = _bind(makers[name], positional, settings, inspect.Signature.bind_partial)
        calls.append(Call(f"{name}({shown})" if shown else name, name, named))
    return calls


def parse(kind: str, text: str, makers: Makers, **more_settings: Any) -> list[tuple[str, Any]]:
    """What `text` names, each with a label."""
    made = []
    for label, name, settings in read(kind, text, makers):
        if twice := settings.keys() & more_settings.keys():
            raise ValueError(f"{name} is given {twice.pop()} twice")
        made.append((label, build(makers[name], settings | more_settings)))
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
    signature = inspect.signature(maker)
    named = {
        checks.one_of(f"each setting of {maker.__name__}", key, signature.parameters): settings[key] for key in settings
    }
    try:
        return bind(signature, *positional, **named).arguments
    except TypeError as error:
        raise ValueError(f"{maker.__name__}: {error}; it takes {', '.join(signature.parameters)}") from None


def _read_call(node: ast.expr) -> tuple[str, list[Any], dict[str, Any]]:
    if not isinstance(node, ast.Call):
        return ast.unparse(node).replace(" ", ""), [], {}
    settings = {str(keyword.arg): _read_value(keyword.value) for keyword in node.keywords}
    return ast.unparse(node.func), [_read_value(argument) for argument in node.args], settings


def _read_value(node: ast.expr) -> Any:
    if isinstance(node, ast.Name):  # a shell eats quotes, so a bare word is text
        return {"true": True, "false": False}.get(node.id, node.id)
    return ast.literal_eval(node)
