"""Documents as flat arrays."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from skstruct._ragged import offsets_of


class Corpus(NamedTuple):
    """The units that have a known word, and how the others borrow their topics."""

    counts: sparse.csr_array  # (units with words, vocabulary)
    offsets: np.ndarray  # each document's rows of `counts`
    all_offsets: np.ndarray  # each document's units, with words or without
    sources: np.ndarray  # for every unit a row of `counts`, or -1 if its document has none


class Entries(NamedTuple):
    """The documents that have words, as (word, unit, count) sorted by document, word and unit."""

    unit_offsets: np.ndarray
    token_offsets: np.ndarray  # per unit
    entry_offsets: np.ndarray
    words: np.ndarray
    units: np.ndarray  # numbered within the document
    counts: np.ndarray


def make_corpus(counts: sparse.csr_array, all_offsets: np.ndarray) -> Corpus:
    """Set aside the units with no word. `counts` is canonical, with a row for every unit."""
    has_words = np.diff(counts.indptr) > 0
    seen = offsets_of(has_words)
    offsets = seen[all_offsets]
    firsts = np.where(np.diff(offsets) > 0, offsets[:-1], -1).repeat(np.diff(all_offsets))
    sources = np.where(firsts < 0, -1, np.maximum(seen[1:] - 1, firsts))
    return Corpus(counts[has_words], offsets, all_offsets, sources)


def make_entries(corpus: Corpus) -> Entries:
    """Lay a corpus out for the sampler."""
    unit_offsets = np.unique(corpus.offsets)
    by_word = corpus.counts.tocsc().tocoo()
    documents = np.arange(len(unit_offsets) - 1).repeat(np.diff(unit_offsets))[by_word.row]
    # Building a sparse matrix is a stable sort in linear time.
    by_document = sparse.csr_array((by_word.data, (documents, np.arange(by_word.nnz))))
    order = by_document.indices
    return Entries(
        unit_offsets,
        offsets_of(corpus.counts.sum(axis=1)),
        by_document.indptr.astype(np.int64),
        by_word.col[order].astype(np.int32),
        (by_word.row - unit_offsets[documents])[order].astype(np.int32),
        by_document.data.astype(np.int32),
    )
