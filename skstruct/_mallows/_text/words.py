"""From units to word counts."""

import re
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, count, pairwise
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.feature_extraction.text import CountVectorizer

from skstruct._core.ragged import offsets_of
from skstruct._input.symbols import combining_marks, normalize_text
from skstruct._mallows._corpus import relative_positions
from skstruct._mallows._settings import TUNING

MAX_TOKENS = 2_000_000_000

# Scripts with no spaces between words: Thai and Lao, Myanmar, Khmer, kana and ideographs.
_UNSPACED = (
    r"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff"
    r"\U00020000-\U0003ffff"
)
_ASCII_WORDS = re.sub(r"\W", " ", bytes(range(128)).decode())  # a table for `str.translate`
_UNSPACED_RUN = re.compile(f"[{_UNSPACED}]+")
_ANY_WORD = re.compile(rf"[^\s{_UNSPACED}]+|\S[^\s\w]*")
_STEM = 6  # letters, after which the forms of a word differ in most languages
_is_code = re.compile(r"[\d_]").search


def fit_counts(
    vectorizer: Any, documents: Sequence[Any], keywords: Sequence[str] | None = ()
) -> tuple[Any, sparse.csr_array]:
    """Return the fitted vectorizer, or None for count matrices, and the counts of all units.

    The default vectorizer keeps the keywords or, given None, every word.
    """
    offsets = unit_offsets(documents)
    matrices = [n for n, units in enumerate(documents) if not isinstance(units, list)]
    if matrices:
        return None, stack_counts(None, documents, documents[matrices[0]].shape[1])
    units = list(map(normalize_text, chain.from_iterable(documents)))
    if vectorizer is None:
        return _fit_default(units, offsets, keywords)
    fitted = clone(vectorizer)
    counts = fitted.fit_transform(units)
    if keywords and isinstance(fitted, CountVectorizer):
        analyze = fitted.set_params(stop_words=None).build_analyzer()
        words = {*fitted.vocabulary_, *chain.from_iterable(map(analyze, keywords))}
        stop_words = sorted(set(vectorizer.get_stop_words() or ()) - words) or None
        fitted = clone(fitted).set_params(vocabulary=sorted(words), stop_words=stop_words)
        counts = fitted.fit_transform(units)
    return fitted, _checked(counts, offsets, "The vectorizer gave")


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
            blocks.append(sparse.csr_array(units))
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
            f"up to {MAX_TOKENS:,}, not negative, fractional or NaN. Vectors are dense "
            "float matrices, in every document."
        )
    return counts


def _token_pattern(units: list[str]) -> str:
    """Match words of any length; in a script with no spaces, single characters."""
    others = "".join(set("".join(unit for unit in units if not unit.isascii())))
    if not (others and re.search(f"[{_UNSPACED}{combining_marks()}]", others)):
        return r"\w[\w\u0307]*"  # in lower case, the Turkish capital I is an i and this dot
    letter, mark = rf"[^\W{_UNSPACED}]", f"[{combining_marks()}]"
    return rf"{letter}+(?:{mark}+{letter}*)*|\w{mark}*"


def _tally(units: Iterable[Iterable[str]]) -> tuple[list[str], sparse.csr_array]:
    """Count as a CountVectorizer does, in half its time. The words are in order of appearance."""
    numbers, columns, offsets = defaultdict[str, int](count().__next__), array("i"), [0]
    for words in units:
        columns.extend(map(numbers.__getitem__, words))
        offsets.append(len(columns))
    cells = np.ones(len(columns), dtype=np.int32), np.asarray(columns), offsets
    counts = sparse.csr_array(cells, shape=(len(offsets) - 1, len(numbers))).tocsc()
    counts.sum_duplicates()  # by column they are sorted already
    return list(numbers), counts.tocsr()


def _find_words(text: str, find: Callable[[str], list[str]]) -> list[str]:
    text = text.lower()
    return text.translate(_ASCII_WORDS).split() if text.isascii() else find(text)


