import numpy as np
import pytest

from skstruct import metrics
from skstruct._mallows import _pilot, _preparation, _sampler, _training
from skstruct._mallows._text import words
from skstruct.datasets import make_documents
from tests.mallows.helpers import keyword_documents, plain, tune
from tests.mallows.test_estimator import DOCUMENTS, TOPICS, fit


@pytest.mark.parametrize("pilot_topics", [(5, 99), (2, 5)])
def test_the_number_is_chosen_in_a_run_with_topics_to_spare(monkeypatch, pilot_topics):
    tune(monkeypatch, _pilot, pilot_topics=pilot_topics, n_iter=12)
    model = fit(n_components="auto", warm_start=True)
    assert model.n_components_ == 3
    assert plain(model.fit(DOCUMENTS).labels_) == TOPICS


@pytest.mark.parametrize("keywords", [None, {"end": ["t2w1", "t2w2"]}])
def test_topics_that_the_fit_leaves_over_are_dropped(monkeypatch, keywords):
    labels = 2 * np.concatenate(TOPICS)  # the odd topics have no units
    monkeypatch.setattr(_training, "find_sections", lambda *arguments: labels)
    model = fit(n_components="auto", keywords=keywords, keep_draws=True, warm_start=True)
    assert (model.n_components_, model.n_iter_) == (3, model.n_iter)
    assert plain(model.fit(DOCUMENTS).labels_) == plain(model.draws_[0][-1]) == TOPICS


def test_a_lone_default_chain_on_prose_stops_once_it_has_settled(monkeypatch):
    tune(monkeypatch, words, prose_vocabulary=10)
    tune(monkeypatch, _preparation, n_iter=20)
    model = fit(n_iter="auto")
    assert (model.n_iter_, plain(model.labels_)) == (18, TOPICS)
    assert fit(n_iter="auto", keep_draws=True).n_iter_ == 20


def test_a_dispersion_for_each_topic_tells_their_number():
    assert fit(n_components="auto", dispersion=np.ones(3), n_iter=2).n_components_ == 4


@pytest.mark.slow
@pytest.mark.parametrize("planted", [3, 8, 24])
def test_the_planted_number_is_found(planted):
    corpora = (
        make_documents(30, n_topics=planted, n_units=2 * planted + 6, random_state=seed).data
        for seed in range(3)
    )
    chosen = [fit(documents, "auto", n_iter=2).n_components_ for documents in corpora]
    assert np.median(chosen) == planted


@pytest.fixture
def sweeps(monkeypatch):
    """Make six documents a large corpus, and list the documents and the progress of each sweep."""
    tune(monkeypatch, _pilot, sample_documents=3, n_iter=12)
    tune(monkeypatch, _sampler, many_documents=6)
    tune(monkeypatch, _preparation, large_n_iter=2)
    calls, sweep = [], _sampler.Sampler.sweep

    def spy(sampler, progress):
        calls.append((len(sampler.sizes), progress if sampler.is_searching else None))
        sweep(sampler, progress)

    monkeypatch.setattr(_sampler.Sampler, "sweep", spy)
    return calls


MANY_TOPICS = [[0] * n + [1] * (5 - n) + [2] for n in (1, 2, 3, 4, 1, 4)]
MANY = [[], *keyword_documents(MANY_TOPICS, unit_length=20)]


def count_topics(texts):
    return [[text.count(f"t{topic}") + 0.1 * len(text) % 1 for topic in range(3)] for text in texts]


@pytest.mark.parametrize("embedder", [None, count_topics])
def test_a_large_corpus_is_searched_on_a_sample_and_then_until_it_settles(sweeps, embedder):
    model = fit(MANY, n_iter="auto", embedder=embedder, warm_start=True)
    assert plain(model.labels_) == [[], *MANY_TOPICS]
    assert [size for size, _ in sweeps[:7]] == [3] * 6 + [6]
    assert 2 <= sweeps.count((6, 1.0)) < 6
    assert sweeps[-2:] == [(6, None)] * 2
    sweeps.clear()
    model.fit(MANY)
    assert sweeps == [(6, None)] * 2


@pytest.mark.parametrize("schedule", [{"n_iter": 4}, {"n_iter": "auto", "burn_in": 2}])
def test_a_schedule_that_the_user_set_is_kept(monkeypatch, sweeps, schedule):
    tune(monkeypatch, _preparation, n_iter=4)
    fit(MANY, **schedule)
    assert sweeps == [(6, 0.5), (6, 1.0), (6, None), (6, None)]


@pytest.mark.slow
def test_the_sections_of_a_large_corpus_are_recovered():
    documents, target = make_documents(1600, n_topics=8, random_state=0, return_X_y=True)
    model = fit(documents, 8, n_iter="auto")
    assert model.n_iter_ == 12
    assert metrics.alignment_f(target, model.labels_) > 0.97
