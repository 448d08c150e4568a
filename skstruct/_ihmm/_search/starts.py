"""First labellings, and ways to split a state. They need only be good enough for sweeps to fix."""

import numpy as np

from skstruct._chains import checkpoint
from skstruct._ihmm._emissions.search_options import SearchOptions
from skstruct._ihmm._search.word_classes import cluster_symbols

_KMEANS_POINTS = 4000
_KMEANS_ROUNDS = 4
_DISTANCES_PER_CALL = 2**20
_SYMBOLS_PER_CLASS = 10
_SINGLE_SHARE = 0.25
_SPLIT_SHARES = (0.35, 0.25, 0.1, 0.3)
_SPLIT_NOISE = 0.1
_LONGEST_CYCLE, _STALLS = 12, 0.02


def has_large_vocabulary(options: SearchOptions, n_states: int) -> bool:
    """Tell whether there are so many symbols that most are best moved as a whole, like words."""
    return options.n_symbols > _SYMBOLS_PER_CLASS * n_states


def has_open_vocabulary(options: SearchOptions, n_states: int) -> bool:
    """Tell whether the vocabulary is large and, as in language, much of it occurs only once."""
    if not has_large_vocabulary(options, n_states):
        return False
    codes = options.family.rows.values
    return bool(np.mean(np.bincount(codes[codes >= 0]) == 1) > _SINGLE_SHARE)


def first_labels(
    options: SearchOptions, n_states: int, rng: np.random.Generator, budget: float = 0.0
) -> np.ndarray:
    """Return the labelling that suits this kind of data best; `budget` is for word classes."""
    if (labels := options.first_labels(n_states, rng)) is not None:
        return labels
    if not options.n_symbols:
        return cluster_steps(options, n_states, rng)
    if n_states > 1 and has_large_vocabulary(options, n_states):
        return cluster_symbols(options.family.rows, options.n_symbols, n_states, budget, rng)
    return rng.integers(n_states, size=len(options.family.rows.values), dtype=np.int32)


def cluster_steps(options: SearchOptions, n_states: int, rng: np.random.Generator) -> np.ndarray:
    """Cluster the steps by their values, which finds states that switch fast."""
    return _kmeans(options.points(rng), n_states, rng)


def cluster_windows(options: SearchOptions, n_states: int, rng: np.random.Generator) -> np.ndarray:
    """Cluster short windows by their means and deviations, which finds states that last."""
    points = options.points(rng)
    size = int(rng.integers(6, 25))
    means = _window_means(points, size)
    deviations = np.sqrt(np.maximum(_window_means(points**2, size) - means**2, 0))
    return _kmeans(np.hstack((means, deviations)), n_states, rng).repeat(size)[: len(points)]


def random_cycle(options: SearchOptions, n_states: int, rng: np.random.Generator) -> np.ndarray:
    """Go round a few states, stalling now and then, which finds rhythms in faint emissions."""
    moves = rng.random(len(options.family.rows.values)) > _STALLS
    return (moves.cumsum() % rng.integers(2, _LONGEST_CYCLE + 1)).astype(np.int32)


def _window_means(points: np.ndarray, size: int) -> np.ndarray:
    starts = np.arange(0, len(points), size)
    sizes = np.minimum(len(points) - starts, size)
    return (np.add.reduceat(points, starts).T / sizes).T


def _kmeans(points: np.ndarray, n_clusters: int, rng: np.random.Generator) -> np.ndarray:
    """Run k-means++ and a few rounds of Lloyd's algorithm on a sample, then label all points."""
    chosen = rng.choice(len(points), min(len(points), max(_KMEANS_POINTS, n_clusters)), False)
    sample = points[chosen].astype(np.float64)
    seeds = [sample[0]]
    distances = ((sample - sample[0]) ** 2).sum(axis=1)
    while len(seeds) < n_clusters and distances.any():
        checkpoint()
        seeds.append(sample[rng.choice(len(sample), p=distances / distances.sum())])
        distances = np.minimum(distances, ((sample - seeds[-1]) ** 2).sum(axis=1))
    centers = np.array(seeds)
    for _ in range(_KMEANS_ROUNDS):
        labels = _nearest(sample, centers)
        sums, sizes = np.zeros_like(centers), np.bincount(labels, minlength=len(centers))
        np.add.at(sums, labels, sample)
        centers = sums[sizes > 0] / sizes[sizes > 0, None]
    return _nearest(points, centers)


def _nearest(points: np.ndarray, centers: np.ndarray) -> np.ndarray:
    labels = np.empty(len(points), dtype=np.int32)
    size, offsets = _DISTANCES_PER_CALL // len(centers), (centers**2).sum(axis=1) / 2
    for start in range(0, len(points), size):
        checkpoint()
        closeness = points[start : start + size] @ centers.T - offsets
        labels[start : start + size] = closeness.argmax(axis=1)
    return labels


def split_states(
    options: SearchOptions, labels: np.ndarray, states: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Return labels in which about half of each given state is a new one.

    Each is cut by one of the things that could tell two hidden states apart, chosen at random.
    """
    points, split = options.points(rng), labels.copy()
    n_slots = int(labels.max()) + 1
    for new, state in enumerate(states, n_slots):
        checkpoint()
        steps = np.flatnonzero(labels == state)
        values = points[steps] @ rng.standard_normal(points.shape[1])
        kind = rng.choice(["value", "level", "spread", "context"], p=_SPLIT_SHARES)
        if kind == "spread":
            values = np.abs(values - values.mean())
        if kind in ("level", "spread"):
            size = int(rng.integers(4, 25))
            values = _window_means(values, size).repeat(size)[: len(steps)]
        elif kind == "context":
            values = rng.standard_normal(n_slots)[
                labels[(steps + rng.choice([-1, 1])) % len(labels)]
            ]
        moves = (values > values.mean()) ^ (rng.random(len(steps)) < _SPLIT_NOISE)
        split[steps[moves]] = new
    return split
