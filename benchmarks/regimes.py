"""The default for recordings, on those whose regimes people have marked and on planted ones.

Run `python -m benchmarks.regimes`, or a part of it with `--only`. It reads the corpora from
`$SKSTRUCT_DATA`. The parts "peers" and "speed" need ruptures, and "claspy" needs claspy,
which needs NumPy below 2.4.
"""

import argparse
import functools

import numpy as np
from hmmlearn import hmm
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV

from benchmarks._measure import clocked, isolated, show_bytes, show_ratio, show_time, timed
from benchmarks._report import print_table
from skstruct import InfiniteHMM
from tests.ihmm.emissions.regimes.planted import CHANGES, planted_changes, steady_signals
from tests.ihmm.recordings import CORPORA, changes_of, covering, load

GRIDS = {
    "window": [10, 30, 100, 200],
    "emission": ["dynamics", "pattern", "level", "trend", "gaussian", "autoregressive"],
}


def fit(readings, emission="auto"):
    return InfiniteHMM(layout="series", emission=emission, random_state=0).fit(readings)


@functools.cache
def ours(emission):
    return lambda recording: fit(recording.readings, emission).labels_


def no_cuts(recording):
    return np.zeros(len(recording.readings), int)


def standardized(recording):
    readings = recording.readings
    return np.nan_to_num((readings - np.nanmean(readings, 0)) / (np.nanstd(readings, 0) + 1e-12))


def runs_between(changes, recording):
    return np.searchsorted(changes, np.arange(len(recording.readings)), side="right")


def pelt(recording):
    """Changes of the mean, with the penalty that has the best covering on tcpd."""
    import ruptures

    readings = standardized(recording)
    penalty = 3 * readings.shape[1] * np.log(len(readings))
    changes = ruptures.KernelCPD("linear").fit(readings).predict(pen=penalty)
    return runs_between(changes[:-1], recording)


def clasp(recording):
    from claspy.segmentation import BinaryClaSPSegmentation

    readings = standardized(recording)
    segmenter = BinaryClaSPSegmentation(n_jobs=1)
    try:
        changes = segmenter.fit_predict(readings[:, 0] if readings.shape[1] == 1 else readings)
    except OverflowError:  # on a series of 15 rows
        changes = []
    return runs_between(np.sort(changes), recording)


def hmmlearn(recording):
    """A Gaussian HMM that is told the number of kinds or, if none are named, of runs up to 8."""
    runs = min(len(recording.changes[0]) + 1, 8)
    n_states = runs if recording.activities is None else len(set(recording.activities))
    model = hmm.GaussianHMM(n_states, "diag", n_iter=50, random_state=0)
    return model.fit(standardized(recording)).predict(standardized(recording))


@functools.cache
def run(label, corpus, every=1):
    """Return the mean covering, or on mocap the adjusted Rand index, and the seconds taken."""
    recordings, scores, total = load(corpus)[::every], [], 0.0
    label(recordings[0])  # compile
    for recording in recordings:
        labels, taken = clocked(functools.partial(label, recording))
        total += taken
        if corpus.startswith("mocap"):
            scores.append(adjusted_rand_score(recording.activities, labels))
        else:
            scores.append(covering(recording, changes_of(labels)))
    return np.mean(scores), total


def show(title, methods):
    rows = ([name, *(run(label, c)[0] for c in CORPORA)] for name, label in methods.items())
    print_table(title, ["", *CORPORA], rows)


def quality():
    show("Regimes", {"the default": ours("auto"), "no cuts": no_cuts})


def peers():
    show("Peers", {"PELT": pelt, "hmmlearn": hmmlearn})


def claspy():
    show("claspy", {"ClaSP": clasp})
    ratio = run(clasp, "tssb", 8)[1] / run(ours("auto"), "tssb", 8)[1]
    print_table("Every eighth of tssb", ["claspy's time over ours"], [[show_ratio(ratio)]])


def grid(corpora=("skab", "occupancy", "bees", "mocap86")):
    def searched(recording, name, values):
        model = InfiniteHMM(layout="series", n_iter=20, random_state=0)
        search = GridSearchCV(model, {name: values}, cv=3).fit(recording.readings)
        found = changes_of(search.best_estimator_.labels_)
        return covering(recording, found), search.best_params_[name]

    def row(corpus):
        recordings = load(corpus)
        yield from (corpus, np.mean([covering(r, changes_of(ours("auto")(r))) for r in recordings]))
        for name, values in GRIDS.items():
            scores, choices = zip(*(searched(recording, name, values) for recording in recordings))
            yield from (np.mean(scores), ", ".join(map(str, choices)))

    titles = ["covering", "default", "over windows", "chosen", "over emissions", "chosen"]
    print_table("GridSearchCV", titles, (list(row(corpus)) for corpus in corpora))


def planted(n_seeds=20):
    def is_right(readings, kinds):
        labels = fit(readings).labels_
        return labels.max() == kinds.max() and adjusted_rand_score(kinds, labels) >= 0.9

    seeds = range(100, 100 + n_seeds)
    found = [sum(is_right(*planted_changes(what, s)) for s in seeds) for what in CHANGES]
    print_table(f"Planted changes found, of {n_seeds}", list(CHANGES), [found])


def steady(n_seeds=5):
    signals = [steady_signals(100 + s, n) for s in range(n_seeds) for n in (400, 3000)]
    cut = [sum(fit(own[name]).n_states_ > 1 for own in signals) for name in signals[0]]
    print_table(f"Steady signals cut, of {len(signals)}", list(signals[0]), [cut])


def speed():
    def pattern(recording):
        return fit(recording.readings, "pattern").labels_ if len(recording.readings) > 20 else [0]

    methods = {"the default": ours("auto"), 'emission="pattern"': pattern, "KernelCPD": pelt}
    rows = ([name, *(show_time(run(own, c)[1]) for c in CORPORA)] for name, own in methods.items())
    print_table("Time", ["", *CORPORA], rows)


def fit_planted(n_sequences, n_steps, n_channels):
    rng = np.random.default_rng(0)
    runs = rng.random((n_sequences, n_steps, 1)) < max(1 / 2000, 1 / n_steps)
    readings = 4.0 * (runs.cumsum(axis=1) % 2) + rng.normal(size=(*runs.shape[:2], n_channels))
    InfiniteHMM(random_state=0).fit(list(readings[:1, :300]))
    return timed(lambda: InfiniteHMM(random_state=0).fit(list(readings)))


def size():
    shapes = [(1, 10**5, 1), (1, 10**6, 1), (1, 10**5, 20), (300, 60, 1), (3000, 60, 1)]
    results = ((shape, isolated(fit_planted, *shape)) for shape in shapes)
    rows = ([*shape, *map(show_time, times), show_bytes(peak)] for shape, (times, peak) in results)
    print_table("Growth", ["subjects", "rows", "channels", "time", "Ctrl-C", "peak"], rows)


PARTS = {
    part.__name__: part for part in (quality, planted, steady, grid, speed, size, peers, claspy)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    for name in parser.parse_args().only:
        PARTS[name]()
