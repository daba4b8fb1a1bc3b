"""The files that a run leaves for the user, and the rule for when it may replace them."""

import hashlib
import json
import tempfile
from collections.abc import Callable, Collection
from pathlib import Path

import numpy as np
import xarray as xr

from nconf_jax import files, report
from nconf_jax.sweeps import store


class Outputs:
    """A file is replaced unasked only if a sweep wrote those very bytes, from jobs and seeds that this one has too.

    A receipt, named by the file's hash, lists them. It is stored before the file appears.
    """

    def __init__(self, out: Path, jobs: Collection[str], seeds: np.ndarray, overwrite: bool) -> None:
        self.out, self.jobs, self.seeds, self.overwrite = out, jobs, seeds.tolist(), overwrite
        self.receipts = out / store.FOLDER / "receipts"

    def require_replaceable(self, *names: str) -> None:
        for path in (self.out / name for name in names):
            if path.exists() and not self.overwrite and (reason := self._reason_to_keep(path)):
                raise FileExistsError(
                    f"{path} already exists and {reason}; choose another folder, "
                    "or replace it with --overwrite (overwrite=True), which keeps the stored work"
                )

    def write(self, dataset: xr.Dataset, finished: Collection[str], names: Collection[str]) -> None:
        self.jobs = finished  # a job that failed this time must not displace its own earlier result
        for name in names:
            self._write(name, report.WRITERS[name], dataset, finished)

    def _write(self, name: str, writer: Callable[..., None], dataset: xr.Dataset, finished: Collection[str]) -> None:
        path, receipt = self.out / name, {"format_version": store.FORMAT_VERSION, "jobs": sorted(finished)}
        with tempfile.TemporaryDirectory(dir=self.receipts.parent, prefix=".writing-") as folder:
            with store.keeping_work(path):
                writer(dataset, draft := Path(folder, name), overwrite=False)
            self.require_replaceable(name)  # something may have been put there during the run
            current = self._receipt(draft)
            with store.keeping_work(current), files.writing(current, overwrite=True) as scratch:
                scratch.write_text(json.dumps(receipt | {"seeds": self.seeds}))
            draft.replace(path)
        for earlier in set(self.receipts.glob(f"{name}-*.json")) - {current}:
            earlier.unlink()

    def _receipt(self, path: Path) -> Path:
        with path.open("rb") as file:
            return self.receipts / f"{path.name}-{hashlib.file_digest(file, 'sha256').hexdigest()[:32]}.json"

    def _reason_to_keep(self, path: Path) -> str | None:
        try:
            receipt = json.loads(self._receipt(path).read_text())
            jobs, seeds = set(receipt["jobs"]), set(receipt["seeds"])
        except (FileNotFoundError, ValueError, KeyError):
            return "is not as an experiment in this folder left it"
        if not (jobs.issubset(self.jobs) and seeds.issubset(self.seeds)):
            return "holds seeds, settings, code or an algorithm version that this experiment does not have results for"
        return None
