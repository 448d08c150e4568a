"""Documents as flat arrays."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from skstruct._core.ragged import offsets_of, split_flat, to_ragged


class Corpus(NamedTuple):
    """The units that say something of their topics, and how the others borrow theirs."""

    counts: sparse.csr_array  # (units that say something, vocabulary)
    vectors: np.ndarray  # (those units, components); NaN for a unit that has none
    offsets: np.ndarray  # each document's rows of `counts`
    all_offsets: np.ndarray  # each document's units, silent ones included
    sources: np.ndarray  # for every unit a row of `counts`, or -1 if its document has none

    def select(self, first: int, stop: int) -> "Corpus":
        """Return a range of the documents."""
        offsets, all_offsets = self.offsets[first : stop + 1], self.all_offsets[first : stop + 1]
        rows, sources = (
            slice(offsets[0], offsets[-1]),
            self.sources[all_offsets[0] : all_offsets[-1]],
        )
        return Corpus(
            self.counts[rows],
            self.vectors[rows],
            offsets - offsets[0],
            all_offsets - all_offsets[0],
            np.maximum(sources - offsets[0], -1),
        )

    def spread(self, values: np.ndarray, default: Any) -> np.ndarray:
        """Give every unit the value of its source, or the default if it has none."""
        padded = np.concatenate((values, [default]))
        return to_ragged(split_flat(padded[self.sources], self.all_offsets))


class Entries(NamedTuple):
    """The documents that have words, as (word, unit, count) sorted by document, word and unit."""

    unit_offsets: np.ndarray
    token_offsets: np.ndarray  # per unit
    entry_offsets: np.ndarray
    words: np.ndarray
    units: np.ndarray  # numbered within the document
    counts: np.ndarray


class Units(NamedTuple):
    """Every unit of some documents."""

    counts: sparse.csr_array  # in canonical form
    vectors: np.ndarray
    offsets: np.ndarray

    def say_something(self) -> np.ndarray:
        """Tell which have a known word or a vector."""
        return (np.diff(self.counts.indptr) > 0) | np.isfinite(self.vectors).any(axis=1)

    def select(self, is_chosen: np.ndarray) -> "Units":
        """Return those of some documents."""
        sizes = np.diff(self.offsets)
        rows = is_chosen.repeat(sizes)
        return Units(self.counts[rows], self.vectors[rows], offsets_of(sizes[is_chosen]))

    def keep_all(self) -> Corpus:
        """Return a corpus that sets none of them aside."""
        return make_corpus(self, np.ones(self.offsets[-1], dtype=bool))

    def are_alike(self, first: int, second: int) -> bool:
        """Tell whether two documents have the same counts and vectors."""
        one, other = (slice(*self.offsets[n : n + 2]) for n in (first, second))
        return (
            self.vectors[one].shape == self.vectors[other].shape
            and np.allclose(self.vectors[one], self.vectors[other], equal_nan=True)
            and (self.counts[one] != self.counts[other]).nnz == 0
        )


def make_corpus(units: Units, is_kept: np.ndarray | None = None) -> Corpus:
    """Set aside the units that say nothing, or else those that are not to be kept."""
    is_kept, all_offsets = units.say_something() if is_kept is None else is_kept, units.offsets
    seen = offsets_of(is_kept)
    offsets = seen[all_offsets]
    firsts = np.where(np.diff(offsets) > 0, offsets[:-1], -1).repeat(np.diff(all_offsets))
    sources = np.where(firsts < 0, -1, np.maximum(seen[1:] - 1, firsts))
    return Corpus(units.counts[is_kept], units.vectors[is_kept], offsets, all_offsets, sources)


def choose_documents(is_eligible: np.ndarray, size: int) -> np.ndarray:
    """Mark up to so many, the same in every fit. Every n-th document could be of one kind."""
    chosen = np.random.default_rng(0).permutation(np.flatnonzero(is_eligible))[:size]
    return np.isin(np.arange(len(is_eligible)), chosen)


def make_entries(corpus: Corpus) -> Entries:
    """Lay a corpus out for the sampler."""
    unit_offsets = np.unique(corpus.offsets)
    by_word = corpus.counts.tocsc().tocoo()
    documents = np.arange(len(unit_offsets) - 1).repeat(np.diff(unit_offsets))[by_word.row]
    # Building a sparse matrix is a stable sort in linear time.
    by_document = sparse.csr_array(
        (by_word.data, (documents, np.arange(by_word.nnz))),
        shape=(len(unit_offsets) - 1, by_word.nnz),
    )
    order = by_document.indices
    return Entries(
        unit_offsets,
        offsets_of(corpus.counts.sum(axis=1)),
        by_document.indptr.astype(np.int64),
        by_word.col[order].astype(np.int32),
        (by_word.row - unit_offsets[documents])[order].astype(np.int32),
        by_document.data.astype(np.int32),
    )


def keep_units(entries: Entries, is_kept: np.ndarray) -> Entries:
    """Return the same entries, with counts of zero in the other units."""
    units = entries.units + entries.unit_offsets[:-1].repeat(np.diff(entries.entry_offsets))
    return entries._replace(
        token_offsets=offsets_of(np.diff(entries.token_offsets) * is_kept),
        counts=entries.counts * is_kept[units],
    )


def relative_positions(offsets: np.ndarray) -> np.ndarray:
    """Return how far through its document the middle of each unit lies."""
    sizes = np.diff(offsets)
    return (np.arange(offsets[-1]) + 0.5 - offsets[:-1].repeat(sizes)) / sizes.repeat(sizes)
