"""The newer families against enumerated posteriors, and in Geweke's joint-distribution test."""

import functools
import math
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from skstruct._ihmm import choice
from skstruct._ihmm.reading.corpus import make_corpus
from skstruct._ihmm.regimes.auto import Choice
from tests.ihmm import oracle
from tests.ihmm.emissions.waits import Waits
from tests.ihmm.helpers import make_sampler

pytestmark = pytest.mark.slow
FIXED = {"alpha": 4.0, "gamma": 2.0, "stickiness": 0.8}


def check_enumeration(sampler, n_steps, densities, n_draws=8000):
    """`densities` are equally likely a priori, and each takes the steps of one state."""
    draws = []
    for _ in range(n_draws):
        sampler.sweep(None)
        draws.append(sampler.chain.labels.tolist())
    densities = [functools.cache(density) for density in densities]

    def posterior(gamma):
        joint = {}
        for labels in oracle.partitions(n_steps):
            states = [tuple(np.flatnonzero(np.equal(labels, k))) for k in set(labels)]
            prior = oracle.state_probability(labels, [n_steps], **FIXED | {"gamma": gamma})
            joint[labels] = prior * sum(math.prod(map(one, states)) for one in densities)
        return {labels: value / sum(joint.values()) for labels, value in joint.items()}

    assert oracle.z_score(draws, posterior(FIXED["gamma"])) < 4.5
    assert oracle.z_score(draws, posterior(1.4 * FIXED["gamma"])) > 4.5


def midpoints(n):
    return (np.arange(n) + 0.5) / n


def test_student_by_enumeration():
    values = np.array([0.1, 0.4, 3.5, np.nan, -0.3])
    sampler = make_sampler([values], emission="student", resolution=1.0, **FIXED)
    setup = sampler.chain.family.setup
    readings = (values - setup["center"]) / setup["scale"]
    variances = stats.invgamma(3, scale=2 * setup["prior_covariance"][0, 0]).ppf(midpoints(60))
    means = stats.norm.ppf(midpoints(800))[:, None] * np.sqrt(variances / 0.01)
    distances = np.sqrt(((readings[:, None, None] - means) ** 2 + setup["blur"]) / variances)

    def density_given(dof):
        table = np.nan_to_num(stats.t(dof).pdf(distances) / np.sqrt(variances), nan=1.0)
        return lambda steps: table[list(steps)].prod(axis=0).mean()

    check_enumeration(sampler, 5, [density_given(1 / inverse) for inverse in midpoints(12)])


def test_negative_binomial_by_enumeration():
    counts = np.array([0, 9, 0, np.nan, 2])
    sampler = make_sampler([counts], emission="negative_binomial", emission_prior=2.0, **FIXED)
    setup = sampler.chain.family.setup
    shapes, zero_rates = setup["shapes"][:, None, None], midpoints(20)
    chances = stats.beta(1 + setup["prior"][1, 0] * shapes, 2.0).ppf(midpoints(200)[:, None])
    table = [
        zero_rates * (count == 0) + (1 - zero_rates) * stats.nbinom(shapes, chances).pmf(count)
        for count in counts
    ]
    table = np.nan_to_num(table, nan=1.0)
    check_enumeration(sampler, 5, [lambda steps: table[list(steps)].prod(axis=0).mean()])


def test_several_lags_by_enumeration():
    values = np.array([0.3, -1.0, 0.8, 0.1, 2.5, -0.4])
    sampler = make_sampler([values], emission="autoregressive", lags=[1, 3], **FIXED)
    setup = sampler.chain.family.setup
    x = (values - setup["center"]) / setup["scale"]
    inputs = np.column_stack((np.ones(6), np.roll(x, 1), np.roll(x, 3)))
    prior = np.diag([0.01, 1, 1]), 4 * setup["prior_covariance"], 6

    def density(steps):
        steps = [step for step in steps if step >= 3]
        return oracle.regression_density(inputs[steps], x[steps, None], *prior)

    check_enumeration(sampler, 6, [density])


def test_columns_of_labels_and_of_a_users_emission_by_enumeration():
    waits, labels = np.array([0.1, 4.0, np.nan, 0.3, 6.0]), ["a", "b", "b", None, "c"]
    table = pd.DataFrame({"wait": waits, "label": labels})
    sampler = make_sampler([table], emission={"wait": Waits()}, emission_prior=0.4, **FIXED)

    def density(steps):
        result = oracle.symbols_density([labels[step] for step in steps], 3, 0.4)
        shape, rate = 2.0, 2 * np.nanmean(waits)
        for wait in waits[[step for step in steps if step != 2]]:
            result *= stats.lomax(shape, scale=rate).pdf(wait)
            shape, rate = shape + 1, rate + wait
        return result

    check_enumeration(sampler, 5, [density])


def flag_sampler(flags, **parameters):
    """Return the sampler of booleans that "auto" runs where states change at any step."""
    with mock.patch.object(choice, "choose_for_readings", return_value=Choice("gaussian", "")):
        return make_sampler([pd.DataFrame(flags.astype(bool))], **parameters)


def test_booleans_by_enumeration():
    flags = np.array([[1, 1, 0], [1, 1, 0], [0, 0, 1], [1, 0, 0], [0, 0, 1]])
    sampler = flag_sampler(flags, **FIXED)

    def density(steps):
        return math.prod(oracle.symbols_density(list(c), 2, 0.5) for c in flags[list(steps)].T)

    check_enumeration(sampler, 5, [density])


