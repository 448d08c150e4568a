import pytest
from sklearn.feature_extraction.text import CountVectorizer

from skstruct._mallows._text.words import fit_counts


def vocabulary(documents):
    return set(fit_counts(None, documents)[0].vocabulary_)


def test_function_words_stay_since_they_tell_the_role_of_a_unit():
    assert vocabulary([["however the cat", "we sat"]]) == {"however", "the", "cat", "we", "sat"}


def test_rare_words_go_unless_they_are_most_of_the_corpus():
    assert vocabulary([["cat dog", f"cat w{n}"] for n in range(40)]) == {"cat", "dog"}
    assert len(vocabulary([[f"v{n}", f"cat w{n}"] for n in range(40)])) == 81


def test_prose_loses_its_function_words_in_any_language_but_not_its_keywords():
    documents = [
        [f"der der {'klima' if unit < 40 else 'stadt'} w{n}x{unit}" for unit in range(120)]
        for n in range(9)
    ]
    vectorizer, _ = fit_counts(None, documents)
    assert vectorizer.binary
    assert {"der", "klima", "stadt"} & set(vectorizer.vocabulary_) == {"klima", "stadt"}


def test_prose_loses_the_words_that_name_the_subject_of_some_documents():
    documents = [
        [f"{'start' if unit < 20 else 'end'} subject{n % 4} w{n}x{unit}" for unit in range(30)]
        for n in range(40)
    ]
    assert {"start", "end", "subject0"} & vocabulary(documents) == {"start", "end"}


@pytest.mark.parametrize("other", ["", "\u4e00b"])
def test_words_are_counted_as_the_fitted_vectorizer_counts_them(other):
    texts = ["A".join(map(chr, range(128))), "b_1 B-b 2.5", "", f"Caf\xe9\u2014b caf\xe9 {other}"]
    vectorizer, counts = fit_counts(None, [texts])
    peer = CountVectorizer(token_pattern=vectorizer.token_pattern)
    assert counts.toarray().tolist() == peer.fit_transform(texts).toarray().tolist()
    assert vectorizer.vocabulary_ == peer.vocabulary_


def test_a_turkish_capital_stays_in_its_word():
    assert {len(word) for word in vocabulary([["İzmir"]])} == {len("İzmir".lower())}
    vectorizer, _ = fit_counts(None, [["plain ascii"]])
    assert vectorizer.build_analyzer()("İzmir") == ["İzmir".lower()]


def test_words_keep_their_combining_marks_in_one_spelling():
    words = vocabulary([["हिन्दी भाषा", "cafe\u0301 caf\u00e9 水火"]])
    assert words == {"हिन्दी", "भाषा", "caf\u00e9", "水", "火"}
