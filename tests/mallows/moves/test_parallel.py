"""The pass that visits many documents at once."""

import numpy as np
import pytest

from skstruct import MallowsTopicSegmenter, metrics
from skstruct._mallows import _sampler
from skstruct._mallows._moves import documents as document_moves
from skstruct._mallows._moves.parallel import ParallelMoves
from skstruct.datasets import make_documents
from tests.mallows import oracle
from tests.mallows.helpers import make_sampler, plain, tune
from tests.mallows.moves.test_extensions import DISPERSION, assert_drawn_from, run, topics
from tests.mallows.moves.test_posterior import PRIORS, SHORT
from tests.mallows.test_estimator import TOPICS, fit
from tests.mallows.test_sampler import assert_consistent


@pytest.fixture(autouse=True)
def every_corpus_is_large(monkeypatch):
    tune(monkeypatch, _sampler, many_documents=1)
    tune(monkeypatch, document_moves, long_document=2)


@pytest.mark.slow
@pytest.mark.parametrize("rate", [0.0, 0.3])
def test_the_draws_match_the_enumeration(rate):
    draws = run(make_sampler(SHORT, 3, DISPERSION, digression=rate), topics, 20_000)
    assert_drawn_from(draws, oracle.digressing_posterior(SHORT, DISPERSION, *PRIORS, rate))


def test_the_counts_follow_the_layouts():
    sampler = make_sampler(SHORT, 3, None, (None, None))
    assert isinstance(sampler.moves, ParallelMoves)
    for progress in (0.2, 0.6, 1.0, None, None, None):
        sampler.sweep(progress)
        assert_consistent(sampler, SHORT)


def test_threads_change_nothing():
    one, three = (fit(n_jobs=n_jobs, n_iter=6, digression=0.1) for n_jobs in (1, 3))
    assert plain(one.labels_) == plain(three.labels_)
    assert np.array_equal(one.trace_["log_joint"], three.trace_["log_joint"])


@pytest.mark.parametrize("prior", [1e-10, "auto"])
def test_what_is_known_comes_back(prior):
    model = MallowsTopicSegmenter(3, topic_word_prior=prior, n_iter=4, random_state=0)
    documents = [np.eye(3, dtype=int)[own] * 5 for own in TOPICS]
    model.fit(documents, known=[["c", "a", "a", "b"], *[None] * 4])
    assert model.names_[model.labels_[0]].tolist() == ["c", "a", "a", "b"]


@pytest.mark.slow
def test_planted_sections_are_recovered():
    for seed in range(3):
        documents, target = make_documents(300, n_topics=8, random_state=seed, return_X_y=True)
        labels = MallowsTopicSegmenter(8, n_jobs=2, random_state=seed).fit_predict(documents)
        assert metrics.alignment_f(target, labels) > 0.97
