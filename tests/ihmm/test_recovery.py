"""Planted structure, and floors on real corpora."""

import tracemalloc

import numpy as np
import pytest

from skstruct import InfiniteHMM
from skstruct.datasets import make_sequences
from skstruct.metrics import hamming_error, many_to_one, v_measure
from tests.ihmm.helpers import regimes
from tests.ihmm.planted import level_shifts, planted_hmm

pytestmark = pytest.mark.compiled


def fit(sequence, **parameters):
    return InfiniteHMM(random_state=0, **parameters).fit([sequence])


def test_one_state_grows_into_three_clear_regimes():
    readings, states = regimes(300)
    assert hamming_error([states], fit(readings, init_states=1).labels_) == 0


def test_a_cycle_that_repeats_symbols_needs_ten_states():
    model = fit("ABCDEFEDCB" * 30, analyzer="char")
    assert model.n_states_ == 10
    assert model.score(["ABCDEFEDCB" * 10]) / 100 > -0.05


@pytest.mark.parametrize("emission", ["gaussian", "autoregressive"])
def test_units_and_offsets_do_not_matter(emission):
    readings = regimes(600)[0]
    plain, *others = (
        fit(x, emission=emission, n_iter=100) for x in (readings, readings * 1e-4, readings + 1e6)
    )
    assert plain.n_states_ >= 3
    for other in others:
        np.testing.assert_array_equal(other.labels_[0], plain.labels_[0])


@pytest.mark.parametrize("covariance_type", ["full", "diag"])
def test_constant_and_equal_columns_change_no_state(covariance_type):
    readings, states = regimes(300)
    wider = np.column_stack((readings, readings[:, 0], np.full(300, 0.1)))
    model = fit(wider, covariance_type=covariance_type, n_iter=200)
    assert hamming_error([states], model.predict([wider])) == 0


def test_gaps_in_rows_and_a_dead_channel_make_no_state():
    readings, states = regimes(900)
    readings[np.random.default_rng(0).random(readings.shape) < 0.1] = np.nan
    readings[100:500, 1] = readings[620:640] = np.nan
    model = fit(readings)
    assert model.n_states_ == 3
    assert hamming_error([states], model.labels_) < 0.01


def test_covariances_are_not_inflated_by_the_prior():
    model = fit(regimes(1200)[0], emission="gaussian", n_iter=100)
    assert model.covars_.diagonal(axis1=1, axis2=2).mean() == pytest.approx(1, abs=0.08)
    assert model.outlier_rate_ == 0


def test_close_levels_survive_beside_a_distant_one():
    levels = np.tile([0.0, 5.0, 1000.0], 3).repeat(100)
    assert fit(levels + np.random.default_rng(0).normal(size=900)).n_states_ == 3


@pytest.mark.parametrize("seed", range(2))
def test_segments_end_at_level_shifts_despite_outliers(seed):
    values, shifts = level_shifts(seed)
    ends = [run.stop for run in fit(values).segment([values])[0]]
    np.testing.assert_allclose(ends[:-1], shifts, atol=3)


def test_poisson_rates():
    rates = np.tile([2.0, 15.0, 60.0], 3).repeat(100)
    model = fit(np.random.default_rng(0).poisson(rates), emission="poisson", n_iter=200)
    np.testing.assert_allclose(np.sort(model.lambdas_[:, 0]), [2, 15, 60], rtol=0.1)


def test_autoregressive_coefficients():
    values = np.random.default_rng(0).normal(size=1200)
    for step, coefficient in enumerate(np.tile([0.9, -0.7], 3).repeat(200)[1:], 1):
        values[step] += coefficient * values[step - 1]
    model = fit(values, emission="autoregressive", n_iter=200)
    np.testing.assert_allclose(np.sort(model.coefs_.ravel()), [-0.7, 0.9], atol=0.08)


def test_a_large_vocabulary_from_one_state():
    planted = make_sequences(1, length=3000, n_states=5, n_symbols=1000, random_state=1)
    assert fit(planted.data[0], init_states=1, n_iter=400).n_states_ == 5


def test_a_short_fit_from_just_enough_states_keeps_them():
    planted = make_sequences(1, length=20_000, n_states=10, n_symbols=1000, random_state=1)
    model = fit(planted.data[0], init_states=10, n_iter=40)
    assert hamming_error(planted.target, model.labels_) < 0.06


@pytest.mark.parametrize("means", [np.eye(3, 50) / 2**0.5, np.outer(range(3), [50**-0.5] * 50)])
def test_fifty_channels_whose_means_are_nine_deviations_apart(means):
    states = np.tile(np.repeat([0, 1, 2], 100), 4)
    model = fit(9 * means[states] + np.random.default_rng(0).normal(size=(1200, 50)), n_iter=60)
    assert hamming_error([states], model.labels_) == 0


@pytest.mark.slow
@pytest.mark.parametrize("init_states", [1, 50])
@pytest.mark.parametrize("emission", ["gaussian", "categorical"])
@pytest.mark.parametrize("dynamics", ["sticky", "cyclic", "fast-switching", "noise"])
def test_the_start_does_not_matter(dynamics, emission, init_states):
    sequence, states = planted_hmm(dynamics, emission, seed=20)
    assert fit(sequence, init_states=init_states).n_states_ == len(set(states))


@pytest.mark.slow
def test_a_million_symbols_in_one_sequence():
    sequence = make_sequences(1, length=1_000_000, random_state=0).data[0]
    tracemalloc.start()
    score = fit(sequence, n_iter=4).score([sequence])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert -4e6 < score < 0
    assert peak < 200e6


@pytest.mark.slow
def test_alice(corpus):
    text = corpus("alice").data[0]
    models = [InfiniteHMM(analyzer="char", random_state=seed) for seed in range(8)]
    scores = [model.fit([text[:1000]]).score([text[1000:5000]]) / 4000 for model in models]
    assert np.mean(scores) > -2.44


@pytest.mark.slow
def test_mocap(corpus):
    mocap = corpus("mocap6")
    model = InfiniteHMM(emission="autoregressive", random_state=0).fit(mocap.data)
    assert hamming_error(mocap.target, model.labels_) < 0.38


@pytest.mark.slow
def test_english_word_classes(corpus):
    english = corpus("ud_english")
    sentences = [[word.lower() for word in sentence] for sentence in english.data]
    model = InfiniteHMM(random_state=0).fit(sentences)
    assert v_measure(english.target, model.labels_) > 0.57
    assert many_to_one(english.target, model.labels_) > 0.72
    assert np.ptp(model.trace_["n_states"]) <= 2


@pytest.mark.compiled
@pytest.mark.parametrize("emission", ["gaussian", "autoregressive"])
@pytest.mark.parametrize(("level", "noise", "unit"), [(20.0, 0.3, 1.0), (20.4, 0.2, 0.1)])
def test_rounded_readings_do_not_flicker(emission, level, noise, unit):
    states = np.repeat([0, 1, 0, 1], 150)
    readings = unit * np.random.default_rng(0).normal(level + 5 * states, noise).round()
    model = InfiniteHMM(layout="series", emission=emission, n_iter=200, random_state=0)
    assert len(model.fit(readings).segment(readings)) == 4


@pytest.mark.compiled
def test_exact_levels_are_not_taken_for_rounded_noise():
    levels = np.cumsum(np.random.default_rng(0).random(600) < 0.05) % 3 * 1.0
    model = InfiniteHMM(layout="series", emission="gaussian", n_iter=200, random_state=0).fit(
        levels
    )
    assert model.n_states_ == 3
    assert model.covars_.max() < 0.01
