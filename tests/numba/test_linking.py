"""Subkernels are optimised and turned into machine code only as part of a kernel."""

import numpy as np
import pytest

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
