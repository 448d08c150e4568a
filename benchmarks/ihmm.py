"""InfiniteHMM's quality beside hmmlearn's, its mixing, and its three samplers compared.

Run `python -m benchmarks.ihmm`, or a part of it with `--only`.
"""

import argparse
import logging
import time
import warnings

import numpy as np
from hmmlearn import hmm

from benchmarks._measure import clocked
from benchmarks._measure import seconds as best_time
from benchmarks._report import print_table
from skstruct import InfiniteHMM, datasets, metrics
from skstruct.diagnostics import effective_sample_size
from tests.ihmm.misfits import fits, misfits
from tests.ihmm.planted import level_shifts, planted_hmm

SEEDS = range(3)
N_RUNS = 10
PEER = {"n_iter": 100, "implementation": "scaling"}


def timed_fit(X, **parameters):
    return clocked(lambda: InfiniteHMM(**parameters).fit(X))


def categorical_peer(sequences, symbols, n_states, seed, **parameters):
    """Return a fitted CategoricalHMM, and a function that encodes a sequence for it."""
    codes = {symbol: code for code, symbol in enumerate(sorted(set(symbols)))}

    def encode(sequence):
        return np.array([[codes[symbol]] for symbol in sequence])

    peer = hmm.CategoricalHMM(
        n_states, n_features=len(codes), random_state=seed, **PEER, **parameters
    )
    return peer.fit(np.vstack([encode(s) for s in sequences]), list(map(len, sequences))), encode


def english(seed):
    corpus = datasets.fetch_ud_english()
    X = [[word.lower() for word in sentence] for sentence in corpus.data]
    model, seconds = timed_fit(X, random_state=seed)
    peer, encode = categorical_peer(X, [word for sentence in X for word in sentence], 17, seed)
    guesses = model.labels_, [peer.predict(encode(sentence)) for sentence in X]
    for name, measure in (("V-measure", metrics.v_measure), ("many-to-one", metrics.many_to_one)):
        yield (
            f"ud_english, {name}",
            *(measure(corpus.target, g) for g in guesses),
            model.n_states_,
            seconds,
        )


def alice(seed):
    text = datasets.fetch_alice().data[0]
    smoothing = dict.fromkeys(["startprob_prior", "transmat_prior", "emissionprob_prior"], 1.1)
    train, test = text[:1000], text[1000:5000]
    model, seconds = timed_fit([train], analyzer="char", random_state=seed)
    peer, encode = categorical_peer([train], text, 12, seed, **smoothing)
    scores = model.score_samples([test])[0] / len(test), peer.score(encode(test)) / len(test)
    yield "alice 1,000 / 4,000, nats per character", *scores, model.n_states_, seconds


def mocap(seed):
    corpus = datasets.fetch_mocap6()
    model, seconds = timed_fit(corpus.data, emission="autoregressive", random_state=seed)
    peer = hmm.GaussianHMM(12, covariance_type="full", random_state=seed)
    peer.set_params(n_iter=PEER["n_iter"]).fit(np.vstack(corpus.data), list(map(len, corpus.data)))
    guesses = model.labels_, [peer.predict(recording) for recording in corpus.data]
    errors = (metrics.hamming_error(corpus.target, guess) for guess in guesses)
    yield "mocap6, Hamming error", *errors, model.n_states_, seconds


def quality(*tasks):
    def rows():
        for task in tasks:
            for runs in zip(*(list(task(seed)) for seed in SEEDS)):
                ours, peer, n_states, seconds = np.mean([run[1:] for run in runs], axis=0)
                yield runs[0][0], ours, peer, round(n_states), round(seconds)

    header = ["task", "InfiniteHMM", "hmmlearn", "states", "seconds"]
    print_table(f"Quality, as the mean of {len(SEEDS)} seeds", header, rows())


def mixing():
    def n_found(dynamics, emission, init_states):
        found = 0
        for seed in range(100, 100 + N_RUNS):
            sequence, states = planted_hmm(dynamics, emission, seed)
            model = InfiniteHMM(emission=emission, init_states=init_states, random_state=seed)
            model.fit([sequence])
            found += model.n_states_ == len(set(states))
        return found

    cases = [(emission, start) for emission in ("gaussian", "categorical") for start in (1, 50)]
    print_table(
        f"Runs out of {N_RUNS} that find the planted number of states",
        ["dynamics", *(f"{emission}, from {start}" for emission, start in cases)],
        (
            [dynamics, *(n_found(dynamics, *case) for case in cases)]
            for dynamics in ("sticky", "cyclic", "fast-switching", "noise")
        ),
    )


def shifts():
    def row(outlier_rate):
        counts = []
        for seed in range(100, 100 + N_RUNS):
            values, truth = level_shifts(seed)
            model = InfiniteHMM(
                layout="series", emission="gaussian", outlier_rate=outlier_rate, random_state=seed
            )
            starts = np.array([run.start for run in model.fit(values).segment(values)])
            counts.append((len(starts), (np.abs(starts - truth[:, None]).min(axis=1) <= 3).sum()))
        return repr(outlier_rate), *(f"{mean:.1f}" for mean in np.mean(counts, axis=0))

    header = ["outlier_rate", "segments (12 planted)", "shifts found within 3 steps (of 11)"]
    print_table("Level shifts with 1% outliers", header, map(row, ("auto", 0.0)))


