"""The part of the estimator that turns documents into counts and vectors."""

from typing import Any, Self

import numpy as np
from scipy import sparse

from skstruct._core.base import StructureEstimator
from skstruct._core.warn import warn
from skstruct._mallows._corpus import Corpus, Units, make_corpus
from skstruct._mallows._encoder import Embedder, Encoder, learn_encoder
from skstruct._mallows._forms import align_columns, first_columns
from skstruct._mallows._input import Document, Reader, choose_reader, read_units
from skstruct._mallows._text.layout import remove_layout
from skstruct._mallows._text.words import MAX_TOKENS
from skstruct.exceptions import InputWarning

MAX_CELLS = 500_000_000


class Reading(StructureEstimator):
    """Learns how to read documents, and reads them."""

    n_components: Any
    split: Any
    vectorizer: Any
    embedder: Any
    vectorizer_: Any
    weights_: np.ndarray
    # The headings that the training documents share, if those are their sections.
    _outline_: list[str]

    def __sklearn_clone__(self) -> Self:
        """Share the embedder, whose copy would be large and would start with an empty cache."""
        bare = object.__new__(type(self))
        bare.__dict__ = vars(self) | {"embedder": None}
        twin = StructureEstimator.__sklearn_clone__(bare)
        twin.embedder = self.embedder
        return twin

    def _start_reading(self, samples: list[Any]) -> None:
        reader = choose_reader(samples) if self.split == "auto" else Reader(self.split)
        self.split_, self._unit_size_, self._text_format_ = reader
        self._columns_, self.vectorizer_ = first_columns(samples), None

    def _learn_units(
        self, documents: list[Document], originals: np.ndarray, keywords: list[str] | None
    ) -> Units:
        """Learn the vocabulary and the projection from the documents that are no copies."""
        distinct = [units if originals[n] == n else [] for n, units in enumerate(documents)]
        encoder, units = learn_encoder(distinct, self.vectorizer, self._embedder(), keywords)
        self.vectorizer_, self._n_words_, self._projection_ = encoder
        if (originals != np.arange(len(documents))).any():
            units = encoder.encode(documents, self._embedder())
        counts = units.counts
        check_size(counts, 1 if self.n_components == "auto" else int(self.n_components))
        if not units.say_something().any():
            raise ValueError("X has no words: every sample is empty, or has none that is counted.")
        if counts.sum() > MAX_TOKENS:
            raise ValueError(f"X has {counts.sum():,.0f} tokens; the limit is {MAX_TOKENS:,}.")
        if np.diff(units.offsets).max() == 1:
            warn(
                f"Every document is a single unit (split={self.split_!r}), so there is nothing to "
                "segment. Choose another split, or pass each document as a list of units.",
                InputWarning,
            )
        self._is_prose_ = encoder.reads_prose(counts, is_default=self.vectorizer is None)
        return units

    def _reader(self) -> Reader:
        return Reader(self.split_, self._unit_size_, self._text_format_)

    def _encoder(self) -> Encoder:
        return Encoder(self.vectorizer_, self._n_words_, self._projection_)

    def _embedder(self) -> Embedder:
        return Embedder(self.embedder, bool(self.verbose), self._text_format_ < 3)

    def _split(self, samples: list[Any]) -> list[Document]:
        return self._without_layout(self._split_as_written(samples))

    def _without_layout(self, documents: list[Document]) -> list[Document]:
        if self._text_format_ < 3:
            return documents
        return [remove_layout(units) if isinstance(units, list) else units for units in documents]

    def _split_as_written(self, samples: list[Any]) -> list[Document]:
        if self._columns_:
            samples = align_columns(samples, self._columns_, is_strict=True)
        elif first_columns(samples) and hasattr(self.vectorizer_, "get_feature_names_out"):
            samples = align_columns(
                samples, self.vectorizer_.get_feature_names_out(), is_strict=False
            )
        reader = self._reader()
        return [read_units(sample, reader, position) for position, sample in enumerate(samples)]

    def _corpus(self, documents: list[Document]) -> Corpus:
        units = self._encoder().encode(documents, self._embedder())
        check_size(units.counts, len(self.weights_))
        return make_corpus(units)

    def _encode(self, samples: list[Any]) -> Corpus:
        return self._corpus(self._split(samples))


def check_size(counts: sparse.csr_array, n_topics: int) -> None:
    for size, name in zip(counts.shape, ("units", "words in the vocabulary")):
        if size * n_topics > MAX_CELLS:
            raise ValueError(
                f"There are {size:,} {name}, and with n_components={n_topics} the limit is "
                f"{MAX_CELLS // n_topics:,}."
            )
