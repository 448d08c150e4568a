"""A pass over the documents, which draws the layout of each given all the others."""

import numpy as np

from skstruct._chains import checkpoint
from skstruct._mallows._corpus import keep_units
from skstruct._mallows._moves.blocks import allocate_blocks
from skstruct._mallows._moves.shifts import shift_boundaries
from skstruct._mallows._moves.tables import Tables, tabulate_log_gamma
from skstruct._mallows._moves.visit import Effort, allocate_paths, visit_documents
from skstruct._mallows._settings import TUNING
from skstruct._mallows._state import ON_PLAN, State
from skstruct._ragged import batches, offsets_of

_WORK_PER_CALL = 100_000_000  # about nanoseconds


def choose_effort(n_topics: int) -> Effort:
    """Return the moves of one visit to a document: an exchange for each pair of topics."""
    return Effort(TUNING.n_cuts, TUNING.n_reinsertions, n_topics * (n_topics - 1) // 2)


class DocumentMoves:
    """The work space of the moves on one document, and the order in which they run."""

    def __init__(self, state: State, effort: Effort) -> None:
        self.state, self.effort = state, effort
        sizes, n_topics = np.diff(state.corpus.unit_offsets), state.settings.n_topics
        self.longest = int(sizes.max())
        max_blocks = min(self.longest, n_topics + 2 * effort.n_cuts)
        self.blocks = allocate_blocks(max_blocks, self.longest, n_topics)
        self.paths = allocate_paths(max_blocks, self.longest, n_topics)
        n_pairs = (np.minimum(sizes, n_topics + effort.n_cuts) + 8) ** 2
        work = 16 * np.diff(state.corpus.entry_offsets) + 2 * (effort.n_reinsertions + 2) * n_pairs
        self.slices = list(batches(offsets_of(n_topics * work), _WORK_PER_CALL))
        self.long_documents = np.flatnonzero(sizes > TUNING.long_document).tolist()
        self.tabulate()

    def tabulate(self) -> None:
        """Make the moves use the present prior of the topics' words."""
        topics, word_prior = self.state.topics, self.state.topic_word_prior
        # A count seldom doubles in a sweep, and past a table's end the function is computed.
        words, tokens = (2 * int(counts.max(initial=1)) for counts in topics[:2])
        self.tables = Tables(
            tabulate_log_gamma(word_prior, words),
            tabulate_log_gamma(word_prior * max(len(topics.word_counts), 1), tokens),
            tabulate_log_gamma(1.0, self.longest),
        )

    def run(self, rng: np.random.Generator, evidence: np.ndarray, power: float) -> None:
        """Visit each document. `evidence` is a (units, topics) log likelihood beside the words'."""
        state, corpus = self.state, self.state.corpus
        if state.settings.digression:
            # Those that digress say nothing of the plan, and their words stay in the counts.
            is_planned = state.digressions == ON_PLAN
            corpus, evidence = keep_units(corpus, is_planned), evidence * is_planned[:, None]
        model = (corpus, evidence, state.layouts, state.topics, self.tables, power)
        for first, stop in self.slices:
            checkpoint()
            visit_documents(rng, *model, self.paths, self.blocks, self.effort, first, stop)
        for document in self.long_documents:
            checkpoint()
            shift_boundaries(rng, *model, self.paths, document)
