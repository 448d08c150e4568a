"""From units to word counts."""

import re
from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer

from skstruct._mallows._settings import TUNING
from skstruct._ragged import offsets_of
from skstruct._symbols import combining_marks, normalize_text

MAX_TOKENS = 2_000_000_000

# Scripts with no spaces between words: Thai and Lao, Myanmar, Khmer, kana and ideographs.
_UNSPACED = (
    r"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff"
    r"\U00020000-\U0003ffff"
)
_FREQUENT = 0.2


def fit_counts(vectorizer: Any, documents: Sequence[Any]) -> tuple[Any, sparse.csr_array]:
    """Return the fitted vectorizer, or None for count matrices, and the counts of all units."""
    offsets = unit_offsets(documents)
    matrices = [n for n, units in enumerate(documents) if not isinstance(units, list)]
    if matrices:
        return None, stack_counts(None, documents, documents[matrices[0]].shape[1])
    units = list(map(normalize_text, chain.from_iterable(documents)))
    if vectorizer is None:
        return _fit_default(units, offsets)
    fitted = clone(vectorizer)
    return fitted, _checked(fitted.fit_transform(units), offsets, "The vectorizer gave")


def stack_counts(vectorizer: Any, documents: Sequence[Any], n_words: int) -> sparse.csr_array:
    """Return the counts of all units, of texts and of count matrices alike."""
    offsets = unit_offsets(documents)
    has_text = [isinstance(units, list) and bool(units) for units in documents]
    texts = [units for units, is_text in zip(documents, has_text) if is_text]
    if texts:
        if vectorizer is None:
            raise ValueError(
                f"Sample {has_text.index(True)} is text, but the training data has count "
                "matrices, so there is no vocabulary to read it with."
            )
        counts = vectorizer.transform(list(map(normalize_text, chain.from_iterable(texts))))
        if all(isinstance(units, list) for units in documents):
            return _checked(counts, offsets, "The vectorizer gave")
        counts = sparse.csr_array(counts)
    blocks, start = [sparse.csr_array((0, n_words))], 0
    for position, units in enumerate(documents):
        if has_text[position]:
            blocks.append(counts[start : start + len(units)])
            start += len(units)
        elif not isinstance(units, list):
            if units.shape[1] != n_words:
                raise ValueError(
                    f"Sample {position} is a count matrix with {units.shape[1]} columns, but the "
                    f"vocabulary has {n_words} words."
                )
            blocks.append(units)
    return _checked(sparse.vstack(blocks, format="csr"), offsets, "X has")


def unit_offsets(documents: Sequence[Any]) -> np.ndarray:
    """Return where each document's units start, followed by where the last ones end."""
    return offsets_of(len(d) if isinstance(d, list) else d.shape[0] for d in documents)


def _checked(matrix: Any, offsets: np.ndarray, subject: str) -> sparse.csr_array:
    counts = sparse.csr_array(matrix, dtype=np.float64, copy=True)
    if counts.shape[0] != offsets[-1]:
        raise ValueError(f"{subject} {counts.shape[0]} rows for {offsets[-1]} units.")
    counts.check_format()
    counts.sum_duplicates()
    counts.eliminate_zeros()
    values = counts.data
    is_count = (values > 0) & (values <= MAX_TOKENS) & (values == np.floor(values))
    if not is_count.all():
        row = np.searchsorted(counts.indptr, is_count.argmin(), "right") - 1
        position = np.searchsorted(offsets, row, "right") - 1
        raise ValueError(
            f"{subject} the value {values[is_count.argmin()]} in unit {row - offsets[position]} of "
            f"sample {position}. The model needs counts, as from a CountVectorizer: whole numbers "
            f"up to {MAX_TOKENS:,}, not negative, fractional or NaN."
        )
    return counts


def _token_pattern(units: list[str]) -> str:
    """Match words of any length; in a script with no spaces, single characters."""
    others = "".join(set("".join(unit for unit in units if not unit.isascii())))
    if not (others and re.search(f"[{_UNSPACED}{combining_marks()}]", others)):
        return r"\w+"
    letter, mark = rf"[^\W{_UNSPACED}]", f"[{combining_marks()}]"
    return rf"{letter}+(?:{mark}+{letter}*)*|\w{mark}*"


def _fit_default(units: list[str], offsets: np.ndarray) -> tuple[Any, sparse.csr_array]:
    pattern = _token_pattern(units)
    if not any(map(re.compile(pattern).search, units)):
        return None, sparse.csr_array((len(units), 0))
    counter = CountVectorizer(token_pattern=pattern)
    counts = sparse.csr_array(counter.fit_transform(units))
    words = counter.get_feature_names_out()
    # Writers of prose repeat a word once they have used it, which says little about the topic.
    is_prose = len(words) >= TUNING.prose_vocabulary
    present = (counts > 0).astype(np.int64)
    counts = present if is_prose else counts

    is_kept = _select_words(words, present, offsets, is_prose)
    vocabulary = words[is_kept].tolist()
    vectorizer = CountVectorizer(token_pattern=pattern, binary=is_prose, vocabulary=vocabulary)
    return vectorizer.fit([""]), _checked(counts[:, is_kept], offsets, "The vectorizer gave")


def _select_words(
    words: np.ndarray, present: sparse.csr_array, offsets: np.ndarray, is_prose: bool
) -> np.ndarray:
    """Drop function words and rare words, each only as far as the corpus can spare them."""
    n_units, n_documents = present.shape[0], len(offsets) - 1
    frequency = present.sum(axis=0)
    is_kept = np.array([word not in ENGLISH_STOP_WORDS for word in words])
    if is_prose:
        # The function words of any language are frequent, and do not cluster as topics do.
        share = frequency / n_units
        recurrence = (present[1:] * present[:-1]).sum(axis=0) / frequency
        is_kept &= (share <= _FREQUENT) | (recurrence - share > 0.25 * (1 - share))
    if 3 * frequency[is_kept].sum() < frequency.sum():
        is_kept[:] = True

    membership = sparse.csr_array((np.ones(n_units), np.arange(n_units), offsets))
    spread = np.bincount((membership @ present).indices, minlength=len(words))
    for least in range(min(TUNING.min_documents, 1 + n_documents // 10), 1, -1):
        if 2 * frequency[is_kept & (spread >= least)].sum() >= frequency[is_kept].sum():
            return is_kept & (spread >= least)
    return is_kept


def word_names(vectorizer: Any, n_words: int) -> np.ndarray:
    """Return the word of each column or, if the columns have no names, their numbers."""
    if hasattr(vectorizer, "get_feature_names_out"):
        return np.asarray(vectorizer.get_feature_names_out(), dtype=object)
    return np.arange(n_words)


def reads_its_own_words(vectorizer: Any) -> bool:
    """Tell whether the vectorizer's words, joined by spaces, are counted as those words."""
    return (
        isinstance(vectorizer, CountVectorizer)
        and vectorizer.analyzer == "word"
        and vectorizer.ngram_range[1] == 1
        and vectorizer.tokenizer is None
    )
