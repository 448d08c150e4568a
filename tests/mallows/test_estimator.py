"""The interface of MallowsTopicSegmenter, and the cases that it must survive."""

import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numba.core.config import DISABLE_JIT
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer

from skstruct import MallowsTopicSegmenter
from tests.mallows.helpers import is_contiguous, keyword_documents, plain, unclamped_scores

TOPICS = [[0, 0, 1, 2], [0, 1, 1, 2], [0, 1, 2, 2], [0, 2], [0, 1, 2]]
DOCUMENTS = keyword_documents(TOPICS, unit_length=12)


def fit(documents=DOCUMENTS, n_components=3, **parameters):
    parameters = {"n_iter": 12, "random_state": 0} | parameters
    return MallowsTopicSegmenter(n_components, **parameters).fit(documents)


@pytest.fixture(scope="module")
def model():
    return fit()


def test_topics_are_numbered_in_their_usual_order(model):
    assert plain(model.labels_) == plain(model.predict(DOCUMENTS)) == TOPICS


def test_the_fitted_parameters_are_distributions(model):
    assert model.components_.shape == (3, len(model.vectorizer_.vocabulary_))
    np.testing.assert_allclose(model.components_.sum(axis=1), 1.0)
    np.testing.assert_allclose(model.weights_, np.array([7, 6, 7]) / 20, atol=0.02)
    assert model.dispersion_.shape == (2,)


def test_the_trace_has_each_resampled_hyperparameter(model):
    always = ["log_joint", "n_topics"]
    assert list(model.trace_) == [*always, "dispersion[0]", "dispersion[1]", "topic_word_prior"]
    other = fit(dispersion=[2, 1], topic_word_prior=0.1, topic_prior="auto")
    assert list(other.trace_) == [*always, "topic_prior"]
    assert other.dispersion_.tolist() == [2, 1]


def test_top_words_belong_to_their_topics(model):
    assert [[word[:2] for word in words] for words in model.top_words(2)] == [
        [name] * 2 for name in ("t0", "t1", "t2")
    ]


def test_features_are_topic_shares():
    model = fit(output="features")
    assert model.get_feature_names_out().tolist() == ["topic0", "topic1", "topic2"]
    features = model.transform([DOCUMENTS[0], []])
    assert features.tolist() == [[0.5, 0.25, 0.25], [0, 0, 0]]


def test_order_undoes_a_shuffle(model):
    first, second, third = DOCUMENTS[-1]
    orders = model.order([[third, first, second], ["unseen", "words"], []])
    assert plain(orders) == [[1, 2, 0], [0, 1], []]


def test_sampled_texts_are_read_back(model):
    documents, structures = model.sample(5, length=4, random_state=0)
    assert [len(document) for document in documents] == [4] * 5
    assert plain(model.predict(documents)) == plain(structures)


def test_sampled_lengths_are_those_of_the_training_data(model):
    assert {len(document) for document in model.sample(50, random_state=0)[0]} == {2, 3, 4}


@pytest.mark.parametrize("method", ["predict_proba", "segment", "order", "top_words"])
def test_methods_need_a_fit(method):
    with pytest.raises(NotFittedError):
        getattr(MallowsTopicSegmenter(), method)(3 if method == "top_words" else DOCUMENTS)


def test_more_topics_than_units():
    model = fit(n_components=9, n_iter=4)
    assert all(map(is_contiguous, model.predict(DOCUMENTS)))
    assert np.isfinite(model.score(DOCUMENTS[-2:]))


def test_one_topic():
    model = fit(n_components=1)
    assert not np.concatenate([*model.labels_, *model.predict(DOCUMENTS)]).any()
    counts = model.vectorizer_.transform(DOCUMENTS[0])
    expected = (counts @ np.log(model.components_.T)).sum()
    assert model.score_samples(DOCUMENTS[:1])[0] == pytest.approx(expected)
    assert model.score(DOCUMENTS) == pytest.approx(0, abs=1e-9)


