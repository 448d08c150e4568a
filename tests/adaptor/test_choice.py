"""`grammar="auto"` tells writing, lists of words and other symbols apart."""

import pickle
import re
import unicodedata
from collections import Counter

import numpy as np
import pytest

from skstruct import AdaptorGrammarSegmenter, Grammar
from skstruct.datasets import make_utterances

TEXT, MORPHEMES, COLLOCATION = Grammar.text(), Grammar.morphemes(), Grammar.collocations()
LATIN, CYRILLIC = "abcdefghiklmnoprstuvz", "абвгдежзиклмнопрстуфх"
THAI, IPA, HAN = (
    "กขคงจชดตทนบปผมยรลวสหอ",
    "pbtdkɡmnŋθðʃʒɪɛæʌɑɔʊə",
    "的一是不了人我在有他这中大来上国个到说们为",
)
SAMPA = "pbtdkmnNTDSZIE{VAOU@3"


def chosen(X, sample_weight=None, known=None, **parameters):
    model = AdaptorGrammarSegmenter(n_iter=1, burn_in=0, random_state=0, **parameters)
    return model.fit(X, sample_weight=sample_weight, known=known).grammar_


def utterances(alphabet, n_samples=200, mean_length=4, seed=0):
    return make_utterances(
        n_samples, n_words=150, mean_length=mean_length, alphabet=alphabet, random_state=seed
    ).data


def inflected(alphabet, n_words=200, seed=0):
    rng = np.random.default_rng(seed)

    def morphs(n_morphs, shortest, longest):
        sizes = rng.integers(shortest, longest + 1, n_morphs)
        return ["".join(rng.choice(list(alphabet), size)) for size in sizes]

    slots = ["", "", *morphs(3, 1, 3)], morphs(n_words // 3, 3, 6), ["", *morphs(8, 1, 4)]
    return sorted({"".join(map(rng.choice, slots)) for _ in range(n_words)})


def test_each_kind_gets_its_preset():
    assert chosen(["thedogran.", "acatsat."]) == TEXT
    assert chosen(inflected(LATIN, 80)) == MORPHEMES
    assert chosen(["D6bUk", "WAtsD&t"]) == COLLOCATION


@pytest.mark.compiled
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("size", [200, 1000])
@pytest.mark.parametrize("alphabet", [LATIN, CYRILLIC, THAI, IPA])
def test_words_are_told_from_strings_of_words_of_the_same_length(alphabet, size, seed):
    words = inflected(alphabet, size, seed)
    assert chosen(words) == chosen(words, np.arange(len(words)) + 1) == MORPHEMES
    expected = COLLOCATION if alphabet == IPA else TEXT
    assert chosen(utterances(alphabet, size, 2, seed)) == expected


@pytest.mark.compiled
@pytest.mark.parametrize(
    ("X", "options", "expected"),
    [
        (utterances(HAN), {}, TEXT),
        (inflected(HAN), {}, TEXT),
        ([f"#{tag}2024" for tag in utterances(LATIN, mean_length=3)], {}, TEXT),
        ([f"#{tag}" for tag in utterances(LATIN, mean_length=2)], {}, TEXT),
        (["_".join(pair) for pair in zip(utterances(LATIN), inflected(LATIN))], {}, TEXT),
        ([" ".join(inflected(LATIN, 9, seed)) for seed in range(99)], {}, TEXT),
        (utterances(SAMPA), {}, COLLOCATION),
        (utterances(IPA), {}, COLLOCATION),
        (utterances(f"{LATIN}əɛɔ"), {}, TEXT),
        (utterances("0123456789"), {}, COLLOCATION),
        (utterances("😀😎🐶🐱🍎🍋🚗🚲"), {}, COLLOCATION),
        ([[letter * 2 for letter in text] for text in utterances(LATIN)], {}, COLLOCATION),
        ([[*map(ord, text)] for text in utterances(LATIN)], {}, COLLOCATION),
        (["new york is big", "in new york"], {"analyzer": "word"}, COLLOCATION),
        ([[*word] for word in inflected(LATIN)], {}, MORPHEMES),
        ([" ".join(word) for word in inflected(LATIN)], {"whitespace": "drop"}, MORPHEMES),
        ([f"{word}\r\n" for word in inflected(LATIN)] * 2, {}, MORPHEMES),
        ([unicodedata.normalize("NFD", w) for w in inflected("áéíóúčřšžklmn")], {}, MORPHEMES),
    ],
)
def test_other_scripts_and_forms(X, options, expected):
    assert chosen(X, **options) == expected


def test_samples_of_weight_zero_have_no_say():
    assert chosen(["thedog", "D6bUk&3"], [1, 0]) == TEXT


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"lexicon": {"Suffix": ["s"]}}, MORPHEMES),
        ({"unit": ("Stem", "Suffix")}, MORPHEMES),
        ({"known": iter([[("Stem", "dog"), ("Suffix", "s")], None])}, MORPHEMES),
        ({"discount": {"Colloc": 0.1}, "lexicon": ["dog"]}, TEXT),
    ],
)
def test_the_preset_has_the_nonterminals_that_are_named(options, expected):
    assert chosen(["dogs", "cats"], **options) == expected


def test_the_choice_is_stored_and_a_warm_start_keeps_it():
    X = ["D6bUk", "WAtsD&t"]
    model = AdaptorGrammarSegmenter(n_iter=2, warm_start=True, random_state=0).fit(X)
    model = pickle.loads(pickle.dumps(model)).fit(X)
    assert (model.grammar, model.grammar_, model.n_iter_) == ("auto", COLLOCATION, 4)


@pytest.mark.slow
def test_real_corpora(corpus):
    english = corpus("ud_english").data
    counts = Counter(re.findall("[a-z]+", corpus("alice").data[0]))
    assert chosen(corpus("brent").data) == COLLOCATION
    assert chosen(corpus("ud_chinese").data) == chosen([*map("".join, english)]) == TEXT
    assert chosen(["".join(words[:3]) for words in english]) == TEXT
    assert chosen([*counts]) == chosen([*counts], [*counts.values()]) == MORPHEMES
