"""Doing what an error or a warning says cures it."""

import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

from skstruct import MallowsTopicSegmenter
from tests.mallows.helpers import keyword_documents
from tests.stored.make import count_vowels

pytestmark = pytest.mark.filterwarnings("error")

UNITS = keyword_documents([[0, 0, 1, 1]] * 6)
TEXTS = ["\n\n".join(units) for units in UNITS]
_counter = CountVectorizer().fit(TEXTS)
COUNTS = [_counter.transform(units).toarray() for units in UNITS]
FRAMES = [pd.DataFrame(counts, columns=_counter.get_feature_names_out()) for counts in COUNTS]
SHORT_FRAMES = [frame.loc[:, frame.any()] for frame in FRAMES]
VECTORS = [count_vowels(units) + np.arange(4)[:, None] / 3 for units in UNITS]
WIDE = np.random.default_rng(0).normal(size=(4, 9000))
PAIRS = [[(word, n) for word, n in enumerate(counts.sum(axis=0)) if n] for counts in COUNTS]
KEYWORDS = {"first": ["t0w1"]}


def fit(X, known=None, **parameters):
    return MallowsTopicSegmenter(2, n_iter=2, random_state=0, **parameters).fit(X, known=known)


def known(*documents):
    return [*map(list, documents), *[None] * (len(UNITS) - len(documents))]


def with_names(names):
    return fit([["a b"] * 300], [names])


# The advice, what brings it about, and each way to follow it.
ADVICE = {
    "Pass vectors, or set embedder": (
        lambda: fit(VECTORS).predict(UNITS),
        lambda: fit(VECTORS).predict(VECTORS),
        lambda: fit(VECTORS).set_params(embedder=count_vowels).predict(UNITS),
    ),
    "Set embedder=None": (lambda: fit(COUNTS, embedder=count_vowels), lambda: fit(COUNTS)),
    "None to the rare ones": (
        lambda: with_names([f"name {n}" for n in range(300)]),
        lambda: with_names(["name 0", "name 1", *[None] * 298]),
    ),
    "one entry per topic but the last, so 1": (
        lambda: fit(UNITS, dispersion=[1.0, 1.0]),
        lambda: fit(UNITS, dispersion=[1.0]),
    ),
    "Choose another split, or pass each document as a list": (
        lambda: fit(["\n".join(units) for units in UNITS], split="paragraph"),
        lambda: fit(["\n".join(units) for units in UNITS], split="line"),
        lambda: fit(UNITS, split="paragraph"),
    ),
    "pass the texts, or for each document a matrix": (
        lambda: fit(PAIRS),
        lambda: fit(TEXTS),
        lambda: fit(COUNTS),
    ),
    "as with frame.reindex": (
        lambda: fit(SHORT_FRAMES),
        lambda: fit([f.reindex(columns=FRAMES[0].columns, fill_value=0) for f in SHORT_FRAMES]),
    ),
    "Pass each as one string": (
        lambda: fit([text.split() for text in TEXTS]),
        lambda: fit(TEXTS),
    ),
    "keywords needs texts, or DataFrames": (
        lambda: fit(COUNTS, keywords=KEYWORDS),
        lambda: fit(FRAMES, keywords=KEYWORDS),
        lambda: fit(COUNTS, known("aabb")),
    ),
    "Set digression='auto', or give each part its own name": (
        lambda: fit(UNITS, known("abba"), digression=0),
        lambda: fit(UNITS, known("abba"), digression="auto"),
        lambda: fit(UNITS, known("abbc"), digression=0),
    ),
    "Set dispersion='auto'": (
        lambda: fit(UNITS, known("aabb", "bbaa"), dispersion=np.inf),
        lambda: fit(UNITS, known("aabb", "bbaa"), dispersion="auto"),
    ),
    r"for one, pass \[document\]": (lambda: fit(COUNTS[0].tolist()), lambda: fit([COUNTS[0]])),
    "as with TruncatedSVD": (
        lambda: fit([WIDE]),
        lambda: fit([TruncatedSVD(3, random_state=0).fit_transform(WIDE)]),
    ),
    "as from a CountVectorizer": (
        lambda: fit(UNITS, vectorizer=TfidfVectorizer()),
        lambda: fit(UNITS, vectorizer=CountVectorizer()),
    ),
}


@pytest.mark.parametrize("advice", ADVICE)
def test_following_the_advice_cures_the_fault(advice):
    fault, *cures = ADVICE[advice]
    with pytest.raises((ValueError, TypeError, UserWarning), match=advice):
        fault()
    for cure in cures:
        cure()
