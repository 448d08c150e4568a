"""What each of InfiniteHMM's tuning constants is worth: one task with it, and with it turned off.

Run `python -m benchmarks.ihmm_constants`, or some constants with `--only`.
"""

import argparse
import functools
import math
import sys
import warnings
from contextlib import ExitStack
from unittest import mock

import numpy as np

from benchmarks._measure import clocked
from benchmarks._report import print_table
from skstruct import InfiniteHMM, datasets, metrics
from skstruct._ihmm.chain.settings import TUNING, Budget
from skstruct.diagnostics import effective_sample_size
from tests.ihmm.misfits import STATES, fits
from tests.ihmm.planted import planted_hmm
from tests.ihmm.recordings import changes_of, covering, load

SEEDS = range(3)


def english(seed):
    """V-measure on ud_english, 200 sweeps"""
    corpus = datasets.fetch_ud_english()
    model = InfiniteHMM(n_iter=200, random_state=seed).fit(corpus.data)
    return metrics.v_measure(corpus.target, model.labels_)


def long_series(seed):
    """Hamming error on 100,000 planted steps"""
    X, states = datasets.make_sequences(
        1, length=100_000, n_states=10, n_channels=2, random_state=0, return_X_y=True
    )
    model = InfiniteHMM(emission="gaussian", random_state=seed)
    return metrics.hamming_error(states, model.fit_predict(X))


def short_text(seed, size=1000):
    """nats per character after 1,000 of alice"""
    text = datasets.fetch_alice().data[0]
    model = InfiniteHMM(analyzer="char", random_state=seed).fit([text[:size]])
    return model.score_samples([text[size : size + 4000]])[0] / 4000


def long_text(seed):
    """nats per character after 10,000 of alice"""
    return short_text(seed, 10_000)


def mocap(seed, prepare=np.asarray, **parameters):
    """Hamming error on mocap6"""
    corpus = datasets.fetch_mocap6()
    model = InfiniteHMM(emission="autoregressive", random_state=seed, **parameters)
    return metrics.hamming_error(corpus.target, model.fit_predict(list(map(prepare, corpus.data))))


def short_fit(seed):
    """Hamming error on mocap6, after 100 sweeps from one state"""
    return mocap(seed, init_states=1, n_iter=100)


def doubled(seed):
    """Hamming error on mocap6, with a channel doubled and a constant one"""
    return mocap(seed, lambda X: np.column_stack((X, X[:, 0], np.zeros(len(X)))))


def changes(seed):
    """covering on tcpd, with Gaussian states"""
    return np.mean(
        [covering(r, changes_of(fit_series(r.readings, seed).labels_)) for r in load("tcpd")]
    )


def odd_steps(seed):
    """nats per odd step of tcpd, after a fit to the even ones"""
    series = [r.readings / np.nanstd(r.readings) for r in load("tcpd")]
    return np.mean([fit_series(X[::2], seed).score_samples(X[1::2]).mean() for X in series])


def held_out(seed):
    """nats per step of mocap6's last recording, with Gaussian states"""
    *training, last = datasets.fetch_mocap6().data
    model = InfiniteHMM(emission="gaussian", random_state=seed).fit(training)
    return model.score_samples([last])[0] / len(last)


def planted(seed):
    """share of planted HMMs whose number of states is found"""
    found = []
    for dynamics in ("sticky", "cyclic", "fast-switching"):
        for emission in ("gaussian", "categorical"):
            sequence, states = planted_hmm(dynamics, emission, 100 + seed)
            model = InfiniteHMM(emission=emission, init_states=1, random_state=seed).fit([sequence])
            found.append(model.n_states_ == len(set(states)))
    return np.mean(found)


def fit_series(X, seed, **parameters):
    parameters = {"emission": "gaussian", "n_iter": 200} | parameters
    return InfiniteHMM(layout="series", random_state=seed, **parameters).fit(X)


