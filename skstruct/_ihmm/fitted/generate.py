"""Paths through a frozen model."""

from bisect import bisect

import numpy as np


def generate_states(
    startprob: np.ndarray, transmat: np.ndarray, lengths: np.ndarray, rng: np.random.Generator
) -> list[np.ndarray]:
    """Draw one path of each length."""
    thresholds = np.vstack((transmat, startprob)).cumsum(axis=1)[:, :-1].tolist()
    paths = []
    for length in lengths:
        path = [-1]
        for uniform in rng.random(int(length)).tolist():
            path.append(bisect(thresholds[path[-1]], uniform))
        paths.append(np.array(path[1:], dtype=np.int64))
    return paths


def generate_ending_states(
    rows: np.ndarray, n_paths: int, rng: np.random.Generator
) -> list[np.ndarray]:
    """Draw paths until they end, by the rows that `_ends.going_on` gives."""
    thresholds, paths = rows.cumsum(axis=1).tolist(), []
    for _ in range(n_paths):
        path = [-1]
        while (state := bisect(thresholds[path[-1]], rng.random())) < rows.shape[1]:
            path.append(state)
        paths.append(np.array(path[1:], dtype=np.int64))
    return paths
