"""The warnings that name the emission to use, and their silence on data that fit."""

import numpy as np
import pandas as pd
import pytest

from skstruct import InfiniteHMM
from skstruct._ihmm.parts import FAMILIES
from skstruct._ihmm.regimes import misfit as _misfit
from tests.ihmm.helpers import bound_family, quick_fit
from tests.ihmm.misfits import STATES, fits, misfits

pytestmark = pytest.mark.filterwarnings("error")


def fit(X, emission):
    return InfiniteHMM(layout="series", emission=emission, n_iter=80, random_state=0).fit(X)


@pytest.mark.compiled
@pytest.mark.parametrize("name", misfits(0))
def test_the_warning_names_an_emission_that_gives_one_regime(name):
    X, wrong, right = misfits(0)[name]
    with pytest.warns(UserWarning, match=f"Set emission='{right}'"):
        fit(X, wrong)
    if right in FAMILIES:
        assert fit(X, right).n_states_ == 1


@pytest.mark.compiled
@pytest.mark.parametrize("name", fits(0))
def test_data_that_fit_get_their_states_and_no_warning(name):
    X, emission, n_states = fits(0)[name]
    assert fit(X, emission).n_states_ == n_states


def warnings_for(X, emission, labels):
    """Return the warnings about a model with these states, which takes no sweeps."""
    family = bound_family(InfiniteHMM(layout="series", emission=emission), X)
    labels = np.asarray(labels, np.int32)
    latents = family.latents_type(family, np.random.default_rng(0), None)
    attributes = family.describe(family.count(labels, labels.max() + 1, latents), latents.traced())
    moves = pd.crosstab(labels[:-1], labels[1:], normalize="index").to_numpy()
    chain = {"transmat_": moves, "startprob_": np.bincount(labels) / len(labels)}
    return " ".join(_misfit.misfits(family, attributes | chain, labels))


@pytest.mark.parametrize("name", misfits(0))
def test_states_that_cut_a_misfit_by_size_are_noticed(name):
    X, wrong, right = misfits(0)[name]
    X = X[:400]
    labels = X > np.median(X)
    if name in ("Student t(3)", "lognormal"):
        labels = np.abs(X - np.median(X)) > np.random.default_rng(0).exponential(4, 400)
    assert f"Set emission='{right}'" in warnings_for(X, wrong, labels)


def test_the_true_states_raise_no_warning():
    for name in ("levels", "rates", "0 and 1 beside"):
        X, emission, _ = fits(0)[name]
        assert not warnings_for(X[:300], emission, STATES[:300])


def test_a_warning_names_the_columns_of_its_family():
    X = misfits(0)["sine"][0][:200]
    table = pd.DataFrame({"tide": X, "site": ["north", "south"] * 100})
    assert "Among 'tide': The readings are periodic" in warnings_for(table, "gaussian", X > 0)


@pytest.mark.compiled
def test_too_long_a_min_duration_is_named_as_a_cause():
    X = 4 * STATES + np.random.default_rng(0).normal(size=len(STATES))
    model = InfiniteHMM(
        layout="series", emission="gaussian", min_duration=150, n_iter=100, random_state=0
    )
    with pytest.warns(UserWarning, match="lower min_duration"):
        model.fit(X)
    assert model.set_params(min_duration=50).fit(X).n_states_ == 3


@pytest.mark.parametrize(
    ("option", "emission"), [({"lags": [1, 2]}, "autoregressive"), ({"window": 4}, "level")]
)
def test_an_option_of_another_emission_is_not_ignored_in_silence(option, emission):
    X = np.random.default_rng(0).normal(size=24)
    model = InfiniteHMM(layout="series", emission="student", n_iter=2, random_state=0, **option)
    with pytest.warns(UserWarning, match=f"no effect.*'{emission}'"):
        model.fit(X)
    model.set_params(emission=emission).fit(X)


@pytest.mark.compiled
def test_too_short_a_burn_in_is_named_as_the_first_cause():
    X = fits(0)["levels"][0]
    model = InfiniteHMM(
        layout="series", emission="gaussian", init_states=2, n_iter=4, random_state=0
    )
    with pytest.warns(UserWarning, match="^The states fit badly.* First try n_iter='auto'"):
        model.fit(X)
    assert model.set_params(n_iter="auto").fit(X).n_states_ == 3
    with pytest.warns(UserWarning, match="^The readings follow a trend"):
        model.set_params(n_iter=200).fit(misfits(0)["trend"][0][:300])


@pytest.mark.filterwarnings("error")
def test_states_that_share_out_a_constant_are_no_misfit():
    known = np.random.default_rng(0).integers(2, size=100)
    assert quick_fit(np.ones(100), known, layout="series", n_iter=1).n_states_ >= 2
