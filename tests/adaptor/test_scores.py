"""A score is of a sample's characters, however they are read, and probabilities allow for doubt."""

import itertools
import pickle
import sys

import numpy as np
import pytest

from skstruct import datasets
from skstruct.exceptions import ParameterWarning
from tests.adaptor.helpers import TEXTS, model

N_CHARACTERS = sys.maxunicode + 1
SPACED = ["the dog", "the cat sees", "a dog", "a cat", "dog", "the dog sees a cat"]


def test_dropped_whitespace_is_shared_out_among_the_ways_to_space_a_text():
    dropped, plain = (
        model(whitespace="drop").fit(["a b", "ab", "ba"]),
        model().fit(["ab", "ab", "ba"]),
    )
    spacings = ["aba", "a ba", "ab a", "a b a"]
    shares = np.exp(dropped.score_samples(spacings) - plain.score(["aba"]))
    np.testing.assert_allclose(shares, [9 / 16, 3 / 16, 3 / 16, 1 / 16])


def test_a_sample_pays_for_its_number_of_pieces():
    fitted = model("Word -> 'a' | 'b'").fit(["a b", "a", "b"])
    for n_pieces in (1, 2, 3):
        X = [*map(" ".join, itertools.product("ab", repeat=n_pieces))]
        assert np.exp(fitted.score_samples(X)).sum() == pytest.approx(0.8 * 0.2 ** (n_pieces - 1))


def test_an_unseen_word_pays_for_its_letters():
    fitted = model("Word -> .", analyzer="word").fit(["ab", "aa"])
    # Of seven counts, "a" has three, "b" one, the end of a word two, and all other letters one.
    shares = np.exp(fitted.score_samples(["ab", "ba", "aaa", "z"])) * 5
    assert shares == pytest.approx([2, 6 / 7**3, 54 / 7**4, 2 / 7**2 / N_CHARACTERS], rel=1e-5)


@pytest.mark.parametrize("analyzer", ["char", "grapheme", "word"])
def test_foreign_text_scores_low(analyzer):
    fitted = model(analyzer=analyzer).fit(SPACED)
    own, same_letters, other_script = fitted.score_samples(
        ["a cat sees", "a edo tach", "a кот спит"]
    )
    assert own > same_letters + 5 > other_script + 50


@pytest.mark.compiled
@pytest.mark.filterwarnings("ignore:No symbol of X")
def test_reading_less_does_not_win():
    """Almost each of these unspaced utterances is an unseen "word"."""
    X = datasets.make_utterances(300, mean_length=8, random_state=0).data
    by_letter, by_word = (model(analyzer=a, n_iter=40).fit(X[:250]) for a in ("char", "word"))
    assert by_letter.score(X[250:]) > by_word.score(X[250:])


def test_an_analyzer_that_loses_text_is_pointed_out(recwarn):
    model(analyzer=str.split).fit(SPACED).score(SPACED)
    assert not recwarn.list
    with pytest.warns(ParameterWarning, match="reads 'thedog' as 'td'"):
        model(analyzer=lambda text: [word[0] for word in text.split()]).fit(SPACED).score(SPACED)


def test_only_what_another_fit_could_cut_otherwise_is_in_doubt():
    fitted = model("text", n_iter=12).fit([f"{text}." for text in TEXTS])
    fitted = pickle.loads(pickle.dumps(fitted))
    frame, gaps = fitted.to_frame(["thedog. a"]), fitted.predict_proba(["thedog. a"])[0]
    is_certain = frame["text"].isin([".", "a"])
    assert (frame["probability"] == 1).tolist() == is_certain.tolist()
    assert (gaps[:5] > 0).all()
    assert gaps[:5].min() < gaps[6] == 1


@pytest.mark.slow
def test_probabilities_tell_how_often_another_fit_agrees(corpus):
    X = corpus("ud_chinese").data[:400]
    one, other = (model("text", n_iter=40, random_state=seed).fit(X) for seed in (0, 1))
    frame = one.to_frame(X[:50])
    theirs = {(n, s.start, s.stop) for n, found in enumerate(other.segment(X[:50])) for s in found}
    recurs = [place in theirs for place in zip(frame["sample"], frame["start"], frame["stop"])]
    assert frame["probability"].mean() == pytest.approx(np.mean(recurs), abs=0.05)
