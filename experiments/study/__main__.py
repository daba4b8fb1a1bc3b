"""Run the study, then redraw the figures and rewrite the tables of docs/results.md. It resumes where it stopped."""

import argparse
import time
from collections.abc import Sequence
from pathlib import Path

from experiments.study import page, parts, pictures, timing
from experiments.study.runs import Runner

ROOT = Path(__file__).parents[2]
PARTS = {
    "claims": parts.claims,
    "scaling": parts.scaling,
    "noise": parts.noise,
    "stochastic": parts.stochastic,
    "deceptive": parts.deceptive,
    "pictures": pictures.pictures,
    "timing": timing.timing,
}


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m experiments.study", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS), help="run just these parts")
    parser.add_argument("--quick", action="store_true", help="tiny runs, whose page goes to WORK and not to docs/")
    parser.add_argument("--work", type=Path, default=ROOT / "out" / "study", help="where runs are kept (out/study)")
    options = parser.parse_args(arguments)
    work = options.work / "quick" if options.quick else options.work
    runner, docs = Runner(work, options.quick), work / "docs" if options.quick else ROOT / "docs"
    if options.quick:
        page.copy_without_tables(ROOT / "docs", docs)
    for name in options.only:
        start = time.monotonic()
        page.publish(PARTS[name](runner), docs)
        print(f"{name}: {time.monotonic() - start:.0f} s", flush=True)
    print(f"Wrote {docs / page.NAME} and its figures")


if __name__ == "__main__":
    main()
