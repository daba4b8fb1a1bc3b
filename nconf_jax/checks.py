"""Checks of single arguments, with errors that name the argument and what it should be."""

import difflib
import math
from collections.abc import Iterable
from numbers import Real
from typing import Any

import numpy as np
import psutil


def _real(value: Any) -> float:
    """`value` as a number, or NaN if it is not one."""
    if getattr(value, "shape", None) == ():
        value = value.item()
    return value if isinstance(value, Real) and not isinstance(value, bool) else math.nan  # type: ignore[return-value]


def whole_number(name: str, value: Any, least: int = 1, most: float = math.inf) -> int:
    """`value` as an int. Whole floats, such as 1e5, count."""
    number = _real(value)
    if not (least <= number <= most and number % 1 == 0):
        limits = f"of at least {least}" if most == math.inf else f"from {least} to {most:,}"
        raise ValueError(f"{name} must be a whole number {limits}, not {value!r}")
    return int(number)


def real_number(name: str, value: Any, least: float = 0.0, most: float = math.inf) -> float:
    """`value` as a finite float."""
    number = _real(value)
    if not (least <= number <= most and math.isfinite(number)):
        limits = f"of at least {least:g}" if most == math.inf else f"from {least:g} to {most:g}"
        raise ValueError(f"{name} must be a finite number {limits}, not {value!r}")
    return float(number)


def optional_number(name: str, value: Any) -> float | None:
    return None if value is None else real_number(name, value)


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def one_of(name: str, value: Any, options: Iterable[str]) -> str:
    """The option that `value` spells, in any letter case and with hyphens or underscores."""

    def plain(text: Any) -> str:
        return str(text).casefold().replace("-", "_")

    spelling = {plain(option): option for option in options}
    if isinstance(value, str) and plain(value) in spelling:
        return spelling[plain(value)]
    hint = "".join(
        f" (did you mean {spelling[near]!r}?)" for near in difflib.get_close_matches(plain(value), spelling, 1)
    )
    raise ValueError(f"{name} must be one of {', '.join(spelling.values())}, not {value!r}{hint}")


def position(name: str, value: Any, count: int, names: tuple[str, ...] | None) -> int:
    """Which of `count` things `value` is, given by its number or by one of their `names`."""
    if isinstance(value, str) and names:
        return names.index(value if value in names else one_of(name, value, names))
    return whole_number(name, value, 0, count - 1)


def require_memory(what: str, needed: float, advice: str) -> None:
    """Refuse `what` if it needs more bytes than are free."""
    free = psutil.virtual_memory().available
    if needed > free:
        raise ValueError(
            f"{what} needs about {needed / 1e9:,.1f} GB of memory and {free / 1e9:,.1f} GB is free; {advice}"
        )
