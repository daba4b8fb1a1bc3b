"""This package beside the baselines: `python -m experiments.benchmark`."""
