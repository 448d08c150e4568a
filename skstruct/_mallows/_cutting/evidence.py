"""What one document says of its subjects, read with no help from any other."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from skstruct._mallows._cutting.lattice import Evidence
from skstruct._mallows._cutting.topics import sum_rows
from skstruct._mallows._text.layout import is_heading
from skstruct._mallows._text.words import count_stems

_SAMPLE = 500  # vectors from which their dimension is estimated
# Vectors repeat what the words say, and with more weight they cut at every turn of a subject.
_WEIGHT_BESIDE_WORDS, _WEIGHT_ALONE = 0.05, 0.5
_SMALL_VOCABULARY = 100
_NEAR = 2  # units
_SIGNIFICANT = 2.0  # standard errors


class Content(NamedTuple):
    """The units of one document."""

    counts: sparse.csr_array
    vectors: np.ndarray  # less their mean; NaN for a unit that has none
    texts: list[str] | None

    def with_stems(self) -> "Content":
        """Count the stems of all its words, which no vocabulary limits."""
        return self if self.texts is None else self._replace(counts=count_stems(self.texts))

    def select(self, units: np.ndarray) -> "Content":
        """Return some of the units."""
        texts = None if self.texts is None else [self.texts[unit] for unit in units.tolist()]
        return Content(self.counts[units], self.vectors[units], texts)

    def find_headings(self) -> np.ndarray:
        """Tell which units are headings. Among many short lines, none is."""
        found = np.array([is_heading(text) for text in self.texts or ()], dtype=bool)
        is_clear = self.texts is not None and 3 * found.sum() <= len(found)
        return found if is_clear else np.zeros(len(self.vectors), dtype=bool)


def read_evidence(content: Content) -> Evidence:
    """Keep the words that can link two units, and scale the vectors."""
    counts = content.counts
    _, columns, n_units = np.unique(counts.indices, return_inverse=True, return_counts=True)
    cells, shape = (counts.data, columns, counts.indptr), (counts.shape[0], len(n_units))
    counts = sparse.csr_array(cells, shape, dtype=np.float64)[:, n_units > 1]
    # A writer repeats a word once it is used. But if most words are in most units, counts are all.
    if 2 * len(columns) < shape[0] * shape[1] or shape[1] > _SMALL_VOCABULARY:
        counts.data[:] = 1
    weight = _WEIGHT_BESIDE_WORDS if counts.nnz else _WEIGHT_ALONE
    return Evidence(counts, *_scale(np.nan_to_num(content.vectors), weight))


def changes_subject(content: Content, edges: np.ndarray) -> bool:
    """Tell whether words recur nearby or within these segments, or vectors agree, beyond chance."""
    counts = content.counts[:, np.unique(content.counts.indices)]
    n_units, n_cuts = counts.shape[0], len(edges) - 2
    if _count_errors(counts, min(_NEAR, n_units // 4)) > _SIGNIFICANT:
        return True
    # The cuts were chosen to part the words, so each must earn one more standard error.
    if _count_errors(sum_rows(counts, edges), 0) > _SIGNIFICANT + n_cuts:
        return True
    vectors = np.nan_to_num(content.vectors)
    # Vectors less their mean disagree a little by chance.
    products = (vectors[1:] * vectors[:-1]).sum(axis=1) + (vectors**2).sum() / n_units**2
    return bool(products.sum() > _SIGNIFICANT * np.sqrt((products**2).sum()))


def _count_errors(counts: sparse.csr_array, reach: int) -> float:
    """Return the excess of a word's pairs of tokens within reach, in standard errors."""
    totals, sizes = counts.sum(axis=0), counts.sum(axis=1) / max(counts.sum(), 1)
    n_near, chance = (counts * counts - counts).sum(axis=0) / 2, sizes @ sizes
    for lag in range(1, 1 + reach):
        n_near += (counts[lag:] * counts[:-lag]).sum(axis=0)
        chance += 2 * sizes[lag:] @ sizes[:-lag]
    n_pairs, weights = totals * (totals - 1) / 2, totals**-1.5
    variance = abs(chance * (1 - chance)) * n_pairs @ weights**2
    return float((n_near - chance * n_pairs) @ weights / np.sqrt(variance + 1e-9))


def _scale(vectors: np.ndarray, weight: float) -> tuple[np.ndarray, float, float]:
    """Return the vectors in units of their noise, their dimension, and the means' variance."""
    if len(vectors) < 3 or not vectors.any():
        return np.zeros((len(vectors), 0)), 0.0, 0.0
    vectors = vectors / np.abs(vectors).max()
    variance = (vectors**2).sum() / len(vectors)
    # Neighbours mostly lie in one segment, so what they do not share is noise.
    steps = np.diff(vectors, axis=0)
    noise = np.clip((steps**2).sum() / len(steps) / 2, variance / 100, variance)
    sample = steps[:: 1 + len(steps) // _SAMPLE]
    products = np.triu(sample @ sample.T, 2) ** 2
    n_pairs = (len(sample) - 1) * (len(sample) - 2) / 2
    dimension = (2 * noise) ** 2 * n_pairs / max(products.sum(), 1e-12)
    dimension = weight * np.clip(dimension, 1, vectors.shape[1])
    return (
        np.ascontiguousarray(vectors * np.sqrt(dimension / noise)),
        dimension,
        variance / noise - 1,
    )
