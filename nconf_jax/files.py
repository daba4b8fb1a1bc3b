"""Writing files so that they are never half-written, and never replaced unasked."""

import contextlib
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

PathLike = str | os.PathLike[str]


def refuse_existing(path: Path, how: str = "pass overwrite=True") -> None:
    if path.exists():
        raise FileExistsError(f"{path} already exists; choose another name, or {how} to replace it")


@contextlib.contextmanager
def writing(path: PathLike, *, overwrite: bool) -> Iterator[Path]:
    """Yield a scratch path, and move it to `path` once the block has written it in full."""
    path = Path(path)
    if not overwrite:
        refuse_existing(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".writing-") as folder:
        scratch = Path(folder, path.name)
        try:
            yield scratch
            with scratch.open("rb+") as file:
                os.fsync(file.fileno())
        except OSError as error:
            if error.errno:  # a full disk's error names no file, or else the scratch one
                error.filename = str(path)
            raise
        if not overwrite:
            refuse_existing(path)  # someone may have finished first
        scratch.replace(path)
