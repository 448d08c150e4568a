"""A fitted InfiniteHMM at spotting anomalies, forecasting, filling gaps and streaming.

Run `python -m benchmarks.watching`, or a part of it with `--only`. It reads `skab`, `hdfs` and
`nyc_taxi` from `$SKSTRUCT_DATA`. The part `peer` needs statsforecast. Install that apart,
since it holds pandas back.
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
from scipy.signal import lfilter
from sklearn.covariance import EmpiricalCovariance
from sklearn.ensemble import IsolationForest
from sklearn.metrics import roc_auc_score

from benchmarks._measure import seconds, show_time
from benchmarks._report import print_table
from skstruct import InfiniteHMM
from tests.ihmm.planted import planted_hmm

SEEDS = [0]
N_TRAIN, N_TEST, WEEK, DAY = 4032, 1296, 336, 48
ORIGINS = np.arange(N_TRAIN, N_TRAIN + N_TEST, 7)
HOLIDAYS = [
    ("2014-10-30", "2014-11-04"),
    ("2014-11-25", "2014-11-30"),
    ("2014-12-23", "2014-12-28"),
    ("2014-12-29", "2015-01-04"),
    ("2015-01-24", "2015-01-30"),
]


def data_file(name):
    return Path(os.environ["SKSTRUCT_DATA"]) / name


def fit(X, seed=0, **options):
    return InfiniteHMM(layout="series", random_state=seed, **options).fit(X)


def in_events(model, X, **options):
    """Tell which rows lie in an event."""
    events, is_flagged = model.anomalies(X, **options), np.zeros(len(X), bool)
    for start, stop in zip(events["start"], events["stop"]):
        is_flagged[start:stop] = True
    return is_flagged


def skab():
    def ours(training, new):
        model = fit(training)
        return model.surprise(new), in_events(model, new)

    def above_training(badness, training, new):
        return badness(new), badness(new) > np.quantile(badness(training), 0.999)

    def forest(training, new):
        model = IsolationForest(random_state=0).fit(training)
        return above_training(lambda X: -model.score_samples(X), training, new)

    def mahalanobis(training, new):
        return above_training(EmpiricalCovariance().fit(training).mahalanobis, training, new)

    def measure(method):
        areas, flags, truth = [], [], []
        for path in sorted(data_file("skab").glob("*.csv")):
            table = pd.read_csv(path, sep=";", index_col=0, parse_dates=True)
            readings = table.drop(columns=["anomaly", "changepoint"])
            badness, is_flagged = method(readings[:400], readings[400:])
            truth.append(table["anomaly"].to_numpy()[400:] > 0)
            areas.append(roc_auc_score(truth[-1], badness))
            flags.append(is_flagged)
        flags, truth = np.concatenate(flags), np.concatenate(truth)
        return np.mean(areas), flags[~truth].mean(), flags[truth].mean()

    methods = {"`InfiniteHMM`": ours, "Mahalanobis": mahalanobis, "IsolationForest": forest}
    header = ["method", "ROC AUC", "normal rows flagged", "faulty rows flagged"]
    print_table("skab", header, ((name, *measure(method)) for name, method in methods.items()))


def normal_signals(seed, n_steps):
    rng, times = np.random.default_rng(seed), np.arange(n_steps)
    noise, day = rng.normal(size=n_steps), np.sin(times * np.pi / 12)
    return {
        "AR(.9)": lfilter([1], [1, -0.9], noise),
        "random walk": noise.cumsum(),
        "noisy line": 0.02 * times + noise,
        "daily season and AR(.7)": 5 * day + 4 * (times % 24 == 8) + lfilter([1], [1, -0.7], noise),
        "solar": 100 * np.maximum(day, 0) * rng.uniform(0.5, 1, n_steps),
        "heavy tails": rng.standard_t(3, n_steps),
        "8 related channels": rng.normal(size=(n_steps, 8)) @ rng.normal(size=(8, 8)),
        "on and off": 8 * (np.cumsum(rng.random(n_steps) < 0.4) % 2)[times // 30] + noise,
    }


def normal():
    def shares(name, n_steps, seed):
        values = normal_signals(seed, n_steps + 5000)[name]
        model = fit(values[:n_steps])
        return [in_events(model, values[n_steps:], rate=r).mean() / r for r in (0.001, 0.01)]

    rows = (
        (name, *np.ravel([np.mean([shares(name, n, s) for s in SEEDS], 0) for n in (400, 3000)]))
        for name in normal_signals(0, 1)
    )
    header = ["signal", "400 steps, rate .001", ".01", "3,000 steps, rate .001", ".01"]
    print_table("new normal steps flagged, as a multiple of the rate", header, rows)


def read_taxi():
    return pd.read_csv(data_file("nyc_taxi/nyc_taxi.csv"), index_col=0, parse_dates=True)


def holidays():
    def found(seed):
        events = fit(table, seed).anomalies(table)
        first = events[:10]
        hits = [((first["first_time"] < b) & (first["last_time"] >= a)).any() for a, b in HOLIDAYS]
        return seed, len(events), sum(hits)

    table = read_taxi()
    print_table("nyc_taxi", ["seed", "events", "of 5 spans in the first ten"], map(found, SEEDS))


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


def hdfs():
    training, test, is_anomalous = read_hdfs()

    def f1(is_flagged):
        return 2 * (is_flagged & is_anomalous).sum() / (is_flagged.sum() + is_anomalous.sum())

    def rows():
        models = (InfiniteHMM(end_state=True, random_state=seed).fit(training) for seed in SEEDS)
        found = [f1(np.isin(range(len(test)), one.anomalies(test)["sample"])) for one in models]
        yield "any event", np.mean(found), min(found), max(found)
        bigrams = ngram_worst(training, 2)
        worst, usual = np.array(bigrams(test)), np.percentile(bigrams(training), 99.9)
        yield "bigrams, above 99.9% of the training sessions", f1(worst > usual), "", ""
        yield "bigrams, above 7 nats", f1(worst > 7), "", ""

    print_table("hdfs", ["a session is flagged for", "F1", "lowest", "highest"], rows())


def taxi_errors(forecasts, counts, origins=ORIGINS):
    """Return the errors 1 and 48 steps ahead, and the intervals' coverage there."""
    means, lows, highs = np.array(forecasts)[:, [0, DAY - 1]].T
    truth = counts[origins + np.array([[0], [DAY - 1]])]
    return *np.abs(means - truth).mean(axis=1), *((lows <= truth) & (truth <= highs)).mean(axis=1)


