"""Learners, agents and domains by name, for the command line and for files."""

import ast
import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from nconf_jax import checks

Makers = Mapping[str, Callable[..., Any]]


def build(maker: Callable[..., Any], positional: Sequence[Any], settings: Mapping[str, Any]) -> Any:
    """`maker(*positional, **settings)`, with a ValueError for a setting that is unknown, repeated or missing."""
    signature = inspect.signature(maker)
    named = {
        checks.one_of(f"each setting of {maker.__name__}", key, signature.parameters): settings[key] for key in settings
    }
    try:
        signature.bind(*positional, **named)
    except TypeError as error:
        raise ValueError(f"{maker.__name__}: {error}; it takes {', '.join(signature.parameters)}") from None
    return maker(*positional, **named)


def parse(kind: str, text: str, makers: Makers, **more_settings: Any) -> list[tuple[str, Any]]:
    """What `text` names, each with a label: for example "UCB1(c=1), RfOCL". Settings are read, never run."""
    try:
        tree = ast.parse(text.strip(), mode="eval").body
        calls = [_read_call(node) for node in (tree.elts if isinstance(tree, ast.Tuple) else [tree])]
    except (SyntaxError, ValueError):
        raise ValueError(f"{kind} must be written as NAME or NAME(setting=value), not {text!r}") from None
    made = []
    for spelt, positional, settings in calls:
        name = checks.one_of(kind, spelt, makers)
        if twice := settings.keys() & more_settings.keys():
            raise ValueError(f"{name} is given {twice.pop()} twice")
        shown = ", ".join([*map(repr, positional), *(f"{key}={value!r}" for key, value in settings.items())])
        made.append((f"{name}({shown})" if shown else name, build(makers[name], positional, settings | more_settings)))
    return made


def parse_one(kind: str, text: str, makers: Makers, **more_settings: Any) -> Any:
    made = parse(kind, text, makers, **more_settings)
    if len(made) != 1:
        raise ValueError(f"give one {kind}, not {text!r}")
    return made[0][1]


def _read_call(node: ast.expr) -> tuple[str, list[Any], dict[str, Any]]:
    if not isinstance(node, ast.Call):
        return ast.unparse(node).replace(" ", ""), [], {}
    settings = {str(keyword.arg): _read_value(keyword.value) for keyword in node.keywords}
    return ast.unparse(node.func), [_read_value(argument) for argument in node.args], settings


def _read_value(node: ast.expr) -> Any:
    if isinstance(node, ast.Name):  # a shell eats quotes, so a bare word is text
        return {"true": True, "false": False}.get(node.id, node.id)
    return ast.literal_eval(node)
