"""One document, and documents that share no plan."""

import copy
import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.feature_extraction.text import CountVectorizer

from skstruct import MallowsTopicSegmenter
from skstruct.datasets import make_documents
from skstruct.exceptions import ParameterWarning
from skstruct.metrics import pk
from tests.mallows.helpers import keyword_documents, plain


def subjects(lengths, first=0, n_words=12, noise=0.5, seed=0):
    """Return sentences, in which each run has 20 words of its own among common ones."""
    rng, common = np.random.default_rng(seed), np.cumsum(1 / np.arange(1, 41))
    return [
        " ".join(
            f"c{common.searchsorted(rng.random() * common[-1])}"
            if rng.random() < noise
            else f"s{first + run}w{rng.integers(20)}"
            for _ in range(n_words)
        )
        + "."
        for run, length in enumerate(lengths)
        for _ in range(length)
    ]


def edges(labels):
    return (np.flatnonzero(np.diff(labels)) + 1).tolist()


def fit(documents, **parameters):
    return MallowsTopicSegmenter(random_state=0, **parameters).fit(documents)


BOOK, TOPICS = subjects([6, 9, 5]), [0] * 6 + [1] * 9 + [2] * 5
OTHER = subjects([5, 5, 6, 5, 5], first=10)


@pytest.fixture(scope="module")
def model():
    return fit([BOOK])


@pytest.mark.parametrize("join", [list, "\n".join, "\n\n".join, " ".join])
def test_one_document_is_cut_where_its_subject_changes(join):
    model = fit([join(BOOK)])
    assert not model.has_plan_
    assert plain(model.labels_) == plain(model.predict([join(BOOK)])) == [TOPICS]
    assert [name[:2] for name in model.names_] == ["s0", "s1", "s2"]


