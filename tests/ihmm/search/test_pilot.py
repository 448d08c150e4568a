"""Large data: a search on a sample, an early stop, and one chain on several threads."""

import numpy as np
import pytest

from skstruct._core import threads as _threads
from skstruct._ihmm import _estimator
from skstruct._ihmm.chain import sampler as _sampler
from skstruct._ihmm.chain import state as _state
from skstruct._ihmm.chain import transitions as _transitions
from skstruct._ihmm.chain.search import pilot
from skstruct._ihmm.chain.settings import TUNING
from skstruct._ihmm.emissions.linear import family
from skstruct.datasets import make_sequences
from skstruct.metrics import hamming_error
from tests.ihmm.helpers import assert_consistent, bound_family, make_sampler, quick_fit, regimes


def shrink_sample(monkeypatch, n_steps, **others):
    tuning = TUNING._replace(pilot_steps=n_steps, pilot_stretches=2, **others)
    for module in (pilot, _sampler):
        monkeypatch.setattr(module, "TUNING", tuning)


@pytest.mark.parametrize("emission", ["gaussian", "student", "autoregressive", "poisson", "auto"])
def test_a_pilot_leaves_a_consistent_chain(emission, monkeypatch):
    shrink_sample(monkeypatch, 12)
    X = np.abs(regimes()[0]).round()
    X = X[:, 0].astype(int) // 4 if emission == "auto" else X
    sampler = make_sampler([X[:3], X[3:]], emission=emission, init_states=2)
    assert sampler.needs_pilot
    sampler.n_burn_in = 1
    sampler._adopt_sample(sampler.chain, 12)
    assert_consistent(sampler.chain)


@pytest.mark.parametrize("end_state", [False, True])
def test_a_small_pilot_proposes_only_far_fewer_states(end_state, monkeypatch):
    shrink_sample(monkeypatch, 100, small_pilot_from=50, small_pilot_steps=8)
    X, known = ["abcab" * 6, "bca" * 10 + "d"], [["x"] + [None] * 28 + ["y"], None]
    proposals = []
    for n_states in (40, 2):
        options = {"analyzer": "char", "end_state": end_state, "init_states": n_states}
        sampler = make_sampler(X, known=known, **options)
        sampler.n_burn_in, propose = 1, sampler.search.next_trial[0]
        proposals.append(propose(sampler.chain, sampler.search.options))
        assert_consistent(sampler.chain)
        assert sampler.chain.labels[0] != sampler.chain.labels[29]
    assert [proposal is None for proposal in proposals] == [False, True]


@pytest.mark.slow
def test_long_symbols_get_their_few_states():
    planted = make_sequences(15, length=10_000, n_states=6, n_symbols=30, random_state=0)
    model = quick_fit(planted.data, n_iter=60, init_states="auto")
    assert model.n_states_ == 6
    assert hamming_error(planted.target, model.labels_) < 0.05


def test_only_draws_that_neither_drift_nor_are_few_have_settled():
    noise = np.random.default_rng(0).normal(size=60)
    assert _sampler.has_settled(noise)
    assert not _sampler.has_settled(noise[:19])
    assert not _sampler.has_settled(noise + np.linspace(0, 4, 60))
    assert not _sampler.has_settled(noise[:12].repeat(5))


def test_a_default_chain_on_large_data_stops_unless_draws_are_asked_for(monkeypatch):
    def n_sweeps(**parameters):
        return quick_fit(
            [regimes()[0]], **{"n_iter": "auto", "emission": "gaussian"} | parameters
        ).n_iter_

    monkeypatch.setattr(_sampler.Sampler, "searching_sweeps", staticmethod(lambda family: 6))
    monkeypatch.setattr(_estimator, "has_settled", lambda log_joints: len(log_joints) == 2)
    assert n_sweeps() == 6
    monkeypatch.setattr(_estimator, "TUNING", TUNING._replace(large_steps=60))
    assert n_sweeps(n_iter=6) == n_sweeps(n_chains=2) == n_sweeps(keep_draws=True) == 6
    model = quick_fit([regimes()[0]], emission="gaussian", n_iter="auto", warm_start=True)
    assert (model.n_iter_, model.trace_["log_joint"].shape) == (5, (1, 2))
    assert model.fit([regimes()[0]]).n_iter_ == 11


def test_only_data_that_a_sample_can_stand_for_gets_fewer_sweeps(monkeypatch):
    def n_sweeps(known=None, **parameters):
        model = quick_fit([X], n_iter=1, **{"emission": "gaussian"} | parameters)
        return _sampler.Sampler.usual_n_iter(bound_family(model, [X], known))

    X = regimes()[0]
    shrink_sample(monkeypatch, 12)
    assert (
        n_sweeps() < n_sweeps([["a"] + [None] * 59]) == n_sweeps(emission="autoregressive", lags=3)
    )


@pytest.mark.compiled
@pytest.mark.parametrize("seed", range(3))
def test_a_state_that_the_sample_misses_is_found(seed, monkeypatch):
    shrink_sample(monkeypatch, 1000)
    states = np.arange(6000) // 100 % 2
    states[3000:3040] = 2
    X = np.random.default_rng(seed).normal(6.0 * states)
    model = quick_fit(
        X, layout="series", emission="gaussian", n_iter=40, init_states="auto", random_state=seed
    )
    assert model.n_states_ == 3
    assert (model.labels_[3000:3040] == 2).all()


def test_threads_change_no_result(monkeypatch):
    monkeypatch.setattr(_state, "BLOCK_BYTES", 4 * 16 * 6)
    monkeypatch.setattr(_threads.cut, "__defaults__", (7,))
    for module in (_transitions, family):
        monkeypatch.setattr(module, "STEPS_PER_PIECE", 7)
    one, two = (
        quick_fit([regimes(n_channels=1)[0]], emission="gaussian", n_jobs=n_jobs)
        for n_jobs in (1, 2)
    )
    np.testing.assert_array_equal(one.trace_["log_joint"], two.trace_["log_joint"])
    np.testing.assert_array_equal(one.labels_[0], two.labels_[0])


@pytest.mark.parametrize("n_threads", [1, 3])
def test_pieces_keep_their_order_and_an_error_reaches_the_caller(n_threads):
    assert _threads.run_pieces(abs, range(-5, 0), n_threads) == [5, 4, 3, 2, 1]
    with pytest.raises(ZeroDivisionError):
        _threads.run_pieces(lambda piece: 1 / piece, range(-5, 5), n_threads)
