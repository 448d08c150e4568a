"""Generated text, weights, lexicons and known segments, under the presets for real writing."""

import pickle
import unicodedata
import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.adaptor.helpers import model

pytestmark = pytest.mark.compiled

# Whole letters of several scripts and classes, none of which joins its neighbour.
LETTERS = [*"abAéệ'.,35%中文のカ한ก😀", "कि", "\u0958", "ọ́", "👩\u200d👧"]
words = st.lists(st.sampled_from(LETTERS), min_size=1, max_size=3).map("".join)
segmented = st.lists(st.lists(words, min_size=1, max_size=3), min_size=1, max_size=4)
weights = st.sampled_from([1, 1, 2, 7, 10**9])
grammars = st.sampled_from(["text", "morphemes", "collocation", "unigram"])
analyzers = st.sampled_from(["char", "grapheme"])


@st.composite
def jobs(draw):
    """Return the parameters of a model, and the arguments of its fit."""
    grammar, samples = draw(grammars), draw(segmented)
    owner = draw(st.sampled_from(["Stem", "Suffix"])) if grammar == "morphemes" else "Word"
    parameters = {
        "grammar": grammar,
        "analyzer": draw(analyzers),
        "lexicon": {owner: draw(st.dictionaries(words, weights, max_size=2))},
        "init": draw(st.sampled_from(["batch", "incremental"])),
    }
    return parameters, {
        "X": ["".join(segments) for segments in samples],
        "sample_weight": [draw(weights) for _ in samples],
        "known": [segments if draw(st.booleans()) else None for segments in samples],
    }


def respell(value, change):
    if isinstance(value, dict):
        return {key: respell(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [respell(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def fit_respelt(parameters, arguments, change):
    lexicon = {
        owner: [(change(word), count) for word, count in counts.items()]
        for owner, counts in parameters["lexicon"].items()
    }
    return model(**parameters | {"lexicon": lexicon}).fit(**respell(arguments, change))


@given(jobs(), segmented)
def test_known_segments_come_back_and_all_results_agree(job, others):
    parameters, arguments = job
    fitted = model(**parameters).fit(**arguments)
    assert all(np.isfinite(values).all() for values in fitted.trace_.values())
    for sample, known, found in zip(arguments["X"], arguments["known"], fitted.labels_):
        assert "".join(found) == sample
        assert known in (None, found)

    X = arguments["X"] + [" ".join(segments) for segments in others]
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        predicted, frame = pickle.loads(pickle.dumps(fitted)).predict(X), fitted.to_frame(X)
    assert frame.groupby("sample")["text"].agg(list).tolist() == predicted.tolist()
    assert [X[row.sample][row.start : row.stop] for row in frame.itertuples()] == [*frame["text"]]
    assert ["".join(segments) for segments in predicted] == [x.replace(" ", "") for x in X]
    assert frame["probability"].between(0, 1).all()
    assert np.isfinite(fitted.score_samples(X)).all()


@given(jobs())
def test_the_unicode_form_changes_nothing(job):
    def decompose(text):
        return unicodedata.normalize("NFD", text)

    first, second = (fit_respelt(*job, change) for change in (str, decompose))
    np.testing.assert_equal(first.trace_, second.trace_)
    assert first.lexicon_ == second.lexicon_
    assert respell(first.labels_.tolist(), decompose) == second.labels_.tolist()


@given(jobs())
def test_renaming_letters_within_their_class_changes_nothing(job):
    # In the same order, so that the same random numbers make the same choices.
    def rename(text):
        return text.translate(str.maketrans("abA35中文", "xyQ78乙日"))

    first, second = (fit_respelt(*job, change) for change in (str, rename))
    np.testing.assert_equal(first.trace_, second.trace_)
    assert respell(first.labels_.tolist(), rename) == second.labels_.tolist()
