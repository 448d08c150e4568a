"""Learning the canonical order: Metropolis swaps of two consecutive topics' numbers.

Where one of the two is absent from a document and no segment lies between them, they also trade
places. Otherwise the unseen places of a rare topic would tie it to its present number.
"""

import numpy as np

from skstruct._mallows._hyperparameters import log_dispersion_density
from skstruct._mallows._state import Layouts
from skstruct._numba.jit import kernel


@kernel
def _scan(layouts: Layouts, topic: int, swap: bool, inversions: np.ndarray) -> None:
    """Add up the inversion counts of `topic` and the next: in row 0 now, in row 1 after a swap."""
    for order, lengths in zip(layouts.orders, layouts.lengths):
        n_greater = n_present = n_found = 0
        first = second = first_greater = second_greater = between = 0
        for place, other in enumerate(order):
            if other > topic + 1 or other < topic:
                n_greater += other > topic
                n_present += lengths[other] > 0
            elif n_found == 0:
                first, first_greater, n_found, n_present = place, n_greater, 1, 0
            else:
                second, second_greater, between = place, n_greater, n_present
        n_absent = int(lengths[topic] == 0) + int(lengths[topic + 1] == 0)
        stays = n_absent == 2 or (n_absent == 1 and between == 0)
        for row in range(2):
            is_ahead = (order[first] == topic) == (row == 0 or stays)
            inversions[row, 0] += first_greater if is_ahead else second_greater + 1
            inversions[row, 1] += second_greater if is_ahead else first_greater
        if swap:
            lengths[topic], lengths[topic + 1] = lengths[topic + 1], lengths[topic]
            if not stays:
                order[first], order[second] = order[second], order[first]


def swap_numbers(
    rng: np.random.Generator, layouts: Layouts, dispersion: np.ndarray, is_fixed: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Update the layouts and, unless they are fixed, the dispersions, in place.

    Return the former number of each topic, and the inversion counts over all documents.
    """
    n_documents, n_topics = layouts.orders.shape
    ranking, totals = np.arange(n_topics), np.zeros(n_topics, dtype=np.int64)

    def log_density(topic: int, values: list[float], counts: list[int]) -> float:
        if is_fixed or topic == n_topics - 2:
            return -sum(value * count for value, count in zip(values, counts) if count)
        return sum(
            log_dispersion_density(count, n_documents, n_topics - number, value)
            for number, value, count in zip((topic, topic + 1), values, counts)
        )

    for topic in range(n_topics - 1)[:: 1 if rng.random() < 0.5 else -1]:
        pair, inversions = slice(topic, topic + 2), np.zeros((2, 2), dtype=np.int64)
        _scan(layouts, topic, False, inversions)
        values, (before, after) = dispersion[pair].tolist(), inversions.tolist()
        is_carried = not is_fixed and topic < n_topics - 2 and rng.random() < 0.5
        proposed = values[::-1] if is_carried else values
        gain = log_density(topic, proposed, after) - log_density(topic, values, before)
        # Barker's rule: under Metropolis's, a flat posterior would make the numbers cycle.
        if any(values) and gain > rng.logistic():
            _scan(layouts, topic, True, inversions)
            ranking[pair], dispersion[pair], before = ranking[pair][::-1], proposed, after
        totals[pair] = before
    return ranking, totals
