"""Resumable work on disk: a folder for each job, and in it a file for each piece. docs/formats.md describes them."""

import contextlib
import hashlib
import io
import json
import logging
import shutil
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import filelock
import numpy as np

from nconf_jax import files
from nconf_jax.sweeps.pieces import Piece, seeds_of

FORMAT_VERSION = 1
FOLDER = "work"

_log = logging.getLogger("nconf_jax")


class Store:
    """The pieces under one output folder. Only the run that has it `locked` may save."""

    def __init__(self, out: Path) -> None:
        self.folder = out / FOLDER
        self._locked = False
        self._paused: dict[str, dict[Path, np.ndarray]] = {}  # by job, the seeds that each snapshot is the latest of

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        self.folder.mkdir(parents=True, exist_ok=True)
        try:
            held = filelock.FileLock(self.folder / "lock").acquire(blocking=False)
        except filelock.Timeout:
            raise ValueError(
                f"another run is using {self.folder.parent}; let it end, or choose another folder"
            ) from None
        with held:
            for scrap in [*self.folder.glob("*/.writing-*"), *self.folder.glob(".writing-*")]:  # a killed run's
                shutil.rmtree(scrap)
            self._locked = True
            try:
                yield
            finally:
                self._locked = False

    def resume(self, key: str, seeds: np.ndarray) -> list[Piece]:
        """Each of `seeds` in exactly one piece, as far on as it is stored."""
        pieces, seen, self._paused[key] = [], np.empty(0, np.int64), {}
        for path, stored in sorted(self._read_all(key), key=lambda pair: -pair[1].played):
            latest = stored.only(~np.isin(stored.seeds, seen))
            seen = np.union1d(seen, latest.seeds)
            pieces.append(latest.only(np.isin(latest.seeds, seeds)))
            if not stored.finished:
                self._paused[key][path] = latest.seeds
        self._supersede(key, np.empty(0, np.int64))
        pieces.append(Piece(seeds[~np.isin(seeds, seeds_of(pieces))]))
        return [piece for piece in pieces if len(piece.seeds)]

    def save(self, key: str, piece: Piece) -> None:
        """Store `piece`, and only then drop the snapshots that it overtakes."""
        path = self.folder / key / f"{piece.played}-{hashlib.sha256(piece.seeds.tobytes()).hexdigest()[:16]}.npz"
        with keeping_work(path), files.writing(path, overwrite=True) as scratch:
            write_piece(scratch, key, piece)
        self._paused[key].pop(path, None)
        self._supersede(key, piece.seeds)
        if not piece.finished:
            self._paused[key][path] = piece.seeds

    def _supersede(self, key: str, seeds: np.ndarray) -> None:
        paused = self._paused[key]
        for path in list(paused):
            paused[path] = np.setdiff1d(paused[path], seeds)
            if self._locked and not len(paused[path]):
                path.unlink(missing_ok=True)
                del paused[path]

    def _read_all(self, key: str) -> Iterator[tuple[Path, Piece]]:
        for path in sorted((self.folder / key).glob("[0-9]*-*.npz")):
            try:
                yield path, read_piece(path, key)
            except FileNotFoundError:  # a dry run reads without the lock, while a run drops its old snapshots
                continue
            except ValueError as error:
                _log.warning("%s; its seeds will be run again", error)
                if self._locked:
                    path.replace(path.with_suffix(".damaged"))


@contextlib.contextmanager
def keeping_work(path: Path) -> Iterator[None]:
    """Say what a failure to write `path` means for the user."""
    try:
        yield
    except OSError as error:
        raise OSError(
            f"could not write {path}: {error.strerror or error}. The work stored so far is kept; "
            "if the disk is full, make room and run the same command again"
        ) from error


def write_piece(path: Path, key: str, piece: Piece) -> None:
    groups = {"rows": piece.rows, "truth": piece.truth}
    header = {"job": key, "played": piece.played, "provenance": piece.provenance}
    header |= {group: list(arrays) for group, arrays in groups.items()}
    arrays: dict[str, Any] = {f"{group}/{name}": groups[group][name] for group in groups for name in groups[group]}
    np.savez(path, format_version=FORMAT_VERSION, header=json.dumps(header), seeds=piece.seeds, **arrays)


def read_piece(path: Path, key: str) -> Piece:
    """The piece in `path`, which must be of the job `key`."""

    def member(name: str) -> np.ndarray:
        # Read whole, because only then is its checksum tested.
        return np.load(io.BytesIO(archive.read(f"{name}.npy")), allow_pickle=False)

    with path.open("rb") as file:
        try:
            archive = zipfile.ZipFile(file)
            if (
                member("format_version") == FORMAT_VERSION
                and (header := json.loads(member("header").item()))["job"] == key
            ):
                rows, truth = (
                    {name: member(f"{group}/{name}") for name in header[group]} for group in ("rows", "truth")
                )
                return Piece(member("seeds"), header["played"], rows, truth, header["provenance"])
        except Exception as error:  # zipfile has a different one for each kind of damage
            raise ValueError(f"{path} is truncated or damaged") from error
    raise ValueError(f"{path} belongs to another job or format version")
