"""The benchmark and the study. Run them from the repository root with `python -m`."""
