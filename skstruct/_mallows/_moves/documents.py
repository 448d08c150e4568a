"""A pass over the documents, which draws the layout of each given all the others."""

from typing import NamedTuple

import numpy as np

from skstruct._core.chains import checkpoint
from skstruct._core.ragged import batches, offsets_of
from skstruct._mallows._corpus import keep_units
from skstruct._mallows._moves.blocks import Blocks, allocate_blocks
from skstruct._mallows._moves.shifts import shift_boundaries
from skstruct._mallows._moves.tables import Tables, tabulate_log_gamma
from skstruct._mallows._moves.visit import Effort, Paths, allocate_paths, visit_documents
from skstruct._mallows._settings import TUNING
from skstruct._mallows._state import ON_PLAN, State

_WORK_PER_CALL = 100_000_000  # about nanoseconds


def choose_effort(n_topics: int) -> Effort:
    """Return the moves of one visit to a document: an exchange for each pair of topics."""
    n_reinsertions = 1 if n_topics <= TUNING.few_topics else TUNING.n_reinsertions
    return Effort(TUNING.n_cuts, n_reinsertions, n_topics * (n_topics - 1) // 2)


class Space(NamedTuple):
    """Work space for any one document."""

    paths: Paths
    blocks: Blocks


class DocumentMoves:
    """The work space of the moves on one document, and the order in which they run."""

    def __init__(self, state: State, effort: Effort, least_slices: int = 1) -> None:
        self.state, self.effort = state, effort
        sizes, n_topics = np.diff(state.corpus.unit_offsets), state.settings.n_topics
        self.longest = int(sizes.max())
        self.space = self.allocate()
        n_pairs = (np.minimum(sizes, n_topics + effort.n_cuts) + 8) ** 2
        work = 16 * np.diff(state.corpus.entry_offsets) + 2 * (effort.n_reinsertions + 2) * n_pairs
        totals = offsets_of(n_topics * work)
        self.slices = list(batches(totals, min(_WORK_PER_CALL, totals[-1] // least_slices)))
        self.long_documents = np.flatnonzero(sizes > TUNING.long_document).tolist()
        self.tabulate()

    def allocate(self) -> Space:
        """Make room for the moves of one thread."""
        n_topics = self.state.settings.n_topics
        sizes = min(self.longest, n_topics + 2 * self.effort.n_cuts), self.longest, n_topics
        return Space(allocate_paths(*sizes), allocate_blocks(*sizes))

    def tabulate(self) -> None:
        """Make the moves use the present prior of the topics' words."""
        topics, word_prior = self.state.topics, self.state.topic_word_prior
        # A count seldom doubles in a sweep, and past a table's end the function is computed.
        words, tokens = (2 * int(counts.max(initial=1)) for counts in topics[:2])
        self.tables = Tables(
            tabulate_log_gamma(word_prior, words),
            tabulate_log_gamma(word_prior * max(len(topics.word_counts), 1), tokens),
            self.state.guide.lengths.weigh(np.arange(self.longest + 1)),
        )

    def run(
        self, rng: np.random.Generator, evidence: np.ndarray, power: float, is_search: bool = False
    ) -> None:
        """Visit each document. `evidence` is a (units, topics) log likelihood beside the words'."""
        state, corpus = self.state, self.state.corpus
        if state.settings.digression:
            # Those that digress say nothing of the plan, and their words stay in the counts.
            is_planned = state.digressions == ON_PLAN
            corpus, evidence = keep_units(corpus, is_planned), evidence * is_planned[:, None]
        model = (corpus, evidence, state.layouts, state.topics, self.tables, power)
        for first, stop in self.slices:
            document = first
            while document < stop:
                checkpoint()
                document = visit_documents(rng, *model, *self.space, self.effort, document, stop)
        for document in self.long_documents:
            checkpoint()
            shift_boundaries(rng, *model, self.space.paths, document)
