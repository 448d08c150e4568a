"""`fit(X, known=...)`: its forms, its errors, and scikit-learn's ways of passing it."""

import itertools
import pickle
import unicodedata

import numpy as np
import pandas as pd
import pytest
import sklearn
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, cross_validate
from sklearn.pipeline import make_pipeline

from skstruct._adaptor import _state
from skstruct._adaptor._engines import roles
from skstruct.datasets import make_utterances
from skstruct.metrics import token_f
from tests.adaptor.helpers import TEXTS, model

ODD = [["th", "edo", "g"], None, ["adog"], None, None, ["t", "hedogsee", "s"], None]


def assert_given_back(labels, known):
    for segments, expected in zip(labels, known, strict=True):
        assert expected is None or segments == expected


@pytest.mark.parametrize(
    "grammar", ["collocation", "text", "morphemes", "S -> S S | Word\n@Word -> .+"]
)
def test_every_draw_has_the_known_segments(grammar):
    fitted = model(grammar, keep_draws=True, n_chains=2).fit(TEXTS, known=ODD)
    for labels in [fitted.labels_, *itertools.chain(*fitted.draws_)]:
        assert_given_back(labels, ODD)
    assert fitted.names_.tolist() == list(fitted.grammar_.units or ["Word"])


@pytest.mark.parametrize("grammar", ["text", "morphemes"])
@given(
    st.lists(
        st.text("a中3.' \u0903😀", min_size=1, max_size=4).filter(str.strip), min_size=1, max_size=4
    )
)
def test_presets_take_any_segmentation(grammar, segments):
    fitted = model(grammar, n_iter=2).fit(["".join(segments), "a3"], known=[segments, None])
    assert fitted.labels_[0] == segments


def test_morphemes_take_any_order_of_nonterminals():
    known = [[("Suffix", "a"), ("Stem", "b"), ("Stem", "cd"), ["Prefix", "e"]]]
    lexicon = model("morphemes").fit(["abcde"], known=known).lexicon_
    assert [lexicon[name] for name in ("Prefix", "Stem", "Suffix")] == [
        {"e": 1},
        {"b": 1, "cd": 1},
        {"a": 1},
    ]


def test_a_stretch_may_be_left_open():
    known = [[(None, "thedo"), "gs", (np.nan, "ees")]]
    draws = model(n_iter=40, keep_draws=True).fit(["thedogsees"], known=known).draws_[0]
    assert all("gs" in draw[0] for draw in draws)
    assert len({tuple(draw[0]) for draw in draws}) > 3


def test_nothing_known_changes_nothing():
    plain, told = model().fit(TEXTS), model().fit(TEXTS, known=[None, np.nan, -1, *[None] * 4])
    np.testing.assert_equal(told.trace_, plain.trace_)


@pytest.mark.parametrize(
    "container", [tuple, iter, pd.Series, lambda known: pd.DataFrame({"segments": known})]
)
def test_containers(container):
    assert_given_back(model().fit_predict(TEXTS, known=container(ODD)), ODD)


def test_segments_of_words_whitespace_and_accents():
    known = [["New York", "is big"]]
    assert model(analyzer="word").fit(["New York is\nbig"], known=known).labels_[0] == known[0]
    assert model().fit(["New York is big"], known=known).labels_[0] == known[0]
    assert model().fit(["a bc"], known=[["a", " ", "bc"]]).labels_[0] == ["a", "bc"]
    known = [[unicodedata.normalize("NFD", "été"), "s"]]
    assert model().fit(["étés"], known=known).lexicon_["Word"] == {"été": 1, "s": 1}


def test_runs_under_no_unit_can_be_known():
    grammar = "S -> Item+\nItem -> Word | .\n@Word -> 'a'+"
    known = [["a", "bab", "aa", "b"]]
    assert model(grammar).fit(["ababaab"], known=known).labels_[0] == known[0]


