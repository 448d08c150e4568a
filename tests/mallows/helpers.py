from unittest import mock

import numpy as np
from scipy import sparse

from skstruct import MallowsTopicSegmenter
from skstruct._mallows import _estimator, _predictive
from skstruct._mallows._corpus import make_corpus, make_entries
from skstruct._mallows._moves.documents import DocumentMoves
from skstruct._mallows._sampler import Sampler
from skstruct._mallows._state import Settings
from skstruct._ragged import offsets_of


def entries_of(documents):
    counts = sparse.csr_array(np.vstack(documents))
    return make_entries(make_corpus(counts, offsets_of(map(len, documents))))


def make_sampler(documents, n_topics, dispersion, priors=(0.7, 0.4), effort=None, seed=0):
    settings = Settings(
        n_topics,
        len(documents[0][0]),
        *priors,
        None if dispersion is None else np.array(dispersion, dtype=float),
    )
    sampler = Sampler(entries_of(documents), settings, np.random.default_rng(seed))
    if effort:
        sampler.moves = DocumentMoves(sampler.state, effort)
        sampler.moves.long_documents = []
    return sampler


def random_model(n_topics, n_words, dispersion, seed=0, sharpness=1.0):
    """Return an estimator for count matrices, with made-up fitted parameters."""
    rng = np.random.default_rng(seed)
    model = MallowsTopicSegmenter(1, n_iter=1, random_state=0).fit([np.ones((2, n_words))])
    components = rng.dirichlet(np.full(n_words, 1 / sharpness), n_topics) + 1e-9
    model.components_ = components / components.sum(axis=1, keepdims=True)
    model.weights_ = rng.dirichlet(np.full(n_topics, 5.0))
    model.dispersion_ = np.full(n_topics - 1, dispersion, dtype=float)
    return model


def parameters(model):
    return model.components_, model.weights_, model.dispersion_


def draw_counts(model, topics, unit_length, seed=0):
    return np.random.default_rng(seed).multinomial(unit_length, model.components_[topics])


def keyword_documents(topics_by_document, unit_length=8, seed=0):
    """Return documents in which each topic has 15 words of its own."""
    rng = np.random.default_rng(seed)
    return [
        [" ".join(f"t{topic}w{n}" for n in rng.integers(15, size=unit_length)) for topic in topics]
        for topics in topics_by_document
    ]


def plain(structures):
    return [structure.tolist() for structure in structures]


def is_contiguous(labels):
    return len(labels) == 0 or np.count_nonzero(np.diff(labels)) + 1 == len(set(labels))


def tune(monkeypatch, module, **values):
    monkeypatch.setattr(module, "TUNING", module.TUNING._replace(**values))


def unclamped_scores(model, X):
    """Return the scores before they are cut off at 0, which would hide any excess."""
    with mock.patch.object(_estimator, "score", _predictive.estimate_scores):
        return model.score_samples(X)
