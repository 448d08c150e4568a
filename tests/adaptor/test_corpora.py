"""Floors on real corpora, which give no warning."""

import numpy as np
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
    model = AdaptorGrammarSegmenter(n_iter=100, random_state=0).fit(chinese.data)
    assert token_f(chinese.target, model.labels_) >= 0.61
    longest = np.argsort([len(sentence) for sentence in chinese.data])[-100:]
    assert model._acceptance_[longest].mean() >= 0.8
