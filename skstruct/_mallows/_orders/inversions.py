"""The arithmetic of the generalised Mallows distribution.

The inversion count of item j (v_j) is the number of greater items that precede it. The counts are
independent, and among K items that of item j takes one of K - j values.
"""

import numpy as np

# To the topic model, a dispersion of this size is infinite.
FORBIDDEN = 1e9


def log_normalizer(dispersion: np.ndarray, n_values: np.ndarray) -> np.ndarray:
    """Return the log of the sum of exp(-dispersion * v) over v < n_values."""
    rate = np.clip(dispersion, 1e-200, 1e200)
    return np.log(np.expm1(-rate * n_values) / np.expm1(-rate))


def mean_inversions(dispersion: np.ndarray | float, n_values: np.ndarray) -> np.ndarray:
    """Return the expected inversion count under a dispersion that is not close to 0."""
    first, last = np.exp(-dispersion), np.exp(-dispersion * n_values)
    return n_values * last / np.expm1(-dispersion * n_values) - first / np.expm1(-dispersion)


def count_inversions(orderings: np.ndarray) -> np.ndarray:
    """Return the inversion count of each item but the last, in each row."""
    places = np.argsort(orderings, axis=1)
    counts = np.empty((len(orderings), orderings.shape[1] - 1), dtype=np.int64)
    for item in range(counts.shape[1]):
        counts[:, item] = (places[:, item + 1 :] < places[:, item, None]).sum(axis=1)
    return counts


def count_precedences(orderings: np.ndarray) -> np.ndarray:
    """Return a matrix whose entry (i, j) counts the rows in which item i precedes item j."""
    places = np.ascontiguousarray(np.argsort(orderings, axis=1).T)
    return np.array([(place < places).sum(axis=1) for place in places])


def draw_orderings(rng: np.random.Generator, dispersion: np.ndarray, count: int) -> np.ndarray:
    """Draw orderings around 0..K-1, by inserting each item among the greater ones."""
    n_items = len(dispersion) + 1
    places = np.zeros((count, n_items), dtype=np.int64)
    for item in range(n_items - 2, -1, -1):
        rate, n_values = np.clip(dispersion[item], 1e-200, 1e200), n_items - item
        quantile = -np.log1p(rng.random(count) * np.expm1(-rate * n_values)) / rate
        places[:, item] = np.minimum(quantile, n_values - 1)
        places[:, item + 1 :] += places[:, item + 1 :] >= places[:, item, None]
    return np.argsort(places, axis=1)