TAXI_HEADER = ["method", "error 1 ahead", "48 ahead", "coverage 1 ahead", "48 ahead"]


def taxi():
    counts = read_taxi()["value"].to_numpy()

    def errors(seed):
        model = fit(counts[:N_TRAIN], seed)
        return taxi_errors(
            [model.forecast(counts[:t], DAY, random_state=0) for t in ORIGINS], counts
        )

    def rows():
        near, far, *covered = np.mean(list(map(errors, SEEDS)), axis=0)
        yield "`InfiniteHMM`", round(near), round(far), *covered
        for name, lags in (("the last value", (1, DAY)), ("last week's value", (WEEK, WEEK))):
            pairs = zip((ORIGINS, ORIGINS + DAY - 1), lags)
            yield name, *(round(np.abs(counts[t] - counts[t - n]).mean()) for t, n in pairs), "", ""

    print_table("nyc_taxi", TAXI_HEADER, rows())


def peer():
    from statsforecast.models import MSTL

    counts = read_taxi()["value"].to_numpy(float)
    origins = ORIGINS[::9]  # each takes about a second
    model = MSTL([DAY, WEEK]).fit(counts[:N_TRAIN])
    results = (model.forward(counts[t - 4 * WEEK : t], DAY, level=[90]) for t in origins)
    forecasts = [np.column_stack([one[k] for k in ("mean", "lo-90", "hi-90")]) for one in results]
    near, far, *covered = taxi_errors(forecasts, counts, origins)
    print_table(
        "nyc_taxi", TAXI_HEADER, [("statsforecast's MSTL", round(near), round(far), *covered)]
    )


def gaps():
    counts = read_taxi()["value"].to_numpy(float)
    model, rng = fit(counts[:N_TRAIN]), np.random.default_rng(0)

    def errors(length, stop):
        whole = counts[stop - length : stop]
        first = length - 6 - rng.integers(min(length - 5, N_TEST))
        gappy = np.where(np.isin(np.arange(length), first + np.arange(6)), np.nan, whole)
        lines = pd.Series(gappy).interpolate(limit_direction="both")
        return np.abs(model.impute(gappy) - whole).sum() / 6, np.abs(lines - whole).sum() / 6

    def row(length):
        # All gaps lie after the training rows.
        stops = ORIGINS + min(length, N_TEST)
        ours, lines = np.mean([errors(length, stop) for stop in stops], axis=0)
        return f"{length:,}", round(ours), round(lines), ours / lines

    header = ["steps given", "error", "linear interpolation's", "share"]
    print_table("a gap of 6 steps in nyc_taxi", header, map(row, (12, 48, 336, 4000)))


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
    def shares(kind, is_named, seed):
        values, emission = planted_series(kind, seed), kind if is_named else "auto"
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
    rows = (
        (name, *np.ravel([np.mean([shares(name, n, s) for s in SEEDS], 0) for n in (False, True)]))
        for name in emissions
    )
    print_table(
        "90% intervals on planted data",
        ["data", "1 ahead", "10 ahead", "named, 1 ahead", "10 ahead"],
        rows,
    )


def streaming():
    values = planted_hmm("sticky", "gaussian", 0, 1_000_000)[0][:, None]
    model = InfiniteHMM(layout="series", emission="gaussian", random_state=0).fit(values[:2000])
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


PARTS = {
    part.__name__: part
    for part in (skab, normal, holidays, hdfs, taxi, gaps, peer, coverage, streaming)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--only", nargs="+", choices=PARTS, default=[n for n in PARTS if n != "peer"]
    )
    parser.add_argument("--seeds", nargs="+", type=int, default=SEEDS)
    arguments = parser.parse_args()
    SEEDS = arguments.seeds
    for name in arguments.only:
        PARTS[name]()
