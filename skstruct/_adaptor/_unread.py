"""The probability of what the grammar never reads: whitespace, and how unseen symbols are spelt.

With it a score is that of a sample's characters, whatever `analyzer` and `whitespace` are.
"""

import math
import sys
from collections import Counter
from typing import Any

import numpy as np

from skstruct._adaptor._reader import Reader, analyze
from skstruct._adaptor._spelling import compose, show_spaces
from skstruct._adaptor._text import Text, spell_spans
from skstruct._core.warn import warn
from skstruct.exceptions import ParameterWarning

_N_CHARACTERS = sys.maxunicode + 1


def count_gaps(samples: list[Any], text: Text, reader: Reader) -> np.ndarray:
    """Count each sample's places with whitespace and without: after sentences, and within them."""
    n_sentences, n_symbols = np.diff(text.firsts), np.diff(text.corpus.offsets[text.firsts])
    as_letters = dict.fromkeys(map(ord, reader.spaces), "x")
    n_runs = [
        len(show_spaces(sample).translate(as_letters).split()) if isinstance(sample, str) else 0
        for sample in samples
    ]
    n_gaps = (n_symbols - n_sentences) * reader.is_characters  # longer symbols imply their spaces
    n_dropped, has_end = np.clip(n_runs - n_sentences, 0, n_gaps), n_sentences > 0
    return np.array([[n_sentences - has_end, n_dropped], [has_end, n_gaps - n_dropped]], float)


def score_gaps(counts: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """Return the log probability of such counts, at the rates of the training data's totals."""
    n_places = totals.sum(axis=0) + 1
    spaced, joined = np.log(totals[0].clip(0.5) / n_places), np.log1p(-totals[0] / n_places)
    return np.asarray(spaced @ counts[0] + joined @ counts[1])


def score_unseen(text: Text, reader: Reader, seen: list[str]) -> np.ndarray:
    """Return for each sample the log probability of spelling its unseen symbols as it does.

    A character is any of Unicode's. A longer symbol has letters as frequent as in the seen ones.
    """
    places = np.flatnonzero(text.corpus.terminals >= len(seen))
    letters = Counter("".join(seen) if len(places) else "")
    total, is_letter = letters.total() + len(seen) + 1, reader.is_characters

    def score(symbol: str) -> float:
        if is_letter and reader.analyzer != "grapheme":
            return -len(symbol) * math.log(_N_CHARACTERS)
        weights = [len(seen), *(letters[letter] + 1 / _N_CHARACTERS for letter in symbol)]
        return sum(math.log(weight / total) for weight in weights)

    scores = [*map(score, spell_spans(text.in_one_spelling(), places, places + 1))]
    owners = np.searchsorted(text.corpus.offsets[text.firsts], places, "right") - 1
    return np.bincount(owners, scores, len(text.firsts) - 1)


def warn_if_text_is_lost(samples: list[Any], analyzer: Any) -> None:
    """Warn if a user's analyzer leaves out or changes characters, which then cost nothing."""
    for sample, symbols in zip(samples, analyze(samples, analyzer) if callable(analyzer) else ()):
        if isinstance(sample, str):
            written, read = (
                compose("".join(s.split())) for s in (sample, "".join(map(str, symbols)))
            )
            if written.removeprefix("\ufeff") != read:
                warn(
                    f"analyzer reads {written!r:.40} as {read!r:.40}, so the score is of less than "
                    "the text, and would beat that of an analyzer which keeps more. Compare "
                    "analyzers with labels; to tune other parameters, apply it to X first.",
                    ParameterWarning,
                )
                return
