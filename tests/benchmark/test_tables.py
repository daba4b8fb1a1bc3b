"""The benchmark's agreement check. Its timings are not tested."""

import nconf_jax as nc
from experiments.baselines import plain_jax, workloads
from experiments.benchmark import measure, tables


def test_a_baseline_agrees_with_us_and_a_faulty_one_would_not():
    arrays, episodes, seeds = workloads.gridworld(10), 60, 128
    ours = measure.ours(arrays, nc.AfOCL(), seeds)(episodes)[:, -1]
    theirs = plain_jax.run("AfOCL", arrays, episodes, seeds)[:, -1]
    assert measure.standard_errors_apart(ours, theirs) < tables.AGREEMENT
    assert measure.standard_errors_apart(ours, 1.25 * theirs) > tables.AGREEMENT
