"""The kernel cache, on a copy of the package's compiling machinery with two tiny kernels."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from skstruct._numba import cache

CALLEE = """
from skstruct._numba.jit import subkernel

@subkernel
def scaled(value):
    return {factor} * value
"""
CALLER = """
from skstruct._callee import scaled
from skstruct._numba.jit import kernel

@kernel
def run(value):
    return scaled(value)
"""
PROGRAM = """
from skstruct._caller import run
print(run({value}), "compiled" if run.stats.cache_misses else "loaded")
"""


class Install:
    def __init__(self, root):
        self.root, self.package = root, root / "skstruct"
        self.package.mkdir()
        compiled = shutil.ignore_patterns("__pycache__")
        shutil.copytree(Path(cache.__file__).parent, self.package / "_numba", ignore=compiled)
        (self.package / "__init__.py").touch()
        (self.package / "_caller.py").write_text(CALLER)
        self.set_factor(2)

    def set_factor(self, factor):
        (self.package / "_callee.py").write_text(CALLEE.format(factor=factor))

    def start(self, value=3, **variables):
        environment = {k: v for k, v in os.environ.items() if not k.startswith("NUMBA_")}
        command = [sys.executable, "-B", "-c", PROGRAM.format(value=value)]
        return subprocess.Popen(
            command, cwd=self.root, env=environment | variables, stdout=subprocess.PIPE, text=True
        )

    def run(self, value=3, **variables):
        return self.start(value, **variables).communicate()[0].strip()

    def cached_files(self):
        return list(self.package.glob("__pycache__/*"))


@pytest.fixture
def install(tmp_path):
    return Install(tmp_path)


@pytest.mark.compiled
def test_a_changed_callee_is_noticed_and_old_code_is_removed(install):
    assert [install.run(), install.run()] == ["6 compiled", "6 loaded"]
    install.set_factor(5)
    assert install.run() == "15 compiled"
    assert len(install.cached_files()) == 1


@pytest.mark.compiled
def test_bounds_checking_never_loads_unchecked_code(install):
    install.run()
    assert install.run(NUMBA_BOUNDSCHECK="1") == "6 compiled"


@pytest.mark.compiled
def test_processes_fill_a_cold_cache_together(install):
    processes = [install.start(value) for value in (3, 0.25, 3)]
    assert [process.communicate()[0].split()[0] for process in processes] == ["6", "0.5", "6"]
    assert [install.run(3), install.run(0.25)] == ["6 loaded", "0.5 loaded"]


@pytest.mark.compiled
def test_no_writable_folder_is_needed(install):
    # Permissions do not stop root, but a file in a folder's place stops anyone.
    blocker = install.package / "__pycache__"
    blocker.touch()
    nowhere = {"HOME": str(blocker), "XDG_CACHE_HOME": str(blocker)}
    assert [install.run(**nowhere), install.run(**nowhere)] == ["6 compiled"] * 2


@pytest.mark.compiled
def test_compiling_is_announced_once_and_loading_never(install, capfd):
    for n_notices in (1, 0):
        install.run()
        assert capfd.readouterr().err.count("is compiling") == n_notices


INTERRUPTING = """
import ctypes, signal
from llvmlite.binding import ExecutionEngine
signal.signal(signal.SIGINT, signal.default_int_handler)
press = ctypes.CFUNCTYPE(None)(lambda: signal.raise_signal(signal.SIGINT))
finalize, presses = ExecutionEngine.finalize_object, []
ExecutionEngine.finalize_object = lambda engine: (presses and presses.pop()(), finalize(engine))[1]
from skstruct._caller import run
run(0.5)  # numba has set itself up
presses.append(press)
try:
    run(3)
except KeyboardInterrupt:
    print("stopped", run(3))
"""


@pytest.mark.compiled
def test_ctrl_c_in_a_callback_of_the_compiler_is_not_lost(install, monkeypatch):
    monkeypatch.setitem(globals(), "PROGRAM", INTERRUPTING)
    assert install.run() == "stopped 6"


@pytest.mark.compiled
def test_kernels_run_if_numba_moves_its_cache(install):
    module = install.package / "_numba" / "cache.py"
    module.write_text(module.read_text().replace("numba.core.caching", "numba.core.moved"))
    assert [install.run(), install.run()] == ["6 compiled"] * 2


def test_a_free_threaded_python_has_files_of_its_own(monkeypatch):
    def file_name(abiflags):
        monkeypatch.setattr(sys, "abiflags", abiflags, raising=False)
        return cache._KernelCache(cache._digest)._cache_file._path("signature").name

    assert file_name("") != file_name("t")


def test_a_truncated_file_is_a_miss(tmp_path):
    files = cache._CacheFiles(tmp_path, "kernel", "sources")
    files.save("signature", list(range(100)))
    assert files.load("signature") == list(range(100))
    (path,) = tmp_path.iterdir()
    path.write_bytes(path.read_bytes()[:50])
    assert files.load("signature") is None


def test_a_folder_that_vanished_costs_no_error(tmp_path):
    files = cache._CacheFiles(tmp_path / "gone", "kernel", "sources")
    files.save("signature", "code")
    assert files.load("signature") is None


def test_the_digest_follows_imports_at_any_depth(install, monkeypatch):
    def digest():
        cache._read.cache_clear()
        return cache.source_digest.__wrapped__(install.package / "_caller.py")

    monkeypatch.setattr(cache, "_INSTALL_ROOT", install.root)
    original = digest()
    (install.package / "_unrelated.py").write_text("LIMIT = 1")
    assert digest() == original
    with (install.package / "_numba" / "cache.py").open("a") as imported_by_jit:
        imported_by_jit.write("# changed")
    assert digest() != original
