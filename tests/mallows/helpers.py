from unittest import mock

import numpy as np
from scipy import sparse

from skstruct import MallowsTopicSegmenter
from skstruct._core.ragged import offsets_of
from skstruct._mallows import _estimator, _predictive
from skstruct._mallows._corpus import Units, make_corpus
from skstruct._mallows._moves.documents import DocumentMoves
from skstruct._mallows._sampler import Sampler
from skstruct._mallows._start import Hints
from skstruct._mallows._state import Guide, Settings


def make_sampler(
    documents,
    n_topics,
    dispersion,
    priors=(0.7, 0.4),
    effort=None,
    seed=0,
    *,
    digression=0.0,
    vectors=None,
    guide=None,
):
    counts = sparse.csr_array(np.vstack(documents))
    n_units, n_words = counts.shape
    vectors = np.zeros((n_units, 0)) if vectors is None else vectors
    corpus = make_corpus(Units(counts, vectors, offsets_of(map(len, documents))))
    dispersion = None if dispersion is None else np.array(dispersion, dtype=float)
    settings = Settings(n_topics, n_words, *priors, dispersion, digression)
    guide = guide or Guide(np.full(n_units, -1), np.zeros((n_words, 1), np.int32), np.zeros(1, int))
    hints = Hints(np.linspace(0, 1, guide.n_names))
    sampler = Sampler(corpus, settings, guide, hints, np.random.default_rng(seed))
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
