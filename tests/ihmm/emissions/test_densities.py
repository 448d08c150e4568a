"""The newer families' scores against SciPy, their attributes, and their bad input."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.signal import lfilter
from sklearn.base import clone

from skstruct import InfiniteHMM
from skstruct._ihmm.emissions.family import Family
from skstruct.emissions import Emission
from tests.ihmm import oracle
from tests.ihmm.emissions.waits import Waits
from tests.ihmm.helpers import make_sampler, quick_fit, regimes

READINGS = regimes()[0]
READINGS[[3, 30], 0] = READINGS[[1, 18], 1] = READINGS[41] = np.nan
COUNTS = np.abs(READINGS).round()
TABLE = pd.DataFrame(READINGS, columns=["x", "y"]).assign(
    n=COUNTS[:, 0], label=np.where(READINGS[:, 1] > 2, "high", "low")
)
CASES = {
    "student": (READINGS, {"emission": "student", "resolution": 0.5}),
    "student, diag": (READINGS, {"emission": "student", "covariance_type": "diag"}),
    "negative_binomial": (COUNTS, {"emission": "negative_binomial"}),
    "lags": (READINGS, {"emission": "autoregressive", "lags": [1, 3]}),
    "own": (np.abs(READINGS[:, :1]), {"emission": Waits()}),
    "columns": (TABLE, {"emission": {"x": "student", "n": "poisson"}}),
    "flags": (TABLE[["x", "y"]].assign(on=COUNTS[:, 0] > 3), {}),
}


def assert_scores(model, X, densities):
    paths = oracle.path_densities(model.startprob_, model.transmat_, np.array(densities))
    assert model.score_samples(X).sum() == pytest.approx(np.log(sum(paths.values())))


def fitted(name, **parameters):
    X, chosen = CASES[name]
    return quick_fit(X, layout="series", **chosen | parameters), X


@pytest.mark.parametrize("name", ["student", "student, diag"])
def test_student_scores_with_missing_channels(name):
    model, X = fitted(name)
    rows = X[[0, 1, 41, 30]]
    densities = [
        [
            stats.multivariate_t(mean[seen], scale[np.ix_(seen, seen)], model.dof_).pdf(row[seen])
            if seen.any()
            else 1.0
            for mean, scale in zip(model.means_, model.covars_)
        ]
        for row, seen in zip(rows, ~np.isnan(rows))
    ]
    assert_scores(model, rows, densities)


def test_negative_binomial_scores():
    model = fitted("negative_binomial")[0]
    rows = np.array([[0, 3], [np.nan, 0], [40, 1]])
    extra, shapes = model.zero_rates_, 1 / model.dispersions_
    ordinary = stats.nbinom(shapes, shapes / (shapes + model.means_ / (1 - extra)))
    cells = [extra * (row == 0) + (1 - extra) * ordinary.pmf(row) for row in rows]
    assert_scores(model, rows, np.nanprod(cells, axis=2))


def test_scores_with_several_lags():
    model, X = fitted("lags")
    assert model.coefs_.shape == (model.n_states_, 2, 2, 2)
    rows, setup = X[4:9], model._emission_setup_
    opening = stats.norm(setup["center"], setup["scale"]).pdf(rows[:3]).prod(axis=1)
    densities = [[density] * model.n_states_ for density in opening] + [
        [
            stats.multivariate_normal(mean + near @ rows[t - 1] + far @ rows[t - 3], noise).pdf(
                rows[t]
            )
            for mean, (near, far), noise in zip(model.means_, model.coefs_, model.covars_)
        ]
        for t in (3, 4)
    ]
    assert_scores(model, rows, densities)


def test_scores_of_columns_multiply():
    model = quick_fit(TABLE[["n", "label"]], layout="series", emission={"n": "poisson"})
    assert model.emission_ == {"n": "poisson", "label": "categorical"}
    assert model.vocabulary_ == {"label": {"high": 0, "low": 1}}
    rates, shares = (
        model.emissions_["n"]["lambdas_"][:, 0],
        model.emissions_["label"]["emissionprob_"],
    )
    rows = pd.DataFrame({"n": [2, None, 7], "label": ["low", "unheard of", None]})
    densities = [
        stats.poisson(rates).pmf(2) * shares[:, 1],
        shares[:, 2],
        stats.poisson(rates).pmf(7),
    ]
    assert_scores(model, rows, densities)
    np.testing.assert_array_equal(model.means_[:, 0], rates)


def test_booleans_beside_numbers_keep_the_gaussians_attributes(monkeypatch):
    monkeypatch.setattr(
        "skstruct._ihmm.choice.choose_for_readings", lambda *_: ("gaussian", "", None)
    )
    model, X = fitted("flags")
    model._uses_density_ = False  # which leaves the scores to the emission
    assert (model.emission_, model.outlier_rate_) == ("gaussian", 0)
    shares = model.means_[:, 2]
    np.testing.assert_allclose(model.covars_[:, 2], np.outer(shares * (1 - shares), [0, 0, 1]))
    rows = X.iloc[[0, 15]]
    densities = [
        [
            stats.multivariate_normal(mean[:2], noise[:2, :2]).pdf(row[:2])
            * stats.bernoulli(mean[2]).pmf(row[2])
            for mean, noise in zip(model.means_, model.covars_)
        ]
        for row in rows.to_numpy(float)
    ]
    assert_scores(model, rows, densities)


def test_scores_of_a_users_emission():
    model = fitted("own")[0]
    rates = model.emission_params_[:, 0]
    assert_scores(
        model, [0.5, np.nan, 3], [rates * np.exp(-rates / 2), rates**0, rates * np.exp(-3 * rates)]
    )
    assert np.isfinite(model.predict_proba([1.0, -1.0])).all()
    assert hasattr(model.emission_, "prior_")
    assert not hasattr(model.emission, "prior_")
    assert clone(model).set_params(emission__strength=5).emission.strength == 5


@pytest.mark.parametrize("name", CASES)
def test_a_stored_chain_goes_on_as_if_it_had_not_stopped(name):
    model, X = fitted(name, warm_start=True, burn_in=2)
    model = pickle.loads(pickle.dumps(model)).set_params(n_iter=2).fit(X)
    whole = fitted(name, n_iter=6, burn_in=2)[0]
    np.testing.assert_allclose(model.trace_["log_joint"], whole.trace_["log_joint"], rtol=1e-6)


@pytest.mark.parametrize("name", CASES)
def test_samples_come_from_the_model(name):
    model = fitted(name)[0]
    drawn, states = model.sample(100, random_state=0)
    if hasattr(model, "feature_names_in_"):
        drawn = pd.DataFrame(drawn, columns=model.feature_names_in_)
    shuffled = getattr(drawn, "iloc", drawn)[np.random.default_rng(0).permutation(100)]
    assert len(set(states)) == 1 or model.score(drawn) > model.score(shuffled)


def test_the_negative_binomials_fit_from_the_counts_equals_that_along_the_path():
    chain = make_sampler([COUNTS + 1], emission="negative_binomial", init_states=3).chain
    state = chain.labels, chain.counts, chain.latents
    assert chain.family.log_fit(*state) == pytest.approx(Family.log_fit(chain.family, *state))


def test_the_search_tries_outliers_among_columns_and_leaves_the_chain_alone():
    chain = make_sampler([TABLE]).chain
    assert chain.latents.variant().parts[0].rate > 0
    assert chain.latents.parts[0].rate == 0


@pytest.mark.compiled
def test_student_and_negative_binomial_recover_their_parameters():
    rng, states = np.random.default_rng(0), np.tile([0, 1], 3).repeat(300)
    settings = {"layout": "series", "n_iter": 60, "random_state": 0}
    model = InfiniteHMM(emission="student", **settings).fit(8 * states + rng.standard_t(3, 1800))
    np.testing.assert_allclose(np.sort(model.means_[:, 0]), [0, 8], atol=0.15)
    assert model.dof_ == pytest.approx(3, abs=0.6)
    counts = rng.negative_binomial(2, np.where(states, 0.02, 0.2)) * (
        rng.random(1800) > 0.6 * states
    )
    model = InfiniteHMM(emission="negative_binomial", **settings).fit(counts)
    order = np.argsort(model.means_[:, 0])
    np.testing.assert_allclose(model.means_[order, 0], [8, 39.2], rtol=0.15)
    np.testing.assert_allclose(model.zero_rates_[order, 0], [0, 0.6], atol=0.05)
    np.testing.assert_allclose(model.dispersions_, 0.5, rtol=0.3)


@pytest.mark.parametrize(
    ("feedback", "lags"), [([], [1]), ([0.5, *[0] * 10, 0.8, -0.4], [1, 12, 13])]
)
def test_auto_finds_the_planted_lags(feedback, lags):
    noise = np.random.default_rng(0).normal(size=400)
    values = lfilter([1], [1, *np.negative(feedback)], noise)
    values[[50, 300]] = np.nan
    family = make_sampler([values], emission="autoregressive", lags="auto").chain.family
    assert family.setup["lags"].tolist() == lags


def test_auto_lags_of_short_or_constant_data_are_one():
    for X in ([[0.5, 1.0, 0.7]], [np.ones((30, 2))]):
        model = quick_fit(X, emission="autoregressive", lags="auto")
        assert model.lags_.tolist() == [1]
        assert model.coefs_.ndim == 3


def test_lags_that_leave_few_steps_warn():
    with pytest.warns(UserWarning, match=r"Only \d+ of the 57 readings .* lags \[1, 50\]"):
        model = quick_fit([READINGS], emission="autoregressive", lags=[50, 1])
    with pytest.warns(UserWarning, match="Sequence 0 has 20 steps, but the lags reach back 50"):
        model.predict([READINGS[:20]])


def test_resolution_is_detected_given_or_off():
    readings = np.random.default_rng(0).normal(20.4, 0.2, 100).round()
    readings[50:] += 5

    def step(**parameters):
        setup = make_sampler([readings], **parameters).chain.family.setup
        return np.sqrt(6 * setup["blur"][0]) * setup["scale"][0]

    assert [step(), step(resolution=[0.5]), step(resolution=0)] == pytest.approx([1, 0.5, 0])


def test_exact_levels_that_blip_now_and_then_are_not_rounded():
    rng = np.random.default_rng(0)
    levels = rng.integers(3, size=200).repeat(rng.geometric(0.1, 200)) * 1.0
    assert not make_sampler([levels]).chain.family.setup["blur"].any()


class Misshapen(Waits):
    def log_likelihood(self, X, parameters):
        return super().log_likelihood(X, parameters).T


@pytest.mark.parametrize(
    ("X", "parameters", "message"),
    [
        (READINGS, {"emission": "autoregressive", "lags": 60}, "reach back 60 .* only 60"),
        (np.ones((90, 20)), {"emission": "autoregressive", "lags": 60}, "1,000 regressors"),
        (READINGS, {"lags": [0, 1]}, "lags must be"),
        (READINGS, {"resolution": [1, 1, 1]}, "3 values, but X has 2"),
        (READINGS, {"emission": "negative_binomial"}, "whole numbers"),
        (TABLE, {"emission": {"z": "poisson"}}, r"names 'z', but the columns of X are \['x'"),
        (TABLE, {"emission": {"y": "poisson"}}, "channel 'y': its emission takes counts"),
        (TABLE, {"emission": {"label": "gaussian"}}, "'low' in channel 'label'"),
        (TABLE, {"emission": {"x": "normal"}}, "a dict that gives columns"),
        (TABLE.assign(label=None), {"emission": {"label": "categorical"}}, "'label' holds no"),
        (COUNTS[:, 0], {"emission": Waits}, "a skstruct.emissions.Emission"),
        (COUNTS[:, 0], {"emission": Misshapen()}, r"Misshapen.log_likelihood has shape \(\d+, 57"),
        ([[1, np.nan], [np.nan, 1]], {"emission": Waits()}, "needs whole steps"),
    ],
)
def test_bad_input_is_named(X, parameters, message):
    with pytest.raises(ValueError, match=message):
        quick_fit(X, layout="series", **parameters)


def test_an_emission_need_not_generate():
    class Mute(Waits):
        sample = Emission.sample

    with pytest.raises(NotImplementedError, match="Mute cannot generate"):
        quick_fit([[1.0, 2.0]], emission=Mute()).sample()
