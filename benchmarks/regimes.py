"""The emissions "pattern", "level" and "trend" on recordings whose regimes people have marked.

Run `python -m benchmarks.regimes`, or a part of it with `--only`. It reads `tssb`, `utsa`,
`mocap86` and `tcpd` from `$SKSTRUCT_DATA`. The parts "peers" and "speed" need claspy and ruptures.
"""

import argparse
import functools

import numpy as np
from hmmlearn import hmm
from scipy import signal
from sklearn.metrics import adjusted_rand_score

from benchmarks._measure import clocked, isolated, show_bytes, show_ratio, show_time
from benchmarks._report import print_table
from skstruct import InfiniteHMM
from tests.ihmm.recordings import change_f1, changes_of, covering, join, load

HEADER = ["", "tssb", "utsa", "mocap86", "tcpd", "tcpd F1"]


@functools.cache
def ours(emission, seed=0):
    def label(recording):
        model = InfiniteHMM(layout="series", emission=emission, random_state=seed)
        return model.fit(recording.readings).labels_

    return label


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

    changes = BinaryClaSPSegmentation(n_jobs=1).fit_predict(recording.readings[:, 0])
    return runs_between(np.sort(changes), recording)


def hmmlearn(recording):
    """A Gaussian HMM that is told the number of activities."""
    model = hmm.GaussianHMM(len(set(recording.activities)), "full", n_iter=50, random_state=0)
    return model.fit(standardized(recording)).predict(standardized(recording))


@functools.cache
def run(label, corpus):
    """Return each recording with its labels, and the times. claspy is too slow to run twice."""
    recordings, found, times = load(corpus), [], []
    label(min(recordings, key=lambda recording: len(recording.readings)))  # compile
    for recording in recordings:
        labels, seconds = clocked(lambda recording=recording: label(recording))
        found.append((recording, labels))
        times.append(seconds)
    return found, times


def scores(label, corpora):
    """Yield covering, but the adjusted Rand index on mocap86, and the F1 too on tcpd."""
    for corpus in HEADER[1:-1]:
        if corpus not in corpora:
            yield from [""] * (1 + (corpus == "tcpd"))
            continue
        found, _ = run(label, corpus)
        if corpus == "mocap86":
            yield np.mean([adjusted_rand_score(r.activities, labels) for r, labels in found])
            continue
        for measure in (covering, change_f1)[: 1 + (corpus == "tcpd")]:
            yield np.mean([measure(r, changes_of(labels)) for r, labels in found])


def quality():
    methods = {
        "pattern": (ours("pattern"), ["tssb", "utsa", "mocap86"]),
        "level": (ours("level"), ["tcpd"]),
        "trend": (ours("trend"), ["tcpd"]),
        "no cuts": (no_cuts, HEADER),
    }
    print_table("Regimes", HEADER, ([name, *scores(*how)] for name, how in methods.items()))


def peers():
    methods = {
        "hmmlearn": (hmmlearn, ["mocap86"]),
        "PELT": (pelt, HEADER),
        "claspy": (clasp, ["tssb", "utsa"]),
    }
    print_table("Peers", HEADER, ([name, *scores(*how)] for name, how in methods.items()))


def steady_signals(seed, n_steps=5000):
    rng = np.random.default_rng(seed)
    noise = rng.normal(size=n_steps)
    return {
        "periodic": np.sin(2 * np.pi * np.arange(n_steps) / rng.uniform(10, 100)) + 0.1 * noise,
        "white noise": noise,
        "AR(0.9) noise": signal.lfilter([1], [1, -0.9], noise),
    }


def time_scale():
    def is_one_regime(readings):
        model = InfiniteHMM(layout="series", emission="pattern", random_state=0)
        return model.fit(readings).n_states_ == 1

    print_table(
        "Steady signals that are one regime",
        ["signal", "of 50 seeds"],
        (
            [name, sum(is_one_regime(steady_signals(seed)[name]) for seed in range(50))]
            for name in steady_signals(0)
        ),
    )
    parts = load("tssb")[:10]
    found = [covering(r, changes_of(ours("pattern")(r))) for r in [join(parts), *parts]]
    apart = np.average(found[1:], weights=[len(r.readings) for r in parts])
    print_table("Ten tssb series", ["apart", "joined"], [[apart, found[0]]])


def fit_a_million_steps():
    rng = np.random.default_rng(0)
    periods = rng.uniform(10, 60, (5, 12))[rng.integers(5, size=50)].repeat(20_000, axis=0)
    readings = np.sin(2 * np.pi * np.cumsum(1 / periods, axis=0))
    readings += 0.3 * rng.normal(size=readings.shape)
    del periods
    model = InfiniteHMM(layout="series", emission="pattern", random_state=0)
    return clocked(lambda: model.fit(readings).n_states_)


def speed():
    times = [run(label, "tssb")[1] for label in (ours("pattern"), clasp)]
    (own, peer), ratios = np.sum(times, axis=1), np.divide(times[1], times[0])
    row = [show_time(own), show_time(peer), show_ratio(peer / own), show_ratio(np.median(ratios))]
    print_table("All of tssb", ["pattern", "claspy", "ratio", "median ratio"], [row])


def size():
    (n_states, duration), peak = isolated(fit_a_million_steps)
    row = [n_states, show_time(duration), show_bytes(peak)]
    print_table("A million steps of 12 channels, in 5 regimes", ["states", "time", "peak"], [row])


PARTS = {part.__name__: part for part in (quality, time_scale, size, speed, peers)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    for name in parser.parse_args().only:
        PARTS[name]()
