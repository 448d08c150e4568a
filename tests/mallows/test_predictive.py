"""Scores, probabilities and decoding under given parameters."""

import itertools
import math
from collections import Counter

import numpy as np
import pytest
from numba.core.config import DISABLE_JIT

from skstruct._mallows import _predictive
from skstruct._mallows._inference import beam, decoding
from tests.mallows import oracle
from tests.mallows.helpers import draw_counts, is_contiguous, parameters, random_model, tune

DISPERSIONS = [(1.3, 0.2, 0.8), (0.0, 0.0, 0.0), (np.inf, 0.5, np.inf), (np.inf,) * 3]
LENGTHS = [(1.0, 0.0), (0.4, 0.9)]


def small_case(dispersion, seed=0, lengths=LENGTHS[0]):
    model = random_model(4, 5, dispersion, seed)
    model._length_prior_ = lengths
    document = draw_counts(model, [2, 2, 0, 3, 1], 3, seed)
    return model, document, oracle.fitted_layouts(document, *parameters(model), *lengths)


@pytest.fixture(params=["products", "logs", "beam"])
def method(request, monkeypatch):
    """Force each way of summing over orders. On small inputs the beam drops nothing."""
    if request.param == "logs":
        monkeypatch.setattr(_predictive, "forward_in_products", lambda *arguments: None)
    if request.param == "beam":
        use_beam(monkeypatch)


def use_beam(monkeypatch):
    tune(monkeypatch, _predictive, exact_topics=0, max_products=0)


@pytest.mark.usefixtures("method")
@pytest.mark.parametrize("dispersion", DISPERSIONS)
def test_the_score_is_the_sum_over_all_layouts(dispersion):
    model, document, layouts = small_case(dispersion)
    expected = math.log(sum(probability for _, probability in layouts))
    assert model.score_samples([document])[0] == pytest.approx(expected, abs=1e-9)


@pytest.mark.usefixtures("method")
@pytest.mark.parametrize("dispersion", DISPERSIONS)
@pytest.mark.parametrize("lengths", LENGTHS)
def test_probabilities_are_the_marginals_over_all_layouts(dispersion, lengths):
    model, document, layouts = small_case(dispersion, 0, lengths)
    expected = sum(probability * np.eye(4)[list(labels)] for labels, probability in layouts)
    expected /= expected.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(model.predict_proba([document])[0], expected, atol=1e-9)


@pytest.mark.parametrize("search", ["exact", "local"])
@pytest.mark.parametrize("dispersion", DISPERSIONS)
@pytest.mark.parametrize("lengths", LENGTHS)
def test_predict_gives_the_likeliest_layout(dispersion, search, lengths, monkeypatch):
    if search == "local":
        use_beam(monkeypatch)
    for seed in range(5):
        model, document, layouts = small_case(dispersion, seed, lengths)
        best = max(layouts, key=lambda layout: layout[1])[0]
        assert tuple(model.predict([document])[0]) == best


@pytest.mark.skipif(not DISABLE_JIT, reason="a compiled kernel keeps its constants")
def test_a_search_that_pauses_finds_the_same_layout(monkeypatch):
    use_beam(monkeypatch)
    monkeypatch.setattr(decoding, "_WORK_PER_CALL", 1)
    model, document, layouts = small_case(DISPERSIONS[0])
    assert tuple(model.predict([document])[0]) == max(layouts, key=lambda layout: layout[1])[0]


def test_scores_sum_to_one_over_all_documents_of_a_shape():
    model = random_model(3, 3, (0.9, 0.3))
    documents = [np.eye(3)[list(words)] for words in itertools.product(range(3), repeat=3)]
    assert np.exp(model.score_samples(documents)).sum() == pytest.approx(1.0)


@pytest.mark.parametrize("sharpness", [0.01, 1.0, 20.0])
def test_a_long_document_scores_as_in_quadratic_time(sharpness):
    model = random_model(3, 8, 0.5, sharpness=sharpness)
    document = draw_counts(model, np.repeat([1, 0, 2, 0], [40, 170, 50, 40]), 2)
    expected = oracle.log_evidence(document, *parameters(model))
    assert model.score_samples([document])[0] == pytest.approx(expected, rel=1e-11)


def test_a_document_that_fits_no_layout_does_not_underflow():
    model = random_model(3, 8, 0.5, sharpness=20.0)
    document = draw_counts(model, [0, 1, 2] * 3, 1000)
    expected = oracle.log_evidence(document, *parameters(model))
    assert model.score_samples([document])[0] == pytest.approx(expected, rel=1e-11)


