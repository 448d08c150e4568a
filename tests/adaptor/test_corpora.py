"""Floors on real corpora, which give no warning."""

import pytest

from skstruct import AdaptorGrammarSegmenter
from skstruct.metrics import token_f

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
