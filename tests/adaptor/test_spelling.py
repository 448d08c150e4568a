"""Real writing: Unicode forms and classes, graphemes, the presets, and `segment`."""

import functools
import pickle
import unicodedata
import warnings

import numpy as np
import pytest
import sklearn
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from skstruct import AdaptorGrammarSegmenter, Grammar
from tests.adaptor.helpers import TEXTS, model

FRENCH = ["l'été", "cetété", "l'élève", "cetélève", "àcôté", "한국어", "Việt"]
decompose = functools.partial(unicodedata.normalize, "NFD")


@pytest.fixture(scope="module")
def text_model():
    return model("text").fit(["the dog, 3.5", "don't", "中文。"])


@pytest.mark.parametrize("analyzer", ["char", "grapheme", "word"])
def test_decomposed_text_gives_the_same_words_in_its_own_spelling(analyzer):
    other = [*map(decompose, FRENCH)]
    first, second = (model(analyzer=analyzer, output="features").fit(X) for X in (FRENCH, other))
    assert first.lexicon_ == second.lexicon_
    assert second.labels_.tolist() == [[*map(decompose, words)] for words in first.labels_]
    expected = [[*map(decompose, words)] for words in first.predict(FRENCH)]
    assert first.predict(other).tolist() == expected
    assert first.score(other) == first.score(FRENCH)
    assert (first.transform(other) != second.transform(FRENCH)).nnz == 0


def test_marks_in_either_order_and_letters_that_composing_takes_apart():
    X = ["e\u0323\u0301x", "\u0915\u093c\u0932"]
    other, fitted = ["e\u0301\u0323x", "\u0958\u0932"], model().fit(X)
    assert fitted.score(other) == fitted.score(X)
    assert ["".join(words) for words in fitted.predict(other)] == other


def test_a_grammar_that_names_an_accent_gets_it_apart():
    fitted = model("S -> Word+\nWord -> 'e' | '\\u0301'").fit(["e\u0301e"])
    assert fitted.labels_[0] == ["e", "\u0301", "e"]


def test_graphemes_are_never_cut():
    family, X = "👩\u200d👩\u200d👧", ["किताबें", "ẹ́kọ́"]
    fitted = model("S -> Word+\nWord -> .", analyzer="grapheme").fit([*X, family * 2])
    assert fitted.labels_.tolist() == [["कि", "ता", "बें"], ["ẹ́", "k", "ọ́"], [family] * 2]
    samples, segments = model(analyzer="grapheme").fit(X).sample(3, random_state=0)
    assert samples.tolist() == ["".join(parts) for parts in segments]


def test_separator_joins_symbols_of_several_letters():
    fitted = model("S -> Word\nWord -> .+", separator="").fit([["k", "i", "ng"]])
    assert fitted.labels_[0] == fitted.predict([["k", "i", "ng"]])[0] == ["king"]
    fitted = model(separator=".").fit([["k", "i", "ng"]], known=[["k", "i.ng"]])
    assert fitted.lexicon_["Word"] == {"k": 1, "i.ng": 1}


def test_a_space_that_the_grammar_names_is_a_symbol():
    grammar = Grammar.from_pycfg("1 1 S --> Word \u3000 Word\nWord --> a")
    assert model(grammar).fit([["a", "\u3000", "a"]]).labels_[0] == ["a", "\u3000", "a"]


def test_unseen_symbols_keep_to_their_classes():
    grammar = r"""
        %unit Letters Digits Other
        S -> Item+
        Item -> Letters | Digits | Other
        @Letters -> Letter+
        Digits -> \p{Nd}+
        Letter -> \p{L} - \p{Han} - 'q'
        Other -> . - Letter - \p{Nd}
    """
    fitted = pickle.loads(pickle.dumps(model(grammar).fit(["a1", "b!"])))
    assert Grammar(str(fitted.grammar_)) == Grammar(grammar)
    labels = [segment.label for segment in fitted.segment(["ж7中a?q٣"])[0]]
    assert labels == ["Letters", "Digits", "Other", "Letters", "Other", "Other", "Digits"]


def test_each_class_has_one_share_for_all_its_unseen_symbols():
    fitted = model(r"Word -> \p{L} | \P{L} [3]").fit(["a", "a", "1"])
    shares = np.exp(fitted.score_samples(["a", "1", "z", "9"])) * [1, 1, 0x110000, 0x110000]
    assert shares * 11 == pytest.approx([3, 4, 1, 3])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (r"S -> \p{Hann}", r"line 1 .*Hann} is not a Unicode class"),
        (r"S -> \p{a|b}", "is not a Unicode class"),
        (r"S -> \p{inf}", "is not a Unicode class"),
        ("%unit Word\nS -> .", "line 1 .*%unit names 'Word', which has no rules"),
        ("%unit\nS -> .", "expected a nonterminal after %unit"),
    ],
)
def test_bad_class_or_directive_is_named(text, message):
    with pytest.raises(ValueError, match=message):
        Grammar(text)


@given(st.lists(st.text(max_size=8), min_size=1, max_size=3))
def test_text_derives_anything_and_segments_say_where_they_are(text_model, X):
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "The grammar cannot derive")
        warnings.filterwarnings("ignore", "No symbol of X")
        found, predicted = text_model.segment(X), text_model.predict(X)
    for sample, segments, words in zip(X, found, predicted):
        assert [sample[start:stop] for _, start, stop, _ in segments] == words
        assert [segment.text for segment in segments] == words
        assert {segment.label for segment in segments} <= set(text_model.names_)


