"""Vectors from an embedder, or given as matrices."""

import pickle
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from skstruct import MallowsTopicSegmenter
from skstruct._mallows._likelihood import vectors as vector_likelihood
from skstruct._mallows._likelihood.vectors import Gaussians
from skstruct._mallows._text import embedding
from tests.mallows.helpers import plain
from tests.mallows.test_estimator import DOCUMENTS, fit
from tests.mallows.test_input import MATRICES

TOPICS = [[0, 0, 1, 2], [0, 1, 1, 2], [0, 1, 2, 2], [0, 1, 2], [0, 0, 0, 1, 1, 2, 2]]
# No word occurs twice, so only the vectors can tell the topics.
UNIQUE = [[f"{'abc'[t]}{n}x{unit}" for unit, t in enumerate(own)] for n, own in enumerate(TOPICS)]
UNIQUE = [[f"{unit} y{unit}" for unit in units] for units in UNIQUE]


def embed(texts):
    noise = [np.random.default_rng(list(text.encode())).normal(0, 0.02, 3) for text in texts]
    return np.eye(3)[["abc".index(text[0]) for text in texts]] + noise


VECTORS = list(map(embed, UNIQUE))


@pytest.mark.parametrize("embedder", [embed, SimpleNamespace(encode=embed)])
def test_vectors_tell_what_the_words_cannot(embedder):
    model = pickle.loads(pickle.dumps(fit(UNIQUE, embedder=embedder)))
    assert plain(model.labels_) == TOPICS
    assert plain(model.predict([["a new", "b new", " ", "c new"]])) == [[0, 1, 1, 2]]


class Counting:
    def __init__(self):
        self.seen = []

    def encode(self, texts):
        self.seen += texts
        return embed(texts)


@pytest.mark.parametrize("form", [lambda counting: counting, lambda counting: counting.encode])
def test_each_text_is_embedded_once_across_fit_predict_and_a_search(form):
    counting, new = Counting(), [["a new", "c new"]]
    model = MallowsTopicSegmenter(3, embedder=form(counting), n_iter=2, random_state=0)
    grid = {"mallowstopicsegmenter__n_components": [2, 3]}
    GridSearchCV(make_pipeline(model), grid, cv=2).fit([*UNIQUE, UNIQUE[0]]).predict(new)
    model.fit(UNIQUE).to_frame(new)
    assert sorted(counting.seen) == sorted(sum(UNIQUE + new, []))


def test_the_cache_is_bounded_and_keeps_embedders_apart(monkeypatch):
    monkeypatch.setattr(embedding, "CACHE_BYTES", 1000)
    first, second = Counting(), Counting()
    model = fit(UNIQUE, embedder=first)
    assert plain(model.predict(UNIQUE)) == TOPICS
    assert len(first.seen) > 1.5 * len(sum(UNIQUE, []))
    fit(UNIQUE, embedder=second)
    assert set(second.seen) == set(first.seen)


def test_there_is_a_progress_bar(capsys):
    fit(UNIQUE, embedder=lambda texts: embed(texts), verbose=1, n_iter=2)
    assert "embedding: 100%" in capsys.readouterr().err


def test_documents_may_be_matrices_of_vectors():
    model = fit(VECTORS)
    assert plain(model.labels_) == plain(model.predict(VECTORS)) == TOPICS
    assert model.names_.tolist() == ["topic 0", "topic 1", "topic 2"]
    assert model.sample(1, random_state=0)[0][0].shape[1] == 3
    for document, message in [
        (["a"], "is text"),
        (VECTORS[0][:, :2], "size 2"),
        (VECTORS[0] + [0, 0, np.nan], "NaN"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.predict([document])


def test_the_density_of_a_vector_is_normalised():
    rng = np.random.default_rng(0)
    means, whitener, vectors = rng.normal(size=(3, 2, 2))
    covariance = np.linalg.inv(whitener @ whitener.T)
    expected = [stats.multivariate_normal(mean, covariance).logpdf(vectors) for mean in means]
    assert Gaussians(means, whitener).log_densities(vectors).T == pytest.approx(np.array(expected))


@pytest.mark.parametrize(
    ("documents", "embedder", "message"),
    [
        (UNIQUE, lambda texts: texts, "a row of numbers for each text"),
        (UNIQUE, lambda texts: embed(texts)[1:], "a row of numbers for each text"),
        (UNIQUE, lambda texts: embed(texts) * np.nan, "NaN or infinity"),
        (DOCUMENTS + UNIQUE, lambda texts: np.eye(len(texts)), "must be fitted already"),
        (MATRICES, embed, "needs texts"),
        (UNIQUE, lambda texts: np.ones((len(texts), 8193)), "limit is 8,192"),
        ([np.full((2, 8193), 0.5)], None, "limit is 8,192"),
    ],
)
def test_a_wrong_embedder_is_named(documents, embedder, message):
    with pytest.raises(ValueError, match=message):
        fit(documents, embedder=embedder)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(ImportError, match=r"\[embeddings\]"):
        fit(embedder="some/model")


@pytest.mark.slow
def test_the_real_model_knows_words_that_training_never_saw():
    hub = pytest.importorskip("huggingface_hub")
    path = hub.try_to_load_from_cache("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
    if not isinstance(path, str):
        pytest.skip("Xenova/all-MiniLM-L6-v2 has not been downloaded")
    weather = "rain snow wind fog storm frost sunshine drizzle".split()
    food = "bread cheese soup rice pasta salad stew cake".split()
    documents = [[f"Heavy {a}", f"Tasty {b}"] for a, b in zip(weather, food)]
    model = fit(documents, 2, embedder=path.removesuffix("onnx/model.onnx"), dispersion=0)
    (labels,) = model.predict([["Pizza and noodles", "Thunder and hail"]])
    assert labels.tolist() == model.labels_[0][::-1].tolist()


@pytest.mark.parametrize("rank", [0, 3, 30])
def test_long_vectors_get_the_components_of_the_exact_method(monkeypatch, rank):
    rng = np.random.default_rng(0)
    points = rng.normal(size=(400, rank)) * 0.9 ** np.arange(rank) @ rng.normal(size=(rank, 250))
    exact = vector_likelihood.learn_projection(points)
    monkeypatch.setattr(vector_likelihood, "_LARGEST_EXACT", 200)
    monkeypatch.setattr(vector_likelihood, "_PRODUCTS_PER_CALL", 150 * 250**2)
    assert exact.shape == (250, min(rank, 20))
    np.testing.assert_allclose(
        abs(vector_likelihood.learn_projection(points)), abs(exact), atol=1e-8
    )
