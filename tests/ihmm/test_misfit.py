"""The warning that a named emission does not suit, and its silence on data that fit."""

import numpy as np
import pytest

from skstruct import InfiniteHMM
from skstruct.exceptions import MisfitWarning
from tests.ihmm.helpers import quick_fit
from tests.ihmm.misfits import STATES, fits, misfits

pytestmark = pytest.mark.filterwarnings("error")


def fit(X, emission):
    return InfiniteHMM(layout="series", emission=emission, n_iter=80, random_state=0).fit(X)


@pytest.mark.compiled
@pytest.mark.parametrize("name", misfits(0))
def test_the_warning_names_the_default_which_gives_one_regime(name):
    X, wrong = misfits(1)[name]
    with pytest.warns(MisfitWarning, match="Set emission='auto'"):
        fit(X, wrong)
    assert fit(X, "auto").n_states_ == 1


@pytest.mark.compiled
@pytest.mark.parametrize("name", fits(0))
def test_data_that_fit_get_their_states_and_no_warning(name):
    X, emission, n_states = fits(0)[name]
    assert fit(X, emission).n_states_ == n_states


@pytest.mark.compiled
@pytest.mark.parametrize("name", [name for name, case in fits(0).items() if case[1] == "auto"])
def test_a_named_gaussian_that_fits_gets_no_warning(name):
    X, _, n_states = fits(0)[name]
    assert fit(X, "gaussian").n_states_ == n_states


def test_states_that_cut_a_wave_by_level_are_noticed_and_true_ones_are_not():
    with pytest.warns(MisfitWarning, match="explains the readings better"):
        quick_fit(misfits(0)["sine"][0][:120], layout="series", emission="gaussian", n_iter=4)
    readings = fits(0)["levels of unlike scale"][0][140:260]
    model = InfiniteHMM(
        layout="series", emission="gaussian", n_iter=10, init_states=2, random_state=0
    )
    assert model.fit(readings).n_states_ == 2


@pytest.mark.compiled
def test_too_long_a_min_duration_is_named_as_a_cause():
    X = 4 * STATES + np.random.default_rng(0).normal(size=len(STATES))
    model = InfiniteHMM(
        layout="series", emission="gaussian", min_duration=150, n_iter=100, random_state=0
    )
    with pytest.warns(UserWarning, match="too high a min_duration"):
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
def test_too_short_a_burn_in_is_named_as_a_cause():
    X = fits(0)["levels"][0]
    model = InfiniteHMM(
        layout="series", emission="gaussian", init_states=2, n_iter=4, random_state=1
    )
    with pytest.warns(UserWarning, match="too low an n_iter"):
        assert model.fit(X).n_states_ == 2
    assert model.set_params(n_iter="auto").fit(X).n_states_ == 3


@pytest.mark.filterwarnings("error")
def test_states_that_share_out_a_constant_are_no_misfit():
    known = np.random.default_rng(0).integers(2, size=100)
    assert quick_fit(np.ones(100), known, layout="series", n_iter=1).n_states_ >= 2
