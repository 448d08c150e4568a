"""The hot loops compile to vector instructions."""

import re

import numba
import numpy as np
import pytest

from skstruct._ihmm.chain import messages as _messages
from skstruct._ihmm.chain.moves import blocked, gibbs
from skstruct._ihmm.emissions.linear import regression
from skstruct._ihmm.fitted import predictive as _predictive
from skstruct._mallows._logsum import log_dot
from tests.ihmm.helpers import quick_fit, regimes

pytestmark = pytest.mark.slow  # CI runs the other tests with bounds checks, which stop vectorizing


def count_vector_instructions(function, signature):
    # Cached code cannot be inspected.
    fresh = numba.njit(error_model="numpy")(function)
    fresh.compile(signature)
    code = fresh.inspect_asm(fresh.signatures[0])
    return len(re.findall(r"(add|mul|max)\d*p[sd]\b|\.4s\b|\.2d\b", code))


@pytest.mark.parametrize(
    "kernel",
    [
        gibbs._draw_steps,
        gibbs._draw_symbol_steps,
        blocked._filter,
        _messages.exponentiate,
        regression.log_densities,
        _predictive._maximize,
    ],
    ids=lambda kernel: kernel.__name__,
)
def test_loops_over_states(kernel):
    for sampler in ("gibbs", "blocked"):
        quick_fit([regimes()[0]], emission="gaussian", sampler=sampler).predict([regimes()[0]])
        quick_fit(["a b"], sampler=sampler)
    assert count_vector_instructions(kernel.py_func, kernel.signatures[0]) >= 5


def test_sums_over_segments():
    row = numba.typeof(np.zeros(1))
    assert count_vector_instructions(lambda a, b: log_dot(a, b), (row, row)) >= 5
