"""`to_tokenizer`."""

import subprocess
import sys

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from tests.adaptor.helpers import model

KNOWN = [["the", "dog"], ["the", "été"], ["<0x41>", "<unk>"], ["rare", "\ud800"]]


def ready(tokenizer):
    """From version 1 of tokenizers on, only a compiled tokenizer encodes."""
    return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer


def tokens(tokenizer, text):
    tokenizer = ready(tokenizer)
    return [*map(tokenizer.id_to_token, tokenizer.encode(text).ids)]


@pytest.fixture(scope="module")
def fitted():
    X = ["".join(words) for words in KNOWN]
    return model().fit(X, sample_weight=[9, 5, 2, 1], known=KNOWN)


@pytest.mark.parametrize("vocab_size", [None, 257, 262])
@given(st.text() | st.text("<>0x41unk dogé\u0301\n\t▁"))
@example("a<0x41> <unk><0xE4><0x+F>  中\r\n")
def test_any_text_comes_back_unchanged(fitted, vocab_size, text):
    tokenizer = ready(fitted.to_tokenizer(vocab_size))
    assert tokenizer.decode(tokenizer.encode(text).ids) == text
    assert vocab_size in (None, tokenizer.get_vocab_size())


def test_tokens_are_the_segments_and_the_rarest_go_first(fitted):
    found = tokens(fitted.to_tokenizer(), "thedog rareétée\u0301te\u0301")
    assert found == ["the", "dog", " ", "rare", "été", "e\u0301te\u0301"]
    assert tokens(fitted.to_tokenizer(267), "thedog") == ["the", "dog"]
    assert "rare" not in ready(fitted.to_tokenizer(267)).get_vocab()


def test_it_loads_without_skstruct(fitted, tmp_path):
    fitted.to_tokenizer().save(str(tmp_path / "tokenizer.json"))
    program = (
        "import sys, tokenizers; sys.modules['skstruct'] = None;"
        "t = tokenizers.Tokenizer.from_file('tokenizer.json');"
        "t = t.compile() if hasattr(t, 'compile') else t;"
        "print(*map(t.id_to_token, t.encode('dogthe').ids))"
    )
    output = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True)
    assert output.split() == ["dog", "the"]


def test_errors_name_the_cure(fitted, monkeypatch):
    with pytest.raises(ValueError, match=r"vocab_size must be .*257"):
        fitted.to_tokenizer(100)
    monkeypatch.setitem(sys.modules, "tokenizers", None)
    with pytest.raises(ImportError, match=r"install .{3}tokenizer"):
        fitted.to_tokenizer()
