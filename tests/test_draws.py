import jax.numpy as jnp
import numpy as np
import pytest
from jax.extend.random import threefry_2x32
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import ndtri

from nconf_jax import draws


@pytest.mark.parametrize("seed", [0, 5, 2**31, 2**32 - 1])
@pytest.mark.parametrize("purpose", draws.Purpose)
def test_threefry_is_jaxs_own(seed, purpose):
    positions = np.array([0, 1, 77, 2**31 - 1, 2**32 - 1], np.uint32)
    expected = threefry_2x32(np.array([seed, purpose], np.uint32), np.stack([positions, 0 * positions]))
    assert_array_equal(draws.threefry(jnp.uint32(seed), purpose, positions), expected)


def test_normal_draws_are_the_quantiles_of_uniform_ones_and_finite_at_the_ends():
    bits = np.linspace(0, 2**32 - 1, 1001).astype(np.uint32)
    uniform = np.asarray(draws.uniform(bits), np.float64)
    assert 0 < uniform[0] == 1 - uniform[-1]
    assert_allclose(uniform, bits / 2**32, atol=2**-23)
    assert_allclose(draws.normal(bits), ndtri(uniform), rtol=1e-4, atol=1e-6)
