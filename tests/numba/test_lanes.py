"""The vector operations, compiled, against their NumPy definitions."""

import numba
import numpy as np
import pytest
from numba.core.registry import CPUDispatcher

from skstruct._numba import lanes
from skstruct._numba.lanes import LANES


def every_operation(values, counts, out, counted):
    a, b = lanes.load(values, (0, 3)), lanes.load(values, (1, 0))
    results = (
        (a + b) * a - b / 3,
        lanes.maximum(a, b),
        lanes.if_at_least(a, b, a, 7),
        lanes.fill(a, lanes.total(a)),
        lanes.fill(values, lanes.largest(b)),
        lanes.running_total(a),
        lanes.spike(a, 5, 2.5) + lanes.spike(a, -1, 1) + lanes.spike(a, LANES, 1),
        lanes.exp(a * a * -25),
        lanes.exp(a * a * -300),
        lanes.log(a * a * 1e-20),
        lanes.log(b * b * 1e5),
        lanes.convert(values, lanes.convert(counted, a)),
    )
    for row in range(len(results)):
        lanes.store(out, (row, 0), results[row])
    lanes.store(counted, 0, lanes.load(counts, 1))


def compile_anyway(function, **options):
    """Compile even under NUMBA_DISABLE_JIT=1."""
    return CPUDispatcher(function, targetoptions={"nopython": True, **options})


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float32, 1e-5), (np.float64, 1e-12)])
def test_machine_code_equals_the_definitions(dtype, tolerance):
    values = np.random.default_rng(0).normal(size=(2, LANES + 3)).astype(dtype)
    results = []
    for function in (every_operation, compile_anyway(every_operation)):
        out, counted = np.empty((12, LANES), dtype), np.empty(LANES, np.float32)
        function(values, np.arange(LANES + 1, dtype=np.int32), out, counted)
        results.append(np.vstack((out, counted)))
    np.testing.assert_allclose(*results, rtol=tolerance)


def test_a_strided_array_is_refused():
    with pytest.raises(numba.TypingError):
        compile_anyway(lambda x: lanes.total(lanes.load(x, 0)))(np.zeros(64)[::2])


def test_bounds_checking_covers_the_last_lane():
    read = compile_anyway(lambda x: lanes.total(lanes.load(x, 1)), boundscheck=True)
    with pytest.raises(IndexError):
        read(np.zeros(LANES))
