import jax
import numpy as np
import pytest

from nconf_jax import native
from nconf_jax.learners.sums import Sum


@pytest.mark.parametrize("options", [None, native.COMPILER_OPTIONS], ids=["batched", "native"])
def test_the_compiler_keeps_the_compensation(options):
    terms = np.random.default_rng(0).uniform(0.1, 0.11, 3_000_000).astype(np.float32)

    def add_up(terms):
        return jax.lax.scan(lambda so_far, term: (so_far.plus(term), None), Sum.zeros(), terms)[0].total

    exact = terms.sum(dtype=np.float64)
    assert float(jax.jit(add_up, compiler_options=options)(terms)) == pytest.approx(exact, rel=2e-7)
    assert float(terms.cumsum()[-1]) != pytest.approx(exact, rel=1e-4)
