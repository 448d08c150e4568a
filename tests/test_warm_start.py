import pickle

import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer

from skstruct._adaptor._sampler import Sampler
from tests.cases import CASES, assert_same_fit


def test_a_second_fit_appends_sweeps_with_no_burn_in(case):
    model = case.fit(warm_start=True, keep_draws=True, n_chains=2)
    before = model.trace_["log_joint"].copy()
    model.set_params(n_iter=4).fit(case.texts)
    assert model.n_iter_ == 10
    assert model.burn_in_trace_["log_joint"].shape == (2, 3)
    assert model.trace_["log_joint"].shape == (2, 7)
    assert [len(chain) for chain in model.draws_] == [7, 7]
    np.testing.assert_array_equal(model.trace_["log_joint"][:, :3], before)


def test_the_chain_goes_on_from_where_it_was(case, monkeypatch):
    # Resuming renumbers an adaptor grammar's tables, and so which one a random number picks.
    def renumber_and_sweep(sampler, burn_in_progress, sweep=Sampler.sweep):
        sampler.state.repack()
        sweep(sampler, burn_in_progress)

    monkeypatch.setattr(Sampler, "sweep", renumber_and_sweep)
    model = case.fit(warm_start=True, burn_in=3).set_params(n_iter=1)
    for _ in range(5):
        model.fit(case.texts)
    unbroken = case.fit(n_iter=11, burn_in=3).trace_["log_joint"]
    assert len(set(unbroken[0, -5:])) > 1
    np.testing.assert_allclose(model.trace_["log_joint"], unbroken)


def test_chains_continue_after_pickling(case):
    model = case.fit(warm_start=True, n_chains=2)
    copy = pickle.loads(pickle.dumps(model))
    assert_same_fit(copy.fit(case.texts), model.fit(case.texts))


def test_only_a_warm_model_keeps_its_chains(case):
    assert len(pickle.dumps(case.fit())) < len(pickle.dumps(case.fit(warm_start=True)))
    with pytest.warns(UserWarning, match="kept no chains"):
        assert case.fit().set_params(warm_start=True).fit(case.texts).n_iter_ == 6


def test_other_data_is_refused_and_nothing_is_lost(case):
    model = case.fit(warm_start=True)
    with pytest.raises(ValueError, match="X differs"):
        model.fit(case.texts[::-1])
    assert_same_fit(model.fit(case.texts), case.fit(warm_start=True).fit(case.texts))


def test_another_model_is_refused(case):
    ((name, values),) = case.grid.items()
    with pytest.raises(ValueError, match=f"{name}.* changed"):
        case.fit(warm_start=True).set_params(**{name: values[0]}).fit(case.texts)
    with pytest.raises(ValueError, match="n_chains changed"):
        case.fit(warm_start=True).set_params(n_chains=2).fit(case.texts)


@pytest.mark.parametrize(
    ("name", "first", "change"),
    [
        ("mallows", {"vectorizer": CountVectorizer()}, {"vectorizer__binary": True}),
        ("ihmm", {"analyzer": str.split}, {"analyzer": list}),
    ],
)
def test_another_way_to_read_the_text_is_refused(name, first, change):
    case = CASES[name]
    model = case.fit(warm_start=True, **first).fit(case.texts)
    with pytest.raises(ValueError, match=f"{next(iter(first))} changed"):
        model.set_params(**change).fit(case.texts)


def test_the_order_of_a_dict_is_no_change():
    case = CASES["adaptor"]
    model = case.fit(warm_start=True, grammar="collocation", discount={"Word": 0.1, "Colloc": 0.2})
    assert model.set_params(discount={"Colloc": 0.2, "Word": 0.1}).fit(case.texts).n_iter_ == 12


def test_draws_that_are_no_longer_kept_are_dropped(case):
    model = case.fit(warm_start=True, keep_draws=True).set_params(keep_draws=False)
    assert not hasattr(model.fit(case.texts), "draws_")
