"""From documents to the counts and vectors of their units, as one fitted model reads them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from skstruct._mallows._corpus import Units
from skstruct._mallows._forms import are_vectors, as_vectors
from skstruct._mallows._input import Document
from skstruct._mallows._likelihood.vectors import (
    check_vector_size,
    learn_projection,
    remove_subject,
)
from skstruct._mallows._settings import TUNING
from skstruct._mallows._text.embedding import embed, spell
from skstruct._mallows._text.words import fit_counts, stack_counts, unit_offsets


class Embedder(NamedTuple):
    """The user's `embedder`."""

    source: Any
    verbose: bool
    truncates: bool  # as for the stored formats 1 and 2

    def vectors(self, documents: Sequence[Document]) -> dict[str, np.ndarray]:
        """Return the vector of each text that is not blank."""
        if self.source is None:
            return {}
        texts = [spell(unit) for units in documents if isinstance(units, list) for unit in units]
        return embed(self.source, filter(None, texts), self.verbose, self.truncates)


class Encoder(NamedTuple):
    """A vocabulary, and a projection of vectors. Either may be empty."""

    vectorizer: Any
    n_words: int
    projection: np.ndarray  # (size of a vector, components)

    def encode(self, documents: Sequence[Document], embedder: Embedder) -> Units:
        """Return the units of any documents."""
        counts, vectors, offsets = self.read(documents, embedder)
        return Units(counts, vectors @ self.projection, offsets)

    def read(self, documents: Sequence[Document], embedder: Embedder) -> Units:
        """Return those units before their vectors are projected."""
        size = len(self.projection)
        embedded = embedder.vectors(documents) if size else {}
        has_text = [isinstance(units, list) and bool(units) for units in documents]
        if self.n_words == 0 and embedder.source is None and any(has_text):
            raise ValueError(
                f"Sample {has_text.index(True)} is text, but the training data has vectors. Pass "
                "vectors, or set embedder to what made them."
            )
        # These give no counts.
        is_silent = [
            self.n_words == 0 or (size > 0 and isinstance(units, np.ndarray)) for units in documents
        ]
        counted = [
            sparse.csr_array((np.shape(units)[0], self.n_words)) if silent else units
            for units, silent in zip(documents, is_silent)
        ]
        counts = stack_counts(self.vectorizer, counted, self.n_words)
        vectors = _centred_vectors(documents, is_silent, embedded, size)
        return Units(counts, vectors, unit_offsets(documents))

    def reads_prose(self, counts: sparse.csr_array, *, is_default: bool) -> bool:
        """Tell whether the training units are as varied as real text, which no topic fits well."""
        if self.n_words == 0:
            return len(self.projection) > TUNING.vector_components
        if is_default and self.vectorizer is not None:
            return bool(self.vectorizer.binary)
        return len(np.unique(counts.indices)) >= TUNING.prose_vocabulary


def learn_encoder(
    documents: Sequence[Document],
    vectorizer: Any,
    embedder: Embedder,
    keywords: Sequence[str] | None,
) -> tuple[Encoder, Units]:
    """Return the encoder that suits these documents, and their units."""
    offsets, is_vectors = unit_offsets(documents), are_vectors(documents)
    matrices = [units for units in documents if not isinstance(units, list)]
    embedded: dict[str, np.ndarray] = {}
    if is_vectors:
        size = next(units.shape[1] for units in matrices if units.shape[0])
        check_vector_size(size, "X has")
        counts, vectors, _ = Encoder(None, 0, np.zeros((size, 0))).read(documents, embedder)
        vectorizer = None
    else:
        vectorizer, counts = fit_counts(vectorizer, documents, keywords)
        if matrices and embedder.source is not None:
            raise ValueError("embedder needs texts, but X has count matrices. Set embedder=None.")
        embedded = embedder.vectors(documents)
        size = len(next(iter(embedded.values()), ()))
        vectors = _centred_vectors(documents, [False] * len(documents), embedded, size)
    projection = learn_projection(vectors) if size else np.zeros((0, 0))
    encoder = Encoder(vectorizer, counts.shape[1], projection)
    return encoder, Units(counts, vectors @ projection, offsets)


def _centred_vectors(
    documents: Sequence[Document],
    is_given: list[bool],
    embedded: dict[str, np.ndarray],
    size: int,
) -> np.ndarray:
    """Return each unit's vector less its document's mean, or NaN if it has none."""
    offsets = unit_offsets(documents)
    vectors = np.full((offsets[-1], size), np.nan)
    for position, units in enumerate(documents if size else ()):
        own = vectors[offsets[position] : offsets[position + 1]]
        if isinstance(units, list):
            rows = {
                n: embedded[text] for n, text in enumerate(map(spell, units)) if text in embedded
            }
            if rows:
                own[list(rows)] = as_vectors(np.array(list(rows.values())), size, position)
        elif is_given[position] and len(own):
            own[:] = as_vectors(units, size, position)
        own[:] = remove_subject(own)
    return vectors
