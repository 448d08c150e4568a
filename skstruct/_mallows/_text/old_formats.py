"""How texts are cut for a model that was stored in an earlier format, and fitted on such units."""

import re

from skstruct._mallows._text.sentences import NEXT_WORD, Punctuation
from skstruct._mallows._text.splitting import Span, trimmed_spans

_NEWLINE = r"(?:\r\n|[\n\f\x85\u2028]|\r(?!\n))"
_BLANK_LINE = rf"{_NEWLINE}[^\S\r\n\f\x85\u2028]*+{_NEWLINE}|\u2029"
_CLOSERS = r"""["')\]\u00bb\u2019\u201d\u300d\u300f\uff09]*+"""
_STOPS = r"[.!?\u2026\u061f\u06d4\u0964]"
_UNSPACED_STOPS = r"[\u3002\uff01\uff1f]"
_NO_ABBREVIATION = "".join(
    rf"(?<!\b{word}\.)" for word in r"[A-Z] Dr Fig Mr Mrs Ms Prof St cf e\.g i\.e vs".split()
)
# A unit ends where a match does.
_BREAKS = {
    "paragraph": re.compile(_BLANK_LINE),
    "line": re.compile(rf"{_NEWLINE}|\u2029"),
    "sentence": re.compile(
        rf"{_STOPS}{_NO_ABBREVIATION}{_CLOSERS}(?=\s)"
        rf"|{_UNSPACED_STOPS}+{_CLOSERS}|{_BLANK_LINE}"
    ),
}

FORMAT_2_PUNCTUATION = Punctuation(
    re.compile(
        rf"(?:{_STOPS}{_CLOSERS}(?:\[\d+\])*+(?=\s)|(?P<unspaced>{_UNSPACED_STOPS})+{_CLOSERS})"
        + NEXT_WORD
    ),
    re.compile(rf"(?:{_STOPS}|{_UNSPACED_STOPS}){_CLOSERS}(?:\[\d+\])*\Z"),
    "",
)


def format_1_spans(text: str, split: str) -> list[Span]:
    """Return where each unit starts and stops."""
    return trimmed_spans(text, (match.end() for match in _BREAKS[split].finditer(text)))
