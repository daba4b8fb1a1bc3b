"""The unit in which work is done, sent and stored."""

import dataclasses
from collections.abc import Iterable, Iterator
from typing import Any, Self

import numpy as np


@dataclasses.dataclass(frozen=True)
class Piece:
    """Some seeds of one job, all after the same number of episodes."""

    seeds: np.ndarray  # int64[B]
    played: int = 0
    rows: dict[str, np.ndarray] = dataclasses.field(default_factory=dict)  # [B, ...]: results, or else a snapshot
    truth: dict[str, np.ndarray] = dataclasses.field(default_factory=dict)  # the results that all seeds share
    provenance: dict[str, Any] = dataclasses.field(default_factory=dict)

    @property
    def finished(self) -> bool:
        return bool(self.truth)

    def only(self, rows: slice | np.ndarray) -> Self:
        """The seeds that a slice or a mask picks."""
        if isinstance(rows, np.ndarray) and rows.all():
            return self
        picked = {name: array[rows] for name, array in self.rows.items()}
        return dataclasses.replace(self, seeds=self.seeds[rows], rows=picked)

    def split(self, most: int) -> list[Self]:
        return [self.only(slice(first, first + most)) for first in range(0, len(self.seeds), most)]


def seeds_of(pieces: Iterable[Piece]) -> np.ndarray:
    return np.concatenate([np.empty(0, np.int64), *(piece.seeds for piece in pieces)])


def batches(pieces: Iterable[Piece], most: int) -> Iterator[list[Piece]]:
    """`pieces` in groups of at most `most` seeds."""
    batch: list[Piece] = []
    for part in (part for piece in pieces for part in piece.split(most)):
        if len(seeds_of([*batch, part])) > most:
            yield batch
            batch = []
        batch.append(part)
    if batch:
        yield batch