def test_a_unit_with_no_known_word_takes_a_neighbours_topic(model):
    _, second, third = DOCUMENTS[-1]
    document = ["", "unseen", second, "?!", third, ""]
    assert model.predict([document])[0].tolist() == [1, 1, 1, 1, 2, 2]
    assert model.predict_proba([document])[0].argmax(axis=1).tolist() == [1, 1, 1, 1, 2, 2]
    assert model.score([document]) == model.score([[second, third]])


def test_a_training_unit_with_no_word_keeps_its_place():
    padded = [["--", *document, ""] for document in DOCUMENTS]
    assert plain(fit(padded).labels_) == [[z[0], *z, z[-1]] for z in TOPICS]


def test_a_document_with_no_known_word_gets_the_prior(model):
    documents = [["unseen", "words"], []]
    assert plain(model.predict(documents)) == [[model.weights_.argmax()] * 2, []]
    np.testing.assert_array_equal(model.predict_proba(documents)[0], [model.weights_] * 2)
    assert model.predict_proba(documents)[1].shape == (0, 3)
    assert model.score_samples(documents).tolist() == [0, 0]


def test_single_units_give_a_warning_that_names_split():
    with pytest.warns(UserWarning, match="split") as caught:
        fit([" ".join(document) for document in DOCUMENTS])
    assert caught[0].filename == __file__


def test_three_short_documents():
    texts = [
        "The cat was born.\n\nIt ate fish.",
        "A dog was born.\n\nIt ate meat.",
        "The bird was born.\n\nIt ate seeds.",
    ]
    # One shared word in each unit leaves the posterior nearly flat, so no one seed is sure to win.
    found = [plain(fit(texts, 2, n_iter=200, random_state=seed).labels_) for seed in range(10)]
    assert found.count([[0, 1]] * 3) >= 5


@pytest.mark.parametrize("vectorizer", [None, CountVectorizer(analyzer="char", ngram_range=(1, 2))])
def test_a_language_with_no_spaces(vectorizer):
    texts = [
        f"{city}历史悠久始建于古代。古代历史上{city}是都城。气候温暖夏季多雨。冬季气候寒冷少雨。"
        for city in ("北京", "南京", "西安", "洛阳")
    ]
    model = fit(texts, 2, vectorizer=vectorizer)
    assert model.split_ == "sentence"
    assert plain(model.labels_) == [[0, 0, 1, 1]] * 4
    assert np.isfinite(model.score(model.sample(2, random_state=0)[0]))


def test_a_vectorizer_with_no_names_gives_column_numbers():
    vectorizer = HashingVectorizer(n_features=512, alternate_sign=False, norm=None)
    model = fit(vectorizer=vectorizer)
    assert plain(model.labels_) == TOPICS
    assert model.top_words(1) == model.components_.argmax(axis=1)[:, None].tolist()


def test_a_warm_start_continues_the_same_chain():
    resumed = fit(n_iter=4, burn_in=2, warm_start=True).fit(DOCUMENTS)
    whole = fit(n_iter=8, burn_in=2)
    np.testing.assert_equal(resumed.trace_, whole.trace_)
    np.testing.assert_array_equal(resumed.components_, whole.components_)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("n_components", 0),
        ("n_components", 257),
        ("split", "word"),
        ("vectorizer", CountVectorizer),
        ("topic_prior", 0),
        ("topic_word_prior", np.inf),
        ("dispersion", -1),
        ("dispersion", np.nan),
        ("dispersion", [1.0]),
        ("dispersion", [1.0, -1.0]),
        ("dispersion", np.ones((2, 2))),
    ],
)
def test_a_bad_parameter_is_named(name, value):
    with pytest.raises(ValueError, match=f"{name} must"):
        fit(**{name: value})


@pytest.mark.compiled
def test_the_largest_number_of_topics():
    model = fit(n_components=256, n_iter=2)
    assert np.isfinite(model.score(DOCUMENTS[:1]))


