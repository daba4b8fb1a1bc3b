"""How each learner is drawn. Dashes and markers repeat what the colour says, so a figure survives grey print."""

import itertools
import re
import zlib
from collections.abc import Iterable
from typing import Any

Style = dict[str, Any]  # keyword arguments for matplotlib

_SOLID, _DOTTED, _DASHED, _DASH_DOT = "-", (0, (1, 1.2)), (0, (4, 1.6)), (0, (5, 1.4, 1, 1.4))
_LONG, _SHORT, _DASH_DOTS = (0, (8, 2)), (0, (2.2, 1.2)), (0, (4, 1.2, 1, 1.2, 1, 1.2))

# The colours are Okabe and Ito's and Paul Tol's, which colour-blind readers can tell apart.
_BUILT_IN = {
    "UCB1": ("#D55E00", _DOTTED, "v"),
    "AfOCL": ("#0072B2", _DASHED, "s"),
    "RfOCL": ("#009E73", _SOLID, "o"),
    "RewardSampling": ("#000000", _SOLID, "D"),
    "InverseRL": ("#CC79A7", _LONG, "P"),
    "StochasticOCL": ("#56B4E9", _DASH_DOTS, "X"),
    "Thompson": ("#E69F00", _DASH_DOT, "^"),
    "KLUCB": ("#882255", _SHORT, "<"),
    "EXP3": ("#888888", _DOTTED, ">"),
}
_OTHER_COLOURS = ("#332288", "#999933", "#AA4499", "#117733", "#661100")
_OTHER_DASHES = ((0, (2.5, 3)), (0, (6, 4)), (0, (1, 2.8)), (0, (2, 1, 2, 4)))  # no built-in has such wide gaps
_OTHER_MARKERS = ("o", "s", "D", "p", "h")  # no triangles, which are the bandits'


def styles(labels: Iterable[str]) -> dict[str, Style]:
    """Each learner's colour, dashes and marker, as keyword arguments for `Axes.plot`.

    A label that starts with a built-in's name, such as "UCB1(c=1)", keeps that colour and gets a hollow marker. A
    style depends on the label alone, unless another of `labels` would look the same.

    >>> styles(["UCB1(c=1)"])["UCB1(c=1)"]["color"] == styles(["UCB1"])["UCB1"]["color"]
    True
    """
    labels = list(labels)
    looks = {label: _BUILT_IN[label] for label in labels if label in _BUILT_IN}
    for label in sorted(set(labels) - looks.keys()):
        looks[label] = min(_candidates(label), key=lambda look: _clashes(look, looks.values()))
    return {
        label: dict(zip(("color", "linestyle", "marker"), looks[label], strict=True))
        | {"markerfacecolor": looks[label][0] if label in _BUILT_IN else "white", "markersize": 4.5, "linewidth": 1.5}
        for label in labels
    }


def _candidates(label: str) -> Iterable[tuple]:
    """Every look that `label` may take, its own first."""
    family = _BUILT_IN.get(re.split(r"[\W_]", label)[0])
    number = zlib.crc32(label.encode())  # unlike hash(), the same in every process
    choices: list[tuple] = [_OTHER_COLOURS, _OTHER_DASHES, _OTHER_MARKERS]
    if family:
        choices = [family[:1], *(tuple(each for each in options if each not in family) for options in choices[1:])]
    return itertools.product(*(each[number % len(each) :] + each[: number % len(each)] for each in choices))


def _clashes(look: tuple, taken: Iterable[tuple]) -> tuple[bool, int, int]:
    """Worst first: whether it is taken, how many looks of its colour are partly the same, and how many in grey."""
    colour, dashes, marker = look
    taken = list(taken)
    in_colour = sum((dashes == other[1]) + (marker == other[2]) for other in taken if other[0] == colour)
    return look in taken, in_colour, sum(look[1:] == other[1:] for other in taken)
