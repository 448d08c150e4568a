"""First labellings. They need only be good enough for sweeps to mend."""

import math

import numpy as np

from skstruct._core.chains import checkpoint
from skstruct._ihmm.chain.settings import TUNING
from skstruct._ihmm.emissions.family import Family

_FARTHEST = np.finfo(np.float32).max  # the square of a wild reading overflows
_DISTANCES_PER_CALL = 2**20


def usual_init_states(family: Family) -> int:
    """Return how many states to start from, unless told."""
    if family.rows.values.ndim == 2:
        return TUNING.start_states
    n_states = math.isqrt(len(family.rows.values) // TUNING.start_steps)
    return min(max(n_states, TUNING.start_states), TUNING.most_start_states)


def weighted_size(family: Family) -> float:
    """Return the rows, each counted several times if its channels cost more than its states."""
    values = family.rows.values
    return len(values) * max(1.0, values[0].size / TUNING.start_states) ** 2


def is_long(family: Family) -> bool:
    """Tell whether the rows are so many that one draw pins the parameters down."""
    return len(family.rows.values) >= TUNING.long_steps


def has_large_vocabulary(family: Family, n_states: int | None = None) -> bool:
    """Tell whether most symbols are best moved as a whole, like words."""
    return family.n_symbols > TUNING.symbols_per_state * (n_states or usual_init_states(family))


def first_labels(family: Family, n_states: int, rng: np.random.Generator) -> np.ndarray:
    """Return clusters of readings, or random states for symbols."""
    if family.n_symbols:
        return rng.integers(n_states, size=len(family.rows.values), dtype=np.int32)
    return _cluster_stretches(family.points(rng), family.start_stretch, n_states, rng)


def _cluster_stretches(
    points: np.ndarray, length: int, n_clusters: int, rng: np.random.Generator
) -> np.ndarray:
    """Cluster stretches of about this many points by their means and deviations."""
    length = min(length, len(points) // n_clusters)
    if length <= 1:
        return cluster_points(points, n_clusters, rng)
    stretches = points[: len(points) // length * length].reshape(-1, length, points.shape[1])
    summaries = np.hstack((stretches.mean(axis=1), stretches.std(axis=1)))
    labels = cluster_points(summaries, n_clusters, rng)
    return labels.take(np.arange(len(points)) // length, mode="clip")


def cluster_points(points: np.ndarray, n_clusters: int, rng: np.random.Generator) -> np.ndarray:
    """Give each point the nearest of the seeds that k-means++ would choose."""
    labels, distances = np.zeros(len(points), np.int32), np.full(len(points), np.inf)
    seed, size = points[rng.integers(len(points))], _DISTANCES_PER_CALL // points.shape[1] + 1
    for cluster in range(n_clusters):
        for start in range(0, len(points), size):
            checkpoint()
            rows = slice(start, start + size)
            offsets = points[rows] - seed
            squares = np.einsum("ij,ij->i", offsets, offsets)
            np.minimum(squares, _FARTHEST, out=squares)
            labels[rows][squares < distances[rows]] = cluster
            np.minimum(distances[rows], squares, out=distances[rows])
        if not distances.any():
            break
        seed = points[rng.choice(len(points), p=distances / distances.sum())]
    return labels
