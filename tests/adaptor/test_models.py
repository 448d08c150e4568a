"""Models that are only grammars: each recovers the structure that it is meant for."""

import itertools
import re
from collections import Counter

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from skstruct import AdaptorGrammarSegmenter, Grammar
from skstruct.datasets import make_utterances
from skstruct.metrics import token_f

pytestmark = pytest.mark.compiled

MORPHOLOGY = """
    Word -> Stem Suffix?
    @Stem -> StemLetter+
    @Suffix -> SuffixLetter+
    StemLetter -> .
    SuffixLetter -> .
"""
PHRASES = "Sentence -> Phrase+\n@Phrase -> .+"


def fit(grammar, X, n_iter=200, **parameters):
    return AdaptorGrammarSegmenter(grammar, n_iter=n_iter, random_state=0, **parameters).fit(X)


def draw_sentences(units, n_sentences, length=4):
    """Draw lists of `units`, each independent of the others."""
    choices = np.random.default_rng(0).integers(len(units), size=(n_sentences, length))
    return [[units[choice] for choice in row] for row in choices]


def spell(sentences):
    return ["".join(words) for words in sentences]


def test_the_unigram_grammar_finds_independent_words():
    X, words = make_utterances(500, random_state=0, return_X_y=True)
    assert token_f(words, fit("unigram", X).labels_) > 0.95


def test_collocations_keep_apart_the_words_that_the_unigram_grammar_joins():
    lexicon = make_utterances(1, n_words=30, random_state=0).lexicon
    pairs = draw_sentences(lexicon, 120, length=2)
    words = [list(itertools.chain(*sentence)) for sentence in draw_sentences(pairs, 1500, 3)]
    with_collocations = token_f(words, fit("collocation", spell(words)).labels_)
    assert with_collocations > 0.9
    assert with_collocations > token_f(words, fit("unigram", spell(words)).labels_) + 0.1


def test_syllables_split_new_words_where_the_learnt_onsets_and_codas_allow():
    rhymes = [*"aeiou", "ata", "ilo", "uke", "eni"]
    parts = itertools.product(["st", "pl", "kr", "b"], rhymes, ["nd", "mf", "g", "x"])
    lexicon = np.random.default_rng(0).permutation(spell(parts)).tolist()
    known, new = draw_sentences(lexicon[:60], 200, 5), draw_sentences(lexicon[60:], 100, 5)
    without = fit("collocation", spell(known))
    model = fit(Grammar.syllables("aeiou", levels=1), spell(known))
    assert token_f(known, model.labels_) > 0.95
    assert token_f(new, model.predict(spell(new))) > 0.9 > token_f(new, without.predict(spell(new)))


def test_function_words_are_told_from_the_others():
    rng, places = np.random.default_rng(0), ["bfgklprst", "aeiou", "bfgklprst", "aeiou", "nxgt"]
    content = ["".join(rng.choice(list(letters)) for letters in places) for _ in range(40)]
    phrases = draw_sentences(list(itertools.product(["da", "mi", "zu"], content)), 300, length=2)
    words = [list(itertools.chain(*sentence)) for sentence in phrases]
    model = fit(Grammar.syllables("aeiou", 1, function_words=True), spell(words), n_iter=100)
    assert token_f(words, model.labels_) > 0.95
    assert set(list(model.lexicon_["Function1"])[:3]) == {"da", "mi", "zu"}


@pytest.mark.slow
def test_english_endings_are_not_cut_into_letters(corpus):
    counts = Counter(re.findall("[a-z]+", corpus("alice").data[0]))
    model = AdaptorGrammarSegmenter(random_state=0).fit([*counts], sample_weight=counts.values())
    for ending in ("ly", "ed", "ing"):
        splits = [found for word, found in zip(counts, model.labels_) if word.endswith(ending)]
        lasts = [found[-1] for found in splits]
        # In so short a list, many of these words are left whole.
        assert lasts.count(ending) > 0.4 * len(lasts)
        assert sum(found[-len(ending) :] == [*ending] for found in splits) < 0.02 * len(splits)