def alternate(family, fresh_data, n_rounds=9000):
    """Yield one state's parameters, drawn in turn with data that `fresh_data` makes of them."""
    rng, offsets = np.random.default_rng(3), family.steps.offsets
    is_missing, labels = np.isnan(family.steps.values), np.zeros(offsets[-1], np.int32)
    latents = family.latents_type(family, rng, None)
    for _ in range(n_rounds):
        counts = family.count(labels, 16, latents)
        latents.redraw_shared(counts, rng)
        parameters = family.draw(counts, latents, rng)
        yield parameters
        values = np.where(is_missing, np.nan, fresh_data(parameters, rng))
        family = type(family)(make_corpus(values, offsets), family.setup, is_training=True)
        latents = family.latents_type(family, rng, None)
        latents.dof = getattr(parameters, "dof", None)
        latents.redraw_rows(labels, parameters, rng)


def assert_follows(values, distribution, faulty):
    def z_score(model):
        quantiles = model.cdf(np.array(values)) - 0.5
        moments = np.stack((quantiles, quantiles**2 - 1 / 12)).reshape(2, 30, -1).mean(axis=2)
        return np.abs(moments.mean(axis=1) / stats.sem(moments, axis=1)).max()

    assert z_score(distribution) < 4 < z_score(faulty)


def quick_to_wander(readings, **parameters):
    """Return the family, for data in standard units and with a narrow prior on the mean."""
    family = make_sampler([readings], resolution=0, **parameters).chain.family
    family.setup["prior"][0, 0] = 2.0
    family.setup["center"][:], family.setup["scale"][:] = 0.0, 1.0
    return type(family)(family.steps, family.setup, is_training=True)


def test_student_jointly():
    family = quick_to_wander(np.array([[0.1, 0.4], [np.nan, -1], [1.2, 0.9]]), emission="student")

    def moments(parameters):
        root = np.linalg.inv(parameters.whitening[:, 1:, 0].astype(float))
        return -root @ parameters.whitening[:, 0, 0], root

    def fresh_data(parameters, rng):
        (mean, root), dof = moments(parameters), parameters.dof
        return mean + rng.normal(size=(3, 2)) @ root.T / np.sqrt(rng.chisquare(dof, (3, 1)) / dof)

    draws = list(alternate(family, fresh_data, 12_000))
    means, roots = map(np.array, zip(*map(moments, draws)))
    variances, scale = (roots[:, 0] ** 2).sum(axis=1), 2 * family.setup["prior_covariance"][0, 0]
    assert_follows(variances, stats.invgamma(3, scale=scale), stats.invgamma(3.3, scale=scale))
    standard = means[:, 0] / np.sqrt(variances / 2)
    assert_follows(standard, stats.norm(), stats.norm(scale=1.1))
    assert_follows([1 / draw.dof for draw in draws], stats.uniform(), stats.beta(1.2, 1))


def test_several_lags_jointly():
    family = quick_to_wander(
        np.array([0.3, -1, 0.8, 0.1, 1]), emission="autoregressive", lags=[1, 3]
    )

    def fresh_data(parameters, rng):
        offset, near, far, precision = parameters.whitening[0, :, 0]
        x = [0.3, -1, 0.8]
        for noise in rng.normal(size=2):
            x.append((noise - offset - near * x[-1] - far * x[-3]) / precision)
        return np.array(x)[:, None]

    draws = np.array([draw.whitening[0, :, 0] for draw in alternate(family, fresh_data)])
    scale = 2 * family.setup["prior_covariance"][0, 0]
    assert_follows(draws[:, 2], stats.norm(), stats.norm(scale=1.15))
    assert_follows(
        draws[:, 3] ** 2, stats.gamma(3, scale=1 / scale), stats.gamma(3.3, scale=1 / scale)
    )


def test_negative_binomial_jointly():
    counts = np.array([0, 3, 1.0])
    family = make_sampler([counts], emission="negative_binomial", emission_prior=3.0).chain.family

    def fresh_data(parameters, rng):
        shape, log_odds, zero_rate = (values[0, 0] for values in parameters)
        counts = rng.negative_binomial(shape, 1 / (1 + np.exp(log_odds)), (3, 1))
        return counts * (rng.random((3, 1)) > zero_rate)

    shapes, log_odds, zero_rates = np.array(list(alternate(family, fresh_data)))[:, :, 0, 0].T
    assert_follows(zero_rates, stats.uniform(), stats.beta(1.15, 1))
    places = (family.shapes.searchsorted(shapes) + 0.5) / len(family.shapes)
    assert_follows(places, stats.uniform(), stats.beta(1.15, 1))
    odds = stats.betaprime(3, 1 + family.setup["prior"][1, 0] * shapes)
    assert_follows(odds.cdf(np.exp(log_odds)), stats.uniform(), stats.beta(1.15, 1))


def test_columns_jointly():
    table = pd.DataFrame({"wait": [0.5, 1.5, np.nan], "label": ["a", "b", "a"]})
    family = make_sampler([table], emission={"wait": Waits()}, emission_prior=1.0).chain.family

    def fresh_data(parameters, rng):
        rate, share = parameters[0][0, 0], np.exp(parameters[1][1, 0])
        return np.column_stack((rng.exponential(1 / rate, 3), rng.random(3) < share))

    draws = [
        (rates[0, 0], np.exp(logs[1, 0])) for rates, logs in alternate(family, fresh_data, 6000)
    ]
    rates, shares = np.array(draws).T
    assert_follows(rates, stats.gamma(2, scale=0.5), stats.gamma(2, scale=0.58))
    assert_follows(shares, stats.uniform(), stats.beta(1.2, 1))


def test_booleans_jointly():
    family = flag_sampler(np.eye(2)).chain.family

    def fresh_data(parameters, rng):
        return rng.random((2, 2)) < parameters[0][0]

    shares = [draw[0][0, 0] for draw in alternate(family, fresh_data, 12_000)]
    assert_follows(shares, stats.beta(0.5, 0.5), stats.beta(0.6, 0.5))