WORDS = st.sampled_from(
    ["a", "the", "cat", "dog", "7", "é", "水", "हिन्दी", "🙂", ".", "\n", "\r\n\r\n"]
)
UNITS = st.lists(WORDS, max_size=6).map(" ".join) | st.text(max_size=8)
TEXTS = st.lists(st.lists(UNITS, max_size=6) | UNITS, min_size=1, max_size=4)
COUNTS = st.lists(st.sampled_from([0, 0, 1, 2, 1000, 10**7]), min_size=3, max_size=3)
MATRICES = st.lists(st.lists(COUNTS, max_size=5), min_size=1, max_size=4)
PRIORS = st.sampled_from(["auto", 1e-10, 0.5, 1e6])
DISPERSIONS = st.sampled_from([0.0, 5e-324, 1e-9, 1.0, 800.0, 1e12, 1e308, np.inf])


@st.composite
def cases(draw):
    n_topics = draw(st.sampled_from([1, 2, 3, 5] * 2 + ([] if DISABLE_JIT else [9, 14])))
    several = st.lists(DISPERSIONS, min_size=n_topics - 1, max_size=n_topics - 1)
    model = MallowsTopicSegmenter(
        n_topics,
        split=draw(st.sampled_from(["auto", "line", "sentence", str.split])),
        topic_prior=draw(PRIORS),
        topic_word_prior=draw(PRIORS),
        dispersion=draw(st.just("auto") | DISPERSIONS | several),
        n_iter=draw(st.sampled_from([1, 2, 9])),
        random_state=draw(st.integers(0, 9)),
    )
    corpora = draw(st.sampled_from([TEXTS, MATRICES]))
    stretch = draw(st.sampled_from([1, 1, 1 if DISABLE_JIT else 70]))
    return model, *([document * stretch for document in draw(corpora)] for _ in range(2))


@given(cases())
def test_any_corpus_gives_valid_results_or_a_clear_error(case):
    model, training, new = case
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.filterwarnings("ignore", "Every document is a single unit")
        try:
            model.fit(training)
        except ValueError as error:
            if not str(error).endswith(("none that is counted.", "limit is 2,000,000,000.")):
                raise
            return
        predicted, probabilities = model.predict(new), model.predict_proba(new)
        scores, orders = unclamped_scores(model, new), model.order(new)
    assert np.isfinite(model.trace_["log_joint"]).all()
    assert (np.isfinite(scores) & (scores < (1e-6 if model.n_components <= 8 else 0.5))).all()
    for labels in (*model.labels_, *predicted):
        assert is_contiguous(labels)
        assert set(labels) <= set(range(model.n_components))
    for labels, shares, order, segments in zip(
        predicted, probabilities, orders, model.segment(new)
    ):
        assert len(shares) == len(labels) == sum(s.stop - s.start for s in segments)
        assert sorted(order) == list(range(len(labels)))
        np.testing.assert_allclose(shares.sum(axis=1), 1.0)


@pytest.mark.compiled
@pytest.mark.filterwarnings("ignore:Every document is a single unit")
def test_the_beam_is_close_to_a_probability_of_one_and_is_cut_off_there():
    model = MallowsTopicSegmenter(20, n_iter=2, random_state=0).fit(["0"])
    documents = [["0"] * n for n in range(1, 9)]
    estimates = unclamped_scores(model, documents)
    assert np.abs(estimates).max() < 0.5
    np.testing.assert_array_equal(model.score_samples(documents), np.minimum(estimates, 0))


def test_each_draw_gives_a_document_with_no_words_its_own_commonest_topic():
    documents = [*keyword_documents([[0, 0, 0, 1], [1, 0, 0, 0]]), ["?"]]
    resumed = fit(documents, 2, n_iter=10, burn_in=2, keep_draws=True, warm_start=True)
    draws = resumed.fit(documents).draws_[0]
    assert len({draw[0][0] for draw in draws}) == 2
    assert [draw[2][0] for draw in draws] == [draw[0][0] for draw in draws]
    whole = fit(documents, 2, n_iter=20, burn_in=2, keep_draws=True)
    assert list(map(plain, draws)) == list(map(plain, whole.draws_[0]))
