"""Grammar as a value, its builders, and the `grammar` parameter."""

import copy
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import skops.io
from sklearn.base import clone

from skstruct import Grammar
from skstruct._adaptor._grammar.rules import expand
from tests.adaptor.helpers import model

TEXT = "Sentence -> Word+\n@Word(discount=0.25) -> . - '(' [0.5] | Word \"'\""


@pytest.mark.parametrize(
    "duplicate",
    [
        lambda grammar: Grammar.from_string(str(grammar)),
        lambda grammar: eval(repr(grammar)),
        lambda grammar: pickle.loads(pickle.dumps(grammar)),
        lambda grammar: skops.io.loads(skops.io.dumps(grammar), trusted=[Grammar]),
        copy.copy,
        copy.deepcopy,
        clone,
    ],
    ids=["str", "repr", "pickle", "skops", "copy", "deepcopy", "clone"],
)
def test_round_trip(duplicate):
    grammar = Grammar(TEXT)
    other = duplicate(grammar)
    assert other == grammar
    assert hash(other) == hash(grammar)
    assert expand(other, "ab").rules == expand(grammar, "ab").rules


def test_only_the_text_is_stored():
    assert Grammar(TEXT).__getstate__() == {"text": TEXT}


@pytest.mark.parametrize(
    ("old", "new"), [("0.25", "0.5"), ("[0.5]", "[2]"), ("Word+", "Word"), ("'('", "')'")]
)
def test_any_change_to_the_model_makes_another_grammar(old, new):
    assert Grammar(TEXT.replace(old, new)) != Grammar(TEXT)


def test_a_grammar_does_not_equal_its_text():
    assert Grammar(TEXT) != TEXT


def test_immutable():
    grammar = Grammar(TEXT)
    with pytest.raises(AttributeError, match="immutable"):
        grammar.start = "Word"
    with pytest.raises(AttributeError, match="immutable"):
        del grammar._text


def test_names():
    grammar = Grammar(TEXT)
    assert grammar.nonterminals == ("Sentence", "Word")
    assert grammar.adapted == ("Word",)


def test_collocation_levels_nest():
    assert Grammar.collocations(levels=np.int64(2)) == Grammar(
        """
        Sentence -> Colloc2+
        @Colloc2 -> Colloc1+
        @Colloc1 -> Word+
        @Word -> Symbol+
        Symbol -> .
        """
    )
    assert Grammar.collocations(levels=0) == Grammar.unigram()


def test_syllables_adapt_three_levels_and_each_part_of_a_syllable():
    assert set(Grammar.syllables("a").adapted) == {
        *("Colloc3", "Colloc2", "Colloc1", "Word"),
        *("OnsetI", "Onset", "Nucleus", "Coda", "CodaF"),
    }


def test_each_level_has_function_words_of_its_own():
    grammar = Grammar.syllables("a", levels=2, function_words=True)
    assert grammar.units == ("Word", "Function1", "Function2")
    assert "@Colloc2 -> Function2s? Colloc1+" in str(grammar)
    assert "@Colloc1 -> Function1s? Word+" in str(grammar)
    with pytest.raises(ValueError, match="levels must be an int from 1"):
        Grammar.syllables("a", levels=0, function_words=True)


@pytest.mark.parametrize(
    "vowels", ["(a'#", "# ( ' a", ["a", "a", "'", "#", "("], set("a'#("), np.array(list("a'#("))]
)
def test_vowels_may_come_in_any_form_and_order(vowels):
    assert str(Grammar.syllables(vowels)).endswith("""Vowel -> '#' | "'" | '(' | 'a'""")


def test_markers_are_no_topics_words():
    documents = Grammar.mark_documents([["a", "b"], ["b"]])
    symbols = sorted({symbol for document in documents for symbol in document})
    for collocations in (False, True):
        rules = expand(Grammar.topics(3, 2, collocations=collocations), symbols)
        assert len(rules.adapted) == 3 * collocations
        assert rules.terminals == symbols
        for members in rules.classes:
            assert [symbols[terminal] for terminal in members.terminals] == ["a", "b"]


def test_topic_priors_become_pseudo_counts():
    text = str(Grammar.topics(1, 1, topic_prior=np.float32(0.5), topic_word_prior=2))
    assert "Doc_0 -> Topic_0 [0.5]\nTopic_0 -> . - Marker [2]" in text


def test_documents_are_marked_by_position():
    documents = pd.Series(["x y", ("z",)], index=[7, 3])
    assert Grammar.mark_documents(documents) == ["_0 x y", ["_1", "z"]]


def test_a_marker_does_not_turn_a_byte_order_mark_into_a_word():
    assert Grammar.mark_documents(["\ufeffx"]) == ["_0 x"]


@pytest.mark.parametrize(
    ("documents", "message"),
    [
        ("a text", "not a single str"),
        (pd.DataFrame({"text": ["a"]}), "not a single DataFrame"),
        (["a", None], "Document 1 must be a text"),
        ([b"a"], "Document 0 must be a text"),
    ],
)
def test_what_cannot_be_marked_is_named(documents, message):
    with pytest.raises(TypeError, match=message):
        Grammar.mark_documents(documents)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Grammar.collocations(-1), "levels must be an int from 0 to 20"),
        (lambda: Grammar.collocations(10**9), "levels must be"),
        (lambda: Grammar.syllables("a", levels=1.5), "levels must be"),
        (lambda: Grammar.syllables(""), "vowels must be"),
        (lambda: Grammar.syllables([1, 2]), "vowels must be"),
        (lambda: Grammar.syllables(None), "vowels must be"),
        (lambda: Grammar.topics(0, 5), "n_topics must be"),
        (lambda: Grammar.topics(2, ["a text"]), "n_documents must be"),
        (lambda: Grammar.topics(2, 5, topic_prior=0), "topic_prior must be"),
        (lambda: Grammar.topics(2, 5, topic_word_prior="auto"), "topic_word_prior must be"),
        (lambda: Grammar.topics(1000, 100_000), "limit of 500,000 rules"),
    ],
)
def test_bad_arguments_of_builders_are_named(build, message):
    with pytest.raises(ValueError, match=message):
        build()


def test_presets_text_and_grammars_resolve():
    presets = {"unigram": Grammar.unigram(), "collocation": Grammar.collocations()}
    for given, expected in (presets | dict.fromkeys([TEXT, Grammar(TEXT)], Grammar(TEXT))).items():
        assert model(given, n_iter=2).fit(["a"]).grammar_ == expected


@pytest.mark.parametrize(
    ("value", "kind", "message"),
    [
        ("Collocations", ValueError, "Did you mean 'collocation'"),
        ("syllable", ValueError, r"Did you mean Grammar.syllables\(vowels\)"),
        ("", ValueError, "Grammar text has rules"),
        ("grammars/words.lt", ValueError, "For a file.*read_text"),
        (Path("words.lt"), TypeError, "For a file.*read_text"),
        (
            None,
            TypeError,
            "must be 'auto', 'unigram', 'collocation', 'text', 'morphemes', grammar text or",
        ),
        ("1 1 Word --> a", ValueError, "Grammar.from_pycfg"),
    ],
)
def test_other_values_get_advice(value, kind, message):
    with pytest.raises(kind, match=message):
        model(value).fit(["a"])
