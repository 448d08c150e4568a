import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import TimeSeriesSplit, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skstruct import InfiniteHMM
from skstruct._ihmm.chain.sampler import Sampler
from tests.ihmm.helpers import bound_family, data_for, quick_fit, regimes

EMISSIONS = ["categorical", "gaussian", "autoregressive", "poisson"]


@pytest.mark.parametrize("sampler", ["gibbs", "beam", "blocked"])
@pytest.mark.parametrize("emission", EMISSIONS)
def test_states_are_numbered_by_falling_use(emission, sampler):
    X = data_for(emission)
    model = quick_fit(X, emission=emission, sampler=sampler)
    uses = np.bincount(np.concatenate(model.labels_))
    assert list(map(len, model.labels_)) == list(map(len, X))
    assert len(uses) == model.n_states_ == len(model.transmat_)
    assert uses[-1] > 0
    assert (np.diff(uses) <= 0).all()
    assert (model.emission_, model.sampler_) == (emission, sampler)


@pytest.mark.parametrize(
    "parameters",
    [{"emission": name} for name in EMISSIONS] + [{"emission": "gaussian", "outlier_rate": 0.2}],
)
def test_a_warm_start_continues_the_same_chain(parameters):
    X, options = data_for(parameters["emission"]), {"burn_in": 0, "warm_start": True, **parameters}
    halves = pickle.loads(pickle.dumps(quick_fit(X, n_iter=2, **options))).fit(X)
    whole = quick_fit(X, **options)
    np.testing.assert_allclose(halves.trace_["log_joint"], whole.trace_["log_joint"])
    np.testing.assert_allclose(halves.transmat_, whole.transmat_)


@pytest.mark.parametrize("emission", EMISSIONS)
def test_generated_sequences_are_likelier_than_when_shuffled(emission):
    model = quick_fit(data_for(emission), emission=emission, burn_in=0, n_iter=12, alpha=5.0)
    model.transmat_ = 0.9 * np.eye(model.n_states_) + 0.1 * model.transmat_
    X, states = model.sample(4, length=50, random_state=0)
    rng = np.random.default_rng(0)
    assert model.score(X) > model.score([rng.permutation(x) for x in X])
    assert np.mean([path[1:] == path[:-1] for path in states]) > 0.8
    assert set(map(len, model.sample(20, random_state=0)[0])) == {0, 25, 35}


def test_generated_readings_follow_their_states():
    model = quick_fit(regimes()[0], layout="series", emission="gaussian")
    X, states = model.sample(4000, random_state=0)
    np.testing.assert_allclose(X[states == 0].mean(axis=0), model.means_[0], atol=0.2)
    np.testing.assert_allclose(np.cov(X[states == 0].T), model.covars_[0], atol=0.2, rtol=0.15)


def test_fixed_hyperparameters_are_not_traced():
    X = data_for("categorical")
    assert list(quick_fit(X).trace_) == [
        "log_joint",
        "n_states",
        "alpha",
        "stickiness",
        "gamma",
        "emission_prior",
    ]
    fixed = quick_fit(X, alpha=1, gamma=1.0, stickiness=0.0, emission_prior=0.1)
    assert list(fixed.trace_) == ["log_joint", "n_states"]


def test_the_gamma_priors_can_be_set():
    model = quick_fit(data_for("categorical"), alpha_prior=(7e4, 1e4), gamma_prior=[3e4, 1e4])
    assert model.trace_["alpha"].mean() == pytest.approx(7, rel=0.02)
    assert model.trace_["gamma"].mean() == pytest.approx(3, rel=0.02)


def test_draws_are_numbered_like_the_labels():
    model = quick_fit([regimes()[0]], keep_draws=True)
    for draw, n_states in zip(model.draws_[0], model.trace_["n_states"][0]):
        assert len(set(draw[0])) == n_states
        assert np.mean(draw[0] == model.labels_[0]) > 0.9


def test_segments_and_features_follow_predict():
    X = data_for("gaussian")
    model = quick_fit(X, output="features")
    for runs, path, shares in zip(model.segment(X), model.predict(X), model.transform(X)):
        assert [run.state for run in runs for _ in range(run.start, run.stop)] == list(path)
        np.testing.assert_allclose(shares * len(path), np.bincount(path, minlength=len(shares)))
    assert len(model.get_feature_names_out()) == model.n_states_


