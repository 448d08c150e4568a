"""Doing what an error or a warning says cures it."""

import io
import warnings
from collections import Counter

import numpy as np
import pandas as pd
import pytest

from skstruct import Grammar, datasets
from skstruct._adaptor import _lexicon
from tests.adaptor.helpers import model

X = ["ab", "ba"]
WHOLE = "Word -> Stem Suffix?\n@Stem -> .+\n@Suffix -> .+"
AFFIXED = "%unit Stem End\nS -> Stem End?\n@Stem -> .+\n@End -> 'b'"
LONG_TERMINAL = "S -> Word+\n@Word -> . | 'ab'"
TEMPLATE = "1 1 S --> Word\n1 1 S --> Word S\nWord --> Phoneme"
TABLE = pd.DataFrame({"word": ["ab"], "count": [2], "kind": ["noun"]})


def read_words(**options):
    return pd.read_csv(io.StringIO("word\nab\nnull\n12"), **options)


def fit(X=X, sample_weight=None, known=None, **parameters):
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        return model(n_iter=2, **parameters).fit(X, sample_weight=sample_weight, known=known)


# The advice, what calls it forth, and the changes that each follow it.
ADVICE = [
    (
        "Set unit, or %unit in the grammar, to some of: Stem, Suffix",
        {"grammar": WHOLE},
        [{"unit": ("Stem", "Suffix")}, {"grammar": f"%unit Stem\n{WHOLE}"}],
    ),
    ("Choose from Sentence, Word", {"grammar": "unigram", "unit": "word"}, [{"unit": "Word"}]),
    (
        "Write 'a' 'b', or pass lists of symbols, or set analyzer='word'",
        {"grammar": LONG_TERMINAL},
        [
            {"grammar": LONG_TERMINAL.replace("'ab'", "'a' 'b'")},
            {"X": [["ab"], ["b", "a"]]},
            {"analyzer": "word"},
        ],
    ),
    (
        "it is undefined: give it rules",
        {"grammar": Grammar.from_pycfg(TEMPLATE), "X": [["aa"]]},
        [{"grammar": Grammar.from_pycfg(f"{TEMPLATE}\nPhoneme --> aa")}],
    ),
    (
        "Split it into shorter ones",
        {"grammar": "S -> Word+\nWord -> 'a' Word 'b' | .", "X": ["ab" * 501]},
        [{"X": ["ab"] * 501}],
    ),
    (
        r"pass list\(counts.values\(\)\)",
        {"sample_weight": Counter(X)},
        [{"sample_weight": list(Counter(X).values())}],
    ),
    ("numpy.ceil", {"sample_weight": [0.5, 2]}, [{"sample_weight": np.ceil([0.5, 2])}]),
    ("Scale the weights down", {"sample_weight": [1e13, 1e12]}, [{"sample_weight": [10, 1]}]),
    (
        r"as in \{'Stem': strings\}",
        {"grammar": AFFIXED, "lexicon": ["a"]},
        [{"lexicon": {"Stem": ["a"]}}],
    ),
    (
        "Remove it, or add a rule",
        {"grammar": AFFIXED, "lexicon": {"End": ["b", "a"]}},
        [{"lexicon": {"End": ["b"]}}, {"grammar": f"{AFFIXED} | 'a'"}],
    ),
    ("Those are: Colloc, Word", {"lexicon": {"word": ["a"]}}, [{"lexicon": {"Word": ["a"]}}]),
    ("Those are: Colloc, Word", {"discount": {"word": 0.1}}, [{"discount": {"Word": 0.1}}]),
    *(
        ("Split each line", {"lexicon": [line]}, [{"lexicon": {"ab": 25}}])
        for line in ["ab 25 noun", "ab\t25\n", "ab,25", "25 ab"]
    ),
    (
        "Select that of the strings",
        {"lexicon": TABLE},
        [{"lexicon": TABLE["word"]}, {"lexicon": TABLE[["word", "count"]]}],
    ),
    (
        "dtype=str and keep_default_na=False",
        {"lexicon": read_words()},
        [{"lexicon": read_words(dtype=str, keep_default_na=False)}],
    ),
    (r"known.get\(x\) for x in X", {"known": {"ab": ["ab"]}}, [{"known": [["ab"], None]}]),
    ("with None for a sample", {"known": [["ab"]]}, [{"known": [["ab"], None]}]),
    ("Split a string first", {"known": ["a b", None]}, [{"known": [["a", "b"], None]}]),
    (r"as \(None, string\)", {"known": [["a"], None]}, [{"known": [["a", (None, "b")], None]}]),
    (
        r"Give it a weight, or set known\[0\] to None",
        {"known": [["ab"], None], "sample_weight": [0, 1]},
        [{"sample_weight": [1, 1]}, {"known": [None, None]}],
    ),
    (
        "Name one of those, or add it to unit",
        {"known": [[("Colloc", "ab")], None]},
        [{"known": [[("Word", "ab")], None]}, {"unit": ("Colloc", "Word")}],
    ),
    (
        r"add a rule that derives them, or set known\[1\] to None. The presets",
        {"grammar": AFFIXED, "known": [None, ["b", "a"]]},
        [
            {"grammar": f"{AFFIXED} | 'a'"},
            {"known": [None, None]},
            {"grammar": "text"},
            {"grammar": "morphemes"},
        ],
    ),
]


@pytest.mark.parametrize(("advice", "fault", "cures"), ADVICE)
def test_advice_cures(advice, fault, cures):
    with pytest.raises((ValueError, TypeError, UserWarning), match=advice):
        fit(**fault)
    for cure in cures:
        assert len(fit(**fault | cure).labels_) == len((fault | cure).get("X", X))


@pytest.mark.compiled
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("grammar", ["unigram", "collocation", "text", "morphemes"])
def test_clean_planted_data_gives_no_warning(grammar):
    X, y = datasets.make_utterances(60, random_state=0, return_X_y=True)
    fitted = model(grammar).fit(X[:50], known=[*y[:5]] + [None] * 45)
    assert ["".join(segments) for segments in fitted.predict(X[50:])] == [*X[50:]]


def test_a_lexicon_past_the_limit_may_be_cut_down(monkeypatch):
    monkeypatch.setattr(_lexicon, "MAX_ENTRIES", 2)
    with pytest.raises(ValueError, match=r"3 entries, and the limit is 2\. Keep the most frequent"):
        fit(lexicon=["ab", "ba", "aa"])
    assert fit(lexicon=["ab", "aa"]).lexicon_["Word"]["aa"] == 1


def test_numbers_in_a_lexicon_are_not_taken_for_counts():
    assert fit(lexicon=["3.5", "1,024", "ab"]).lexicon_["Word"]["1,024"] == 1


def test_known_segments_may_keep_the_byte_order_mark_of_their_file():
    segments = "\ufeffa b".split()
    assert fit(["".join(segments)], known=[segments]).labels_[0] == ["a", "b"]
