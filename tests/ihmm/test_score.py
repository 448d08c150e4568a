"""A grid search with no labels and no `scoring`."""

import numpy as np
import pytest
import sklearn
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    HalvingGridSearchCV,
    KFold,
    TimeSeriesSplit,
)
from sklearn.pipeline import make_pipeline

from skstruct import InfiniteHMM
from skstruct.exceptions import ParameterWarning
from tests.ihmm.emissions.regimes.helpers import rhythms, staircase
from tests.ihmm.helpers import quick_fit
from tests.ihmm.planted import planted_hmm

LENGTHS = np.random.default_rng(0).integers(30, 120, 24)
IS_ON = np.arange(24) % 2
ON_AND_OFF = staircase(8 * IS_ON, LENGTHS)[:, None]
WINDOWS = {"window": [300, 20, 150]}


def series(**parameters):
    return InfiniteHMM(**{"layout": "series", "n_iter": 6, "random_state": 0} | parameters)


@pytest.mark.compiled
@pytest.mark.parametrize("cv", [KFold(3), TimeSeriesSplit(3), GroupKFold(3)], ids=type)
def test_a_search_takes_the_window_that_holds_the_runs(cv):
    groups = np.arange(len(ON_AND_OFF)) // 400 if isinstance(cv, GroupKFold) else None
    search = GridSearchCV(series(), WINDOWS, cv=cv, refit=False, error_score="raise")
    assert search.fit(ON_AND_OFF, groups=groups).best_params_ == {"window": 20}


@pytest.mark.compiled
def test_a_halving_search_of_recordings_takes_that_window():
    recordings = [staircase(8 * IS_ON[:8], LENGTHS[:8], seed) for seed in range(12)]
    search = HalvingGridSearchCV(
        series(layout="sequences"), WINDOWS, cv=2, min_resources=4, refit=False, random_state=0
    )
    assert search.fit(recordings).best_params_ == {"window": 20}


@pytest.mark.compiled
@pytest.mark.filterwarnings("ignore::skstruct.exceptions.MisfitWarning")
@pytest.mark.parametrize("emission", ["pattern", "gaussian"])
def test_a_search_takes_the_planted_emission(emission):
    readings = {
        "pattern": rhythms([10, 25] * 4, 250),
        "gaussian": planted_hmm("fast-switching", "gaussian", 0)[0],
    }[emission]
    grid = {"emission": ["level", "pattern", "gaussian", "autoregressive"]}
    search = GridSearchCV(series(n_iter=30), grid, cv=2, refit=False).fit(readings)
    assert search.best_params_ == {"emission": emission}


@pytest.mark.compiled
def test_a_search_routes_known_and_weights():
    known = np.where(np.arange(len(ON_AND_OFF)) % 50, -1, IS_ON.repeat(LENGTHS))
    weights = np.random.default_rng(0).random(len(known))
    with sklearn.config_context(enable_metadata_routing=True):
        model = series().set_fit_request(known=True).set_score_request(sample_weight=True)
        search = GridSearchCV(model, {"window": [20]}, cv=2, error_score="raise")
        search.fit(ON_AND_OFF, known=known, sample_weight=weights)
    train, test = next(KFold(2).split(known))
    alone = series(window=20).fit(ON_AND_OFF[train], known=known[train])
    expected = alone.score(ON_AND_OFF[test], sample_weight=weights[test])
    assert search.cv_results_["split0_test_score"] == pytest.approx([expected])
    assert expected != pytest.approx(alone.score(ON_AND_OFF[test]))
    assert set(search.best_estimator_.names_) == {"0", "1"}


def test_the_score_adds_what_the_states_tell_to_the_log_density():
    readings = staircase([0, 30, 0], 12)
    model = quick_fit([readings], emission="level")
    noisy, flat = staircase([30, 0], 12, seed=1), staircase([0], 24, seed=2)
    assert model.score([flat]) == pytest.approx(model.score_samples([flat])[0])
    assert model.score([noisy]) > model.score_samples([noisy])[0] + 12
    assert np.isfinite(model.score([[], [np.nan] * 3]))


@pytest.mark.filterwarnings("error::skstruct.exceptions.ParameterWarning")
@pytest.mark.parametrize(
    ("X", "name", "values"),
    [
        ([[1, 5, 1, 6]] * 2, "emission", ["poisson", "categorical"]),
        (["a b a b"] * 2, "analyzer", ["word", "char"]),
    ],
)
def test_a_search_over_what_is_observed_is_told_so(X, name, values):
    model = InfiniteHMM(n_iter=1, init_states=2, random_state=0, **{name: values[1]})
    with pytest.warns(ParameterWarning, match="does not compare"):
        GridSearchCV(make_pipeline(model), {f"infinitehmm__{name}": values}, cv=2).fit(X)
    GridSearchCV(model, {"stickiness": [0.0]}, cv=2, error_score="raise").fit(X)
