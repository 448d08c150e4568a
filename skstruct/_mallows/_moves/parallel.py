"""A pass over many documents at once: given the topics' words, they are independent.

Drawing those words, rather than integrating them out, makes a chain on few documents stick. Among
many, no document has much say in its own topics.
"""

from queue import SimpleQueue

import numpy as np
from scipy import sparse

from skstruct._core.threads import run_pieces
from skstruct._mallows._hyperparameters import draw_log_weights
from skstruct._mallows._moves.documents import DocumentMoves, Space
from skstruct._mallows._moves.shifts import shift_boundaries
from skstruct._mallows._moves.visit import Effort, visit_documents
from skstruct._mallows._state import ON_PLAN, State

# Each part has its own random numbers, so the parts must not depend on the number of threads.
_LEAST_PARTS = 16


class ParallelMoves(DocumentMoves):
    """The moves on one document, with its words as evidence like any other."""

    def __init__(
        self, state: State, effort: Effort, counts: sparse.csr_array, n_threads: int
    ) -> None:
        super().__init__(state, effort, _LEAST_PARTS)
        corpus, self.counts = state.corpus, counts
        self.n_threads = min(n_threads, len(self.slices))
        self.wordless = corpus._replace(
            token_offsets=np.zeros_like(corpus.token_offsets),
            entry_offsets=np.zeros_like(corpus.entry_offsets),
        )
        self.rows = [slice(*corpus.unit_offsets[[first, stop]]) for first, stop in self.slices]
        self.part_counts = [counts[rows] for rows in self.rows]
        self.spaces: SimpleQueue[Space] = SimpleQueue()
        self.spaces.put(self.space)
        for _ in range(1, self.n_threads):
            self.spaces.put(self.allocate())

    def run(
        self, rng: np.random.Generator, evidence: np.ndarray, power: float, is_search: bool = False
    ) -> None:
        """Visit each document. Outside the search, `power` must be 1."""
        shape = self.state.topics.word_counts + self.state.topic_word_prior
        # A draw all but forbids a word that its topic has yet to meet, and the mean does not.
        log_words = np.log(shape / shape.sum(axis=0)) if is_search else draw_log_weights(rng, shape)
        self.visit_all(rng, evidence, log_words, power)

    def visit_all(
        self, rng: np.random.Generator, evidence: np.ndarray, log_words: np.ndarray, power: float
    ) -> None:
        """Visit each document, given a (vocabulary, topics) table of log probabilities."""
        state, before = self.state, self.state.labels()
        seeds, total = rng.integers(2**63, size=len(self.slices)), np.empty_like(evidence)

        def visit(part: int) -> None:
            rows, (first, stop) = self.rows[part], self.slices[part]
            total[rows] = evidence[rows] + self.part_counts[part] @ log_words
            total[rows][state.digressions[rows] != ON_PLAN] = 0.0  # they say nothing of the plan
            # The kernels add no tokens here, but threads that write to one place slow each other.
            topics = state.topics._replace(token_counts=np.zeros_like(state.topics.token_counts))
            own_rng, (paths, blocks) = np.random.default_rng(seeds[part]), self.spaces.get()
            model = (own_rng, self.wordless, total, state.layouts, topics, self.tables, power)
            try:
                visit_documents(*model, paths, blocks, self.effort, first, stop)
                for document in self.long_documents:
                    if first <= document < stop:
                        shift_boundaries(*model, paths, document)
            finally:
                self.spaces.put(Space(paths, blocks))

        run_pieces(visit, range(len(self.slices)), self.n_threads)
        self._recount(before)

    def _recount(self, before: np.ndarray) -> None:
        topics, after = self.state.topics, self.state.labels()
        moved, ballots = np.flatnonzero(before != after), np.eye(len(topics.token_counts))
        change = self.counts[moved].T @ (ballots[after[moved]] - ballots[before[moved]])
        topics.word_counts[:] += change.astype(np.int32)
        topics.token_counts[:] += change.sum(axis=0).astype(np.int64)
