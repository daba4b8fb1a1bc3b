import jax
import numpy as np
import pytest
from numpy.testing import assert_allclose

from nconf_jax import native
from nconf_jax.learners import kl
from tests.learners.replays import kl_bound

ROUNDING = 1e-6
_NEAR_AN_END = np.geomspace(1e-9, 0.05, 60)
MEANS = np.concatenate([[0, 1e-38, 1], _NEAR_AN_END, np.linspace(0.05, 0.95, 91), 1 - _NEAR_AN_END]).astype("f")
BUDGETS = np.concatenate([[0, 1e-30, 1e4, 1e30], np.geomspace(1e-9, 100, 221)]).astype("f")


def test_the_bisection_matches_closed_forms():
    assert_allclose(kl_bound(0, BUDGETS), -np.expm1(-BUDGETS.astype(float)), atol=1e-12)
    assert_allclose(kl_bound(0.5, BUDGETS), (1 + np.sqrt(-np.expm1(-2 * BUDGETS.astype(float)))) / 2, atol=1e-8)


@pytest.mark.parametrize("options", [{}, native.COMPILER_OPTIONS], ids=["default", "native"])
def test_the_bound_is_tight_and_from_above(options):
    mean, budget = np.meshgrid(MEANS, BUDGETS)
    bound, exact = np.asarray(jax.jit(kl.upper_bound, compiler_options=options)(mean, budget)), kl_bound(mean, budget)
    assert ((mean - 1e-37 <= bound) & (bound <= 1)).all()
    assert (bound >= exact - 1e-3 * (exact - mean) - ROUNDING).all()
    # Three steps of Newton fall a little short where the mean is near 1 and the budget is small.
    allowed = np.select([budget <= 1e-4, (budget < 0.05) & (mean > 0.7)], [1e-4, 1e-3], 1e-5)
    assert (bound <= exact + allowed).all()
