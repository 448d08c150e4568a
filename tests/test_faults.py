"""Interrupts, failures and concurrent use."""

import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from skstruct._core import chains as _chains
from tests.cases import assert_same_fit, plain


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_ctrl_c_ends_every_chain_and_leaves_nothing_fitted(case, n_jobs, monkeypatch):
    run_sweeps, checkpoint = _chains._run_sweeps, _chains.checkpoint
    not_yet_sent, n_ended = threading.Lock(), threading.Semaphore(0)
    all_running = threading.Barrier(n_jobs)

    def counted_sweeps(*args):
        try:
            all_running.wait(timeout=120)
            return run_sweeps(*args)
        finally:
            n_ended.release()

    def interrupting_checkpoint():
        if not_yet_sent.acquire(blocking=False):
            signal.raise_signal(signal.SIGINT)
        checkpoint()

    monkeypatch.setattr(_chains, "_run_sweeps", counted_sweeps)
    monkeypatch.setattr(_chains, "checkpoint", interrupting_checkpoint)
    model = case.model(n_iter=50_000_000, n_chains=2, n_jobs=n_jobs)
    before = dict(vars(model))
    # A shell starts its background jobs with SIGINT ignored.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            model.fit(case.texts)
    finally:
        signal.signal(signal.SIGINT, handler)
    assert vars(model) == before
    assert all(n_ended.acquire(timeout=120) for _ in range(n_jobs))


@pytest.mark.parametrize("warm_start", [False, True])
def test_a_failed_fit_leaves_the_earlier_one_whole(case, warm_start, monkeypatch):
    model, untouched = (case.fit(warm_start=warm_start) for _ in range(2))

    def fail(self):
        raise MemoryError

    with monkeypatch.context() as patch:
        patch.setattr(type(model), "_rebuild", fail)
        with pytest.raises(MemoryError):
            model.fit(case.texts if warm_start else case.texts[:5])
    np.testing.assert_array_equal(*(m.score_samples(case.texts) for m in (model, untouched)))
    assert_same_fit(model, untouched)
    assert_same_fit(model.fit(case.texts), untouched.fit(case.texts))


@pytest.mark.compiled
def test_one_model_serves_several_threads(case):
    model = case.fit()

    def use(shift):
        texts = (case.texts[shift:] + ["unseen \N{SNOWMAN}"]) * 10
        return plain(model.predict(texts)), model.score_samples(texts).tolist()

    shifts = list(range(8)) * 4
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(use, shifts)) == list(map(use, shifts))