def test_text_sets_numbers_and_punctuation_apart(text_model):
    segments = text_model.segment(["dog,1,024.75!"])[0]
    assert [(segment.label, segment.text) for segment in segments[-3:]] == [
        ("Punctuation", ","),
        ("Number", "1,024.75"),
        ("Punctuation", "!"),
    ]


@pytest.mark.parametrize(
    ("sample", "options", "places"),
    [
        ("\ufeffto  be!", {"analyzer": "word"}, [(1, 7), (7, 8)]),
        (["to", "be", "!"], {}, [(0, 2), (2, 3)]),
        ("to-be-!", {"analyzer": lambda text: text.split("-")}, [(0, 2), (2, 3)]),
        ("a e\u0301!", {"whitespace": "drop"}, [(0, 4), (4, 5)]),
    ],
)
def test_places_index_the_sample(sample, options, places):
    first, last = model("S -> Word .\nWord -> . .", **options).fit([sample]).segment([sample])[0]
    assert [first[:3], last[:3]] == [("Word", *places[0]), (None, *places[1])]


def test_a_unit_over_the_whole_sentence_warns():
    grammar = "Word -> Stem Suffix?\n@Stem -> .+\n@Suffix -> .+"
    for text in (grammar, f"S -> Word\n{grammar}"):
        with pytest.warns(UserWarning, match="unit Word covers each whole.*Stem, Suffix"):
            model(text).fit(TEXTS)
    assert model(f"%unit Stem Suffix\n{grammar}").fit(TEXTS).names_.tolist() == ["Stem", "Suffix"]


def test_pycfg_parameters_may_be_starting_values():
    text = "1 1 S --> Word\n1 1 S --> Word S\n1 0.25 7 Word --> a"
    grammar = Grammar.from_pycfg(text, resample=True)
    assert "@Word(initial_discount=0.25, initial_concentration=7)" in str(grammar)
    assert Grammar(str(grammar)) == grammar
    assert "discount[Word]" in model(grammar).fit(["aa"]).trace_
    assert "discount[Word]" not in model(Grammar.from_pycfg(text)).fit(["aa"]).trace_
    other = Grammar.from_pycfg(text.replace("0.25 7", "0.75 7"), resample=True)
    firsts = [model(g).fit(["aa"]).burn_in_trace_["discount[Word]"][0, 0] for g in (grammar, other)]
    assert firsts[0] != firsts[1]


def test_pycfg_terminal_may_be_spelt_like_a_parent():
    grammar = Grammar.from_pycfg("S --> Word Word\nWord --> a\nWord --> D\nD --> b b")
    assert model(grammar).fit(["Dbb"]).labels_[0] == ["D", "bb"]


def test_pycfg_template_names_its_undefined_nonterminal():
    grammar = Grammar.from_pycfg("1 1 S --> Word\n1 1 S --> Word S\nWord --> Phoneme")
    with pytest.raises(ValueError, match=r"reads 'Phoneme' as a terminal.*it is undefined"):
        model(grammar).fit([["aa", "b"]])


@pytest.mark.skipif("sparse_interface" not in sklearn.get_config(), reason="an older scikit-learn")
def test_features_follow_sparse_interface():
    fitted = model(output="features").fit(TEXTS)
    for name, kind in [("spmatrix", sparse.csr_matrix), ("sparray", sparse.csr_array)]:
        with sklearn.config_context(sparse_interface=name):
            assert type(fitted.transform(TEXTS)) is kind


@pytest.mark.compiled
def test_morphemes_finds_planted_affixes():
    rng = np.random.default_rng(0)
    stems = ["".join(rng.choice(list("bcfghklmoptuvz"), 5)) for _ in range(60)]
    words = [
        [*prefix, stem, *suffix]
        for stem in stems
        for prefix in ([], ["re"])
        for suffix in ([], ["s"], ["ing"], ["ed"])
        if rng.random() < 0.6
    ]
    fitted = AdaptorGrammarSegmenter("morphemes", n_iter=100, random_state=0)
    labels = fitted.fit_predict(["".join(word) for word in words])
    assert np.mean([found == word for found, word in zip(labels, words)]) > 0.9


def test_text_expects_kana_endings_and_runs_of_katakana():
    draws = model("text", n_iter=40, keep_draws=True).fit(["食べ", "コーヒーを"]).draws_[0]
    assert any(draw[0] == ["食べ"] for draw in draws)
    assert not any("ヒーを" in word for draw in draws for word in draw[1])


@pytest.mark.compiled
def test_text_keeps_times_dates_and_runs_of_a_sign_whole():
    X = ["wait...at08:30--ok", "no!!!on9/30.", "yes.", "so-so!"] * 5
    labels = model("text", n_iter=20).fit_predict(X)
    assert {"...", "08:30", "--", "!!!", "9/30"} <= {*labels[0], *labels[1]}


@pytest.mark.compiled
@pytest.mark.parametrize(("grammar", "expected"), [("text", 60), ("unigram", 500)])
def test_costly_presets_run_fewer_sweeps(grammar, expected):
    assert model(grammar, n_iter="auto").fit(["ab"]).n_iter_ == expected
