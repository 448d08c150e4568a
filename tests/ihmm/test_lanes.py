"""The vector operations, compiled, against their NumPy definitions."""

import numba
import numpy as np
import pytest
from numba.core.registry import CPUDispatcher

from skstruct._ihmm import _lanes
from skstruct._ihmm._lanes import LANES


def every_operation(values, counts, out, counted):
    a, b = _lanes.load(values, (0, 3)), _lanes.load(values, (1, 0))
    results = (
        (a + b) * a - b / 3,
        _lanes.maximum(a, b),
        _lanes.if_at_least(a, b, a, 7),
        _lanes.fill(a, _lanes.total(a)),
        _lanes.fill(values, _lanes.largest(b)),
        _lanes.running_total(a),
        _lanes.spike(a, 5, 2.5) + _lanes.spike(a, -1, 1) + _lanes.spike(a, LANES, 1),
        _lanes.exp(a * a * -25),
        _lanes.exp(a * a * -300),
        _lanes.log(a * a * 1e-20),
        _lanes.log(b * b * 1e5),
    )
    for row in range(len(results)):
        _lanes.store(out, (row, 0), results[row])
    _lanes.store(counted, 0, _lanes.load(counts, 1))


def compile_anyway(function, **options):
    """Compile even under NUMBA_DISABLE_JIT=1."""
    return CPUDispatcher(function, targetoptions={"nopython": True, **options})


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float32, 1e-5), (np.float64, 1e-12)])
def test_machine_code_equals_the_definitions(dtype, tolerance):
    values = np.random.default_rng(0).normal(size=(2, LANES + 3)).astype(dtype)
    results = []
    for function in (every_operation, compile_anyway(every_operation)):
        out, counted = np.empty((11, LANES), dtype), np.empty(LANES, np.float32)
        function(values, np.arange(LANES + 1, dtype=np.int32), out, counted)
        results.append(np.vstack((out, counted)))
    np.testing.assert_allclose(*results, rtol=tolerance)


def test_a_strided_array_is_refused():
    with pytest.raises(numba.TypingError):
        compile_anyway(lambda x: _lanes.total(_lanes.load(x, 0)))(np.zeros(64)[::2])


def test_bounds_checking_covers_the_last_lane():
    read = compile_anyway(lambda x: _lanes.total(_lanes.load(x, 1)), boundscheck=True)
    with pytest.raises(IndexError):
        read(np.zeros(LANES))
