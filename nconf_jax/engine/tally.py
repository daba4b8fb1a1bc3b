"""Turning choices into regret, on the host and in float64."""

from typing import NamedTuple

import numpy as np

from nconf_jax.engine.loop import BLOCK


class Ledger(NamedTuple):
    """One learner's results for B seeds and E recorded episodes. It is filled in place."""

    regret: np.ndarray  # float64[B, E]
    choice: np.ndarray  # int32[B, E]
    plays: np.ndarray  # int64[B, M]
    last_wrong_episode: np.ndarray  # int64[B]
    contradictions: np.ndarray  # int64[B]
    inspected: dict[str, np.ndarray]  # [B, E, ...]

    def rows(self, index: slice | int) -> "Ledger":
        """A view of part of the leading axis."""
        inspected = {name: array[index] for name, array in self.inspected.items()}
        return Ledger(*(array[index] for array in self[:-1]), inspected=inspected)  # type: ignore[misc, arg-type]


class Tally:
    """Keeps a ledger as episodes come in.

    Regret is summed within each `BLOCK` episodes and then over blocks. So its rounding stays near 1e-13 for any
    number of episodes, and does not depend on how they were split between calls.
    """

    def __init__(self, ledger: Ledger, gaps: np.ndarray, recorded: np.ndarray) -> None:
        self.ledger = ledger
        self.gaps = gaps  # float64[M]
        self.recorded = recorded  # int64[E], ascending
        self.played = 0
        self.earlier_blocks = np.zeros((len(ledger.regret), 1))
        self.this_block = np.zeros((len(ledger.regret), 1))

    @property
    def next_column(self) -> int:
        return int(np.searchsorted(self.recorded, self.played + 1))

    def add(self, choices: np.ndarray) -> None:
        """Enter `choices[B, n]`, which lie within one block."""
        ledger, (seeds, count), configs = self.ledger, choices.shape, len(self.gaps)
        cells = choices.astype(np.intp)
        costs = self.gaps.take(cells, mode="clip")
        wrong = costs > 0
        np.copyto(ledger.last_wrong_episode, self.played + count - wrong[:, ::-1].argmax(1), where=wrong.any(1))
        cells += configs * np.arange(seeds)[:, None]
        ledger.plays[:] += np.bincount(cells.ravel(), minlength=seeds * configs).reshape(seeds, configs)
        costs[:, :1] += self.this_block
        running = costs.cumsum(1, out=costs)
        self.this_block = running[:, -1:].copy()

        first, self.played = self.next_column, self.played + count
        columns = slice(first, self.next_column)
        kept = slice(None) if columns.stop - first == count else self.recorded[columns] - (self.played - count) - 1
        np.add(self.earlier_blocks, running[:, kept], out=ledger.regret[:, columns])
        ledger.choice[:, columns] = choices[:, kept]
        if self.played % BLOCK == 0:
            self.earlier_blocks, self.this_block = self.earlier_blocks + self.this_block, 0 * self.this_block

    def finish_with(self, choice: np.ndarray) -> None:
        """Enter `choice[B]`, which costs nothing, for all remaining episodes."""
        self.ledger.regret[:, self.next_column :] = self.earlier_blocks + self.this_block
        self.ledger.choice[:, self.next_column :] = choice[:, None]
        self.ledger.plays[np.arange(len(choice)), choice] += self.recorded[-1] - self.played
        self.played = int(self.recorded[-1])
