"""Large data: a search on a sample, and one chain on several threads."""

import numpy as np
import pytest

from skstruct._ihmm import _pieces, _sampler, _state, _transitions
from skstruct._ihmm._emissions.linear import family
from skstruct._ihmm._search import pilot
from skstruct._ihmm._settings import TUNING
from tests.ihmm.helpers import assert_consistent, bound_family, make_sampler, quick_fit, regimes


def shrink_sample(monkeypatch, n_steps):
    monkeypatch.setattr(pilot, "TUNING", TUNING._replace(pilot_steps=n_steps, pilot_stretches=2))


@pytest.mark.parametrize("emission", ["gaussian", "student", "autoregressive", "poisson", "auto"])
def test_a_pilot_leaves_a_consistent_chain(emission, monkeypatch):
    shrink_sample(monkeypatch, 12)
    X = np.abs(regimes()[0]).round()
    X = X[:, 0].astype(int) // 4 if emission == "auto" else X
    sampler = make_sampler([X[:3], X[3:]], emission=emission, init_states=2)
    assert sampler.needs_pilot
    sampler._start_from_pilot(1)
    assert_consistent(sampler.chain)


def test_only_data_that_a_sample_can_stand_for_gets_fewer_sweeps(monkeypatch):
    def n_sweeps(known=None, **parameters):
        model = quick_fit([X], n_iter=1, **parameters)
        return _sampler.usual_n_iter(bound_family(model, [X], known))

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
    model = quick_fit(X, layout="series", n_iter=40, init_states="auto", random_state=seed)
    assert model.n_states_ == 3
    assert (model.labels_[3000:3040] == 2).all()


def test_threads_change_no_result(monkeypatch):
    monkeypatch.setattr(_state, "BLOCK_BYTES", 4 * 16 * 6)
    monkeypatch.setattr(_pieces.cut, "__defaults__", (7,))
    for module in (_transitions, family):
        monkeypatch.setattr(module, "STEPS_PER_PIECE", 7)
    one, two = (quick_fit([regimes(n_channels=1)[0]], n_jobs=n_jobs) for n_jobs in (1, 2))
    np.testing.assert_array_equal(one.trace_["log_joint"], two.trace_["log_joint"])
    np.testing.assert_array_equal(one.labels_[0], two.labels_[0])


@pytest.mark.parametrize("n_threads", [1, 3])
def test_pieces_keep_their_order_and_an_error_reaches_the_caller(n_threads):
    assert _pieces.run_pieces(abs, range(-5, 0), n_threads) == [5, 4, 3, 2, 1]
    with pytest.raises(ZeroDivisionError):
        _pieces.run_pieces(lambda piece: 1 / piece, range(-5, 5), n_threads)