def test_top_symbols_and_vocabulary():
    model = quick_fit(["The cat, the dog; the cat", "a THE"], init_states=1, gamma=1e-9)
    assert model.top_symbols(2) == [["the", "cat"]]
    assert list(model.vocabulary_.items())[:3] == [(",", 0), (";", 1), ("a", 2)]
    assert model.emissionprob_.shape == (1, 7)
    assert model.build_analyzer()("A b.") == ["a", "b", "."]
    with pytest.raises(ValueError, match="needs symbols"):
        quick_fit([regimes()[0]]).top_symbols()


def test_a_series_follows_a_scaler_and_a_time_series_split():
    frame = pd.DataFrame(regimes()[0], columns=["heat", "load"])
    model = InfiniteHMM(layout="series", n_iter=4, init_states=3, random_state=0)
    pipeline = make_pipeline(StandardScaler(), model).set_output(transform="pandas")
    assert np.isfinite(cross_val_score(pipeline, frame, cv=TimeSeriesSplit(2))).all()
    assert pipeline.fit(frame).predict(frame).shape == (60,)
    assert list(model.feature_names_in_) == ["heat", "load"]
    np.testing.assert_allclose(model.startprob_, np.bincount(model.labels_) / 60, atol=0.05)
    with pytest.raises(ValueError, match="feature names"):
        model.predict(frame[["load", "heat"]])


def test_a_series_of_symbols():
    model = quick_fit(pd.Series(["up", "down", None] * 9, dtype="category"), layout="series")
    X, states = model.sample(length=7, random_state=0)
    assert list(model.vocabulary_) == ["down", "up"]
    assert model.predict(X).shape == states.shape == (7,)
    assert model.segment(X)[-1].stop == 7


def test_auto_settings_follow_the_data():
    assert quick_fit([np.arange(40) % 4]).sampler_ == "blocked"
    assert quick_fit([np.arange(101)], init_states=20, emission="categorical").sampler_ == "gibbs"
    for emission, values in (("auto", np.arange(2_000_000) % 2), ("gaussian", np.arange(2e6))):
        model, sizes = InfiniteHMM(emission=emission), (100, len(values))
        few, many = (Sampler.usual_n_iter(bound_family(model, [values[:n]])) for n in sizes)
        assert few > many


def test_set_params_after_fit_changes_no_prediction():
    model = quick_fit(["abab", "abba"], analyzer="char")
    before = model.score_samples(["abb", "c"])
    model.set_params(layout="series", emission="gaussian", analyzer="word", n_jobs=2)
    np.testing.assert_array_equal(model.score_samples(["abb", "c"]), before)


@pytest.mark.parametrize(
    "bad",
    [
        {"alpha": 0},
        {"gamma_prior": (1, 0)},
        {"alpha_prior": 2},
        {"init_states": 10**6},
        {"outlier_rate": 1.0},
    ],
)
def test_a_bad_parameter_is_named(bad):
    with pytest.raises(ValueError, match=f"{next(iter(bad))} must be"):
        quick_fit(["a b"], **bad)


@pytest.mark.parametrize(
    "chosen",
    [
        {},
        {"emission": "gaussian"},
        {"emission": "gaussian", "outlier_rate": 0.01},
        {"emission": "autoregressive"},
    ],
)
def test_a_constant_channel_that_changes_lowers_the_score_and_keeps_the_states(chosen):
    levels = regimes(n_channels=1)[0]
    before, after = (np.column_stack((levels, np.full(60, value))) for value in (20.0, 21.0))
    model = quick_fit(before, layout="series", **chosen)
    np.testing.assert_allclose(model.predict_proba(after), model.predict_proba(before), atol=1e-9)
    assert model.score(after) < model.score(before) - (100 if "emission" in chosen else 30)
    np.testing.assert_allclose(model.means_[:, 1], 20.0)


def test_a_channel_with_no_training_reading_is_ignored():
    levels = regimes(n_channels=1)[0]
    before, after = (np.column_stack((levels, np.full(60, value))) for value in (np.nan, 1013.0))
    with pytest.warns(UserWarning, match="Channel 1 has no reading"):
        model = quick_fit(before, layout="series")
    np.testing.assert_array_equal(model.predict_proba(after), model.predict_proba(before))
    assert model.score(after) == model.score(before)


@pytest.mark.compiled
@pytest.mark.parametrize("seed", [0, 1])
def test_the_jitter_of_a_constant_channel_is_not_the_noise_of_simulated_data(seed):
    levels = regimes(600, n_channels=1, seed=seed)[0]
    X = np.column_stack((levels, np.full(600, 20.0)))
    model = InfiniteHMM(layout="series", covariance_type="diag", random_state=0).fit(X)
    assert model.n_states_ == 3
