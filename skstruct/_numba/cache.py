"""The on-disk cache of compiled kernels.

numba's own cache watches only a kernel's own file, so a stale callee survives an upgrade. Its
index is also rewritten without a lock, so two processes can pair a signature with the wrong code.
Here each signature has one file, named by everything that its machine code depends on. numba
documents no way to mend either, so this builds on its private classes; if they move, kernels still
run, uncached.
"""

import contextlib
import functools
import hashlib
import pickle
import re
import sys
import uuid
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.serialize import dumps

_INSTALL_ROOT = Path(__file__).parents[2]
_OWN_IMPORT = re.compile(rb"^\s*from (skstruct\.[\w.]+) import", re.MULTILINE)


def attach_cache(dispatcher: Any) -> None:
    """Cache the dispatcher's machine code on disk, if any folder is writable."""
    with contextlib.suppress(RuntimeError, OSError):  # numba found no folder; or no source file
        dispatcher._cache = _KernelCache(dispatcher.py_func)


@functools.cache
def source_digest(module_file: Path) -> str:
    """Hash a module's source and that of every module of ours that it imports, at any depth."""
    found, pending = {module_file}, [module_file]
    while pending:
        for name in _OWN_IMPORT.findall(_read(pending.pop())):
            target = _INSTALL_ROOT.joinpath(*name.decode().split("."))
            imported = set(target.glob("*.py")) if target.is_dir() else {target.with_suffix(".py")}
            pending.extend(imported - found)
            found |= imported
    return _digest(*(_read(path) for path in sorted(found)))


@functools.cache
def _read(path: Path) -> bytes:
    return path.read_bytes()


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def _interpreter() -> str:
    """Name the build: a free-threaded Python has the same cache tag, but lays out objects anew."""
    return f"{sys.implementation.cache_tag}{getattr(sys, 'abiflags', '')}"


class _KernelCache(FunctionCache):
    """numba finds the folder and serialises the code; only the files are ours."""

    def __init__(self, function: Any) -> None:
        super().__init__(function)
        module = function.__module__.rpartition(".")[2]
        self._cache_file = _CacheFiles(
            Path(self.cache_path),
            f"{module}.{function.__name__}.{_interpreter()}",
            source_digest(Path(function.__code__.co_filename)),
        )


class _CacheFiles:
    def __init__(self, folder: Path, kernel_name: str, sources: str) -> None:
        self._folder = folder
        self._kernel_name = kernel_name
        self._current = f"{kernel_name}.{sources}"

    def _path(self, key: object) -> Path:
        build = _digest(key, numba.__version__, np.__version__, numba.config.BOUNDSCHECK)
        return self._folder / f"{self._current}.{build}.nbc"

    def load(self, key: object) -> Any:
        try:
            return pickle.loads(self._path(key).read_bytes())
        except (OSError, EOFError, pickle.UnpicklingError):
            return None

    def save(self, key: object, compiled: Any) -> None:
        draft = self._folder / f"{uuid.uuid4().hex}.tmp"
        with contextlib.suppress(OSError):  # a full disk costs only the next compilation
            try:
                draft.write_bytes(dumps(compiled))
                draft.replace(self._path(key))
            finally:
                draft.unlink(missing_ok=True)
            for path in self._folder.glob(f"{self._kernel_name}.*.nbc"):
                if not path.name.startswith(self._current):
                    path.unlink()