@pytest.mark.compiled
def test_a_few_known_samples_settle_the_rest():
    words = make_utterances(300, random_state=0).target
    halves = [[part for word in sample for part in (word[:1], word[1:])] for sample in words]
    X = ["".join(sample) for sample in words]
    plain, told = (
        model(n_iter=60).fit(X, known=known).labels_[100:]
        for known in (None, halves[:100] + [None] * 200)
    )
    assert token_f(halves[100:], plain) < 0.4
    assert token_f(halves[100:], told) > 0.8


@pytest.mark.parametrize(
    ("known", "kind", "message"),
    [
        ([None], ValueError, "known has 1 elements, but X has 2 samples. Give one for each"),
        ({"ab": ["ab"]}, TypeError, r"known.get\(x\)"),
        ([None, "a b"], TypeError, r"known\[1\] must be a list of segments"),
        ([None, ["b", None]], TypeError, r"known\[1\] holds None.*\(None, string\)"),
        ([None, ["b", "x"]], ValueError, r"sample 1 do not spell it: 'x' .*\['a'\]. Correct"),
        ([None, ["b"]], ValueError, "sample 1 do not spell it: they end before"),
        ([None, ["ba", "a"]], ValueError, "sample 1 do not spell it: 'a' does not match its end"),
        ([[("Colloc", "ab")], None], ValueError, r"known\[0\] gives 'ab' to 'Colloc'.*add it to"),
    ],
)
def test_bad_known_is_named(known, kind, message):
    with pytest.raises(kind, match=message):
        model().fit(["ab", "ba"], known=known)


@pytest.mark.parametrize(
    "grammar",
    ["S -> Word+\n@Word -> . .", "S -> S S | Word\n@Word -> . .", "S -> . . Word?\nWord -> . ."],
)
def test_segments_that_the_grammar_cannot_derive(grammar, monkeypatch):
    monkeypatch.setattr(_state, "MAX_FIRST_DRAWS", 5)
    with pytest.raises(ValueError, match=r"'abab', in sample 1, with .*\(a\|b\|ab\).*add a rule"):
        model(grammar).fit(["ab", "abab"], known=[None, ["a", "b", "ab"]])


def test_known_sample_of_weight_zero_is_refused():
    with pytest.raises(ValueError, match="Sample 0 has known segments, but its weight of 0"):
        model().fit(["ab", "ba"], sample_weight=[0, 1], known=[["ab"], None])


def test_too_large_a_guided_automaton_is_refused(monkeypatch):
    monkeypatch.setattr(roles, "build_automaton", lambda *_: None)
    with pytest.raises(ValueError, match="too large to be kept to known segments"):
        model().fit(TEXTS, known=ODD)


@pytest.mark.parametrize("weights", [None, [3] * 7])
def test_a_warm_start_takes_corrections(weights):
    fitted = model(warm_start=True).fit(TEXTS, sample_weight=weights)
    corrected = [["thed", "og"], *ODD[1:]]
    for known, n_draws in [(ODD, 6), (ODD, 12), (corrected, 6), (None, 6)]:
        fitted = pickle.loads(pickle.dumps(fitted)).fit(TEXTS, sample_weight=weights, known=known)
        assert_given_back(fitted.labels_, known or [None] * 7)
        assert len(fitted._saved_["chains"][0]["sampler"]["draws"]) == n_draws
    assert fitted.n_iter_ == 30


@pytest.mark.parametrize("routes", [False, True])
def test_pipelines_and_cross_validation_pass_it_on(routes):
    with sklearn.config_context(enable_metadata_routing=routes):
        segmenter, name = model(output="features"), "adaptorgrammarsegmenter__known"
        if routes:
            segmenter, name = segmenter.set_fit_request(known=True), "known"
        results = cross_validate(
            make_pipeline(segmenter, LogisticRegression()),
            TEXTS,
            [0, 1, 0, 1, 0, 0, 1],
            cv=KFold(2),
            params={name: ODD},
            return_estimator=True,
            return_indices=True,
            error_score="raise",
        )
    for pipeline, rows in zip(results["estimator"], results["indices"]["train"]):
        assert_given_back(pipeline[0].labels_, [ODD[row] for row in rows])
