"""Scores and paths against brute force and hmmlearn, under the exposed parameters."""

import itertools

import numpy as np
import pytest
from hmmlearn import hmm
from scipy import stats

from skstruct._ihmm.fitted import predictive as _predictive
from tests.ihmm import oracle
from tests.ihmm.helpers import data_for, quick_fit, regimes


@pytest.fixture(autouse=True)
def short_blocks(monkeypatch):
    monkeypatch.setattr(_predictive, "BLOCK_BYTES", 8 * 48)


def check_against(peer, model, X, rows, tolerance=1e-9):
    peer.startprob_, peer.transmat_ = model.startprob_, model.transmat_
    results = model.score_samples(X), model.predict(X), model.predict_proba(X)
    for sequence, score, path, probabilities in zip(rows, *results):
        assert score == pytest.approx(peer.score(sequence), rel=tolerance)
        np.testing.assert_array_equal(path, peer.predict(sequence))
        np.testing.assert_allclose(probabilities, peer.predict_proba(sequence), atol=1e-8)


@pytest.mark.parametrize("covariance_type", ["full", "diag"])
def test_gaussian_equals_hmmlearn(covariance_type):
    model = quick_fit(
        [regimes(n_channels=3)[0] * [1, 50, 0.1] + 7],
        emission="gaussian",
        covariance_type=covariance_type,
    )
    peer = hmm.GaussianHMM(model.n_states_, covariance_type="full")
    peer.means_, peer.covars_ = model.means_, model.covars_
    X = np.split(np.random.default_rng(0).normal(4, 2, (90, 3)) * [1, 50, 0.1] + 7, [1, 40])
    check_against(peer, model, X, X)


@pytest.mark.parametrize("n_states", [3, 21])
def test_categorical_equals_hmmlearn_with_unseen_symbols(n_states):
    rng = np.random.default_rng(0)
    model = quick_fit([np.arange(30) % 6])
    model.startprob_, model.transmat_ = np.vsplit(
        rng.dirichlet(np.ones(n_states), n_states + 1), [1]
    )
    model.startprob_, model.emissionprob_ = model.startprob_[0], rng.dirichlet(np.ones(7), n_states)
    peer = hmm.CategoricalHMM(n_states)
    peer.emissionprob_ = model.emissionprob_
    X = np.split(rng.integers(9, size=80), [9, 30])
    check_against(peer, model, X, [np.minimum(x, 6)[:, None] for x in X])


def test_poisson_equals_hmmlearn():
    counts = np.abs(regimes()[0]).round().astype(int)
    model = quick_fit([counts], emission="poisson")
    peer = hmm.PoissonHMM(model.n_states_)
    peer.lambdas_ = model.lambdas_
    check_against(peer, model, [counts[::-2]], [counts[::-2]])


def marginal_density(reading, mean, covariance):
    seen = ~np.isnan(reading)
    if not seen.any():
        return 1.0
    return stats.multivariate_normal(mean[seen], covariance[np.ix_(seen, seen)]).pdf(reading[seen])


def check_brute_force(model, sequence, densities):
    paths = oracle.path_densities(model.startprob_, model.transmat_, np.array(densities))
    assert model.score_samples([sequence])[0] == pytest.approx(np.log(sum(paths.values())))
    assert tuple(model.predict([sequence])[0]) == max(paths, key=paths.get)


@pytest.mark.parametrize("outlier_rate", [0.0, 0.05])
def test_missing_channels_are_integrated_out(outlier_rate):
    readings = regimes(n_channels=3)[0] @ [[1, 0.5, 0], [0, 1, 0.7], [0.3, 0, 1]]
    model = quick_fit([readings], emission="gaussian", outlier_rate=outlier_rate)
    sequence = readings[7:12].copy()
    sequence[0, 1] = sequence[1] = sequence[3, [0, 2]] = np.nan
    sequence[4, 0] += 8
    wild = np.nanprod(stats.cauchy(readings.mean(0), 2 * readings.std(0)).pdf(sequence), axis=1)
    states = list(zip(model.means_, model.covars_))
    own = np.array([[marginal_density(y, *state) for state in states] for y in sequence])
    check_brute_force(model, sequence, (1 - outlier_rate) * own + outlier_rate * wild[:, None])


def test_autoregressive_density_is_as_documented():
    readings = regimes()[0] * [3, 0.2] + 10
    model = quick_fit([readings], emission="autoregressive")
    sequence = readings[8:13].copy()
    sequence[2, 0] = np.nan
    overall = stats.norm(readings.mean(0), readings.std(0)).pdf(sequence)
    densities = [np.full(model.n_states_, overall[0].prod())]
    for step in range(1, 5):
        lag, reading, opening = sequence[step - 1].copy(), sequence[step].copy(), 1.0
        if step == 3:
            lag[0], reading[0], opening = sequence[1, 0], np.nan, overall[3, 0]
        states = zip(model.means_ + model.coefs_ @ lag, model.covars_)
        densities.append([opening * marginal_density(reading, *state) for state in states])
    check_brute_force(model, sequence, densities)


def test_scores_sum_to_one_over_all_sequences():
    model = quick_fit(["abaabbab", "bba"], analyzer="char")
    texts = ["".join(symbols) for symbols in itertools.product("ab?", repeat=3)]
    assert np.exp(model.score_samples(texts)).sum() == pytest.approx(1)


def test_a_missing_symbol_is_summed_out():
    model = quick_fit(data_for("categorical"))
    filled = model.score_samples([[0, symbol, 2] for symbol in (0, 1, 2, "new")])
    assert model.score([[0, np.nan, 2]]) == pytest.approx(np.log(np.exp(filled).sum()))


@pytest.mark.parametrize("emission", ["auto", "level", "gaussian"])
def test_a_series_never_looks_ahead(emission):
    readings = regimes()[0]
    model = quick_fit(readings, layout="series", emission=emission, output="features")
    np.testing.assert_array_equal(model.transform(readings)[:25], model.transform(readings[:25]))
    np.testing.assert_array_equal(
        model.score_samples(readings)[:25], model.score_samples(readings[:25])
    )
    last = model.predict_proba(readings)[-1]
    np.testing.assert_allclose(model.transform(readings)[-1], last, atol=1e-6)
