"""A run that is paused, and taken up by other tiles, is the run that was never paused."""

import numpy as np
import pytest

import nconf_jax as nc
from nconf_jax import native
from nconf_jax.engine import snapshot
from nconf_jax.engine.job import Tile
from nconf_jax.engine.loop import BLOCK
from nconf_jax.simulation import Simulation
from nconf_jax.sweeps import work
from nconf_jax.sweeps.pieces import Piece
from tests.sweeps.small import problem


def tile_of(learner, episodes, seeds, agent=None):
    simulation = Simulation(problem(), learner, episodes, seeds, agent, 0.1)
    return Tile(simulation.jobs[0], simulation.seeds, simulation.blank_ledger().rows(0))


@pytest.mark.parametrize(
    ("learner", "agent", "pause"),
    [(nc.UCB1(), None, BLOCK + 1), (nc.RfOCL(), None, 1), (nc.AfOCL(), nc.agents.EpsilonGreedy(0.2), 100)],
)
def test_any_rows_resume_exactly(learner, agent, pause):
    first = tile_of(learner, 3 * BLOCK, [4, 5, 6], agent)
    while first.tally.played < pause:
        first.advance()
    second = tile_of(learner, 3 * BLOCK, [6, 4], agent)
    snapshot.restore(second, first.tally.played, {name: rows[[2, 0]] for name, rows in snapshot.take(first).items()})
    assert pause <= second.tally.played < 3 * BLOCK
    while not second.finished:
        second.advance()
    expected = nc.simulate(problem(), learner, 3 * BLOCK, [6, 4], agent=agent).isel(learner=0)
    for name in ("regret", "choice", "plays", "last_wrong_episode", "contradictions"):
        np.testing.assert_array_equal(getattr(second.tally.ledger, name), expected[name], name)


def test_a_settled_seed_resumes_without_the_one_that_it_waited_for():
    first = tile_of(nc.AfOCL(), 5000, range(8))
    while not (settled := np.asarray(first.runs.settled)[first.lanes]).any():
        first.length = 1
        first.advance()
    assert not first.finished
    second = tile_of(nc.AfOCL(), 5000, first.seeds[settled])
    snapshot.restore(second, first.tally.played, {name: rows[settled] for name, rows in snapshot.take(first).items()})
    assert second.finished
    expected = nc.simulate(problem(), nc.AfOCL(), 5000, first.seeds[settled]).isel(learner=0)
    np.testing.assert_array_equal(second.tally.ledger.regret, expected["regret"])
    np.testing.assert_array_equal(second.tally.ledger.plays, expected["plays"])


def test_a_state_of_another_layout_starts_again():
    first, second = tile_of(nc.UCB1(), 100, 2), tile_of(nc.RfOCL(), 100, 2)
    first.advance()
    snapshot.restore(second, first.tally.played, snapshot.take(first))
    assert second.tally.played == 0
    assert not second.tally.ledger.plays.any()


def test_a_restored_tile_does_not_set_the_pace_of_new_ones():
    first, second = tile_of(nc.UCB1(), 100, 2), tile_of(nc.UCB1(), 100, 2)
    first.advance()
    snapshot.restore(second, first.tally.played, snapshot.take(first))
    opening = second.job.opening_length
    second.advance()
    assert second.job.opening_length == opening


def test_pauses_do_not_split_the_tiles_that_wait(monkeypatch):
    monkeypatch.setattr(native, "cores", lambda: 2)
    job = tile_of(nc.UCB1(), 100, 2).job
    tiles = work._tile_sized(job, [Piece(np.arange(4 * job.width))])
    assert [len(piece.seeds) for piece in work._tile_sized(job, tiles)] == [job.width] * 4
