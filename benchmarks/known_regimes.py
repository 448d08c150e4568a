"""How well a few marked stretches name the activities in the rest of a recording.

Run `python -m benchmarks.known_regimes`. It reads `mocap86` from `$SKSTRUCT_DATA`.
"""

import numpy as np
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import scale

from benchmarks._report import print_table
from skstruct import InfiniteHMM
from tests.ihmm.recordings import load

SEEDS = range(3)


def middle_tenths(activities):
    """Return the activities in the middle tenth of the first run of each, and -1 elsewhere."""
    edges = np.flatnonzero(np.diff(activities, prepend=-1, append=-1))
    known = np.full(len(activities), -1)
    for start, stop in zip(edges, edges[1:]):
        if activities[start] not in known:
            margin = round(0.45 * (stop - start))
            known[start + margin : stop - margin] = activities[start]
    return known


def by_hmm(readings, known, seed):
    model = InfiniteHMM(layout="series", emission="pattern", random_state=seed)
    return model.fit(readings, known=known).names_[model.labels_]


def by_nearest_reading(readings, known, seed):
    points, is_given = scale(readings), known >= 0
    return KNeighborsClassifier(1).fit(points[is_given], known[is_given]).predict(points)


def by_nearest_time(readings, known, seed):
    return by_nearest_reading(np.arange(len(readings))[:, None], known, seed)


def accuracy(method, recording, seed):
    known = middle_tenths(recording.activities)
    names = method(recording.readings, known, seed).astype(str)
    return np.mean((names == recording.activities.astype(str))[known < 0])


if __name__ == "__main__":
    methods = {
        '`emission="pattern"`': by_hmm,
        "the nearest known reading": by_nearest_reading,
        "the nearest known step in time": by_nearest_time,
    }
    scores = {
        name: np.mean([[accuracy(method, r, s) for r in load("mocap86")] for s in SEEDS], axis=0)
        for name, method in methods.items()
    }
    rows = ((name, own.mean(), own.min()) for name, own in scores.items())
    print_table("mocap86, on the steps not given", ["method", "accuracy", "lowest recording"], rows)