def warned(X, emission, seed):
    """Return the text of the warnings of a default fit."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        InfiniteHMM(layout="series", emission=emission, n_iter=100, random_state=seed).fit(X)
    return " ".join(str(warning.message) for warning in caught)


def advice():
    seeds = range(100, 105)
    named = [
        "Set emission='auto'" in warned(X, wrong, seed)
        for seed in seeds
        for X, wrong in misfits(seed).values()
    ]
    bothered = [
        bool(warned(X, emission, seed)) for seed in seeds for X, emission, _ in fits(seed).values()
    ]
    rows = [
        ("do not fit", len(named), sum(named)),
        ("fit; any warning", len(bothered), sum(bothered)),
    ]
    print_table("Warnings of misfit", ["planted series that", "series", "warned"], rows)


def long_data():
    """Compare a default fit of ten million steps with one of 100,000."""

    def fits():
        for n_steps in (100_000, 10_000_000):
            X = make_series(n_steps)
            model, seconds = timed_fit(X.data[0], layout="series", random_state=0)
            error = metrics.hamming_error([X.target[0][::10]], [model.labels_[::10]])
            yield f"{n_steps:,}", model.n_iter_, model.n_states_, error, f"{seconds:.1f}"

    timed_fit(make_series(1000).data[0], layout="series", n_iter=20)  # loads the kernels
    header = ["steps", "sweeps", "states (10 planted)", "Hamming error", "seconds"]
    print_table("Default fits of two channels", header, fits())


def cores():
    """Time a whole fit of one chain, by the clock, on one core and on two."""

    def row(n_steps):
        X = make_series(n_steps).data[0]
        models = [InfiniteHMM(layout="series", random_state=0, n_jobs=n) for n in (1, 2)]
        one, two = (best_time(lambda m=m: m.fit(X), 2, time.perf_counter) for m in models)
        assert np.array_equal(*(model.labels_ for model in models))
        return f"{n_steps:,}", one, two, one / two

    print_table("Default fits", ["steps", "one core", "two", "ratio"], map(row, (10**5, 10**6)))


def peers():
    """Fit 100,000 steps of ten states. hmmlearn is told that number."""
    planted = make_series(100_000)
    X = planted.data[0]

    def ours(seed, emission="auto"):
        model, seconds = timed_fit(X, layout="series", emission=emission, random_state=seed)
        return model.labels_, seconds, model.n_iter_

    def with_hmmlearn(seed):
        peer = hmm.GaussianHMM(10, "full", random_state=seed, **PEER)
        seconds = best_time(lambda: peer.fit(X))
        return peer.predict(X), seconds, peer.monitor_.iter

    def row(name, fit):
        labels, seconds, n_passes = zip(*map(fit, SEEDS))
        errors = [metrics.hamming_error(planted.target, [own]) for own in labels]
        return name, np.mean(errors), f"{np.mean(seconds):.2f}", round(np.mean(n_passes))

    ours(0)  # loads the kernels
    fits = {
        "the default": ours,
        '`emission="gaussian"`': lambda seed: ours(seed, "gaussian"),
        "hmmlearn": with_hmmlearn,
    }
    header = ["program", "Hamming error", "seconds", "sweeps or passes"]
    print_table("Whole fits, as the mean of three seeds", header, map(row, fits, fits.values()))


def make_series(n_steps):
    return datasets.make_sequences(1, length=n_steps, n_states=10, n_channels=2, random_state=0)


def samplers():
    """Compare the samplers on the same posterior, by how fast they forget their labels."""
    n_sweeps = 500
    words = datasets.make_sequences(1, length=10_000, n_states=10, n_symbols=1000, random_state=0)
    data = {
        "10 symbols, sticky": planted_hmm("sticky", "categorical", 0, 10_000)[0],
        "10 symbols, cyclic": planted_hmm("cyclic", "categorical", 0, 10_000)[0],
        "1,000 symbols, sticky": words.data[0],
        "Gaussian, sticky": planted_hmm("sticky", "gaussian", 0, 10_000)[0],
    }

    def row(name, sampler):
        emission = "gaussian" if name.startswith("Gaussian") else "categorical"
        options = {"emission": emission, "sampler": sampler, "random_state": 0, "warm_start": True}
        model = InfiniteHMM(n_iter=301, burn_in=300, **options).fit([data[name]])
        _, seconds = clocked(lambda: model.set_params(n_iter=n_sweeps).fit([data[name]]))
        model.set_params(keep_draws=True).fit([data[name]])
        draws = np.array([draw[0] for draw in model.draws_[0]])
        agrees = draws == model.labels_[0]
        doubtful = np.flatnonzero(agrees.mean(axis=0) < 0.9)[:200]
        size = np.nanmedian(
            [effective_sample_size(agrees[None, :, step] * 1.0) for step in doubtful]
        )
        return (
            name,
            sampler,
            f"{1000 * seconds / n_sweeps:.2f}",
            f"{size / n_sweeps:.2f}",
            round(size / seconds),
        )

    header = ["data", "sampler", "ms per sweep", "effective draws per sweep", "per second"]
    rows = (row(name, sampler) for name in data for sampler in ("gibbs", "beam", "blocked"))
    print_table("The three samplers on 10,000 steps", header, rows)


PARTS = {
    "english": lambda: quality(english),
    "alice": lambda: quality(alice),
    "mocap": lambda: quality(mocap),
    "mixing": mixing,
    "shifts": shifts,
    "misfits": advice,
    "samplers": samplers,
    "peers": peers,
    "long": long_data,
    "cores": cores,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    logging.getLogger("hmmlearn").setLevel(logging.ERROR)
    for name in parser.parse_args().only:
        PARTS[name]()


if __name__ == "__main__":
    main()