def test_stems_and_suffixes():
    stems = make_utterances(1, n_words=60, random_state=0).lexicon
    words = [[stem, *suffix] for stem in stems for suffix in ([], ["s"], ["ed"], ["ing"])]
    model = fit(MORPHOLOGY, spell(words), unit=("Stem", "Suffix"), temperature=5)
    assert token_f(words, model.labels_) > 0.95
    assert set(list(model.lexicon_["Suffix"])[:3]) == {"s", "ed", "ing"}
    assert model.predict(["blorping"])[0] == ["blorp", "ing"]


def test_phrases_over_words():
    units = ["New York", "ice cream", "as soon as", "in", "spite", "we", "ate", "as", "left", ","]
    sentences = draw_sentences(units, 300, length=6)
    model = fit(PHRASES, list(map(" ".join, sentences)), unit="Phrase", analyzer="word")
    assert token_f(sentences, model.labels_) > 0.95


def topical_documents(topics, share):
    """Draw 40 documents that each mix two of `topics`; give their units and true topics."""
    rng = np.random.default_rng(0)
    pairs = (rng.permutation(len(topics))[:2] for _ in range(40))
    labels = [rng.choice(pair, 30, p=[share, 1 - share]) for pair in pairs]
    return [[str(rng.choice(topics[topic])) for topic in row] for row in labels], labels


def test_latent_dirichlet_allocation():
    documents, labels = topical_documents([[f"{t}{word}" for word in range(8)] for t in "abc"], 0.8)
    X = Grammar.mark_documents(documents)
    topics = ("Topic_0", "Topic_1", "Topic_2")
    model = fit(Grammar.topics(3, len(X)), X, unit=topics)
    found = [node.label for tree in model.parse(X) for node in tree.subtrees(*topics)]
    assert adjusted_rand_score(np.concatenate(labels), found) > 0.95


def test_topical_collocations_tell_phrases_and_topics_apart_though_words_are_shared():
    documents, labels = topical_documents(
        [
            ["white house", "tax cut", "vote", "senate", "house speaker"],
            ["white wine", "cold cut", "salt", "oven", "olive oil"],
        ],
        share=0.9,
    )
    X = Grammar.mark_documents(map(" ".join, documents))
    grammar = Grammar.topics(2, len(X), collocations=True)
    model = fit(grammar, X, unit=grammar.adapted, analyzer="word", n_chains=8)
    assert token_f(documents, [segments[1:] for segments in model.labels_]) > 0.95
    phrases = [node for tree in model.parse(X) for node in tree.subtrees(*grammar.adapted)]
    found = [node.label for node in phrases for _ in node.leaves()]
    lengths = [len(unit.split()) for unit in itertools.chain(*documents)]
    assert adjusted_rand_score(np.repeat(np.concatenate(labels), lengths), found) > 0.9


def test_segments_from_several_nonterminals():
    grammar = """
        Sentence -> Phrase+
        Phrase -> Function Content
        @Function -> .+
        @Content -> .+
    """
    function, content = ["the", "a", "my", "this"], make_utterances(1, random_state=0).lexicon
    phrases = draw_sentences(list(itertools.product(function, content)), 300, length=2)
    words = [list(itertools.chain(*sentence)) for sentence in phrases]
    model = fit(grammar, spell(words), unit=("Function", "Content"))
    assert token_f(words, model.labels_) > 0.95
    assert set(list(model.lexicon_["Function"])[:4]) == set(function)


@pytest.mark.slow
def test_english_suffixes_from_a_word_list(corpus):
    words = sorted(set(re.findall("[a-z]{3,}", corpus("alice").data[0])))
    model = fit(MORPHOLOGY, words, n_iter=500, unit=("Stem", "Suffix"), temperature=5)
    suffixes = list(model.lexicon_["Suffix"])
    assert set(suffixes[:2]) == {"ed", "ing"}
    assert {"s", "ly", "es"} <= set(suffixes[:15])


@pytest.mark.slow
def test_names_of_several_words_in_a_novel(corpus):
    clauses = re.split("[,.?]", corpus("alice").data[0].replace("'", " "))
    phrases = fit(PHRASES, clauses, unit="Phrase", analyzer="word").lexicon_["Phrase"]
    frequent = " | ".join(phrase for phrase, count in phrases.items() if count >= 10)
    assert all(name in frequent for name in ("mock turtle", "march hare", "white rabbit"))
