"""Whether documents share a plan, by comparing how their words change from start to end."""

import math
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

_N_PARTS = 6
# Standard errors by which the same parts of two documents must be alike.
_SIGNIFICANT = 4.0
# So many documents show even that any text starts and ends in its own way, which is no plan.
_LEAST_AGREEMENT = 0.001
# Beside words, vectors decide only where they leave no doubt.
_CLEAR_AGREEMENT = 0.1


def share_plan(counts: sparse.csr_array, vectors: np.ndarray, offsets: np.ndarray) -> bool:
    """Tell whether the documents have like words in like places, or clearly the same subjects."""
    if counts.nnz:
        _, columns, n_units = np.unique(counts.indices, return_inverse=True, return_counts=True)
        rarity = np.log((counts.shape[0] + 1) / n_units)[columns]
        cells = (1 + np.log(counts.data)) * rarity, columns, counts.indptr
        words = normalize(sparse.csr_array(cells, shape=(counts.shape[0], len(n_units))))
        agreement, n_errors, overlap = _compare(words, offsets)
        if n_errors > _SIGNIFICANT and agreement > _LEAST_AGREEMENT:
            return True
        if overlap > 0.15 + 0.3 / np.count_nonzero(np.diff(offsets)):
            return True
    vectors = np.nan_to_num(vectors)
    if not vectors.any():
        return False
    agreement, n_errors, overlap = _compare(vectors / np.abs(vectors).max(), offsets)
    least = _CLEAR_AGREEMENT if counts.nnz else _LEAST_AGREEMENT
    return (n_errors > _SIGNIFICANT and agreement > least) or overlap > 0.7


def _compare(units: Any, offsets: np.ndarray) -> tuple[float, float, float]:
    """Correlate the documents' parts, less each document's mean, between all pairs of documents.

    Return the mean for parts in the same place, that in standard errors, and the typical size for
    parts in any place. Documents with the same parts in any order have a size of 1.
    """
    parts = sparse.block_diag([_parts(size) for size in np.diff(offsets) if size], "csr") @ units
    products = parts @ parts.T
    products = products.toarray() if sparse.issparse(products) else products
    n = len(products) // _N_PARTS
    products = products.reshape(n, _N_PARTS, n, _N_PARTS).swapaxes(1, 2)
    lengths = np.sqrt(np.einsum("iikk->i", products))
    first, second = np.nonzero(np.triu(np.outer(lengths > 1e-9, lengths > 1e-9), 1))
    pairs = products[first, second] / (lengths[first] * lengths[second])[:, None, None]
    if not pairs.any():
        return 0.0, 0.0, 0.0
    # Copies of one document are so alike that they would outweigh all other pairs.
    sizes = np.linalg.norm(pairs, axis=(1, 2), keepdims=True)
    pairs *= np.minimum(1, 3 * np.median(sizes[sizes > 0]) / np.maximum(sizes, 1e-300))
    agreement, squares = np.einsum("ikk->i", pairs).mean(), (pairs**2).sum(axis=(1, 2))
    error = math.sqrt(squares.mean() / (_N_PARTS - 1) / len(pairs))
    return agreement, agreement / error, math.sqrt(np.median(squares) * (_N_PARTS - 1))


def _parts(n_units: int) -> np.ndarray:
    """Return the matrix that sums the units of each equal part, less the mean of all parts."""
    covered = np.arange(_N_PARTS + 1)[:, None] * n_units / _N_PARTS - np.arange(n_units)
    weights = np.diff(covered.clip(0, 1), axis=0)
    return weights - weights.mean(axis=0)
