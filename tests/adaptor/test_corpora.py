"""Floors on real corpora, which give no warning."""

import os
from pathlib import Path

import pytest

from skstruct import AdaptorGrammarSegmenter, Grammar
from skstruct.metrics import boundary_f, token_f

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("error::UserWarning")]


def test_brent(corpus):
    brent = corpus("brent")
    model = AdaptorGrammarSegmenter(n_iter=100, random_state=0).fit(brent.data[:9000])
    assert token_f(brent.target[:9000], model.labels_) >= 0.68
    assert token_f(brent.target[9000:], model.predict(brent.data[9000:])) >= 0.68


def test_chinese(corpus):
    chinese = corpus("ud_chinese")
    model = AdaptorGrammarSegmenter("collocation", n_iter=100, random_state=0).fit(chinese.data)
    assert token_f(chinese.target, model.labels_) >= 0.61
    assert model.trace_["acceptance"].mean() >= 0.8


def test_brent_with_function_words(corpus):
    brent = corpus("brent")
    grammar = Grammar.syllables(brent.vowels, function_words=True)
    labels = AdaptorGrammarSegmenter(grammar, n_iter=200, random_state=0).fit_predict(brent.data)
    assert token_f(brent.target, labels) >= 0.92


def test_the_words_of_a_long_list_lose_their_endings():
    path = Path(os.environ.get("SKSTRUCT_DATA", ""), "morphemes", "ces.word.train.tsv")
    if not (path.exists() or os.environ.get("CI")):
        pytest.skip("the Czech morphs are not in $SKSTRUCT_DATA")
    rows = [line.split("\t") for line in path.read_text(encoding="utf-8").splitlines()]
    morphs = [row[1].replace("@@", "").split() for row in rows]
    labels = AdaptorGrammarSegmenter(random_state=0).fit_predict(list(map("".join, morphs)))
    assert boundary_f(morphs, labels) >= 0.7
