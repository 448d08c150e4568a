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
