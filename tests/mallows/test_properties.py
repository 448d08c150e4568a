"""What holds for any text, and for any mix of vectors, known units, keywords and digressions."""

import unicodedata
import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skstruct import MallowsTopicSegmenter
from skstruct._mallows._input import Reader, choose_reader
from tests.mallows.helpers import is_contiguous, plain
from tests.mallows.test_estimator import DOCUMENTS, fit
from tests.mallows.text.test_embedding import VECTORS

SPACES = [*"\n\r\f\x85\u2029\ufeff\xa0\x1c \t", "\n\n", "\r\n", "  "]
MARKS = [*'.!\u3002\u2026")', ". ", "? ", "[3]", "- ", "1.", "et al.", "Dr.", "A."]
WORDS = ["The", "word", "\u0130zmir", "e\u0301", "\u4e2d\u6587", "a line long enough to wrap"]
PIECES = SPACES + MARKS + WORDS
TEXTS = st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=40).map("".join)
UNITS = st.lists(st.sampled_from(["a", "b", "c", "d", "."]), max_size=4).map(" ".join)
NAMES = st.sampled_from([None, None, "x", "y", "z"])
# Each names its cure, and has a test of its own.
REFUSALS = ("X has no words", "digression=0 forbids", "forces one order", "keywords needs texts")


@given(st.lists(TEXTS, min_size=1, max_size=3), TEXTS)
def test_units_are_in_order_and_lose_only_whitespace(training, new):
    for reader in (choose_reader(training), *map(Reader, ("paragraph", "line", "sentence"))):
        for text in (*training, new):
            spans = reader.spans(text)
            units = [text[start:stop] for start, stop in spans]
            assert (np.diff(np.ravel(spans)) >= 0).all()
            assert all(unit and unit == unit.strip() for unit in units)
            assert "".join("".join(units).split()) == "".join(text.removeprefix("\ufeff").split())


def count_letters(texts):
    return [[text.count("a") - 0.5, text.count("b"), len(text)] for text in texts]


@st.composite
def cases(draw):
    documents = draw(st.lists(st.lists(UNITS, max_size=5), min_size=1, max_size=7))
    known = [
        draw(st.none() | st.lists(NAMES, min_size=len(units), max_size=len(units)))
        for units in documents
    ]
    model = MallowsTopicSegmenter(
        draw(st.sampled_from([1, 2, 4])),
        embedder=draw(st.sampled_from([None, count_letters])),
        keywords=draw(st.sampled_from([None, {"x": ["a"], "other": ["b", "c"]}])),
        digression=draw(st.sampled_from(["auto", "auto", 0, 1e-300, 0.3, 0.999])),
        dispersion=draw(st.sampled_from(["auto", "auto", 0.0, np.inf])),
        n_iter=draw(st.sampled_from([1, 4])),
        random_state=draw(st.integers(0, 9)),
    )
    return model, documents, known


@given(cases())
def test_what_is_known_comes_back_and_the_results_agree(case):
    model, documents, known = case
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.filterwarnings("ignore", "Every document is a single unit|None of the keywords")
        try:
            model.fit(documents, known=known)
        except ValueError as error:
            if not any(refusal in str(error) for refusal in REFUSALS):
                raise
            return
        predicted, frame = model.predict(documents), model.to_frame(documents)
        deviations, examples = model.deviations(documents), model.examples(documents)
        assert np.isfinite(model.score(documents))
    assert np.isfinite(model.trace_["log_joint"]).all()
    for names, labels in zip(known, model.labels_):
        assert all(name in (None, found) for name, found in zip(names or (), model.names_[labels]))
        assert model.digression_ or is_contiguous(labels)
    sizes = (frame["stop"] - frame["start"]).to_numpy(int)
    assert frame["label"].repeat(sizes).tolist() == np.concatenate(predicted).tolist()
    assert frame["probability"].between(0, 1 + 1e-9).all()
    assert len(examples) == len(set(model.names_)) == model.n_components_
    for labels, (missing, misplaced, log_probability) in zip(predicted, deviations):
        assert set(misplaced) <= set(labels.tolist()) - set(missing)
        assert log_probability <= 1e-9


def test_unicode_form_and_the_spelling_of_words_change_nothing():
    expected = fit()
    for form in ("NFC", "NFD"):
        letter = unicodedata.normalize(form, "\u00c9")
        documents = [[unit.replace("w", letter) for unit in units] for units in DOCUMENTS]
        assert np.array_equal(fit(documents).components_, expected.components_)


# Huge positive floats are whole numbers, and so counts.
@pytest.mark.parametrize("scale", [1e-150, -1.0, -1e150])
def test_the_scale_origin_and_order_of_the_components_of_vectors_change_nothing(scale):
    moved = [scale * (vectors[:, ::-1] + 7) for vectors in VECTORS]
    assert plain(fit(moved).labels_) == plain(fit(VECTORS).labels_)
