import numpy as np
import pytest
from scipy import special, stats

from skstruct._core.random import draw_index, draw_log_index, slice_sample
from skstruct._ihmm.chain.arrays import draw_log_gammas
from skstruct._numba.jit import kernel

N_DRAWS = 20_000


@kernel
def draw_many(rng, weights, indices):
    scratch = np.empty(len(weights))
    for draw in range(indices.shape[1]):
        for index in range(len(weights)):
            scratch[index] = np.log(weights[index]) - 5000 if weights[index] else -np.inf
        indices[0, draw] = draw_index(rng, weights, len(weights), weights.sum())
        indices[1, draw] = draw_log_index(rng, scratch, len(weights))


@pytest.fixture(scope="module")
def draws():
    found = np.empty((2, N_DRAWS), int)
    draw_many(np.random.default_rng(0), np.array([0, 1, 0, 3, 6, 0.0]), found)
    return found


def test_indices_follow_their_weights(draws):
    for indices in draws:
        assert set(indices) == {1, 3, 4}
        assert np.bincount(indices) / N_DRAWS == pytest.approx([0, 0.1, 0, 0.3, 0.6], abs=0.01)


def test_gamma_draws_do_not_underflow():
    shapes = np.array([1e-4, 0.5, 3])
    logs = draw_log_gammas(np.random.default_rng(0), np.tile(shapes, (N_DRAWS, 1)))
    assert logs.mean(axis=0) == pytest.approx(special.digamma(shapes), rel=0.03)


@pytest.mark.parametrize("width", [0.1, 30])
def test_slice_sampling_keeps_its_target(width):
    rng, target = np.random.default_rng(0), stats.gamma(3)
    points = target.rvs(4000, random_state=rng)
    moved = [slice_sample(rng, lambda x: 2 * np.log(x) - x, x, width, lower=0) for x in points]
    assert (moved != points).all()
    assert stats.kstest(moved, target.cdf).pvalue > 0.01
