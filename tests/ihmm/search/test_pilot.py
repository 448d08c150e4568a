"""Long data: a search on a sample, an early stop, and one chain on several threads."""

import numpy as np
import pytest

from skstruct import InfiniteHMM
from skstruct._core import threads as _threads
from skstruct._ihmm.chain import sampler as _sampler
from skstruct._ihmm.chain import state as _state
from skstruct._ihmm.chain import transitions as _transitions
from skstruct._ihmm.chain.search import pilot, schedule, starts
from skstruct._ihmm.chain.settings import TUNING, Budget
from skstruct._ihmm.emissions.linear import family
from skstruct.datasets import make_sequences
from skstruct.metrics import hamming_error
from tests.ihmm.helpers import assert_consistent, make_sampler, quick_fit, regimes


@pytest.fixture
def _sixty_steps_are_long(monkeypatch):
    few = dict.fromkeys(["reading_sweeps", "symbol_sweeps"], Budget(0, 4, 4))
    tuning = TUNING._replace(
        long_steps=60, pilot_share=0.3, pilot_stretches=2, repair_sweeps=Budget(0, 1, 1), **few
    )
    for module in (pilot, schedule, starts, _sampler):
        monkeypatch.setattr(module, "TUNING", tuning)


@pytest.mark.usefixtures("_sixty_steps_are_long")
@pytest.mark.parametrize("emission", ["gaussian", "student", "autoregressive", "poisson", "auto"])
def test_a_pilot_leaves_a_consistent_chain_that_keeps_to_what_is_known(emission):
    X, known = np.abs(regimes()[0]).round(), [["x", "y", None], None]
    X = X[:, 0].astype(int).astype(str) if emission == "auto" else X
    options = {"emission": emission, "init_states": 2, "end_state": True}
    chain = make_sampler([X[:3], X[3:]], known=known, **options).chain
    assert pilot.suits_pilot(chain.family)
    assert_consistent(chain)
    assert chain.labels[0] != chain.labels[1]


@pytest.mark.slow
def test_long_symbols_get_their_few_states():
    planted = make_sequences(15, length=10_000, n_states=6, n_symbols=30, random_state=0)
    model = quick_fit(planted.data, n_iter=60, init_states="auto")
    assert model.n_states_ == 6
    assert hamming_error(planted.target, model.labels_) < 0.05


def test_draws_have_not_settled_if_they_drift_or_are_few():
    noise = np.random.default_rng(0).normal(size=60)
    assert _sampler.has_settled(noise)
    assert not _sampler.has_settled(noise[:19])
    assert not _sampler.has_settled(noise + np.linspace(0, 4, 60))
    assert not _sampler.has_settled(noise[:12].repeat(5))
    assert _sampler.has_settled(noise[:12].repeat(20))  # slow draws end too


@pytest.mark.compiled
def test_a_default_chain_on_long_data_stops_early_unless_told_how_long_to_run():
    X, states = make_sequences(1, length=40_000, n_channels=1, random_state=0, return_X_y=True)
    model = InfiniteHMM(emission="gaussian", warm_start=True, random_state=0).fit(X)
    n_burn_in, n_draws = (t["log_joint"].shape[1] for t in (model.burn_in_trace_, model.trace_))
    assert n_burn_in < 20 <= n_draws
    assert model.n_iter_ == n_burn_in + n_draws < 150
    assert hamming_error(states, model.labels_) < 0.01
    told = InfiniteHMM(emission="gaussian", n_iter=100, random_state=0).fit(X)
    assert told.trace_["log_joint"].shape == told.burn_in_trace_["log_joint"].shape == (1, 50)


@pytest.mark.compiled
@pytest.mark.parametrize("seed", range(3))
def test_states_that_the_sample_misses_are_found(seed):
    rng = np.random.default_rng(seed)
    states = np.cumsum(rng.random(40_000) < 0.01) % 2
    states[20_010:20_050], states[30_250:30_550] = 2, 3
    means, deviations = np.array([[0, 6, 12, 0], [1, 1, 1, 0.2]])[:, states]
    X = rng.normal(means, deviations)
    model = InfiniteHMM(layout="series", emission="gaussian", random_state=seed).fit(X)
    assert model.n_states_ == 4
    assert (model.labels_[states == 2] == 3).all()
    assert np.mean(model.labels_[states == 3] == 2) > 0.95


@pytest.mark.usefixtures("_sixty_steps_are_long")
def test_threads_change_no_result(monkeypatch):
    monkeypatch.setattr(_state, "BLOCK_BYTES", 4 * 16 * 6)
    monkeypatch.setattr(_threads.cut, "__defaults__", (7,))
    for module in (_transitions, family):
        monkeypatch.setattr(module, "STEPS_PER_PIECE", 7)
    one, two = (
        quick_fit([regimes(n_channels=1)[0]], emission="student", n_jobs=n_jobs)
        for n_jobs in (1, 2)
    )
    np.testing.assert_array_equal(one.trace_["log_joint"], two.trace_["log_joint"])
    np.testing.assert_array_equal(one.labels_[0], two.labels_[0])


@pytest.mark.parametrize("n_threads", [1, 3])
def test_pieces_keep_their_order_and_an_error_reaches_the_caller(n_threads):
    assert _threads.run_pieces(abs, range(-5, 0), n_threads) == [5, 4, 3, 2, 1]
    with pytest.raises(ZeroDivisionError):
        _threads.run_pieces(lambda piece: 1 / piece, range(-5, 5), n_threads)
