import unicodedata

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skstruct import InfiniteHMM

split = InfiniteHMM().build_analyzer()


def fit(X):
    return InfiniteHMM(emission="categorical", n_iter=2, random_state=0).fit(X)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("I don't, a-ha!", ["i", "don't", ",", "a", "-", "ha", "!"]),
        ("\ufeffL’ÉTÉ\r\n", ["l’été"]),
        ("हिन्दी भाषा।", ["हिन्दी", "भाषा", "।"]),
        ("cafe\u0301 ❤\ufe0f🙂", ["caf\u00e9", "❤\ufe0f", "🙂"]),
    ],
)
def test_words(text, words):
    assert split(text) == words


@given(st.text(st.characters(categories=["Ll", "N", "P", "Sm", "Z"])))
def test_words_lose_only_whitespace(text):
    assert "".join(split(f" {text}")) == unicodedata.normalize("NFC", "".join(text.split()))


def test_symbols_become_plain_values_and_missing_ones_are_no_symbols():
    symbols = list(fit([[np.int8(1), np.str_("a"), pd.NA, np.nan, ("b", 2)]]).vocabulary_)
    assert symbols == [1, "a", ("b", 2)]
    assert [type(symbol) for symbol in symbols[:2]] == [int, str]


@pytest.mark.parametrize(
    ("sample", "message"), [(["a", ["b"]], "Symbol 1 of sample 1 is a list"), (None, "ample 1")]
)
def test_what_is_no_symbol_is_refused(sample, message):
    with pytest.raises((TypeError, ValueError), match=message):
        fit([["a"], sample])


def test_symbols_are_sorted_if_they_compare():
    assert list(fit([[3, None], [-5, 3]]).vocabulary_) == [-5, 3]
    assert list(fit([["b", 1], ["a"]]).vocabulary_) == ["b", 1, "a"]


def test_unseen_symbols_are_all_alike():
    known, unseen, other = fit(["a b a"]).score_samples(["a b", "a y", "a z"])
    assert known != unseen == other
