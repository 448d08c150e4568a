"""Long sentences, large automata, and what is refused."""

import numpy as np
import pytest

from skstruct import AdaptorGrammarSegmenter
from skstruct._adaptor import _generate, _text
from skstruct._adaptor._engines import program
from skstruct.datasets import make_utterances
from skstruct.metrics import token_f


def fit(X, grammar="unigram", **parameters):
    return AdaptorGrammarSegmenter(grammar, **{"n_iter": 2, "random_state": 0} | parameters).fit(X)


@pytest.mark.compiled
@pytest.mark.parametrize("grammar", ["unigram", "collocation"])
def test_one_sentence_of_over_5000_symbols_is_segmented(grammar):
    words = [word for words in make_utterances(400, random_state=0).target for word in words]
    text = "".join(words)
    model = fit([text], grammar, n_iter=200)
    assert len(text) > 5000
    assert model.trace_["acceptance"].mean() > 0.7
    assert token_f([words], model.labels_) > 0.8
    assert token_f([words], model.predict([text])) > 0.8
    assert -2 * len(text) < model.score([text]) < 0


@pytest.mark.parametrize("length", [80, pytest.param(5000, marks=pytest.mark.compiled)])
@pytest.mark.parametrize(
    "grammar", ["unigram", "S -> Word+\n@Word -> . Word?", "@Word -> .+ | Part+\n@Part -> ."]
)
def test_one_symbol_repeated(grammar, length):
    model = fit(["a" * length], grammar, n_iter=4)
    assert "".join(model.labels_[0]) == "a" * length
    assert len(model.parse(["a" * length])[0].leaves()) == length
    assert np.isfinite(model.score(["a" * length, "b" * length]))


@pytest.mark.parametrize(
    ("grammar", "limit", "cause"),
    [
        ("unigram", 1_000_000, ""),
        ("@Word -> . Word?", 5_000, ""),
        ("@Word -> Word Word | .", 1_000, ", because it has centre embedding"),
    ],
)
def test_too_long_a_sentence_is_refused(grammar, limit, cause):
    X = ["ab", "ab " + "a" * (limit + 1)]
    message = f"Sample 1 has a sentence of {limit + 1:,} symbols.* at most {limit:,}{cause}"
    with pytest.raises(ValueError, match=message):
        fit(X, grammar)
    model = fit(["ab"], grammar)
    with pytest.raises(ValueError, match=message):
        model.predict(X)
    with pytest.raises(ValueError, match=f"length must be at most {limit:,}"):
        model.sample(length=limit + 1)


def test_exponential_automaton_gives_way_to_cky():
    levels = "\n".join(f"A{n} -> A{n + 1} | A{n + 1} 'x' A{n + 1} 'y'" for n in range(40))
    model = fit(["axay"], f"{levels}\nA40 -> 'a'", unit="A40")
    assert model.engine_ == "cky"
    assert model.labels_[0] == list("axay")


@pytest.mark.parametrize(("limit", "size"), [("MAX_CELLS", 400), ("MAX_HITS", 60)])
def test_too_large_a_chart_is_refused(limit, size, monkeypatch):
    model = fit(["a", "aa"] * 3)
    monkeypatch.setattr(program, limit, size)
    monkeypatch.setattr(program, "PRUNE_ABOVE", 0)
    monkeypatch.setattr(program, "TOKENS_PER_NODE", 0.1)
    for call in (model.predict, fit):
        with pytest.raises(ValueError, match="Sample 1 has a sentence of 99 symbols, but parsing"):
            call(["a", "a" * 99])


def test_too_large_a_corpus_is_refused(monkeypatch):
    monkeypatch.setattr(_text, "MAX_SYMBOLS", 3)
    with pytest.raises(ValueError, match="X has 4 symbols, and the limit is 3"):
        fit(["ab", "ab"])


def test_sampling_a_length_that_the_grammar_lacks():
    model = fit(["ab"], "S -> Word+\n@Word -> . .")
    assert [part.tolist() for part in model.sample(length=0)] == [[""], [[]]]
    with pytest.raises(ValueError, match="derives no sentence of length=3"):
        model.sample(length=3)


def test_sampling_a_grammar_that_never_ends(monkeypatch):
    monkeypatch.setattr(_generate, "MAX_RULE_USES", 50)
    model = fit(["ab"], "Word -> Word Word [1e9] | .")
    with pytest.raises(ValueError, match="Give length"):
        model.sample(random_state=0)
    assert len(model.sample(length=5, random_state=0)[0][0]) == 5


def test_sampling_avoids_a_class_with_no_seen_symbol():
    model = fit(["a"], "Word -> Vowel | Other [5]\nVowel -> 'a'\nOther -> . - Vowel")
    assert set(model.sample(20, random_state=0)[0]) == {"a"}
