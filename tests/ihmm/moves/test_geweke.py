"""Geweke's test: if sweeps alternate with fresh data, every parameter must follow its prior."""

import numpy as np
import pytest
from scipy import stats

from tests.ihmm.helpers import make_sampler

pytestmark = pytest.mark.slow
LIMIT = 4.0
PRIORS = {"alpha_prior": (3.0, 1.5), "gamma_prior": (4.0, 4.0)}


def z_score(values, distribution):
    """Return the largest error of the first two moments of the quantiles, in standard errors."""
    quantiles = distribution.cdf(np.array(values)) - 0.5
    moments = np.stack((quantiles, quantiles**2 - 1 / 12)).reshape(2, 30, -1).mean(axis=2)
    return np.abs(moments.mean(axis=1) / stats.sem(moments, axis=1)).max()


def assert_follows(values, distribution, faulty):
    assert z_score(values, distribution) < LIMIT
    assert z_score(values, faulty) > LIMIT


@pytest.mark.parametrize("fixed", [{}, {"alpha": 2.0}, {"stickiness": 1.0}])
def test_hyperparameters(fixed):
    sampler = make_sampler([[0, 1, 2, 0, 1], [2, 0, 1]], sampler="gibbs", **PRIORS, **fixed)
    chain, rng, trace = sampler.chain, np.random.default_rng(1), []
    for _ in range(24_000):
        sampler.sweep(None)
        trace.append([*chain.concentrations, chain.latents.dirichlet])
        urns = np.full((chain.width, 3), chain.latents.dirichlet)
        for step, state in enumerate(chain.labels):
            edges = urns[state].cumsum()
            symbol = chain.family.rows.values[step] = edges.searchsorted(rng.random() * edges[-1])
            urns[state, symbol] += 1
        chain.recount()
    alpha, stickiness, gamma, emission_prior = np.array(trace).T
    assert_follows(gamma, stats.gamma(4, scale=1 / 4), stats.gamma(4, scale=1.1 / 4))
    assert_follows(emission_prior, stats.expon(), stats.expon(scale=1.25))
    if "alpha" not in fixed:
        assert_follows(alpha, stats.gamma(3, scale=1 / 1.5), stats.gamma(3, scale=1.1 / 1.5))
    if "stickiness" not in fixed:
        assert_follows(stickiness / (alpha + stickiness), stats.uniform(), stats.beta(1.4, 1))


def test_gaussian_parameters_imputed_channels_and_outlier_rate():
    rng = np.random.default_rng(2)
    readings = rng.normal(size=(4, 2)) @ [[1.0, 0.8], [0.0, 0.6]]
    readings[1, 0] = readings[2, 1] = np.nan
    family = make_sampler([readings]).chain.family
    family.setup["prior"][0, 0] = 2.0  # or the mean would take too long to wander
    family = type(family)(family.steps, family.setup, is_training=True)
    latents = family.latents_type(family, rng, None).variant()
    labels, trace = np.zeros(4, np.int32), []
    for _ in range(18_000):
        counts = family.count(labels, 16, latents)
        latents.redraw_shared(counts, rng)
        parameters = family.draw(counts, latents, rng)
        whitening = parameters.whitening[:, :, 0].astype(float)
        root = np.linalg.inv(whitening[:, 1:])
        mean, covariance = -root @ whitening[:, 0], root @ root.T
        trace.append([mean[1] / covariance[1, 1] ** 0.5, *covariance.diagonal(), latents.rate])
        fresh = mean + rng.normal(size=(4, 2)) @ root.T
        is_outlier = rng.random((4, 1)) < latents.rate
        fresh = np.where(is_outlier, 2 * rng.standard_cauchy((4, 2)), fresh)
        family.design[:, 1:] = np.where(family.gaps.is_missing, 0.0, fresh)
        del family.log_backgrounds
        latents.redraw_rows(labels, parameters, rng)
    means, *variances, rates = np.array(trace).T
    assert_follows(means, stats.norm(scale=0.5**0.5), stats.norm(scale=0.6**0.5))
    assert_follows(rates, stats.beta(1, 99), stats.beta(1, 88))
    for values, expected in zip(variances, family.setup["prior_covariance"].diagonal()):
        assert_follows(
            values, stats.invgamma(3, scale=2 * expected), stats.invgamma(3.3, scale=2 * expected)
        )
