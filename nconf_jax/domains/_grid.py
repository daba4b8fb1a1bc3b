"""Floor plans drawn as text, on which an agent moves down, right, up or left."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from nconf_jax import checks

MOVES = {"down": (1, 0), "right": (0, 1), "up": (-1, 0), "left": (0, -1)}  # (rows, columns)
FLOOR, WALL = ".", "#"
MAX_SIDE = 200  # a dense tensor over more cells fits in no memory

Layout = str | Sequence[str]
Size = int | tuple[int, int]


def blank_plan(size: Size, least: tuple[int, int]) -> np.ndarray:
    """An empty floor of `size`, a side or (rows, columns)."""
    sides = list(size) if isinstance(size, tuple | list) else [size, size]
    if len(sides) != 2:
        raise ValueError(f"size must be a side or (rows, columns), not {size!r}")
    shape = [checks.whole_number("size", side, fewest, MAX_SIDE) for side, fewest in zip(sides, least, strict=True)]
    return np.full(shape, FLOOR)


def refuse_both(size: Size | None, layout: Layout | None) -> None:
    if size is not None and layout is not None:
        raise ValueError("give size or layout, not both: a layout has its own size")


class Grid:
    """The cells of a layout that are not walls, numbered row by row."""

    def __init__(self, layout: Layout, *, once: str, some: str = "", optional: str = "") -> None:
        """The layout must hold each mark of `once` exactly once, and each of `some` at least once."""
        rows = layout.split() if isinstance(layout, str) else layout
        if not (isinstance(rows, Sequence) and all(isinstance(row, str) and len(row) == len(rows[0]) for row in rows)):
            raise ValueError(f"layout must be rows of text of one length, not {layout!r}")
        cells = {(y, x): mark for y, row in enumerate(rows) for x, mark in enumerate(row) if mark != WALL}
        self.marks = np.array(list(cells.values()), str)
        self._numbers = {cell: state for state, cell in enumerate(cells)}
        self._cells = list(cells)
        for (y, x), mark in cells.items():
            if mark not in (allowed := FLOOR + WALL + once + some + optional):
                raise ValueError(f"layout has {mark!r} in row {y}, column {x}; the marks are {' '.join(allowed)}")
        for mark in once + some:
            if (count := int(self.where(mark).sum())) == 0 or (count > 1 and mark in once):
                raise ValueError(f"layout must have {'one' if mark in once else 'at least one'} {mark}, not {count}")

    def __len__(self) -> int:
        return len(self._cells)

    def where(self, marks: str) -> np.ndarray:  # float64[S], 1 on the cells with one of `marks`
        return np.isin(self.marks, list(marks)).astype(np.float64)

    def neighbours(self, state: int) -> list[int | None]:
        """Where each move leads, or None if into a wall."""
        y, x = self._cells[state]
        return [self._numbers.get((y + down, x + right)) for down, right in MOVES.values()]

    def labels(self) -> dict[str, Any]:
        """The names and positions for `Problem.from_arrays`."""
        return {
            "state_names": [
                f"{y},{x} {mark}".rstrip(". ") for (y, x), mark in zip(self._cells, self.marks, strict=True)
            ],
            "action_names": list(MOVES),
            "state_positions": [(x, -y) for y, x in self._cells],
        }


def with_slip(intended: np.ndarray, slip: float) -> np.ndarray:
    """With chance `slip`, the action taken is replaced by a uniform one."""
    slip = checks.real_number("slip", slip, 0, 1)
    return (1 - slip) * intended + slip * intended.mean(axis=2, keepdims=True)
