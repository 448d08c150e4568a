"""Segments follow what a reader sees: whole characters, nothing invisible, and listed phrases."""

import pickle
import unicodedata

import numpy as np
import pytest
import regex

from tests.adaptor.helpers import TEXTS, model

SINGLES = "S -> Word+\nWord -> ."
CHARACTERS = [
    "👩\u200d💻",
    "👍🏽",
    "🇯🇵",
    "👨\u200d👩\u200d👧\u200d👦",
    "1\ufe0f\u20e3",
    "❤\ufe0f",
    "🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f",
    "葛\U000e0100",
    "น้ำ",
    "क्षि",
    "x\u0323\u0301",
    "ｶﾞ",
]


def results(fitted, X):
    """Return the segments of each way to ask for them."""
    trees = [[*tree.subtrees(*fitted.names_)] for tree in fitted.parse(X)]
    found = fitted.segment(X)
    return [
        fitted.predict(X).tolist(),
        [[sample[s.start : s.stop] for s in segments] for sample, segments in zip(X, found)],
        fitted.to_frame(X).groupby("sample")["text"].agg(list).tolist(),
        [["".join(unit.leaves()) for unit in units] for units in trees],
    ]


@pytest.mark.parametrize("character", CHARACTERS)
def test_a_visible_character_is_never_cut(character):
    X, expected = [f"a{character}{character}b"], [["a", character, character, "b"]]
    fitted = pickle.loads(pickle.dumps(model(SINGLES, n_iter=2, keep_draws=True).fit(X)))
    assert fitted.labels_.tolist() == fitted.draws_[0][0].tolist() == expected
    assert results(fitted, X) == [expected] * 4
    inner = [0] * (len(unicodedata.normalize("NFC", character)) - 1)
    assert fitted.predict_proba(X)[0].tolist() == [1, *inner, 1, *inner, 1]
    assert (fitted.to_frame(X)["probability"] == 1).all()


@pytest.mark.compiled
@pytest.mark.parametrize("grammar", ["auto", "text", "morphemes", "collocation"])
def test_no_preset_cuts_a_character_whether_seen_or_not(grammar):
    rng = np.random.default_rng(0)
    X = ["".join(rng.choice([*CHARACTERS, *TEXTS], 4)) for _ in range(30)]
    seen, unseen = model(grammar).fit(X), model(grammar).fit(TEXTS)
    for found in (seen.labels_, *results(seen, X), *results(unseen, X)):
        clusters = [[c for s in segments for c in regex.findall(r"\X", s)] for segments in found]
        assert clusters == [regex.findall(r"\X", sample) for sample in X]


@pytest.mark.parametrize(
    ("options", "known"),
    [({"analyzer": list}, None), ({}, [["क", "ि"]]), ({"lexicon": ["ि"]}, None)],
)
def test_a_user_may_part_a_letter_from_its_mark(options, known):
    fitted = model("S -> Word+\n@Word -> .", **options).fit(["कि"], known=known)
    assert fitted.labels_[0] == fitted.predict(["कि"])[0] == ["क", "ि"]


@pytest.mark.parametrize("analyzer", ["char", "grapheme", "word"])
def test_a_space_without_width_is_a_space(analyzer):
    plain = ["the dog", "a cat ", " a  dog"]
    X = [text.replace(" ", "\u200b") for text in plain]
    fitted, expected = (model(analyzer=analyzer).fit(texts) for texts in (X, plain))
    assert fitted.labels_.tolist() == expected.labels_.tolist()
    assert fitted.segment(X).tolist() == expected.segment(plain).tolist()


@pytest.mark.parametrize("analyzer", ["char", "grapheme"])
@pytest.mark.parametrize("mark", ["\u00ad", "\u2060", "\u200e", "\u202b", "\ufeff"])
def test_an_invisible_character_changes_nothing_and_stays_in_the_spelling(mark, analyzer):
    X = [text.replace("d", f"d{mark}").replace("s", f"{mark}s") for text in TEXTS]
    known = [["the", X[0][3:]], *[None] * 6]
    fitted = model(analyzer=analyzer).fit(X, known=known)
    expected = model(analyzer=analyzer).fit(TEXTS, known=[["the", "dog"], *[None] * 6])
    assert ["".join(segments) for segments in fitted.labels_] == X
    assert fitted.lexicon_ == expected.lexicon_
    assert fitted.score(X) == expected.score(TEXTS)
    assert fitted.predict([f"a {mark} "])[0] == ["a"]


def test_a_grammar_that_names_an_invisible_character_gets_it():
    assert model(f"{SINGLES} | '\\u200b'").fit(["a\u200b"]).labels_[0] == ["a", "\u200b"]


@pytest.mark.parametrize(
    ("entry", "written"),
    [
        ("Blue Sky", "Blue Sky"),
        ("Blue Sky", "Blue\u00a0 Sky"),
        ("Blue\u3000Sky\n", "Blue Sky"),
        ("Blue Sky 2 Go!", "Blue Sky 2 Go!"),
        ("Café Noël", unicodedata.normalize("NFD", "Café Noël")),
    ],
)
def test_an_entry_with_a_space_is_whole(entry, written):
    X = [f"爱{written}队 B", f"{written} {written}"]
    fitted = model("S -> Word+\n@Word -> .+", lexicon=[entry, "Blue S"]).fit(X)
    expected = [["爱", written, "队", "B"], [written] * 2]
    assert fitted.labels_.tolist() == expected
    assert results(pickle.loads(pickle.dumps(fitted)), X)[:3] == [expected] * 3


def test_known_segments_come_before_an_entry_with_a_space():
    known = [["a", "Blue", "Sky"], ["a Blue Sky"], None]
    fitted = model(lexicon=["Blue Sky"]).fit(["a Blue Sky"] * 3, known=known)
    assert fitted.labels_.tolist() == [*known[:2], ["a", "Blue Sky"]]
