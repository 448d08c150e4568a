"""What each family computes by short cuts, against the same thing done plainly."""

import math

import numpy as np
import pytest

from skstruct._ihmm.emissions.family import Family
from tests.ihmm import oracle
from tests.ihmm.helpers import make_sampler, regimes


def test_large_counts_enter_the_log_joint():
    chain = make_sampler([[0] * 300 + [1] * 5], init_states=1).chain
    assert chain.log_emissions == pytest.approx(
        chain.family.log_marginals(chain.counts, chain.latents).sum()
    )


def test_gaussian_marginal_likelihood_is_a_product_of_student_densities():
    readings = regimes(n_steps=12)[0]
    chain = make_sampler([readings]).chain
    family, latents = chain.family, chain.latents
    found = family.log_marginals(family.count(np.zeros(12, np.int32), 1, latents), latents)[0]
    scale, rows = 4 * family.setup["prior_covariance"], family.design
    exact = oracle.regression_density(rows[:, :1], rows[:, 1:], np.array([[0.01]]), scale, 7)
    assert found == pytest.approx(math.log(exact))


def test_poisson_log_joint_is_a_product_of_negative_binomials():
    counts = np.array([3.0, 0.0, np.nan, 7.0])
    sampler = make_sampler([counts], emission="poisson", init_states=1)
    exact = oracle.counts_density(counts, *sampler.chain.family.setup["prior"][:, 0])
    assert sampler.chain.log_emissions + sampler.log_constant == pytest.approx(math.log(exact))


@pytest.mark.parametrize("emission", ["gaussian", "autoregressive"])
def test_the_fit_from_the_counts_equals_that_along_the_path(emission):
    chain = make_sampler([regimes()[0]], emission=emission, init_states=3).chain
    state = chain.labels, chain.counts, chain.latents
    assert chain.family.log_fit(*state) == pytest.approx(Family.log_fit(chain.family, *state))
