"""The shortened pipeline gives working kernels, and leaves the process as it was."""

import collections
import gc

import numba
import numpy as np
import pytest
from numba.core.errors import TypingError

from skstruct._numba.jit import kernel, subkernel

pytestmark = pytest.mark.compiled


@subkernel
def square(value):
    return value * value


@subkernel
def sum_of_squares(values):
    total = 0.0
    for value in values:
        total += square(value)
    return total


def test_a_subkernel_runs_in_each_kernel_and_has_no_machine_code_of_its_own(monkeypatch, tmp_path):
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))

    @kernel
    def norm(values):
        return sum_of_squares(values) ** 0.5

    @kernel
    def mean_square(values):
        return sum_of_squares(values) / len(values)

    values = np.array([3.0, 4.0])
    assert (norm(values), mean_square(values)) == (5.0, 12.5)
    for function, has_code in (norm, True), (sum_of_squares, False), (square, False):
        (compiled,) = function.overloads.values()
        engine = compiled.target_context.codegen()._engine
        assert engine.is_symbol_defined(compiled.fndesc.mangled_name) == has_code


@pytest.mark.parametrize("is_collecting", [True, False])
def test_the_garbage_collector_is_left_as_it_was_even_by_a_failure(is_collecting):
    @kernel
    def add(first, second):
        return first + second

    (gc.enable if is_collecting else gc.disable)()
    try:
        with pytest.raises(TypingError):
            add(1.0, (1, 2))
        assert gc.isenabled() == is_collecting
    finally:
        gc.enable()


def test_kernels_compile_if_llvmlite_moves_its_pass_builder(monkeypatch, tmp_path):
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))
    monkeypatch.setattr("skstruct._numba.compilers.llvm", object())

    @kernel
    def norm(values):
        return sum_of_squares(values) ** 0.5

    assert norm(np.array([3.0, 4.0])) == 5.0


def test_fast_math_in_one_kernel_does_not_reach_the_builtins_of_another(monkeypatch, tmp_path):
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))

    @kernel(fastmath=True)
    def loose(first, second):
        return max(first, second, first)

    @kernel
    def strict(first, second):
        return max(first, second, first)

    assert loose(1.0, 2.0) == strict(1.0, 2.0) == 2.0
    assert " fast " in loose.inspect_llvm(loose.signatures[0])
    assert " fast " not in strict.inspect_llvm(strict.signatures[0])


def test_a_users_own_kernel_still_takes_named_tuples():
    pair = collections.namedtuple("Pair", "values weight")(np.arange(3.0), 2.0)
    assert numba.njit(lambda pair: pair.values[2] * pair.weight)(pair) == 4.0
