"""A fitted InfiniteHMM at spotting anomalies, forecasting, filling gaps and streaming.

Run `python -m benchmarks.watching`, or a part of it with `--only`. It reads `hdfs` and `nyc_taxi`
from `$SKSTRUCT_DATA`.
"""

import argparse
import gc
import os
import pickle
import tracemalloc
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
from hmmlearn import hmm

from benchmarks._measure import seconds, show_time
from benchmarks._report import print_table
from skstruct import InfiniteHMM
from tests.ihmm.planted import planted_hmm

SEEDS = range(3)
N_TRAIN, N_TEST, WEEK, DAY = 4032, 1296, 336, 48


def data_file(name):
    return Path(os.environ["SKSTRUCT_DATA"]) / name


def read_hdfs():
    """Return the training sessions, the test sessions, and which of those are anomalous."""
    training = [line.split() for line in data_file("hdfs/hdfs_train").read_text().splitlines()]
    test = pd.concat(pd.read_csv(data_file(f"hdfs/robust_log_{n}.csv")) for n in ("train", "valid"))
    return (
        training,
        [session.split() for session in test["Sequence"]],
        test["label"].to_numpy() == 1,
    )


def ngram_worst(training, order):
    """Return a function that gives each session's worst surprise under an n-gram model."""

    def grams(session):
        marked = ["start"] * (order - 1) + session + ["end"]
        return list(zip(*(marked[shift:] for shift in range(order))))

    counts = Counter(gram for session in training for gram in grams(session))
    contexts = Counter(gram[:-1] for gram in counts.elements())
    return lambda sessions: [
        max(np.log((contexts[gram[:-1]] + 1e-5) / (counts[gram] + 1e-6)) for gram in grams(session))
        for session in sessions
    ]


def anomalies():
    training, test, is_anomalous = read_hdfs()

    def f1(badness, threshold=None):
        threshold = threshold or np.percentile(badness(training), 99.9)
        is_flagged = np.array(badness(test)) > threshold
        return 2 * (is_flagged & is_anomalous).sum() / (is_flagged.sum() + is_anomalous.sum())

    def worst(model):
        return lambda sessions: [steps.max() for steps in model.surprise(sessions)]

    def rows():
        for end_state in (True, False):
            models = [InfiniteHMM(end_state=end_state, random_state=s).fit(training) for s in SEEDS]
            found = [f1(worst(model)) for model in models]
            yield f"worst surprise, `end_state={end_state}`", np.mean(found), min(found), max(found)
        found = [f1(lambda sessions, m=model: -m.score_samples(sessions)) for model in models]
        yield "`score_samples`", np.mean(found), min(found), max(found)
        bigrams = ngram_worst(training, 2)
        yield "worst surprise of bigrams, with an end", f1(bigrams), "", ""
        yield "the same, with a threshold of 7 nats", f1(bigrams, 7.0), "", ""

    print_table("hdfs", ["sessions ranked by", "F1", "lowest", "highest"], rows())


def taxi_errors(model, counts):
    """Yield the errors 1 and 48 steps ahead, the intervals' coverage there, and the gaps' error."""
    origins = np.arange(N_TRAIN, N_TRAIN + N_TEST, 7)
    forecasts = np.array([model.forecast(counts[:t], DAY, random_state=0) for t in origins])
    means, lows, highs = forecasts[:, [0, DAY - 1]].T
    truth = counts[origins + np.array([[0], [DAY - 1]])]
    yield from np.abs(means - truth).mean(axis=1)
    yield from ((lows <= truth) & (truth <= highs)).mean(axis=1)
    gappy, gaps = with_gaps(counts)
    yield np.abs(model.impute(gappy) - counts[: len(gappy)])[gaps].mean()


def with_gaps(counts):
    gappy = counts[: N_TRAIN + N_TEST].copy()
    gaps = N_TRAIN + np.flatnonzero(np.arange(N_TEST) % 61 >= 55)
    gappy[gaps] = np.nan
    return gappy, gaps


