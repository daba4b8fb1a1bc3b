import jax
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from nconf_jax.engine import alias

_draw = jax.jit(jax.vmap(jax.vmap(alias.draw, (None, 0)), (0, 0)))


def words_per_outcome(table):
    """How many of the 2^32 words `draw` maps to each outcome, found by bisecting for each column's threshold."""
    rows, columns = table.shape
    column, capacity = np.tile(np.arange(columns), (rows, 1)), 2**32 // columns

    def outcome(upper):
        return np.asarray(_draw(table, (np.minimum(upper, capacity - 1) * columns + column).astype(np.uint32)))

    low, high = np.zeros_like(column), np.full_like(column, capacity)
    for _ in range(33):
        middle = (low + high) // 2
        own = outcome(middle) == column
        low, high = np.where(own, np.minimum(middle + 1, high), low), np.where(own, high, middle)
    counts = low.copy()
    np.add.at(counts, (np.arange(rows)[:, None], outcome(high)), capacity - low)
    return counts


@pytest.mark.parametrize("outcomes", [1, 2, 3, 9, 16, 70])
def test_tables_give_each_outcome_its_probability_and_impossible_ones_never(outcomes):
    random = np.random.default_rng(outcomes)
    dense = [random.dirichlet(np.full(outcomes, concentration), 150) for concentration in (0.02, 0.3, 50)]
    coarse = [random.multinomial(parts, np.full(outcomes, 1 / outcomes), 150) / parts for parts in (1, 3, 10, 16)]
    rows = np.concatenate([*dense, *coarse, np.full((1, outcomes), 1 / outcomes)])
    counts = words_per_outcome(alias.tabulate(rows))
    assert not counts[:, outcomes:].any()
    assert not counts[:, :outcomes][rows == 0].any()
    assert np.abs(counts[:, :outcomes] - rows * 2**32).max() <= 1.001


def test_unused_rows_do_not_disturb_the_others():
    rows, used = np.array([[0.2, 0.8, 0], [0, 0, 0], [0.5, 0.1, 0.4]]), np.array([True, False, True])
    assert_array_equal(alias.tabulate(rows, used)[used], alias.tabulate(rows[used]))
