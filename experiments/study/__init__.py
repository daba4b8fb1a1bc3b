"""The study behind docs/results.md. Run it with `python -m experiments.study`."""
