"""Word classes: spelling, unseen words, and how many classes there are."""

import pickle

import numpy as np
import pytest

from skstruct import InfiniteHMM
from skstruct._ihmm.classes import sampler
from skstruct.datasets import fetch_ud_english
from skstruct.metrics import many_to_one, v_measure
from tests.ihmm.helpers import quick_fit
from tests.ihmm.planted import planted_words

NAMES, VERBS = ["Ann", "Bob", "Eve", "Max"], ["walked", "jumped", "talked", "smiled"]
TEXTS = [f"Then {name} {verb}." for name in NAMES for verb in VERBS]


@pytest.fixture(scope="module")
def model():
    known = [["adverb", "name", "verb", "stop"]] * 3 + [None] * 13
    return quick_fit(TEXTS, known, emission="word", init_states=4, warm_start=True)


def test_words_are_kept_as_written(model):
    assert model.build_analyzer()("Cafe\u0301 Ann's.") == ["Caf\u00e9", "Ann's", "."]
    assert set(NAMES) < set(model.vocabulary_)
    np.testing.assert_allclose(model.emissionprob_.sum(axis=1), 1)
    np.testing.assert_allclose(model._unseen_leaves_.sum(axis=1), 1)
    assert model.sampler_ == "gibbs"
    assert set(model.sample(length=5, random_state=0)[0][0]) <= set(model.vocabulary_)


def test_spelling_tags_an_unseen_word_where_its_neighbours_cannot(model):
    model = pickle.loads(pickle.dumps(model))
    model.transmat_ = np.full_like(model.transmat_, 1 / model.n_states_)
    tags = model.names_[model.predict([[None, "danced", "Zoe", "THEN", "ann"]])[0]]
    assert tags[1:].tolist() == ["verb", "name", "adverb", "name"]
    assert np.isfinite(model.score([[7, "\u4e2d", ""], []]))


def test_the_score_of_one_word_is_its_probability(model):
    scores = model.score_samples([[word] for word in model.vocabulary_])
    np.testing.assert_allclose(np.exp(scores), model.startprob_ @ model.emissionprob_[:, :-1])


def test_forms_of_a_word_share_its_probability_by_their_use():
    model = quick_fit([["A", "a", "a", "a", "b"]], emission="word", init_states=1)
    np.testing.assert_allclose(model.emissionprob_[:, 1], 3 * model.emissionprob_[:, 0])
    assert model.score([["a"]]) - model.score([["A"]]) == pytest.approx(np.log(3))
    assert model.names_[0].startswith("a ")


def test_a_warm_start_continues_the_same_chain():
    options = {"emission": "word", "burn_in": 0, "warm_start": True, "init_states": 1}
    halves = pickle.loads(pickle.dumps(quick_fit(TEXTS, n_iter=2, **options))).fit(TEXTS)
    np.testing.assert_allclose(halves.transmat_, quick_fit(TEXTS, **options).transmat_)


def test_samplers_that_cannot_move_whole_words_are_refused():
    with pytest.raises(ValueError, match="needs sampler='gibbs'"):
        quick_fit(TEXTS, emission="word", sampler="beam", init_states=1)


def test_the_default_finds_word_classes_in_words_and_reads_new_text_as_the_old(monkeypatch):
    texts = [f"The {number}ing x{number} Ran." for number in range(110)]
    assert quick_fit(texts, init_states=1, n_iter=1).emission_ == "categorical"  # too few
    monkeypatch.setattr(sampler, "TUNING", sampler.TUNING._replace(fewest_words=100))
    model = quick_fit(texts, init_states=1, n_iter=1)
    assert model.emission_ == "word"
    assert "word class" in model.choice_
    assert model.build_analyzer()("The Ran") == ["the", "ran"]
    assert model.score(["THE Zed"]) == model.score(["the zed"])
    for own in ({"sampler": "blocked"}, {"emission_prior": 0.1}):
        assert quick_fit(texts, init_states=1, n_iter=1, **own).emission_ == "categorical"
    assert quick_fit(texts * 2, init_states=1, n_iter=1).emission_ == "categorical"


@pytest.mark.compiled
def test_a_frequent_word_may_have_two_classes():
    rng = np.random.default_rng(0)
    nouns, verbs = (rng.choice([*words, "run", "run"], 300) for words in (["a", "b"], ["c", "d"]))
    X = [["the", noun, "will", verb] for noun, verb in zip(nouns, verbs)]
    labels = InfiniteHMM(emission="word", random_state=0).fit_predict(X)
    assert v_measure([[0, 1, 2, 3]] * 300, labels) > 0.99


@pytest.mark.slow
@pytest.mark.parametrize(("n_classes", "init_states"), [(5, "auto"), (5, 1), (40, "auto")])
def test_the_number_of_classes_is_learnt(n_classes, init_states):
    X, classes = planted_words(n_classes, seed=0, n_steps=300 * n_classes)
    model = InfiniteHMM(emission="word", init_states=init_states, n_iter=200, random_state=0).fit(X)
    assert model.n_states_ == pytest.approx(n_classes, rel=0.2)
    assert many_to_one(classes, model.labels_) > 0.8


@pytest.mark.slow
def test_english(corpus):
    lowered = corpus("ud_english").data
    english = fetch_ud_english(lowercase=False, download_if_missing=False)
    assert lowered[0] == [word.lower() for word in english.data[0]] != english.data[0]
    labels = InfiniteHMM(emission="word", n_iter=100, random_state=0).fit_predict(english.data)
    assert v_measure(english.target, labels) > 0.57
    assert many_to_one(english.target, labels) > 0.72
