import pytest

from nconf_jax.engine.job import Tile


@pytest.fixture
def played(monkeypatch):
    """A list that gets the number of seed-episodes in each step that the engine takes."""
    steps, advance = [], Tile.advance
    monkeypatch.setattr(Tile, "advance", lambda tile: steps.append(advance(tile)) or steps[-1])
    return steps
