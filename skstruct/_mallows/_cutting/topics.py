"""The fitted model of documents that share no plan: each training segment is a topic."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

_N_KEYWORDS = 30  # by which passages are compared; with all words the time would be quadratic


def sum_rows(matrix: Any, edges: np.ndarray) -> Any:
    """Return the sums of the rows between each two edges."""
    cells = np.ones(edges[-1]), np.arange(edges[-1]), edges
    return sparse.csr_array(cells, shape=(len(edges) - 1, edges[-1])) @ matrix


def largest_columns(matrix: sparse.csr_array, n: int) -> sparse.csr_array:
    """Keep the n largest entries of each row, the largest first."""
    rows = np.arange(matrix.shape[0]).repeat(np.diff(matrix.indptr))
    order = np.lexsort((matrix.indices, -matrix.data, rows))
    order = order[np.arange(len(rows)) - matrix.indptr[rows] < n]
    offsets = np.r_[0, np.minimum(np.diff(matrix.indptr), n).cumsum()]
    return sparse.csr_array((matrix.data[order], matrix.indices[order], offsets), matrix.shape)


class Topics:
    """The topics' word counts or, for documents that have no words, their mean vectors."""

    def __init__(self, contents: sparse.csr_array) -> None:
        self.contents = contents
        n_topics = np.bincount(contents.indices, minlength=contents.shape[1])
        self.rarity = np.log((contents.shape[0] + 1) / np.maximum(n_topics, 1))
        self.columns = self._describe(contents).T.tocsr()

    def weigh(self, contents: sparse.csr_array) -> sparse.csr_array:
        """Weigh each word by how few topics have it."""
        weights = (
            np.sign(contents.data) * np.sqrt(abs(contents.data)) * self.rarity[contents.indices]
        )
        return sparse.csr_array((weights, contents.indices, contents.indptr), contents.shape)

    def _describe(self, contents: sparse.csr_array) -> sparse.csr_array:
        keywords = largest_columns(self.weigh(contents), _N_KEYWORDS)
        return normalize(keywords) if keywords.nnz else keywords

    def compare(self, contents: sparse.csr_array) -> sparse.csr_array:
        """Return the cosine between each of some passages and each topic."""
        return sparse.csr_array(self._describe(contents) @ self.columns)

    def match(self, segments: sparse.csr_array) -> np.ndarray:
        """Give a document's segments the topics most like them, each once while any is left."""
        n_segments, n_topics = segments.shape[0], self.contents.shape[0]
        likeness = largest_columns(self.compare(segments), _N_KEYWORDS).tocoo()
        labels, is_free = np.full(n_segments, -1), np.ones(n_topics, dtype=bool)
        order = np.argsort(-likeness.data.round(9), kind="stable")
        for segment, topic in zip(likeness.row[order].tolist(), likeness.col[order].tolist()):
            if labels[segment] < 0 and is_free[topic]:
                labels[segment], is_free[topic] = topic, False
        left = np.flatnonzero(labels < 0)
        spare = np.flatnonzero(is_free)[: len(left)]
        labels[left[: len(spare)]] = spare
        if len(spare) < len(left):  # more segments than topics: at least neighbours must differ
            return _alternate(self.compare(segments).toarray())
        return labels


def _alternate(likeness: np.ndarray) -> np.ndarray:
    labels = likeness.argmax(axis=1)
    for segment in range(1, len(labels)):
        likeness[segment, labels[segment - 1]] = -np.inf
        labels[segment] = likeness[segment].argmax()
    return labels
