"""The LAPACK path against the kernels."""

import numpy as np
import pytest

from skstruct._ihmm.emissions.linear import many_channels, regression
from tests.ihmm.helpers import make_sampler, regimes


@pytest.mark.parametrize("emission", ["gaussian", "autoregressive", "student"])
def test_draws_densities_and_marginals_equal_the_kernels(emission, monkeypatch):
    readings = regimes(n_channels=3)[0]
    readings[7, 1] = np.nan
    chain, results = make_sampler([readings], emission=emission, init_states=3).chain, []
    family, state = chain.family, (chain.counts, chain.latents)
    for fewest in (4, 3):
        monkeypatch.setattr(many_channels, "FEWEST_CHANNELS", fewest)
        densities = np.empty((60, chain.width), np.float32)
        family.log_likelihoods(family.draw(*state, np.random.default_rng(0)), 0, densities)
        results.append(np.vstack((densities, family.log_marginals(*state))))
    assert family._algebra is many_channels
    np.testing.assert_allclose(*results, rtol=1e-3, atol=1e-3)


def test_a_pivot_that_rounding_has_spoilt_gets_its_floor():
    arguments, factors = (
        (np.ones((1, 2, 2)), np.zeros((2, 2)), np.full(2, 1e-4), 2),
        np.zeros((2, 2, 2)),
    )
    many_channels.factor_posteriors(*arguments, factors[:1])
    regression.factor_posteriors(*arguments, factors[1:])
    np.testing.assert_allclose(factors, [[[1, 0], [1, 0.01]]] * 2)


def test_wild_rows_beside_a_narrow_prior_keep_the_factor_as_small_as_they_are():
    prior, floors = 1e-10 * np.eye(7), np.full(7, 1e-10)
    rows = np.random.default_rng(0).normal(size=(40, 2, 7)) * 1e6
    counts, factors = rows.transpose(0, 2, 1) @ rows, np.zeros((40, 7, 7))
    regression.factor_posteriors(counts, prior, floors, 7, factors)
    assert np.abs(factors).max() < 1e7
