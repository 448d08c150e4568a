"""What is known comes back, for every emission and through scikit-learn's tools."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.model_selection import KFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skstruct import InfiniteHMM
from skstruct._ihmm.emissions.registry import STEP_FAMILIES
from tests.ihmm.helpers import data_for, quick_fit, regimes

READINGS, STATES = regimes()
NAMES = np.array(["rest", "walk", "run"], dtype=object)[STATES]
SOME = np.where(np.isin(np.arange(60), [4, 14, 24]), NAMES, None)
QUICK = {"n_iter": 4, "init_states": 3, "random_state": 0}


def assert_kept(model, labels, known):
    given = np.not_equal(known, None)
    assert model.names_[labels][given].tolist() == np.array(known)[given].tolist()


def assert_apart(draw, known):
    """A draw may have states that did not last, and so have no name."""
    pairs = {(state, name) for state, name in zip(draw, known) if name}
    assert len(pairs) == len(dict(pairs))


@pytest.mark.parametrize(
    ("emission", "sampler"),
    [(name, "auto") for name in [*STEP_FAMILIES, "word"]]
    + [(name, sampler) for name in ("categorical", "gaussian") for sampler in ("gibbs", "beam")],
)
def test_names_that_defy_the_data_come_back_in_the_labels_and_in_every_draw(emission, sampler):
    X = data_for("poisson" if emission == "negative_binomial" else emission)
    known = np.random.default_rng(0).choice(["a", "b", "c", None], 35)
    options = {"emission": emission, "sampler": sampler, "keep_draws": True}
    model = quick_fit(X, [None, [], known], **options)
    assert_kept(model, model.labels_[2], known)
    for draw in model.draws_[0]:
        assert_apart(draw[2], known)


def test_a_few_names_name_the_rest_and_new_data():
    model = quick_fit(READINGS, SOME, layout="series")
    assert model.names_[model.labels_].tolist() == NAMES.tolist()
    assert model.names_[model.predict(regimes(seed=1)[0])].tolist() == NAMES.tolist()


def test_states_may_share_a_name_or_have_none():
    known = np.where(STATES < 2, 7, -1)
    assert sorted(quick_fit(READINGS, known, layout="series").names_)[:2] == ["7", "7"]
    model = quick_fit(READINGS, layout="series")
    assert len(set(model.names_)) == 3
    assert all(name.startswith("channel") for name in model.names_)
    same = quick_fit(READINGS, [None] * 60, layout="series")
    np.testing.assert_equal(same.trace_, model.trace_)


@pytest.mark.compiled
def test_the_search_never_merges_two_names():
    noise = np.random.default_rng(0).normal(size=200)
    known = ["a"] * 50 + [None] * 100 + ["b"] * 50
    model = InfiniteHMM(layout="series", n_iter=100, random_state=0).fit(noise, known=known)
    assert sorted(model.names_) == ["a", "b"]
    assert_kept(model, model.labels_, known)


def test_rows_that_stand_for_several_steps():
    blocks = {"layout": "series", "emission": "level", "window": 20}
    known = NAMES.copy()
    known[10] = "rest"
    model = quick_fit(READINGS, known, keep_draws=True, **blocks)
    assert_kept(model, model.labels_, known)
    for draw in model.draws_[0]:
        assert_apart(draw, known)
    with pytest.raises(ValueError, match="known as 'b'.*Lower window"):
        quick_fit(READINGS, ["a", "b", "c", "b"] + [None] * 56, **blocks)


def test_names_follow_the_rows_of_a_table_of_several_subjects():
    table = pd.DataFrame(READINGS, columns=["x", "y"]).assign(subject=np.arange(60) % 2)
    model = quick_fit(table, pd.Series(SOME), layout="series", group_by="subject")
    assert model.names_[model.labels_].tolist() == NAMES.tolist()


def test_a_correction_goes_on_from_the_last_fit():
    model = quick_fit(READINGS, SOME, layout="series", warm_start=True, keep_draws=True)
    model = pickle.loads(pickle.dumps(model)).fit(READINGS, known=SOME)
    assert model._saved_["chains"][0]["sampler"]["posterior"]["n_sweeps"] == 6
    corrected = SOME.copy()
    corrected[50:] = "sprint"
    model.fit(READINGS, known=corrected)
    assert_kept(model, model.labels_, corrected)
    assert model.names_[model.labels_[:20]].tolist() == NAMES[:20].tolist()
    assert model.n_iter_ == 12
    assert np.mean(model.draws_[0][0][:20] == model.labels_[:20]) == 1
    assert all(name.startswith("channel") for name in model.fit(READINGS).names_)


def test_pipelines_with_and_without_routing():
    pipeline = make_pipeline(StandardScaler(), InfiniteHMM(layout="series", **QUICK))
    labels = pipeline.fit_predict(READINGS, infinitehmm__known=SOME)
    assert pipeline[-1].names_[labels].tolist() == NAMES.tolist()
    with config_context(enable_metadata_routing=True):
        pipeline[-1].set_fit_request(known=True)
        for method in (pipeline.fit, pipeline.fit_predict, pipeline.fit_transform):
            method(READINGS, known=np.where(SOME == "run", method.__name__, SOME))
            assert method.__name__ in pipeline[-1].names_


def test_cross_validation_slices_what_is_known():
    known = [["first"] * 20, None, ["last"] * 20]
    options = {"cv": KFold(3), "params": {"known": known}, "return_estimator": True}
    models = cross_validate(InfiniteHMM(**QUICK), np.split(READINGS, 3), **options)["estimator"]
    found = [sorted({"first", "last"} & set(model.names_)) for model in models]
    assert found == [["last"], ["first", "last"], ["first"]]


def test_a_wrong_length_names_the_sample_and_loses_nothing():
    model = quick_fit(["a b", "b a ."])
    with pytest.raises(ValueError, match="2 names, but sample 1 has 3 steps. Give one"):
        model.fit(["a b", "b a ."], known=[None, ["x", "y"]])
    assert len(model.names_) == model.n_states_
    with pytest.raises(ValueError, match="1 names, but X has 60 rows"):
        quick_fit(READINGS, [NAMES], layout="series")
