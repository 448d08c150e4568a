"""Using skstruct changes nothing for a user's own numba code."""

import gc
import os
import subprocess
import sys

import numba
import pytest

from skstruct._numba.jit import kernel

pytestmark = pytest.mark.compiled

PROGRAM = r"""
import collections, gc, re, sys
import numba, numpy as np
from numba.core import event
from numba.core.datamodel import default_manager

Pair = collections.namedtuple("Pair", "values weight")
seen = set()

class Observer(event.Listener):
    def on_start(self, _):
        seen.add((gc.isenabled(), sys.unraisablehook is sys.__unraisablehook__))
    on_end = on_start

def own(pair):
    return max(pair.values[1] * pair.weight + 1, 0.0)

def describe():
    seen.clear()
    compiled = numba.njit(own)
    with event.install_listener("numba:run_pass", Observer()):
        result = compiled(Pair(np.arange(3.0), 2.0))
    code = compiled.inspect_llvm(compiled.signatures[0])
    settings = {name: repr(value) for name, value in vars(numba.config).items() if name.isupper()}
    return result, re.findall(r"^ +(?:%\S+ = )?(\w+)", code, re.M), set(seen), settings

before, layouts = describe(), dict(default_manager._handlers)
import skstruct
for name in skstruct.__all__:
    getattr(skstruct, name)
skstruct.InfiniteHMM(n_iter=2).fit(["a b a"])
print("fitted", file=sys.stderr)
assert describe() == before
assert layouts.items() <= default_manager._handlers.items()
"""


def test_a_users_function_compiles_to_the_same_code_in_the_same_process_and_in_silence():
    environment = os.environ | {"PYTHONWARNINGS": "ignore"}
    run = subprocess.run(
        [sys.executable, "-c", PROGRAM], env=environment, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
    assert run.stderr.endswith("fitted\n")


@pytest.mark.parametrize("is_collecting", [True, False])
def test_the_process_is_left_as_it_was_even_by_a_kernel_that_fails(is_collecting):
    def add(first, second):
        return first + second

    add.__module__, hook = "skstruct.added", sys.unraisablehook
    (gc.enable if is_collecting else gc.disable)()
    try:
        with pytest.raises(numba.TypingError):
            kernel(add)(1.0, (1, 2))
        assert (gc.isenabled(), sys.unraisablehook) == (is_collecting, hook)
    finally:
        gc.enable()
