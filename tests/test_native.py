import jax
import jax.numpy as jnp
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from nconf_jax import native


@pytest.mark.parametrize("index", [(), (1,), (1, native.ALL, 3), (native.ALL, 2), (0, 1, 2, 4)])
def test_at_reads_as_numpy_does(index):
    array = np.arange(120).reshape(2, 3, 4, 5)
    assert_array_equal(native.at(jnp.asarray(array), *index), array[index])


@pytest.mark.parametrize("axes", [(0, 0, 0), (None, 0, 0), (0, None, 0), (0, 0, None), (None, None, 0)])
def test_put_entry_under_vmap_writes_each_lanes_own_entry(axes):
    random = np.random.default_rng(0)
    lanes = random.integers(99, size=(4, 6)), random.integers(100, 200, size=4), np.array([5, 0, 5, 2])
    arguments = [each[0] if axis is None else each for each, axis in zip(lanes, axes, strict=True)]
    expected, values, indices = (np.broadcast_to(a, b.shape).copy() for a, b in zip(arguments, lanes, strict=True))
    expected[np.arange(4), indices] = values
    written = jax.jit(jax.vmap(native.put_entry, axes))
    assert_array_equal(written(*arguments), expected)
    # What a kernel cannot hold is what an accelerator needs.
    for platform, scatters in {"cpu": False, "cuda": True}.items():
        program = written.trace(*arguments).lower(lowering_platforms=(platform,)).as_text()
        assert ("stablehlo.scatter" in program) == scatters