@pytest.mark.compiled
@pytest.mark.parametrize("lengths", [[4, 4], [8] * 6, [5, 40, 7], [300, 200, 400], [6] * 300])
@pytest.mark.parametrize(("n_words", "noise"), [(8, 0.0), (15, 0.5), (40, 0.7)])
def test_subjects_of_any_number_and_length_are_found(request, lengths, n_words, noise):
    if len(lengths) == 300 and noise == 0.7:
        reason = "of very many short subjects in mostly common words, one in eight is missed"
        request.applymarker(pytest.mark.xfail(reason=reason, strict=True))
    seeds, truth = range(1 + 100 // sum(lengths)), np.arange(len(lengths)).repeat(lengths)
    found = [fit([subjects(lengths, 0, n_words, noise, seed)]).labels_[0] for seed in seeds]
    assert pk([truth] * len(found), found) < 0.06


@pytest.mark.compiled
@pytest.mark.parametrize(("n_units", "n_words"), [(6, 10), (30, 10), (30, 60), (400, 15)])
def test_a_text_of_one_subject_stays_whole(n_units, n_words):
    texts = [subjects([n_units], 0, n_words, seed=seed) for seed in range(10)]
    assert sum(fit([text]).n_components_ == 1 for text in texts) >= 9


@pytest.mark.parametrize(
    ("first", "size", "stop"), [(0x4E00, 900, "。"), (0x0E01, 30, " "), (0x0430, 30, ". ")]
)
def test_any_script_is_cut_and_named(first, size, stop):
    rng, space = np.random.default_rng(0), " " * (stop == ". ")
    words = [
        ["".join(map(chr, first + rng.integers(size, size=4))) for _ in range(8)] for _ in "abc"
    ]
    units = [space.join(rng.choice(words[topic], 6)) + stop for topic in TOPICS]
    model = fit([units])
    assert plain(model.labels_) == [TOPICS]
    for name, own in zip(model.names_, words):
        assert any(word in name.lower() for word in own)


def test_headings_start_segments_and_name_them():
    text = "\n\n".join(["# Rivers", *BOOK[:6], "2. Hills", *BOOK[6:15], "Chapter III.", *BOOK[15:]])
    frame = fit([text]).to_frame([text])
    assert frame["start"].tolist() == [0, 7, 17]
    assert frame["name"].tolist() == ["Rivers", "Hills", "Chapter III."]


@pytest.mark.parametrize("n_documents", [2, 3, pytest.param(30, marks=pytest.mark.compiled)])
def test_documents_with_no_plan_are_each_cut_as_if_alone(n_documents):
    documents = [subjects([5, 7, 6], 3 * n, seed=n) for n in range(n_documents)]
    model = fit([*documents, [], documents[0]] if n_documents > 2 else documents)
    assert not model.has_plan_
    assert model.n_components_ == len(set(model.names_)) == 3 * n_documents
    assert plain(model.predict(documents)) == plain(model.labels_[:n_documents])
    assert all(edges(labels) == [5, 12] for labels in model.labels_[:n_documents])


@pytest.mark.compiled
@pytest.mark.parametrize("n_documents", [2, 3, 12])
@pytest.mark.parametrize("dispersion", [0.0, 3.0])
def test_shared_sections_are_found_in_any_order(n_documents, dispersion):
    for seed in range(3):
        documents = make_documents(n_documents, dispersion=dispersion, random_state=seed).data
        assert fit(documents, n_iter=2).has_plan_


@pytest.mark.parametrize(
    "parameters", [{"n_components": 2}, {"keywords": {"a": ["t0w1"]}}, {"dispersion": [1.0]}]
)
def test_what_speaks_of_a_plan_gets_one(parameters):
    assert fit(keyword_documents([[0, 0, 1]]), n_iter=2, **parameters).has_plan_


def test_a_new_document_has_its_own_cuts_and_names(model):
    (labels,), frame = model.predict([OTHER]), model.to_frame([OTHER])
    assert edges(labels) == frame["start"].tolist()[1:] == [5, 10, 16, 21]
    assert labels.max() < len(model.names_)
    assert [name[:3] for name in frame["name"]] == ["s10", "s11", "s12", "s13", "s14"]
    (known,) = model.predict([subjects([5], 2, seed=1) + subjects([6], 0, seed=2)])
    assert known.tolist() == [2] * 5 + [0] * 6


def test_probabilities_show_where_a_boundary_is_in_doubt(model):
    document = [*BOOK[:6], "c0 c1 c2.", *BOOK[6:]]
    (table,), frame = model.predict_proba([document]), model.to_frame([document])
    assert table.shape == (21, 3)
    assert table.sum(axis=1) == pytest.approx(1)
    assert table[6].max() < 0.8 < table[[2, 11, 18]].max(axis=1).min()
    assert frame["probability"][0] == pytest.approx(table[: frame["stop"][0], 0].mean())


def test_a_text_scores_higher_than_its_shuffled_units(model):
    shuffled = list(np.random.default_rng(0).permutation(BOOK))
    ordered, disordered, empty = model.score_samples([BOOK, shuffled, []])
    assert disordered < ordered < empty == 0


def test_the_rest_of_the_interface(model):
    assert all(word.startswith("s1w") for word in model.top_words(3)[1])
    assert set(model.examples([BOOK], 2)[2]) < set(BOOK[15:])
    assert model.order([[BOOK[19], BOOK[0], BOOK[8]]])[0].tolist() == [1, 2, 0]
    assert model.deviations([BOOK])[0] == ([], [], 0.0)
    assert model.components_.sum(axis=1) == pytest.approx(1)
    shares = copy.copy(model).set_params(output="features").transform([BOOK])
    assert shares[0].tolist() == model.weights_.tolist() == [6 / 20, 9 / 20, 5 / 20]
    (units,), (topics,) = model.sample(1, length=30, random_state=0)
    for unit, topic in zip(units, topics, strict=True):
        assert all(word.startswith(("c", f"s{topic}")) for word in unit.split())


def test_documents_that_say_little(model):
    documents = [[], ["?"], ["a"], ["a", "b"], ["", *BOOK[:6], "", *BOOK[6:15]]]
    assert [edges(labels) for labels in model.predict(documents)] == [[], [], [], [], [8]]
    assert model.to_frame(documents)["sample"].tolist() == [1, 2, 3, 4, 4]
    assert np.isfinite(model.score_samples(documents)).all()
    assert [len(table) for table in model.predict_proba(documents)] == list(map(len, documents))


def test_counts_and_vectors_are_cut_too():
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(3, 20))[TOPICS] + rng.normal(size=(20, 20))
    shares = np.array([[8, 1, 1], [1, 8, 1], [1, 1, 8]])[TOPICS] / 10
    counts = CountVectorizer().fit_transform(BOOK), rng.multinomial(50, shares)
    for document in (vectors, *counts):
        model = fit([document])
        assert plain(model.labels_) == plain(model.predict([document])) == [TOPICS]
        assert model.to_frame([document])["name"].tolist() == ["topic 0", "topic 1", "topic 2"]
        assert model.sample(1, random_state=0)[0][0].shape == document.shape
    texts = [f"u{n} v{n}" for n in range(20)]
    model = fit([texts], embedder=lambda batch: vectors[list(map(texts.index, batch))])
    assert plain(model.labels_) == [TOPICS]


def test_a_second_fit_starts_again_and_keeps_no_draws(model):
    again = clone(model).set_params(warm_start=True).fit([OTHER]).fit([BOOK])
    assert plain(again.labels_) == [TOPICS]
    with pytest.warns(ParameterWarning, match="no chain ran"):
        fit([BOOK], keep_draws=True)


def test_it_is_stored_whole(model):
    io = pytest.importorskip("skops.io")
    saved = io.dumps(model)
    unknown = io.get_untrusted_types(data=saved)
    assert unknown == [f"{type(model).__module__}.MallowsTopicSegmenter"]
    for loaded in (pickle.loads(pickle.dumps(model)), io.loads(saved, trusted=unknown)):
        assert loaded.to_frame([BOOK, OTHER]).equals(model.to_frame([BOOK, OTHER]))


@pytest.mark.parametrize("part", range(3))
@pytest.mark.parametrize("damage", [lambda array: array[1:], lambda array: -array])
def test_a_damaged_model_is_refused(model, part, damage):
    state = copy.deepcopy(model.__getstate__())
    state["_contents_"][part] = damage(state["_contents_"][part])
    with pytest.raises(ValueError, match="is damaged"):
        object.__new__(type(model)).__setstate__(state)
