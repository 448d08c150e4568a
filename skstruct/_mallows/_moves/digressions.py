"""Units that leave their document's plan, and take a topic from the weights instead."""

import math

import numpy as np
from scipy import sparse

from skstruct._core.chains import checkpoint
from skstruct._core.ragged import batches
from skstruct._core.random import draw_log_index
from skstruct._mallows._moves.tables import Tables, log_gamma
from skstruct._mallows._state import ON_PLAN, State, Topics, label_units
from skstruct._numba.jit import kernel

_CELLS_PER_CALL = 20_000_000


@kernel
def _draw_digressions(
    rng: np.random.Generator,
    cells: tuple[np.ndarray, np.ndarray, np.ndarray],
    evidence: np.ndarray,
    topics: Topics,
    tables: Tables,
    power: float,
    rate: float,
    plan: np.ndarray,
    digressions: np.ndarray,
) -> None:
    starts, words, counts = cells
    n_topics = len(topics.token_counts)
    weights = np.empty(n_topics + 1)  # the last is that of keeping to the plan
    for unit in range(len(plan)):
        former = plan[unit] if digressions[unit] == ON_PLAN else digressions[unit]
        size = 0
        for topic in range(n_topics):
            weights[topic] = evidence[unit, topic]
        for cell in range(starts[unit], starts[unit + 1]):
            seen = topics.word_counts[words[cell]]
            seen[former] -= counts[cell]
            size += counts[cell]
            for topic in range(n_topics):
                weights[topic] += log_gamma(tables.word, seen[topic] + counts[cell])
                weights[topic] -= log_gamma(tables.word, seen[topic])
        topics.token_counts[former] -= size
        for topic, total in enumerate(topics.token_counts):
            weights[topic] += log_gamma(tables.total, total) - log_gamma(tables.total, total + size)
        weights[n_topics] = power * weights[plan[unit]] + math.log1p(-rate)
        for topic in range(n_topics):
            weights[topic] = power * weights[topic] + math.log(rate) + topics.log_weights[topic]

        chosen = draw_log_index(rng, weights, n_topics + 1)
        digressions[unit] = ON_PLAN if chosen == n_topics else chosen
        chosen = plan[unit] if chosen == n_topics else chosen
        for cell in range(starts[unit], starts[unit + 1]):
            topics.word_counts[words[cell], chosen] += counts[cell]
        topics.token_counts[chosen] += size


class DigressionMoves:
    """Draws for each unit whether it digresses, and to which topic."""

    def __init__(self, state: State, counts: sparse.csr_array) -> None:
        self.state, self.starts = state, counts.indptr.astype(np.int64)
        self.words, self.counts = counts.indices.astype(np.int32), counts.data.astype(np.int32)

    def run(
        self, rng: np.random.Generator, evidence: np.ndarray, tables: Tables, power: float
    ) -> None:
        """Visit each unit."""
        state, plan = self.state, label_units(self.state.layouts)
        log_weights = state.topics.log_weights / state.guide.lengths.power  # these are single draws
        topics = state.topics._replace(log_weights=log_weights)
        model = topics, tables, power, state.settings.digression
        for first, stop in batches(self.starts, _CELLS_PER_CALL // state.settings.n_topics):
            checkpoint()
            cells, units = (
                (self.starts[first : stop + 1], self.words, self.counts),
                slice(first, stop),
            )
            _draw_digressions(
                rng, cells, evidence[units], *model, plan[units], state.digressions[units]
            )