def count_stems(texts: list[str]) -> sparse.csr_array:
    """Count the starts of words, and in a script with no spaces the pairs of characters."""
    find = re.compile(_token_pattern(texts)).findall

    def find_with_pairs(text: str) -> list[str]:
        pairs = (a + b for run in _UNSPACED_RUN.findall(text) for a, b in pairwise(find(run)))
        return [*find(_UNSPACED_RUN.sub(" ", text)), *pairs]

    def find_stems(text: str) -> list[str]:
        words = _find_words(normalize_text(text), find_with_pairs)
        words += ["#" * len(word) for word in words if word.isdigit()]  # years are of one kind
        return [word if _is_code(word) else word[:_STEM] for word in words]

    return _tally(map(find_stems, texts))[1].astype(np.float64)


def count_words(text: str) -> int:
    """Return the length of a text in words. In a script with no spaces, a character is one."""
    return len(text.split() if text.isascii() else _ANY_WORD.findall(text))


def _fit_default(
    units: list[str], offsets: np.ndarray, keywords: Sequence[str] | None
) -> tuple[Any, sparse.csr_array]:
    pattern = _token_pattern(units)
    if not any(map(re.compile(pattern).search, units)):
        return None, sparse.csr_array((len(units), 0))
    find, texts = re.compile(pattern).findall, [*units, " ".join(keywords or ())]
    words, counts = _tally(_find_words(text, find) for text in texts)
    is_keyword = (counts[[-1]].sum(axis=0) > 0) | (keywords is None)
    # Writers of prose repeat a word once they have used it, which says little about the topic.
    is_prose = len(words) >= TUNING.prose_vocabulary
    present = (counts[:-1] > 0).astype(np.int64)
    counts = present if is_prose else counts[:-1]

    is_kept = _are_shared(present, offsets)
    if is_prose and (is_local := is_kept & ~_pervade(present, offsets)).any():
        is_kept = is_local
    columns = sorted(np.flatnonzero(is_kept | is_keyword).tolist(), key=words.__getitem__)
    vocabulary = [words[column] for column in columns]
    vectorizer = CountVectorizer(token_pattern=pattern, binary=is_prose, vocabulary=vocabulary)
    return vectorizer.fit([""]), _checked(counts[:, columns], offsets, "The vectorizer gave")


def _are_shared(present: sparse.csr_array, offsets: np.ndarray) -> np.ndarray:
    """Drop the rare words, as far as they are less than half of the text."""
    n_documents, frequency = int(np.count_nonzero(np.diff(offsets))), present.sum(axis=0)
    totals = _by_document(present, offsets, np.ones(offsets[-1]))
    spread = np.bincount(totals.indices, minlength=present.shape[1])
    for least in range(min(TUNING.min_documents, 1 + n_documents // 10), 1, -1):
        if 2 * frequency[spread >= least].sum() >= frequency.sum():
            return spread >= least
    return spread > 0


def _pervade(present: sparse.csr_array, offsets: np.ndarray) -> np.ndarray:
    """Tell which words run through a document from its first third to its last.

    Those that do so in some documents name their subject, and topics would form around them. Those
    that do so in all are the commonest function words, which only cost time.
    """
    positions = relative_positions(offsets)
    ends = positions < 1 / 3, positions > 2 / 3
    first, last = (_by_document(present, offsets, end) for end in ends)
    pairs = first.sum(axis=1) @ last.sum(axis=1) / max(first.sum() * last.sum(), 1)
    expected = first.sum(axis=0) * last.sum(axis=0) * pairs
    is_subject = (first * last).sum(axis=0) > TUNING.subject_excess * expected
    is_frequent = [end @ present > TUNING.frequent_share * end.sum() for end in ends]
    return is_subject | np.all(is_frequent, axis=0)


def _by_document(
    present: sparse.csr_array, offsets: np.ndarray, weights: np.ndarray
) -> sparse.csr_array:
    cells = weights.astype(np.float64), np.arange(len(weights)), offsets
    return sparse.csr_array(cells, shape=(len(offsets) - 1, len(weights))) @ present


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