def exact_levels(seed):
    """Hamming error on five exact levels"""
    rng = np.random.default_rng(seed)
    levels = rng.integers(5, size=200).repeat(rng.geometric(0.1, 200))
    return metrics.hamming_error([levels], [fit_series(levels * 1.0, seed).labels_])


def stickiness(seed):
    """effective draws of the stickiness, of 100"""
    trace = fit_series(fits(seed)["levels"][0], seed).trace_
    return effective_sample_size(np.log(trace["stickiness"]))


def three_states(name, make, **parameters):
    """Return a task on a series that `make` builds from standard noise."""

    def task(seed):
        X = make(np.random.default_rng(seed).normal(size=len(STATES)))
        return metrics.hamming_error([STATES], [fit_series(X, seed, **parameters).labels_])

    task.__doc__ = f"Hamming error on {name}"
    return task


unlike = three_states("levels of unlike scale", lambda e: np.array([0, 1.5, 3e3])[STATES] + e / 20)
wild = three_states(
    "levels with two wild readings", lambda e: np.r_[-1e9, -1e9, (4 * STATES + e)[2:]]
)
spiky = three_states("levels with spikes", lambda e: 4 * STATES + e * np.where(e > 2.3, 9, 1))
counts = three_states(
    "rates of 0.02, 1 and 500",
    lambda _: np.random.default_rng(0).poisson(np.array([0.02, 1, 500])[STATES]),
    emission="poisson",
)

# For each constant, the value that turns it off and the task that shows it.
ABLATIONS = {
    "start_states": (1, mocap),
    "start_stretch": (1, mocap),
    "start_steps": (10**9, english),
    "reading_sweeps": (Budget(0, 200, 200), mocap),
    "symbol_sweeps": (Budget(0, 200, 200), long_text),
    "spare_states": (1, long_text),
    "walk_rounds": (Budget(0, 1, 1), stickiness),
    "most_blocked_states": (10**9, long_text),
    "first_trial": (0.0, short_text),
    "search_sweeps": (Budget(0, 0.5, 0.5), short_fit),
    "patience": (10**9, short_text),
    "repair_sweeps": (Budget(0, 3, 3), planted),
    "settling_sweeps": (1, mocap),
    "symbols_per_state": (10**9, english),
    "single_share": (1.0, english),
    "long_steps": (10**9, long_series),
    "word_passes": (Budget(0, 8, 8), english),
    "prior_steps": (1.0, changes),
    "mean_prior_steps": (1.0, odd_steps),
    "prior_events": (5.0, counts),
    "spread_over_noise": (math.inf, unlike),
    "noise_lag": (1, held_out),
    "wild_share": (0.0, wild),
    "blip_share": (0.0, exact_levels),
    "jitter": (1e-7, doubled),
    "outlier_prior": ((1e-9, 1e9), spiky),
    "outlier_scale": (1.0, spiky),
}


@functools.cache
def measure(task, tuning):
    """Return the task's mean and range over the seeds, and its seconds."""
    with ExitStack() as stack:
        for name, module in list(sys.modules.items()):
            if name.startswith("skstruct.") and vars(module).get("TUNING") is TUNING:
                stack.enter_context(mock.patch.object(module, "TUNING", tuning))
        scores, seconds = clocked(lambda: [task(seed) for seed in SEEDS])
    return f"{np.mean(scores):.3f} ± {np.ptp(scores) / 2:.3f}", f"{seconds / len(SEEDS):.1f}"


def row(name):
    off, task = ABLATIONS[name]
    return (
        name,
        task.__doc__,
        *measure(task, TUNING),
        *measure(task, TUNING._replace(**{name: off})),
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=ABLATIONS, default=list(ABLATIONS))
    warnings.simplefilter("ignore")  # several tasks are misfits on purpose
    header = ["constant", "task", "with it", "seconds", "without", "seconds"]
    print_table("The HMM's constants", header, map(row, parser.parse_args().only))
