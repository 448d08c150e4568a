"""Bookkeeping, and recovery of planted structure."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numba.core.config import DISABLE_JIT

from skstruct import MallowsTopicSegmenter, metrics
from skstruct._core.ragged import runs
from skstruct._mallows._moves import blocks, tables
from skstruct._mallows._moves.visit import Effort
from skstruct.datasets import make_documents
from tests.mallows import oracle
from tests.mallows.helpers import keyword_documents, make_sampler, plain


def assert_consistent(sampler, documents):
    (orders, lengths), topics = sampler.state.layouts, sampler.state.topics
    labels, units = sampler.draw(), np.vstack(documents)
    counts = units.T @ (labels[:, None] == np.arange(orders.shape[1]))
    np.testing.assert_array_equal(topics.word_counts, counts)
    np.testing.assert_array_equal(topics.token_counts, counts.sum(axis=0))
    assert lengths.sum(axis=1).tolist() == list(map(len, documents))
    by_document = np.split(labels, np.cumsum(lengths.sum(axis=1))[:-1])
    priors = sampler.state.topic_prior, sampler.state.topic_word_prior
    joint = oracle.joint(documents, orders.tolist(), by_document, topics.dispersion[:-1], *priors)
    assert sampler.statistics()["log_joint"] == pytest.approx(math.log(joint))


@given(
    sizes=st.lists(st.integers(1, 12), min_size=1, max_size=3),
    n_topics=st.integers(1, 4),
    dispersion=st.sampled_from([None, 0.0, 0.7, np.inf]),
    n_cuts=st.sampled_from([1, 4, 32]),
    seed=st.integers(0, 1000),
)
def test_counts_and_log_joint_equal_those_rebuilt(sizes, n_topics, dispersion, n_cuts, seed):
    rng = np.random.default_rng(seed)
    documents = [rng.multinomial(2, [0.2, 0.3, 0.5], size) for size in sizes]
    dispersion = None if dispersion is None else [dispersion] * (n_topics - 1)
    sampler = make_sampler(
        documents, n_topics, dispersion, (None, None), Effort(n_cuts, 2, 3), seed
    )
    sampler.moves.long_documents = [0]
    for progress in (0.2, 0.4, 0.6, 1.0, None):
        sampler.sweep(progress)
        assert_consistent(sampler, documents)


def test_counts_beyond_the_tables_give_the_same_chain(monkeypatch):
    documents = list(np.random.default_rng(0).integers(1, 4, size=(3, 6, 4)))

    def run():
        sampler = make_sampler(documents, 3, None, effort=Effort(1, 2, 3))
        for _ in range(5):
            sampler.sweep(None)
        return sampler.statistics()

    expected = run()
    monkeypatch.setattr(tables, "_MAX_TABLE_SIZE", 2)
    assert run() == pytest.approx(expected)


@pytest.mark.skipif(not DISABLE_JIT, reason="a compiled kernel keeps its constants")
def test_a_visit_that_pauses_gives_the_same_chain(monkeypatch):
    documents = list(np.random.default_rng(0).integers(1, 4, size=(3, 6, 4)))

    def run():
        sampler = make_sampler(documents, 3, None)
        sampler.sweep(None)
        assert_consistent(sampler, documents)
        return sampler.statistics()

    expected = run()
    monkeypatch.setattr(blocks, "_WORK_PER_CALL", 1)
    assert run() == expected


@pytest.mark.compiled
def test_the_planted_order_and_dispersions_are_recovered():
    planted = [3.0, 0.4, 1.5, 0.8]
    corpus = make_documents(400, n_topics=5, dispersion=planted, random_state=0)
    model = MallowsTopicSegmenter(5, random_state=0).fit(corpus.data)
    assert np.mean(np.concatenate(model.labels_) == np.concatenate(corpus.target)) > 0.99
    np.testing.assert_allclose(model.dispersion_, planted, rtol=0.15, atol=0.1)


@pytest.mark.compiled
def test_the_order_is_learnt_without_the_heuristics_of_the_burn_in():
    sampler = make_sampler([5 * np.eye(4, dtype=int)] * 30, 4, None)
    sampler.state.layouts.orders[:] = (2, 0, 3, 1)
    sampler.state.adopt(sampler.state.layouts)
    for _ in range(200):
        sampler.sweep(None)
    assert sampler.draw().tolist() == [0, 1, 2, 3] * 30


@pytest.mark.compiled
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("length", "n_others"), [(200, 20), (200, 3), (5000, 20)])
def test_a_long_segment_stays_whole(length, n_others, seed):
    rng = np.random.default_rng(seed)
    topics = [np.arange(4).repeat(rng.integers(2, 6, 4)) for _ in range(n_others)]
    documents = keyword_documents([np.arange(4).repeat([3, length, 3, 3]), *topics], seed=seed)
    model = MallowsTopicSegmenter(4, random_state=seed).fit(documents)
    for labels in (model.labels_[0], model.predict(documents[:1])[0]):
        assert [stop - start for _, start, stop in runs(labels)] == [3, length, 3, 3]


@pytest.mark.compiled
def test_one_document_of_5000_units_is_segmented_on_its_own():
    corpus = make_documents(1, n_topics=6, n_units=5000, unit_length=5, random_state=1)
    labels = MallowsTopicSegmenter(6, random_state=0).fit_predict(corpus.data)
    assert metrics.alignment_f(corpus.target, labels) > 0.99


@pytest.mark.compiled
@pytest.mark.parametrize(("unit_length", "vocabulary_size"), [(2, 30), (100, 20), (3, 3000)])
def test_defaults_serve_short_lines_and_small_vocabularies(unit_length, vocabulary_size):
    corpus = make_documents(
        60, n_topics=4, unit_length=unit_length, vocabulary_size=vocabulary_size, random_state=0
    )
    labels = MallowsTopicSegmenter(4, random_state=0).fit_predict(corpus.data)
    assert metrics.alignment_f(corpus.target, labels) > 0.95


def test_an_infinite_dispersion_forces_the_canonical_order():
    documents = keyword_documents([[0, 1, 2], [0, 1, 2], [2, 1, 0], [0, 2, 1]])
    model = MallowsTopicSegmenter(3, dispersion=np.inf, n_iter=8, keep_draws=True, random_state=0)
    model.fit(documents)
    for structures in (model.labels_, model.predict(documents), *model.draws_[0]):
        assert all(labels == sorted(labels) for labels in plain(structures))
    assert np.isfinite(model.trace_["log_joint"]).all()


def test_a_dispersion_of_zero_ignores_order():
    documents = keyword_documents([[0, 1, 2]] * 4)
    model = MallowsTopicSegmenter(3, dispersion=0, n_iter=8, random_state=0).fit(documents)
    forwards, backwards = model.score_samples([documents[0], documents[0][::-1]])
    assert forwards == pytest.approx(backwards)


def test_sections_are_ordered_even_if_the_model_ignores_order():
    documents = keyword_documents([[0, 1, 2]] * 4)
    model = MallowsTopicSegmenter(3, dispersion=0, n_iter=8, random_state=0).fit(documents)
    assert plain(model.order([documents[0][::-1]])) == [[2, 1, 0]]
