"""Drawing from a discrete distribution with one random word and one read: Walker's alias method, in integers.

A row has 2^b equally likely columns. Column c gives outcome c if the word's upper 32 - b bits are below its
threshold, and otherwise its alias. Threshold and alias share one uint32. Probabilities are rounded to multiples
of 2^-32, and an outcome of probability 0 is never drawn.
"""

from concurrent.futures import ThreadPoolExecutor

import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from nconf_jax.native import at, cores

_ENTRIES_AT_ONCE = 2**15  # keeps the temporaries in cache


def tabulate(probabilities: np.ndarray, used: np.ndarray | bool = True) -> np.ndarray:
    """The table `uint32[..., 2^b]` for `probabilities[..., N]`. Rows that are not `used[...]` are left empty."""
    *leading, outcomes = probabilities.shape
    bits = max(1, (outcomes - 1).bit_length())
    rows, wanted = probabilities.reshape(-1, outcomes), np.flatnonzero(np.broadcast_to(used, leading))
    table = np.zeros((len(rows), 1 << bits), np.uint32)
    first, *others = np.array_split(wanted, 1 + (len(wanted) << bits) // _ENTRIES_AT_ONCE)

    def fill(part: np.ndarray) -> None:
        table[part] = _tabulate(rows[part], bits)

    with ThreadPoolExecutor(cores()) as pool:  # it starts no thread for a small table
        filling = pool.map(fill, others)
        fill(first)
        list(filling)
    return table.reshape(*leading, -1)


def _tabulate(rows: np.ndarray, bits: int) -> np.ndarray:
    columns, capacity = 1 << bits, 1 << (32 - bits)
    cumulative = rows.cumsum(1)
    weights = np.zeros((len(rows), columns), np.int64)
    weights[:, : rows.shape[1]] = np.diff(np.rint(cumulative * (2.0**32 / cumulative[:, -1:])), prepend=0)
    surplus = weights.ravel() - capacity
    light, heavy = np.flatnonzero(surplus < 0), np.flatnonzero(surplus > 0)
    # Lay what the light columns lack and what the heavy ones can spare along one line. Each row's two totals
    # are equal, so all rows can share the line.
    lacking, spare = np.cumsum(-surplus[light]), np.cumsum(surplus[heavy])
    threshold, alias = np.zeros_like(surplus), np.arange(len(surplus))
    # A light column is filled by the heavy one in which its stretch of the line starts.
    threshold[light] = capacity + surplus[light]
    alias[light] = heavy[np.searchsorted(spare, lacking + surplus[light], side="right")]
    # A heavy column that gave more than it could spare is filled in turn by the next.
    overdrawn = lacking[np.searchsorted(lacking, spare)] - spare
    short = np.flatnonzero(overdrawn)
    threshold[heavy[short]], alias[heavy[short]] = capacity - overdrawn[short], heavy[short + 1]
    return (threshold << bits | alias & (columns - 1)).reshape(weights.shape)


def draw(table: Array, word: Array, *row: ArrayLike) -> Array:
    """The outcome that a random uint32 selects from `table[row]`."""
    low_bits = jnp.uint32(table.shape[-1] - 1)
    entry = at(table, *row, word & low_bits)
    return (jnp.where(word | low_bits < entry, word, entry) & low_bits).astype(jnp.int32)
