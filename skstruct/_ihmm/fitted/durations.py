"""The most probable states among those whose runs all last, a sequence's first and last aside."""

import numpy as np

from skstruct._numba.jit import kernel

# Far below any likelihood that decides a path, yet small enough to add up without loss.
_LOWEST_LOG_LIKELIHOOD = -1e6


def has_short_runs(labels: np.ndarray, is_start: np.ndarray, shortest: int) -> bool:
    """Tell whether a run between two others is shorter than this."""
    is_edge = is_start.copy()
    is_edge[1:-1] |= labels[1:] != labels[:-1]
    edges = np.flatnonzero(is_edge)
    is_inner = ~(is_start[edges[:-1]] | is_start[edges[1:]])
    return bool((np.diff(edges)[is_inner] < shortest).any())


class LastingPath:
    """Viterbi's recursion, in which a run is entered only `shortest` rows after it began.

    `log_matrix` has the log transition probabilities, and last those of the first state.
    """

    def __init__(self, log_matrix: np.ndarray, is_start: np.ndarray, shortest: int) -> None:
        n_rows, n_states = len(is_start) - 1, log_matrix.shape[1]
        self.log_matrix, self.is_start, self.shortest = log_matrix, is_start, shortest
        # Of the best paths whose present run may end, and of staying in a state from the start.
        self.scores = np.zeros((2, n_states))
        # For the runs that began in the latest rows, their score less that of staying.
        self.young = np.zeros((min(shortest, n_rows), n_states))
        self.sources = np.zeros((n_rows, n_states), np.int16)
        self.has_matured = np.zeros((n_rows, n_states), np.bool_)
        self.path = np.zeros(n_rows, np.int64)
        self.first = 0

    def add(self, start: int, log_likelihoods: np.ndarray) -> None:
        """Take the next rows. A sequence's part of `path` is filled in once it has ended."""
        relative = log_likelihoods - log_likelihoods.max(axis=1, keepdims=True)
        relative = np.maximum(relative, _LOWEST_LOG_LIKELIHOOD)
        state = self.scores, self.young, self.sources, self.has_matured, self.path
        self.first = _advance(start, relative, self.is_start, self.log_matrix, self.first, *state)


@kernel
def _advance(
    start: int,
    log_likelihoods: np.ndarray,
    is_start: np.ndarray,
    log_matrix: np.ndarray,
    first: int,
    scores: np.ndarray,
    young: np.ndarray,
    sources: np.ndarray,
    has_matured: np.ndarray,
    path: np.ndarray,
) -> int:
    """Return the first row of the sequence that is under way."""
    best, staying = scores[0], scores[1]
    shortest, n_states = young.shape
    for row in range(start, start + len(log_likelihoods)):
        if is_start[row]:
            first = row
        for state in range(n_states):
            entry = -np.inf
            for source in range(0 if row == first else n_states):
                if source != state and best[source] + log_matrix[source, state] > entry:
                    entry, sources[row, state] = best[source] + log_matrix[source, state], source
            young[row % shortest, state] = entry - staying[state] - log_matrix[state, state]
        for state in range(n_states):
            gain = log_likelihoods[row - start, state] + log_matrix[state, state]
            if row == first:
                staying[state] = 0.0
                best[state] = log_likelihoods[row - start, state] + log_matrix[n_states, state]
                continue
            staying[state] += gain
            best[state] += gain
            matured = young[(row + 1) % shortest, state] + staying[state]
            if row - shortest >= first and matured > best[state]:
                best[state], has_matured[row, state] = matured, True
        if is_start[row + 1]:
            _trace_back(first, row + 1, scores, young, sources, has_matured, path)
    return first


@kernel
def _trace_back(
    first: int,
    stop: int,
    scores: np.ndarray,
    young: np.ndarray,
    sources: np.ndarray,
    has_matured: np.ndarray,
    path: np.ndarray,
) -> None:
    shortest, n_states = young.shape
    most, state, began = -np.inf, 0, -1
    for last in range(n_states):
        if scores[0, last] > most:
            most, state, began = scores[0, last], last, -1
    for row in range(max(first + 1, stop - shortest + 1), stop):  # the last run may be short
        for last in range(n_states):
            if young[row % shortest, last] + scores[1, last] > most:
                most, state, began = young[row % shortest, last] + scores[1, last], last, row
    for row in range(stop - 1, first - 1, -1):
        path[row] = state
        if began < 0 and has_matured[row, state]:
            began = row - shortest + 1
        if row == began:
            state, began = int(sources[row, state]), -1
