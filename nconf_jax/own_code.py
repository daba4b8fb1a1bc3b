"""A user's own learner, agent or domain, named by import path.

Its source is read once. That same text is hashed, run here and sent to workers, so work is never filed under
code that did not produce it.
"""

import ast
import dataclasses
import functools
import hashlib
import importlib
import importlib.abc
import importlib.machinery
import importlib.util
import itertools
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple, Self

_importing = threading.RLock()
_paths_run: set[str] = set()


class Source(NamedTuple):
    module: str
    path: str
    text: bytes


@dataclasses.dataclass(frozen=True)
class OwnCode:
    module: str
    name: str
    sources: tuple[Source, ...] = dataclasses.field(repr=False)

    @classmethod
    def find(cls, import_path: str, folder: Path) -> Self:
        """Read `module:Name` and the user's modules that it imports. `folder` is searched first."""
        module, _, name = import_path.rpartition(":" if ":" in import_path else ".")
        module = module.removesuffix(".py")
        if not all(part.isidentifier() for part in (*module.split("."), name)):
            raise ValueError(f"an import path must be written as module:Name, not {import_path!r}")
        found: dict[str, Source] = {}
        pending, package = [module], module.partition(".")[0]
        while pending:
            for each in itertools.accumulate(pending.pop().split("."), "{}.{}".format):
                if each not in found and (path := _locate(each, folder, package)):
                    found[each] = Source(each, str(path), path.read_bytes())
                    pending += _imports(found[each])
        if module not in found:
            raise ValueError(f"there is no module {module} of your own, in {folder.absolute()} or installed")
        return cls(module, name, tuple(sorted(found.values())))

    @property
    def digest(self) -> str:
        return hashlib.sha256(repr([(source.module, source.text) for source in self.sources]).encode()).hexdigest()

    def load(self) -> Callable[..., Any]:
        with _importing:
            if any(isinstance(finder, _Importer) for finder in sys.meta_path):
                raise ValueError('importing it starts an experiment; put that under if __name__ == "__main__":')
            try:
                modules = _run(self.sources)
            except Exception as error:
                raise ValueError(f"importing {self.module} raised {explain(error)}") from error
            sys.modules.update(modules)
        if not callable(maker := getattr(modules[self.module], self.name, None)):
            raise ValueError(f"{self.module} has no class or function {self.name}")
        return maker


def frames_in_own_code(error: Exception) -> list[traceback.FrameSummary]:
    return [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename in _paths_run]


def explain(error: Exception) -> str:
    """`error`, with the innermost place in the user's code that it passed through at the end of its first line."""
    frames = frames_in_own_code(error)
    where = "".join(f" ({frame.filename}, line {frame.lineno}, in {frame.name})" for frame in frames[-1:])
    first, newline, rest = f"{type(error).__name__}: {error}".partition("\n")
    return first + where + newline + rest


def _locate(module: str, folder: Path, package: str) -> Path | None:
    """The file of a module in `folder`, or in the installed `package`."""
    top, *below = module.split(".")
    if top == "nconf_jax":
        return None
    roots = [folder / top]
    if top == package and (spec := importlib.machinery.PathFinder.find_spec(top) or importlib.util.find_spec(top)):
        roots += map(Path, spec.submodule_search_locations or [str(spec.origin).removesuffix(".py")])
    stems = [root.joinpath(*below) for root in roots]
    paths = (path for stem in stems for path in (stem / "__init__.py", stem.with_suffix(".py")))
    return next(filter(Path.is_file, paths), None)


def _imports(source: Source) -> Iterator[str]:
    """Every name in `source` that may be a module."""
    package = source.module if source.path.endswith("__init__.py") else source.module.rpartition(".")[0]
    try:
        for node in ast.walk(ast.parse(source.text, source.path)):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                parent = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
                yield from (f"{parent}.{alias.name}" for alias in node.names)
    except (SyntaxError, ImportError) as error:
        raise ValueError(f"{source.path} cannot be imported: {error}") from None


class _Importer(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """Imports from `sources`, and so from neither the disk nor its cached bytecode."""

    def __init__(self, sources: tuple[Source, ...]) -> None:
        self.sources = {source.module: source for source in sources}

    def find_spec(self, name: str, path: Any, target: Any = None) -> importlib.machinery.ModuleSpec | None:
        if source := self.sources.get(name):
            inside = [str(Path(source.path).parent)] if source.path.endswith("__init__.py") else None
            return importlib.util.spec_from_file_location(
                name, source.path, loader=self, submodule_search_locations=inside
            )
        if any(module.startswith(f"{name}.") for module in self.sources):  # a folder without __init__.py
            return importlib.machinery.ModuleSpec(name, None, is_package=True)
        return None

    def exec_module(self, module: ModuleType) -> None:
        source = self.sources[module.__name__]
        exec(compile(source.text, source.path, "exec"), vars(module))


@functools.cache  # the same classes each time, so that what was compiled for them is reused
def _run(sources: tuple[Source, ...]) -> dict[str, ModuleType]:
    _paths_run.update(source.path for source in sources)
    importer = _Importer(sources)
    for module in importer.sources:
        sys.modules.pop(module, None)
    sys.meta_path.insert(0, importer)
    try:
        return {module: importlib.import_module(module) for module in importer.sources}
    finally:
        sys.meta_path.remove(importer)
