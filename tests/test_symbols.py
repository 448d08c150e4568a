import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skstruct._input.symbols import (
    as_symbols,
    distinct_symbols,
    encode_symbols,
    split_lowercase_words,
    split_words,
)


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
    assert split_lowercase_words(text) == words


@given(st.text())
def test_words_lose_only_whitespace(text):
    assert "".join(split_words(f" {text}")) == "".join(text.split())


def test_symbols_become_plain_values():
    symbols = as_symbols([np.int8(1), np.str_("a"), pd.NA, np.nan, ("b", 2)], 0)
    assert symbols == [1, "a", None, None, ("b", 2)]
    assert [type(symbol) for symbol in symbols[:2]] == [int, str]


@pytest.mark.parametrize(
    ("sample", "message"),
    [(["a", ["b"]], "Symbol 1 of sample 4 is a list"), (np.eye(2), "Sample 4"), (None, "Sample 4")],
)
def test_what_is_no_symbol_is_refused(sample, message):
    with pytest.raises(TypeError, match=message):
        as_symbols(sample, 4)


def test_symbols_are_sorted_if_they_compare():
    assert distinct_symbols([[3, None], [-5, 3]]) == [-5, 3]
    assert distinct_symbols([["b", 1], ["a"]]) == ["b", 1, "a"]


def test_unseen_symbols_share_a_code():
    codes, offsets = encode_symbols([["a", "z"], [], ["b"]], {"a": 0, "b": 1}, unseen=2)
    assert (codes.tolist(), offsets.tolist()) == ([0, 2, 1], [0, 2, 2, 3])
