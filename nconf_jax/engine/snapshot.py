"""A tile part-way through its episodes, as plain arrays with one row per seed. Any tile can take up any rows."""

from typing import Any

import jax
import numpy as np
from jax import Array

from nconf_jax.engine.job import Tile
from nconf_jax.native import bits, is_key


def take(tile: Tile) -> dict[str, np.ndarray]:
    runs = {name: np.asarray(bits(leaf))[tile.lanes] for name, leaf in _leaves(tile).items()}
    return runs | {name: array.copy() for name, array in _books(tile, tile.tally.played).items()}


def restore(tile: Tile, played: int, arrays: dict[str, np.ndarray]) -> None:
    """Move a new tile on to where `take` found its seeds, after `played` episodes.

    Another kind of device may lay a learner's state out differently. The tile then stays at its start.
    """
    leaves, books = _leaves(tile), _books(tile, played)
    if _layout({name: bits(leaf) for name, leaf in leaves.items()} | books) != _layout(arrays):
        return
    for name, array in books.items():
        array[:] = arrays[name]
    filled = [_with_rows(leaf, tile.lanes, arrays[name]) for name, leaf in leaves.items()]
    tile.runs, tile.tally.played = jax.tree.unflatten(jax.tree.structure(tile.runs), filled), played
    if np.asarray(tile.runs.settled)[tile.lanes].all():  # they were only waiting for seeds that are now in another tile
        tile.tally.finish_with(np.asarray(tile.runs.choice)[tile.lanes])


def _leaves(tile: Tile) -> dict[str, Array]:
    return {f"run{jax.tree_util.keystr(path)}": leaf for path, leaf in jax.tree.leaves_with_path(tile.runs)}


def _books(tile: Tile, played: int) -> dict[str, np.ndarray]:
    """Views of all that the tally has written after `played` episodes."""
    tally, ledger = tile.tally, tile.tally.ledger
    columns = np.searchsorted(tally.recorded, played, side="right")
    by_episode = {"regret": ledger.regret, "choice": ledger.choice, **ledger.inspected}
    return {name: array[:, :columns] for name, array in by_episode.items()} | {
        "plays": ledger.plays,
        "last_wrong_episode": ledger.last_wrong_episode,
        "earlier_blocks": tally.earlier_blocks,
        "this_block": tally.this_block,
    }


def _layout(arrays: dict[str, Any]) -> dict[str, Any]:
    return {name: (array.shape[1:], array.dtype) for name, array in arrays.items()}


def _with_rows(leaf: Array, lanes: np.ndarray, rows: np.ndarray) -> Array:
    whole: Any = np.array(bits(leaf))
    whole[lanes] = rows
    if is_key(leaf):
        whole = jax.random.wrap_key_data(whole, impl=jax.random.key_impl(leaf))
    return jax.device_put(whole, leaf.sharding, may_alias=False)
