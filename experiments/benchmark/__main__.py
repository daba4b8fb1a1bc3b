import argparse
import os
import platform

import joblib

from experiments.benchmark import measure, tables

TABLES = {
    table.__name__: table
    for table in (
        tables.main,
        tables.untuned,
        tables.learners,
        tables.batched,
        tables.solve,
        tables.growth,
        tables.extremes,
    )
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m experiments.benchmark", description="Print Markdown tables.")
    parser.add_argument("--only", nargs="+", choices=TABLES, default=list(TABLES))
    parser.add_argument("--budget", type=float, default=2.0, help="seconds to spend on one timing (default 2)")
    options = parser.parse_args()
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # the measuring processes share a GPU with this one
    import jax

    hardware = f"{joblib.cpu_count()} cores, {jax.devices()[0].device_kind}"
    print(f"Python {platform.python_version()}, jax {jax.__version__}, {hardware}")
    for name in options.only:
        header, *rows = measure.in_fresh_process(TABLES[name], options.budget)
        lines = [header, ["---"] * len(header), *rows]
        print(f"\n{name}\n", *(f"| {' | '.join(line)} |" for line in lines), sep="\n", flush=True)