def taxi():
    counts = pd.read_csv(data_file("nyc_taxi/nyc_taxi.csv"))["value"].to_numpy(float)

    def rows():
        for lags in ("auto", 1):
            settings = {"layout": "series", "emission": "autoregressive", "lags": lags}
            models = [InfiniteHMM(random_state=s, **settings).fit(counts[:N_TRAIN]) for s in SEEDS]
            near, far, *covered, filled = np.mean([list(taxi_errors(m, counts)) for m in models], 0)
            yield f"`lags={lags!r}`", round(near), round(far), *covered, round(filled)
        origins, (gappy, gaps) = np.arange(N_TRAIN, N_TRAIN + N_TEST, 7), with_gaps(counts)
        near, far, filled = (
            round(np.abs(counts[t] - counts[t - WEEK]).mean())
            for t in (origins, origins + 47, gaps)
        )
        yield "last week's value", near, far, "", "", filled
        lines = pd.Series(gappy).interpolate().to_numpy()
        yield (
            "linear interpolation",
            "",
            "",
            "",
            "",
            round(np.abs(lines[gaps] - counts[gaps]).mean()),
        )

    header = ["error 1 ahead", "48 ahead", "coverage 1 ahead", "48 ahead", "error in gaps"]
    print_table("nyc_taxi", ["method", *header], rows())


def planted_series(emission, seed):
    """Return 5,000 steps of a sticky HMM with four states."""
    rng = np.random.default_rng(seed)
    values, states = planted_hmm("sticky", "gaussian", seed, 5000)
    if emission == "student":
        return 4 * states + rng.standard_t(3, len(states))
    if emission == "negative_binomial":
        return rng.negative_binomial(4, 4 / (4 + 30 * 4.0**states))
    if emission == "autoregressive":
        values -= 3 * states
        for step in range(2, len(values)):
            values[step] += (0.9, -0.5)[states[step] % 2] * values[step - 1] - 0.3 * values[
                step - 2
            ]
    return values


def coverage():
    def shares(emission, seed):
        values = planted_series(emission, seed)
        lags = 2 if emission == "autoregressive" else 1
        model = InfiniteHMM(
            layout="series", emission=emission, lags=lags, n_iter=200, random_state=seed
        )
        model.fit(values[:2000])
        origins = np.arange(2000, 4990, 10)
        _, lows, highs = np.array(
            [model.forecast(values[t - 100 : t], 10, random_state=t) for t in origins]
        ).T
        truth = values[origins + np.arange(10)[:, None]]
        return ((lows <= truth) & (truth <= highs)).mean(axis=1)[[0, -1]]

    emissions = ("gaussian", "student", "autoregressive", "negative_binomial")
    rows = ((name, *np.mean([shares(name, s) for s in SEEDS], axis=0)) for name in emissions)
    print_table("90% intervals on planted data", ["emission", "1 ahead", "10 ahead"], rows)


def streaming():
    values = planted_hmm("sticky", "gaussian", 0, 1_000_000)[0][:, None]
    model = InfiniteHMM(layout="series", random_state=0).fit(values[:2000])
    peer = hmm.GaussianHMM(model.n_states_, "full", implementation="scaling")
    for name in ("startprob_", "transmat_", "means_", "covars_"):
        setattr(peer, name, getattr(model, name))

    def rows():
        for n_rows in (1000, 100_000, 1_000_000):
            stream = model.stream()
            stream.update(values[0])
            tracemalloc.start()
            for start in range(0, n_rows, 1000):
                stream.update(values[start : start + 1000])
            gc.collect()
            held = tracemalloc.get_traced_memory()[0]
            tracemalloc.stop()
            own = seconds(lambda s=stream: [s.update(row) for row in values[:200]], 3) / 200
            other = seconds(lambda n=n_rows: peer.score(values[:n]), 3)
            sizes = f"{held / 1000:.0f} kB", f"{len(pickle.dumps(stream)) / 1000:.1f} kB"
            yield f"{n_rows:,}", show_time(own), show_time(other), *sizes

    header = ["rows so far", "one `update`", "refiltering with hmmlearn", "memory gained", "pickle"]
    print_table("streaming", header, rows())


PARTS = {part.__name__: part for part in (anomalies, taxi, coverage, streaming)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    for name in parser.parse_args().only:
        PARTS[name]()
