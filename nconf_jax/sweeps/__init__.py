"""Experiment files: a grid of simulations that can be stopped, resumed, and spread over a Dask cluster."""

from nconf_jax.sweeps.run import JobsFailed, list_jobs, run_experiment

__all__ = ["JobsFailed", "list_jobs", "run_experiment"]