def test_the_local_search_exchanges_two_distant_topics(monkeypatch):
    use_beam(monkeypatch)
    model = random_model(3, 3, 0.1)
    model.components_ = np.array([[0.6, 0.4, 1e-9], [1e-9, 1e-9, 1.0], [0.4, 0.6, 1e-9]])
    document = np.array([[4, 9, 0], [0, 0, 9], [9, 4, 0]]).repeat(3, axis=0)
    assert model.predict([document])[0].tolist() == [2, 2, 2, 1, 1, 1, 0, 0, 0]


@pytest.mark.compiled
def test_the_local_search_nearly_always_finds_the_best_layout(monkeypatch):
    model = random_model(8, 30, 0.7, sharpness=2.0)
    documents = [draw_counts(model, z, 4) for z in model.sample(60, length=25, random_state=0)[1]]
    exact = model.predict(documents)
    use_beam(monkeypatch)
    assert np.mean(list(map(np.array_equal, exact, model.predict(documents)))) >= 0.9


@pytest.mark.compiled
@pytest.mark.parametrize(("unit_length", "dispersion"), [(1, 0.0), (2, 0.5), (10, 1.0)])
def test_the_switch_from_the_exact_sum_leaves_the_mean_score(unit_length, dispersion, monkeypatch):
    model = random_model(14, 30, dispersion)
    topics = model.sample(30, length=8, random_state=0)[1]
    documents = [draw_counts(model, z, unit_length, seed) for seed, z in enumerate(topics)]
    tune(monkeypatch, _predictive, max_products=0)
    estimates = model.score_samples(documents)
    tune(monkeypatch, _predictive, max_products=10**9)
    errors = estimates - model.score_samples(documents)
    assert 1e-6 < np.abs(errors).max() < 1
    assert abs(errors.mean()) < 0.1


def test_a_narrow_beam_gives_valid_probabilities(monkeypatch):
    use_beam(monkeypatch)
    tune(monkeypatch, beam, beam_edges=1)
    model = random_model(6, 5, 0.3)
    document = draw_counts(model, [1, 0, 4, 5], 3)
    exact = oracle.log_evidence(document, *parameters(model))
    assert model.score_samples([document])[0] == pytest.approx(exact, abs=0.5)
    np.testing.assert_allclose(model.predict_proba([document])[0].sum(axis=1), 1.0)


@pytest.mark.compiled
def test_a_document_of_5000_units_is_decoded_and_scored():
    model = random_model(10, 50, 1.0, sharpness=10.0)
    (topics,) = model.sample(1, length=5000, random_state=0)[1]
    document = draw_counts(model, topics, 6)
    (labels,), (probabilities,) = model.predict([document]), model.predict_proba([document])
    assert is_contiguous(labels)
    assert np.mean(labels == topics) > 0.999
    assert np.mean(probabilities.argmax(axis=1) == topics) > 0.999
    given_topics = (document * np.log(model.components_[topics])).sum()
    assert given_topics - 70 < model.score_samples([document])[0] < given_topics


def test_samples_follow_the_fitted_model():
    model = random_model(3, 4, (1.0, 0.4))
    documents, structures = model.sample(3000, length=2, random_state=0)
    seen = Counter(map(tuple, structures))
    for labels, prior in oracle.label_priors(2, model.dispersion_).items():
        expected = prior * model.weights_[list(labels)].prod()
        assert seen[labels] / 3000 == pytest.approx(expected, abs=0.025)
    units = np.vstack([document.toarray() for document in documents])
    counts = np.eye(3)[np.concatenate(structures)].T @ units
    np.testing.assert_allclose(counts / counts.sum(axis=1)[:, None], model.components_, atol=0.03)


def test_digressions_are_summed_out():
    model = random_model(3, 4, (1.3, 0.2))
    model.digression_, document = 0.2, draw_counts(model, [2, 0, 2, 1], 3)
    likelihoods = np.prod(model.components_ ** document[:, None], axis=2)
    total, shares = 0.0, np.zeros((4, 3))
    for plan, prior in oracle.label_priors(4, model.dispersion_).items():
        for labels, left, chance in oracle.digressions(plan, 3, 0.2):
            drawn = model.weights_[list(plan + left)].prod()
            probability = prior * chance * drawn * likelihoods[range(4), labels].prod()
            total += probability
            shares[range(4), labels] += probability
    assert model.score_samples([document])[0] == pytest.approx(math.log(total))
    assert model.predict_proba([document])[0] == pytest.approx(shares / total)
